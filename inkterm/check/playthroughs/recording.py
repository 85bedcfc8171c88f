"""Records a game as a playthrough."""

from collections.abc import Sequence
from pathlib import Path

from inkterm.check.playthroughs.file_format import (
    PLAYTHROUGH_SUFFIX,
    Playthrough,
    PlaythroughError,
    render_paragraph,
)
from inkterm.files import write_atomically
from inkterm.game import Game
from inkterm.runtime.turn import MAIN_RUNNER, Call, Resume, Switch, Turn


def write_playthrough(game: Game, path: Path) -> Path:
    """Write the turns of `game` up to its marker to a new file, and return its path.

    The file is `path` with the suffix of playthroughs, and with a number if that exists already.
    """
    playthrough = record_turns(game.seed, [game.turns[number] for number in range(game.marked_turn + 1)])
    stem, number = path.name.removesuffix(PLAYTHROUGH_SUFFIX), 1
    path = path.parent / f"{stem}{PLAYTHROUGH_SUFFIX}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        while path.exists():
            path = path.with_name(f"{stem}-{(number := number + 1)}{PLAYTHROUGH_SUFFIX}")
    except (OSError, ValueError) as error:
        raise PlaythroughError(f"{path} cannot be written: {error}. Choose another directory.") from None
    write_atomically(path, playthrough.format_text().encode())
    return path


def record_turns(seed: int, turns: Sequence[Turn]) -> Playthrough:
    for turn in turns:
        if isinstance(turn.action, Resume):
            raise PlaythroughError(
                "This game was resumed from a save without its earlier turns, so it cannot be replayed."
                " Record a game that was played from the start."
            )
        has_calls = any(isinstance(operation, Call) for operation in turn.host_operations)
        if turn.runner != MAIN_RUNNER or isinstance(turn.action, Switch) or has_calls:
            raise PlaythroughError(
                f"Turn {turn.number} uses a second runner or a function call, which a playthrough cannot"
                " repeat. Move the marker to an earlier turn."
            )
    next_actions = [*(turn.action for turn in turns[1:]), None]
    return Playthrough(seed, [*map(render_paragraph, turns, next_actions, strict=True)])
