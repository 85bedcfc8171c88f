"""Loads pictures on a background thread, one at a time, into a bounded cache."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Sequence
from itertools import count
from random import randrange

from textual.widget import Widget

from inkterm.story import AssetError, Story
from inkterm.ui.pictures.graphics import TerminalGraphics
from inkterm.ui.pictures.model import PictureRequest, RenderedPicture

_IMAGE_IDS = count(randrange(1, 2**23))
"""The start is random, because all programs in a terminal share its ids."""


class PictureLoader:
    """Serves one widget. It keeps the latest `capacity` results, and all that are currently requested."""

    def __init__(
        self, widget: Widget, graphics: TerminalGraphics, on_loaded: Callable[[], object], capacity: int
    ) -> None:
        self._widget = widget
        self._graphics = graphics
        self._on_loaded = on_loaded
        self._capacity = capacity
        self._story: Story | None = None
        self._results: OrderedDict[PictureRequest, RenderedPicture | AssetError] = OrderedDict()
        self._requests: Sequence[PictureRequest] = ()
        self.is_loading = False

    def get_result(self, request: PictureRequest) -> RenderedPicture | AssetError | None:
        return self._results.get(request)

    def set_story(self, story: Story) -> None:
        """Discard the results if `story` is another one, since a reload may have changed its pictures."""
        if story is not self._story:
            self.clear_results()
            self._story = story

    def set_requests(self, requests: Sequence[PictureRequest]) -> None:
        """Load `requests` in order, in place of those that are still pending."""
        self._requests = requests
        for request in filter(self._results.__contains__, requests):
            self._results.move_to_end(request)
        if not self.is_loading and self._find_pending_request():
            self.is_loading = True
            # Rendering holds the interpreter lock, so it starts after the text is drawn.
            self._widget.call_after_refresh(lambda: self._widget.run_worker(self._load_pending_requests()))

    def clear_results(self) -> None:
        self._evict_results(0)

    def _find_pending_request(self) -> PictureRequest | None:
        return next((request for request in self._requests if request not in self._results), None)

    async def _load_pending_requests(self) -> None:
        while (story := self._story) and (request := self._find_pending_request()):
            result = await asyncio.to_thread(_try_render_picture, story, request, self._graphics)
            if story is self._story:
                self._results[request] = result
                if isinstance(result, RenderedPicture):
                    self._write_sequence(result.upload_sequence)
                self._evict_results(max(self._capacity, len(self._requests) + 1))
                self._on_loaded()
        self.is_loading = False

    def _evict_results(self, max_count: int) -> None:
        while len(self._results) > max_count:
            _, result = self._results.popitem(last=False)
            if isinstance(result, RenderedPicture):
                self._write_sequence(result.release_sequence)

    def _write_sequence(self, sequence: str) -> None:
        # Only the driver can write without splitting an escape sequence of a frame.
        if sequence and (driver := self._widget.app._driver):
            driver.write(sequence)


def _try_render_picture(
    story: Story, request: PictureRequest, graphics: TerminalGraphics
) -> RenderedPicture | AssetError:
    from inkterm.ui.pictures.rendering import render_picture

    try:
        return render_picture(story, request, graphics, next(_IMAGE_IDS))
    except AssetError as error:
        # The traceback would keep the file's content in the cache.
        return AssetError(str(error))
