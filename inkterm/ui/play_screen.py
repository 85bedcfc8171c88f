"""The play screen: composes the widgets, and applies key actions and messages to the session."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.screen import Screen
from textual.worker import Worker

from inkterm.errors import InkError
from inkterm.formatting import format_count
from inkterm.reading.model import Paragraph
from inkterm.runtime.turn import Restart
from inkterm.session.session import SessionStart, format_load_message, format_reload_message
from inkterm.ui import messages
from inkterm.ui.keymap import COMMAND_BINDINGS, DIGIT_BINDINGS
from inkterm.ui.live_reload import LiveReloader
from inkterm.ui.pictures.graphics import TerminalGraphics
from inkterm.ui.widgets.bars import KeyBar, NotificationBar, SearchBar, TitleBar
from inkterm.ui.widgets.sidebar import Sidebar
from inkterm.ui.widgets.story_pane import StoryPane
from inkterm.ui.widgets.virtual_list import VirtualList


class PlayScreen(Screen[None]):
    AUTO_FOCUS = "ChoiceList"
    # Help is sorted first, since a narrow footer is truncated on the right.
    BINDINGS: ClassVar[list[BindingType]] = [
        *DIGIT_BINDINGS,
        *sorted(COMMAND_BINDINGS, key=lambda binding: binding.description != "Help"),
    ]

    def __init__(self, session_start: SessionStart, graphics: TerminalGraphics, *, is_watching: bool) -> None:
        super().__init__()
        self._session_start = session_start
        self._session = session = session_start.session
        self._graphics = graphics
        self._story_pane = StoryPane(session, graphics)
        self._transcript = self._story_pane.transcript
        self._choice_list = self._story_pane.choice_list
        self._notification_bar = NotificationBar()
        self._sidebar = Sidebar(session, is_watching=is_watching)
        self._title_bar = TitleBar(session, is_watching=is_watching)
        self._search_bar = SearchBar(session, self._transcript)
        self._live_reloader = LiveReloader(self.app, session) if is_watching else None
        self._command_worker: Worker[None] | None = None

    def compose(self) -> ComposeResult:
        yield self._title_bar
        yield Horizontal(self._story_pane, self._sidebar, id="body")
        yield self._notification_bar
        yield self._search_bar
        yield KeyBar()

    def on_mount(self) -> None:
        _, status_message, warnings = self._session_start
        if status_message and not self._session.report:
            status_message += " R restarts, and l lists your saves."
        if self._session.offered_knots and not self._session.game.last_turn:
            status_message = f"Nothing at the top of the story leads to a knot. {status_message}"
        self._show_loaded_game(" ".join([*warnings, status_message]).strip(), is_warning=bool(warnings))
        if autosaver := self._session.saves.autosaver:
            autosaver.on_error_changed = lambda: self.post_message(messages.AutosaveErrorChanged())
            self._show_autosave_error()
        if self._live_reloader:
            self._live_reloader.start_watching()

    def on_unmount(self) -> None:
        if self._live_reloader:
            self._live_reloader.stop_watching()

    def refresh_from_session(self, status_message: str = "", *, is_warning: bool = False) -> None:
        """Update every widget from the session, and replace the status with `status_message`."""
        self._story_pane.refresh_from_session()
        self._title_bar.refresh()
        self._sidebar.refresh_from_session()
        self._notification_bar.set_status(status_message, is_warning=is_warning)

    def _show_loaded_game(
        self, status_message: str, *, is_warning: bool = False, auto_open_report: bool = True
    ) -> None:
        """Refresh after a load. If `auto_open_report`, also open a migration report that needs review."""
        report = self._session.report
        needs_review = report is not None and report.needs_review
        self.refresh_from_session(
            f"{status_message} Press m for the report." if report else status_message,
            is_warning=is_warning or needs_review,
        )
        if needs_review and auto_open_report:
            self.action_run_command("show_report")

    @contextmanager
    def _report_errors(self) -> Iterator[None]:
        """Catch an `InkError` and show it as the status message."""
        try:
            yield
        except InkError as error:
            with self._transcript.preserve_scroll_position():
                self.refresh_from_session(str(error), is_warning=True)

    def _update_session(self, update: Callable[[], None], status_message: str) -> None:
        with self._report_errors():
            game = self._session.game
            update()
            if self._session.game is game:
                self.refresh_from_session(status_message)
            else:
                self._show_loaded_game(format_load_message("Loaded another game", self._session))

    # Choices, scrolling and search

    def action_select_choice(self, index: int) -> None:
        session = self._session
        if index < len(knots := session.offered_knots):
            self._update_session(partial(session.enter_knot, knots[index]), "")
            return
        if index >= len(session.game.turn.choices):
            return
        later_turn_count = 0 if index == session.taken_choice_index else session.later_turn_count
        with self._report_errors():
            session.choose(index)
            status_messages = []
            if later_turn_count:
                turn_count = format_count(later_turn_count, "turn")
                status_messages.append(
                    f"Left {turn_count} on another branch. u returns, and [ ] step sideways."
                )
            # The turn with the RESTART tag may already be scrolled out of view.
            if isinstance(session.game.turn.action, Restart):
                status_messages.append("The story has begun again. ← shows how it ended.")
            self.refresh_from_session(" ".join(status_messages))

    async def on_virtual_list_selected(self, event: VirtualList.Selected) -> None:
        if event.source is not self._choice_list:
            self._choice_list.focus()
        elif event.index < len(self._choice_list.items):
            await self.run_action(self._choice_list.items[event.index].action)

    def action_scroll_transcript(self, page_count: int) -> None:
        self._transcript.scroll_by_pages(page_count)

    def action_toggle_tags(self) -> None:
        self._transcript.show_tags = not self._transcript.show_tags
        self.refresh_from_session(f"Tags are {'shown' if self._transcript.show_tags else 'hidden'}.")

    def action_skip_read_turns(self) -> None:
        with self._report_errors():
            self.refresh_from_session(f"Skipped {format_count(self._session.skip_read_turns(), 'turn')}.")

    def action_open_search(self) -> None:
        self._search_bar.open_search()

    def action_find_match(self, backwards: bool) -> None:
        self._search_bar.action_find_match(backwards)

    def on_search_bar_search_completed(self, event: SearchBar.SearchCompleted) -> None:
        if event.match is None:
            self._notification_bar.set_status(f"“{event.query}” is not in the story so far.", is_warning=True)
            return
        self._set_marker(event.match.turn_number)
        self._transcript.search_query = event.query
        self._transcript.scroll_to_match(event.match)

    # Marker and cuts

    def action_move_marker(self, turn_delta: int) -> None:
        self._set_marker(self._session.game.marked_turn + turn_delta)

    def action_go_to_first_turn(self) -> None:
        self._set_marker(0)

    def action_go_to_last_turn(self) -> None:
        self._set_marker(self._session.game.last_turn)

    def on_marker_move_requested(self, event: messages.MarkerMoveRequested) -> None:
        self._set_marker(event.turn_number)

    def _set_marker(self, turn_number: int) -> None:
        self._session.move_marker(turn_number)
        self.refresh_from_session()

    def action_cut_later_turns(self) -> None:
        turn_count = format_count(self._session.later_turn_count, "turn")
        status_message = f"Cut {turn_count}, kept as a branch. u takes that back."
        self._update_session(self._session.cut_later_turns, status_message)

    def action_undo_cut(self) -> None:
        self._update_session(self._session.undo_cut, "The cut is taken back. U makes it again.")

    def action_redo_cut(self) -> None:
        self._update_session(self._session.redo_cut, "The cut is made again. u takes it back.")

    def action_restart_story(self) -> None:
        self._update_session(self._session.restart, "Restarted. ← still leads back to the turns before.")

    # Branches

    def action_step_sideways(self, offset: int) -> None:
        with self._report_errors():
            self._session.step_sideways(offset)
            game = self._session.game
            siblings = game.tree.get_siblings(node := game.get_node(game.marked_turn))
            position = f"{siblings.index(node) + 1} of {len(siblings)}"
            self.refresh_from_session(f"Alternative {position} at turn {node.number:,}.")

    def action_go_to_untried_choice(self) -> None:
        with self._report_errors():
            index = self._session.go_to_untried_choice()
            self.refresh_from_session(f"Choice {index + 1} was never taken here. enter takes it.")
            self._choice_list.set_cursor(index)
            self.set_focus(self._choice_list)

    def action_toggle_marks(self) -> None:
        self._session.toggle_marks()
        state = "on: ▎ is text that you have not read" if self._session.preferences.show_marks else "off"
        with self._transcript.preserve_scroll_position():
            self.refresh_from_session(f"Marks are {state}.")

    # Sidebar

    def action_toggle_rewind(self) -> None:
        self._sidebar.toggle_pane(self._sidebar.rewind_pane)
        self.set_focus(self._choice_list)

    def action_toggle_variables(self) -> None:
        self._sidebar.toggle_pane(self._sidebar.variables_pane)
        self.set_focus(self._choice_list)

    def action_filter_variables(self) -> None:
        if not self._sidebar.is_pane_visible(self._sidebar.variables_pane):
            self.action_toggle_variables()
        self._sidebar.variables_pane.focus_filter()

    def on_resize(self) -> None:
        self._sidebar.refresh_from_session()

    # Commands

    def action_set_variable(self) -> None:
        self.action_run_command("set_variable", self._sidebar.variables_pane.get_selected_name())

    def action_list_links(self) -> None:
        self.action_run_command("pick_link", self._transcript.list_page_paragraphs())

    def on_link_activated(self, event: messages.LinkActivated) -> None:
        self.action_run_command("follow_link", event.link)

    def action_show_pictures(self, selected: Paragraph | None = None) -> None:
        paragraphs = self._transcript.list_page_paragraphs()
        self.action_run_command(
            "show_pictures", self._graphics, paragraphs, selected or self._transcript.find_visible_picture()
        )

    def on_picture_activated(self, event: messages.PictureActivated) -> None:
        self.action_show_pictures(event.paragraph)

    def action_run_command(self, name: str, *arguments: object) -> None:
        """Start the function `name` of `inkterm.ui.commands`, with the app, the session and `arguments`."""
        from inkterm.ui import commands

        async def run_command() -> None:
            with self._report_errors():
                await getattr(commands, name)(self.app, self._session, *arguments)

        # One command at a time, so that key auto-repeat does not stack dialogs.
        if self._command_worker is None or self._command_worker.is_finished:
            self._command_worker = self.run_worker(run_command())

    def on_choice_requested(self, event: messages.ChoiceRequested) -> None:
        if event.turn.choices == self._session.game.turn.choices:
            self.action_select_choice(event.index)

    def on_session_update_requested(self, event: messages.SessionUpdateRequested) -> None:
        self._update_session(event.update, event.status_message)

    def on_status_reported(self, event: messages.StatusReported) -> None:
        self._notification_bar.set_status(event.status_message)

    def on_save_loaded(self, event: messages.SaveLoaded) -> None:
        with self._report_errors():
            self._session.load_game(event.result)
            self._show_loaded_game(event.status_message or format_load_message("Loaded", self._session))

    @on(messages.AutosaveErrorChanged)
    def _show_autosave_error(self) -> None:
        if autosaver := self._session.saves.autosaver:
            self._notification_bar.set_error("autosave", autosaver.error_message)

    # Live reload

    def action_switch_strategy(self) -> None:
        if self._live_reloader:
            self._session.switch_strategy()
            self._live_reloader.start_migration()
        else:
            self._notification_bar.set_status(
                "Carry and replay are for live edit. Start inkterm with --watch."
            )

    def on_story_file_changed(self, event: messages.StoryFileChanged) -> None:
        self._set_reload_error("story", event.error)

    def on_migration_failed(self, event: messages.MigrationFailed) -> None:
        self._set_reload_error("migration", event.error)
        self.refresh_from_session()

    def on_migration_completed(self, event: messages.MigrationCompleted) -> None:
        session = self._session
        if event.result.source is session.last_played_snapshot and event.strategy == session.strategy:
            self._set_reload_error("migration", None)
            with self._transcript.preserve_scroll_position():
                session.reload_game(event.result)
                self._show_loaded_game(format_reload_message(session), auto_open_report=False)
        elif self._live_reloader:
            # The result is stale: applying it would discard a turn or a strategy switch made meanwhile.
            self._live_reloader.start_migration()

    def _set_reload_error(self, source: str, error: InkError | None) -> None:
        if error:
            self._notification_bar.set_status("")
        self._notification_bar.set_error(
            source, f"Still playing the last good version.\n{error}" if error else None
        )
