"""Times one engine on one story, in a process of its own: engines.py ENGINE TASK STORY WARM_UP SECONDS SEED.

inkjs.cjs does the same for inkjs. A walk reads every line, tag and choice, and ends after 100 turns.
"""

import json
import re
import sys
import tempfile
import time
from functools import cache
from importlib import import_module
from pathlib import Path

MAX_WALK_TURNS = 100


class ChoiceGenerator:
    """A Lehmer generator, so that every engine gets the same choice indices."""

    def __init__(self, seed):
        self.state = seed

    def next_index(self, count):
        self.state = self.state * 48271 % 2147483647
        return self.state % count


def find_externals_without_fallback(text):
    """Return the externals in story JSON `text` that have no ink fallback. Engines bind them to return 0."""
    return [name for name in set(re.findall(r'"x\(\)":"(\w+)"', text)) if f'"{name}":[' not in text]


def load_inkterm(path, externals):
    from inkterm import Game, Story

    def run_random_walk(choice_generator, max_turns):
        game = Game(story, externals=bound)
        turn, character_count = game.turn, 0
        for turn_count in range(1, max_turns + 1):
            for line in turn.lines:
                character_count += len(line.text) + len(line.tags)
            for choice in turn.choices:
                character_count += len(choice.text) + len(choice.tags)
            if not turn.choices or turn_count == max_turns:
                break
            turn = game.choose(choice_generator.next_index(len(turn.choices)))
        return turn_count

    story, bound = Story.from_file(path), dict.fromkeys(externals, lambda *_: 0)
    return run_random_walk


def load_bink(path, externals):
    from bink.story import Story

    def run_random_walk(choice_generator, max_turns):
        story.reset_state()
        saves, character_count = [], 0
        for turn_count in range(1, max_turns + 1):
            while story.can_continue():
                character_count += len(story.cont()) + len(list(story.tags))
            choices = story.choices
            for index, text in enumerate(choices):
                character_count += len(text) + len(list(choices.get_tags(index)))
            saves.append(story.save_state())
            if not choices or turn_count == max_turns:
                break
            story.choose_choice_index(choice_generator.next_index(len(choices)))
        return turn_count

    story = Story(path.read_text("utf-8-sig"))
    story.set_allow_external_function_fallbacks(True)
    story.set_error_handler(lambda *_: None)
    for name in externals:
        story.bind_external_function(name, lambda *_: 0, lookahead_safe=True)
    return run_random_walk


def load_inkcpp(path, externals):
    import inkcpp_py

    def run_random_walk(choice_generator, max_turns):
        runner, character_count = story.new_runner(), 0
        for name in externals:
            runner.bind(name, lambda _: inkcpp_py.Value(0), True)
        for turn_count in range(1, max_turns + 1):
            while runner.can_continue():
                character_count += len(runner.getline()) + len(runner.tags())
            count = runner.num_choices()
            for choice in map(runner.get_choice, range(count)):
                character_count += len(choice.text()) + len(choice.tags())
            if not count or turn_count == max_turns:
                break
            runner.choose(choice_generator.next_index(count))
        return turn_count

    with tempfile.TemporaryDirectory() as directory:
        inkcpp_py.compile_json(str(path), f"{directory}/story.bin")
        story = inkcpp_py.Story.from_file(f"{directory}/story.bin")
    return run_random_walk


def measure_rate(seconds, play):
    """Return turns per CPU second, calling `play` until `seconds` have elapsed."""
    turns = elapsed = 0
    while elapsed <= seconds:
        turn_count, cost = play()
        turns, elapsed = turns + turn_count, elapsed + cost
    return turns / elapsed


def measure_call(action, *arguments):
    start = time.process_time()
    return action(*arguments), time.process_time() - start


def main(engine, task, path, warm_up, seconds, seed):
    module, load = {
        "inkterm": ("inkterm.game", load_inkterm),
        "bink": ("bink.story", load_bink),
        "inkcpp": ("inkcpp_py", load_inkcpp),
    }[engine]
    import_module(module)
    path, choice_generator = Path(path), ChoiceGenerator(int(seed))
    externals = find_externals_without_fallback(path.read_text("utf-8-sig"))
    loaded = cache(lambda: load(path, externals))
    play = {
        "walks": lambda: measure_call(loaded(), choice_generator, MAX_WALK_TURNS),
        "first": lambda: measure_call(load(path, externals), choice_generator, MAX_WALK_TURNS),
        "load": lambda: measure_call(lambda: load(path, externals)(choice_generator, 1)),
    }[task]
    if float(warm_up):
        measure_rate(float(warm_up), play)
    print(json.dumps(measure_rate(float(seconds), play)))


if __name__ == "__main__":
    main(*sys.argv[1:])
