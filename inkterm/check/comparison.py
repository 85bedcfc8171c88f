"""Differential test of a save migrated by another runtime's rules, with the carry strategy as reference."""

from collections.abc import Container, Iterator

from inkterm.check.continuation import HostedGame, StepSampler, get_step_texts
from inkterm.check.result import Issue, IssueLocation, Outcome, create_issue_location
from inkterm.formatting import format_location
from inkterm.game import Game
from inkterm.migration.matching.alignment import Alignment
from inkterm.runtime.call_stack import CONTEXT_FRAME, FRAME_PATH, ChoiceContext, iter_frames
from inkterm.runtime.turn import Turn
from inkterm.story import Story
from inkterm.story_format.container import get_knot_path
from inkterm.values.lists import UNNAMED_ORIGINS, InkList
from inkterm.values.types import format_literal


def find_wrong_choice_targets(saved_turn: Turn, loaded_turn: Turn, alignment: Alignment) -> Iterator[Issue]:
    """Yield an issue for each saved choice whose raw path identifies another choice in the new story."""
    for saved_choice, loaded_choice in zip(saved_turn.choices, loaded_turn.choices, strict=True):
        path = loaded_choice.choice_point_path
        expected = alignment.map_element(saved_choice.choice_point_path)
        actual = alignment.new.elements_by_path.get(path)
        if actual and actual is not expected:
            target = f'"{actual.label}"' if actual.label else "the fallback choice"
            yield Issue(
                Outcome.SILENTLY_WRONG,
                f"A choice {format_location(get_knot_path(path))} plays another choice's branch.",
                _locate_path(alignment.new.story, path),
                f'"{saved_choice.text}" plays {target}.',
            )


def find_undefined_lists(game: Game) -> Iterator[Issue]:
    """Yield an issue for each global of `game` that refers to a list that its story does not define."""
    for name, value in game.variables.items():
        origins = {*value.origins} - {UNNAMED_ORIGINS} if isinstance(value, InkList) else set()
        if undefined_origins := origins - game.story.list_definitions.keys():
            message = f"Variable {name} holds the list {min(undefined_origins)}, which is no longer defined."
            detail = (
                "inkjs throws on reading it, and the C# runtime on an operation that needs its definition."
            )
            yield Issue(Outcome.BREAKS, message, detail=detail)


def find_choice_mismatches(game: Game, reference_game: Game) -> Iterator[Issue]:
    """Yield an issue for each runner whose choice points differ between the two games."""
    for name, expected in reference_game.runners.items():
        actual = game.runners.get(name)
        if not actual or (actual_paths := _get_choice_points(actual)) == _get_choice_points(expected):
            continue
        differing_choices = [
            choice
            for choice in (*expected.choices, *actual.choices)
            if (choice.choice_point_path in actual_paths) != (choice in expected.choices)
        ]
        choice = (differing_choices or expected.choices or actual.choices)[0]
        yield Issue(
            Outcome.SILENTLY_WRONG,
            f"The wrong choices are available {format_location(expected.place)}.",
            _locate_path(game.story, choice.choice_point_path),
            _describe_text_difference(_get_choice_texts(actual), _get_choice_texts(expected)),
        )


def iter_variable_differences(game: Game, reference_game: Game) -> Iterator[tuple[str, str, str]]:
    """Yield the name of each variable that differs, with its literal in `game` and in `reference_game`."""
    variables = game.variables
    for name, expected_value in reference_game.variables.items():
        if (actual_value := variables[name]) is not expected_value:
            actual, expected = format_literal(actual_value), format_literal(expected_value)
            if actual != expected:
                yield name, actual, expected


def find_variable_mismatches(game: Game, reference_game: Game) -> Iterator[Issue]:
    for name, actual, expected in iter_variable_differences(game, reference_game):
        detail = f"It is {actual}, and should be {expected}."
        yield Issue(Outcome.SILENTLY_WRONG, f"Variable {name} has the wrong value.", detail=detail)


def differ_by_rerun(game: Game, reference_game: Game, saved_turn: Turn, alignment: Alignment) -> bool:
    """Return whether the games differ because carry reran `saved_turn` under the new logic.

    A loader instead retains the choices at which that turn stopped, and what the player earned in it.
    """
    saved_elements = map(alignment.map_element, _get_choice_points(saved_turn))
    saved_paths = {element.path for element in saved_elements if element}
    is_saved_position, is_saved_position_in_reference = (
        not saved_paths.isdisjoint(_get_choice_points(turn)) for turn in (game.turn, reference_game.turn)
    )
    if is_saved_position and not is_saved_position_in_reference:
        return True
    assigned_names = {*reference_game.turn.changed_keys, *saved_turn.changed_keys}
    differing_names = {name for name, _, _ in iter_variable_differences(game, reference_game)}
    # The first turn also assigns the initial values.
    return bool(differing_names) and (saved_turn.number == 0 or differing_names <= assigned_names)


def find_stale_choice_texts(game: Game, reference_game: Game) -> Iterator[Issue]:
    """Yield an issue for each choice whose text differs. Both games must have the same choice points."""
    for name, expected_turn in reference_game.runners.items():
        for actual, expected in zip(game.runners[name].choices, expected_turn.choices, strict=True):
            if actual.text != expected.text:
                location = format_location(expected_turn.place)
                yield Issue(
                    Outcome.NEEDS_REVIEW,
                    f"A choice {location} plays the right branch, but shows its old text.",
                    _locate_path(game.story, expected.choice_point_path),
                    f'"{actual.text}" for "{expected.text}".',
                )


def find_divergence(
    hosted: HostedGame, reference: HostedGame, sampler: StepSampler, excluded_choice_points: Container[str]
) -> Issue | None:
    """Play the same steps in both games, and return an issue for the first turn that differs.

    Both games are then truncated to their initial turns.
    """
    game, reference_game, issue = hosted.game, reference.game, None
    start, reference_start = game.last_turn, reference_game.last_turn
    for runner, step in sampler.iter_steps(reference_game):
        game.cut_off_after(start + reference_game.last_turn - reference_start)
        moved_call_site = None
        if isinstance(step, int):
            actual_source, expected_source = game.runners[runner], reference_game.runners[runner]
            if expected_source.choices[step].choice_point_path in excluded_choice_points:
                continue
            contexts = actual_source.choice_contexts[step], expected_source.choice_contexts[step]
            moved_call_site = _find_moved_call_site(*contexts)
        actual, expected = hosted.play_step(runner, step), reference.play_step(runner, step)
        if (actual.lines, actual.choices, actual.error) != (expected.lines, expected.choices, expected.error):
            continuation = get_step_texts(reference_game.turns[reference_start + 1 :])
            issue = _describe_divergence(game.story, actual, expected, moved_call_site, continuation)
            break
    game.cut_off_after(start)
    reference_game.cut_off_after(reference_start)
    return issue


def _find_moved_call_site(actual_context: ChoiceContext, expected_context: ChoiceContext) -> str | None:
    """Return the expected path of the innermost frame whose path differs between the contexts."""
    actual_frames = iter_frames(actual_context[CONTEXT_FRAME])
    for actual, expected in zip(actual_frames, iter_frames(expected_context[CONTEXT_FRAME]), strict=False):
        if actual[FRAME_PATH] != expected[FRAME_PATH]:
            return expected[FRAME_PATH]
    return None


def _describe_divergence(
    story: Story, actual: Turn, expected: Turn, moved_call_site: str | None, continuation: tuple[str, ...]
) -> Issue:
    actual_lines, expected_lines = ([line.text for line in turn.lines] for turn in (actual, expected))
    if moved_call_site:
        path = moved_call_site
        message = f"A tunnel called {format_location(get_knot_path(path))} returns to the wrong position."
    else:
        path = expected.choice.choice_point_path if expected.choice else expected.place
        subject = "choices" if actual_lines == expected_lines else "text"
        message = (
            f"Later {subject} {format_location(expected.place)} will be wrong: visit counts or temps differ."
        )
    detail = (
        actual.error
        or _describe_text_difference(actual_lines, expected_lines)
        or _describe_text_difference(_get_choice_texts(actual), _get_choice_texts(expected))
    )
    outcome = Outcome.BREAKS if actual.error and not expected.error else Outcome.SILENTLY_WRONG
    return Issue(outcome, message, _locate_path(story, path), detail, continuation)


def _describe_text_difference(actual_texts: list[str], expected_texts: list[str]) -> str:
    """Return a description of the first difference, or "" if the lists are equal."""
    if unexpected_texts := [text for text in actual_texts if text not in expected_texts]:
        return f'"{unexpected_texts[0]}" should not be there.'
    if missing_texts := [text for text in expected_texts if text not in actual_texts]:
        return f'"{missing_texts[0]}" is missing.'
    return "" if actual_texts == expected_texts else "A line or a choice is repeated, or out of order."


def _locate_path(story: Story, path: str) -> IssueLocation | None:
    return create_issue_location(story.get_source_location(path))


def _get_choice_points(turn: Turn) -> list[str]:
    return [choice.choice_point_path for choice in turn.choices]


def _get_choice_texts(turn: Turn) -> list[str]:
    return [choice.text for choice in turn.choices]
