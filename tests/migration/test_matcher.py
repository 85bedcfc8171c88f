"""The matching passes, observed through an alignment."""

from dataclasses import replace

from support.migrations import compile_with_edits
from support.stories import compile_story

from inkterm.analysis.elements import ElementKind
from inkterm.analysis.outline import Outline
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.matching.similarity import DEFAULT_SCORING
from inkterm.migration.plan import get_plan

SOURCE = """
    VAR coins = 0
    VAR wounds = 0
    LIST tools = rope, lamp
    -> harbor
    == harbor
    The ferry leaves at dawn, and the captain will not wait.
    * [Sell the hat] She counts out the money.
      ~ coins += 7
    * [Climb the mast] You fall onto the deck.
      ~ wounds = 2
    * [Search the crate] Something is coiled inside.
      ~ tools += rope
    - -> END
"""


def align_after_edits(edits, config=DEFAULT_SCORING):
    return Alignment(Outline(compile_story(SOURCE)), Outline(compile_with_edits(SOURCE, edits)), (), config)


def get_renames(alignment):
    return {old.label: new.label for old, new in alignment.old_to_new.items() if old.label != new.label}


def test_unchanged_story_matches_every_element_without_scoring():
    alignment = align_after_edits({})
    elements = [element for elements in alignment.old.elements_by_kind.values() for element in elements]
    assert [alignment.old_to_new[element].name for element in elements] == [
        element.name for element in elements
    ]
    assert not alignment.scored_matches


def test_simultaneous_renames_are_matched_confidently():
    renames = {"harbor": "pier", "coins": "purse", "tools": "kit", "Climb the mast": "Climb the tall mast"}
    alignment = align_after_edits(renames)
    assert get_renames(alignment) == renames
    assert not any(map(alignment.is_uncertain, alignment.old_to_new))


def test_swapped_variable_names_are_matched_by_their_uses():
    alignment = align_after_edits({"coins +=": "wounds +=", "wounds = 2": "coins = 2"})
    assert get_renames(alignment) == {"coins": "wounds", "wounds": "coins"}


def test_inserted_choice_is_unmatched_and_does_not_shift_its_siblings():
    alignment = align_after_edits({"* [Sell": "* [Swim] Too cold.\n* [Sell"})
    choices = alignment.new.elements_by_kind[ElementKind.CHOICE]
    assert [choice.label for choice in choices if choice not in alignment.new_to_old] == ["Swim"]
    assert get_renames(alignment) == {}


def test_score_below_the_configured_minimum_is_a_near_miss():
    alignment = align_after_edits({"coins": "purse"}, replace(DEFAULT_SCORING, min_match_score=0.99))
    assert "coins" not in get_plan(alignment).variables
    assert alignment.near_misses[alignment.old.variables["coins"]][0].name == "purse"


def get_confident_names(old_source, new_source, kind):
    alignment = Alignment(Outline(compile_story(old_source)), Outline(compile_story(new_source)), ())
    return {
        old.name: new.name
        for old, new in alignment.old_to_new.items()
        if old.kind == kind and not alignment.is_uncertain(old)
    }


def test_choice_that_moved_to_a_new_stitch_is_matched_by_its_text():
    old = "-> duel\n== duel\nThe knight raises his sword against you.\n* [...]\n- -> END"
    new = (
        "-> duel\n== duel\nThe knight raises his sword against you.\n-> lost\n= lost\n+ [...] Ouch.\n- -> END"
    )
    assert get_confident_names(old, new, ElementKind.CHOICE) == {"duel: ...": "duel.lost: ..."}


def test_common_choice_text_does_not_match_in_an_unrelated_new_knot():
    old = "-> a\n== a\nRain falls.\n+ [Continue] -> b\n== b\nThe road dries.\n+ [Continue] -> END"
    new = old.replace("+ [Continue] -> b", "-> b") + "\n== c\nA gate creaks.\n+ [Continue] -> a"
    alignment = Alignment(Outline(compile_story(old)), Outline(compile_story(new)), ())
    assert alignment.old.elements_by_name[ElementKind.CHOICE, "a: Continue"] not in alignment.old_to_new


def test_items_that_all_match_in_order_confirm_each_other():
    old = "LIST party = (p1), (p2), (p3)\n{party}"
    new = "LIST crew = _p1, _p2, _p3\nVAR party = (_p1, _p2, _p3)\n{party}\n{_p1}{_p2}{_p3}"
    assert get_confident_names(old, new, ElementKind.ITEM) == {f"party.p{n}": f"crew._p{n}" for n in "123"}


def test_equal_sequences_that_were_merged_match_the_merged_one():
    sequence = "{asks|wonders|enquires}"
    old = f"Ada {sequence} about wolves.\nAda {sequence} about towns.\nThe fire burns low in the grate."
    new = f'~ temp verb = "{sequence}"\nAda {{verb}} about wolves.\nThe fire burns low in the grate.'
    assert len(get_confident_names(old, new, ElementKind.SEQUENCE)) == 1


def test_long_choice_text_is_matched_in_another_knot_despite_its_quotation_marks():
    old = "-> a\n== a\nRain falls.\n-> b\n== b\n* [I do not know yet.] -> END"
    new = '-> a\n== a\nRain falls.\n* ["I do not know yet."] She sighs at length.\n- -> END'
    assert [*get_confident_names(old, new, ElementKind.CHOICE)] == ["b: I do not know yet."]
