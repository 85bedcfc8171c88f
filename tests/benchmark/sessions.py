"""Benchmark rows for the growth of piped play and of autosaves with the length of the game."""

from inkterm import Story
from inkterm.session.save_manager import SaveManager
from inkterm.session.session import open_session
from tests.benchmark.measurement import Row, measure_cpu_ms, run_inkterm

_MARKET_SOURCE = """
VAR coins = 0
VAR mood = 0
- (market) Day {TURNS()}: you have {coins} coins, and feel {mood > 50:well|tired}.
+ [Trade]
  ~ coins += RANDOM(1, 6)
+ [Rest]
  ~ mood = RANDOM(1, 100)
- -> market
"""
_TEN_CHOICES = {"": "1\n2\n" * 5, ", with a fork in every ten": "1\n2\n" * 4 + "1\n/back\n2\n"}


def measure_sessions(inputs):
    story_path = inputs.scratch_directory / "market.ink"
    story_path.write_text(_MARKET_SOURCE, "utf-8")
    for label, commands in _TEN_CHOICES.items():
        short_ms, long_ms = (
            run_inkterm(story_path, "--seed", 1, stdin_text=commands * count)[1] for count in (300, 3000)
        )
        detail = f"{short_ms:,.0f} ms and {long_ms:,.0f} ms"
        yield Row(
            f"Piped play, 30,000 choices against 3,000{label}",
            long_ms / short_ms,
            "times",
            detail,
            at_most=13,
        )
    short_ms, long_ms = (_measure_autosave(story_path, count) for count in (3_000, 30_000))
    detail = f"{short_ms:.1f} ms and {long_ms:.1f} ms"
    yield Row(
        "A choice and its autosave, at turn 30,000 against 3,000",
        long_ms / short_ms,
        "times",
        detail,
        at_most=2,
    )


def _measure_autosave(story_path, turn_count):
    def play_and_save(_):
        session.choose(0)
        session.saves.flush_autosaves()

    story = Story.from_file(story_path)
    session = open_session(
        story, SaveManager(story, story_path.with_name(f"saves-{turn_count}")), seed=1
    ).session
    for number in range(turn_count):
        session.choose(number % 2)
    session.saves.flush_autosaves()
    milliseconds = measure_cpu_ms(play_and_save, repeats=201)
    session.close()
    return milliseconds
