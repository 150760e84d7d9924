"""Comparing and showing one value of a page."""

from typing import NamedTuple

from postcond._util.text import MASKED, quote
from postcond.checks.base.check import Scope
from postcond.evidence import SeenValue
from postcond.evidence.finding import Cause
from postcond.evidence.screen import MAY_BE_EMPTY
from postcond.evidence.verdict import FAILED, UNRESOLVED, Verdict, every
from postcond.matching.shown import Shown, match_shown
from postcond.matching.values import Spec, uses

UNCLEAR = "that can be read in more than one way, or not at all"


class Outcome(NamedTuple):
    """A verdict with its words, for a check to make its finding from."""

    verdict: Verdict
    observed: str
    cause: Cause | None = None
    at: SeenValue | None = None
    """The value that decided."""


def meets(spec: Spec, value: SeenValue, language: str, scope: Scope) -> Verdict:
    """Whether a value meets a matcher. One of unknown sight, as when it is struck out, may or may not."""
    if not value.texts or value.why == MAY_BE_EMPTY:
        return UNRESOLVED
    verdict = match_shown(spec, Shown(value.texts, language), scope.evidence.said)
    # A name with an address beneath it may or may not be "the name".
    parts = (match_shown(spec, Shown([part], language), scope.evidence.said) for part in value.parts)
    if verdict is FAILED and not uses(spec, "$not") and any(one is not FAILED for one in parts):
        return UNRESOLVED
    if value.sight == "hidden":
        return FAILED
    return every([verdict, UNRESOLVED]) if value.sight == "unknown" else verdict


def show_value(value: SeenValue) -> str:
    return quote(MASKED if value.secret else value.texts[0] if value.texts else "")


def out_of_sight(value: SeenValue) -> str:
    return quote(value.why or value.sight, 200)[1:-1]
