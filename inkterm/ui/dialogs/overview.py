"""The overview of the turn tree, where branches are opened, named, deleted and compared."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from inkterm.errors import InkError
from inkterm.formatting import format_count, truncate_text
from inkterm.game.tree_queries import OverviewRow, build_overview, get_last_lines
from inkterm.game.turn_tree import Branch
from inkterm.reading.cleaning import to_single_line
from inkterm.reading.markup import strip_markup
from inkterm.reading.paragraphs import describe_action
from inkterm.saves.nodes import Node
from inkterm.session.session import Session
from inkterm.story import Dialect
from inkterm.ui.dialogs.basic import ConfirmDialog, Dialog, HintLabel, PromptDialog, TextDialog
from inkterm.ui.dialogs.comparison import ComparedBranch, build_comparison_text
from inkterm.ui.dialogs.overview_layout import GraphRow, layout_overview
from inkterm.ui.widgets.text import TextLabel, fit_to_width
from inkterm.ui.widgets.virtual_list import VirtualList

_KEY_HINT = "enter open · n name · d delete · c compare · m mark · ← → forks · tab names"
_MAX_NAME_LENGTH = 24
_MAX_PREVIEW_LENGTH = 600


class OverviewList(VirtualList):
    """Has one row per run of turns without a fork."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.rows: list[GraphRow] = []
        self.current_index = 0
        """The row that contains the marked turn."""
        self.marked_node: Node | None = None
        """The last node of the row with which others are compared, in place of the active branch."""
        self._session = session

    @property
    def selected_run(self) -> OverviewRow:
        return self.rows[self.cursor_index or 0].run

    def rebuild_rows(self) -> None:
        game = self._session.game
        self.rows, marked_turn = layout_overview(build_overview(game.tree)), game.marked_turn
        self.current_index = next(
            index
            for index, row in enumerate(self.rows)
            if row.run.is_active and row.run.last.number >= marked_turn
        )
        if self.marked_node not in game.tree:
            self.marked_node = None
        self.update_items(
            len(self.rows), self.current_index if self.cursor_index is None else self.cursor_index
        )

    def render_item_row(self, index: int, row_offset: int, width: int, style: Style) -> Iterable[Segment]:
        run, guides, _ = self.rows[index]
        muted_style, accent_style = self.get_item_style(style, "muted"), self.get_item_style(style, "accent")
        name = run.branch and truncate_text(to_single_line(run.branch.name), _MAX_NAME_LENGTH)
        labels = (
            name and f"“{name}”",
            run.last is self.marked_node and "marked",
            "error" if run.last.turn.error else run.last.is_ending and "ending",
            index == self.current_index and "you are here",
        )
        label_text = "".join(f" · {label}" for label in labels if label)
        turn_range = f" {run.first.number:,}" + ("" if run.first is run.last else f"-{run.last.number:,}")
        text_width = width - len(guides + turn_range) - 5
        action = describe_action(run.first.turn, self._session.game.story.dialect)
        action = fit_to_width(
            action, min(cell_len(action), max(text_width - cell_len(label_text), text_width // 3))
        )
        yield Segment(f"{self.get_cursor_indicator(index)} ", accent_style)
        yield Segment(guides, muted_style)
        yield Segment("● ", accent_style) if run.is_active else Segment("○ ", muted_style)
        yield Segment(action, style)
        yield Segment(fit_to_width(label_text, text_width - cell_len(action)), accent_style)
        yield Segment(turn_range, muted_style)


class OverviewDialog(Dialog[Node]):
    """Returns the node to move the marker to."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("T,q", "close_dialog"),
        Binding("left", "select_parent"),
        Binding("right", "select_next_sibling"),
        Binding("home", "select_row(0)"),
        Binding("end", "select_row(-1)"),
        Binding("tab", "select_named_branch"),
        Binding("n", "rename_branch"),
        Binding("d,delete", "delete_branch"),
        Binding("m", "toggle_mark"),
        Binding("c", "compare_branches"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(_format_heading(session))
        self._session = session
        self._list = OverviewList(session)
        self._list.on_cursor_moved = self._show_selected_run
        self._preview = TextLabel(classes="preview")
        self._hint_label = HintLabel(_KEY_HINT)
        self._list.rebuild_rows()
        self._list.center_cursor(self.app.size.height)
        self._show_selected_run()

    def compose_body(self) -> ComposeResult:
        yield from (self._list, self._preview, self._hint_label)

    def on_key(self) -> None:
        """Rebuild the rows before the key's action, if a reload has replaced the game."""
        if self._list.selected_run.last not in self._session.game.tree:
            self._rebuild_rows()

    def on_virtual_list_selected(self) -> None:
        self.action_close_dialog(self._list.selected_run.last)

    def action_select_row(self, index: int) -> None:
        self._list.set_cursor(index % len(self._list.rows))

    def action_select_parent(self) -> None:
        self._list.set_cursor(self._list.rows[self._list.cursor_index or 0].parent_index)

    def action_select_next_sibling(self) -> None:
        parent = self._list.selected_run.first.parent
        self._select_next_row(lambda run: run.first.parent is parent)

    def action_select_named_branch(self) -> None:
        if not self._select_next_row(lambda run: bool(run.branch and run.branch.name)):
            self._hint_label.show_error(InkError("No branch has a name yet. n names one."))

    def action_rename_branch(self) -> None:
        if not (branch := self._get_selected_branch()):
            return

        def rename_branch(name: str) -> str:
            self._session.rename_branch(branch.id, name)
            return name

        dialog = PromptDialog("Name the branch", "An empty name removes it.", rename_branch, branch.name)
        self.app.push_screen(dialog, lambda _: self._rebuild_rows())

    def action_delete_branch(self) -> None:
        if not (branch := self._get_selected_branch()):
            return
        run = self._list.selected_run
        if branch.is_active:
            self._hint_label.show_error(InkError("You are on this branch. Open another one first."))
            return

        def handle_confirmation(is_confirmed: bool | None) -> None:
            try:
                if is_confirmed:
                    self._session.delete_branch(branch.id)
                    self._rebuild_rows()
            except InkError as error:
                self._hint_label.show_error(error)

        # After a cut, the run starts on the active branch, whose turns stay.
        first_number = self._session.game.last_turn + 1 if run.is_active else run.first.number
        turn_count = format_count(run.last.number - first_number + 1, "turn")
        warning = (
            f"“{self._describe_run(run)}”: {turn_count} from turn {first_number:,} will be gone for good."
        )
        self.app.push_screen(ConfirmDialog("Delete", warning), handle_confirmation)

    def action_toggle_mark(self) -> None:
        node = self._list.selected_run.last
        self._list.marked_node = None if node is self._list.marked_node else node
        self._list.refresh()
        if self._list.marked_node:
            self._hint_label.show_text("Select another row, and c compares it with this one.")

    def action_compare_branches(self) -> None:
        game, run = self._session.game, self._list.selected_run
        base = ComparedBranch("The current branch", game.tree.head)
        for row in self._list.rows:
            if row.run.last is self._list.marked_node:
                base = ComparedBranch(self._describe_run(row.run), row.run.last)
        if base.last_node is run.last:
            self._hint_label.show_error(InkError("Select another row to compare with this one."))
            return
        text = build_comparison_text(
            base, ComparedBranch(self._describe_run(run), run.last), game.story.dialect
        )
        self.app.push_screen(TextDialog("Comparison", text))

    def _select_next_row(self, is_match: Callable[[OverviewRow], bool]) -> bool:
        """Move the cursor to the next row that matches, with wraparound. Return False if none does."""
        rows, start = self._list.rows, (self._list.cursor_index or 0) + 1
        for index in chain(range(start, len(rows)), range(start)):
            if is_match(rows[index].run):
                self._list.set_cursor(index)
                return True
        return False

    def _get_selected_branch(self) -> Branch | None:
        if not (branch := self._list.selected_run.branch):
            self._hint_label.show_error(
                InkError("Several branches share this row. Select the last row of one.")
            )
        return branch

    def _describe_run(self, run: OverviewRow) -> str:
        name = to_single_line(run.branch.name) if run.branch else ""
        return name or describe_action(run.first.turn, self._session.game.story.dialect)

    def _rebuild_rows(self) -> None:
        self._list.rebuild_rows()
        self.query_one(".box").border_title = Content(_format_heading(self._session))
        self._show_selected_run()

    def _show_selected_run(self) -> None:
        node, dialect = self._list.selected_run.last, self._session.game.story.dialect
        self._preview.update(Content(_format_preview(node, dialect)), layout=False)
        self._hint_label.show_text(_KEY_HINT)


def _format_heading(session: Session) -> str:
    tree = session.game.tree
    branches = "1 branch" if tree.branch_count == 1 else f"{tree.branch_count:,} branches"
    return f"{branches}, {format_count(tree.node_count, 'turn')}"


def _format_preview(node: Node, dialect: Dialect) -> str:
    lines = get_last_lines(node)
    last_line = strip_markup(lines[-1].text, dialect) if lines else ""
    return f"Turn {node.number:,}: {to_single_line(last_line[:_MAX_PREVIEW_LENGTH])}"
