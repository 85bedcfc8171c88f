"""The story pane: the transcript view, a divider with a status, and the choice list."""

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.content import Content
from textual.widget import Widget

from inkterm.session.session import Session
from inkterm.ui.keymap import DIGIT_BINDINGS
from inkterm.ui.pictures.graphics import TerminalGraphics
from inkterm.ui.widgets.choice_list import ChoiceList
from inkterm.ui.widgets.transcript_view import TranscriptView
from inkterm.ui.widgets.virtual_list import ROWS_PER_WHEEL_STEP

_DIVIDER_HEIGHT = 2
_PICTURE_HINT = " enlarge: p "


class Divider(Widget):
    """A horizontal rule with the marked turn's status and the transcript's overflow indicator."""

    ALLOW_SELECT = False

    def __init__(self, session: Session, transcript: TranscriptView) -> None:
        super().__init__()
        self._session = session
        self._transcript = transcript
        transcript.on_indicators_changed = self.refresh

    def _format_status(self) -> str:
        turn = self._session.game.turn
        if self._session.offered_knots:
            return "The flow has stopped. Enter a knot"
        if self._session.later_turn_count and turn.choices:
            return "Another choice starts a branch"
        if len(turn.choices) > len(DIGIT_BINDINGS):
            return f"0 picks from all {len(turn.choices):,} choices"
        if turn.error:
            return "The story has stopped"
        return "" if turn.choices or self._transcript.has_overflow else "The end"

    def render(self) -> Content:
        if status := self._format_status():
            status = f" {status} "
        indicator = " ↓ more: space " if self._transcript.has_overflow else ""
        if cell_len(status + indicator) + 4 > self.size.width:
            indicator = indicator[:3]
        if (
            self._transcript.has_picture
            and cell_len(status + indicator + _PICTURE_HINT) + 4 <= self.size.width
        ):
            indicator = _PICTURE_HINT + indicator
        rule = "─" * (self.size.width - cell_len(status + indicator) - 3)
        return Content.assemble("──", (status, "$text-warning"), rule, (indicator, "bold $text-primary"), "─")

    def on_click(self) -> None:
        self._transcript.scroll_by_pages(1)


class StoryPane(Widget):
    def __init__(self, session: Session, graphics: TerminalGraphics) -> None:
        super().__init__()
        self.choice_list = ChoiceList(session)
        self.transcript = TranscriptView(session, graphics, self._get_transcript_height)
        self._divider = Divider(session, self.transcript)

    def compose(self) -> ComposeResult:
        yield self.transcript
        yield self._divider
        yield self.choice_list

    def refresh_from_session(self) -> None:
        self.choice_list.refresh_from_session(self.transcript.show_tags)
        self.transcript.refresh_from_session()
        self._divider.refresh()

    def on_resize(self) -> None:
        # Textual caches layouts by size, and would skip `get_content_height` at a previously used size.
        self.choice_list.refresh(layout=True)
        self.transcript.refresh(layout=True)

    def on_mouse_scroll_up(self) -> None:
        self.transcript.scroll_by_rows(-ROWS_PER_WHEEL_STEP)

    def on_mouse_scroll_down(self) -> None:
        self.transcript.scroll_by_rows(ROWS_PER_WHEEL_STEP)

    def _get_transcript_height(self, width: int, container_height: int) -> int:
        return container_height - _DIVIDER_HEIGHT - self.choice_list.measure_height(width, container_height)
