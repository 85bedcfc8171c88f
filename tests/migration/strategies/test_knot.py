"""The `knot` strategy: a test for each of inkcpp's documented rules."""

import pytest
from support.migrations import compile_with_edits, migrate_after_edits
from support.stories import apply_choices, get_choice_texts, get_line_texts, round_trip_snapshot, start_game

from inkterm import MigrationError, migrate

CAMP = """
    VAR wood = 0
    VAR luck = 1
    * [Set out]
      ~ wood = 3
      ~ luck = 2
    - -> camp
    === camp
    ~ temp logs = 1
    Night {camp} by the fire, with {logs} logs.
    - (fire)
    * [Sing]
      ~ logs = 5
    * [Whittle]
    + [Stare at the embers]
      + + [Blink] -> fire
    - -> fire
"""


def migrate_by_knot(source, choices, edits):
    return migrate_after_edits(source, choices, edits, strategy="knot")


def test_current_knot_is_restarted():
    game, report = migrate_by_knot(CAMP, [0, "Stare at the embers"], {"Night": "Evening"})
    assert get_line_texts(game) == ["Evening 1 by the fire, with 1 logs."]
    assert get_choice_texts(game) == ["Sing", "Whittle", "Stare at the embers"]
    assert (report.turns_lost, report.needs_review) == (1, True)


def test_save_at_knot_entry_needs_no_review():
    assert not migrate_by_knot(CAMP, [0], {"Night": "Evening"}).report.needs_review


def test_globals_are_mapped_by_name():
    game, report = migrate_by_knot(CAMP, [0], {"luck": "fortune"})
    assert dict(game.variables) == {"wood": 3, "fortune": 1}
    assert [(finding.outcome, finding.old or finding.new) for finding in report.findings] == [
        ("lost", "luck"),
        ("defaulted", "fortune"),
        ("kept", "wood"),
    ]


def test_temps_are_mapped_by_name_and_added_temps_are_initialized():
    game, _ = migrate_by_knot(
        CAMP, [0, "Sing"], {"logs = 1": "logs = 1\n~ temp owls = 2", " logs.": " logs, {owls} owls."}
    )
    assert get_line_texts(game) == ["Night 1 by the fire, with 5 logs, 2 owls."]


def test_removed_temps_are_retained():
    game, _ = migrate_by_knot(CAMP, [0, "Sing"], {"logs =": "sticks =", "{logs}": "{sticks}"})
    assert game.turn.choice_contexts[0][1] == {"logs": 5, "sticks": 1}


def test_temp_declared_in_tunnel_is_not_in_knot_frame():
    source = CAMP + "    === pockets\n    ~ temp flint = 1\n    ->->\n"
    game, _ = migrate_by_knot(source, [0], {"~ temp logs": "-> pockets ->\n~ temp logs"})
    assert "flint" not in game.turn.choice_contexts[0][1]


@pytest.mark.parametrize("call", ["-> aside ->", "<- aside"])
def test_save_inside_tunnel_or_thread_is_rejected(call):
    source = f"The path forks.\n{call}\n-> DONE\n=== aside\n* [Peer] -> END"
    snapshot = round_trip_snapshot(start_game(source))
    assert not snapshot.can_be_migrated("knot")
    assert snapshot.can_be_migrated("carry")
    with pytest.raises(MigrationError, match="tunnel or a thread"):
        migrate(snapshot, compile_with_edits(source, {"Peer": "Look"}), "knot")


def test_save_in_renamed_knot_is_rejected():
    with pytest.raises(MigrationError, match="knot camp"):
        migrate_by_knot(CAMP, [0], {"camp": "bivouac"})


def test_choice_visit_counts_are_mapped_by_index():
    assert get_choice_texts(migrate_by_knot(CAMP, [0, "Sing"], {"Night": "Evening"}).game) == [
        "Whittle",
        "Stare at the embers",
    ]
    game, _ = migrate_by_knot(CAMP, [0, "Sing"], {"* [Sing]": "* [Hum]\n* [Sing]"})
    assert get_choice_texts(game) == ["Sing", "Whittle", "Stare at the embers"]


def test_added_counts_are_zero_and_removed_counts_are_discarded():
    source = "-> gate\n=== gate\n-> yard\n=== yard\nThe yard is quiet: {gate}.\n+ [Wait] -> yard"
    game, _ = migrate_by_knot(source, [0], {"gate": "porch", "quiet:": "quiet: {yard}"})
    assert get_line_texts(apply_choices(game, 0)) == ["The yard is quiet: 0 0."]
    assert game.visit_count("gate") == 0


@pytest.mark.parametrize(
    ("new_lists", "expected_items", "expected_all_items"),
    [
        ("LIST Tools = Awl, RASP, Vice", ["Tools.RASP"], "Awl, RASP, Vice"),
        ("LIST Tools = Saw, Awl, Vice, Rasps", ["Tools.Rasps"], "Saw, Awl, Vice, Rasps"),
        ("LIST Kit = Awl, Rasp, Vice\nLIST Toolz = Oak, Elm", ["Kit.Rasp"], "Awl, Rasp, Vice"),
        ("LIST Tools = Awl, Vice, Mug", [], "Awl, Vice, Mug"),
    ],
)
def test_lists_are_matched_by_names_values_and_shared_items(new_lists, expected_items, expected_all_items):
    source = """
        LIST Tools = Awl, Rasp, Vice
        VAR bag = ()
        VAR none = ()
        ~ bag = Tools(2)
        ~ none = bag
        ~ none = ()
        -> bench
        === bench
        The bench could hold {LIST_ALL(none)}.
        + [Wait] -> bench
    """
    origin = new_lists.split()[1]
    game, _ = migrate_by_knot(
        source, [], {"LIST Tools = Awl, Rasp, Vice": new_lists, "Tools(2)": f"{origin}(1)"}
    )
    assert [f"{item.origin}.{item.name}" for item in game.variables["bag"]] == expected_items
    assert get_line_texts(game) == [f"The bench could hold {expected_all_items}."]


def test_item_value_breaks_tie_between_equally_similar_names():
    source = "LIST Keys = ka, (kb), kc\n-> door\n=== door\nThe door wants {Keys}.\n+ [Wait] -> door"
    game, _ = migrate_by_knot(source, [], {"ka, (kb), kc": "kx, ky, kz"})
    assert get_line_texts(game) == ["The door wants ky."]


@pytest.mark.parametrize("name_format", ["thing{}", "Thing{}", "thing{}s"])
def test_long_list_is_matched_among_nearby_candidates(name_format):
    old_items = ", ".join(
        f"(thing{number})" if number % 7 == 0 else f"thing{number}" for number in range(300)
    )
    new_items = ", ".join(["added", *map(name_format.format, range(300))])
    source = f"LIST bag = {old_items}\n-> door\n=== door\nThe door is shut and bolted.\n+ [Wait] -> door"
    game, _ = migrate_by_knot(source, [], {old_items: new_items})
    assert [item.name for item in game.variables["bag"]] == [*map(name_format.format, range(0, 300, 7))]
