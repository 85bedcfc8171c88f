"""The rows that compare playing and loading with the peers."""

from statistics import geometric_mean

from tests.benchmark.measurement import Row
from tests.benchmark.peers import measure_cold_engine, measure_engine


def _format_rates(rates):
    return ", ".join(f"{name} {rate:,.0f}" if rate else f"{name} fails" for name, rate in rates.items())


def measure_turn_rates(inputs):
    ratios, inkcpp_ratios = [], {}
    for story in [*inputs.stories, inputs.generate_story(10)]:
        # A larger story takes longer to warm up.
        warm_up = 1 + story.stat().st_size / 1e6
        engines = "inkterm", "inkjs", "bink", "inkcpp"
        rates = {engine: measure_engine(engine, "walks", story, warm_up) for engine in engines}
        name = _get_story_name(story)
        ratios.append(rates["inkterm"] / max(rates["inkjs"] or 0, rates["bink"] or 0))
        yield Row(f"Turns a second, {name}", ratios[-1], "×", _format_rates(rates), at_least=7)
        if rates["inkcpp"]:
            inkcpp_ratios[name] = rates["inkterm"] / rates["inkcpp"]
    yield Row("Turns a second, geometric mean", geometric_mean(ratios), "×", at_least=15)
    yield Row(
        "Turns a second against inkcpp, on the worst story",
        min(inkcpp_ratios.values()),
        "×",
        _format_ratios(inkcpp_ratios),
        at_least=2,
    )


def measure_first_playthroughs(inputs):
    for label, measure_function, target in (
        ("each in a new process", measure_cold_engine, 4),
        ("both warmed up", measure_engine, 3),
    ):
        ratios = {
            _get_story_name(story): measure_function("inkterm", "first", story)
            / measure_function("inkjs", "first", story)
            for story in inputs.stories
        }
        yield _create_mean_row(f"First playthrough against inkjs, {label}", ratios, at_least=target)


def measure_loading(inputs):
    for megabytes in 1, 10:
        story = inputs.generate_story(megabytes)
        inkterm_result, peer_result = (
            1000 / measure_cold_engine(engine, "load", story) for engine in ("inkterm", "bink")
        )
        label, detail = (
            f"Loading {megabytes} MB to its first turn",
            f"{inkterm_result:.1f} ms, bink {peer_result:.1f} ms",
        )
        yield Row(label, inkterm_result / peer_result, "of bink's time", detail, at_most=0.5)


def _get_story_name(story):
    return story.name.partition(".")[0]


def _format_ratios(ratios):
    return ", ".join(f"{name} {ratio:.1f}" for name, ratio in ratios.items())


def _create_mean_row(label, ratios, at_least):
    return Row(
        f"{label}, geometric mean", geometric_mean(ratios.values()), "×", _format_ratios(ratios), at_least
    )
