"""Migrates one of inkle's saves by the exported plan, then plays it on to its choices and reports."""

from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from inkterm.analysis.elements import TokenKind
from inkterm.analysis.outline import Outline
from inkterm.errors import ErrorCode, InkError
from inkterm.game import Game
from inkterm.migration.element_findings import (
    describe_element_change,
    describe_new_element,
    describe_retained_variable,
)
from inkterm.migration.export.loader import LoadedState, PlanLoader
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.plan import get_plan
from inkterm.migration.report import Finding, Report, create_report
from inkterm.migration.rule_findings import (
    describe_inferred_conversion,
    describe_redirect,
    describe_rule_value,
    iter_unapplied_rules,
)
from inkterm.runtime.declarations import compute_initial_values
from inkterm.runtime.recorded_externals import create_replay_externals
from inkterm.runtime.turn import Externals
from inkterm.saves.inkle.schema import decode_global_values, parse_save, translate_flow_name
from inkterm.saves.snapshot import Snapshot
from inkterm.values.types import format_literal


class Playback(NamedTuple):
    state_json: str
    """The migrated state. It is in mid-turn if the save was."""
    game: Game
    report: Report


def play_migrated_state(
    snapshot: Snapshot, alignment: Alignment, externals: Externals, *, plays_on: bool = True
) -> Playback:
    """Migrate `snapshot.inkle_state`. The host is not called again for results that `snapshot` has.

    If `plays_on` is false, the game only serves the report: the rest of the turn is left to the host.
    """
    assert snapshot.inkle_state
    story = alignment.new.story
    results = tuple(result for turn in snapshot.turns for result in turn.metadata.external_results)
    # The host's function decides a changed choice, so an ink fallback must not be written into its save.
    host_externals = (
        externals if plays_on else dict.fromkeys(_iter_external_names(alignment.new), _reject_call)
    )
    loaded = PlanLoader([alignment]).migrate_state(snapshot.inkle_state, externals=host_externals)
    new_snapshot = Snapshot.from_inkle_json(
        loaded.state_json, story, create_replay_externals(results, externals)
    )
    findings = [
        *loaded.findings,
        *_describe_variables(snapshot, loaded, alignment),
        *_describe_positions(snapshot, loaded, alignment),
        *iter_unapplied_rules(alignment),
        *_describe_diagnostics(new_snapshot, plays_on=plays_on),
    ]
    game = Game.from_snapshot(story, new_snapshot, externals)
    report = create_report("carry", game, 0, findings)
    return Playback(loaded.state_json, game, report)


def _iter_external_names(outline: Outline) -> Iterator[str]:
    return (
        token.value for token in outline.root.iter_subtree_tokens() if token.kind is TokenKind.EXTERNAL_CALL
    )


def _reject_call(*_: object) -> NoReturn:
    raise InkError("Only the game can call this function.")


def _describe_variables(snapshot: Snapshot, loaded: LoadedState, alignment: Alignment) -> Iterator[Finding]:
    """Yield what became of each global, before the rest of the turn. None of it needs review."""
    initial_values = alignment.new.story.get_cached(compute_initial_values)
    values = dict(initial_values) | decode_global_values(
        parse_save(loaded.state_json, "The save"), "The save"
    )
    plan, assigned_names = get_plan(alignment), alignment.upgrade.assigned_names
    for name, new in alignment.new.variables.items():
        old, literal = alignment.new_to_old.get(new), format_literal(values[name])
        if name in assigned_names:
            yield describe_rule_value(alignment, name, values[name])
        elif old is None:
            yield describe_new_element(alignment, new, "defaulted", f"is new, and is {literal}")
        elif conversion := describe_inferred_conversion(alignment, old):
            yield conversion
        elif plan.needs_conversion(old.label, snapshot.variables[old.label]):
            yield describe_new_element(alignment, new, "renamed", f"has another type now, and is {literal}")
        elif old.label in plan.tuning_variables and literal != format_literal(snapshot.variables[old.label]):
            yield describe_new_element(
                alignment, new, "defaulted", f"was never assigned, and is now {literal}"
            )
        else:
            changes = [*describe_element_change(alignment, old, affects_save=False)]
            yield from changes or [describe_retained_variable(old.label, name)]
    for old in alignment.old.variables.values():
        yield from (
            () if old in alignment.old_to_new else describe_element_change(alignment, old, affects_save=False)
        )


def _describe_positions(snapshot: Snapshot, loaded: LoadedState, alignment: Alignment) -> Iterator[Finding]:
    """Yield the redirects, and what became of the visited elements and the choices."""
    for runner, turn in snapshot.runners.items():
        if target := loaded.redirect_targets.get(translate_flow_name(runner)):
            yield describe_redirect(alignment, turn.place, target)
    paths = [*snapshot.visit_counts]
    for turn in snapshot.turns:
        paths += turn.place, *(choice.choice_point_path for choice in turn.choices)
    for element in filter(None, map(alignment.old.elements_by_path.get, paths)):
        if element.label:
            yield from describe_element_change(alignment, element, affects_save=False)


def _describe_diagnostics(new_snapshot: Snapshot, *, plays_on: bool) -> Iterator[Finding]:
    for diagnostic in (diagnostic for turn in new_snapshot.turns for diagnostic in turn.diagnostics):
        if diagnostic.is_error:
            message = f"The rest of the turn fails in the new story. {diagnostic}"
            yield Finding("lost", "error", message, needs_review=True, diagnostic=diagnostic)
        elif plays_on and diagnostic.code is ErrorCode.UNBOUND_EXTERNAL:
            message = f"The save was played on to its choices. {diagnostic}"
            yield Finding("guessed", "save", message, needs_review=True, diagnostic=diagnostic)
