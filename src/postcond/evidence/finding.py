"""What a check says about the evidence.

It is not in `checks/`, since run records hold findings, and an audit should not wait for every check to be imported.
"""

from enum import StrEnum
from typing import Any

from postcond._util.data import Data
from postcond.evidence.page import Box
from postcond.evidence.verdict import Verdict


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
