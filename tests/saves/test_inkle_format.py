"""Reading and writing the saves of inkle's runtime. tests/interop tests them against inkjs."""

import json
import random
from contextlib import suppress

import pytest
from support.saves import (
    EXTERNALS,
    FIXTURES,
    create_full_featured_game,
    get_comparable_context,
    get_comparable_values,
    load_harbour_story,
    mutate_document,
    play_random_turns,
)
from support.stories import apply_choices, compile_story, get_choice_texts, get_line_texts, start_game

from inkterm import Game, InkError, SaveError, Snapshot, Story, compile_source
from inkterm.runtime.turn import Resume
from inkterm.saves.formats import read_save, write_save

DOORS_SOURCE = """
VAR keys = 0
-> hall
== hall
A hall. # dim
* Red[] door.
* [Blue {keys} # cold] Blue door.
- -> END
"""


def import_game(text, story=None):
    story = story or load_harbour_story()
    return Game.from_snapshot(story, Snapshot.from_inkle_json(text, story, EXTERNALS), EXTERNALS)


def export_document(game):
    """Return the save as inkle's runtime writes it, without a stamp."""
    document = json.loads(game.snapshot().to_inkle_json())
    del document["inktermVersion"]
    return document


def test_export_and_import_round_trip_at_every_turn():
    game = create_full_featured_game()
    for number in range(game.last_turn, 4, -1):
        game.cut_off_after(number)
        imported_game = import_game(game.snapshot().to_inkle_json())
        assert (imported_game.turn.runner, imported_game.turn.lines) == (game.turn.runner, game.turn.lines)
        assert imported_game.turn.choices == game.turn.choices
        assert [get_comparable_context(context)[::2] for context in imported_game.turn.choice_contexts] == [
            get_comparable_context(context)[::2] for context in game.turn.choice_contexts
        ]
        assert get_comparable_values(imported_game.variables) == get_comparable_values(game.variables)
        for step in range(10):
            runner = sorted(game.runners)[-step % len(game.runners)]
            index = (number + step) % min(len(game.runners[runner].choices), 6)
            assert imported_game.choose(index, runner).lines == game.choose(index, runner).lines


def test_flows_become_resume_turns_with_current_flow_last():
    game = create_full_featured_game()
    assert list(export_document(game)["flows"]) == ["DEFAULT_FLOW", "radio"]
    snapshot = Snapshot.from_inkle_json(game.snapshot().to_inkle_json(), load_harbour_story())
    assert [(turn.runner, turn.action) for turn in snapshot.turns] == [
        ("radio", Resume()),
        ("main", Resume()),
    ]
    assert not snapshot.can_be_migrated("replay")
    assert Snapshot.from_bytes(snapshot.to_bytes()).turns == snapshot.turns


def test_version_8_reads_flow_from_top_level_keys():
    document = export_document(game := start_game(DOORS_SOURCE))
    flow = document.pop("flows")["DEFAULT_FLOW"]
    del document["currentFlowName"], document["previousRandom"]
    document |= {"callstackThreads": flow.pop("callstack"), **flow, "inkSaveVersion": 8}
    assert get_line_texts(apply_choices(import_game(json.dumps(document), game.story), "Blue 0")) == [
        "Blue door."
    ]


def test_unplayed_flow_is_not_executed():
    game = start_game("VAR n = 0\n~ n++\n* One\n== side\n+ [Wait] -> side")
    game.add_runner("side", "side")
    document = export_document(game)
    document["flows"]["DEFAULT_FLOW"]["currentChoices"] = []
    document["flows"]["DEFAULT_FLOW"]["callstack"]["threads"][0]["callstack"][0] |= {"cPath": "", "idx": 0}
    imported_game = import_game(json.dumps(document), game.story)
    assert (list(imported_game.runners), imported_game.variables["n"]) == (["side"], 1)
    assert (
        export_document(imported_game)["flows"]["DEFAULT_FLOW"]["callstack"]["threads"][0]["callstack"][0][
            "cPath"
        ]
        == ""
    )


def test_mid_turn_inkjs_saves_resume_to_same_choices():
    story = compile_story((FIXTURES / "one-turn.ink").read_text("utf-8"))
    reference_game = apply_choices(Game(story), "Go")
    saves = (FIXTURES / "one-turn.inkjs.jsonl").read_text("utf-8").splitlines()
    expected_lines = get_line_texts(reference_game)
    assert len(saves) == len(expected_lines) + 1
    for count, save in enumerate(saves):
        game = import_game(save, story)
        assert get_line_texts(game) == (expected_lines[count:] or expected_lines[-1:])
        assert get_choice_texts(game) == get_choice_texts(reference_game) == ["Aside", "Onward"]
        assert dict(game.variables) == dict(reference_game.variables)
        assert get_line_texts(apply_choices(game, "Aside")) == ["Aside, with 7."]


def test_floats_are_encoded_for_both_runtimes():
    game = start_game('VAR a = 0\nVAR b = 0\nVAR c = 0\nVAR d = 0\nVAR e = ""\n* One')
    for name, value in {"a": 0.1, "b": 2.0, "c": -2.0, "d": float("inf"), "e": '"-2.0,'}.items():
        game.variables[name] = value
    assert r'{"a":0.1,"b":2.0,"c":-2.00,"d":3.4e+38,"e":"^\"-2.0,"}' in game.snapshot().to_inkle_json()


@pytest.mark.parametrize(
    ("old_text", "new_text", "expected_cause"),
    [
        ("* Red[]", "* Green[] door.\n* Red[]", 'the choice "Red" is not at its saved path, in hall'),
        ("Blue {keys}", "Teal {keys}", 'the choice "Blue 0" is not at its saved path'),
        ("hall\n", "lobby\n", 'the choice "Red" is not at its saved path'),
    ],
)
def test_other_story_version_is_rejected(old_text, new_text, expected_cause):
    with pytest.raises(SaveError, match=f"does not match story.ink: {expected_cause}.*--from"):
        import_game(
            json.dumps(export_document(start_game(DOORS_SOURCE))),
            compile_story(DOORS_SOURCE.replace(old_text, new_text)),
        )


@pytest.mark.parametrize(
    ("overrides", "expected_cause"),
    [
        ({"variablesState": {"gold": 1}}, "no variable called gold"),
        ({"variablesState": {"keys": [1]}}, "is damaged"),
        ({"inkSaveVersion": 7}, "has inkSaveVersion 7, and inkterm reads 8 to 10"),
        ({"inkSaveVersion": 11}, "Update inkterm"),
        ({"turnIdx": "soon"}, "turnIdx"),
    ],
)
def test_invalid_field_error_names_cause(overrides, expected_cause):
    with pytest.raises(SaveError, match=expected_cause):
        import_game(json.dumps(export_document(game := start_game(DOORS_SOURCE)) | overrides), game.story)


def test_visit_counts_of_removed_containers_are_dropped():
    document = export_document(game := start_game(DOORS_SOURCE)) | {"visitCounts": {"cellar": 2, "hall": 1}}
    assert import_game(json.dumps(document), game.story).turn.visits == {"hall": 1}


@pytest.mark.parametrize("text", ["", "[" * 100_000, '{"flows": {"DEFAULT_FLOW": {"callstack"', "9" * 9000])
def test_malformed_json_is_rejected(text):
    with pytest.raises(SaveError, match="truncated or malformed"):
        import_game(text)


@pytest.mark.parametrize("is_mid_turn", [False, True])
def test_mutated_save_raises_only_ink_errors(is_mid_turn):
    story, texts = load_harbour_story(), [create_full_featured_game().snapshot().to_inkle_json()]
    if is_mid_turn:
        story = compile_story((FIXTURES / "one-turn.ink").read_text("utf-8"))
        texts = (FIXTURES / "one-turn.inkjs.jsonl").read_text("utf-8").splitlines()
    rng, loaded_count = random.Random(1), 0
    for _ in range(600):
        mutate_document(document := json.loads(rng.choice(texts)), rng)
        with suppress(InkError):
            game = import_game(json.dumps(document), story)
            loaded_count += 1
            game.snapshot().to_inkle_json()
            play_random_turns(game, 6, rng.random())
            game.snapshot().to_bytes()
    assert 60 < loaded_count < 540


def test_format_is_detected_by_content_and_selected_by_suffix(tmp_path):
    game = start_game(DOORS_SOURCE)
    write_save(game.snapshot(), tmp_path / "a.JSON")
    (slot_path := tmp_path / "slot1.sav").write_bytes(b"\xef\xbb\xbf" + (tmp_path / "a.JSON").read_bytes())
    assert read_save(slot_path, game.story).turns[-1].choices == game.turn.choices
    with pytest.raises(SaveError, match=r"slot1\.sav is a save from inkle's runtime.*--from OLD"):
        read_save(slot_path)
    write_save(game.snapshot(), tmp_path / "a.inksave")
    assert read_save(tmp_path / "a.inksave").turns == tuple(game.turns)


def test_save_needs_its_story_unless_its_stamp_names_the_current_one(tmp_path):
    game, path = start_game(DOORS_SOURCE), tmp_path / "save.json"
    write_save(game.snapshot(), path)
    assert read_save(path, current_story=game.story).turns[-1].choices == game.turn.choices
    edited_story = compile_story(DOORS_SOURCE.replace("A hall", "A great hall"))
    with pytest.raises(SaveError, match=r"made in story version \w+. Add --from OLD"):
        read_save(path, current_story=edited_story)
    with pytest.raises(SaveError, match=r"it names version \w+, and the story is \w+"):
        read_save(path, edited_story)
    path.write_text(json.dumps(export_document(game)))
    with pytest.raises(SaveError, match="Add --from OLD"):
        read_save(path, current_story=game.story)


@pytest.mark.parametrize(
    ("hub_text", "expected_thread_flags"),
    [("* [Stay]", [False]), ("<- side\n* [Stay]", [True, False]), ("<- side\n-> DONE", [True])],
)
def test_host_call_before_saving_does_not_move_the_player(hub_text, expected_thread_flags):
    game = start_game(f"-> hub\n== hub\n{hub_text}\n== side\n* [Go]\n== function purse()\n~ return 1")
    document = export_document(game)
    document["flows"]["DEFAULT_FLOW"]["callstack"]["threads"][0]["previousContentObject"] = "purse.3"
    turn = import_game(json.dumps(document), game.story).turn
    assert (turn.place, [is_thread for _, _, is_thread in turn.choice_contexts]) == (
        "hub",
        expected_thread_flags,
    )


@pytest.mark.parametrize(("ink_version", "expected_save_version"), [(19, 8), (20, 9)])
def test_save_is_written_for_the_runtime_of_its_story(ink_version, expected_save_version):
    story = Story(json.loads(compile_source(DOORS_SOURCE).json) | {"inkVersion": ink_version})
    document = export_document(game := Game(story))
    flow = document if expected_save_version == 8 else document["flows"]["DEFAULT_FLOW"]
    assert (document["inkSaveVersion"], flow["outputStream"][1]) == (expected_save_version, {"#": "dim"})
    assert import_game(json.dumps(document), story).turn.lines == game.turn.lines
