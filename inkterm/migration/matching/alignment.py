"""The `Alignment` of two versions of a story: the mapping of old elements, paths and state keys to new."""

from collections.abc import Callable, Iterable
from typing import cast

from inkterm.analysis.elements import StoryElement
from inkterm.analysis.outline import Outline
from inkterm.migration.matching.matcher import ElementPair, Matcher
from inkterm.migration.matching.similarity import DEFAULT_SCORING, ScoringConfig, require_same_story
from inkterm.migration.rules import RedirectRule, RenameRule, Rule, read_rules
from inkterm.migration.upgrade import Upgrade
from inkterm.story import Story


def align(old: Story, new: Story, rules: Iterable[Rule] | None = None) -> Alignment:
    """Return an alignment for any number of saves. `rules` defaults to the rules file beside `new`."""
    rules = read_rules(new) if rules is None else tuple(rules)
    old_outline, new_outline = old.get_cached(Outline), new.get_cached(Outline)
    # A rule that relates two of their knots states that the stories are versions of each other.
    if not any(
        isinstance(rule, RenameRule | RedirectRule)
        and rule.old in old_outline.targets_by_name
        and rule.new in new_outline.targets_by_name
        for rule in rules
    ):
        require_same_story(old, new)
    return Alignment(old_outline, new_outline, rules)


class Alignment:
    def __init__(
        self, old: Outline, new: Outline, rules: Iterable[Rule], config: ScoringConfig = DEFAULT_SCORING
    ) -> None:
        self.old, self.new = old, new
        self.config = config
        self._cache: dict[Callable[[Alignment], object], object] = {}
        rules = [*rules]
        self.upgrade = Upgrade(old, new, rules)
        self.unresolved_rules: list[tuple[RenameRule, str]] = []
        """Each rule whose old element exists, with the new name in it that does not."""
        self.unmatched_rules: list[RenameRule] = []
        """The rules of which the old story has neither name: for another version, or misspelled."""
        renames = [rule for rule in rules if isinstance(rule, RenameRule)]
        explicit_pairs, excluded_pairs = self._resolve_renames(renames)
        matcher = Matcher(old, new, explicit_pairs, excluded_pairs, config)
        self.old_to_new, self.new_to_old = matcher.old_to_new, matcher.new_to_old
        self.scored_matches, self.explicit_matches = matcher.scored_matches, matcher.explicit_matches
        self.normalize_token = matcher.scorer.normalize_token
        """Converts a token of either version to a form that is invariant under renames."""
        self.near_misses = {
            element: (candidate, similarity)
            for element, (candidate, similarity) in matcher.near_misses.items()
            if candidate not in self.new_to_old
        }

    def get_cached[T](self, factory: Callable[[Alignment], T]) -> T:
        """Return `factory(self)`, computed once and cached for the lifetime of the alignment."""
        if factory not in self._cache:
            self._cache[factory] = factory(self)
        return cast("T", self._cache[factory])

    def map_element(self, path: str) -> StoryElement | None:
        """Return the match of the choice, call or container at the old `path`."""
        return self.old_to_new.get(element) if (element := self.old.elements_by_path.get(path)) else None

    def map_path(self, path: str) -> str | None:
        """Return the new path of the knot, stitch or label at the old `path`."""
        element = self.map_element(path)
        return element.counted_container.path if element and element.counted_container else None

    def is_uncertain(self, old: StoryElement) -> bool:
        return old in self.scored_matches and not self.scored_matches[old].is_confident

    def has_same_condition(self, old: StoryElement, new: StoryElement) -> bool:
        """Return whether the choices `old` and `new` have equal conditions, modulo renames."""
        old_tokens, new_tokens = (
            [*map(self.normalize_token, choice.expression_tokens)] for choice in (old, new)
        )
        return old_tokens == new_tokens

    def predates_old_story(self, rule: RenameRule) -> bool:
        """Return whether the old story has both names of `rule`, and the new one retains the old name."""
        return (
            rule.new not in (None, rule.old)
            and (rule.kind, rule.new) in self.old.elements_by_name
            and (rule.kind, rule.new) not in self.upgrade.renames
            and (rule.kind, rule.old) in self.new.elements_by_name
        )

    def _resolve_renames(
        self, rules: list[RenameRule]
    ) -> tuple[list[tuple[StoryElement, StoryElement | None]], set[ElementPair]]:
        """Return the explicit and the excluded pairs, omitting the rules that concern other versions."""
        if not rules:
            return [], set()
        old_by_name, new_by_name = self.old.elements_by_name, self.new.elements_by_name
        explicit_pairs: list[tuple[StoryElement, StoryElement | None]] = []
        excluded_pairs: set[ElementPair] = set()
        for rule in rules:
            kind = rule.kind
            if (old := old_by_name.get((kind, rule.old))) is None:
                new_name = rule.new and self.upgrade.follow_renames(kind, rule.new)
                if new_name and not any((kind, name) in old_by_name for name in (rule.new, new_name)):
                    self.unmatched_rules.append(rule)
                continue
            if self.predates_old_story(rule):
                continue
            for name in rule.excluded_names or (rule.new,):
                new_name = name and self.upgrade.follow_renames(kind, name)
                new = new_by_name.get((kind, new_name)) if new_name else None
                if new_name and new is None:
                    self.unresolved_rules.append((rule, new_name))
                elif not rule.excluded_names:
                    explicit_pairs.append((old, new))
                elif new:
                    excluded_pairs.add((old, new))
        return explicit_pairs, excluded_pairs
