"""What a check says about the evidence."""

from enum import StrEnum
from typing import Any

from postcond._util.data import Data
from postcond.effects.fates import Fate, Write
from postcond.evidence import Box, Verdict


class Cause(StrEnum):
    """Why a verdict is not `verified`."""

    WRONG_ROUTE = "wrong_route"
    WRONG_QUERY = "wrong_query"
    LOGIN_NEEDED = "login_needed"
    NOT_FOUND = "not_found"
    DENIED = "denied"
    INTERSTITIAL = "interstitial"
    VALIDATION_ERROR = "validation_error"
    SERVER_ERROR = "server_error"
    COVERED = "covered"
    STILL_LOADING = "still_loading"
    STALE = "stale"
    WRONG_VALUE = "wrong_value"
    NOT_SENT = "not_sent"
    NOT_STORED = "not_stored"
    NOT_THERE = "not_there"
    ROLLED_BACK = "rolled_back"
    ALREADY_HELD = "already_held"
    UNWANTED_WRITE = "unwanted_write"
    NOT_CONTRADICTED = "not_contradicted"
    EVIDENCE_MISSING = "evidence_missing"
    OTHER = "other"


class Finding(Data):
    """What one check expected, and what was there."""

    kind: str
    verdict: Verdict
    expected: str
    observed: str
    nearest: str | None = None
    """The closest thing that did not match, and how it differs."""
    fix: str | None = None
    line: int | None = None
    cause: Cause | None = None
    """What this finding alone suggests. The receipt's diagnosis weighs them all."""
    blind: bool = False
    """It is unresolved because of how the run was watched, which nothing that the agent does can change."""
    is_final: bool = False
    """It rests on a request that has gone out, so nothing that the agent does can change it."""
    box: Box | None = None
    parts: "list[Finding]" = []
    captured: dict[str, Any] = {}
    """What its `$capture`s and named groups took."""


def cause_of_status(status: int | None) -> Cause | None:
    """What an HTTP status suggests, if it is an error."""
    if status is None or status < 400:
        return None
    named = {401: Cause.LOGIN_NEEDED, 403: Cause.DENIED, 404: Cause.NOT_FOUND, 410: Cause.NOT_FOUND}
    named |= dict.fromkeys((400, 409, 422), Cause.VALIDATION_ERROR) | {429: Cause.SERVER_ERROR}
    return named.get(status, Cause.SERVER_ERROR if status >= 500 else Cause.OTHER)


def cause_of_write(write: Write) -> Cause | None:
    """What the end of a write suggests, if it went wrong."""
    if not write.ending.is_alarming:
        return None
    objections = [hop.objection.kind for hop in write.hops if hop.objection]
    if write.ending.login_page or "login" in objections:
        return Cause.LOGIN_NEEDED
    return cause_of_status(write.status) or (
        Cause.VALIDATION_ERROR if write.fate is Fate.REFUSED else Cause.SERVER_ERROR
    )
