"""Evaluates a story's global declarations."""

from inkterm.errors import StoryFileError
from inkterm.runtime.interpreter import Interpreter
from inkterm.runtime.program import Program
from inkterm.runtime.state_keys import PREVIOUS_RANDOM_KEY, SEED_KEY
from inkterm.story import Story
from inkterm.values.types import Value


def compute_initial_values(story: Story) -> dict[str, Value]:
    """Return the declared value of each global of `story`."""
    program = story.get_cached(Program)
    if not program.declarations:
        return {}
    values: dict[str, Value] = dict.fromkeys([*program.global_names, SEED_KEY, PREVIOUS_RANDOM_KEY], 0)
    block = program.get_block(program.declarations, 0, False)
    if error := Interpreter(program, values, {}, {}).run_turn(block, None, {}).error:
        raise StoryFileError(
            f"{story.path or 'The story'} is damaged: its variables cannot be initialized. {error}"
        )
    return {name: values[name] for name in program.global_names}
