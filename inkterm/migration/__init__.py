"""Migrates a save between two versions of a story: align, build a plan, apply it, report from the trace."""

from inkterm.migration.api import Migration, Migrator, migrate
from inkterm.migration.matching.alignment import Alignment, align
from inkterm.migration.matching.similarity import is_same_story
from inkterm.migration.plan import MigrationPlan, get_plan
from inkterm.migration.report import Finding, Report
from inkterm.migration.rules import get_rules_path, parse_rules

__all__ = [
    "Alignment",
    "Finding",
    "Migration",
    "MigrationPlan",
    "Migrator",
    "Report",
    "align",
    "get_plan",
    "get_rules_path",
    "is_same_story",
    "migrate",
    "parse_rules",
]
