"""What all checks share. The files beside this package hold nothing but checks."""

from postcond.checks.base.causes import cause_of_status, cause_of_write
from postcond.checks.base.check import KINDS, Check, Scope, WrongState, needs_of, walk
from postcond.checks.base.needs import Needs
from postcond.checks.base.reading import CHECK, CHECKS
from postcond.checks.base.references import finding_of, findings_in_turn
from postcond.evidence.finding import Cause, Finding

__all__ = [
    "CHECK",
    "CHECKS",
    "KINDS",
    "Cause",
    "Check",
    "Finding",
    "Needs",
    "Scope",
    "WrongState",
    "cause_of_status",
    "cause_of_write",
    "finding_of",
    "findings_in_turn",
    "needs_of",
    "walk",
]
