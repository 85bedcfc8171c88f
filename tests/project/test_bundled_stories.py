"""The bundled stories: compiled files are up to date, playthroughs end without errors, and saves migrate."""

import random
from statistics import median

import pytest

from inkterm import Game, Story, compile_file
from inkterm.cli.play import get_bundled_story_path
from inkterm.migration import migrate
from inkterm.reading.paragraphs import build_turn_paragraphs, get_story_tag

STORY_DIRECTORY = get_bundled_story_path().parent
STORY_NAMES = ["halfway-house", "halfway-house-revised"]


def play_random_game(story, seed, max_turns=100):
    game, rng = Game(story, seed=seed), random.Random(seed)
    while game.turn.choices and game.last_turn < max_turns:
        game.choose(rng.randrange(len(game.turn.choices)))
    return game


@pytest.mark.parametrize("name", STORY_NAMES)
def test_compiled_file_is_up_to_date(name):
    compiled = compile_file(STORY_DIRECTORY / f"{name}.ink")
    story = Story.from_file(STORY_DIRECTORY / f"{name}.ink.json")
    assert not compiled.warnings
    assert story.identity == Story.from_compiled(compiled).identity, (
        f"Run: inkterm compile stories/{name}.ink"
    )
    assert (get_story_tag(story, "title"), get_story_tag(story, "author")) == ("Halfway House", "inkterm")


@pytest.mark.parametrize("name", STORY_NAMES)
def test_random_playthroughs_reach_all_eight_endings_without_errors(name):
    story = Story.from_file(STORY_DIRECTORY / f"{name}.ink.json")
    endings = set()
    for seed in range(1000):
        game = play_random_game(story, seed)
        assert not any(turn.error or turn.warnings for turn in game.turns)
        assert "eight endings" in game.turn.lines[-1].text
        endings.add(game.turn.lines[-2].text)
    assert len(endings) == 8


@pytest.mark.parametrize("name", STORY_NAMES)
def test_median_playthrough_meets_word_and_turn_minimums(name):
    story = Story.from_file(STORY_DIRECTORY / f"{name}.ink.json")
    games = [play_random_game(story, seed) for seed in range(200)]
    transcripts = [
        [paragraph.text for turn in game.turns for paragraph in build_turn_paragraphs(turn)] for game in games
    ]
    assert median(len(" ".join(transcript).split()) for transcript in transcripts) >= 1900
    assert median(game.last_turn for game in games) >= 22


@pytest.mark.parametrize("turn_count", range(1, 28, 2))
def test_save_migrates_to_revised_story_without_review(turn_count):
    old, new = (Story.from_file(STORY_DIRECTORY / f"{name}.ink.json") for name in STORY_NAMES)
    game = play_random_game(old, seed=turn_count, max_turns=turn_count)
    migration = migrate(game.snapshot(), new)
    assert not migration.report.needs_review, str(migration.report)
    assert migration.game.last_turn == game.last_turn
    assert migration.game.variables["courage"] == game.variables["nerve"]
