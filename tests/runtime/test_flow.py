"""Diverts, tunnels, threads and functions."""

import pytest
from support.games import play_and_get_transcript
from support.stories import compile_story, get_line_texts, round_trip_snapshot, start_game

from inkterm import Game, migrate


def test_divert_passes_arguments_and_target_can_be_stored_in_variable():
    source = """
        VAR next = -> second
        -> first(1, "two", -> last)
        === first(a, b, -> onward)
        {a} {b} {next == -> second}
        + [go] -> next(onward)
        === second(-> onward)
        -> onward
        === last
        The end. -> END
    """
    assert play_and_get_transcript(source, "go") == ["1 two true", "The end."]


def test_tunnel_return_in_later_turn_restores_caller_temps():
    source = """
        ~ temp n = 1
        -> outer(2) -> inner(5) ->
        Back with {n}.
        === outer(n)
        -> inner(n + 1) ->
        Outer {n}.
        ->->
        === inner(n)
        + [wait] Inner {n}.
        - ->->
    """
    assert play_and_get_transcript(source, 0, 0) == ["Inner 3.", "Outer 2.", "Inner 5.", "Back with 1."]


def test_tunnel_return_target_overrides_return_address():
    assert play_and_get_transcript("-> t ->\nNever.\n=== t\n->-> away(4)\n=== away(n)\nAway {n}. -> END") == [
        "Away 4."
    ]


def test_thread_choices_have_separate_call_stacks():
    source = """
        -> hall ->
        Outside.
        === hall
        <- guest("Ann")
        <- guest("Bo")
        + [leave] ->->
        === guest(name)
        {name} is here.
        + [greet {name}] {name} nods. ->->
    """
    assert play_and_get_transcript(source) == [
        "Ann is here.",
        "Bo is here.",
        "* greet Ann",
        "* greet Bo",
        "* leave",
    ]
    assert play_and_get_transcript(source, "greet Bo")[2:] == ["Bo nods. Outside."]


def test_thread_copies_temps():
    source = """
        -> k
        === k
        ~ temp n = 1
        ~ n++
        <- side
        {n} -> END
        - (side)
        ~ n++
        {n} -> DONE
    """
    assert play_and_get_transcript(source) == ["3 2"]


def test_recursion_can_exceed_python_recursion_limit():
    source = """
        {total(5000)}
        === function total(n)
        {n == 0:
            ~ return 0
        }
        ~ return n + total(n - 1)
    """
    assert play_and_get_transcript(source) == ["12502500"]


def test_operands_are_evaluated_left_to_right_around_call():
    source = """
        VAR n = 1
        {n + bump() + n}
        === function bump()
        ~ n = n * 10
        ~ return 100
    """
    assert play_and_get_transcript(source) == ["111"]


@pytest.mark.parametrize("count_all_visits", [False, True])
def test_inlined_return_expression_matches_call_semantics(count_all_visits):
    source = """
        VAR base = 10
        ~ temp a = 1
        ~ temp b = 5
        {gap(b, a)} {gap(a, base)} {gap(7, 2) + gap(2, 7)} {gap(RANDOM(3, 3), 1)} {READ_COUNT(-> gap)}
        {twice(RANDOM(1, 1000)) % 2} {peek(base)} {peek(a)}
        === function gap(a, b)
        ~ return (a - b) * base
        === function twice(n)
        ~ return n + n
        === function peek(ref n)
        ~ return n + 1
    """
    assert play_and_get_transcript(source, count_all_visits=count_all_visits) == ["40 -90 0 20 5", "0 11 2"]


def test_inlined_assignment_matches_call_semantics():
    source = """
        VAR gold = 1
        VAR debt = 0
        ~ temp purse = 5
        {gold}{add(gold, gold)} {gold}{add(purse, gold)} {purse}{owe(purse)} {debt}{waste(gold)} {gold}
        === function add(ref total, amount)
        ~ total += amount
        === function owe(amount)
        ~ debt = debt - amount
        === function waste(copy)
        ~ copy = 0
    """
    assert play_and_get_transcript(source) == ["1 2 7 -7 2"]


def test_calls_do_not_share_parameters():
    assert play_and_get_transcript(
        "- (top)\n{more(1)}\n{top < 2: -> top}\n=== function more(n)\n~ n++\n~ return n"
    ) == [
        "2",
        "2",
    ]


def test_ref_parameter_assigns_caller_variable_through_nested_calls():
    source = """
        VAR gold = 1
        ~ temp silver = 10
        ~ twice(gold)
        -> shop(silver) ->
        {gold} {silver}
        === shop(ref purse)
        + [buy]
        - ~ twice(purse)
        ->->
        === function twice(ref n)
        ~ add(n)
        ~ add(n)
        === function add(ref n)
        ~ n++
    """
    assert play_and_get_transcript(source, "buy") == ["3 12"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("Text.", "ran out of content"),
        ("->->", "empty call stack"),
        ("-> t ->\n=== t\nText.", "inside a tunnel"),
        ("~ temp d = 4\n-> d", "not a divert target"),
        ("~ temp d = -> k\n{d: yes}", "used as a condition"),
        ("{quiet() + 1}\n=== function quiet()\n~ return", "forget to return"),
        ("~ temp d = -> needy\n-> d\n=== needy(a)\n-> END", "too few arguments"),
        ("{false:\n~ temp t = 1\n}\n~ t = 2", "before its ~ temp line"),
    ],
)
def test_runtime_error_ends_turn_and_reports_cause_and_location(source, cause):
    first_line, *_, error = play_and_get_transcript(f"Before.\n-> k\n=== k\n{source}")
    assert first_line == "Before."
    assert cause in error
    assert error.startswith("! The story stopped in ")
    assert "(story.ink:" in error


def test_done_suppresses_out_of_content_error_only_on_same_line():
    source = "-> k\n=== k\n<- offer\n-> DONE\n=== offer\n* ->\n  One."
    assert play_and_get_transcript(source) == ["One."]
    assert "ran out of content" in play_and_get_transcript(source + "\nTwo.")[-1]


def test_later_turn_pops_arguments_that_earlier_turn_left():
    source = """
        VAR target = -> hall
        -> target(1, 2)
        === hall
        ~ target = -> room
        + [Go] -> target
        === room(a)
        {a}
        + [Go] -> target
    """
    game = start_game(source, 0)
    assert get_line_texts(game) == ["2"]
    game = Game.from_snapshot(game.story, round_trip_snapshot(game))
    assert [line.text for line in game.choose(0).lines] == ["1"]
    assert "underflow" in game.choose(0).error
    game.set_marker(0)
    assert [line.text for line in game.choose(0).lines] == ["2"]


def test_host_call_counts_the_choices_on_offer():
    game = start_game("+ [A] {count()} -> END\n+ [B] -> END\n=== function count()\n~ return CHOICE_COUNT()")
    assert game.call("count").value == 2
    assert [line.text for line in game.choose(0).lines] == ["0"]


def test_host_call_counts_fallback_choices_after_a_load_a_switch_and_a_migration():
    source = """
        VAR total = 0
        + [A] -> END
        * -> END
        * {false} -> END
        === radio
        + [Listen] -> END
        === function count()
        ~ total = CHOICE_COUNT()
        ~ return total
    """
    game = start_game(source)
    assert game.call("count").value == 2
    snapshot = round_trip_snapshot(game)
    assert Game.from_snapshot(game.story, snapshot).call("count").value == 2
    new_story = compile_story(source.replace("{false}", "{true}"))
    assert migrate(snapshot, new_story, "replay").game.variables["total"] == 3
    game.add_runner("radio", at="radio")
    assert game.call("count").value == 1
    game.switch_runner("main")
    assert game.call("count").value == 2


def test_long_switches_in_nested_functions():
    cases = "".join(f"- {number}: ~ return {number}\n" for number in range(55))
    functions = "".join(
        f"=== function f{depth}(x)\n{{x:\n{cases}- else: ~ return f{depth + 1}(x)\n}}\n" for depth in range(7)
    )
    assert get_line_texts(
        start_game(f"{{f0(99)}} {{f0(54)}}\n{functions}=== function f7(x)\n~ return -x")
    ) == ["-99 54"]
