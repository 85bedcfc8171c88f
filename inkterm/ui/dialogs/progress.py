"""A dialog that stays open while a function runs on a background thread."""

import asyncio
import threading
from collections.abc import Callable
from typing import Any

from textual.app import App, ComposeResult

from inkterm.errors import InkError
from inkterm.ui.dialogs.basic import Dialog, HintLabel

type CancellableTask[Result] = Callable[[Callable[[], bool]], Result]
"""Its argument returns True once the result is no longer needed."""


async def run_in_background[Result](
    app: App[Any], heading: str, text: str, task: CancellableTask[Result]
) -> Result | None:
    """Return the result of `task` or raise its `InkError`. Return None if the user closes the dialog."""
    result = await app.push_screen_wait(_ProgressDialog(heading, text, task))
    if isinstance(result, InkError):
        raise result
    return result


class _ProgressDialog[Result](Dialog[Result | InkError]):
    def __init__(self, heading: str, text: str, task: CancellableTask[Result]) -> None:
        super().__init__(heading)
        self._text = text
        self._background_task = task
        self._cancelled = threading.Event()
        self._task_result: Result | InkError | None = None

    def compose_body(self) -> ComposeResult:
        yield HintLabel(self._text)

    def on_mount(self) -> None:
        # The task holds the interpreter lock, so it starts after the dialog is drawn.
        self.call_after_refresh(lambda: self.run_worker(self._run_task()))

    def on_unmount(self) -> None:
        self._cancelled.set()

    def on_screen_resume(self) -> None:
        """Close, if the task finished while another screen covered this one."""
        if self._task_result is not None:
            self.action_close_dialog(self._task_result)

    async def _run_task(self) -> None:
        try:
            self._task_result = await asyncio.to_thread(self._background_task, self._cancelled.is_set)
        except InkError as error:
            self._task_result = error
        self.action_close_dialog(self._task_result)
