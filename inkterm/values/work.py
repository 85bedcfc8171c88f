"""Charges operations on values by their size, so that a turn's limit does not depend on a clock."""

from collections.abc import Hashable
from contextvars import ContextVar
from typing import Protocol

COPIED_CHARACTERS_PER_STEP = 2048
SEARCHED_CHARACTERS_PER_STEP = 64
COMPARED_ITEMS_PER_STEP = 5
STEPS_PER_LIST_ITEM = 6


class WorkMeter(Protocol):
    def charge_work(self, step_count: int) -> None: ...
    def charge_cached_work(self, key: Hashable, step_count: int) -> None:
        """Charge for a cached computation, unless the turn has recently paid for `key`.

        The real caches are shared with other turns and games, so a charge must not depend on them.
        """


active_meter: ContextVar[WorkMeter | None] = ContextVar("active_meter", default=None)
"""Set only once a turn has run for long, so that other turns pay for nothing but the lookup."""

get_meter = active_meter.get
