"""Enforces the per-turn limits. Most turns end before the first check."""

from collections.abc import Hashable

from inkterm import limits
from inkterm.errors import ErrorCode, StoryRuntimeError
from inkterm.runtime.state import THREAD_DEPTH, ExecutionState

STEPS_BETWEEN_CHECKS = 2000
_MAX_CHARGED_KEYS = 8192
_WORK_PER_CACHE_HIT = 6
_MIN_CHARACTERS_PER_EVENT = 4
_MEMORY_CHECK_MIN_SCOPES = 16
_VALUE_OVERHEAD_BYTES = 32


class Watchdog:
    """Counts work and never time, so the outcome is the same on any machine. It implements `WorkMeter`."""

    __slots__ = ("_charged_keys", "_initial_call_depth", "_state", "_step_count")

    def __init__(self, state: ExecutionState) -> None:
        self._state = state
        self._initial_call_depth = state.call_depth
        """Some stories never return from their tunnels, so frames from earlier turns are not counted."""
        self._step_count = 0
        self._charged_keys: set[Hashable] = set()

    def charge_work(self, step_count: int) -> None:
        self._state.work += step_count

    def charge_cached_work(self, key: Hashable, step_count: int) -> None:
        if key in self._charged_keys:
            self._state.work += _WORK_PER_CACHE_HIT
            return
        if len(self._charged_keys) >= _MAX_CHARGED_KEYS:
            self._charged_keys.clear()
        self._charged_keys.add(key)
        self._state.work += step_count

    def check_limits(self) -> None:
        """Raise if the turn exceeds a limit. Otherwise start the interval to the next check."""
        state = self._state
        self._step_count += state.work + STEPS_BETWEEN_CHECKS
        state.work = -STEPS_BETWEEN_CHECKS
        check_output_limits(state)
        thread_depth = state.thread[THREAD_DEPTH] if state.thread else 0
        depth = max(state.call_depth - self._initial_call_depth, thread_depth)
        if depth > limits.CALL_DEPTH:
            raise StoryRuntimeError(
                ErrorCode.CALL_DEPTH_LIMIT,
                f"functions, tunnels or threads are nested more than {limits.CALL_DEPTH:,} deep."
                " Check for infinite recursion",
                limit=limits.CALL_DEPTH,
            )
        if len(state.external_results) > (limit := limits.TURN_EXTERNAL_CALLS):
            raise _create_limit_error(
                ErrorCode.EXTERNAL_CALL_LIMIT, f"called external functions more than {limit:,} times", limit
            )
        scope_count = (
            depth
            + len(state.evaluation_stack)
            + len(state.choice_contexts)
            + len(state.fallback_choices)
            + len(state.external_results)
        )
        limit = limits.TURN_MEMORY
        if scope_count > _MEMORY_CHECK_MIN_SCOPES and scope_count * _estimate_scope_bytes(state) > limit:
            raise _create_limit_error(
                ErrorCode.MEMORY_LIMIT, f"used more than {limit >> 20} MB for calls and arguments", limit
            )
        if self._step_count > (limit := limits.TURN_STEPS):
            raise _create_limit_error(ErrorCode.STEP_LIMIT, f"executed more than {limit:,} steps", limit)


def check_output_limits(state: ExecutionState) -> None:
    """Raise if `state` has too many choices or too much text."""
    if len(state.choices) + len(state.fallback_choices) > (limit := limits.TURN_CHOICES):
        raise _create_limit_error(ErrorCode.CHOICE_LIMIT, f"generated more than {limit:,} choices", limit)
    limit = limits.TURN_TEXT
    if state.output_length > limit or len(state.output_events) * _MIN_CHARACTERS_PER_EVENT > limit:
        raise _create_limit_error(ErrorCode.TEXT_LIMIT, f"printed more than {limit:,} characters", limit)


def _create_limit_error(code: ErrorCode, description: str, limit: int) -> StoryRuntimeError:
    """Return the error for `code`. A `limit` on memory is in bytes."""
    return StoryRuntimeError(code, f"the turn {description}. Check for an endless loop", limit=limit)


def _estimate_scope_bytes(state: ExecutionState) -> int:
    """Return the approximate size of the current scope, as a sample of those that a loop accumulates."""
    last_result = state.external_results[-1] if state.external_results else ()
    values = *state.temps.values(), *state.evaluation_stack[-2:], *last_result
    return sum([_VALUE_OVERHEAD_BYTES + (len(value) if type(value) is str else 0) for value in values])
