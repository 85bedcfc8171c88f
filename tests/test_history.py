"""`ValueHistory`, tested against a reference model that stores one value per turn."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkterm import ReplayHistory, ValueHistory


class ReferenceHistory:
    def __init__(self, value, turn):
        self.values, self.first_turn, self.pinned_turn_number = [value], turn, None

    @property
    def last_turn(self):
        return self.first_turn + len(self.values) - 1

    @property
    def marked_turn(self):
        return self.last_turn if self.pinned_turn_number is None else self.pinned_turn_number

    def value_at(self, turn):
        return self.values[min(turn, self.last_turn) - self.first_turn]

    def record(self, value, turn):
        if turn < self.last_turn:
            raise ValueError
        self.values += self.values[-1:] * (turn - self.last_turn)
        self.values[-1] = value

    def record_at_marker(self, value):
        self.record(value, self.marked_turn)

    def set_marker(self, turn):
        if turn < self.first_turn:
            raise ValueError
        self.pinned_turn_number = turn

    def step_back(self):
        self.set_marker(self.marked_turn - 1)

    def step_forward(self):
        self.set_marker(self.marked_turn + 1)

    def continue_tracking(self):
        self.pinned_turn_number = None

    def cut_off_after(self, turn):
        if turn < self.first_turn:
            raise ValueError
        del self.values[turn - self.first_turn + 1 :]

    def cut_off_at_marker(self):
        self.cut_off_after(self.marked_turn)

    def shift_timescale(self, amount):
        self.first_turn += amount
        self.pinned_turn_number = (
            None if self.pinned_turn_number is None else self.pinned_turn_number + amount
        )


VALUES = st.sampled_from([0, 1, 1.0, True, "1", None])
TURNS = st.integers(-3, 12)
OPERATIONS = st.one_of(
    st.tuples(st.just("record"), VALUES, TURNS),
    st.tuples(st.just("record_at_marker"), VALUES),
    st.tuples(st.sampled_from(["set_marker", "cut_off_after", "shift_timescale"]), TURNS),
    st.tuples(
        st.sampled_from(["step_back", "step_forward", "continue_tracking", "cut_off_at_marker", "reload"])
    ),
)


def raises_value_error(target, name, arguments):
    try:
        getattr(target, name)(*arguments)
    except ValueError:
        return True
    return False


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(VALUES, TURNS, st.lists(OPERATIONS, min_size=10, max_size=30))
def test_operations_match_reference_model(value, turn, operations):
    history, model = ValueHistory(value, turn), ReferenceHistory(value, turn)
    for name, *arguments in operations:
        if name == "reload":
            history = ValueHistory.from_save_data(json.loads(json.dumps(history.to_save_data())))
            model.continue_tracking()
        else:
            assert raises_value_error(history, name, arguments) == raises_value_error(model, name, arguments)
        assert (history.first_turn, history.last_turn) == (model.first_turn, model.last_turn)
        assert (history.marked_turn, history.is_tracking) == (
            model.marked_turn,
            model.pinned_turn_number is None,
        )
        assert repr(history.marked_value) == repr(model.value_at(model.marked_turn))
        expected_reprs = {
            turn: repr(model.value_at(turn)) for turn in range(model.first_turn, model.last_turn + 3)
        }
        assert {turn: repr(history.value_at(turn)) for turn in expected_reprs} == expected_reprs
        changes = [turn for turn in expected_reprs if expected_reprs[turn] != expected_reprs.get(turn - 1)]
        assert [turn for turn, _ in history.changes()] == changes
        assert history.to_string_save_data() == (
            changes,
            [str(model.value_at(turn)) for turn in changes],
            model.last_turn,
        )


def test_value_at_rejects_turn_before_first_turn():
    with pytest.raises(ValueError, match="before the first"):
        ValueHistory("a", 5).value_at(4)


def test_subclass_can_override_values_equal():
    class CaseInsensitiveHistory(ValueHistory[str]):
        def values_equal(self, a, b):
            return a.lower() == b.lower()

    history = CaseInsensitiveHistory("a")
    history.record("A", 1)
    history.record("b", 2)
    assert list(history.changes()) == [(0, "a"), (2, "b")]


def test_save_data_is_copied():
    history = ValueHistory("a")
    data = history.to_save_data()
    history.record("b", 1)
    ValueHistory.from_save_data(data).record("c", 1)
    assert data == ([0], ["a"], 0)


@pytest.mark.parametrize(
    "data", [([], [], 0), ([0, 1], ["a"], 1), ([1, 1], ["a", "b"], 1), ([0, 5], ["a", "b"], 4)]
)
def test_invalid_save_data_is_rejected(data):
    with pytest.raises(ValueError, match="save data"):
        ValueHistory.from_save_data(data)


def test_value_history_implements_replay_history():
    assert isinstance(ValueHistory(0), ReplayHistory)


def test_record_methods_leave_marker_unchanged():
    history = ValueHistory("a")
    history.store_value("a", 0)
    history.store_value("b", 2)
    assert (history.store_value("b", 3), history.store_value("c", 4)) == (False, True)
    assert list(history.changes()) == [(0, "a"), (2, "b"), (4, "c")]
    history.truncate_after(2)
    assert (list(history.changes()), history.last_turn) == ([(0, "a"), (2, "b")], 0)
