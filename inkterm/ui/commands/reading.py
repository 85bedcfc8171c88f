"""The commands for what is on the page, choices, links and pictures, and for the help and the report."""

from collections.abc import Sequence
from typing import Any

from textual.app import App
from textual.content import Content

from inkterm.errors import InkError
from inkterm.reading.cleaning import clean
from inkterm.reading.markup import strip_markup
from inkterm.reading.model import Link, Paragraph
from inkterm.session.session import Session
from inkterm.ui.dialogs.basic import ConfirmDialog, PickerDialog, TextDialog
from inkterm.ui.dialogs.picture_viewer import PictureViewer
from inkterm.ui.help_text import build_help_text
from inkterm.ui.messages import ChoiceRequested, StatusReported, post_to_play_screen
from inkterm.ui.pictures.graphics import TerminalGraphics


async def pick_choice(app: App[Any], session: Session) -> None:
    turn, texts = session.game.turn, _list_choice_texts(session) or session.offered_knots
    labels = [
        f"{index + 1} {text}{' (unavailable)' * session.is_choice_disabled(index)}"
        for index, text in enumerate(texts)
    ]
    if labels and (label := await app.push_screen_wait(PickerDialog("Choose by number or words", labels))):
        post_to_play_screen(app, ChoiceRequested(turn, labels.index(label)))


async def pick_link(app: App[Any], session: Session, paragraphs: Sequence[Paragraph]) -> None:
    links_by_label = {
        f"{text} → {'a choice' if link.is_choice else link.target}": link
        for paragraph in reversed(paragraphs)
        for text, link in paragraph.links
    }
    if not links_by_label:
        raise InkError("There is no link on this page.")
    if label := await app.push_screen_wait(PickerDialog("Links on this page", links_by_label)):
        await follow_link(app, session, links_by_label[label])


async def follow_link(app: App[Any], session: Session, link: Link) -> None:
    """Take the choice that `link` names, or show its whole address and ask before opening it."""
    if link.is_choice:
        texts, target = _list_choice_texts(session), strip_markup(link.target, session.game.story.dialect)
        if target not in texts:
            raise InkError(f"The link selects “{target}”, which is not a choice of this turn.")
        post_to_play_screen(app, ChoiceRequested(session.game.turn, texts.index(target)))
    elif not link.is_openable:
        text = f"{link.target}\n\nOnly http, https and mailto addresses can be opened."
        await app.push_screen_wait(TextDialog("Link", Content(text)))
    elif await app.push_screen_wait(ConfirmDialog("Open in the browser", link.target, "Cancel")):
        app.open_url(link.target)
        post_to_play_screen(app, StatusReported(f"Passed to the browser: {link.target}"))


async def show_pictures(
    app: App[Any],
    session: Session,
    graphics: TerminalGraphics,
    paragraphs: Sequence[Paragraph],
    selected: Paragraph | None,
) -> None:
    """Open the viewer on the pictures among `paragraphs`, at `selected` or else at the last one."""
    pictures = list(dict.fromkeys(paragraph for paragraph in paragraphs if paragraph.picture_sources))
    if not pictures:
        raise InkError("There is no picture on this page.")
    if app.no_color:
        raise InkError("Pictures need color. Unset NO_COLOR to see them.")
    index = pictures.index(selected) if selected in pictures else len(pictures) - 1
    await app.push_screen_wait(PictureViewer(session.game.story, graphics, pictures, index))


async def show_help(app: App[Any], _: Session) -> None:
    await app.push_screen_wait(TextDialog("Keys", build_help_text(app.size.width)).add_class("-fit"))


async def show_report(app: App[Any], session: Session) -> None:
    if session.report:
        app.push_screen(TextDialog("Migration report", Content(clean(str(session.report)))))
    else:
        message = "This game was played on this version of the story, so there is no report."
        post_to_play_screen(app, StatusReported(message))


def _list_choice_texts(session: Session) -> list[str]:
    return [strip_markup(choice.text, session.game.story.dialect) for choice in session.game.turn.choices]
