"""Any source yields JSON or a CompileError, in time linear in its length."""

import json
import random
import re
import sys

import pytest
from support.compiler import assert_single_problem, get_errors, get_top_level_content

from inkterm import limits
from inkterm.compiler import CompileError, compile_file, compile_source

STORY = """\
LIST Bag = rope, (coin), map = 5
VAR gold = 2.5
VAR next = -> quay
CONST NAME = "Ada"
EXTERNAL roll(sides)
-> quay
=== quay ===
{NAME} waits{&.|!|...} # mood: {gold > 1: calm|tense}
<- gulls(-> quay)
* (pay) {Bag ? coin} Pay[.] the ferryman. <>
  ~ spend(gold, roll(6) * -2)
  * * [Board] -> boat -> next
  * * -> quay.pier
+ {not pay} [Wait "{TURNS_SINCE(-> quay)}"]
- (after) {
  - gold < 0: Broke.
  - else:
    ~ Bag += (rope, Bag.map)
}
= pier
{shuffle once:
  - Fog. /* thick */
  - -> END
}
-> DONE
=== gulls(-> back)
+ Feed the gulls -> back
=== boat
TODO: the crossing
->->
=== function spend(ref purse, n)
~ temp said = "{n} coins"
{n:
  - 0: ~ return said
  - else: ~ purse--
}
"""
TOKENS = re.findall(r"\w+|->|<-|<>|\n\s*|.", STORY)
FUZZ_TOKENS = ["\\", "\r", "\0", "/*", "|", "灯", "99999999999", "=="]


def mutate_source(rng):
    tokens = list(TOKENS)
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(tokens))
        tokens[start : start + rng.randint(0, 3)] = rng.choices(TOKENS + FUZZ_TOKENS, k=rng.randint(0, 2))
    return "".join(tokens)


def test_mutated_source_yields_json_or_compile_error():
    assert compile_source(STORY).json
    rng = random.Random(4)
    success_count = 0
    for _ in range(600):
        source = mutate_source(rng)
        try:
            compiled = compile_source(source)
        except CompileError as error:
            lines = source.replace("\r\n", "\n").split("\n")
            assert error.problems
            assert all(problem.source == lines[problem.line - 1] for problem in error.problems)
        else:
            assert json.loads(compiled.json)["root"]
            success_count += 1
    assert 30 < success_count < 570


def count_profiler_events(source):
    """Return the number of profiler events while compiling `source`, which is independent of system load."""
    event_count = 0

    def count_event(*_):
        nonlocal event_count
        event_count += 1

    previous_profiler = sys.getprofile()
    sys.setprofile(count_event)
    try:
        compile_source(source)
    except CompileError:
        pass
    finally:
        sys.setprofile(previous_profiler)
    return event_count


@pytest.mark.parametrize(
    "generate_source",
    [
        lambda size: '{"' * size + "a" + '"}' * size,
        lambda size: '{"' * size + "a" + '"|}' * size,
        lambda size: "{a|" * size + "}" * size,
        lambda size: "{\n- true:\n" * size,
        lambda size: "~ temp x = " + "-(" * size,
        lambda size: "".join(f"== k{i}\n* (c) Go -> k{i}.c\n" for i in range(size * 5)),
    ],
)
def test_compile_cost_is_linear_in_source_size(generate_source):
    assert count_profiler_events(generate_source(24)) < 2.5 * count_profiler_events(generate_source(12))


@pytest.mark.parametrize("prefix", ["{", "true:\n{", "true:\n- * a {", '"{', "(", "INT(", "not ", '-> a("'])
def test_nesting_over_limit_is_rejected(prefix):
    assert f"more than {limits.SOURCE_NESTING} deep" in get_errors("{" + prefix * 5000)[-1][1]


@pytest.mark.parametrize(("prefix", "suffix"), [("{true:\n", "\n}"), ("{\n- true:\n", "\n}"), ("{a|", "}")])
def test_nesting_up_to_limit_compiles(prefix, suffix):
    depth = limits.SOURCE_NESTING - 1
    assert "^core" in compile_source(prefix * depth + "core" + suffix * depth).json


@pytest.mark.parametrize(
    "source", ["- a\n" * 1000, "\n".join("*" * size + " a" for size in range(1, 300))], ids=len
)
def test_weave_over_container_depth_limit_is_rejected(source):
    [(_, message)] = get_errors(source)
    assert f"more than {limits.CONTAINER_DEPTH} containers deep" in message


def test_long_operator_chain_does_not_count_as_nesting():
    assert get_top_level_content("{0" + " + 1" * 3000 + "}").count("+") == 3000


def test_name_over_length_limit_is_rejected():
    assert_single_problem(get_errors(f"== {'k' * (limits.NAME_LENGTH + 1)}\n-> END"), 1, "longer than")


def test_total_size_of_inlined_constants_is_limited(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    assert_single_problem(get_errors(f'CONST S = "{"a" * 400}"\n{{S}}\n{{S}}\n{{S}}'), 4, "too large")


def test_include_depth_over_limit_is_rejected():
    with pytest.raises(CompileError, match=f"more than {limits.INCLUDE_DEPTH} deep"):
        compile_file("0", read=lambda path: f"INCLUDE {int(path.name) + 1}".encode())


def test_include_count_over_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(limits, "INCLUDES", 100)
    main_source = "".join(f"INCLUDE {number}\n" for number in range(101)).encode()
    with pytest.raises(CompileError, match="more than 100 includes"):
        compile_file("main", read=lambda path: main_source if path.name == "main" else b"")


def test_repeated_includes_do_not_grow_exponentially():
    compiled = compile_file(
        "30",
        read=lambda path: f"INCLUDE {int(path.name) - 1}\n".encode() * 2 if path.name != "0" else b"Leaf",
    )
    assert (compiled.json.count("Leaf"), len(compiled.warnings)) == (1, 30)
