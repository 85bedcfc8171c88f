"""Transcripts of short ink sources, asserted to be unaffected by saving and loading at every turn."""

from inkterm import Game
from support.stories import apply_choices, compile_story, round_trip_snapshot


def play_and_get_transcript(source, *choices, seed=1, **options):
    """Return every turn's lines, then the last turn's choices as "* text" or its error as "! message"."""
    story = compile_story(source, **options)
    reference, reloaded = Game(story, seed=seed), Game(story, seed=seed)
    for choice in choices:
        apply_choices(reference, choice)
        reloaded = apply_choices(Game.from_snapshot(story, round_trip_snapshot(reloaded)), choice)
    assert list(Game.from_snapshot(story, round_trip_snapshot(reloaded)).turns) == list(reference.turns)
    return [
        *(_format_with_tags(line) for turn in reference.turns for line in turn.lines),
        *(f"* {_format_with_tags(choice)}" for choice in reference.turn.choices),
        *([f"! {reference.turn.error}"] if reference.turn.error else []),
    ]


def evaluate_expression(expression, declarations=""):
    """Return the text that `{expression}` prints, or its error."""
    return "".join(play_and_get_transcript(f"{declarations}\n{{{expression}}}"))


def _format_with_tags(item):
    return " ".join(filter(None, [item.text, *(f"#{tag}" for tag in item.tags)]))
