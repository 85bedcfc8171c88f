"""The coverage-guided search over the choices of a story."""

from support import inn
from support.stories import compile_story

from inkterm.analysis.explorer import explore_story, get_visible_choices
from inkterm.analysis.hosting import load_host
from inkterm.story.host import Host


def test_exploration_covers_random_and_repetition_dependent_choices():
    story = compile_story("""
        VAR knocks = 0
        - (door) A door.
        + [Knock]
          ~ knocks++
        + [Sigh]
          ~ knocks = 0
        + {knocks > 5} [Enter] -> END
        + {RANDOM(1, 200) == 1} [Find the key] -> END
        + {knocks < 0} [Never] -> END
        - -> door
    """)
    choices, covered_paths = (
        get_visible_choices(story),
        explore_story(story, Host(), 0, 30).covered_choice_points,
    )
    unreached_titles = [choice.title for choice in choices if choice.path not in covered_paths]
    assert (len(choices), unreached_titles) == (5, ['choice "Never" at the top of the story'])


def test_every_choice_has_a_path_when_save_count_is_1():
    story = compile_story(inn.INN)
    choice_texts = {
        choice.text
        for path in explore_story(story, Host(), 0, 1).choice_paths
        for choice in path.create_game(story, Host()).turn.choices
    }
    assert len(choice_texts) == 11


def test_save_count_is_linear_in_the_choices_of_a_hub():
    choices = "".join(f"+ [Choice {number}] Text {number}.\n" for number in range(100))
    assert len(explore_story(compile_story(f"- (hub)\n{choices}- -> hub"), Host(), 0, 20).choice_paths) == 101


def test_unclickable_choice_is_never_taken():
    story = compile_story("* [Locked # UNCLICKABLE] {1 / RANDOM(0, 0)}\n* [Open]\n- -> END")
    exploration = explore_story(story, Host(), 0, 20, 5000)
    assert ({path.steps for path in exploration.choice_paths}, exploration.diagnostics) == ({(), (1,)}, {})


def test_diagnostic_in_an_entry_knot_has_a_path_that_reproduces_it():
    story = compile_story("=== smith\n+ [Go] -> END\n=== baker\n* [Buy] -> baker")
    host = load_host(story)
    ((diagnostic, path),) = explore_story(story, host, 0, 20).diagnostics.items()
    assert path.steps == ("baker", 0)
    assert path.create_game(story, host).turn.diagnostics == (diagnostic,)
