"""Adding rules to rules files of many layouts."""

import pytest

from inkterm.analysis.elements import ElementKind
from inkterm.check.rules_file import add_commented_rule, add_rule, parse_rule_set
from inkterm.migration.rules import KeepRule, RedirectRule, RenameRule, SetRule

RULES = [
    RenameRule(ElementKind.VARIABLE, "coins", "purse"),
    RenameRule(ElementKind.VARIABLE, "mood", excluded_names=("temper",)),
    RenameRule(ElementKind.KNOT, "cellar.door"),
    RenameRule(ElementKind.CHOICE, 'yard: Say "#1" \\ é', "yard: Bow"),
    SetRule("2", "courage", 'IF(title == "sir", 1, 0)'),
    RedirectRule("2", "ford.bank", "ridge"),
    KeepRule("2", "gold"),
    KeepRule("3", "gems"),
]
LAYOUTS = {
    "empty": "",
    "no final newline": '# Mine.\nvariable.a = "b"   # Why.',
    "headers": '[variable]\na = "b"\n\n# Second release\n[upgrade."2".set]\nx = "1"\n',
    "dotted": 'upgrade."2".set.x = "1"\nvariable.a = "b"\nknot.c = "d"\nvariable.e = "f"\n',
    "tables": '[upgrade."2"]\nset.x = "1"\nkeep = [\n    "k", # Earned.\n]\nset.y = "2"\n',
    "later table": '[upgrade."2"]\nset.x = "1"\n\n# Fourth release\n[upgrade."4"]\nkeep = []\n',
    "interleaved": '[upgrade."1"]\nset.x = "1"\n[knot]\nc = "d"\n[upgrade."2"]\nredirect.r = "s"\n',
}
INLINE_LAYOUT = 'variable = { a = "b" }\n[upgrade."2"]\nset = { x = "1" }\nkeep = ["k", "l"]\n'


def assert_lines_are_retained(old_text, new_text):
    new_lines = iter(new_text.splitlines())
    assert [line for line in old_text.splitlines() if line not in new_lines] == []


def add_all(text, add):
    for rule in RULES:
        text = add(text, rule, "If they\nare the same.")
    return text


@pytest.mark.parametrize("text", [*LAYOUTS.values(), INLINE_LAYOUT], ids=[*LAYOUTS, "inline"])
def test_active_rules_are_added_once(text):
    new_text = add_all(text, add_rule)
    assert parse_rule_set(new_text) == parse_rule_set(text) | {*RULES}
    assert add_all(add_all(new_text, add_rule), add_commented_rule) == new_text


@pytest.mark.parametrize("text", [*LAYOUTS.values(), INLINE_LAYOUT], ids=[*LAYOUTS, "inline"])
def test_commented_rules_have_no_effect_and_are_added_once(text):
    new_text = add_all(text, add_commented_rule)
    assert parse_rule_set(new_text) == parse_rule_set(text)
    assert new_text.count("If they are the same.") == len(RULES)
    assert add_all(new_text, add_commented_rule) == new_text


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_comments_are_activated_in_place_and_existing_lines_are_retained(text):
    commented_text = add_all(text, add_commented_rule)
    active_text = add_all(commented_text, add_rule)
    assert parse_rule_set(active_text) == parse_rule_set(text) | {*RULES}
    assert active_text.replace("# ", "") == commented_text.replace("# ", "")
    assert_lines_are_retained(text, active_text)


def test_comment_never_replaces_an_active_rule():
    text = 'variable.coins = "wallet"\n'
    assert add_commented_rule(text, RULES[0], "").startswith(text)
    assert parse_rule_set(add_rule(text, RULES[0])) == {RULES[0]}


def test_exclusions_accumulate():
    (rule,) = parse_rule_set(add_rule('variable.mood = { not = "humour" }\n', RULES[1]))
    assert rule.excluded_names == ("humour", "temper")
