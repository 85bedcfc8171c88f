"""The `carry` strategy preserves the position and the choice visit counts when choices are edited."""

import pytest
from support.migrations import get_review_messages, migrate_after_edits
from support.stories import apply_choices, get_choice_texts, get_line_texts

SHED = """
    VAR jobs = 0
    -> shed
    === shed
    The shed smells of creosote. {Morning.|Noon.|Evening.|Night.}
    * [Oil the hinge] It stops squeaking at last.
    * [Sort the nails] They fill three jam jars.
    * [Patch the roof] There will be no more drips.
    + [Lock up] -> END
    - ~ jobs += 1
    -> shed
"""
OIL, SORT = (
    "* [Oil the hinge] It stops squeaking at last.\n",
    "* [Sort the nails] They fill three jam jars.\n",
)


@pytest.mark.parametrize(
    ("edits", "expected_choices"),
    [
        ({OIL: "* [Sweep] Dust flies.\n" + OIL}, ["Sweep", "Sort the nails", "Patch the roof", "Lock up"]),
        ({OIL + SORT: SORT + OIL}, ["Sort the nails", "Patch the roof", "Lock up"]),
        ({SORT: ""}, ["Patch the roof", "Lock up"]),
        ({"Oil the hinge": "Fix that door"}, ["Sort the nails", "Patch the roof", "Lock up"]),
        ({"[Oil the hinge]": "(oiled) [Oil the hinges]"}, ["Sort the nails", "Patch the roof", "Lock up"]),
        ({"It stops squeaking at last.": "Silence."}, ["Sort the nails", "Patch the roof", "Lock up"]),
        ({"Sort the nails": "Count screws"}, ["Count screws", "Patch the roof", "Lock up"]),
        ({"shed\n": "outhouse\n"}, ["Sort the nails", "Patch the roof", "Lock up"]),
        ({"* [Oil": "-> work\n= work\n* [Oil"}, ["Sort the nails", "Patch the roof", "Lock up"]),
        ({"* [Oil": "-> work\n=== work\n* [Oil"}, ["Sort the nails", "Patch the roof", "Lock up"]),
    ],
)
def test_once_only_choice_remains_exhausted(edits, expected_choices):
    game, report = migrate_after_edits(SHED, ["Oil the hinge"], edits)
    assert get_choice_texts(game) == expected_choices
    assert game.variables["jobs"] == 1
    assert not report.needs_review
    assert get_line_texts(apply_choices(game, "Patch the roof")) == [
        "There will be no more drips.",
        "The shed smells of creosote. Evening.",
    ]


def test_last_turn_is_rerun_once_in_new_story():
    game, _ = migrate_after_edits(SHED, [0, 0], {"creosote": "tar", "jobs += 1": "jobs += 10"})
    assert get_line_texts(game) == ["They fill three jam jars.", "The shed smells of tar. Evening."]
    assert game.variables["jobs"] == 11


def test_sticky_choice_changed_to_once_only_is_exhausted():
    source = SHED.replace("* [Oil", "+ [Oil")
    game, _ = migrate_after_edits(source, ["Oil the hinge", "Sort the nails"], {"+ [Oil": "* [Oil"})
    assert get_choice_texts(game) == ["Patch the roof", "Lock up"]


def test_inserted_sequence_preserves_index_of_adjacent_sequence():
    game, _ = migrate_after_edits(SHED, [0, 0], {"{Morning.": "{Rain.|Drizzle.|Sun.} {Dawn."})
    assert get_line_texts(game)[-1] == "The shed smells of creosote. Sun. Evening."


def test_newly_counted_container_gets_replayed_visit_count():
    game, report = migrate_after_edits(SHED, [0, 0], {"- ~ jobs": "- (rest) Break {rest}.\n~ jobs"})
    assert get_line_texts(game)[1] == "Break 2."
    assert not report.needs_review


def test_renamed_label_retains_visit_count():
    source = """
        - (top) The well is {top} buckets lower.
        + [Draw water] -> top
    """
    game, report = migrate_after_edits(source, [0, 0], {"top": "again"})
    assert get_line_texts(game) == ["The well is 3 buckets lower."]
    assert "Label top is now again." in str(report)


def test_choices_with_identical_text_are_matched_by_position():
    source = """
        - (top) A corridor with two identical doors.
        * [Left] The left door sticks.
          * * [Push] -> top
        * [Right] The right door swings.
          * * [Push] -> top
        + [Left again] -> top
    """
    game, _ = migrate_after_edits(
        source, ["Right"], {"* [Left] ": "* [Knock] Nobody.\n  * * [Push] -> END\n* [Left] "}
    )
    assert get_choice_texts(apply_choices(game, "Push")) == ["Knock", "Left", "Left again"]


def test_choice_inserted_before_saved_position_is_skipped_without_side_effects():
    edits = {
        "VAR jobs = 0\n": "VAR jobs = 0\nVAR gloves = false\nVAR days = 0\n"
        "* [Wear gloves]\n~ gloves = true\n* [Go barehanded]\n- ~ days += 1\n"
    }
    game, report = migrate_after_edits(SHED, [0, 0], edits)
    assert get_choice_texts(game) == ["Patch the roof", "Lock up"]
    assert dict(game.variables) == {"jobs": 2, "gloves": False, "days": 1}
    assert not report.needs_review


def test_choice_inserted_into_last_turn_precedes_saved_choices():
    source = "* [Enter] The hall is dark and cold.\n- * [Light a match] -> END"
    game, report = migrate_after_edits(source, [0], {"- *": "- * [Take off your boots]\n- *"})
    assert get_choice_texts(game) == ["Take off your boots"]
    assert (report.needs_review, report.turns_lost) == (False, 0)


def test_choice_inserted_into_last_turn_needs_review_if_it_can_bypass_saved_choices():
    source = "* [Enter] The hall is dark and cold.\n- * [Light a match] -> END"
    game, report = migrate_after_edits(
        source, [0], {"- *": "- * [Take off your boots]\n* [Flee] -> END\n- *"}
    )
    assert get_choice_texts(game) == ["Take off your boots", "Flee"]
    assert report.needs_review


def test_deleting_taken_choice_loses_no_turns():
    game, report = migrate_after_edits(SHED, ["Oil the hinge", "Sort the nails"], {OIL: ""})
    assert get_choice_texts(game) == ["Patch the roof", "Lock up"]
    assert (game.variables["jobs"], game.last_turn, report.turns_lost) == (2, 2, 0)
    assert 'Choice "Oil the hinge" in shed is no longer in the story.' in str(report)


def test_deleting_last_taken_choice_loses_no_turns():
    game, report = migrate_after_edits(SHED, ["Oil the hinge"], {OIL: "", "+ [Lock": "* [Nap] Zzz.\n+ [Lock"})
    assert get_choice_texts(game) == ["Sort the nails", "Patch the roof", "Nap", "Lock up"]
    assert get_line_texts(game)[0] == "It stops squeaking at last."
    assert report.turns_lost == 0


def test_fully_rewritten_choice_needs_review():
    _, report = migrate_after_edits(
        SHED, ["Oil the hinge", 0], {OIL: "* [Feed pigeons] Grey wings everywhere.\n"}
    )
    assert get_review_messages(report) == [
        'Choice "Oil the hinge" in shed is no longer in the story,'
        ' unless it is choice "Feed pigeons" in shed.'
    ]


def test_merged_choice_maps_to_remaining_choice():
    source = """
        VAR strong = false
        * [Cross the yard to the gate]
        - * {strong} [Push] It gives way easily.
        * {not strong} [Push] It takes all afternoon.
        - * [Walk on down the lane] -> END
    """
    game, report = migrate_after_edits(
        source, [0, 0], {"* {not strong} [Push] It takes all afternoon.\n": "", "{strong}": ""}
    )
    assert get_line_texts(game) == ["It gives way easily."]
    assert not report.needs_review


def test_changed_condition_in_earlier_turn_preserves_position():
    source = """
        VAR coins = 3
        + {coins > 2} [Pay the ferryman] The river slides by.
        + [Go home] -> END
        - + [Climb the bank]
        - + [Look back] -> END
    """
    game, report = migrate_after_edits(source, [0, 0], {"coins > 2": "coins > 5"})
    assert get_choice_texts(game) == ["Look back"]
    assert not report.needs_review


@pytest.mark.parametrize(("divert", "needs_review"), [("{has_key: -> cellar}", False), ("", True)])
def test_rerouted_last_choice_preserves_position_and_needs_review_if_that_is_orphaned(divert, needs_review):
    source = """
        VAR has_key = false
        + [Try the cellar door] -> cellar
        === cellar
        Barrels stand in rows.
        + [Tap one] -> END
    """
    game, report = migrate_after_edits(source, [0], {"-> cellar": f"\n{divert}\nIt is locked. -> END"})
    assert (get_line_texts(game), get_choice_texts(game)) == (["Barrels stand in rows."], ["Tap one"])
    message = "The player stays in cellar, though their last choice would now lead elsewhere."
    assert [(f.message, f.needs_review) for f in report.findings if f.outcome == "guessed"] == [
        (message, needs_review)
    ]
