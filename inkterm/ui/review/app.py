"""Lists the causes of a check, shows each in both versions, writes the accepted rule and checks again."""

import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Footer, Input, OptionList, Static
from textual.worker import get_current_worker

from inkterm.check import Cause, CheckResult
from inkterm.check.descriptions import (
    format_cause_title,
    format_outcome_counts,
    get_missing_version,
    iter_example_fields,
)
from inkterm.check.result import Issue
from inkterm.check.settlement import (
    Decision,
    accept_rules,
    list_decisions,
    parse_edited_rules,
)
from inkterm.errors import InkError
from inkterm.formatting import format_count
from inkterm.migration.rules import Rule, choose_upgrade_version, get_rules_path
from inkterm.reading.cleaning import to_single_line
from inkterm.session.preferences import Preferences
from inkterm.session.save_index import SaveDirectoryIndex
from inkterm.story import Story
from inkterm.ui.review.excerpts import select_excerpts
from inkterm.ui.review.source_pane import SourcePane
from inkterm.ui.themed_app import ThemedApp
from inkterm.ui.widgets.text import TextInput

_FIELD_MARGIN = 10


class _CheckCancelledError(Exception):
    pass


class ReviewApp(ThemedApp):
    """`result` and `new_story` are those of the latest check."""

    TITLE = "inkterm check"
    CSS_PATH = "review.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "#proposals"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "accept_proposal", "Accept"),
        Binding("e", "edit_proposal", "Edit"),
        Binding("n", "move_cause(1)", "Next"),
        Binding("p", "move_cause(-1)", "Previous"),
        Binding("r", "check_again", "Check again"),
        Binding("escape", "close_editor", "Cancel"),
        Binding("q,ctrl+c", "quit", "Quit"),
    ]

    def __init__(
        self, old_story: Story, new_story: Story, result: CheckResult, run_check: Callable[..., CheckResult]
    ) -> None:
        """`run_check(new_story, on_progress=...)` repeats the check that gave `result`."""
        super().__init__(Preferences(SaveDirectoryIndex().root).theme)
        self._old_story, self.new_story, self.result = old_story, new_story, result
        self._run_check = run_check
        self._causes: list[Cause] = []
        self._decisions: list[Decision] = []
        self._is_checking = False
        self._title, self._details, self._status = (
            Static(id=name) for name in ("title", "details", "status")
        )
        self._cause_list = OptionList(id="causes", compact=True)
        self._proposal_list = OptionList(id="proposals")
        self._old_pane, self._new_pane = SourcePane("old", "-"), SourcePane("new", "+")
        self._editor = TextInput()

    def compose(self) -> ComposeResult:
        yield from (self._title, self._cause_list, self._details)
        yield Horizontal(self._old_pane, self._new_pane, id="sources")
        yield from (self._proposal_list, self._editor, self._status, Footer(compact=True))

    def on_mount(self) -> None:
        self._editor.display = False
        self._show_result(self.new_story, self.result, "")

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_details)

    @property
    def _cause(self) -> Cause | None:
        index = self._cause_list.highlighted
        return self._causes[index] if self._causes and index is not None else None

    @property
    def _decision(self) -> Decision | None:
        index = self._proposal_list.highlighted
        return self._decisions[index] if index is not None and index < len(self._decisions) else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        match action:
            case "close_editor":
                return self._editor.display
            case "accept_proposal":
                return (self._decision is not None and not self._is_checking) or None
            case "edit_proposal" | "move_cause":
                return (bool(self._causes) and not self._is_checking) or None
            case "check_again":
                return not self._is_checking or None
        return True

    def _show_result(self, new_story: Story, result: CheckResult, status: str) -> None:
        self.new_story, self.result, self._is_checking = new_story, result, False
        previous_index, previous_cause = self._cause_list.highlighted or 0, self._cause
        self._causes = result.group_causes()
        issues = [cause.issue for cause in self._causes]
        if previous_cause and previous_cause.issue in issues:
            previous_index, status = issues.index(previous_cause.issue), f"This cause remains. {status}"
        heading = format_count(len(self._causes), "cause") if self._causes else "The check passes"
        self._title.update(Content.assemble((f"{heading}. ", "bold"), format_outcome_counts(result)))
        titles = (f"{number}. {format_cause_title(cause)}" for number, cause in enumerate(self._causes, 1))
        self._cause_list.set_options(map(Content, titles))
        self._cause_list.highlighted = min(previous_index, len(self._causes) - 1) if self._causes else None
        self.screen.set_class(not self._causes, "-passing")
        self._show_cause()
        self._show_status(status)

    @on(OptionList.OptionHighlighted, "#causes")
    def _show_cause(self) -> None:
        self.action_close_editor()
        self._show_details()
        self._decisions = []
        if cause := self._cause:
            self._decisions = list_decisions(cause, self._causes)
            self._show_sources(cause.issue)
            self._show_proposals(cause)
        self.refresh_bindings()

    def _show_details(self) -> None:
        if not (cause := self._cause):
            self._details.update(Content("No save needs a decision. Press q to quit."))
            return
        fields = iter_example_fields(cause, self.new_story, self.size.width - _FIELD_MARGIN)
        rows = [Content.assemble((f"{label:<6}", "$text-secondary"), value) for label, value in fields]
        heading = Content.styled(to_single_line(cause.issue.message), "bold")
        self._details.update(Content("\n").join([heading, *rows]))

    def _show_sources(self, issue: Issue) -> None:
        old_excerpt, new_excerpt = select_excerpts(issue, self._old_story, self.new_story)
        self._old_pane.show_excerpt(old_excerpt, new_excerpt)
        self._new_pane.show_excerpt(new_excerpt, old_excerpt)

    def _show_proposals(self, cause: Cause) -> None:
        prompts = [
            Content.assemble(
                (to_single_line(decision.format_line()), "bold"),
                (f"  {to_single_line(decision.effect)}", "italic"),
                f" (sets the story's # version: {version})"
                if (version := get_missing_version(decision.rules, self.new_story))
                else "",
            )
            for decision in self._decisions
        ]
        remedy = to_single_line(cause.issue.remedy) or "Edit the story."
        self._proposal_list.set_options(prompts or [Content(f"{remedy} Then press r, or e to write a rule.")])
        self._proposal_list.highlighted = 0 if prompts else None
        rules_path = get_rules_path(self.new_story)
        title = f"Rule for {rules_path.name}" if prompts and rules_path else "No rule is proposed"
        self._proposal_list.border_title = Content(to_single_line(title))

    def _show_status(self, message: str, *, is_error: bool = False) -> None:
        self._status.update(Content(to_single_line(message)))
        self._status.display = bool(message)
        self._status.set_class(is_error, "-error")

    def action_move_cause(self, offset: int) -> None:
        self._cause_list.highlighted = ((self._cause_list.highlighted or 0) + offset) % len(self._causes)

    @on(OptionList.OptionSelected, "#causes")
    def _focus_proposals(self) -> None:
        self._proposal_list.focus()

    @on(OptionList.OptionSelected, "#proposals")
    def action_accept_proposal(self) -> None:
        if decision := self._decision:
            self._accept_rules(decision.rules, decision.format_line())

    def action_edit_proposal(self) -> None:
        self._editor.value = decision.format_line() if (decision := self._decision) else ""
        self._editor.display, self._editor.select_on_focus = True, False
        self._editor.cursor_position = len(self._editor.value)
        self._editor.focus()
        self._show_status("Enter writes the rule. It can be a rename, set.NAME, redirect.NAME or keep.")

    def action_close_editor(self) -> None:
        if self._editor.display:
            self._editor.display = False
            self._proposal_list.focus()
            self._show_status("")

    @on(Input.Submitted)
    def _accept_edited_rule(self, event: Input.Submitted) -> None:
        proposals = self._cause.issue.proposals if self._cause else ()
        versions = (proposal.version for proposal in proposals if proposal.version)
        version = next(versions, choose_upgrade_version(self._old_story, self.new_story))
        try:
            rules = parse_edited_rules(event.value, version)
        except InkError as error:
            self._show_status(str(error), is_error=True)
        else:
            self._accept_rules(rules, event.value)

    def _accept_rules(self, rules: Sequence[Rule], line: str) -> None:
        if self._is_checking:
            return
        try:
            accept_rules(rules, self._old_story, self.new_story)
        except InkError as error:
            self._show_status(f"Nothing was written. {error}", is_error=True)
        else:
            self.action_check_again(f"Wrote {line}")

    def action_check_again(self, status: str = "Checked again.") -> None:
        self.action_close_editor()
        self._is_checking = True
        self._show_status("Checking...")
        self.refresh_bindings()
        self._check_in_thread(status)

    @work(thread=True)
    def _check_in_thread(self, status: str) -> None:
        def show_progress(checked_count: int, total_count: int) -> None:
            if get_current_worker().is_cancelled:
                raise _CheckCancelledError
            self.call_later(self._show_status, f"Checking... {checked_count:,} of {total_count:,} saves")

        try:
            new_story = Story.from_file(self.new_story.entry_path or "")
            # Starting a process pool needs a real file descriptor, and Textual's replacement has none.
            with redirect_stderr(sys.__stderr__):
                result = self._run_check(new_story, on_progress=show_progress)
        except InkError as error:
            self.call_later(self._show_failure, str(error))
        except _CheckCancelledError:
            pass
        else:
            self.call_later(self._show_result, new_story, result, status)

    def _show_failure(self, message: str) -> None:
        self._is_checking = False
        self._show_status(f"The check could not run. {message}", is_error=True)
        self.refresh_bindings()
