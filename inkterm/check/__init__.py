"""Detects which saves of an old story version fail after migration to a new version."""

from inkterm.check.result import Cause, CheckResult, Outcome
from inkterm.check.runner import check_saves

__all__ = ["Cause", "CheckResult", "Outcome", "check_saves"]
