"""The full-width bars of the play screen: title, notifications, search and keys."""

from dataclasses import dataclass
from typing import ClassVar

from rich.cells import cell_len
from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.style import Style
from textual.widget import Widget

from inkterm.reading.cleaning import clean, to_single_line
from inkterm.reading.paragraphs import get_story_tag, get_story_title
from inkterm.reading.search import SearchMatch, find_next_match
from inkterm.session.session import Session, format_marker_position
from inkterm.ui.widgets.choice_list import ChoiceList
from inkterm.ui.widgets.text import TextInput, TextLabel, fit_to_width
from inkterm.ui.widgets.transcript_view import TranscriptView


class TitleBar(Widget):
    """Shows the story's title and author, the live reload strategy, the runner and the marker position."""

    ALLOW_SELECT = False

    def __init__(self, session: Session, *, is_watching: bool) -> None:
        super().__init__()
        self._session = session
        self._is_watching = is_watching

    def render(self) -> Content:
        game, session = self._session.game, self._session
        status_fields = (
            f"watching: {session.strategy}" if self._is_watching else "",
            to_single_line(game.turn.runner)[:20] if len(game.runners) > 1 else "",
            format_marker_position(session),
        )
        status = "  " + " · ".join(filter(None, status_fields))
        title, author = get_story_title(game.story), get_story_tag(game.story, "author")
        heading = fit_to_width(
            f"{title}  by {author}" if author else title, self.size.width - cell_len(status)
        )
        return Content.assemble((heading[: len(title)], "bold"), (heading[len(title) :], "dim"), status)


class KeyBar(Widget):
    """Shows the main keys, each clickable. Textual's `Footer` remounts its keys at each focus change."""

    ALLOW_SELECT = False

    def on_mount(self) -> None:
        self.auto_links = False
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Content:
        bindings_by_action: dict[str, Binding] = {}
        for active in self.screen.active_bindings.values():
            if active.binding.show:
                bindings_by_action.setdefault(active.binding.action, active.binding)
        keys = Content("  ").join(map(self._render_binding, bindings_by_action.values()))
        palette = self._render_binding(Binding("ctrl+p", "", "Commands"))
        gap = self.size.width - keys.cell_length - palette.cell_length
        return Content.assemble(keys, " " * gap, palette) if gap > 1 else keys

    def on_click(self, event: events.Click) -> None:
        if key := event.style.meta.get("key"):
            self.app.simulate_key(key)

    def _render_binding(self, binding: Binding) -> Content:
        label = Content.assemble(
            (self.app.get_key_display(binding), "bold $footer-key-foreground"), " ", binding.description
        )
        return label.stylize(Style.from_meta({"key": binding.key}))


class NotificationBar(TextLabel):
    """Shows one transient status message and any persistent errors. Hidden when it has neither."""

    def __init__(self) -> None:
        super().__init__(markup=False)
        self.display = False
        self._status = Content()
        self._errors_by_source: dict[str, str] = {}

    def set_status(self, status_message: str, *, is_warning: bool = False) -> None:
        """Replace the status message. An empty `status_message` clears it."""
        if status_message or self._status:
            self._status = Content.styled(clean(status_message), "$text-warning" if is_warning else "")
            self._update_lines()

    def set_error(self, source: str, error_message: str | None) -> None:
        """Replace the persistent error of `source`. An `error_message` of None clears it."""
        self._errors_by_source[source] = clean(error_message or "")
        self._update_lines()

    def _update_lines(self) -> None:
        errors = (Content.styled(message, "$text-error") for message in self._errors_by_source.values())
        lines = [line for line in (self._status, *errors) if line]
        self.update(Content("\n").join(lines))
        self.display = bool(lines)


class SearchBar(TextInput):
    """Searches the text of all turns, and highlights the query in the transcript while open."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,up", "find_match(True)", "Earlier"),
        Binding("down", "find_match(False)", "Later"),
        Binding("escape", "close_search", "Close"),
    ]

    @dataclass
    class SearchCompleted(Message):
        query: str
        match: SearchMatch | None

    def __init__(self, session: Session, transcript: TranscriptView) -> None:
        super().__init__(placeholder="Search the story so far")
        self.display = False
        self._session = session
        self._transcript = transcript

    def open_search(self) -> None:
        self.display = True
        self._highlight_query(self.value)
        self.screen.set_focus(self)

    def action_close_search(self) -> None:
        self.screen.query_one(ChoiceList).focus()

    def on_blur(self) -> None:
        if self.app.app_focus:
            self.display = False
            self._highlight_query("")

    def on_input_changed(self) -> None:
        self._transcript.current_match = None
        self._highlight_query(self.value if self.display else "")

    def action_find_match(self, backwards: bool) -> None:
        if not self.value:
            self.open_search()
            return
        game, transcript = self._session.game, self._transcript
        start = transcript.current_match or SearchMatch(game.marked_turn, 2**31 if backwards else -1, 0)
        match = find_next_match(
            game.turns,
            self.value,
            start,
            backwards=backwards,
            show_tags=transcript.show_tags,
            dialect=game.story.dialect,
        )
        self.post_message(self.SearchCompleted(self.value, match))

    def _highlight_query(self, query: str) -> None:
        self._transcript.search_query = query
        self._transcript.refresh_rows()
