"""What the tasks of one process share."""

from functools import cached_property

from inkterm.analysis.control_flow.reachability import Reachability, compute_reachability
from inkterm.analysis.search.player import Player
from inkterm.story import Story
from inkterm.story.host import Host


class SearchContext:
    def __init__(self, story: Story, host: Host, seed: int) -> None:
        self.story, self.host, self.seed = story, host, seed

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.story, self.host, self.seed)

    @cached_property
    def player(self) -> Player:
        return Player(self.story, self.host)

    @cached_property
    def reachability(self) -> Reachability:
        return compute_reachability(self.story, self.host)
