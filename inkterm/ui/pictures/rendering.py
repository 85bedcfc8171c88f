"""Renders a picture as independent rows of cells, so that it scrolls as text does. Imports Pillow."""

from itertools import batched, groupby
from math import ceil

from PIL import Image, ImageOps
from rich.color import Color
from rich.segment import ControlType, Segment
from rich.style import Style
from textual.strip import Strip

from inkterm.story import Story
from inkterm.story.pictures import load_picture
from inkterm.ui.pictures import kitty
from inkterm.ui.pictures.graphics import GraphicsProtocol, TerminalGraphics
from inkterm.ui.pictures.model import PictureRequest, RenderedPicture
from inkterm.ui.pictures.sixel import encode_sixels


def render_picture(
    story: Story, request: PictureRequest, graphics: TerminalGraphics, image_id: int
) -> RenderedPicture:
    """Load and render `request`, or raise `AssetError`. `image_id` is its 24-bit id in Kitty's protocol."""
    cell_width, cell_height = graphics.cell_size
    max_columns, max_rows = request.max_size[0], min(request.max_size[1], kitty.MAX_ROW_COUNT)
    max_pixels = max_columns * cell_width, max_rows * cell_height
    picture = load_picture(story, request.sources, max_pixels)
    if request.is_enlarged:
        scale = min(max_pixels[0] / picture.width, max_pixels[1] / picture.height)
        picture = ImageOps.scale(picture, scale)
    columns, rows = ceil(picture.width / cell_width), ceil(picture.height / cell_height)
    canvas = Image.new("RGB", (columns * cell_width, rows * cell_height), request.background)
    canvas.paste(picture, mask=picture)

    cell_strips = _render_half_cells(canvas.resize((columns, 2 * rows), Image.Resampling.BOX))
    match graphics.protocol:
        case GraphicsProtocol.HALF_CELLS:
            return RenderedPicture(cell_strips, cell_strips)
        case GraphicsProtocol.SIXEL:
            return RenderedPicture(_render_sixels(canvas, columns, rows), cell_strips)
        case GraphicsProtocol.KITTY:
            return RenderedPicture(
                _render_kitty_placeholders(image_id, columns, rows, request.background),
                cell_strips,
                kitty.format_upload(canvas, image_id, columns, rows),
                kitty.format_release(image_id),
            )


def _render_half_cells(image: Image.Image) -> list[Strip]:
    pixel_rows = batched(batched(image.tobytes(), 3, strict=True), image.width, strict=True)
    return [
        Strip(
            [
                Segment("▀" * len([*run]), Style.from_color(Color.from_rgb(*upper), Color.from_rgb(*lower)))
                for (upper, lower), run in groupby(zip(upper_row, lower_row, strict=True))
            ],
            image.width,
        )
        for upper_row, lower_row in batched(pixel_rows, 2, strict=True)
    ]


def _create_control_segment(sequence: str) -> Segment:
    """Return a segment that is written as it is, and occupies no cell."""
    return Segment(sequence, None, [(ControlType.CURSOR_FORWARD, 0)])


def _render_sixels(image: Image.Image, columns: int, rows: int) -> list[Strip]:
    strips, row_height = [], image.height // rows
    save_cursor, blank_cells = _create_control_segment("\x1b7"), Segment(" " * columns)
    for top in range(0, image.height, row_height):
        sixels = encode_sixels(image.crop((0, top, image.width, top + row_height)))
        # Return to the first blank cell, draw over the cells, and move past them.
        draw_sixels = _create_control_segment(f"\x1b8{sixels}\x1b8\x1b[{columns}C")
        strips.append(Strip([save_cursor, blank_cells, draw_sixels], columns))
    return strips


def _render_kitty_placeholders(
    image_id: int, columns: int, rows: int, background: tuple[int, int, int]
) -> list[Strip]:
    # As a style, the color would be approximated wherever COLORTERM is not set.
    set_color = _create_control_segment(kitty.format_id_color(image_id))
    style = Style.from_color(bgcolor=Color.from_rgb(*background))
    return [
        Strip([set_color, Segment(kitty.format_placeholders(row_index, columns), style)], columns)
        for row_index in range(rows)
    ]
