"""Reading and decoding a story's pictures, only from its own directory or archive, or from a data URI."""

import binascii
import io
import posixpath
import warnings
from collections.abc import Sequence
from urllib.parse import unquote_to_bytes

from PIL import Image, ImageOps

from inkterm import limits
from inkterm.errors import StoryFileError
from inkterm.formatting import truncate_text
from inkterm.story.errors import AssetError
from inkterm.story.file_tree import is_absolute_url
from inkterm.story.origin import Origin
from inkterm.story.story import Story

# These are the raster formats of browsers. Some of Pillow's other decoders start external programs.
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "AVIF")
_DEFAULT_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_MAX_SOURCE_LENGTH = 80

# `limits.PICTURE_PIXELS` is below the size at which Pillow would print this warning over the screen.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def load_picture(story: Story, sources: Sequence[str], max_size: tuple[int, int]) -> Image.Image:
    """Return the layers `sources`, bottom first, as one RGBA image of at most `max_size` pixels.

    Raise `AssetError` if a layer cannot be loaded. An animation gives its first frame. This is thread-safe.
    """
    picture, *layers = (_decode_picture(read_asset(story, source), source, max_size) for source in sources)
    for layer in layers:
        picture.alpha_composite(layer.resize(picture.size))
    return picture


def read_asset(story: Story, source: str) -> bytes:
    """Return the content of the file or data URI `source`, or raise `AssetError`."""
    if source[:5].lower() == "data:":
        return _decode_data_uri(source)
    try:
        if story.origin and (name := _find_asset(story.origin, source)):
            return story.origin.tree.read_file(name)
    except StoryFileError as error:
        raise AssetError(str(error)) from None
    raise AssetError(f"{_describe_source(source)} is not a file in the story's directory or archive.")


def _find_asset(origin: Origin, source: str) -> str | None:
    # Calico appends a default suffix to a name that has none.
    has_suffix = "." in posixpath.basename(source)
    addresses = [source] if has_suffix else [source, *(source + suffix for suffix in _DEFAULT_SUFFIXES)]
    # Calico does not prepend its image directory to a source that starts with "./".
    directories = sorted(
        origin.asset_directories, key=lambda name: source.startswith("./") and name.endswith("images")
    )
    for directory in directories:
        for address in addresses:
            if name := origin.tree.find_address(directory, address):
                return name
    if not origin.dialect.is_web or is_absolute_url(source):
        return None
    # A custom page prepends a directory of its own choice.
    names = [name for address in addresses for name in origin.tree.search_files("", address)]
    return names[0] if len(names) == 1 else None


def _decode_data_uri(uri: str) -> bytes:
    media_type, _, payload = uri.partition(",")
    data = unquote_to_bytes(payload.encode("utf-8", "replace"))
    try:
        return binascii.a2b_base64(data + b"==") if media_type.lower().endswith(";base64") else data
    except binascii.Error as error:
        raise AssetError(f"{_describe_source(uri)} is not valid base64: {error}.") from None


def _decode_picture(data: bytes, source: str, max_size: tuple[int, int]) -> Image.Image:
    limit_error = AssetError(
        f"{_describe_source(source)} is over the limit of {limits.PICTURE_PIXELS:,} pixels."
    )
    try:
        # `open` reads only the header.
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            if image.width * image.height > limits.PICTURE_PIXELS:
                raise limit_error
            image.draft(None, max_size)
            ImageOps.exif_transpose(image, in_place=True)
            picture = image if image.mode == "RGB" else image.convert("RGBA")
            picture.thumbnail(max_size)
            return picture.convert("RGBA")
    except Image.DecompressionBombError:
        raise limit_error from None
    except AssetError:
        raise
    except Exception:  # Pillow's decoders raise many unrelated types for damaged data.
        raise AssetError(
            f"{_describe_source(source)} is damaged, or is not in one of the formats {', '.join(_FORMATS)}."
        ) from None


def _describe_source(source: str) -> str:
    return truncate_text(source, _MAX_SOURCE_LENGTH)
