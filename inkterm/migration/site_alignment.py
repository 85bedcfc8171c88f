"""Pairs the sites at which two versions of a story write and test one variable."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from inkterm.analysis.elements import StoryElement
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.variable_sites import WRITE_KINDS, Site, VariableSites


class SiteAlignment(NamedTuple):
    """The sites of one variable in two versions."""

    pairs: list[tuple[Site, Site]]
    """Each has two sites of one kind."""
    added_writes: list[Site]
    """The new writes that the old story may lack, or had only where nothing led."""


def align_sites(alignment: Alignment, old_name: str, new_name: str) -> SiteAlignment:
    """Pair the sites of a variable within each matched knot or choice, in source order."""
    groups: dict[StoryElement, tuple[list[Site], list[Site]]] = defaultdict(lambda: ([], []))
    old_story_sites = alignment.old.story.get_cached(VariableSites)
    new_story_sites = alignment.new.story.get_cached(VariableSites)
    for site in old_story_sites.sites_by_name[old_name]:
        groups[alignment.old_to_new.get(site.owner, site.owner)][0].append(site)
    for site in new_story_sites.sites_by_name[new_name]:
        # The old story diverted to a knot that has become a function, which was no write either.
        old_callee = site.callee and alignment.new_to_old.get(site.callee)
        if not old_callee or old_callee.is_function:
            groups[site.owner][1].append(site)
    pairs, moved_writes, added_writes = list[tuple[Site, Site]](), Counter[Hashable](), []
    for owner, (old_sites, new_sites) in groups.items():
        for kind in {site.kind: None for site in old_sites}:
            pairs += _pair_in_order(
                *([s for s in sites if s.kind is kind] for sites in (old_sites, new_sites))
            )
        old_writes, new_writes = (
            [s for s in sites if s.kind in WRITE_KINDS] for sites in (old_sites, new_sites)
        )
        moved_writes.update(map(_get_signature, _find_surplus(old_writes, new_writes)))
        # The calls of an added function stand for its writes.
        if owner in alignment.new_to_old or not owner.is_function:
            added_writes += _find_surplus(new_writes, old_writes)
    connected_writes = [
        new
        for old, new in pairs
        if new.kind in WRITE_KINDS
        and old.segment.id not in old_story_sites.reachable_nodes
        and new.segment.id in new_story_sites.reachable_nodes
    ]
    # Any of the equal writes in one knot or choice can be the added one.
    added_keys = {
        (site.owner, _get_signature(site)): None for site in _subtract_sites(added_writes, moved_writes)
    }
    candidates = [
        site
        for owner, signature in added_keys
        for site in groups[owner][1]
        if _get_signature(site) == signature
    ]
    return SiteAlignment(pairs, candidates + connected_writes)


def _get_signature(site: Site) -> Hashable:
    return site.kind, repr(site.constant)


def _pair_in_order(old_sites: list[Site], new_sites: list[Site]) -> Iterator[tuple[Site, Site]]:
    old_signatures, new_signatures = [*map(_get_signature, old_sites)], [*map(_get_signature, new_sites)]
    if len(old_sites) == len(new_sites):
        yield from zip(old_sites, new_sites, strict=True)
        return
    for _, old_start, old_stop, new_start, new_stop in SequenceMatcher(
        None, old_signatures, new_signatures
    ).get_opcodes():
        if old_stop - old_start == new_stop - new_start:
            yield from zip(old_sites[old_start:old_stop], new_sites[new_start:new_stop], strict=True)


def _find_surplus(sites: list[Site], other_sites: list[Site]) -> list[Site]:
    """Return the `sites` that `other_sites` lacks, or none if they could all be edits of those."""
    if len(sites) <= len(other_sites):
        return []
    return _subtract_sites(sites, Counter(map(_get_signature, other_sites)))


def _subtract_sites(sites: list[Site], signature_counts: Counter[Hashable]) -> list[Site]:
    remaining_sites = []
    for site in sites:
        signature_counts[signature := _get_signature(site)] -= 1
        if signature_counts[signature] < 0:
            remaining_sites.append(site)
    return remaining_sites
