"""Intervals, all at 95%, and exact tests."""

from postcond.stats.exact import mcnemar
from postcond.stats.intervals import wilson

__all__ = ["mcnemar", "wilson"]
