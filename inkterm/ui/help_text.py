"""Lays out the key reference."""

from itertools import zip_longest

from textual.content import Content

from inkterm.ui.keymap import BINDINGS_BY_GROUP, WIDGET_BINDINGS_BY_GROUP, get_key_label

_KEY_WIDTH = 6
_NAME_COLUMN_WIDTH, _TOOLTIP_COLUMN_WIDTH = 25, 40
_DIALOG_FRAME_WIDTH = 4
_GROUPS_BY_COLUMN = ("Reading", "Saves"), ("Rewinding", "Branches"), ("Panes", "For writers", "The app")


def build_help_text(screen_width: int) -> Content:
    """Return three columns of tooltips or, at 80 cells, of names. If neither fits, return one column."""
    for width in _TOOLTIP_COLUMN_WIDTH, _NAME_COLUMN_WIDTH:
        if screen_width >= len(_GROUPS_BY_COLUMN) * width + _DIALOG_FRAME_WIDTH:
            columns = (_build_column(group_names, width) for group_names in _GROUPS_BY_COLUMN)
            rows = zip_longest(*columns, fillvalue=Content.blank(width))
            return Content("\n").join(Content().join(row) for row in rows)
    lines = _build_column(tuple(BINDINGS_BY_GROUP), _TOOLTIP_COLUMN_WIDTH)
    return Content("\n").join(line.rstrip() for line in lines)


def _build_column(group_names: tuple[str, ...], width: int) -> list[Content]:
    lines = []
    for group_name in group_names:
        lines += [Content.blank(width), Content.styled(group_name.ljust(width), "bold")]
        for binding in (*WIDGET_BINDINGS_BY_GROUP.get(group_name, ()), *BINDINGS_BY_GROUP[group_name]):
            key = f"{get_key_label(binding):>{_KEY_WIDTH}} "
            text = binding.tooltip if width == _TOOLTIP_COLUMN_WIDTH else binding.description
            lines.append(Content.assemble((key, "$text-primary"), text.ljust(width - len(key))))
    return lines[1:]
