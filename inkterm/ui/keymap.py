"""The play screen's key bindings, from which the footer, the help and the command palette are generated."""

from textual.binding import Binding


def _create_binding(
    keys: str, action: str, name: str, tooltip: str, label: str = "", *, in_footer: bool = False
) -> Binding:
    """`label` is displayed in place of `keys`."""
    return Binding(keys, action, name, show=in_footer, key_display=label or None, tooltip=tooltip, id=action)


BINDINGS_BY_GROUP = {
    "Reading": [
        _create_binding("0", "run_command('pick_choice')", "Pick a choice", "Choose by number or words"),
        _create_binding("space,pagedown", "scroll_transcript(1)", "Read on", "Scroll down a page", "space"),
        _create_binding("pageup,b", "scroll_transcript(-1)", "Read back", "Scroll up a page", "b"),
        _create_binding(
            "greater_than_sign", "skip_read_turns", "Skip read turns", "Skip read single-choice turns", ">"
        ),
        _create_binding("slash", "open_search", "Search", "Search every turn", "/"),
        _create_binding("n", "find_match(True)", "Earlier hit", "Go to the hit before"),
        _create_binding("N", "find_match(False)", "Later hit", "Go to the hit after"),
        _create_binding("p", "show_pictures", "Enlarge picture", "Enlarge this page's pictures"),
        _create_binding("o", "list_links", "Links", "Show or open this page's links"),
        _create_binding("t", "toggle_tags", "Tags", "Show or hide tags"),
    ],
    "Rewinding": [
        _create_binding("left", "move_marker(-1)", "Back", "Go back a turn", "←", in_footer=True),
        _create_binding("right", "move_marker(1)", "On", "Go forward a turn", "→", in_footer=True),
        _create_binding("home", "go_to_first_turn", "First turn", "Go to the first turn"),
        _create_binding("end", "go_to_last_turn", "Present", "Return to the present"),
        _create_binding("c", "cut_later_turns", "Cut", "Cut off the later turns"),
        _create_binding("u", "undo_cut", "Undo cut", "Take a cut back"),
        _create_binding("U", "redo_cut", "Redo cut", "Make that cut again"),
        _create_binding("R", "restart_story", "Restart", "Restart; the turns stay"),
    ],
    "Branches": [
        _create_binding(
            "right_square_bracket", "step_sideways(1)", "Next branch", "Step sideways at the fork", "]"
        ),
        _create_binding(
            "left_square_bracket", "step_sideways(-1)", "Previous branch", "Step sideways, the other way", "["
        ),
        _create_binding(
            "T", "run_command('show_overview')", "Tree", "Name, compare, delete branches", in_footer=True
        ),
        _create_binding(
            "asterisk", "go_to_untried_choice", "Untried choice", "Find the nearest untried choice", "*"
        ),
        _create_binding("E", "run_command('open_ending')", "Endings", "List the endings found"),
        _create_binding("M", "toggle_marks", "Marks on or off", "Mark new text and taken choices"),
    ],
    "Saves": [
        _create_binding("s", "run_command('save_game')", "Save", "Save to a named slot", in_footer=True),
        _create_binding(
            "l", "run_command('load_game')", "Load", "Load a slot or earlier game", in_footer=True
        ),
        _create_binding("L", "run_command('open_library')", "Library", "Switch to another story"),
        _create_binding(
            "x", "run_command('save_transcript')", "Export transcript", "Export as text or Markdown"
        ),
        _create_binding("m", "run_command('show_report')", "Migration report", "Read the migration report"),
    ],
    "Panes": [
        _create_binding("r", "toggle_rewind", "Rewind", "Show or hide the turns", in_footer=True),
        _create_binding("v", "toggle_variables", "Variables", "Show or hide the variables", in_footer=True),
        _create_binding("f", "filter_variables", "Filter variables", "Filter the variables"),
    ],
    "For writers": [
        _create_binding("e", "set_variable", "Set variable", "Set a variable"),
        _create_binding("g", "run_command('jump_to_knot')", "Jump to knot", "Jump straight to a knot"),
        _create_binding(
            "G", "run_command('play_to_target')", "Go to by a path", "Play up to a knot or FILE:LINE"
        ),
        _create_binding(
            "P", "run_command('save_playthrough')", "Save playthrough", "Save the game for inkterm test"
        ),
        _create_binding("a", "run_command('select_runner')", "Runners", "Add or switch runners"),
        _create_binding("w", "switch_strategy", "Carry or replay", "With --watch: carry or replay"),
    ],
    "The app": [
        _create_binding(
            "question_mark", "run_command('show_help')", "Help", "Show the keys", "?", in_footer=True
        ),
        _create_binding("q", "app.quit", "Quit", "Quit; progress is autosaved", in_footer=True),
    ],
}
COMMAND_BINDINGS = [binding for group in BINDINGS_BY_GROUP.values() for binding in group]
DIGIT_BINDINGS = [Binding(str(digit), f"select_choice({digit - 1})", show=False) for digit in range(1, 10)]
WIDGET_BINDINGS_BY_GROUP = {
    "Reading": [_create_binding("1-9", "", "Choose; ↑ ↓ enter", "Choose; or ↑ ↓ and enter")],
    "Panes": [
        _create_binding("tab", "", "Next pane", "Move between panes"),
        _create_binding("enter", "", "Variable's changes", "List a variable's changes"),
    ],
    "The app": [
        _create_binding("ctrl+p", "", "Commands, themes", "Commands and themes"),
        _create_binding("ctrl+c", "", "Copy, or quit", "Copy the selection, or quit"),
    ],
}
"""Only for the help: the keys that Textual or a widget handles."""


def get_key_label(binding: Binding) -> str:
    return binding.key_display or binding.key
