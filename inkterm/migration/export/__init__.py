"""Exports a migration as lookup tables and loaders that ship inside a game, and applies those tables."""

from inkterm.migration.export.loader import LoadedState, PlanLoader

__all__ = ["LoadedState", "PlanLoader"]
