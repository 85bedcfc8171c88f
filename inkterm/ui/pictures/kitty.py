"""The escape sequences and Unicode placeholders of Kitty's graphics protocol."""

import base64
import io

from PIL import Image

_PLACEHOLDER = "\U0010eeee"
_INDEX_DIACRITICS = (
    "\u0305\u030d\u030e\u0310\u0312\u033d\u033e\u033f\u0346\u034a\u034b\u034c\u0350\u0351\u0352\u0357"
    "\u035b\u0363\u0364\u0365\u0366\u0367\u0368\u0369\u036a\u036b\u036c\u036d\u036e\u036f\u0483\u0484"
    "\u0485\u0486\u0487\u0592\u0593\u0594\u0595\u0597\u0598\u0599\u059c\u059d\u059e\u059f\u05a0\u05a1"
    "\u05a8\u05a9\u05ab\u05ac\u05af\u05c4\u0610\u0611\u0612\u0613\u0614\u0615\u0616\u0617\u0657\u0658"
    "\u0659\u065a\u065b\u065d\u065e\u06d6\u06d7\u06d8\u06d9\u06da\u06db\u06dc\u06df\u06e0\u06e1\u06e2"
    "\u06e4\u06e7\u06e8\u06eb\u06ec\u0730\u0732\u0733\u0735\u0736\u073a\u073d\u073f\u0740\u0741\u0743"
    "\u0745\u0747\u0749\u074a\u07eb\u07ec\u07ed\u07ee\u07ef\u07f0\u07f1\u07f3\u0816\u0817\u0818\u0819"
    "\u081b\u081c\u081d\u081e\u081f\u0820\u0821\u0822\u0823\u0825\u0826\u0827\u0829\u082a\u082b\u082c"
)
"""The combining characters by which the protocol encodes the row and column indices 0, 1, 2 and so on."""
MAX_ROW_COUNT = len(_INDEX_DIACRITICS)
_CHUNK_LENGTH = 4096


def format_placeholders(row_index: int, column_count: int) -> str:
    """Return a row of placeholders. The first has its row and column indices, and the others continue it."""
    first_cell = _PLACEHOLDER + _INDEX_DIACRITICS[row_index] + _INDEX_DIACRITICS[0]
    return first_cell + _PLACEHOLDER * (column_count - 1)


def format_id_color(image_id: int) -> str:
    """Return the sequence that sets the text color by which placeholders refer to `image_id`."""
    return "\x1b[38;2;{};{};{}m".format(*image_id.to_bytes(3))


def format_upload(image: Image.Image, image_id: int, column_count: int, row_count: int) -> str:
    """Return the commands that transmit `image` as PNG, and create a placement for its placeholders."""
    image.save(file := io.BytesIO(), "PNG", compress_level=1)
    payload = base64.b64encode(file.getvalue()).decode()
    commands = []
    for start in range(0, len(payload), _CHUNK_LENGTH):
        end = start + _CHUNK_LENGTH
        header = "" if start else f"a=T,U=1,f=100,i={image_id},c={column_count},r={row_count},"
        commands.append(_format_command(f"{header}m={int(end < len(payload))}", payload[start:end]))
    return "".join(commands)


def format_release(image_id: int) -> str:
    return _format_command(f"a=d,d=I,i={image_id}")


def _format_command(keys: str, payload: str = "") -> str:
    """`q=2` suppresses the terminal's reply, which would be read as keys."""
    return f"\x1b_G{keys},q=2;{payload}\x1b\\"
