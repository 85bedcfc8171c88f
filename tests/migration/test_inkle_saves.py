"""The carry strategy on inkle's saves, which have a state but no turn history."""

import json

from support.migrations import get_review_messages
from support.stories import apply_choices, compile_story, get_choice_texts, get_line_texts, start_game
from support.upgrades import migrate_under_rules

from inkterm import Snapshot, migrate


def migrate_inkle_save(source, choices, old_text, new_text):
    game = start_game(source, *choices)
    assert old_text in source
    snapshot = Snapshot.from_inkle_json(game.snapshot().to_inkle_json(), game.story)
    return migrate(snapshot, compile_story(source.replace(old_text, new_text)))


def test_new_temp_is_initialized_after_thread_diverts_to_its_knot():
    source = """
        -> study
        == study
        Dust lies on every shelf.
        - (top)
        <- lamp
        * [Leave] You go. -> END
        == lamp
        * [Light the lamp] -> study.top
    """
    edited_source = source.replace("Dust", "~ temp books = 5\nDust").replace("You go.", "You take {books}.")
    game, report = migrate_inkle_save(source, [], source, edited_source)
    assert get_line_texts(apply_choices(game, "Light the lamp", "Leave")) == ["You take 5."]
    assert not report.needs_review


def test_new_temp_is_initialized_after_divert_into_its_stitch():
    source = """
        -> lesson.talk
        == lesson
        = talk
        The tutor clears her throat.
        - (questions) Any questions?
        + [Ask] -> answer
        = answer
        + [Nod] -> talk.questions
    """
    edited_source = source.replace("The tutor", "~ temp left = 8\nThe tutor").replace("Any", "{left}")
    game, _ = migrate_inkle_save(source, ["Ask"], source, edited_source)
    assert get_line_texts(apply_choices(game, "Nod")) == ["8 questions?"]


def test_migration_does_not_advance_sequence_in_choice_text():
    source = "- (top) The bell is silent.\n+ [Ring {&once|twice|thrice}] -> top"
    game, _ = migrate_inkle_save(source, [0], "Ring", "Rung")
    assert (get_choice_texts(game), get_choice_texts(apply_choices(game, 0))) == (
        ["Rung twice"],
        ["Rung thrice"],
    )


def test_full_list_takes_new_declaration_order():
    source = """
        LIST Crew = Ada, Bo, Cy, Di, Ed
        VAR left = ()
        ~ left = LIST_ALL(Crew)
        * [Draw lots] {LIST_RANDOM(left)} must go.
    """
    game, _ = migrate_inkle_save(source, [], "Ada, Bo, Cy, Di, Ed", "Ed, Di, Cy, Bo, Ada")
    assert [item.name for item in game.variables["left"].inserted] == ["Ed", "Di", "Cy", "Bo", "Ada"]


def test_resuming_with_unbound_external_needs_review():
    source = "EXTERNAL roll()\nThe dice clatter on the table.\nYou roll {roll()}.\n* [Accept it]"
    game = start_game(source)
    document = json.loads(game.snapshot().to_inkle_json())
    flow = document["flows"]["DEFAULT_FLOW"]
    flow["currentChoices"] = []
    flow["callstack"]["threads"][0]["callstack"][0] |= {"cPath": "0", "idx": 2}
    for externals in (None, {"roll": lambda: 4}):
        snapshot = Snapshot.from_inkle_json(json.dumps(document), game.story, externals)
        report = migrate(snapshot, compile_story(source.replace("it]", "that]"))).report
        assert report.needs_review == (externals is None)


YARD_SOURCE = """
    -> yard
    == yard
    Hens scratch between the cobbles.
    <- pump
    * [Shut the gate] That is the day done. -> END
    == pump
    * [Work the pump] -> yard
    == barn
    * [Look in the barn] -> yard
"""


def test_added_thread_needs_review():
    _, report = migrate_inkle_save(YARD_SOURCE, [], "<- pump", "<- barn\n    <- pump")
    assert get_review_messages(report) == [
        "Knot yard starts other threads now, and the player keeps the old ones for this turn."
    ]
    assert not migrate_inkle_save(YARD_SOURCE, [], "pump\n", "well\n").report.needs_review


def test_removed_ending_needs_review():
    _, report = migrate_inkle_save(YARD_SOURCE, ["Shut the gate"], "-> END", "-> barn")
    assert get_review_messages(report) == [
        "Knot yard now goes on where it used to end, and the saved game stays ended."
    ]
    assert not migrate_inkle_save(YARD_SOURCE, ["Shut the gate"], "Hens", "Geese").report.needs_review


def test_choice_added_to_an_exhausted_thread_is_offered():
    source = """
        -> yard
        === yard
        <- pump
        + [Wait] -> yard
        === pump
        * [Draw water] -> yard
    """
    edit = "* [Draw water] -> yard", "* [Draw water] -> yard\n        * [Oil the handle] -> yard"
    game, report = migrate_inkle_save(source, ["Draw water"], *edit)
    assert (get_choice_texts(game), report.needs_review) == (["Oil the handle", "Wait"], False)
    # An .inksave that began as one of inkle's saves is carried, which cannot evaluate that thread.
    old_game = start_game(source, "Draw water")
    snapshot = Snapshot.from_inkle_json(old_game.snapshot().to_inkle_json(), old_game.story)
    _, report = migrate(Snapshot.from_bytes(snapshot.to_bytes()), compile_story(source.replace(*edit)))
    assert ["may be missing" in message for message in get_review_messages(report)] == [True]
    game, report = migrate_inkle_save(source, [], *edit)
    assert (get_choice_texts(game), report.needs_review) == (["Draw water", "Oil the handle", "Wait"], False)


def test_restart_makes_the_opening_assignments_of_new_globals_only():
    opening = "VAR coins = 0\n~ coins = 9\n-> lane\n== lane\nMud lies deep in the lane.\n"
    source = opening + "+ [Pay the toll]\n~ coins--\n-> toll\n+ [Wait] -> lane\n== toll\n+ [Cross] -> lane"
    new_source = (
        "VAR boots = 0\n~ boots = 2\n" + opening + "+ [Pay the toll] -> lane\n+ [Wait] {boots} -> lane"
    )
    game, report = migrate_inkle_save(source, [0], source, new_source)
    assert (dict(game.variables), game.turn.place, report.needs_review) == (
        {"boots": 2, "coins": 8},
        "lane",
        True,
    )


def test_report_says_what_the_rules_did():
    source = "VAR hens = 2\n" + YARD_SOURCE
    rules = '[upgrade."2"]\nset.hens = "hens * 3"\nredirect.yard = "barn"\n[upgrade."3"]\nset.hens = "0"'
    _, report = migrate_under_rules(
        source, [], {"VAR hens": "# version: 2\nVAR hens"}, rules, save_format="inkle"
    )
    assert {
        "Variable hens is 6, as the rules say.",
        "The game in yard goes on from knot barn.",
        'rules.toml:5: set.hens = "0" is not applied, because its table is above the story\'s version tag.',
    } <= {finding.message for finding in report.findings}
