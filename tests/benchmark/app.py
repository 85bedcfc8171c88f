"""Times the app end to end: a whole process on a pseudo-terminal, from a key to its last byte."""

import random
import shutil
import sys
import tempfile
import time
import zlib
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from PIL import Image

from inkterm import Game, Story
from inkterm.session.branches import find_sideways_node
from tests.benchmark.branches import FORK_COUNT, play_branching_game
from tests.benchmark.measurement import Row
from tests.support.pty import INKTERM_COMMAND, PseudoTerminal

SIZE = (140, 40)
LEFT, END = "\x1b[D", "\x1b[F"
KEY_COUNT = 30
MAX_FRAME_MS = 30
TERMINAL_REPLIES = {
    "half cells": "\x1b[?62c",
    "Sixel": "\x1b[6;20;10t\x1b[?62;4c",
    "Kitty's protocol": "\x1bP>|kitty(0.41.1)\x1b\\\x1b[6;20;10t\x1b[?62;c",
}
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("turn 0")
Empty().run()
"""


def measure_app_latencies(story_path) -> dict[str, float]:
    """Return median latencies in milliseconds, by label. Autosave is on and both panes are open."""
    story = Story.from_file(story_path)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        return (
            _measure_first_frames(story, directory)
            | _measure_turn_latencies(story, directory)
            | _measure_reloads(story, directory)
        )


def _measure_first_frames(story, directory):
    def measure_first_frame(command):
        start = time.perf_counter()
        with PseudoTerminal(command, SIZE) as terminal:
            terminal.wait_for_text("turn 0")
            return 1000 * (time.perf_counter() - start)

    commands = (
        [*INKTERM_COMMAND, story.path, "--saves", directory / "first"],
        [sys.executable, "-c", EMPTY_APP],
    )
    inkterm_result, empty = map(
        median, zip(*(map(measure_first_frame, commands) for _ in range(9)), strict=True)
    )
    return {
        "first frame": inkterm_result,
        "first frame of an empty app": empty,
        "first frame, beyond an empty app": inkterm_result - empty,
    }


def _measure_turn_latencies(story, directory, turn_count=10_000):
    game = _play_until_turn(Game(story, seed=1), turn_count)
    with _run_app_on_game(game, directory) as terminal:
        choices = []
        for _ in range(KEY_COUNT):
            key = _get_action_key(_play_until_turn(game, game.last_turn + 1).turn)
            choices.append(_measure_key_latency(terminal, key, game.last_turn))
        steps = _measure_marker_steps(terminal, game)
    return {
        f"choice drawn at turn {turn_count:,}": median(choices),
        f"marker step drawn at turn {turn_count:,}": median(steps),
    }


def measure_app_at_scale(inputs):
    """Yield the rows on a large tree, a long game, many variables and pictures."""
    story = Story.from_file(inputs.source)
    with tempfile.TemporaryDirectory() as name:
        yield from _measure_tree_latencies(story, Path(name))
        for label, elapsed in _measure_turn_latencies(story, Path(name), 100_000).items():
            yield Row(f"App: {label}", elapsed, "ms", at_most=MAX_FRAME_MS)
        yield _measure_variable_steps(Path(name))
        yield from _measure_picture_latencies(Path(name))


def _measure_tree_latencies(story, directory):
    game = play_branching_game(story, FORK_COUNT)
    detail = f"{game.tree.branch_count:,} branches, {game.tree.node_count:,} turns"
    game.switch_branch(max(game.branches, key=lambda branch: branch.last_turn).id)
    with _run_app_on_game(game, directory) as terminal:
        steps = _measure_marker_steps(terminal, game)
        game.set_marker(max(game.last_turn - KEY_COUNT, 0))
        sideways_steps, choices, overviews = [], [], []
        for index in range(KEY_COUNT):
            game.switch_to_node(find_sideways_node(game, 1))
            sideways_steps.append(_measure_key_latency(terminal, "]", game.marked_turn))
            if index % 3 == 0:
                overviews.append(_measure_key_latency(terminal, "T", "esc closes"))
                _measure_key_latency(terminal, "q", game.marked_turn)
        terminal.send_keys(END)
        terminal.wait_until_idle()
        game.continue_tracking()
        for _ in range(KEY_COUNT):
            key = _get_action_key(_play_until_turn(game, game.last_turn + 1).turn)
            choices.append(_measure_key_latency(terminal, key, game.last_turn))
    for label, times in ("choice", choices), ("marker step", steps), ("step sideways", sideways_steps):
        yield Row(f"App: {label} drawn in a large tree", median(times), "ms", detail, at_most=MAX_FRAME_MS)
    yield Row(
        "App: overview opened", median(overviews), "ms", f"the first time, {overviews[0]:.0f} ms", at_most=100
    )


def _measure_variable_steps(directory, variable_count=3000):
    names = [f"count_{index}" for index in range(variable_count)]
    lines = [*(f"VAR {name} = 0" for name in names), "- (top) Tick.", *(f"~ {name}++" for name in names)]
    (path := directory / "variables.ink").write_text("\n".join([*lines, "+ [On] -> top"]))
    game = _play_until_turn(Game(Story.from_file(path), seed=1), 2 * KEY_COUNT)
    with _run_app_on_game(game, directory) as terminal:
        elapsed = median(_measure_marker_steps(terminal, game))
    label = f"App: marker step drawn when each turn changes {variable_count:,} variables"
    return Row(label, elapsed, "ms", at_most=MAX_FRAME_MS)


def _measure_picture_latencies(directory):
    """Each turn adds a photograph-sized picture, and the previous one stays on the page."""
    lines = []
    for index in range(KEY_COUNT + 1):
        bands = [Image.effect_noise((96, 54), 64).resize((1920, 1080)) for _ in "RGB"]
        Image.merge("RGB", bands).save(directory / f"{index}.jpg")
        lines += f"- Scene {index}. # IMAGE: {index}.jpg", f"+ [Leave scene {index}]"
    (path := directory / "pictures.ink").write_text("\n".join(lines))
    for protocol, reply in TERMINAL_REPLIES.items():
        with PseudoTerminal([*INKTERM_COMMAND, path, "--saves", directory / protocol], SIZE) as terminal:
            terminal.output = bytearray()  # Appending megabytes to `bytes` would dominate the times.
            terminal.wait_for_text("\x1b[c")
            terminal.send_keys(reply)
            terminal.wait_for_text("enlarge: p")
            terminal.wait_until_idle(0.5)
            times, picture_times = [], []
            for index in range(1, KEY_COUNT + 1):
                start = time.perf_counter()
                terminal.send_keys("1")
                terminal.wait_for_text(f"Leave scene {index}")
                times.append(1000 * (time.perf_counter() - start))
                text_end = len(terminal.output)
                picture_times.append(1000 * (terminal.wait_until_idle(0.5) - start))
                del terminal.output[text_end:]  # The next search would scan the picture after every read.
        detail = f"the new picture is complete after {median(picture_times):.0f} ms"
        label = f"App: choice drawn with pictures, {protocol}"
        yield Row(label, median(times), "ms", detail, at_most=MAX_FRAME_MS)


@contextmanager
def _run_app_on_game(game, directory):
    """Yield a terminal in which the app has loaded `game`, and has both panes open."""
    saves_directory = Path(tempfile.mkdtemp(dir=directory))
    game.snapshot().write_to_file(save := saves_directory / "game.inksave")
    command = [*INKTERM_COMMAND, game.story.path, "--load", save, "--saves", saves_directory]
    with PseudoTerminal(command, SIZE) as terminal:
        terminal.wait_for_text(f"turn {game.marked_turn:,}", timeout=120)
        terminal.send_keys("v")
        terminal.wait_for_text("Variables")
        # Loading schedules an autosave of the whole game.
        while not any(saves_directory.glob("*/*.inksave")):
            terminal.wait_until_idle()
        terminal.wait_until_idle(1)
        yield terminal


def _measure_key_latency(terminal, key, expected):
    """Return the milliseconds from `key` to the last byte of a frame with the text or turn `expected`."""
    start = time.perf_counter()
    terminal.send_keys(key)
    terminal.wait_for_text(expected if isinstance(expected, str) else f"turn {expected:,}")
    return 1000 * (terminal.wait_until_idle() - start)


def _measure_marker_steps(terminal, game):
    turn_numbers = range(game.last_turn - 1, -1, -1)[:KEY_COUNT]
    return [_measure_key_latency(terminal, LEFT, turn_number) for turn_number in turn_numbers]


def _get_action_key(turn):
    return str(turn.action + 1) if isinstance(turn.action, int) else "R"


def _measure_reloads(story, directory):
    """Measure reloads of a 30-turn game. Each edit adds a knot to source, or a word to JSON."""
    if is_source := story.path.suffix.lower() == ".ink":
        for file in story.files:
            copy = directory / "source" / file.resolve().relative_to(story.path.resolve().parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        watched = directory / "source" / story.path.name
    else:
        (watched := directory / "story.json").write_bytes(zlib.decompress(story.compressed_json))
    _play_until_turn(Game(story, seed=1), 30).snapshot().write_to_file(save := directory / "short.inksave")
    times = []
    with PseudoTerminal(
        [*INKTERM_COMMAND, watched, "--watch", "--load", save, "--saves", directory / "watch"], SIZE
    ) as terminal:
        terminal.wait_for_text("turn 30")
        for edit in range(5):
            terminal.send_keys("t")
            terminal.wait_until_idle(0.5)
            text = watched.read_bytes()
            start = time.perf_counter()
            watched.write_bytes(
                text + b"\n=== added_%d\nNew.\n-> END\n" % edit
                if is_source
                else text.replace(b'"^', b'"^So ', 1)
            )
            terminal.wait_for_text("Reloaded")
            times.append(1000 * (time.perf_counter() - start))
    return {"--watch reload": median(times)}


def _play_until_turn(game, last_turn):
    rng = random.Random(last_turn)
    while game.last_turn < last_turn:
        if choices := game.turn.choices:
            game.choose(rng.randrange(min(len(choices), 9)))
        else:
            game.restart()
    return game


if __name__ == "__main__":
    for label, milliseconds in measure_app_latencies(sys.argv[1]).items():
        print(f"{label}: {milliseconds:.0f} ms")
