"""The assignment solver, compared with brute force."""

from hypothesis import given, settings
from hypothesis import strategies as st

from inkterm.migration.matching.assignment import solve_assignment

GAIN_MATRICES = st.dictionaries(
    st.integers(0, 5), st.dictionaries(st.sampled_from("abcde"), st.integers(1, 9))
)


def compute_max_gain(rows, assigned_columns=frozenset()):
    if not rows:
        return 0
    totals = (
        gain + compute_max_gain(rows[1:], assigned_columns | {column})
        for column, gain in rows[0].items()
        if column not in assigned_columns
    )
    return max([compute_max_gain(rows[1:], assigned_columns), *totals])


@given(GAIN_MATRICES)
@settings(derandomize=True, max_examples=200, deadline=None)
def test_assignment_is_one_to_one_and_maximizes_total_gain(gains):
    assignment = solve_assignment(gains)
    assert len(set(assignment.values())) == len(assignment)
    total_gain = sum(gains[row][column] for row, column in assignment.items())
    assert total_gain == compute_max_gain(list(gains.values()))
