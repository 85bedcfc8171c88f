"""Follows a playthrough in an edited story, by aligning each recorded menu with the menu on offer."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from inkterm.analysis.hosting import Step, get_available_steps
from inkterm.check.playthroughs.file_format import (
    Marker,
    Paragraph,
    Playthrough,
    Row,
    find_action_row,
    normalize_text,
    render_paragraph,
)
from inkterm.check.playthroughs.replayer import Replayer
from inkterm.errors import InkError

_LABEL_WEIGHT, _CONSEQUENCE_WEIGHT, _POSITION_WEIGHT = 0.35, 0.5, 0.15
_CONFIDENT_SCORE, _MIN_SCORE = 0.6, 0.35
_MAX_CANDIDATE_COUNT = 30
_MAX_COMPARED_WORDS = 400
_MAX_SKIPPED_TURNS = 4
_MAX_INSERTED_TURNS, _MAX_SEARCHED_PATHS = 4, 200
_CHOICE_MARKERS = (Marker.CHOICE, Marker.TAKEN_CHOICE)


class Alignment(NamedTuple):
    anchors: list[tuple[int, int]]
    """The index of each paragraph that was followed, and the number of the turn that corresponds to it."""
    lost_row: Row | None
    """The recorded choice or jump that the story no longer has, at the last anchor."""


def follow_playthrough(replayer: Replayer, playthrough: Playthrough) -> Alignment:
    """Play as much of `playthrough` as the story of `replayer` allows."""
    paragraphs, index, anchors = playthrough.paragraphs, 0, list[tuple[int, int]]()
    replayer.start_game(playthrough.seed, paragraphs[0])
    while True:
        rows = paragraphs[index]
        replayer.assign_variables(rows)
        if (action_row := find_action_row(rows)) is None:
            return Alignment([*anchors, (index, replayer.game.last_turn)], None)
        follower = _TurnFollower(replayer, rows, action_row, paragraphs[index + 1])
        if not follower.play_match(_CONFIDENT_SCORE) and not follower.play_inserted_choices():
            if (later_index := _find_offered_paragraph(replayer, paragraphs, index)) is not None:
                index = later_index
                continue
            if not follower.play_match(_MIN_SCORE):
                return Alignment([*anchors, (index, replayer.game.last_turn)], action_row)
        anchors.append((index, replayer.game.last_turn - 1))
        index += 1


class _TurnFollower:
    """Finds the step that corresponds to `action_row`. `expected_rows` recorded what followed it."""

    def __init__(
        self, replayer: Replayer, rows: Paragraph, action_row: Row, expected_rows: Paragraph
    ) -> None:
        self._replayer, self._rows, self._action_row = replayer, rows, action_row
        self._expected_rows = expected_rows
        self._recorded_menu = [row for row in rows if row.marker in _CHOICE_MARKERS]

    def play_match(self, min_score: float) -> bool:
        """Play the step with the recorded label, or else the best that scores `min_score`. Return success."""
        label = self._action_row.text
        if self._action_row.marker is Marker.JUMP:
            if self._try_step(label):
                return True
            labels: dict[Step, str] = {knot: knot for knot in self._replayer.host.knots}
        else:
            labels = _get_choice_labels(self._replayer)
            if same_labels := {step: text for step, text in labels.items() if text == label}:
                labels, min_score = same_labels, 0
            else:
                other_labels = {row.text for row in self._recorded_menu}
                labels = {step: text for step, text in labels.items() if text not in other_labels}
        steps = sorted(labels, key=lambda step: -Indel.normalized_similarity(label, labels[step]))
        if min_score or len(steps) > 1:
            scores = {step: self._score_step(step, labels[step]) for step in steps[:_MAX_CANDIDATE_COUNT]}
            steps = sorted((step for step in scores if scores[step] >= min_score), key=lambda s: -scores[s])
        return bool(steps) and self._try_step(steps[0])

    def play_inserted_choices(self) -> bool:
        """If a new menu is on offer, play the fewest choices that lead to the recorded one, and that."""
        replayer, start = self._replayer, self._replayer.game.last_turn
        labels = _get_choice_labels(replayer)
        if not {row.text for row in self._recorded_menu}.isdisjoint(labels.values()):
            return False
        pending_paths = deque[tuple[Step, ...]]((step,) for step in labels)
        for _ in range(_MAX_SEARCHED_PATHS):
            if not pending_paths:
                break
            for step in (path := pending_paths.popleft()):
                replayer.play_step(step, (), ())
            labels, is_jump = _get_choice_labels(replayer), self._action_row.marker is Marker.JUMP
            if not is_jump and self._action_row.text in labels.values():
                return self.play_match(0)
            if len(path) < _MAX_INSERTED_TURNS:
                pending_paths += ((*path, step) for step in labels)
            replayer.truncate_game(start)
        return False

    def _score_step(self, step: Step, label: str) -> float:
        """Return how well the label, the consequence and the position of `step` match, from 0 to 1."""
        replayer, start = self._replayer, self._replayer.game.last_turn
        position_score = self._score_position(step) if isinstance(step, int) else 0
        if not self._try_step(step):
            return 0
        actual_words = _get_words(render_paragraph(replayer.game.turn, None))
        replayer.truncate_game(start)
        return (
            _LABEL_WEIGHT * Indel.normalized_similarity(self._action_row.text, label)
            + _CONSEQUENCE_WEIGHT * Indel.normalized_similarity(_get_words(self._expected_rows), actual_words)
            + _POSITION_WEIGHT * position_score
        )

    def _score_position(self, index: int) -> float:
        """Return the share that agrees of the index, the previous label and the next label."""
        recorded_index = self._recorded_menu.index(self._action_row)
        recorded_labels = ["", *(row.text for row in self._recorded_menu), ""]
        labels = ["", *(normalize_text(choice.text) for choice in self._replayer.game.turn.choices), ""]
        neighbours = sum(
            recorded_labels[recorded_index + offset] == labels[index + offset] for offset in (0, 2)
        )
        return (neighbours + (index == recorded_index)) / 3

    def _try_step(self, step: Step) -> bool:
        try:
            self._replayer.play_step(step, self._rows, self._expected_rows)
        except InkError:
            return False
        return True


def _find_offered_paragraph(replayer: Replayer, paragraphs: Sequence[Paragraph], index: int) -> int | None:
    """Return the nearest paragraph after `index` whose choice is on offer, as when a menu was removed."""
    labels = _get_choice_labels(replayer).values()
    if any(row.marker in _CHOICE_MARKERS and row.text in labels for row in paragraphs[index]):
        return None
    for later_index in range(index + 1, min(index + 1 + _MAX_SKIPPED_TURNS, len(paragraphs))):
        row = find_action_row(paragraphs[later_index])
        if row and row.marker is Marker.TAKEN_CHOICE and row.text in labels:
            return later_index
    return None


def _get_choice_labels(replayer: Replayer) -> dict[Step, str]:
    turn = replayer.game.turn
    steps = get_available_steps(turn, replayer.host)
    return {step: normalize_text(turn.choices[step].text) for step in steps if isinstance(step, int)}


def _get_words(rows: Iterable[Row]) -> list[str]:
    return [word for row in rows for word in row.text.split()][:_MAX_COMPARED_WORDS]
