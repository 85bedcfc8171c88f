"""The `ValueProgram`: the writer's `set` rules and the inferred conversions, compiled to one ink story."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import msgspec

from inkterm.analysis.elements import ElementKind, StoryElement, Token, TokenKind
from inkterm.analysis.outline import Outline
from inkterm.errors import SourceLocation
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.rules import SetRule, create_rule_error, format_rule, quote_string
from inkterm.story import Story
from inkterm.story_format.container import COUNTS_TURNS, COUNTS_VISITS
from inkterm.story_format.instructions import Command
from inkterm.values.lists import InkList, ListItem
from inkterm.values.types import Value, format_literal

_TAKEN_CALL = re.compile(r'\bTAKEN\s*\(\s*("(?:[^"\\]|\\["\\])*")\s*\)')
_IDENTIFIER_PATH = re.compile(r"\w+(?:\.\w+)*")
_STRING_SYNTAX = re.compile(r'["{}|\\#\n]|//|/\*|->|<-|<>|TAKEN')
_PLAIN_LITERAL = re.compile(r"true|false|-?[0-9]+(\.[0-9]+)?")
_RANDOM_SYNTAX = re.compile(r"RANDOM|\{\s*(~|shuffle)")
_GENERATED_PREFIX = "inkterm_"
_IF_FUNCTION = """\
=== function IF(inkterm_condition, inkterm_if_true, inkterm_if_false)
{inkterm_condition:
  ~ return inkterm_if_true
}
~ return inkterm_if_false"""
_COUNT_FLAGS_BY_TOKEN = {
    Token(TokenKind.OPERATION, Command.READ_COUNT): COUNTS_VISITS,
    Token(TokenKind.OPERATION, Command.TURNS_SINCE): COUNTS_TURNS,
}


class ValueOperation(NamedTuple):
    """Assigns `expression` to the new global `name` if `condition` is empty or true. Both are ink."""

    name: str
    expression: str
    condition: str = ""
    operator: str = "="


class ValueProgram(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    """Set the inputs, run `story_json` once from the top, and read the outputs. A story error is a failure.

    Unless stated otherwise, a table is keyed by the program's own globals and container paths.
    """

    story_json: str
    saved_inputs: dict[str, str]
    """The old global whose saved value it takes, with its list items unmapped."""
    new_inputs: dict[str, str]
    """The global, of the new story only, whose initial value it takes."""
    count_inputs: dict[str, str]
    """The old container whose visit count and last visit it takes."""
    divert_inputs: dict[str, str]
    """By old path: the program path that replaces it in an input."""
    uncounted_paths: frozenset[str]
    """The old choice bodies in `count_inputs` that the old story does not count. Only a path shows them."""
    reads_turn_index: bool
    outputs: dict[str, str]
    """The new global that takes its value."""
    derived_outputs: dict[str, str]
    """The same, but only where the saved path does not show the value."""
    list_items: dict[str, ListItem]
    """By `origin.name`: the new item for each item that an output can contain."""
    divert_outputs: dict[str, str]
    """The new path for a divert target in an output."""
    progress_variable: str
    """The global that holds the number of the statement that is executing."""
    statement_labels: tuple[str, ...]
    """By statement number: the location and text of the rule, for the message of a failure."""

    @cached_property
    def story(self) -> Story:
        return Story.from_json(self.story_json)


def format_constant(value: Value) -> str:
    """Return ink source for `value`, or an empty string if no plain literal denotes it."""
    match value:
        case InkList():
            return f"({', '.join(f'{item.origin}.{item.name}' for item in value.inserted)})"
        case str():
            return "" if _STRING_SYNTAX.search(value) else f'"{value}"'
        case int() | float():
            return literal if _PLAIN_LITERAL.fullmatch(literal := format_literal(value)) else ""
    return ""


def format_count_expression(old: StoryElement) -> str:
    """Return the expression for the saved visit count of `old`."""
    # A save does not store the labels of choices.
    return f"TAKEN({quote_string(old.name)})" if old.kind == ElementKind.CHOICE else old.target_name


def compile_value_program(
    alignment: Alignment,
    list_items: Mapping[str, ListItem],
    conversions: Sequence[ValueOperation],
    derivations: Sequence[ValueOperation],
) -> ValueProgram | None:
    """Return the program for the inferred operations and the `set` rules, or None if there are none.

    `list_items` maps the old items. Raise `MigrationError` for a rule that does not compile.
    """
    if not (conversions or derivations or alignment.upgrade.set_tables):
        return None
    builder = _ProgramBuilder(alignment)
    outputs, derived_outputs = builder.add_operations(conversions), builder.add_operations(derivations)
    outputs |= builder.add_rules()
    return builder.build_program(list_items, outputs, derived_outputs)


class _Statement(NamedTuple):
    lines: list[str]
    label: str
    location: SourceLocation | None


class _ProgramBuilder:
    """Generates the source. Each name in an expression is a global, loaded just before the expression."""

    def __init__(self, alignment: Alignment) -> None:
        self._alignment, self._old, self._new = alignment, alignment.old, alignment.new
        self._statements: list[_Statement] = []
        self._globals: dict[str, None] = {}
        self._progress_variable = self._declare_global()
        self._saved_inputs: dict[str, str] = {}
        """By old name."""
        self._new_inputs: dict[str, str] = {}
        self._results: dict[str, str] = {}
        """By `_get_new_name`: the global with the value that an earlier table assigned."""
        self._mentioned_names: dict[str, _Statement] = {}
        self._names_by_choice: dict[StoryElement, str] = {}
        # Expressions read the saved state, so the old numbers take precedence.
        old_lists, new_lists = self._old.story.list_definitions, self._new.story.list_definitions
        self._list_definitions = {
            origin: {**new_lists.get(origin, {}), **old_lists.get(origin, {})}
            for origin in (*old_lists, *new_lists)
        }

    def add_operations(self, operations: Sequence[ValueOperation]) -> dict[str, str]:
        """Add inferred `operations`, and return the global with the result for each new name."""
        results: dict[str, str] = {}
        for name, expression, condition, operator in operations:
            statement = self._add_statement(f"the conversion of {name}", None)
            if name not in results:
                results[name] = self._declare_global()
                statement.lines.append(f"~ {results[name]} = {self._get_new_global_input(name)}")
            assignment = f"~ {results[name]} {operator} {self._translate_expression(expression, statement)}"
            if condition:
                assignment = f"{{{self._translate_expression(condition, statement)}:\n{assignment}\n}}"
            statement.lines.extend(assignment.split("\n"))
        return results

    def add_rules(self) -> dict[str, str]:
        """Add the `set` rules, and return the global with the result for each new name."""
        unread_rules: dict[str, SetRule] = {}
        for table in self._alignment.upgrade.set_tables:
            results = {}
            for rule in table:
                statement = self._add_statement(format_rule(rule), rule.location)
                result = results[self._get_new_name(rule.name)] = self._declare_global()
                statement.lines.append(
                    f"~ {result} = {self._translate_expression(rule.expression, statement)}"
                )
                for name in _IDENTIFIER_PATH.findall(rule.expression):
                    unread_rules.pop(name, None)
            self._results |= results
            unread_rules |= {rule.name: rule for rule in table}
        for name, rule in unread_rules.items():
            is_removed = name in self._old.variables and rule not in self._alignment.upgrade.set_tables[-1]
            if self._get_new_name(name) not in self._new.variables and not (
                is_removed or self._alignment.upgrade.is_renamed_by_rule(name)
            ):
                raise create_rule_error(
                    rule.location,
                    f"the story has no global variable {name!r} to set. Correct the name or, if a later"
                    f" version removed it, add variable.{name} = false.",
                )
        return {name: result for name, result in self._results.items() if name in self._new.variables}

    def _add_statement(self, label: str, location: SourceLocation | None) -> _Statement:
        statement = _Statement([f"~ {self._progress_variable} = {len(self._statements)}"], label, location)
        self._statements.append(statement)
        return statement

    def _declare_global(self, name: str = "") -> str:
        name = name or f"{_GENERATED_PREFIX}{len(self._globals)}"
        self._globals[name] = None
        return name

    def _get_new_name(self, name: str) -> str:
        """Return the name in the new story of the variable that a rule calls `name`, or else `name`."""
        new_name = self._alignment.upgrade.follow_renames(ElementKind.VARIABLE, name) or name
        if new_name in self._new.variables or name not in self._old.variables:
            return new_name
        new = self._alignment.old_to_new.get(self._old.variables[name])
        return new.label if new else name

    def _get_input(self, inputs: dict[str, str], name: str) -> str:
        if name not in inputs:
            inputs[name] = self._declare_global()
        return inputs[name]

    def _get_new_global_input(self, name: str) -> str:
        old = self._alignment.new_to_old.get(self._new.variables[name])
        return (
            self._get_input(self._saved_inputs, old.label) if old else self._get_input(self._new_inputs, name)
        )

    def _find_variable_source(self, name: str) -> str | None:
        """Return the global that holds the current value of the variable `name`, or None if it is none."""
        new_name = self._get_new_name(name)
        if new_name in self._results:
            return self._results[new_name]
        if name in self._old.variables:
            return self._get_input(self._saved_inputs, name)
        return self._get_new_global_input(new_name) if new_name in self._new.variables else None

    def _translate_expression(self, expression: str, statement: _Statement) -> str:
        """Return `expression` as one line of ink, after adding to `statement` the loads of its variables."""

        def replace_taken_call(match: re.Match[str]) -> str:
            choice = self._find_choice(json.loads(match[1], strict=False), statement)
            names = self._names_by_choice
            return names.setdefault(choice, f"{_GENERATED_PREFIX}choice_{len(names)}")

        expression = _TAKEN_CALL.sub(replace_taken_call, re.sub(r"\s*[\r\n]\s*", " ", expression))
        if "/*" in expression:
            raise create_rule_error(statement.location, f"{statement.label} contains /*. Use a TOML comment.")
        for name in dict.fromkeys(_IDENTIFIER_PATH.findall(expression)):
            if source := self._find_variable_source(name):
                statement.lines.append(f"~ {self._declare_global(name)} = {source}")
            self._mentioned_names.setdefault(name, statement)
        return expression

    def _find_choice(self, name: str, statement: _Statement) -> StoryElement:
        """Return the choice `name` of the old story or, failing that, of the new one."""
        key = ElementKind.CHOICE, name
        if choice := self._old.elements_by_name.get(key) or self._new.elements_by_name.get(key):
            return choice
        raise create_rule_error(
            statement.location,
            f'neither version of the story has the choice {quote_string(name)}. Write TAKEN("knot: text").',
        )

    def _find_targets(self) -> dict[str, StoryElement]:
        """Return the element, of either version, for each mentioned name that has a visit count."""
        targets = {
            name: target
            for name in self._mentioned_names
            if name.partition(".")[0] not in self._globals
            and (target := self._old.targets_by_name.get(name) or self._new.targets_by_name.get(name))
        }
        return targets | {name: choice for choice, name in self._names_by_choice.items()}

    def _generate_declarations(self, targets: Mapping[str, StoryElement]) -> list[str]:
        names = {part for name in self._mentioned_names for part in name.split(".")}
        item_names = names - self._globals.keys() - {name.partition(".")[0] for name in targets}
        lists = {
            origin: [name for name in items if name in item_names]
            for origin, items in self._list_definitions.items()
            if origin in names or not item_names.isdisjoint(items)
        }
        # The compiler needs only the mentioned items. `build_program` substitutes the full definitions.
        lines = [
            f"LIST {origin} = "
            + ", ".join(f"{name} = {self._list_definitions[origin][name]}" for name in items)
            if items
            else f"LIST {origin} = {_GENERATED_PREFIX}item"
            for origin, items in lists.items()
        ]
        lines += [f"VAR {name} = 0" for name in self._globals if name not in lists]
        prefixes = {tuple(name.split(".")[:length]) for name in targets for length in (1, 2, 3)}
        headers = "=== {}", "= {}", "- ({})"
        lines += [f"{headers[len(prefix) - 1].format(prefix[-1])}\n-> DONE" for prefix in sorted(prefixes)]
        return [*lines, _IF_FUNCTION] if "IF" in item_names else lines

    def _compile_source(self, targets: Mapping[str, StoryElement]) -> str:
        from inkterm.compiler import CompileError, compile_source

        lines = [line for statement in self._statements for line in statement.lines]
        # A fixed seed makes RANDOM and shuffles give the same result for every save.
        lines.insert(0, "~ SEED_RANDOM(0)" if any(map(_RANDOM_SYNTAX.search, lines)) else "")
        try:
            compiled = compile_source("\n".join([*lines, "-> DONE", *self._generate_declarations(targets)]))
        except CompileError as error:
            problem = error.problems[0]
            statements = [statement for statement in self._statements for _ in statement.lines]
            _, label, location = statements[min(max(problem.line - 2, 0), len(statements) - 1)]
            message = f"{label} does not compile: {problem.message}."
            if "label" in problem.message and not self._new.story.choice_labels:
                message += ' Compiled JSON has no choice labels: for a choice, write TAKEN("knot: text").'
            raise create_rule_error(location, message) from None
        document = json.loads(compiled.json) | {"listDefs": self._list_definitions}
        return json.dumps(document, ensure_ascii=False, separators=(",", ":"))

    def build_program(
        self, list_items: Mapping[str, ListItem], outputs: dict[str, str], derived_outputs: dict[str, str]
    ) -> ValueProgram:
        alignment, targets = self._alignment, self._find_targets()
        story_json = self._compile_source(targets)
        stubs = Outline(Story.from_json(story_json)).targets_by_name
        old_paths, new_paths, uncounted_paths = {}, {}, set()
        for name, target in targets.items():
            is_old = self._old.elements_by_path.get(target.path) is target
            old = target if is_old else alignment.new_to_old.get(target)
            new = alignment.old_to_new.get(target) if is_old else target
            if new and new.counted_container:
                new_paths[stubs[name].path] = new.counted_container.path
            if old and old.counted_container:
                old_paths[stubs[name].path] = old.counted_container.path
                if not self._is_counted(name, stubs[name], old):
                    uncounted_paths.add(old.counted_container.path)
        new_items = {
            f"{origin}.{name}": ListItem(origin, name, number)
            for origin, items in self._new.story.list_definitions.items()
            for name, number in items.items()
        }
        return ValueProgram(
            story_json=story_json,
            saved_inputs={variable: name for name, variable in self._saved_inputs.items()},
            new_inputs={variable: name for name, variable in self._new_inputs.items()},
            count_inputs=old_paths,
            divert_inputs={old_path: path for path, old_path in old_paths.items()},
            uncounted_paths=frozenset(uncounted_paths),
            reads_turn_index=not self._mentioned_names.keys().isdisjoint(("TURNS", "TURNS_SINCE")),
            outputs={variable: name for name, variable in outputs.items()},
            derived_outputs={variable: name for name, variable in derived_outputs.items()},
            list_items=new_items | dict(list_items),
            divert_outputs=new_paths,
            progress_variable=self._progress_variable,
            statement_labels=tuple(
                str(create_rule_error(location, label)) for _, label, location in self._statements
            ),
        )

    def _is_counted(self, name: str, stub: StoryElement, old: StoryElement) -> bool:
        """Return whether saves have the counts of `old` that are read. Raise unless the path shows them."""
        assert old.counted_container
        missing_flags = 0
        for owner, index in stub.uses:
            is_count = owner.tokens[index].kind is TokenKind.VISIT_COUNT
            missing_flags |= (
                COUNTS_VISITS if is_count else _COUNT_FLAGS_BY_TOKEN.get(owner.tokens[index + 1], 0)
            )
        missing_flags &= ~old.counted_container.flags
        if missing_flags and not (missing_flags == COUNTS_VISITS and old.kind == ElementKind.CHOICE):
            _, label, location = self._mentioned_names[name]
            raise create_rule_error(
                location,
                f"{label} reads the visits to {old.title}, which the saved version of the story did not"
                ' record. Test a variable, or a choice with TAKEN("knot: text").',
            )
        return not missing_flags
