"""The Sixel encoder. An image is a stack of bands, and a character sets six pixels of one band's column."""

import re
from itertools import batched

from PIL import Image

_COLOR_COUNT = 64
_BAND_HEIGHT = 6
_CHARACTERS_BY_MASK = bytes(ord("?") + mask % 64 for mask in range(256))
_BIT_TABLES = [
    [bytes(color_index) + bytes([1 << bit]) + bytes(255 - color_index) for bit in range(_BAND_HEIGHT)]
    for color_index in range(_COLOR_COUNT)
]
"""For each color index and each row of a band, the table that maps pixels of that color to the row's bit."""
_RUN = re.compile(rb"(.)\1{3,}+")


def encode_sixels(image: Image.Image) -> str:
    """Return the sequence that draws the RGB `image` at the cursor, and changes no pixel outside it."""
    indexed_image = image.quantize(_COLOR_COUNT, Image.Quantize.FASTOCTREE)
    pixels, palette = indexed_image.tobytes(), list(batched(indexed_image.getpalette() or (), 3, strict=True))
    color_definitions = "".join(
        "#{};2;{};{};{}".format(index, *(round(channel * 100 / 255) for channel in palette[index]))
        for index in sorted(set(pixels))
    )
    rows = [pixels[start : start + image.width] for start in range(0, len(pixels), image.width)]
    bands = b"-".join(map(_encode_band, batched(rows, _BAND_HEIGHT, strict=False))).decode()
    # The second parameter leaves unset pixels as they are: the last band can overlap the next row of cells.
    return f'\x1bP0;1;0q"1;1;{image.width};{image.height}{color_definitions}{bands}\x1b\\'


def _encode_band(rows: tuple[bytes, ...]) -> bytes:
    passes = []
    for color_index in set(b"".join(rows)):
        bit_tables = _BIT_TABLES[color_index]
        # Each byte of the integer is the mask of one column, so that no Python code runs per pixel.
        masks = sum(map(int.from_bytes, map(bytes.translate, rows, bit_tables, strict=False)))
        characters = masks.to_bytes(len(rows[0])).rstrip(b"\0").translate(_CHARACTERS_BY_MASK)
        passes.append(b"#%d%b" % (color_index, _RUN.sub(_encode_run, characters)))
    return b"$".join(passes)


def _encode_run(run: re.Match[bytes]) -> bytes:
    return b"!%d%b" % (len(run[0]), run[1])
