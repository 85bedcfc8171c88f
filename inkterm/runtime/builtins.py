"""The functions that need the execution state: visit and turn counts, random numbers and external calls."""

from collections.abc import Callable
from typing import Any

from inkterm.errors import ErrorCode, InkError, StoryRuntimeError
from inkterm.runtime import prng
from inkterm.runtime.block import Position
from inkterm.runtime.state import ExecutionState
from inkterm.runtime.state_keys import PREVIOUS_RANDOM_KEY, SEED_KEY, make_last_visit_key
from inkterm.story_format.container import COUNTS_TURNS, COUNTS_VISITS, Container
from inkterm.story_format.instructions import Command
from inkterm.values import lists
from inkterm.values.conversion import convert_host_value
from inkterm.values.lists import EMPTY_LIST, InkList
from inkterm.values.numbers import INT_MAX
from inkterm.values.types import TYPE_NAMES, DivertTarget, Value


def get_counted_path(container: Container | None, flag: int, target_path: str) -> str:
    """Return the absolute path of `container`, the result of resolving `target_path`, if it has `flag`."""
    if container is None:
        raise StoryRuntimeError(
            ErrorCode.PATH_NOT_FOUND,
            f"the visit count of {target_path[:100]!r} is read, but that path does not exist."
            " Recompile the story",
            path=target_path[:100],
        )
    if not container.flags & flag:
        raise StoryRuntimeError(
            ErrorCode.UNCOUNTED_CONTAINER,
            f"the story was compiled without a visit count for {container.path}."
            " Recompile it with all visits counted",
            path=container.path,
        )
    return container.path


def find_last_visit_key(root: Container, path: str) -> str:
    return make_last_visit_key(get_counted_path(root.find_container(path), COUNTS_TURNS, path))


def _get_read_count(state: ExecutionState, target: object) -> int:
    if type(target) is not DivertTarget:
        raise _create_type_error("READ_COUNT", "a divert target such as -> knot", target)
    path = get_counted_path(state.resolver.find_container(target.path), COUNTS_VISITS, target.path)
    return state.visit_counts.get(path, 0)


def _get_turns_since(state: ExecutionState, target: object) -> int:
    if type(target) is not DivertTarget:
        raise _create_type_error("TURNS_SINCE", "a divert target such as -> knot", target)
    last_visit_index = state.values.get(state.resolver.get_last_visit_key(target.path))
    return -1 if last_visit_index is None else state.turn_index - int(last_visit_index)


def generate_random_integer(state: ExecutionState, minimum: object, maximum: object) -> int:
    if type(minimum) is not int or type(maximum) is not int:
        raise _create_type_error("RANDOM", "two integers", minimum, maximum)
    if not 0 <= maximum - minimum < INT_MAX:
        problem = "too wide a range" if maximum > minimum else "an empty range"
        raise StoryRuntimeError(
            ErrorCode.INVALID_ARGUMENT,
            f"RANDOM({minimum}, {maximum}) has {problem}."
            f" The maximum minus the minimum must be from 0 to {INT_MAX - 1:,}",
            function="RANDOM",
            problem=problem,
            minimum=minimum,
            maximum=maximum,
        )
    return generate_sample(state) % (maximum - minimum + 1) + minimum


def _select_random_item(state: ExecutionState, items: object) -> InkList:
    if type(items) is not InkList:
        raise _create_type_error("LIST_RANDOM", "a list", items)
    return InkList([items.inserted[generate_sample(state) % len(items)]]) if items else EMPTY_LIST


def generate_sample(state: ExecutionState) -> int:
    values = state.values
    sample = prng.get_first_sample(values[SEED_KEY] + values[PREVIOUS_RANDOM_KEY])
    values[PREVIOUS_RANDOM_KEY] = sample
    state.dirty_keys[PREVIOUS_RANDOM_KEY] = None
    return sample


def _set_seed(state: ExecutionState, seed: object) -> None:
    if type(seed) is not int:
        raise _create_type_error("SEED_RANDOM", "an integer", seed)
    state.set_global(SEED_KEY, seed)
    state.set_global(PREVIOUS_RANDOM_KEY, 0)


def _create_type_error(function: str, expected: str, *arguments: object) -> StoryRuntimeError:
    actual = " and ".join(TYPE_NAMES[type(argument)] for argument in arguments)
    return StoryRuntimeError(
        ErrorCode.TYPE_MISMATCH,
        f"{function} requires {expected}, not {actual}",
        function=function,
        argument_types=actual,
    )


def create_shuffle_function(container: Container) -> Callable[[ExecutionState, object, object], int]:
    """Return the function that selects a branch of the shuffle in `container`."""
    # inkle's runtime hashes the path as the sum of its UTF-16 code units.
    path_hash = sum(memoryview(container.path.encode("utf-16", "surrogatepass")).cast("H")[1:])

    def get_branch_index(state: ExecutionState, visit_index: object, branch_count: object) -> int:
        if (
            type(visit_index) is not int
            or type(branch_count) is not int
            or visit_index < 0
            or not 0 < branch_count <= container.instruction_count
        ):
            raise StoryRuntimeError(
                ErrorCode.MALFORMED_STORY,
                f"the shuffle at {container.path!r} has an invalid visit index or branch count."
                " Recompile the story",
                path=container.path,
            )
        seed = path_hash + visit_index // branch_count + state.values[SEED_KEY]
        return prng.get_shuffle_index(seed, branch_count, visit_index % branch_count)

    return get_branch_index


def call_external(name: str, position: Position, state: ExecutionState, *arguments: Value) -> Value:
    """Call the host function bound to `name` and record its result. If none is bound, warn and return 0."""
    function = state.externals.get(name)
    if function is None:
        message = f"the external function {name} is not available here, so it gives 0"
        state.add_warning(StoryRuntimeError(ErrorCode.UNBOUND_EXTERNAL, message, function=name), position)
        return 0
    state.is_in_external = True
    try:
        result = function(*arguments)
        result = None if result is None else convert_host_value(result)
    except Exception as error:
        cause = f"failed: {str(error).rstrip('.')}" if isinstance(error, InkError) else f"raised {error!r}"
        raise StoryRuntimeError(
            ErrorCode.EXTERNAL_FAILED,
            f"the external function {name} {cause}",
            function=name,
            exception_type=type(error).__name__,
        ) from error
    finally:
        state.is_in_external = False
    state.external_results.append((name, result))
    return result


BUILTINS_BY_COMMAND: dict[Command, tuple[int, Callable[..., Any], type | None]] = {
    Command.CHOICE_COUNT: (
        0,
        lambda state: len(state.choices) + len(state.fallback_choices) + state.presented_choice_count,
        int,
    ),
    Command.TURNS: (0, lambda state: state.turn_index + 1, int),
    Command.TURNS_SINCE: (1, _get_turns_since, int),
    Command.READ_COUNT: (1, _get_read_count, int),
    Command.RANDOM: (2, generate_random_integer, int),
    Command.SEED_RANDOM: (1, _set_seed, None),
    Command.LIST_RANDOM: (1, _select_random_item, InkList),
    Command.LIST_FROM_INTEGER: (
        2,
        lambda state, origin, value: state.resolver.definitions.get_list_by_value(origin, value),
        InkList,
    ),
    Command.LIST_RANGE: (3, lambda state, *operands: lists.filter_by_range(*operands), InkList),
}
"""The operand count of each command, a function of the state and those operands, and its result type."""
