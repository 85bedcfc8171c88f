"""The sidebar, which controls the visibility of the rewind and variables panes."""

from textual.app import ComposeResult
from textual.widget import Widget

from inkterm.session.session import Session
from inkterm.ui.widgets.rewind_pane import RewindPane
from inkterm.ui.widgets.variables_pane import VariablesPane

_MIN_SCREEN_WIDTH = 60


class Sidebar(Widget):
    """Contains both panes. Below `_MIN_SCREEN_WIDTH` columns it is hidden until a pane is toggled."""

    def __init__(self, session: Session, *, is_watching: bool) -> None:
        super().__init__()
        self._preferences = preferences = session.preferences
        self.rewind_pane = RewindPane(session)
        self.variables_pane = VariablesPane(session)
        self.rewind_pane.display = preferences.show_rewind
        self.variables_pane.display = preferences.show_variables or is_watching
        self._was_toggled = False

    def compose(self) -> ComposeResult:
        yield self.rewind_pane
        yield self.variables_pane

    def refresh_from_session(self) -> None:
        can_display = self._was_toggled or self.app.size.width >= _MIN_SCREEN_WIDTH
        self.display = can_display and (self.rewind_pane.display or self.variables_pane.display)
        self.rewind_pane.show_values = self.variables_pane.display
        for pane in (self.rewind_pane, self.variables_pane):
            if pane.display:
                pane.refresh_from_session()

    def is_pane_visible(self, pane: Widget) -> bool:
        return self.display and pane.display

    def toggle_pane(self, pane: Widget) -> None:
        pane.display = not self.is_pane_visible(pane)
        if pane is self.rewind_pane:
            self._preferences.show_rewind = pane.display
        else:
            self._preferences.show_variables = pane.display
        self._preferences.write_file()
        self._was_toggled = True
        self.refresh_from_session()
