"""A fixture story and edited versions of it, for the tests of `check`, `migrate` and `inspect`."""

from support.stories import read_fixture_story

INN = read_fixture_story("inn")


def apply_edits(*replacements):
    """Return `INN` with each (old_text, new_text) pair of `replacements` applied."""
    source = INN
    for old_text, new_text in replacements:
        assert old_text in source
        source = source.replace(old_text, new_text)
    return source


REWORDED = apply_edits(("Rain drums", "Sleet rattles"), ("Search the trough", "Search the horse trough"))
KNOT_DELETED = apply_edits(
    (INN[INN.index("== cellar") : INN.index("== parlour")], ""), ("+ [Go down to the cellar] -> cellar\n", "")
)
UNCERTAIN_RENAME = apply_edits(
    ("VAR coins = 0", "VAR purse = 0"),
    ("~ coins++", "~ purse += 2 * mood"),
    ("You have {coins} coins and a mood", "{purse > 1:You feel rich.} You have a mood"),
)
# `coins` is at least 1 in a new game, but a migrated save can retain 0 and divide by it.
MIGRATION_ONLY_ERROR = apply_edits(
    ("VAR coins = 0", "VAR coins = 1"), ("share twice.", "share: {12 / coins}.")
)
CHOICE_INSERTED = apply_edits(
    ("* [Search the trough]", "* [Whistle] The mare looks up.\n  -> yard\n* [Search the trough]")
)
LINE_BEFORE_THE_TUNNEL = apply_edits(("-> toast ->", "The clock strikes nine.\n-> toast ->"))
KNOT_RENAMED = apply_edits(("-> cellar", "-> vault"), ("== cellar", "== vault"))
