"""Applies a migration plan to choices, and to the call stacks and temps in their contexts."""

from collections.abc import Callable
from typing import Any

from inkterm.analysis.outline import Outline
from inkterm.migration.plan import MigrationPlan
from inkterm.migration.strategies.values import ValueMapper
from inkterm.runtime.call_stack import (
    CONTEXT_TEMPS,
    FRAME_CALLER,
    FRAME_DEPTH,
    FRAME_PATH,
    FRAME_TEMPS,
    TUNNEL,
    ChoiceContext,
    Frame,
    Temps,
    iter_frames,
)
from inkterm.runtime.turn import Turn
from inkterm.values.types import Reference


class MemoizedFold[T]:
    """Folds a call stack from its outermost frame, evaluating `combine` once per shared frame."""

    def __init__(self, initial: T, combine: Callable[[Frame, T], T]) -> None:
        self._initial, self._combine = initial, combine
        # Each entry references its frame, so that the id cannot be reused.
        self._cache: dict[int, tuple[Frame, T]] = {}

    def __call__(self, innermost_frame: Frame | None) -> T:
        uncached_frames, result = [], self._initial
        for frame in iter_frames(innermost_frame):
            if entry := self._cache.get(id(frame)):
                _, result = entry
                break
            uncached_frames.append(frame)
        for frame in reversed(uncached_frames):
            result = self._combine(frame, result)
            self._cache[id(frame)] = frame, result
        return result


class CallStackMapper:
    """Maps saved choices and their contexts to the new story. A scope is an old knot or stitch path."""

    def __init__(self, plan: MigrationPlan, old_outline: Outline, value_mapper: ValueMapper) -> None:
        self._plan, self._old_elements, self._value_mapper = plan, old_outline.elements_by_path, value_mapper
        self._stack_ids: dict[tuple[str, int], int] = {}
        self._get_old_stack_id = MemoizedFold(
            0, lambda frame, caller_id: self._intern_call(plan.positions.get(frame[FRAME_PATH]), caller_id)
        )
        self._get_new_stack_id = MemoizedFold(
            0, lambda frame, caller_id: self._intern_call(frame[FRAME_PATH], caller_id)
        )
        self._restored_frames: dict[tuple[int, int], tuple[Frame, Frame]] = {}
        self._mapped_frames: dict[tuple[int, tuple[str, ...]], tuple[Frame, Frame | None]] = {}

    def pair_choices(self, saved_turn: Turn, new_turn: Turn) -> dict[int, int]:
        """Return the index in `new_turn` of each saved choice that it has, under the same tunnel calls."""
        new_groups: dict[tuple[str, int], list[int]] = {}
        for index, (choice, (frame, _, _)) in enumerate(
            zip(new_turn.choices, new_turn.choice_contexts, strict=True)
        ):
            stack_id = self._get_new_stack_id(frame) if frame else 0
            new_groups.setdefault((choice.choice_point_path, stack_id), []).append(index)
        old_groups: dict[tuple[str, int], list[int]] = {}
        for index, (choice, (frame, _, _)) in enumerate(
            zip(saved_turn.choices, saved_turn.choice_contexts, strict=True)
        ):
            if new_path := self._plan.positions.get(choice.choice_point_path):
                stack_id = self._get_old_stack_id(frame) if frame else 0
                old_groups.setdefault((new_path, stack_id), []).append(index)
        pairs: dict[int, int] = {}
        for key, old_indices in old_groups.items():
            new_indices = new_groups.get(key, [])
            if len(old_indices) == len(new_indices) == 1:
                pairs[old_indices[0]] = new_indices[0]
            elif new_indices:
                pairs |= self._pair_repeated_choices(saved_turn, old_indices, new_turn, new_indices)
        if len(pairs) < len(saved_turn.choices):
            self._pair_merged_choices(saved_turn, new_turn, pairs)
        return pairs

    def _pair_repeated_choices(
        self, saved_turn: Turn, old_indices: list[int], new_turn: Turn, new_indices: list[int]
    ) -> dict[int, int]:
        """Pair the instances of one choice point that threads generated with different arguments."""
        scope = self._get_scope(saved_turn.choices[old_indices[0]].choice_point_path)

        def has_same_arguments(old_index: int, new_index: int) -> bool:
            saved_temps = saved_turn.choice_contexts[old_index][CONTEXT_TEMPS]
            new_temps = new_turn.choice_contexts[new_index][CONTEXT_TEMPS]
            return self._map_temps(scope, saved_temps, new_temps) == new_temps

        def has_same_text(old_index: int, new_index: int) -> bool:
            return saved_turn.choices[old_index].text == new_turn.choices[new_index].text

        pairs: dict[int, int] = {}
        unpaired_new = new_indices.copy()
        for is_match in (has_same_arguments, has_same_text):
            for old_index in [index for index in old_indices if index not in pairs]:
                new_index = next((index for index in unpaired_new if is_match(old_index, index)), None)
                if new_index is not None:
                    pairs[old_index] = new_index
                    unpaired_new.remove(new_index)
        # The remaining instances have edited arguments and pair in order, unless some were removed.
        unpaired_old = [index for index in old_indices if index not in pairs]
        if len(unpaired_old) <= len(unpaired_new):
            pairs.update(zip(unpaired_old, unpaired_new, strict=False))
        return pairs

    def _pair_merged_choices(self, saved_turn: Turn, new_turn: Turn, pairs: dict[int, int]) -> None:
        """Add to `pairs` each unmapped choice that was merged into a sibling with the same text."""
        plan = self._plan
        unpaired_by_text = {
            choice.text: index for index, choice in enumerate(new_turn.choices) if index not in pairs.values()
        }
        for old_index, choice in enumerate(saved_turn.choices):
            path = choice.choice_point_path
            if path in plan.positions or path in plan.deleted_choices or choice.text not in unpaired_by_text:
                continue
            new_choice = new_turn.choices[unpaired_by_text[choice.text]]
            element = self._old_elements.get(path)
            sibling_path = plan.old_positions.get(new_choice.choice_point_path)
            if (
                element
                and sibling_path
                and self._old_elements[sibling_path].choice_group == element.choice_group
            ):
                pairs[old_index] = unpaired_by_text.pop(choice.text)

    def map_context(
        self,
        choice_path: str,
        context: ChoiceContext,
        get_added_temps: Callable[[str], Temps],
        is_usable: Callable[[Frame], bool],
        outer_call_paths: tuple[str, ...],
    ) -> ChoiceContext:
        """Return the `context` of the old choice at `choice_path` mapped by the plan alone, without replay.

        `get_added_temps` returns the values of the added temps at a new position. The frames for which
        `is_usable` are retained, inside the new calls at `outer_call_paths`.
        """
        positions = self._plan.positions

        def map_temps_at(old_path: str, temps: Temps) -> Temps:
            return self._map_temps(
                self._get_scope(old_path), temps, get_added_temps(positions.get(old_path, ""))
            )

        innermost_frame, choice_temps, is_thread = context
        uncached_frames, new_frame = [], None
        for frame in iter_frames(innermost_frame):
            if entry := self._mapped_frames.get((id(frame), outer_call_paths)):
                _, new_frame = entry
                break
            uncached_frames.append(frame)
        else:
            for depth, path in enumerate(outer_call_paths, 1):
                new_frame = path, TUNNEL, get_added_temps(path), new_frame, depth
        for frame in reversed(uncached_frames):
            if is_usable(frame):
                path, kind, temps, _, _ = frame
                depth = new_frame[FRAME_DEPTH] + 1 if new_frame else 1
                new_frame = positions[path], kind, map_temps_at(path, temps), new_frame, depth
            # Each entry references the frame in its key, so that the id cannot be reused.
            self._mapped_frames[id(frame), outer_call_paths] = frame, new_frame
        return new_frame, map_temps_at(choice_path, choice_temps), is_thread

    def restore_temps(self, choice_path: str, saved: ChoiceContext, replayed: ChoiceContext) -> ChoiceContext:
        """Return `replayed` with the mapped temps of `saved`, the context of the old `choice_path`."""
        saved_frame, saved_temps, _ = saved
        if not (saved_frame or saved_temps):
            return replayed
        replayed_frame, replayed_temps, is_thread = replayed
        return (
            self._restore_frames(saved_frame, replayed_frame),
            self._map_temps(self._get_scope(choice_path), saved_temps, replayed_temps),
            is_thread,
        )

    def _restore_frames(self, saved: Frame | None, replayed: Frame | None) -> Frame | None:
        """Restore the temps of the innermost frames, up to the first pair of calls that do not match."""
        cache = self._restored_frames
        uncached_pairs: list[tuple[Frame, Frame]] = []
        while saved and replayed and (id(saved), id(replayed)) not in cache:
            if self._plan.positions.get(saved[FRAME_PATH]) != replayed[FRAME_PATH]:
                break
            uncached_pairs.append((saved, replayed))
            saved, replayed = saved[FRAME_CALLER], replayed[FRAME_CALLER]
        _, restored = cache.get((id(saved), id(replayed)), (None, replayed))
        for saved, replayed in reversed(uncached_pairs):
            path, kind, replayed_temps, _, depth = replayed
            temps = self._map_temps(self._get_scope(saved[FRAME_PATH]), saved[FRAME_TEMPS], replayed_temps)
            restored = path, kind, temps, restored, depth
            # Each entry references the frame in its key, so that the id cannot be reused.
            cache[id(saved), id(replayed)] = replayed, restored
            cache[id(saved), id(restored)] = restored, restored
        return restored

    def _map_temps(self, scope: str, saved: Temps, replayed: Temps) -> Temps:
        """Return `replayed` updated with the temps of `saved` that the plan maps."""
        local_names, mapped = self._plan.temps.get(scope, {}), {}
        # Local temps are sorted last, so that they overwrite those inherited from other scopes.
        for name in sorted(saved, key=local_names.__contains__):
            new_name = self._plan.map_temp(scope, name)
            if new_name is not None and (name in local_names or new_name not in replayed):
                mapped[new_name] = self._map_temp_value(scope, saved[name], replayed.get(new_name))
        return {**replayed, **mapped} if mapped else replayed

    def _map_temp_value(self, scope: str, value: Any, replayed: Any) -> Any:
        if type(replayed) is Reference:
            return replayed
        if type(value) is not Reference:
            return self._value_mapper.map_value(value, replayed, is_reassigned=replayed is not None)
        plan = self._plan
        new_name = plan.map_temp(scope, value.name) if value.depth else plan.variables.get(value.name)
        return value if new_name is None else value._replace(name=new_name)

    def _get_scope(self, old_path: str) -> str:
        return self._old_elements[old_path].knot.path

    def _intern_call(self, new_path: str | None, caller_id: int) -> int:
        """Return the id of stack `caller_id` extended by the call at `new_path`, ignoring unmapped calls."""
        if new_path is None or new_path not in self._plan.old_positions:
            return caller_id
        return self._stack_ids.setdefault((new_path, caller_id), len(self._stack_ids) + 1)
