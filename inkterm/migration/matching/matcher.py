"""The passes that match the elements of one version of a story with those of another."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from inkterm.analysis.elements import WEAVE_KINDS, ElementKind, StoryElement, Token, TokenKind, extract_texts
from inkterm.analysis.outline import Outline
from inkterm.migration.matching.assignment import solve_assignment
from inkterm.migration.matching.scorer import SimilarityScorer, split_words
from inkterm.migration.matching.similarity import ScoringConfig, Similarity

type ElementPair = tuple[StoryElement, StoryElement]
type _SimilarityMatrix = dict[StoryElement, dict[StoryElement, Similarity]]


class ScoredMatch(NamedTuple):
    """A match inferred from a similarity score, rather than from an equal name or text."""

    similarity: Similarity
    second_best_score: float
    """The highest score of any other candidate of either element."""
    is_confident: bool


class Matcher:
    """Runs every pass on construction."""

    def __init__(
        self,
        old: Outline,
        new: Outline,
        explicit_pairs: Iterable[tuple[StoryElement, StoryElement | None]],
        excluded_pairs: set[ElementPair],
        config: ScoringConfig,
    ) -> None:
        """`explicit_pairs` and `excluded_pairs` come from rules. An element paired with None was removed."""
        self._old, self._new = old, new
        self._excluded_pairs, self._config = excluded_pairs, config
        self.old_to_new: dict[StoryElement, StoryElement] = {old.root: new.root}
        self.new_to_old: dict[StoryElement, StoryElement] = {new.root: old.root}
        self.scored_matches: dict[StoryElement, ScoredMatch] = {}
        self.explicit_matches: set[StoryElement] = set()
        self.near_misses: dict[StoryElement, tuple[StoryElement, Similarity]] = {}
        """For an unmatched old element, its best unmatched candidate."""
        for element, match in explicit_pairs:
            self.explicit_matches.add(element)
            if match:
                self._add_match(element, match)
        self.scorer = SimilarityScorer(old, new, self.old_to_new, self.new_to_old, config)
        self._match_named_elements(ElementKind.KNOT)
        self._match_weave_elements()
        self._match_named_elements(ElementKind.VARIABLE)
        self._match_lists()
        self._match_named_elements(ElementKind.ITEM)
        self._confirm_whole_lists()
        self._match_named_elements(ElementKind.TEMP)
        self.scorer.refresh_renames()

    def _add_match(
        self, old: StoryElement, new: StoryElement, scored_match: ScoredMatch | None = None
    ) -> None:
        if (
            (old, new) not in self._excluded_pairs
            and old not in self.old_to_new
            and new not in self.new_to_old
        ):
            self.old_to_new[old], self.new_to_old[new] = new, old
            if scored_match:
                self.scored_matches[old] = scored_match

    def _get_unmatched(self, *kinds: ElementKind) -> tuple[list[StoryElement], list[StoryElement]]:
        old_elements, new_elements = (
            [
                element
                for kind in kinds
                for element in outline.elements_by_kind[kind]
                if element not in matches
            ]
            for outline, matches in ((self._old, self.old_to_new), (self._new, self.new_to_old))
        )
        return [element for element in old_elements if element not in self.explicit_matches], new_elements

    def _map_to_new(self, element: StoryElement | None) -> StoryElement | None:
        """Return the match of `element`, or `element` itself if it is new or unmatched."""
        return element and self.old_to_new.get(element, element)

    def _match_named_elements(self, kind: ElementKind) -> None:
        """Match elements of equal name, unless their content or uses moved to another name."""
        self.scorer.refresh_renames()
        for _ in range(self._config.max_rounds):
            match_count = len(self.old_to_new)
            for old, new in self._find_same_name_pairs(kind):
                if self._has_similar_content(old, new):
                    self._add_match(old, new)
            if len(self.old_to_new) == match_count and not self._match_by_score(kind, confident_only=True):
                break
        # The first iteration can match a parent, which gives its children same-name pairs in the second.
        for _ in range(2):
            for old, new in self._find_same_name_pairs(kind):
                self._add_match(old, new)
            self._match_by_score(kind, confident_only=False)
        for old in self._old.elements_by_kind[kind]:
            if old in self.scored_matches and self._has_same_name(old, self.old_to_new[old]):
                del self.scored_matches[old]

    def _has_similar_content(self, old: StoryElement, new: StoryElement) -> bool:
        if old.kind == ElementKind.KNOT:
            is_unchanged = old.tokens == new.tokens and len(old.uses) == len(new.uses)
        else:
            is_unchanged = self.scorer.has_identical_uses(old, new)
        return (
            is_unchanged
            or (self.scorer.compare_content(old, new)[0] or 0) >= self._config.min_same_name_content
        )

    def _find_same_name_pairs(self, kind: ElementKind) -> list[ElementPair]:
        old_elements, new_elements = self._get_unmatched(kind)
        new_by_name = {(new.parent, new.label): new for new in new_elements}
        keys = ((old, (self._map_to_new(old.parent), old.label)) for old in old_elements)
        return [(old, new_by_name[key]) for old, key in keys if key in new_by_name]

    def _has_same_name(self, old: StoryElement, new: StoryElement) -> bool:
        return old.label == new.label and (old.parent and self.old_to_new.get(old.parent)) is new.parent

    def _match_lists(self) -> None:
        """Match each LIST consistently with the variable of the same name that it declares."""
        new_lists = {new.label: new for new in self._new.elements_by_kind[ElementKind.LIST]}
        for old in self._get_unmatched(ElementKind.LIST)[0]:
            variable = self._old.variables.get(old.label)
            if variable and (match := self.old_to_new.get(variable)) and match.label in new_lists:
                scored_match = self.scored_matches.get(variable)
                if scored_match is None or (scored_match.is_confident and variable.uses):
                    self._add_match(old, new_lists[match.label], scored_match)
        self._match_named_elements(ElementKind.LIST)
        for old in self._old.elements_by_kind[ElementKind.LIST]:
            variable, match = self._old.variables.get(old.label), self.old_to_new.get(old)
            new_variable = self._new.variables.get(match.label) if match else None
            if variable and new_variable and variable not in self.explicit_matches:
                for element in filter(None, (variable, self.new_to_old.get(new_variable))):
                    if element in self.old_to_new and element not in self.explicit_matches:
                        del self.new_to_old[self.old_to_new.pop(element)]
                        self.scored_matches.pop(element, None)
                self._add_match(variable, new_variable, self.scored_matches.get(old))

    def _confirm_whole_lists(self) -> None:
        """Make confident the matches that pair all items of two lists in order, with equal numbers."""
        for old_list in self._old.elements_by_kind[ElementKind.LIST]:
            items = old_list.children
            first = self.old_to_new.get(items[0]) if len(items) >= self._config.min_whole_list_items else None
            if first and [(self.old_to_new.get(old), old.declared_value) for old in items] == [
                (new, new.declared_value) for new in first.siblings
            ]:
                for old in self.scored_matches.keys() & items:
                    self.scored_matches[old] = self.scored_matches[old]._replace(is_confident=True)

    def _match_weave_elements(self) -> None:
        self.scorer.refresh_renames()
        key_functions = self._make_parent_text_key, self._make_knot_text_key, self._make_global_text_key
        for _ in range(self._config.max_rounds):
            while self._match_by_key(self._make_exact_key, in_order=True):
                pass
            # Lists, not generators: every pass must run even if an earlier one added a match.
            pass_results = [self._match_by_key(make_key) for make_key in key_functions]
            if not any(pass_results):
                pass_results = [self._match_by_score(kind, confident_only=True) for kind in WEAVE_KINDS]
            if not (any(pass_results) or self._match_choices_by_words()):
                break
        for kind in WEAVE_KINDS:
            self._match_by_score(kind, confident_only=False)
            self._match_by_key(self._make_exact_key, in_order=True)
        self._match_by_score(ElementKind.CHOICE, confident_only=False)
        self._rescore_uncertain_matches()

    def _match_choices_by_words(self) -> bool:
        """Match the choices that are alone in having the words of their text, whatever their bodies.

        A long text identifies a choice in the whole story, and a short one among its siblings or, if it has
        moved to a new stitch, in its knot.
        """
        match_count = len(self.old_to_new)
        groups: dict[tuple[StoryElement | None, str], tuple[list[StoryElement], list[StoryElement]]] = (
            defaultdict(lambda: ([], []))
        )
        for side_index, outline in enumerate((self._old, self._new)):
            for choice in outline.elements_by_kind[ElementKind.CHOICE]:
                words = " ".join(split_words(choice.label)) or choice.label
                knot = outline.get_outer_knot(choice)
                is_long = len(words) >= self._config.min_unique_choice_length
                scopes = self._map_to_new(choice.parent), None if is_long else self._map_to_new(knot)
                for scope in dict.fromkeys(scopes):
                    groups[scope, words][side_index].append(choice)
        for (scope, words), group in groups.items():
            match group:
                case [old], [new] if words and old not in self.explicit_matches:
                    if scope in (None, new.parent) or new.knot not in self.new_to_old:
                        self._add_match(old, new)
        return len(self.old_to_new) > match_count

    def _make_exact_key(self, element: StoryElement) -> Hashable:
        """Return a key that is equal for elements with matched parents and equal content, modulo renames."""
        label = element.label
        if element.kind == ElementKind.TUNNEL:
            label = self.scorer.normalize_token(Token(TokenKind.DIVERT, label)).value
        return (
            self._map_to_new(element.parent),
            label,
            element.preceding_text,
            self.scorer.normalize_tokens((*element.expression_tokens, *element.tokens)),
        )

    def _make_parent_text_key(self, element: StoryElement) -> Hashable:
        if element.kind == ElementKind.GATHER and element.label:
            return self._map_to_new(element.knot), element.label
        texts = extract_texts(element.tokens)
        return (self._map_to_new(element.parent), element.label, *texts) if texts else None

    def _make_knot_text_key(self, element: StoryElement) -> Hashable:
        key = self._make_global_text_key(element)
        return (self._map_to_new(element.knot), key) if key else None

    def _make_global_text_key(self, element: StoryElement) -> Hashable:
        texts = element.label, *extract_texts(element.tokens)
        is_distinctive = len(" ".join(texts)) >= self._config.min_unique_text_length
        return texts if is_distinctive and element.kind != ElementKind.TUNNEL else None

    def _match_by_key(self, make_key: Callable[[StoryElement], Hashable], *, in_order: bool = False) -> bool:
        """Match weave elements whose key is unique in both stories, and return whether any were matched.

        With `in_order`, equally long groups of one key are matched in source order, under matched parents.
        """
        groups: dict[Hashable, tuple[list[StoryElement], list[StoryElement]]] = defaultdict(lambda: ([], []))
        sides = zip(self._get_unmatched(*WEAVE_KINDS), (self.old_to_new, self.new_to_old), strict=True)
        for side_index, (elements, matches) in enumerate(sides):
            for element in elements:
                if (element.parent in matches or not in_order) and (key := make_key(element)):
                    groups[element.kind, key][side_index].append(element)
        match_count = len(self.old_to_new)
        for old_elements, new_elements in groups.values():
            if len(old_elements) == len(new_elements) and (in_order or len(old_elements) == 1):
                for old, new in zip(old_elements, new_elements, strict=True):
                    self._add_match(old, new)
        return len(self.old_to_new) > match_count

    def _match_by_score(self, kind: ElementKind, *, confident_only: bool) -> bool:
        """Match the remaining elements of `kind` by optimal assignment; return whether any were matched."""
        old_elements, new_elements = self._get_unmatched(kind)
        if not old_elements or not new_elements:
            return False
        matrix = {
            old: {
                new: self.scorer.compute_similarity(old, new)
                for new in candidates
                if (old, new) not in self._excluded_pairs
            }
            for old, candidates in self._select_candidates(old_elements, new_elements).items()
        }
        min_score = self._config.min_match_score
        gains = {
            old: {
                new: similarity.score - min_score
                for new, similarity in row.items()
                if similarity.score > min_score
            }
            for old, row in matrix.items()
        }
        rows_by_column = defaultdict(list)
        for old, row in gains.items():
            for new in row:
                rows_by_column[new].append(old)
        match_count = len(self.old_to_new)
        for old, new in (assignment := solve_assignment(gains)).items():
            other_scores = [matrix[old][other].score for other in gains[old] if other is not new]
            other_scores += [
                matrix[other][new].score
                for other in rows_by_column[new]
                # Of several equal sequences that were merged into one, each is as good a match.
                if other is not old
                and not (
                    kind == ElementKind.SEQUENCE and other not in assignment and other.tokens == old.tokens
                )
            ]
            scored_match = self._create_scored_match(matrix[old][new], max(other_scores, default=0))
            if scored_match.is_confident or not confident_only:
                self._add_match(old, new, scored_match)
        if not confident_only:
            self._record_near_misses(matrix)
        return len(self.old_to_new) > match_count

    def _create_scored_match(self, similarity: Similarity, second_best_score: float) -> ScoredMatch:
        config = self._config
        is_similar = (
            similarity.score >= config.min_confident_score
            or min(similarity.content or 0, similarity.position or 0) >= config.near_identical_similarity
        )
        has_margin = similarity.score - second_best_score >= config.min_confident_margin
        return ScoredMatch(similarity, second_best_score, is_similar and has_margin)

    def _record_near_misses(self, matrix: _SimilarityMatrix) -> None:
        for old, row in matrix.items():
            candidates = [
                (new, similarity)
                for new, similarity in row.items()
                if new not in self.new_to_old and similarity.score >= self._config.min_near_miss_score
            ]
            if candidates and old not in self.old_to_new:
                self.near_misses[old] = max(candidates, key=lambda candidate: candidate[1].score)

    def _rescore_uncertain_matches(self) -> None:
        """Score each uncertain match again, now that its children and siblings are matched."""
        choices_by_knot: dict[StoryElement, list[StoryElement]] = defaultdict(list)
        for choice in self._old.elements_by_kind[ElementKind.CHOICE]:
            if choice not in self.scored_matches:
                choices_by_knot[choice.knot].append(choice)
        for old, scored_match in self.scored_matches.items():
            if scored_match.is_confident:
                continue
            new, choices = self.old_to_new[old], choices_by_knot.get(old, [])
            similarity = self.scorer.compute_similarity(old, new)
            retained_count = sum(self.old_to_new.get(choice, choice).knot is new for choice in choices)
            if retained_count >= self._config.min_retained_choice_count:
                retained_fraction = retained_count / len(choices)
                if retained_fraction > similarity.score:
                    similarity = similarity._replace(score=(retained_fraction + similarity.score) / 2)
            self.scored_matches[old] = self._create_scored_match(similarity, scored_match.second_best_score)

    def _select_candidates(
        self, old_elements: Sequence[StoryElement], new_elements: Sequence[StoryElement]
    ) -> dict[StoryElement, list[StoryElement]]:
        """Return a bounded list of `new_elements` to score against each of `old_elements`."""
        config = self._config
        smaller_count, larger_count = sorted((len(old_elements), len(new_elements)))
        if (
            smaller_count <= config.exhaustive_max_smaller_count
            or larger_count <= config.exhaustive_max_larger_count
        ):
            return {old: [new for new in new_elements if self._can_match(old, new)] for old in old_elements}
        inverted_index: dict[Hashable, list[StoryElement]] = defaultdict(list)
        new_by_parent: dict[StoryElement | None, list[StoryElement]] = defaultdict(list)
        for new in new_elements:
            new_by_parent[new.parent].append(new)
            for key in (*self.scorer.get_features(new, is_old=False), ("label", new.label)):
                inverted_index[key].append(new)
        candidates_by_old = {}
        for old in old_elements:
            keys = *self.scorer.get_features(old, is_old=True), ("label", old.label)
            postings = (inverted_index.get(key, ()) for key in keys)
            hit_counts = Counter(
                new for posting in postings if len(posting) <= config.max_feature_frequency for new in posting
            )
            candidates = [new for new, _ in hit_counts.most_common(config.max_feature_candidates)]
            siblings = new_by_parent[self._map_to_new(old.parent)]
            if len(siblings) <= config.max_sibling_candidates:
                candidates += siblings
            candidates += self._find_positional_candidates(old)
            candidates_by_old[old] = [new for new in dict.fromkeys(candidates) if self._can_match(old, new)]
        return candidates_by_old

    def _find_positional_candidates(self, old: StoryElement) -> list[StoryElement]:
        """Return the unmatched new elements within one index of where the matches around `old` predict it."""
        radius = self._config.sibling_search_radius
        candidates: list[StoryElement | None] = []
        for offset in (*range(-radius, 0), *range(1, radius + 1)):
            if (sibling := old.get_sibling(offset)) and (match := self.old_to_new.get(sibling)):
                candidates += [match.get_sibling(shift - offset) for shift in (-1, 0, 1)]
        if parent := old.parent and self.old_to_new.get(old.parent):
            candidates += parent.children[max(old.sibling_index - 1, 0) : old.sibling_index + 2]
        return [new for new in candidates if new and new.kind == old.kind and new not in self.new_to_old]

    def _can_match(self, old: StoryElement, new: StoryElement) -> bool:
        """Return False for a temp that would change both its knot and its name."""
        return (
            old.kind != ElementKind.TEMP or self._map_to_new(old.knot) is new.knot or old.label == new.label
        )
