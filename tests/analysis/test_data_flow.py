"""Liveness, and the nodes between two points of a story."""

import pytest
from support.stories import compile_story

from inkterm.analysis.data_flow import TUNNEL_RETURN_KEY, DataFlow, make_count_key

SOURCE = """
    VAR gold = 0
    VAR mood = 0
    VAR next = -> inn
    -> gate
    === gate
    {gold}
    -> well ->
    -> next
    === well
    ~ mood = 1
    * [Drink] -> steps
    === steps
    ->->
    === inn
    {mood} {TURNS_SINCE(-> well)}
    ~ gold = 5
    {gold}
    -> END
"""


@pytest.mark.parametrize(
    ("key", "expected_knots"),
    [
        ("gold", {"gate"}),
        ("mood", {"gate", "inn"}),
        (make_count_key("well"), {"gate", "inn"}),
        (TUNNEL_RETURN_KEY, {"well", "steps"}),
    ],
)
def test_key_is_live_until_it_is_assigned_or_the_call_returns(key, expected_knots):
    flow = compile_story(SOURCE).get_cached(DataFlow)
    knots = {knot for knot in ("gate", "well", "steps", "inn") if flow.is_live(key, flow.find_nodes([knot]))}
    assert knots == expected_knots


def test_nodes_between_two_points_include_the_calls_that_return():
    flow = compile_story(SOURCE).get_cached(DataFlow)
    nodes = flow.find_nodes_between(flow.find_nodes(["gate"]), flow.find_nodes(["inn"]), lambda _: True)
    segments = [segment for segment in flow.graph.segments if segment.id in nodes]
    assert {segment.knot_path for segment in segments} == {"gate", "well", "steps", "inn"}
    assert not flow.find_nodes_between(flow.find_nodes(["inn"]), flow.find_nodes(["gate"]), lambda _: True)
