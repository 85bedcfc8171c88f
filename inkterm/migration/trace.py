"""The `MigrationTrace` types: what a strategy did to one save, as plain data for computing findings."""

from collections.abc import Mapping, Sequence
from collections.abc import Set as AbstractSet
from enum import Enum, auto
from typing import NamedTuple

import msgspec

from inkterm.errors import Diagnostic
from inkterm.game.timeline import Timeline
from inkterm.runtime.turn import Turn
from inkterm.values.lists import ListItem


class CostedMatch[T](NamedTuple):
    """The new list or item that an old one was assigned to. A `cost` of 0 is an exact match."""

    new: T
    cost: float


class ShortenedBranch(NamedTuple):
    """A branch, other than the active one, that was kept only up to its last valid turn."""

    branch_id: int
    lost_turn_count: int
    knot_path: str
    """Where it ended in the old story."""


class PathEvidence(NamedTuple):
    """What the turns up to one saved turn leave uncertain, and what they confirm."""

    uncertain_keys: frozenset[str] = frozenset()
    """The data flow keys of the added state that the path does not determine."""
    estimated_temps: frozenset[tuple[str, str]] = frozenset()
    """The scope and name of each added temp whose declaration was evaluated on a later state."""
    guessed_calls: frozenset[tuple[str, str]] = frozenset()
    """The new path of each inferred tunnel call that has alternatives, and of the knot that needed it."""
    confirmed_names: frozenset[str] = frozenset()
    """The old globals, list items and choices whose match, or change of type, a replay bore out."""
    has_diverged: bool = False
    has_host_entries: bool = False
    """Whether the host jumped to a knot or called a function, so that the flow does not bound what runs."""
    pending_sources: tuple[int, ...] = ()
    """The data flow nodes at which a run of turns without mapped positions began."""
    pending_turn_count: int = 0
    """The length of that run."""
    replayed_targets: frozenset[int] = frozenset()
    """The nodes of the choices at which the latest replay in that run stopped."""


class LastTurnOutcome(Enum):
    RERUN = auto()
    """It ran again under the new story, to the saved position."""
    CONTINUED = auto()
    """It ran again to another position, which follows from the saved one."""
    DISPLACED = auto()
    """It ran again to choices that replace the saved ones, or that need not lead to them."""
    RETAINED = auto()
    """It keeps the outcome that the player saw."""
    REROUTED = auto()
    """The same, although its action now leads elsewhere."""


class MigrationTrace(msgspec.Struct, frozen=True, kw_only=True):
    lost_turn_count: int = 0
    shortened_branches: Sequence[ShortenedBranch] = ()


class UnchangedTrace(MigrationTrace, frozen=True, kw_only=True):
    """The save was made in the same version of the story, and was loaded unmodified."""


class OfficialTrace(MigrationTrace, frozen=True, kw_only=True):
    """The save was loaded by raw paths and names."""


class KnotTrace(MigrationTrace, frozen=True, kw_only=True):
    restarted_knots: Sequence[str]
    """The knot in which each runner was restarted."""
    item_matches: Mapping[ListItem, CostedMatch[ListItem]]
    """By old list item."""


class PathTrace(MigrationTrace, frozen=True, kw_only=True):
    """The common fields of the strategies that replay the saved path."""

    saved: Timeline
    timeline: Timeline
    """The old and the new game. They are valid until the migrated game is played."""


class ReplayTrace(PathTrace, frozen=True, kw_only=True):
    changed_variables: AbstractSet[str]
    """The old names of the globals whose replayed value differs from the saved one."""


class CarryTrace(PathTrace, frozen=True, kw_only=True):
    """`saved` ends at the last retained turn."""

    unconvertible_variables: AbstractSet[str]
    """The old names of the retyped globals whose saved value has no lossless conversion."""
    corrected_texts: Mapping[str, str]
    """The replacement for each saved string value that was corrected."""
    evidence: PathEvidence
    reconstructed_turns: Sequence[Turn]
    """The runners' latest saved turns whose position no replay confirmed."""
    lost_turns: Sequence[Turn]
    """The saved turn of each runner whose position was removed."""
    redirects: Sequence[tuple[str, str]]
    """The old knot and the new target of each runner that a rule redirected."""
    last_turn_outcome: LastTurnOutcome
    last_turn_error: Diagnostic | None
    """The runtime error raised when the last turn was rerun in the new story."""
