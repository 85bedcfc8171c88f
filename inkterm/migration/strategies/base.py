"""The interface that every migration strategy implements."""

from abc import ABC, abstractmethod
from typing import ClassVar

from inkterm.game import Game
from inkterm.migration.request import MigrationRequest
from inkterm.migration.trace import MigrationTrace


class MigrationStrategy(ABC):
    """An instance performs one migration."""

    rejection_reason: ClassVar[str] = ""
    """The error text for a snapshot that fails the strategy's precondition, if it has one."""

    def __init__(self, request: MigrationRequest) -> None:
        self.request = request

    @abstractmethod
    def apply(self) -> tuple[Game, MigrationTrace]:
        """Return the migrated game and the trace of the migration."""
