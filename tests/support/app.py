"""Session and app fixtures that run ink source with a temporary save directory."""

import asyncio
from contextlib import asynccontextmanager, contextmanager
from textwrap import dedent

from textual import events
from textual.keys import key_to_character

from inkterm import Story
from inkterm.session.save_manager import SaveManager
from inkterm.session.session import open_session
from inkterm.ui.app import InktermApp
from inkterm.ui.widgets.text import GUTTER_WIDTH, UNREAD_MARK
from support.stories import CELLAR

CROSSROADS = """# title: Crossroads
    VAR height = 0
    VAR is_wet = false
    The road forks.
    + [Forest] -> forest
    + [River]
      ~ is_wet = true
      The river is cold. -> END
    + [Home] You stay. -> END
    === forest ===
    Trees close in.
    + [Rest]
    You sleep.
    -> END
    + [Climb] -> slope
    === slope ===
    The slope at {height}.
    + [Up]
      ~ height++
      {height < 3: -> slope}
      -> summit
    === summit ===
    You see the sea. -> END
"""


def write_story(directory, source=CELLAR, name="story.ink"):
    directory.mkdir(parents=True, exist_ok=True)
    (path := directory / name).write_text(dedent(source), encoding="utf-8")
    return path


@contextmanager
def open_test_session(story_path, saves_directory, **options):
    story = Story.from_file(story_path)
    session_start = open_session(story, SaveManager(story, saves_directory), **options)
    try:
        yield session_start
    finally:
        session_start.session.close()


def play_session(story_path, saves_directory, *choice_indices, **options):
    """Play `choice_indices` in a session on `story_path`, and return the closed session."""
    with open_test_session(story_path, saves_directory, **options) as (session, _, _):
        for index in choice_indices:
            session.choose(index)
    return session


class AppDriver:
    """Sends input to a running app and reads its rendered screen."""

    def __init__(self, pilot, session):
        self.pilot, self.app, self.session = pilot, pilot.app, session

    @property
    def game(self):
        return self.session.game

    async def press_keys(self, keys):
        """Enqueue the space-separated `keys` in one burst, and wait until all are processed."""
        self._enqueue_keys(keys)
        await self.app.key_queue.pending_events.join()
        await self.wait_for_render()

    async def press_keys_until_exit(self, keys):
        """Enqueue `keys`, wait until the app exits, and return its result."""
        self._enqueue_keys(keys)
        async with asyncio.timeout(30):
            while self.app.return_code is None:
                await asyncio.sleep(0.01)
        return self.app.return_value

    def _enqueue_keys(self, keys):
        for key in keys.split():
            self.app.key_queue.pending_events.put_nowait(events.Key(key, key_to_character(key)))

    async def wait_for_render(self):
        """Flush pending messages. Pilot's default pause polls CPU usage, which is unreliable under load."""
        for _ in range(3):
            await self.pilot.pause(0)

    async def submit_input(self, text):
        """Set the focused input's value to `text`, and press enter."""
        self.app.focused.value = text
        await self.wait_for_render()
        await self.press_keys("enter")

    def get_region(self, selector=None):
        """Return the region of the widget `selector` or of the screen, without a gutter for unread marks."""
        widget = self.app.screen.query_one(selector) if selector else self.app.screen
        gutter_width = GUTTER_WIDTH if selector in ("TranscriptView", "ChoiceList") else 0
        return widget.region.shrink((0, 0, 0, gutter_width))

    def get_rows(self, selector=None):
        region = self.get_region(selector)
        strips = self.app.screen._compositor.render_strips()[region.y : region.bottom]
        return [strip.crop(region.x, region.right) for strip in strips]

    def get_text(self, selector=None):
        return "\n".join(row.text.rstrip() for row in self.get_rows(selector))

    def list_unread_rows(self):
        """Return the text of the story pane's rows that have the unread mark."""
        rows = (row.strip() for row in self.get_text("StoryPane").split("\n"))
        return [row.removeprefix(UNREAD_MARK) for row in rows if row.startswith(UNREAD_MARK)]

    def get_style(self, text, selector=None):
        return next(
            segment.style for row in self.get_rows(selector) for segment in row if text in segment.text
        )

    def find_text_offset(self, text, selector=None):
        left, top = self.get_region(selector).offset
        y, row = next((y, row.text) for y, row in enumerate(self.get_rows(selector)) if text in row.text)
        return left + row.index(text), top + y

    async def click_text(self, text, selector=None):
        await self.pilot.click(offset=self.find_text_offset(text, selector))
        await self.app.key_queue.wait_until_idle()
        await self.wait_for_render()

    async def wait_for_text(self, text, selector=None):
        """Poll until `text` is on the screen; raise AssertionError after 3,000 polls."""
        for _ in range(3000):
            if text in " ".join(self.get_text(selector).split()):
                # `text` can render before its widget is resized to fit the remaining content.
                await self.wait_for_render()
                return
            await self.pilot.pause(0.01)
        raise AssertionError(f"{text!r} is not on the screen:\n{self.get_text()}")


@asynccontextmanager
async def run_app(directory, source=CELLAR, **options):
    async with run_app_on_path(write_story(directory, source), directory / "saves", **options) as driver:
        yield driver


@asynccontextmanager
async def run_app_on_path(story_path, saves_directory, *, size=(100, 30), watch=False, **options):
    with open_test_session(story_path, saves_directory, **options) as session_start:
        async with InktermApp(session_start, watch=watch).run_test(size=size) as pilot:
            driver = AppDriver(pilot, session_start.session)
            await driver.wait_for_text("← Back")
            yield driver
