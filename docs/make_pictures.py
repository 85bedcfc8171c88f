"""Generates the screenshots in docs/pictures by driving the app. Run it after any visual change."""

import asyncio
import os
import re
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from textual.events import Key
from textual.keys import key_to_character

from inkterm import Story
from inkterm.check import check_saves
from inkterm.cli.play import get_bundled_story_path
from inkterm.session.save_manager import SaveManager
from inkterm.session.session import open_session
from inkterm.ui.app import InktermApp
from inkterm.ui.review.app import ReviewApp
from inkterm.ui.themed_app import NIGHT_THEME, PAPER_THEME

OUTPUT_DIRECTORY = Path(__file__).parent / "pictures"
ORIGINAL_STORY_PATH = get_bundled_story_path()
REVISED_STORY_PATH = ORIGINAL_STORY_PATH.with_name("halfway-house-revised.ink.json")
INITIAL_CHOICE_KEYS = "2 2 1 1 1 2 3 2 1 2 1 2 1 1 3 2 1 1 1 1"
BRANCHING_KEYS = " ".join(
    [
        INITIAL_CHOICE_KEYS,
        "1 " * 40,
        "T n f i r s t space n i g h t enter escape",
        *(
            f"{'left ' * back} asterisk enter {keys}"
            for back, keys in [(3, "1 1 1 1 1"), (12, "1 2 1 1"), (3, "1 1")]
        ),
        "home 2 2 asterisk enter 1 1 2 1 1 left left asterisk enter 1 2 1 T",
    ]
)
# Players who have passed the new assignment lack its effect, so their saves need a review.
REVIEWED_EDIT = "[Read the note]\n", "[Read the note]\n    ~ trust++\n"
# A constant timestamp makes the output reproducible.
FIXED_TIMESTAMP = "2027-03-04 21:15"


class Scenario(NamedTuple):
    """One screenshot. All scenarios share a save directory, so each resumes the previous one's game."""

    name: str
    keys: str
    theme: str = NIGHT_THEME.name
    story_path: Path = ORIGINAL_STORY_PATH
    size: tuple[int, int] = (100, 28)
    is_new_game: bool = False


SCENARIOS = [
    Scenario("play", f"v {INITIAL_CHOICE_KEYS} 1 1 2 left left", size=(110, 32)),
    Scenario("variables", "s d o o r s enter f t i enter enter up up up", PAPER_THEME.name),
    Scenario("saves", "v 1 l", size=(80, 24)),
    Scenario("migration", "m", story_path=REVISED_STORY_PATH),
    Scenario("branches", BRANCHING_KEYS, is_new_game=True, size=(90, 18)),
]


async def capture_screenshot(scenario: Scenario, saves_directory: Path) -> str:
    story = Story.from_file(scenario.story_path)
    session_start = open_session(
        story, SaveManager(story, saves_directory), resume=not scenario.is_new_game, seed=1
    )
    app = InktermApp(session_start)
    async with app.run_test(size=scenario.size) as pilot:
        app.theme = scenario.theme
        for key in scenario.keys.split():
            app.key_queue.pending_events.put_nowait(Key(key, key_to_character(key)))
        await app.key_queue.pending_events.join()
        await pilot.pause()
        svg = app.export_screenshot()
    session_start.session.close()
    return svg


async def capture_review() -> str:
    """Return the screen of `inkterm check --review` for `REVIEWED_EDIT` of the bundled story."""
    old_source = ORIGINAL_STORY_PATH.with_suffix("").read_text("utf-8")
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        Path("released.ink").write_text(old_source, "utf-8")
        Path("story.ink").write_text(old_source.replace(*REVIEWED_EDIT), "utf-8")
        old_story, new_story = Story.from_file("released.ink"), Story.from_file("story.ink")
        run_check = partial(check_saves, old_story, seed=1)
        app = ReviewApp(old_story, new_story, run_check(new_story), run_check)
        async with app.run_test(size=(110, 28)) as pilot:
            app.theme = NIGHT_THEME.name
            await pilot.pause()
            return app.export_screenshot()


def write_picture(name: str, svg: str) -> None:
    # Remove the web font dependency and the random suffix of the CSS class names.
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code", "DejaVu Sans Mono, Menlo, Consolas")
    svg = re.sub(r"terminal-\d+", "terminal", svg)
    (OUTPUT_DIRECTORY / f"{name}.svg").write_text(svg, encoding="utf-8")


def main() -> None:
    os.environ.pop("NO_COLOR", None)
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as saves_directory,
        patch("time.strftime", return_value=FIXED_TIMESTAMP),
    ):
        for scenario in SCENARIOS:
            write_picture(scenario.name, asyncio.run(capture_screenshot(scenario, Path(saves_directory))))
    write_picture("check", asyncio.run(capture_review()))


if __name__ == "__main__":
    main()
