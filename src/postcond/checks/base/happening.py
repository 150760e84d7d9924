"""Checks on things that happen at a place in a log."""

from dataclasses import dataclass
from typing import NamedTuple

from postcond.checks.base import Check, Scope


class Occurrences(NamedTuple):
    """Where in its log a check matched, in rising order."""

    certain: list[int]
    possible: list[int]
    """The certain ones, and those that the evidence cannot rule out."""
    complete: bool
    """The log has no gap, so there are no others."""


@dataclass(frozen=True)
class Happening(Check):
    """A check on entries of a log, which `in_order` can arrange."""

    catches = frozenset({"failed write"})

    def occurrences(self, scope: Scope) -> Occurrences:
        """Where in the log it holds."""
        raise NotImplementedError
