"""Game state: runners, turns, value histories and the marker."""

from inkterm.game.game import Game

__all__ = ["Game"]
