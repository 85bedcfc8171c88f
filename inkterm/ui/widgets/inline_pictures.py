"""The pictures in the transcript: their size, their loading and their rows."""

from collections.abc import Callable, Iterable

from textual.cache import LRUCache
from textual.strip import Strip
from textual.timer import Timer
from textual.widget import Widget

from inkterm.reading.model import Paragraph
from inkterm.story import Story
from inkterm.ui.pictures.graphics import GraphicsProtocol, TerminalGraphics
from inkterm.ui.pictures.loader import PictureLoader
from inkterm.ui.pictures.model import PictureRequest, RenderedPicture
from inkterm.ui.widgets.text import GUTTER_WIDTH

_MAX_SCREEN_HEIGHT_FRACTION = 0.45
_CACHED_PICTURE_COUNT = 24
_CACHED_ROW_COUNT = 256
_SIXEL_DELAY_SECONDS = 0.08
"""Longer than the interval of a repeating key."""


class InlinePictures:
    """A picture that is not loaded has no rows, and the transcript displays its caption."""

    def __init__(self, view: Widget, graphics: TerminalGraphics, on_loaded: Callable[[], object]) -> None:
        self._view = view
        self._loader = PictureLoader(view, graphics, on_loaded, _CACHED_PICTURE_COUNT)
        self._request_template = PictureRequest((), (1, 1), (0, 0, 0))
        self._row_cache: LRUCache[tuple[int, int, bool], tuple[RenderedPicture, Strip]] = LRUCache(
            _CACHED_ROW_COUNT
        )
        """A strip caches its escape sequences. Each entry retains the picture whose id is in its key."""
        self._uses_sixels = graphics.protocol is GraphicsProtocol.SIXEL
        self._sixel_timer: Timer | None = None

    def set_options(self, story: Story, view_width: int) -> None:
        self._loader.set_story(story)
        max_height = int(self._view.app.size.height * _MAX_SCREEN_HEIGHT_FRACTION)
        max_size = max(view_width - GUTTER_WIDTH, 1), max(max_height, 1)
        self._request_template = PictureRequest((), max_size, self._view.background_colors[1].rgb)

    def request_pictures(self, visible_paragraphs: Iterable[Paragraph]) -> None:
        if not self._view.app.no_color:
            sources = dict.fromkeys(paragraph.picture_sources for paragraph in visible_paragraphs)
            # The lowest picture is the newest.
            self._loader.set_requests([*map(self._create_request, filter(None, reversed(sources)))])

    def defer_sixels(self) -> None:
        """Draw half cells until the pictures stop moving.

        Sixel graphics are sent whole wherever they are drawn, which would delay the text of the same frame.
        """
        if self._sixel_timer:
            self._sixel_timer.stop()
        if self._uses_sixels:
            self._sixel_timer = self._view.set_timer(_SIXEL_DELAY_SECONDS, self._draw_sixels)

    def _draw_sixels(self) -> None:
        if self._loader.is_loading:  # The next result will move the other pictures.
            self.defer_sixels()
        else:
            self._sixel_timer = None
            self._view.refresh()

    def release_pictures(self) -> None:
        self._loader.clear_results()

    def get_height(self, paragraph: Paragraph) -> int:
        picture = self.get_picture(paragraph)
        return len(picture.strips) if picture else 0

    def get_row(self, paragraph: Paragraph, index: int) -> Strip | None:
        if not (picture := self.get_picture(paragraph)) or index >= len(picture.strips):
            return None
        view = self._view
        as_text = self._sixel_timer is not None or not view.screen.is_active
        if (key := (id(picture), index, as_text)) not in self._row_cache:
            width = self._request_template.max_size[0] + GUTTER_WIDTH
            strip = picture.get_row(index, GUTTER_WIDTH, width, view.rich_style, as_text=as_text)
            self._row_cache[key] = picture, strip
        return self._row_cache[key][1]

    def _create_request(self, sources: tuple[str, ...]) -> PictureRequest:
        return self._request_template._replace(sources=sources)

    def get_picture(self, paragraph: Paragraph) -> RenderedPicture | None:
        sources = paragraph.picture_sources
        result = self._loader.get_result(self._create_request(sources)) if sources else None
        return result if isinstance(result, RenderedPicture) else None
