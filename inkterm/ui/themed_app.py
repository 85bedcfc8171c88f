"""The base of the applications: registers the themes, and selects the saved one."""

import os

from textual.app import App
from textual.theme import Theme

NIGHT_THEME = Theme(
    name="inkterm-night",
    primary="#e0a458",
    secondary="#7fa7b5",
    accent="#e0a458",
    warning="#e0a458",
    error="#e5786d",
    success="#8fb573",
    foreground="#e3ded3",
    background="#16191d",
    surface="#1d2126",
    panel="#272c33",
    dark=True,
)
PAPER_THEME = Theme(
    name="inkterm-paper",
    primary="#b4561b",
    secondary="#2f6577",
    accent="#b4561b",
    warning="#b4561b",
    error="#b3261e",
    success="#3f6b2a",
    foreground="#2a2620",
    background="#f8f3e8",
    surface="#efe8d8",
    panel="#e4dbc6",
    dark=False,
)


class ThemedApp[Result = None](App[Result]):
    def __init__(self, theme_name: str) -> None:
        # Without `ansi_color`, Textual renders NO_COLOR as greyscale, which still emits color codes.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.register_theme(NIGHT_THEME)
        self.register_theme(PAPER_THEME)
        self.theme = (
            "ansi-dark" if self.no_color else theme_name if self.get_theme(theme_name) else NIGHT_THEME.name
        )
        self.stylesheet.set_variables(self.get_css_variables())
        self._stylesheet_theme = self.theme

    def refresh_css(self, animate: bool = True) -> None:
        """Skip the second parse of the stylesheets, which setting the theme schedules at start-up."""
        if self.theme != self._stylesheet_theme:
            self._stylesheet_theme = self.theme
            super().refresh_css(animate)
