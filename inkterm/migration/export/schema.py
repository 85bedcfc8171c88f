"""The exported plan, `migration-plan.json`: everything that a loader looks up. The keys are in camel case.

A table lists only what differs between the two versions, and is keyed by old paths and names unless stated
otherwise. In the file, keys that share a prefix are nested under it. A position is the path of a container,
followed by an instruction index. An ink value is stored as the text of its JSON token, because JavaScript
would otherwise lose the difference of 2.0 from 2.

A fact is a position, a visit count or a value that a save has. Facts that no decision distinguishes have the
same region number, and a set is a set of regions. A test is the index of a set in which the save must have a
fact, or the bitwise complement of one in which it must have none.
"""

from typing import Any

import msgspec

PLAN_FORMAT = 2
PATH_TABLES = "positionRegions", "visitRegions", "containers", "resumePoints", "callSites", "menus"
"""These share one tree in the file, `paths`. A key of any but the first ends in `#` and its table's index."""
ANY_SCOPE = "*"
STORY_START = "0"
MIN_ORDERED_ITEM_COUNT = 5
"""A list value of this many items in declaration order is taken to be so by design, and is sorted again."""

type PrefixTable[T] = dict[str, T]
"""A path without an entry has that of its longest prefix."""

type Run = list[Any]
"""`[start, offset]` or `[start, offset, new container]` maps the indices from `start` up to the next run.
`[start, new position]` maps them all to one position, and `[start]` to none. A new path that starts with
a dot is relative to the match of the old knot or stitch."""

type Menu = tuple[int, list[int], list[str]] | tuple[int, list[int], list[str], str]
"""A changed group of choices: the index of its first instruction, the indices of the choices to evaluate,
the sequences in their texts, whose saved counts already include this turn, and the new container if it is not
the mapped one. Any other choice is offered, with its saved text, if the save offers it."""

type Item = tuple[str, int] | tuple[str, int, int, int] | None
"""The new name and number. Where the order matters, the old and the new rank in the declaration follow."""


class Upgrade(msgspec.Struct, rename="camel", omit_defaults=True):
    """The tables that lead from one old version to the new story."""

    stamp: str
    filter: str = ""
    """A Bloom filter of what a save of this version can contain, to recognize saves without a stamp."""
    refusal: str | None = None
    """The reason why no save of this version can be migrated."""

    containers: dict[str, str | None] = {}
    """A container without an entry keeps its name in its mapped parent. `.NAME` gives it another there."""
    resume_points: dict[str, list[Run]] = {}
    """By container, the last run first: the positions at which an innermost frame can continue."""
    call_sites: dict[str, list[Run]] = {}
    """The same for calls and choice points."""
    added_callers: PrefixTable[int | None] = {}
    """By the position of an outermost frame: the index in `call_stacks` of the frames to put outside it."""
    replaced_callers: PrefixTable[int | None] = {}
    """The same for a frame whose own callers were all removed."""
    call_stacks: list[str] = []
    """Each is a JSON array of frames at new tunnel calls."""
    restart_frames: str | None = None
    """The same for a flow that has no position left."""
    fallback_target: str = STORY_START
    """Replaces a removed divert target."""
    redirects: dict[str, str] = {}
    returning_targets: list[str] = []
    """The targets of `redirects` that can return from a tunnel, and so need the saved call stack."""
    menus: dict[str, Menu] = {}
    """By group, which is the parent container of the choice bodies."""
    group_orders: dict[str, list[str]] = {}
    """By group: the groups that always run in the same turn, in order, itself among them."""

    variables: dict[str, str | None] = {}
    defaults: dict[str, str] = {}
    """The old initial values that must replace the new ones. Saves omit a global with its initial value."""
    conversions: dict[str, str] = {}
    """The new value by `NAME=VALUE`. By `NAME` alone: that of any other integer, which replaces `$`."""
    temps: dict[str, str | None] = {}
    """By `SCOPE.NAME`. A scope is a knot, a stitch or `ANY_SCOPE`."""
    added_temps: PrefixTable[str] = {}
    """By new scope: a JSON object of the values for the temps that a frame lacks."""
    items: dict[str, Item] = {}
    origins: dict[str, str | None] = {}

    position_regions: PrefixTable[int] = {}
    """The key of a choice on offer is `make_choice_key` of its body."""
    visit_regions: PrefixTable[int] = {}
    value_regions: dict[str, int] = {}
    """By the name of a saved global, `NAME=VALUE`, a list item, or `->PATH` for a removed divert target."""
    sets: list[str] = []
    """In hexadecimal. Region `n` is bit `n % 4` of digit `n // 4`."""
    inferred_visits: dict[str, tuple[int, int, int, int]] = {}
    """By new container, four sets: the visit counts to sum, the positions at which that sum is one too high,
    those at which it is one too low, and the facts that prove one visit."""
    assignments: list[tuple[list[int], str, str]] = []
    """Tests, and the name and value of a new global to assign, after the program, if they all pass."""
    reviews: list[list[Any]] = []
    """Tests, then the parts of the message to report if they all pass. A number is an index in `phrases`."""
    phrases: list[str] = []

    program: str | None = None
    """A story that computes values. Its own globals and containers are the keys of the following tables."""
    program_inputs: dict[str, tuple[str, str]] = {}
    """The old global to read, if any, and the value to use if the save omits it."""
    program_counts: dict[str, tuple[str, int]] = {}
    """The old container, and the set of positions at which its latest visit is yet to assign."""
    program_outputs: dict[str, str] = {}
    program_items: dict[str, Item] = {}
    input_targets: dict[str, str] = {}
    """By old path: the program's divert target."""
    output_targets: dict[str, str] = {}
    progress_variable: str | None = None
    statement_labels: list[str] = []


class ExportedPlan(msgspec.Struct, rename="camel"):
    inkterm_plan: int
    """`PLAN_FORMAT`."""
    stamp: str
    """Identifies the new story."""
    upgrades: list[dict[str, Any]]
    """Each is an `Upgrade`, with nested tables."""
