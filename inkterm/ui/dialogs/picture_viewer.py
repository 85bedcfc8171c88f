"""A screen that displays one picture at the size of the terminal."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip

from inkterm.reading.cleaning import to_single_line
from inkterm.reading.model import Paragraph
from inkterm.story import AssetError, Story
from inkterm.ui.dialogs.basic import Dialog
from inkterm.ui.pictures.graphics import TerminalGraphics
from inkterm.ui.pictures.loader import PictureLoader
from inkterm.ui.pictures.model import PictureRequest, RenderedPicture
from inkterm.ui.widgets.text import TextLabel

_CACHED_PICTURE_COUNT = 3


class PictureView(TextLabel):
    """Displays a picture in its center, or the reason why it cannot."""

    ALLOW_SELECT = False

    def __init__(self, story: Story, graphics: TerminalGraphics) -> None:
        super().__init__()
        self._loader = PictureLoader(self, graphics, self._show_result, _CACHED_PICTURE_COUNT)
        self._loader.set_story(story)
        self._sources: tuple[str, ...] = ()
        self._picture: RenderedPicture | None = None

    def show_picture(self, sources: tuple[str, ...]) -> None:
        self._sources = sources
        self._show_result()

    def on_resize(self) -> None:
        self._show_result()

    def on_unmount(self) -> None:
        self._loader.clear_results()

    def render_lines(self, crop: Region) -> list[Strip]:
        strips = super().render_lines(crop)
        if picture := self._picture:
            width, height = self.size
            left, top = (width - picture.strips[0].cell_length) // 2, (height - len(picture.strips)) // 2
            for index, y in enumerate(crop.line_range):
                if 0 <= y - top < len(picture.strips):
                    as_text = not self.screen.is_active
                    strip = picture.get_row(y - top, left, width, self.rich_style, as_text=as_text)
                    strips[index] = strip.crop(crop.x, crop.right)
        return strips

    def _show_result(self) -> None:
        if not self.size:
            return
        request = PictureRequest(self._sources, self.size, self.background_colors[1].rgb, is_enlarged=True)
        self._loader.set_requests([request])
        result = self._loader.get_result(request)
        self._picture = result if isinstance(result, RenderedPicture) else None
        text = str(result) if isinstance(result, AssetError) else "" if result else "Loading…"
        self.update(Content(to_single_line(text)), layout=False)


class PictureViewer(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p,q,enter,space", "close_dialog"),
        Binding("left,up", "show_picture(-1)"),
        Binding("right,down", "show_picture(1)"),
    ]

    def __init__(
        self, story: Story, graphics: TerminalGraphics, pictures: Sequence[Paragraph], index: int
    ) -> None:
        super().__init__("")
        self._pictures, self._index = pictures, index
        self._view = PictureView(story, graphics)
        self._caption = TextLabel(classes="caption")

    def compose(self) -> ComposeResult:
        yield self._view
        # Sixel graphics in the terminal's last row would scroll the screen.
        yield self._caption

    def on_mount(self) -> None:
        self.action_show_picture(0)

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        self.action_close_dialog()

    def action_show_picture(self, offset: int) -> None:
        self._index = (self._index + offset) % (picture_count := len(self._pictures))
        paragraph = self._pictures[self._index]
        position = f"← {self._index + 1}/{picture_count} →  " if picture_count > 1 else ""
        self._caption.update(Content(f"esc closes  {position}{to_single_line(paragraph.text)}"))
        self._view.show_picture(paragraph.picture_sources)
