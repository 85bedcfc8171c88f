"""The weights and thresholds of matching, and the similarity of two stories."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from rapidfuzz.distance import Indel

from inkterm.analysis.elements import ElementKind
from inkterm.analysis.outline import Outline
from inkterm.errors import MigrationError
from inkterm.reading.paragraphs import get_story_tag
from inkterm.story import Story


class Similarity(NamedTuple):
    """The weighted `score` of two elements, and its components: each 0 to 1, or None if not applicable."""

    score: float
    label: float | None = None
    content: float | None = None
    detail: float | None = None
    """Compares `declared_value` or `expression_tokens`."""
    position: float | None = None


class ComponentWeights(NamedTuple):
    label: float
    content: float
    detail: float
    position: float


@dataclass(frozen=True, slots=True)
class ScoringConfig:
    """The weights and thresholds of migration."""

    # The score of two elements.
    weights_by_kind: Mapping[ElementKind, ComponentWeights] = field(
        default_factory=lambda: {
            ElementKind.KNOT: ComponentWeights(1.5, 6, 0, 1),
            ElementKind.CHOICE: ComponentWeights(3, 4, 1, 3),
            ElementKind.GATHER: ComponentWeights(4, 4, 0, 2),
            ElementKind.SEQUENCE: ComponentWeights(0, 5, 0, 3),
            ElementKind.TUNNEL: ComponentWeights(3, 2, 2, 3),
            ElementKind.VARIABLE: ComponentWeights(1.5, 7, 0.7, 0.8),
            ElementKind.TEMP: ComponentWeights(1.5, 7, 0, 1.5),
            ElementKind.LIST: ComponentWeights(2, 6, 0, 1.5),
            ElementKind.ITEM: ComponentWeights(2, 5, 0.7, 2.5),
        }
    )
    fallback_mismatch_penalty: float = 0.25
    once_only_mismatch_penalty: float = 0.04
    distant_choice_penalty: float = 0.25
    """For choices in different knots that share no content, and so at most a common text such as "Yes"."""

    # The content component.
    full_content_weight: float = 2.5
    """The total feature weight, about one line of text, below which the component is scaled down."""
    dice_coefficient_weight: float = 0.6
    overlap_coefficient_weight: float = 0.4
    """The overlap coefficient is unaffected when an element is extended or split."""
    word_weight: float = 0.7
    """The weight of a word that occurs once. It decreases with the logarithm of the frequency."""
    reference_token_weight: float = 0.7
    logic_token_weight: float = 0.15
    sequence_preceding_text_weight: float = 0.5
    min_choice_token_count: int = 4
    """A choice with fewer distinct tokens also takes those of its children."""
    use_owner_weight: float = 0.5
    use_adjacent_token_weight: float = 0.4
    use_context_weight: float = 0.5
    use_context_radius: int = 2
    use_preceding_text_weight: float = 0.7
    divert_use_scale: float = 0.5
    """The factor on the use features of knots and gathers."""

    # The label component.
    max_label_length: int = 500
    baseline_label_similarity: float = 0.5
    """The similarity that unrelated short strings reach by chance."""
    changed_label_scale: float = 0.9
    renamed_label_floor: float = 0.2
    """The minimum for two identifiers, because a rename often replaces the whole identifier."""
    substring_label_floor: float = 0.45
    min_substring_length: int = 4
    moved_start_text_similarity: float = 0.8
    """For two choices of which one's start text begins the other's body."""
    body_prefix_token_count: int = 8

    # The position component.
    same_parent_score: float = 0.4
    same_parent_sibling_weight: float = 0.6
    same_knot_score: float = 0.15
    unmatched_parent_sibling_weight: float = 0.3
    different_parent_sibling_weight: float = 0.15
    unmatched_sibling_score: float = 0.6
    distant_sibling_score: float = 0.5
    """For elements whose nearest matched siblings correspond but are not adjacent to them."""
    sibling_search_radius: int = 5

    # Matching.
    min_match_score: float = 0.45
    min_near_miss_score: float = 0.3
    min_confident_score: float = 0.6
    min_confident_margin: float = 0.06
    """The lead of a confident match over the second best score of either element."""
    near_identical_similarity: float = 0.85
    """A match whose content and position both reach this needs no `min_confident_score`."""
    min_same_name_content: float = 0.3
    """Two elements of one name with less content similarity compete with other candidates."""
    min_unique_text_length: int = 25
    """The length from which a unique text identifies its element anywhere in the story."""
    min_unique_choice_length: int = 15
    """The same for the words of a choice's own text, once no other evidence has matched that choice."""
    min_retained_choice_count: int = 2
    """The number of choices that a knot must retain for them to raise its score."""
    min_whole_list_items: int = 3
    """The length from which two lists whose items all match in order confirm each of those matches."""
    max_rounds: int = 8

    # Candidate selection, which keeps the matching time linear in the size of the story.
    exhaustive_max_smaller_count: int = 4
    exhaustive_max_larger_count: int = 12
    """All pairs are scored if the smaller or the larger side has at most that many unmatched elements."""
    max_feature_frequency: int = 4
    """A feature of more new elements than this selects no candidates."""
    max_feature_candidates: int = 5
    max_sibling_candidates: int = 24

    # Story similarity.
    story_min_text_overlap: float = 0.2
    story_min_name_overlap: float = 0.6
    story_min_shared_names: int = 2
    draft_min_shared_names: int = 3
    """The number of names from which `story_min_name_overlap` need only hold for the old story."""
    story_ngram_size: int = 3
    short_story_length: int = 400
    """Stories with fewer characters are also compared by edit distance."""
    short_story_min_similarity: float = 0.65

    # Value migration.
    evidence_same_score: float = 0.97
    evidence_similar_score: float = 0.3
    """The component scores above which a report calls a component "same" and "similar"."""
    corrected_text_similarity: float = 0.7
    """The similarity from which a replaced string literal is a correction rather than another value."""
    max_linked_variables: int = 16
    """The number of variables, linked by copies and comparisons, whose constants are compared together."""
    declared_order_min_items: int = 5
    """The item count from which a list value in declaration order is assumed not to be so by chance."""

    # Recovery of a position that the replay of a turn misses.
    max_search_attempts: int = 40
    max_search_depth: int = 8
    """The limits of a search through inserted choices, in turns played and in consecutive choices."""
    max_reroll_attempts: int = 24
    """The number of other seeds with which a turn that used randomness is replayed."""
    max_inferred_call_depth: int = 8
    sample_turn_budget: int = 2000
    sample_walk_length: int = 100
    """The total and the maximum length of the playthroughs that show what new players' values are."""
    lookahead_walk_count: int = 12
    lookahead_walk_length: int = 30
    """The random walks that search for an error after a game whose path the new story does not have."""
    min_sample_count: int = 3
    """The number of playthroughs that must reach a knot for them to rule out an initial value there."""

    # inkcpp's list matching, for the `knot` strategy.
    knot_list_no_match_cost: float = 0.6
    """The cost from which two items, or two lists, are not matched."""
    knot_list_same_item_cost: float = 0.3
    """The cost below which a matched item counts as shared by two lists."""
    knot_list_max_pair_count: int = 22_500
    knot_list_candidate_radius: int = 4
    """Above that many pairs, an item is compared with this many on each side by name, suffix and value."""
    knot_list_major_weight: float = 0.8
    """The weight of an item's name, and of a list's items."""
    knot_list_minor_weight: float = 0.2
    """The weight of an item's value, and of a list's name."""


DEFAULT_SCORING = ScoringConfig()


def is_same_story(old: Story, new: Story, config: ScoringConfig = DEFAULT_SCORING) -> bool:
    """Return whether `old` and `new` share enough text or, as translations do, enough identifiers."""
    old_outline, new_outline = old.get_cached(Outline), new.get_cached(Outline)
    old_texts, new_texts = old_outline.text_counts.keys(), new_outline.text_counts.keys()
    if are_texts_similar(old_texts, new_texts, config):
        return True
    old_names, new_names = _collect_names(old_outline), _collect_names(new_outline)
    shared_count = len(old_names & new_names)
    # A draft that grew has few of the new story's names.
    is_draft = shared_count >= config.draft_min_shared_names and len(old_names) < len(new_names)
    name_count = len(old_names) if is_draft else (len(old_names) + len(new_names)) / 2
    return shared_count >= max(config.story_min_shared_names, config.story_min_name_overlap * name_count)


def are_texts_similar(old_texts: Set[str], new_texts: Set[str], config: ScoringConfig) -> bool:
    """Return whether the two sets share enough whole texts, n-grams or, if they are short, characters."""
    if _compute_overlap(old_texts, new_texts) >= config.story_min_text_overlap:
        return True
    old_ngrams, new_ngrams = (
        _collect_ngrams(texts, config.story_ngram_size) for texts in (old_texts, new_texts)
    )
    if _compute_overlap(old_ngrams, new_ngrams) >= config.story_min_text_overlap:
        return True
    # One edit can change every n-gram of a very short story.
    old_text, new_text = "\n".join(sorted(old_texts)), "\n".join(sorted(new_texts))
    is_short = max(len(old_text), len(new_text)) < config.short_story_length
    return is_short and Indel.normalized_similarity(old_text, new_text) >= config.short_story_min_similarity


def require_same_story(old: Story, new: Story) -> None:
    if not (_are_revisions(old, new) or is_same_story(old, new)):
        raise MigrationError(
            f"The save is from a different story: {new.path or 'this one'} shares almost none of its text"
            " or names. Open the story that it was saved in."
        )


def _are_revisions(old: Story, new: Story) -> bool:
    """Return whether one file held both stories and no title tells them apart, as for a rewritten draft."""
    # `compile_source` gives every story one relative name, and no origin.
    has_file = old.path is not None and (old.path.is_absolute() or old.origin is not None)
    titles = {get_story_tag(story, "title") for story in (old, new)} - {""}
    return has_file and old.path == new.path and len(titles) <= 1


def _compute_overlap(old_texts: Set[str], new_texts: Set[str]) -> float:
    """Return the overlap coefficient weighted by length, so that "Yes" and "Continue" contribute little."""
    smaller_length = min(sum(map(len, old_texts)), sum(map(len, new_texts)))
    if not smaller_length:
        return float(old_texts == new_texts)
    return sum(map(len, old_texts & new_texts)) / smaller_length


def _collect_ngrams(texts: Set[str], size: int) -> set[str]:
    """Return the word n-grams of `texts`. A text of fewer than `size` words is one n-gram."""
    ngrams = set()
    for text in texts:
        words = text.casefold().split()
        starts = range(max(len(words) - size, 0) + 1)
        ngrams.update([" ".join(words[start : start + size]) for start in starts])
    return ngrams


def _collect_names(outline: Outline) -> set[tuple[ElementKind, str]]:
    kinds = ElementKind.KNOT, ElementKind.GATHER, ElementKind.VARIABLE, ElementKind.ITEM
    return {
        (kind, element.label) for kind in kinds for element in outline.elements_by_kind[kind] if element.label
    }
