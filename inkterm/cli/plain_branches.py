"""The commands of plain play for branches and endings. Both are numbered from 1, in the order listed."""

from collections.abc import Sequence

from inkterm.cli.console import parse_count, print_stderr, print_stdout
from inkterm.errors import InkError
from inkterm.game.turn_tree import Branch
from inkterm.reading.paragraphs import describe_value
from inkterm.session.branches import describe_branch
from inkterm.session.save_descriptions import format_local_time
from inkterm.session.session import Session


def print_branches(session: Session) -> None:
    for number, branch in enumerate(session.game.branches, 1):
        print_stdout(f"{number}: {'; '.join(filter(None, describe_branch(session.game, branch)))}")
    print_stderr("Type /branch and a number to switch to it.")


def _select_branch(session: Session, text: str) -> Branch:
    """Return the branch whose number or name is `text`."""
    branches = session.game.branches
    named_branches = [branch for branch in branches if text and branch.name.casefold() == text.casefold()]
    if named_branches and not 1 <= parse_count(text) <= len(branches):
        return named_branches[0]
    return _select_item(branches, text, "a branch", "/branches")


def switch_branch(session: Session, argument: str) -> None:
    session.switch_branch(_select_branch(session, argument).id)


def go_to_untried_choice(session: Session, _argument: str) -> None:
    index = session.go_to_untried_choice()
    print_stderr(f"Choice {index + 1} of turn {session.game.marked_turn:,} has not been tried.")


def rename_branch(session: Session, argument: str) -> None:
    number_text, _, name = argument.partition(" ")
    session.rename_branch(_select_branch(session, number_text).id, name)
    print_stderr(f"Branch {number_text} " + (f"is named {name.strip()}." if name else "has no name."))


def delete_branch(session: Session, argument: str, *, is_confirmed: bool) -> None:
    branch = _select_branch(session, argument)
    if not is_confirmed and not branch.is_active:
        name, details, _ = describe_branch(session.game, branch)
        raise InkError(f"Deleting {name} ({details}) cannot be undone. To confirm, type: /delete! {argument}")
    session.delete_branch(branch.id)
    print_stderr("The branch is deleted. Type /branches for the new numbers.")


def print_comparison(session: Session, argument: str) -> None:
    first_text, _, second_text = argument.partition(" ")
    first, second = _select_branch(session, first_text), _select_branch(session, second_text.strip())
    fork_turn, variables = session.game.compare_branches(first.id, second.id)
    print_stdout(f"The branches part after turn {fork_turn:,}.")
    for name, (first_value, second_value) in variables.items():
        print_stdout(f"{name}: {describe_value(first_value)} against {describe_value(second_value)}")
    if not variables:
        print_stdout("No variable differs.")


def print_endings(session: Session) -> None:
    endings = session.list_endings()
    for number, (last_lines, reached_at) in enumerate(endings, 1):
        time_prefix = f"{format_local_time(reached_at)}; " if reached_at else ""
        print_stdout(f"{number}: {time_prefix}{' '.join(last_lines)}")
    print_stderr("Type /ending and a number to open it." if endings else "No ending has been found yet.")


def open_ending(session: Session, argument: str) -> None:
    previous_game = session.game
    session.open_ending(_select_item(session.list_endings(), argument, "an ending", "/endings"))
    if session.game is not previous_game:
        print_stderr("This ending is from another game, which is now loaded. /load lists the previous one.")


def _select_item[T](items: Sequence[T], text: str, noun: str, list_command: str) -> T:
    if not 1 <= (number := parse_count(text)) <= len(items):
        remedy = f"{list_command} lists them, from 1 to {len(items)}." if items else "There is none yet."
        raise InkError(f"Expected the number of {noun}, got {text[:40]!r}. {remedy}")
    return items[number - 1]
