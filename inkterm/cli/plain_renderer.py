"""Prints the turns of a session for plain play. Story text goes to stdout, and messages to stderr."""

from collections.abc import Iterator

from inkterm.cli.console import print_stderr, print_stdout
from inkterm.formatting import format_count
from inkterm.game.exploration import ChoiceState
from inkterm.reading.markup import strip_markup
from inkterm.reading.model import ParagraphKind
from inkterm.reading.paragraphs import describe_action, format_tags, iter_story_paragraphs
from inkterm.reading.transcript import render_text
from inkterm.runtime.turn import Restart, Turn
from inkterm.session.session import Session

_MARKS_BY_STATE = {
    ChoiceState.TAKEN_ELSEWHERE: "tried at another turn",
    ChoiceState.TAKEN: "tried",
    ChoiceState.EXHAUSTED: "fully explored",
}


class PlainRenderer:
    def __init__(self, session: Session, *, is_interactive: bool) -> None:
        self.shows_tags = False
        self._session = session
        self._is_interactive = is_interactive

    @property
    def _shows_marks(self) -> bool:
        return self._is_interactive and self._session.preferences.show_marks

    def print_status_and_turn(self, status_message: str) -> None:
        report = self._session.report
        if status_message:
            print_stderr(status_message)
        if report:
            print_stderr(str(report) if report.needs_review else "Type /report for the details.")
        self.print_turn()

    def print_turn(self, *, includes_ending: bool = False) -> None:
        """Print the marked turn. If `includes_ending`, first print one whose RESTART tag led to it."""
        session, turn = self._session, self._session.game.turn
        for displayed_turn in session.displayed_turns if includes_ending else [turn]:
            self._print_turn_text(displayed_turn)
        labels = [*self._iter_choice_labels(), *session.offered_knots]
        if session.offered_knots:
            cause = (
                "The flow has stopped" if turn.number else "Nothing at the top of the story leads to a knot"
            )
            print_stderr(f"{cause}. Enter a knot by its number:")
        if labels:
            print_stdout()
        for number, label in enumerate(labels, 1):
            print_stdout(f"{number}: {label}")
        if session.later_turn_count:
            later_turns = format_count(session.later_turn_count, "later turn")
            print_stderr(f"Turn {turn.number}. A new choice keeps {later_turns} as a branch.")
        elif not labels and self._is_interactive:
            print_stderr(f"{'' if turn.error else 'The end. '}Type /back, /restart or /quit.")

    def _print_turn_text(self, turn: Turn) -> None:
        dialect = self._session.game.story.dialect
        if turn.number:
            print_stdout()
        if isinstance(turn.action, Restart):
            print_stdout(f"({describe_action(turn)})")
        paragraphs = list(iter_story_paragraphs(turn, dialect, show_tags=self.shows_tags))
        is_unread = self._session.read_memory.is_paragraph_unread
        # A first playthrough has no marks: a screen reader would announce one on every line.
        has_read_text = self._shows_marks and any(
            paragraph.kind is ParagraphKind.TEXT and not is_unread(paragraph) for paragraph in paragraphs
        )
        if has_read_text and not any(map(is_unread, paragraphs)):
            print_stdout("(Read before)")
        for paragraph in paragraphs:
            prefix = "(new) " if has_read_text and is_unread(paragraph) else ""
            print_stdout("" if paragraph.kind is ParagraphKind.CLEAR else prefix + render_text(paragraph))
        for warning in turn.warnings:
            print_stderr(warning)
        if turn.error:
            print_stderr(turn.error)

    def print_links(self) -> None:
        game = self._session.game
        paragraphs = iter_story_paragraphs(game.turn, game.story.dialect)
        links = [
            (text, link) for paragraph in paragraphs for text, link in paragraph.links if not link.is_choice
        ]
        for text, link in links:
            print_stdout(f"{text}: {link.target}")
        if not links:
            print_stderr("This turn has no links.")

    def _iter_choice_labels(self) -> Iterator[str]:
        session = self._session
        states = session.get_choice_states() if self._shows_marks else None
        for index, choice in enumerate(session.game.turn.choices):
            tags = f" {format_tags(choice.tags)}" if self.shows_tags and choice.tags else ""
            mark = _MARKS_BY_STATE.get(states[index]) if states else None
            if index == session.taken_choice_index:
                mark = f"taken, {mark}" if states and states[index] is ChoiceState.EXHAUSTED else "taken"
            elif session.is_choice_disabled(index):
                mark = "unavailable"
            suffix = f" ({mark})" if mark else ""
            yield f"{strip_markup(choice.text, session.game.story.dialect)}{tags}{suffix}"
