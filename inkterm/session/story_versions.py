"""Decides whether two stories are versions of one story, and may therefore share their saves."""

import re
from collections.abc import Set

from inkterm.reading.paragraphs import get_story_tag
from inkterm.story import Story

_MIN_COPY_SIMILARITY = 0.6
_MIN_OVERLAP_WITH_NEW_TITLE, _MIN_OVERLAP_WITH_NEW_VERSION_LABEL = 0.6, 0.2
_MIN_OVERLAP_WITHOUT_TITLE = 0.4
"""Edited versions of published games share over 0.75 of their prose, and different games under 0.02."""

# A bare number, as in "Long Hall 2", usually names a sequel, so it is not a version label.
_VERSION_LABEL_PATTERN = (
    r"(?a)\b(?:alpha|beta|build|demo|draft|preview|release|rev|revision|update|ver|version)\b"
    r"[ .:#]*+(?:[a-f]*+\d[\w.]*)?|\b(?:v|r|rc)[ .]?\d[\w.]*|(?<!\d)\d++(?:[.-]\d+)+\w*"
)
_BRACKETED_TEXT_PATTERN = r"[(\[][^()\[\]]*+[)\]]"


def are_titles_related(first_title: str, second_title: str) -> bool:
    """Return whether one title begins with the other, apart from version labels and numbers."""
    first_words, second_words = (
        [word for word in _split_title(title) if not word.isdecimal()]
        for title in (first_title, second_title)
    )
    return all(first == second for first, second in zip(first_words, second_words, strict=False))


def is_story_version(saved_story: Story, story: Story) -> bool:
    """Return whether `story` is a version of `saved_story`.

    A sequel reuses knots, variables and choices, so only an equal title or the prose counts as evidence.
    """
    saved_title, title = get_story_tag(saved_story, "title"), get_story_tag(story, "title")
    if saved_title == title:
        from inkterm.migration import is_same_story

        return is_same_story(saved_story, story) and (bool(title) or _has_similar_prose(saved_story, story))
    has_new_title = _split_title(saved_title) != _split_title(title)
    min_overlap = _MIN_OVERLAP_WITH_NEW_TITLE if has_new_title else _MIN_OVERLAP_WITH_NEW_VERSION_LABEL
    shared_length, *lengths = _measure_prose(saved_story, story)
    return shared_length >= min_overlap * (min(lengths) or 1)


def is_story_copy(saved_story: Story, story: Story) -> bool:
    """Return whether the stories share most of their prose, by the Dice coefficient."""
    shared_length, *lengths = _measure_prose(saved_story, story)
    return 2 * shared_length >= _MIN_COPY_SIMILARITY * (sum(lengths) or 1)


def _split_title(title: str) -> list[str]:
    """Return the words of `title` in lower case, without version labels such as "v2" or "(jam build)"."""
    text = re.sub(
        _BRACKETED_TEXT_PATTERN,
        lambda match: " " if re.search(_VERSION_LABEL_PATTERN, match[0]) else match[0],
        title.casefold().replace("_", " "),
    )
    return re.findall(r"\w+", re.sub(_VERSION_LABEL_PATTERN, " ", text))


def _has_similar_prose(first_story: Story, second_story: Story) -> bool:
    from inkterm.migration.matching.similarity import ScoringConfig, are_texts_similar

    first_texts, second_texts = _collect_prose(first_story, second_story)
    return are_texts_similar(
        first_texts, second_texts, ScoringConfig(story_min_text_overlap=_MIN_OVERLAP_WITHOUT_TITLE)
    )


def _collect_prose(*stories: Story) -> list[Set[str]]:
    """Return each story's distinct texts, without those of its choices unless one story has no others."""
    from inkterm.analysis.elements import ElementKind, WeaveElement
    from inkterm.analysis.outline import Outline

    outlines = [story.get_cached(Outline) for story in stories]
    choice_texts = {
        text.strip()
        for outline in outlines
        for choice in outline.elements_by_kind[ElementKind.CHOICE]
        if isinstance(choice, WeaveElement)
        for text in (choice.start_text, *choice.label.removeprefix(choice.start_text).split("{…}"))
    }
    prose: list[Set[str]] = [outline.text_counts.keys() - choice_texts for outline in outlines]
    return prose if all(prose) else [outline.text_counts.keys() for outline in outlines]


def _measure_prose(first_story: Story, second_story: Story) -> list[int]:
    """Return the total length of the distinct prose in both stories, in the first, and in the second."""
    first_texts, second_texts = _collect_prose(first_story, second_story)
    return [sum(map(len, texts)) for texts in (first_texts & second_texts, first_texts, second_texts)]
