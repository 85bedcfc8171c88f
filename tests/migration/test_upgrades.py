"""The `set`, `redirect` and `keep` rules of upgrade tables."""

import pytest
from support.migrations import get_review_messages
from support.stories import compile_story, get_choice_texts, get_line_texts
from support.upgrades import SAVE_FORMATS, migrate_under_rules

from inkterm import DivertTarget, MigrationError, migrate
from inkterm.migration.rules import choose_upgrade_version, format_rule, parse_rules

CAMP = """
    VAR nerve = 3
    VAR route = -> ford
    LIST pack = (rope), lamp, knife
    -> camp
    === camp
    The fire has burned low.
    * (watch) [Stand watch]
      ~ nerve += 2
    + [Sleep]
    - Dawn comes grey, and your nerve is {nerve}.
    * {nerve > 10} [Climb the cliff] -> ridge
    * [Break camp] -> route
    === ford
    The ford runs high with meltwater.
    * [Wade across] -> ridge
    === ridge
    From the ridge you can see the whole valley.
    * [Descend] -> finale
    * [Stay] -> hermit
    === finale
    The valley welcomes you.
    -> END
    === hermit
    You never come down.
    -> END
"""
VERSION_2 = {"VAR nerve = 3": "# version: 2\nVAR flag = false\nVAR nerve = 3"}
WITHOUT_FORD = {
    **VERSION_2,
    "= -> ford": "= -> ridge",
    "=== ford\nThe ford runs high with meltwater.\n* [Wade across] -> ridge\n": "",
}
WITH_SEQUEL = {**VERSION_2, "=== hermit": "=== sequel\nA letter arrives.\n* [Open it] -> END\n=== hermit"}
each_format = pytest.mark.parametrize("save_format", SAVE_FORMATS)


def migrate_camp(rules, choices=(0,), edits=VERSION_2, source=CAMP, **options):
    text = rules if rules.startswith("[") else f'[upgrade."2"]\n{rules}'
    return migrate_under_rules(source, choices, edits, text, **options)


@each_format
@pytest.mark.parametrize(
    ("name", "expression", "expected_value"),
    [
        ("nerve", "nerve * 10", 50),
        ("flag", "camp.watch > 0", True),
        ("flag", 'TAKEN("camp: Stand watch") == 1', True),
        ("flag", "pack ? rope and LIST_COUNT(LIST_ALL(pack)) == 3", True),
        ("flag", 'IF(nerve > 4, "bold {nerve}", "meek")', "bold 5"),
        ("flag", "TURNS() + 0.5", 1.5),
        ("flag", "route == -> ford", True),
        ("route", "-> hermit", DivertTarget("hermit")),
    ],
)
def test_set_evaluates_an_ink_expression_on_the_saved_state(save_format, name, expression, expected_value):
    game, report = migrate_camp(f"set.{name} = '{expression}'", save_format=save_format)
    assert repr(game.variables[name]) == repr(expected_value)
    assert not report.needs_review


@each_format
def test_set_gives_a_list_the_new_item_numbers(save_format):
    edits = {**VERSION_2, "(rope), lamp": "flint, (rope), lamp"}
    game, _ = migrate_camp('set.pack = "pack + flint + knife"', edits=edits, save_format=save_format)
    assert [(item.name, item.value) for item in game.variables["pack"]] == [
        ("flint", 1),
        ("rope", 2),
        ("knife", 4),
    ]


@each_format
def test_choices_are_evaluated_on_the_value_that_a_rule_sets(save_format):
    game, _ = migrate_camp('set.nerve = "IF(nerve == 5, 50, nerve)"', save_format=save_format)
    assert get_choice_texts(game) == ["Climb the cliff", "Break camp"]


def test_set_applies_to_the_whole_history():
    game, _ = migrate_camp('set.nerve = "nerve * 2"', choices=(0, 0))
    assert [game.history("nerve").value_at(number) for number in range(3)] == [6, 10, 10]


@each_format
def test_expressions_of_one_table_read_the_state_before_it(save_format):
    game, _ = migrate_camp('set.nerve = "0"\nset.flag = "nerve"', save_format=save_format)
    assert (game.variables["nerve"], game.variables["flag"]) == (0, 5)


@each_format
@pytest.mark.parametrize(
    ("old_tag", "new_version", "expected_nerve"),
    [("", "1.10", 51), ("# version: 1.9\n", "1.10", 6), ("# Version: 1.10.0\n", "1.11", 5), ("", "1.9", 50)],
)
def test_tables_between_the_two_versions_apply_in_numeric_order(
    save_format, old_tag, new_version, expected_nerve
):
    rules = '[upgrade."1.10"]\nset.nerve = "nerve + 1"\n[upgrade."1.9"]\nset.nerve = "nerve * 10"'
    edits = {f"{old_tag}VAR nerve": f"# version: {new_version}\nVAR nerve"}
    source = old_tag + CAMP.replace("\n    ", "\n").lstrip()
    game, _ = migrate_camp(rules, edits=edits, source=source, save_format=save_format)
    assert game.variables["nerve"] == expected_nerve


def test_later_table_reads_a_variable_that_only_an_intermediate_version_had():
    rules = '[upgrade."1"]\nset.courage = "nerve * 10"\n[upgrade."2"]\nset.flag = "courage + 1"'
    assert migrate_camp(rules).game.variables["flag"] == 51


def test_taken_counts_a_sticky_choice_from_the_path_and_refuses_a_save_without_one():
    rules = """set.flag = 'TAKEN("camp: Sleep")'"""
    assert migrate_camp(rules, choices=(1,)).game.variables["flag"] == 1
    with pytest.raises(MigrationError, match=r"rules\.toml:2: .*has no path"):
        migrate_camp(rules, choices=(1,), save_format="inkle")


@each_format
def test_rule_that_fails_refuses_only_the_saves_on_which_it_fails(save_format):
    rules = 'set.flag = "10 / (nerve - 3)"'
    assert migrate_camp(rules, save_format=save_format).game.variables["flag"] == 5
    with pytest.raises(MigrationError, match=r"rules\.toml:2: set\.flag = .* fails on this save: .*zero"):
        migrate_camp(rules, choices=(1,), save_format=save_format)


@each_format
def test_redirect_moves_a_player_out_of_a_deleted_knot_without_loss(save_format):
    game, report = migrate_camp(
        'redirect.ford = "ridge"\nkeep = ["route"]', (0, 0), WITHOUT_FORD, save_format=save_format
    )
    assert (get_choice_texts(game), game.variables["nerve"]) == (["Descend", "Stay"], 5)
    assert (report.turns_lost, report.needs_review) == (0, False)


def test_redirects_of_successive_tables_compose_but_those_of_one_table_do_not():
    rules = '[upgrade."1"]\nredirect.ford = "ridge"\n{}redirect.ridge = "hermit"'
    assert migrate_camp(rules.format(""), (0, 0)).game.turn.place == "ridge"
    assert migrate_camp(rules.format('[upgrade."2"]\n'), (0, 0)).game.turn.place == "hermit"


@each_format
@pytest.mark.parametrize(
    ("source_name", "last_choice", "expected_choices"),
    [("finale", "Descend", ["Open it"]), ("finale", "Stay", []), ("END", "Stay", ["Open it"])],
)
def test_redirect_takes_a_finished_player_into_a_new_episode(
    save_format, source_name, last_choice, expected_choices
):
    rules = f'redirect.{source_name} = "sequel"'
    game, _ = migrate_camp(rules, (0, 0, 0, last_choice), WITH_SEQUEL, save_format=save_format)
    assert get_choice_texts(game) == expected_choices


def test_redirect_is_not_applied_again_by_the_next_migration():
    game, _ = migrate_camp('redirect.finale = "sequel"', (0, 0, 0, 0), WITH_SEQUEL)
    source = CAMP.replace("\n    ", "\n")
    for old_text, new_text in {**WITH_SEQUEL, "A letter": "A parcel"}.items():
        source = source.replace(old_text, new_text)
    migrated, report = migrate(game.snapshot(), compile_story(source))
    assert (migrated.last_turn, get_line_texts(migrated)) == (game.last_turn, ["A parcel arrives."])
    assert not report.needs_review


@each_format
def test_keep_overrides_an_inferred_conversion_and_needs_no_version_tag(save_format):
    edits = {"nerve = 3": "nerve = 30", "+= 2": "+= 20", "> 10": "> 100"}
    assert migrate_camp("", edits=edits, save_format=save_format).game.variables["nerve"] == 50
    game, report = migrate_camp('keep = ["nerve"]', edits=edits, save_format=save_format)
    assert (game.variables["nerve"], report.needs_review) == (5, False)


def test_set_is_refused_without_a_version_tag():
    with pytest.raises(MigrationError, match=r"rules\.toml:2: .*# version: 2"):
        migrate_camp('set.nerve = "nerve * 10"', edits={"grey": "pale"})


@pytest.mark.parametrize(
    ("rule", "expected_message"),
    [
        ('set.nerve = "nerve *"', "does not compile"),
        ('set.nerve = "nreve * 10"', "does not compile.*nreve"),
        ('set.nerve = "1\\n=== knot"', "does not compile"),
        ('set.nerve = "1 /* note"', "TOML comment"),
        ('set.nreve = "1"', "no global variable 'nreve'"),
        ('set.flag = "hermit > 0"', "did not record"),
        ("""set.flag = 'TAKEN("camp: Swim")'""", "neither version .* has the choice"),
        ("set.nerve = []", "must be"),
        ('redirect.frod = "ridge"', "no knot, stitch or choice 'frod'"),
        ('redirect.ford = "rigde"', "no knot, stitch or label 'rigde'"),
        ('keep = ["nreve"]', "neither version"),
        ('keep = "nerve"', "must be an array"),
        ('sett.nerve = "1"', "invalid key"),
        ('variable.nerve = "flag"', "belongs above"),
        ("set.nerve = nerve", "not valid TOML"),
    ],
)
def test_invalid_rule_is_refused_with_its_file_and_line(rule, expected_message):
    with pytest.raises(MigrationError, match=rf"^rules\.toml:5: .*{expected_message}"):
        migrate_camp(f'# A comment.\r\nset.route = """\r\n-> ford"""\r\n{rule}\r\n')


@pytest.mark.parametrize("rule", ['variable.nerve = "nosuch"', 'variable.nerve = { not = "nosuch" }'])
def test_rename_to_an_undefined_name_is_reported_even_if_the_old_name_remains(rule):
    (message,) = get_review_messages(migrate_under_rules(CAMP, [0], VERSION_2, f"\n{rule}").report)
    assert message.startswith("rules.toml:2: ")
    assert "nosuch" in message


@pytest.mark.parametrize(
    "line",
    ['set.a = "b + \\"c\\""', 'redirect."a.b" = "c"', 'redirect."" = "c"', 'keep = ["a: b"]'],
)
def test_rule_round_trips_through_its_line(line):
    (rule,) = parse_rules(f'[upgrade."1.1"]\n{line}')
    assert format_rule(rule) == line


@pytest.mark.parametrize(
    ("old_tag", "new_tag", "expected_version"),
    [("", "", "1.1"), ("", "2.5", "2.5"), ("1.9", "1.9", "1.10"), ("2.0", "", "2.1")],
)
def test_proposed_table_is_above_the_old_version(old_tag, new_tag, expected_version):
    stories = (compile_story(f"# version: {tag}\nText." if tag else "Text.") for tag in (old_tag, new_tag))
    assert choose_upgrade_version(*stories) == expected_version


def test_rule_that_relates_two_knots_overrides_the_refusal_of_another_story():
    source = "-> shore\n=== shore\nPlaceholder.\n* [a] -> END"
    edits = {source: "-> quay\n=== quay\nGulls circle the ferry all morning.\n* [Go aboard] -> END"}
    with pytest.raises(MigrationError, match="different story"):
        migrate_under_rules(source, [], edits, "")
    assert get_choice_texts(migrate_under_rules(source, [], edits, 'knot.shore = "quay"').game) == [
        "Go aboard"
    ]
