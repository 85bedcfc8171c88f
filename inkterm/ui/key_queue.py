"""Ordered key dispatch: each key is fully processed before the next one is dispatched."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from textual.app import App
from textual.dom import DOMNode
from textual.events import Event

_STABLE_PASS_COUNT = 2
"""One pass for the key to bubble up, and one for the message that its action posts."""


class KeyQueue:
    """Buffers key and paste events in `pending_events`, and passes them to `dispatch_event` one at a time.

    Textual routes a key to the widget that has focus on arrival, but runs its action several messages later.
    Without the queue, `enter q` quits before choosing, and a name typed right after `s` runs as commands.
    """

    def __init__(self, app: App[Any], dispatch_event: Callable[[Event], Awaitable[None]]) -> None:
        self.pending_events: asyncio.Queue[Event] = asyncio.Queue()
        self._app = app
        self._dispatch_event = dispatch_event

    async def run_dispatch_loop(self) -> None:
        await self.wait_until_idle()
        while True:
            self._app.call_later(self._dispatch_event, await self.pending_events.get())
            await self.wait_until_idle()
            self.pending_events.task_done()

    async def wait_until_idle(self) -> None:
        """Drain the message queues along the focus path until that path stops changing."""
        await _drain_messages(self._app)
        stable_pass_count = 0
        while stable_pass_count < _STABLE_PASS_COUNT:
            focus_path = self._get_focus_path()
            for node in focus_path:
                await _drain_messages(node)
            stable_pass_count = stable_pass_count + 1 if focus_path == self._get_focus_path() else 0

    def _get_focus_path(self) -> list[DOMNode]:
        """Return the node that would receive a key, followed by its ancestors up to the app."""
        app = self._app
        return (app.focused or app.screen).ancestors_with_self if app.screen_stack else []


async def _drain_messages(node: DOMNode) -> None:
    """Wait until `node` has handled its currently queued messages, or its task has exited."""
    drained = asyncio.get_running_loop().create_future()
    if node.call_later(drained.set_result, None):
        # The app has no `task`, and outlives this coroutine.
        node_tasks = [] if isinstance(node, App) else [node.task]
        await asyncio.wait([drained, *node_tasks], return_when=asyncio.FIRST_COMPLETED)
