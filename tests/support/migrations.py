"""Helpers that edit a story's source and migrate a saved game to the edited version."""

from textwrap import dedent

from inkterm import migrate
from support.stories import compile_story, round_trip_snapshot, start_game


def compile_with_edits(source, edits):
    """Compile `source` with every occurrence of each key of `edits` replaced by its value."""
    source = dedent(source)
    for old_text, new_text in edits.items():
        assert old_text in source, old_text
        source = source.replace(old_text, new_text)
    return compile_story(source)


def migrate_after_edits(source, choices, edits, **options):
    """Save a game of `source` after `choices`, and return its migration to `source` with `edits`."""
    snapshot = round_trip_snapshot(start_game(source, *choices))
    return migrate(snapshot, compile_with_edits(source, edits), **options)


def get_review_messages(report):
    return [finding.message for finding in report.findings if finding.needs_review]
