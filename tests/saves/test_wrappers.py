"""inkle's states inside a game's own JSON: finding them, selecting one, and writing the file back."""

import json

import pytest
from support.stories import compile_story, start_game

from inkterm import SaveError
from inkterm.saves.formats import is_save_file, read_save, read_slots
from inkterm.saves.inkle.wrapper import Wrapper

SOURCE = "VAR coins = 0\n- (top) Café.\n+ [Work]\n~ coins++\n-> top"


def create_state(coin_count):
    return start_game(SOURCE, *[0] * coin_count).snapshot().to_inkle_json()


@pytest.mark.parametrize(
    ("wrap_state", "expected_label"),
    [
        (lambda state: state, ""),
        (json.dumps, ""),
        (lambda state: json.dumps({"picture": "A" * 100_000, "ink": state}), "ink"),
        (lambda state: json.dumps({"ink": json.loads(state), "turn": 3}, indent=2), "ink"),
        (lambda state: json.dumps([None, {"a,b": [1, {}], "c": [json.loads(state)]}]), "1.c.0"),
        (
            lambda state: json.dumps({"slot": json.dumps({"note": "[callstack]", "state": state})}),
            "slot.state",
        ),
        (lambda state: json.dumps({"ink": state}).replace('\\"', "\\u0022"), "ink"),
    ],
)
def test_state_is_found_and_replaced_at_any_depth(tmp_path, wrap_state, expected_label):
    (path := tmp_path / "slot.sav").write_text(wrap_state(create_state(3)), "utf-8-sig")
    assert is_save_file(path)
    assert [slot.label for slot in read_slots(path)] == [expected_label]
    assert read_save(path, compile_story(SOURCE)).variables == {"coins": 3}
    path.write_bytes(Wrapper(path.read_bytes(), "slot").replace_states([create_state(4)]))
    assert read_save(path, compile_story(SOURCE)).variables == {"coins": 4}


def test_bytes_outside_the_states_are_retained():
    template = '\ufeff{{ "x": 1.50,\r\n "é": {}, "y": [1E3, {}] }}\r\n'
    old_data, new_data = (
        template.format(json.dumps(create_state(count)), create_state(count + 1)).encode() for count in (0, 2)
    )
    assert Wrapper(old_data, "slots").replace_states([create_state(2), create_state(3)]) == new_data


def test_one_of_several_slots_is_selected_by_its_label(tmp_path):
    (path := tmp_path / "all.json").write_text(json.dumps({"slots": [create_state(1), "", create_state(2)]}))
    story = compile_story(SOURCE)
    assert read_save(f"{path}#slots.2", story).variables == {"coins": 2}
    with pytest.raises(SaveError, match=r"has 2 saves, at: slots.0, slots.2. Select one, as in .*#slots.0"):
        read_save(path, story)
    with pytest.raises(SaveError, match=r"no save at 'slots.1'. Its saves are at: slots.0, slots.2"):
        read_save(f"{path}#slots.1", story)


def test_truncated_state_in_a_valid_wrapper_is_damaged(tmp_path):
    (path := tmp_path / "slot.json").write_text(json.dumps({"ink": create_state(1)[:200]}))
    with pytest.raises(SaveError, match="truncated or malformed"):
        read_save(path, compile_story(SOURCE))
