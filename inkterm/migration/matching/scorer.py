"""Scores the similarity of an old and a new element by label, content, uses and position."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from math import log

from rapidfuzz.distance import Indel

from inkterm.analysis.elements import (
    REFERENCE_TOKEN_KINDS,
    TEXT_TOKEN_KINDS,
    ElementKind,
    KnotElement,
    StoryElement,
    Token,
    Use,
    WeaveElement,
    extract_texts,
    find_preceding_text,
)
from inkterm.analysis.outline import Outline
from inkterm.migration.matching.similarity import ScoringConfig, Similarity

type FeatureWeights = dict[Hashable, float]

_WORD = re.compile(r"[^\W\u2e80-\ud7ff]+|[^\x00-\u2069\s]")
"""A run of letters or, for emoji and scripts without spaces, one character."""
_NAMED_KINDS = [
    kind for kind in ElementKind if kind not in (ElementKind.CHOICE, ElementKind.SEQUENCE, ElementKind.TUNNEL)
]


def split_words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


class SimilarityScorer:
    """Reads the matcher's live `old_to_new` and `new_to_old`, so earlier matches inform later scores."""

    def __init__(
        self,
        old: Outline,
        new: Outline,
        old_to_new: Mapping[StoryElement, StoryElement],
        new_to_old: Mapping[StoryElement, StoryElement],
        config: ScoringConfig,
    ) -> None:
        self._outlines = old, new
        self._old_to_new, self._new_to_old = old_to_new, new_to_old
        self._config = config
        self._old_named, new_named = (
            [element for kind in _NAMED_KINDS for element in outline.elements_by_kind[kind]]
            for outline in self._outlines
        )
        shared_labels = {element.label for element in self._old_named} & {
            element.label for element in new_named
        }
        self._shared_labels = {label: label for label in shared_labels}
        self._feature_cache: dict[StoryElement, FeatureWeights] = {}
        self._word_weights: dict[str, float] = {}
        self.refresh_renames()

    def refresh_renames(self) -> None:
        """Update `normalize_token` from the current matches, and invalidate the cached features."""
        renames = {
            element.label: match.label
            for element in self._old_named
            if element.label not in self._shared_labels and (match := self._old_to_new.get(element))
        }
        self._canonical_labels = self._shared_labels | {label: label for label in renames.values()} | renames
        self._feature_cache.clear()

    def normalize_token(self, token: Token) -> Token:
        """Return `token` with the new label of its referent, or an empty one if that is unmatched."""
        if token.kind not in REFERENCE_TOKEN_KINDS:
            return token
        label = self._canonical_labels.get(token.value, "")
        return token if label == token.value else Token(token.kind, label)

    def normalize_tokens(self, tokens: Iterable[Token]) -> tuple[Token, ...]:
        return tuple(
            [
                self.normalize_token(token) if token.kind in REFERENCE_TOKEN_KINDS else token
                for token in tokens
            ]
        )

    def compute_similarity(self, old: StoryElement, new: StoryElement) -> Similarity:
        config = self._config
        weights = config.weights_by_kind[old.kind]
        content, mean_weight = self.compare_content(old, new)
        components = (
            self._compare_labels(old, new),
            content,
            self._compare_details(old, new),
            self._compare_positions(old, new),
        )
        weights = weights._replace(content=weights.content * min(mean_weight / config.full_content_weight, 1))
        terms = [
            (weight, value) for weight, value in zip(weights, components, strict=True) if value is not None
        ]
        score = sum(weight * value for weight, value in terms) / sum(weight for weight, _ in terms)
        fallback_penalty = config.fallback_mismatch_penalty * (old.is_fallback != new.is_fallback)
        once_only_penalty = config.once_only_mismatch_penalty * (old.is_once_only != new.is_once_only)
        is_distant = content == 0 and old.kind == ElementKind.CHOICE and self._is_in_other_knot(old, new)
        penalty = fallback_penalty + once_only_penalty + config.distant_choice_penalty * is_distant
        return Similarity(score - penalty, *components)

    def _is_in_other_knot(self, old: StoryElement, new: StoryElement) -> bool:
        """Return whether the top-level knot of `old` is matched, but not to that of `new`.

        A choice can have moved to a new knot, but only a text that the old story has once shows that.
        """
        old_outline, new_outline = self._outlines
        old_knot, new_knot = old_outline.get_outer_knot(old), new_outline.get_outer_knot(new)
        return self._old_to_new.get(old_knot, new_knot) is not new_knot and (
            new_knot in self._new_to_old or self._old_choice_counts[old.label] > 1
        )

    @cached_property
    def _old_choice_counts(self) -> Counter[str]:
        return Counter(choice.label for choice in self._outlines[0].elements_by_kind[ElementKind.CHOICE])

    def compare_content(self, old: StoryElement, new: StoryElement) -> tuple[float | None, float]:
        """Return the similarity of the features of `old` and `new`, and the mean of their total weights."""
        config = self._config
        old_features, new_features = self.get_features(old, is_old=True), self.get_features(new, is_old=False)
        if (
            isinstance(old, WeaveElement)
            and isinstance(new, WeaveElement)
            and old.start_text != new.start_text
            and self._has_moved_start_text(old, new)
        ):
            old_features = old_features | self._extract_word_features(old.start_text)
            new_features = new_features | self._extract_word_features(new.start_text)
        old_weight, new_weight = sum(old_features.values()), sum(new_features.values())
        total_weight = old_weight + new_weight
        if not old_weight or not new_weight:
            return (0.0 if total_weight else None), total_weight / 2
        shared_weight = sum([old_features[feature] for feature in old_features.keys() & new_features.keys()])
        smaller_weight = max(
            min(old_weight, new_weight), min(config.full_content_weight, max(old_weight, new_weight))
        )
        dice_term = config.dice_coefficient_weight * 2 * shared_weight / total_weight
        overlap_term = config.overlap_coefficient_weight * shared_weight / smaller_weight
        return dice_term + overlap_term, total_weight / 2

    def has_identical_uses(self, old: StoryElement, new: StoryElement) -> bool:
        """Return whether `old` and `new` have uses, with pairwise matched owners and equal contexts.

        This implies equal use features, and is much faster than extracting them.
        """
        if not old.uses or len(old.uses) != len(new.uses):
            return False
        return all(
            self._old_to_new.get(old_use.owner) is new_use.owner
            and self._get_use_context(old_use) == self._get_use_context(new_use)
            for old_use, new_use in zip(old.uses, new.uses, strict=True)
        )

    def _get_use_context(self, use: Use) -> tuple[Token | None, list[Token], Token, list[Token]]:
        """Return the preceding text, the tokens before `use`, its own token, and the tokens after it."""
        tokens, index, radius = use.owner.tokens, use.token_index, self._config.use_context_radius
        before, after = tokens[max(index - radius, 0) : index], tokens[index + 1 : index + 1 + radius]
        return find_preceding_text(tokens, index), before, tokens[index], after

    def get_features(self, element: StoryElement, *, is_old: bool) -> FeatureWeights:
        features = self._feature_cache.get(element)
        if features is None:
            features = self._feature_cache[element] = self._extract_content_features(element)
            features.update(self._iter_use_features(element, is_old=is_old))
        return features

    @cached_property
    def _word_frequencies(self) -> Counter[str]:
        old, new = self._outlines
        return Counter(split_words(" ".join(old.text_counts.keys() | new.text_counts.keys())))

    def _extract_content_features(self, element: StoryElement) -> FeatureWeights:
        config = self._config
        # Not a set: the order of features breaks ties between candidates, and must not depend on hashing.
        tokens = dict.fromkeys(
            element.iter_subtree_tokens() if isinstance(element, KnotElement) else element.tokens
        )
        if element.kind == ElementKind.CHOICE and len(tokens) < config.min_choice_token_count:
            tokens |= dict.fromkeys(token for child in element.children for token in child.tokens)
        features = self._extract_word_features(
            " ".join([token.value for token in tokens if token.kind in TEXT_TOKEN_KINDS])
        )
        for token in tokens:
            if token.kind not in TEXT_TOKEN_KINDS:
                token = self.normalize_token(token)
                is_reference = token.kind in REFERENCE_TOKEN_KINDS and token.value
                features[token] = config.reference_token_weight if is_reference else config.logic_token_weight
        if element.kind == ElementKind.SEQUENCE:
            features["preceding_text", element.preceding_text] = config.sequence_preceding_text_weight
        return features

    def _extract_word_features(self, text: str) -> FeatureWeights:
        """Return the words of `text`, weighted by inverse frequency."""
        words, weights = split_words(text), self._word_weights
        for word in words:
            if word not in weights:
                weights[word] = self._config.word_weight / (1 + log(self._word_frequencies[word] or 1))
        return {word: weights[word] for word in words}

    def _iter_use_features(self, element: StoryElement, *, is_old: bool) -> Iterator[tuple[Hashable, float]]:
        config = self._config
        occurrence_counts: dict[Hashable, int] = {}
        scale = config.divert_use_scale if element.kind in (ElementKind.KNOT, ElementKind.GATHER) else 1
        for use in element.uses:
            owner = use.owner
            preceding_text, tokens_before, (kind, _), tokens_after = self._get_use_context(use)
            before, after = self.normalize_tokens(tokens_before), self.normalize_tokens(tokens_after)
            owner_key: Hashable
            if element.kind == ElementKind.KNOT:
                # Knots are matched before the choices that divert to them, so the label identifies `owner`.
                owner_key = owner.label
            else:
                owner_key = self._old_to_new.get(owner) if is_old else owner
            for feature, weight in (
                ((owner_key, kind), config.use_owner_weight),
                ((owner_key, kind, "before", before[-1:]), config.use_adjacent_token_weight),
                ((owner_key, kind, "after", after[:1]), config.use_adjacent_token_weight),
                ((owner_key, kind, before, after), config.use_context_weight),
                ((preceding_text or owner_key, kind, "preceding_text"), config.use_preceding_text_weight),
            ):
                count = occurrence_counts[feature] = occurrence_counts.get(feature, 0) + 1
                yield (feature, count), weight * scale

    def _compare_labels(self, old: StoryElement, new: StoryElement) -> float | None:
        config = self._config
        if old.kind == ElementKind.TUNNEL:
            return float(self._canonical_labels.get(old.label) == new.label)
        if not (old.label or new.label) or (old.kind == ElementKind.GATHER and not (old.label and new.label)):
            return None
        if old.label == new.label:
            return 1.0
        old_label = old.label.casefold()[: config.max_label_length]
        new_label = new.label.casefold()[: config.max_label_length]
        baseline = config.baseline_label_similarity
        edit_similarity = max(Indel.normalized_similarity(old_label, new_label) - baseline, 0) / (
            1 - baseline
        )
        if old.kind != ElementKind.CHOICE:
            shorter, longer = sorted((old_label, new_label), key=len)
            is_substring = len(shorter) >= config.min_substring_length and shorter in longer
            floor = config.substring_label_floor if is_substring else config.renamed_label_floor
            return max(config.changed_label_scale * edit_similarity, floor)
        if self._has_moved_start_text(old, new):
            return config.moved_start_text_similarity
        old_words, new_words = set(_WORD.findall(old_label)), set(_WORD.findall(new_label))
        shared_count = len(old_words & new_words)
        word_similarity = 2 * shared_count / (len(old_words) + len(new_words)) if shared_count else 0
        return config.changed_label_scale * max(edit_similarity, word_similarity)

    def _has_moved_start_text(self, old: StoryElement, new: StoryElement) -> bool:
        """Return whether the start text of either choice begins the body of the other."""
        for choice, other in ((old, new), (new, old)):
            if isinstance(choice, WeaveElement) and choice.start_text:
                body_prefix = " ".join(extract_texts(other.tokens[: self._config.body_prefix_token_count]))
                if body_prefix.startswith(choice.start_text):
                    return True
        return False

    def _compare_details(self, old: StoryElement, new: StoryElement) -> float | None:
        if old.kind in (ElementKind.VARIABLE, ElementKind.ITEM):
            return float(old.declared_value == new.declared_value)
        if not (old.expression_tokens or new.expression_tokens):
            return None
        old_tokens = set(map(self.normalize_token, old.expression_tokens))
        new_tokens = set(map(self.normalize_token, new.expression_tokens))
        return len(old_tokens & new_tokens) / len(old_tokens | new_tokens)

    def _compare_positions(self, old: StoryElement, new: StoryElement) -> float:
        config = self._config
        sibling_score = (self._compare_siblings(old, new, -1) + self._compare_siblings(old, new, 1)) / 2
        if old.parent is None:
            return sibling_score
        if self._old_to_new.get(old.parent) is new.parent:
            return config.same_parent_score + config.same_parent_sibling_weight * sibling_score
        if old.parent in self._old_to_new or new.parent in self._new_to_old:
            sibling_weight = config.different_parent_sibling_weight
        else:
            sibling_weight = config.unmatched_parent_sibling_weight
        is_same_knot = self._old_to_new.get(old.knot) is new.knot
        return config.same_knot_score * is_same_knot + sibling_weight * sibling_score

    def _compare_siblings(self, old: StoryElement, new: StoryElement, direction: int) -> float:
        """Score the siblings that precede (`direction` -1) or follow (1) `old` and `new`."""
        old_sibling, new_sibling = old.get_sibling(direction), new.get_sibling(direction)
        if old_sibling is new_sibling is None or (
            old_sibling and self._old_to_new.get(old_sibling, old_sibling) is new_sibling
        ):
            return 1.0
        if (
            old_sibling
            and new_sibling
            and old_sibling.kind == new_sibling.kind
            and old_sibling not in self._old_to_new
            and new_sibling not in self._new_to_old
        ):
            return self._config.unmatched_sibling_score
        # Skip inserted and deleted siblings.
        old_sibling = self._find_matched_sibling(old, direction, self._old_to_new)
        new_sibling = self._find_matched_sibling(new, direction, self._new_to_old)
        is_match = (old_sibling and self._old_to_new[old_sibling]) is new_sibling
        return self._config.distant_sibling_score if is_match else 0.0

    def _find_matched_sibling(
        self, element: StoryElement, direction: int, matches: Mapping[StoryElement, StoryElement]
    ) -> StoryElement | None:
        for distance in range(1, self._config.sibling_search_radius + 1):
            if (sibling := element.get_sibling(direction * distance)) in matches:
                return sibling
        return None
