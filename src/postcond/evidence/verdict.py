"""Three-valued logic: what the evidence cannot tell stays untold through every combination."""

from collections.abc import Iterable
from enum import StrEnum


class Verdict(StrEnum):
    """Shown to hold, shown not to hold, or neither. Missing evidence gives `unresolved`, and never `failed`."""

    VERIFIED = "verified"
    FAILED = "failed"
    UNRESOLVED = "unresolved"


VERIFIED, FAILED, UNRESOLVED = Verdict.VERIFIED, Verdict.FAILED, Verdict.UNRESOLVED


def holds(condition: bool) -> Verdict:
    """The verdict on something that is known either way."""
    return VERIFIED if condition else FAILED


def negate(verdict: Verdict) -> Verdict:
    """Swaps verified and failed. What is not known stays so."""
    return verdict if verdict is UNRESOLVED else holds(verdict is FAILED)


def every(verdicts: Iterable[Verdict]) -> Verdict:
    """Failed beats unresolved, which beats verified."""
    result = VERIFIED
    for verdict in verdicts:
        if verdict is FAILED:
            return FAILED
        if verdict is UNRESOLVED:
            result = UNRESOLVED
    return result


def some(verdicts: Iterable[Verdict]) -> Verdict:
    """Verified beats unresolved, which beats failed."""
    return negate(every(map(negate, verdicts)))


def agreed(*verdicts: Verdict) -> Verdict:
    """The verdict that all possible readings share, or unresolved."""
    return verdicts[0] if len(set(verdicts)) == 1 else UNRESOLVED
