"""Real paths to a knot, a label or a line."""

import multiprocessing.connection
import os
import time

import pytest
from support.cli import write_file
from support.stories import compile_story, get_line_texts

from inkterm import InkError, Story, compile_source
from inkterm.analysis import navigation
from inkterm.analysis.navigation import PathNotFoundError, find_path_to
from inkterm.analysis.search.targeted import TargetSearch
from inkterm.story.host import Host

MAIN = """\
INCLUDE parts/vault.ink
VAR gold = 0
-> town
=== town
+ [Work]
  ~ gold = MIN(gold + 1, 30)
+ [Feast]
  ~ gold = 0
+ {gold >= 25} [Buy the key] -> vault
+ {gold >= 99} [Buy the town] -> mayor
- -> town
=== mayor
Elected. -> END
=== attic
Dust. -> END
"""
VAULT = "=== vault\n// Dark.\nInside.\n* (take) [Take] Rich. -> END\n"


@pytest.fixture
def story(tmp_path):
    write_file(tmp_path / "parts" / "vault.ink", VAULT)
    return Story.from_file(write_file(tmp_path / "main.ink", MAIN))


@pytest.mark.parametrize(
    ("target", "expected_text", "expected_turn"),
    [
        ("vault", "Inside.", 26),
        ("vault.ink:2", "Inside.", 26),
        ("9", "Inside.", 26),
        ("parts/vault.ink:4", "Rich.", 27),
        ("vault.take", "Rich.", 27),
    ],
)
def test_shortest_path_ends_at_the_target(story, target, expected_text, expected_turn):
    game = find_path_to(story, Host(), target).create_game(story, Host())
    assert (get_line_texts(game), game.last_turn) == ([expected_text], expected_turn)


def test_failure_gives_the_reason(story, monkeypatch):
    monkeypatch.setattr(navigation, "_MAX_WORK", 1)
    monkeypatch.setattr(navigation, "_EXACT_WORK", 1)
    with pytest.raises(PathNotFoundError, match=r"No path leads to attic\. Nothing diverts to"):
        find_path_to(story, Host(), "attic")
    with pytest.raises(PathNotFoundError, match=r"was found\..*`gold` only ranged from 0 to 30"):
        find_path_to(story, Host(), "mayor")


@pytest.mark.parametrize(
    ("target", "expected_message"),
    [
        ("valut", "Did you mean vault"),
        ("", "no knot"),
        ("other.ink:3", "no file with content called 'other.ink'"),
        ("main.ink:99", "no content at or after line 99"),
    ],
)
def test_unknown_target_is_refused(story, target, expected_message):
    with pytest.raises(InkError, match=expected_message):
        find_path_to(story, Host(), target)


def test_compiled_story_has_knots_but_no_lines():
    story = Story.from_json(compile_source("* Go -> hall\n=== hall\nHere. -> END").json)
    assert find_path_to(story, Host(), "hall").steps == (0,)
    with pytest.raises(InkError, match="no line numbers"):
        find_path_to(story, Host(), "story.ink:1")


def test_path_avoids_an_error_in_code_that_only_prints():
    story = compile_story(
        "VAR zero = 0\n* [Short] {1 / zero}\n* [Long]\n  ** [On]\n- -> hall\n=== hall\nHere. -> END"
    )
    assert find_path_to(story, Host(), "hall").steps == (1, 0)


def test_target_that_depends_on_the_visits_of_a_printed_function_is_found(monkeypatch):
    monkeypatch.setattr(navigation, "_MAX_WORK", 1)
    story = compile_story(
        "- (top) {greet()}\n+ [Again] -> top\n+ {greet == 3} [Go] -> hall\n"
        "=== hall\nHere. -> END\n=== function greet\nHello."
    )
    assert find_path_to(story, Host(), "hall").steps == (0, 0, 1)


def test_seed_is_found_for_a_roll_before_the_first_choice():
    story = compile_story("{RANDOM(1, 2000) == 7: -> hall}\n- (top)\n+ [Wait] -> top\n=== hall\nHere. -> END")
    assert get_line_texts(find_path_to(story, Host(), "hall").create_game(story, Host())) == ["Here."]


def test_background_process_can_find_the_path(story, monkeypatch):
    find_path, parent_id = TargetSearch.find_path, os.getpid()

    def wait_in_parent(search, should_stop):
        if os.getpid() != parent_id:
            return find_path(search, should_stop)
        while not should_stop(search.player):
            time.sleep(0.01)
        return None

    monkeypatch.setattr(navigation, "_SINGLE_PROCESS_WORK", -1)
    monkeypatch.setattr(TargetSearch, "find_path", wait_in_parent)
    assert len(find_path_to(story, Host(), "vault", process_count=2).steps) == 26
    for child in multiprocessing.active_children():
        assert multiprocessing.connection.wait([child.sentinel], timeout=30)
