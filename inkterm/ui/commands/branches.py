"""The commands that open the tree overview and the endings."""

from functools import partial
from typing import Any

from textual.app import App

from inkterm.session.session import Session
from inkterm.ui.dialogs.endings import EndingsDialog
from inkterm.ui.dialogs.overview import OverviewDialog
from inkterm.ui.messages import SessionUpdateRequested, post_to_play_screen


async def show_overview(app: App[Any], session: Session) -> None:
    node_count = session.game.tree.node_count
    if node := await app.push_screen_wait(OverviewDialog(session)):
        post_to_play_screen(app, SessionUpdateRequested(partial(session.switch_to_node, node)))
    elif session.game.tree.node_count != node_count:
        # A deletion changes the forks and the marks.
        post_to_play_screen(app, SessionUpdateRequested(lambda: None))


async def open_ending(app: App[Any], session: Session) -> None:
    if ending := await app.push_screen_wait(EndingsDialog(session.list_endings())):
        post_to_play_screen(app, SessionUpdateRequested(partial(session.open_ending, ending)))
