"""The similarity of stories and of elements."""

from contextlib import nullcontext
from dataclasses import replace

import pytest
from support.stories import compile_story

from inkterm import Game, MigrationError, Story, migrate
from inkterm.analysis.outline import Outline
from inkterm.migration.matching.scorer import SimilarityScorer
from inkterm.migration.matching.similarity import DEFAULT_SCORING, is_same_story

TEMPLATE = "VAR coins = 0\n-> harbor\n== harbor\n{}\n-> END"
TEXT = "The ferry leaves at dawn, and the captain will not wait."


def create_scorer(old_source, new_source):
    """Return a scorer in which only the roots are matched, and both outlines."""
    old, new = Outline(compile_story(old_source)), Outline(compile_story(new_source))
    return SimilarityScorer(old, new, {old.root: new.root}, {new.root: old.root}, DEFAULT_SCORING), old, new


@pytest.mark.parametrize(
    ("old_source", "new_source", "expected"),
    [
        pytest.param(TEXT, f"{TEXT}\nGulls circle overhead.", True, id="added text"),
        pytest.param("Hello there.", "Hello, there!", True, id="short story"),
        pytest.param(TEMPLATE.format(TEXT), TEMPLATE.format("Паром уходит."), True, id="translation"),
        pytest.param(TEXT, "Snow blocks every mountain pass.", False, id="unrelated"),
    ],
)
def test_story_versions_are_distinguished_from_unrelated_stories(old_source, new_source, expected):
    assert is_same_story(compile_story(old_source), compile_story(new_source)) is expected


@pytest.mark.parametrize(
    ("new_name", "new_tag", "is_accepted"),
    [("story.ink", "", True), ("story.ink", "# title: Snow", False), ("other.ink", "", False)],
)
def test_rewritten_file_is_the_same_story_unless_it_has_another_title(
    tmp_path, new_name, new_tag, is_accepted
):
    (tmp_path / "story.ink").write_text(f"# title: Ferry\n{TEXT}\n* [Board] Aboard.\n** [Sail] -> END")
    (saved_game := Game(Story.from_file(tmp_path / "story.ink"))).choose(0)
    (tmp_path / new_name).write_text(f"{new_tag}\nSnow blocks every mountain pass.\n* [Dig in] -> END")
    with nullcontext() if is_accepted else pytest.raises(MigrationError, match="different story"):
        game, report = migrate(saved_game.snapshot(), Story.from_file(tmp_path / new_name))
        assert ([choice.text for choice in game.turn.choices], report.needs_review) == (["Dig in"], True)


def test_story_similarity_uses_the_configured_threshold():
    old, new = compile_story(TEMPLATE.format(TEXT)), compile_story(TEMPLATE.format("Паром уходит."))
    assert not is_same_story(old, new, replace(DEFAULT_SCORING, story_min_shared_names=3))


def test_renamed_knot_scores_higher_than_an_unrelated_knot():
    scorer, old, new = create_scorer(
        f"== harbor\n{TEXT}\n-> END", f"== pier\n{TEXT}\n-> END\n== inn\nSoup.\n-> END"
    )
    renamed, unrelated = (
        scorer.compute_similarity(old.elements_by_path["harbor"], new.elements_by_path[path])
        for path in ("pier", "inn")
    )
    assert renamed.content == pytest.approx(1)
    assert renamed.label == DEFAULT_SCORING.renamed_label_floor
    assert renamed.score > DEFAULT_SCORING.min_confident_score > unrelated.score


@pytest.mark.parametrize(("new_statement", "expected"), [("~ coins += 1", True), ("~ coins = 5", False)])
def test_identical_uses_imply_full_content_similarity(new_statement, expected):
    scorer, old, new = create_scorer(
        "VAR coins = 0\nPay.\n~ coins += 1", f"VAR coins = 0\nPay.\n{new_statement}"
    )
    variables = old.variables["coins"], new.variables["coins"]
    assert scorer.has_identical_uses(*variables) is expected
    assert (scorer.compare_content(*variables)[0] == pytest.approx(1)) is expected
