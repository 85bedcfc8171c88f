"""HTML from template strings. Every interpolated value is escaped, unless it is a template itself."""

from collections.abc import Iterable
from html import escape
from string.templatelib import Template

from inkterm.reading.cleaning import clean

type Fragment = Template | Iterable[Fragment]


def render_html(fragment: Fragment) -> str:
    if not isinstance(fragment, Template):
        return "\n".join(map(render_html, fragment))
    return "".join(
        part if isinstance(part, str) else _render_value(part.value, part.format_spec) for part in fragment
    )


def _render_value(value: object, format_spec: str) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return render_html(value)
    return escape(clean(format(value, format_spec)))
