"""The `MigrationRequest`: the inputs of one migration, with its alignment and plan computed on demand."""

from functools import cached_property

from inkterm.errors import MigrationError
from inkterm.migration.matching.alignment import Alignment, align
from inkterm.migration.plan import MigrationPlan, get_plan
from inkterm.runtime.turn import Externals
from inkterm.saves.snapshot import Snapshot
from inkterm.story import Story


class MigrationRequest:
    """Neither `alignment` nor `plan` is computed unless it is read."""

    def __init__(
        self,
        snapshot: Snapshot,
        new_story: Story,
        externals: Externals,
        alignment: Alignment | None = None,
        cache: dict[object, object] | None = None,
    ) -> None:
        self.snapshot, self.new_story, self.externals = snapshot, new_story, externals
        self._given_alignment = alignment
        self.cache = {} if cache is None else cache
        """What a strategy retains between the requests of one `Migrator`."""

    @cached_property
    def alignment(self) -> Alignment:
        alignment = self._given_alignment or align(self.snapshot.story, self.new_story)
        actual = alignment.old.story.identity, alignment.new.story.identity
        expected = self.snapshot.story_identity, self.new_story.identity
        if actual != expected:
            raise MigrationError(
                f"The alignment maps story version {' to '.join(actual)},"
                f" but this migration is from {' to '.join(expected)}. Use align(snapshot.story, story)."
            )
        return alignment

    @cached_property
    def plan(self) -> MigrationPlan:
        return get_plan(self.alignment)
