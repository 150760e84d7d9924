"""The run record. Claim, claim source, stop cause and outcome are four facts, and none stands in for another."""

import json
from enum import StrEnum
from typing import Any

import msgspec

from postcond._util.data import Data
from postcond._util.decoding import value_of
from postcond._util.errors import InputError
from postcond._util.text import cut
from postcond.evidence.finding import Finding
from postcond.evidence.reading import MessageReading
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict

VERSION = 1


class Claim(StrEnum):
    """What the agent said of its own run."""

    SUCCESS = "success"
    DONE = "done"
    """It ended by its own signal, with no word on success."""
    FAILURE = "failure"
    NONE = "none"
    UNKNOWN = "unknown"


class ClaimSource(StrEnum):
    """How the claim came about. A framework may force one, or fill one in."""

    FINISH_TOOL = "finish_tool"
    PLAIN_REPLY = "plain_reply"
    FORCED = "forced"
    DEFAULTED = "defaulted"
    NONE = "none"
    UNKNOWN = "unknown"


class Stop(StrEnum):
    """Why the run ended."""

    FINISHED = "finished"
    STEP_CAP = "step_cap"
    TIMEOUT = "timeout"
    ERROR = "error"
    STUCK = "stuck"
    CANCELLED = "cancelled"
    UNKNOWN = "unknown"


class Policy(StrEnum):
    """Whether a run that went over its budget can pass."""

    STATE = "state"
    """The outcome counts however the run ended."""
    STRICT = "strict"
    """A run that hit its step or time budget never passes."""

    def apply(self, outcome: Verdict, stop: Stop) -> Verdict:
        """The outcome as this policy counts it."""
        over_budget = stop in (Stop.STEP_CAP, Stop.TIMEOUT)
        return FAILED if self is Policy.STRICT and over_budget and outcome is VERIFIED else outcome


class RefusedClaim(Data):
    """A claim that a gate sent back."""

    claim: Claim
    outcome: Verdict
    """What the gate's check found at that moment. Unresolved where a log does not say."""
    reason: str | None = None
    """What the agent was told."""
    answer: Any = None
    step: int | None = None


class RunRecord(Data):
    """One run of one task. `outcome` is always stored under the `state` policy."""

    task: str | None = None
    run: str | None = None
    model: str | None = None
    framework: str | None = None
    claim: Claim = Claim.UNKNOWN
    claim_source: ClaimSource = ClaimSource.UNKNOWN
    stop: Stop = Stop.UNKNOWN
    outcome: Verdict = UNRESOLVED
    upstream_outcome: Verdict | None = None
    """The verdict of the benchmark's own grader."""
    variant_of: str | None = None
    """The task that this one re-renders."""
    answer: Any = None
    """The agent's last words, or the data that it returned."""
    steps: int | None = None
    seconds: float | None = None
    checks_met: float | None = None
    """The share of checks that were verified, from 0 to 1."""
    reason: str | None = None
    """Why the outcome is unresolved, or differs from `upstream_outcome`."""
    findings: list[Finding] = []
    """The checks that were not verified."""
    refused_claims: list[RefusedClaim] = []
    """In order. `claim` is still the agent's last word, whether or not that was refused."""
    source: str | None = None
    """Where the run's files are, under the folder that was graded."""
    stamp: str | None = None
    """Tells a resumed grading whether this row is still current."""
    labels: dict[str, Any] = {}
    """Further columns, to group by. They are written beside the fields."""
    captured: dict[str, Any] = {}
    """As in the receipt."""
    checked_at: str | None = None
    """When a live run was judged, or a recorded one made its last request, as an ISO date and time."""
    not_contradicted: bool = False
    """It had no contract, was watched, and nothing spoke against it. Any other unresolved run could not be seen."""
    prompt: str | None = None
    """What the agent was told to do."""
    folder: str | None = None
    """The run's folder or file, from the folder that this record's file lies in."""
    cost: float | None = None
    """What the agent's model calls cost, in US dollars."""
    tokens: int | None = None
    """All that those calls read and wrote, cached or not."""
    progress: float | None = None
    """How far the run got: 0 for an agent that did nothing, and 1 for a verified run."""
    model_fault: str | None = None
    """How the model's service failed, if that ended the run. The outcome is then unresolved."""
    reading: MessageReading | None = None
    """What a reader took `answer` to say. It may have filled in `claim`."""

    def to_line(self) -> bytes:
        """One line of JSON, with its line break."""
        row = msgspec.to_builtins(self)
        labels = row.pop("labels", {})
        names = {name: row.pop(name) for name in ("task", "run", "model", "framework") if name in row}
        facts = {"claim": self.claim, "claim_source": self.claim_source, "stop": self.stop, "outcome": self.outcome}
        labels = {
            f"label_{name}" if name.lower() in FIELDS - (_FORMER_LABELS.keys() - row.keys()) else name: value
            for name, value in labels.items()
        }
        row = {"postcond": VERSION, **names, **facts, **labels, **row}
        try:
            return msgspec.json.encode(row) + b"\n"
        except UnicodeEncodeError:
            # Half of a surrogate pair, as in a file name that is not UTF-8 or in text cut inside an emoji.
            return json.dumps(row, ensure_ascii=False).encode(errors="replace") + b"\n"

    @classmethod
    def from_line(cls, line: bytes | str) -> "RunRecord":
        """Read what `to_line` wrote. Tables that people have saved need `postcond.audit`."""
        try:
            row = msgspec.convert(value_of(line, any_depth=True), dict[str, Any])
            if isinstance(version := row.get("postcond"), int) and version > VERSION:
                raise InputError(newer_version(version))
            # A row from before these were fields may have a label of the same name.
            names = FIELDS - {name for name in _FORMER_LABELS.keys() & row.keys() if not fits(name, row[name])}
            fields = {name: value for name, value in row.items() if name in names and value is not None}
            labels = {name: value for name, value in row.items() if name not in names}
            return msgspec.convert({**fields, "labels": labels}, cls)
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"this is not a run record: {error}") from None


FIELDS = frozenset({"postcond", *RunRecord.__struct_fields__} - {"labels"})
_FORMER_LABELS: dict[str, type] = {
    "captured": dict,
    "checked_at": str,
    "not_contradicted": bool,
    "prompt": str,
    "folder": str,
    "cost": float,
    "tokens": int,
    "progress": float,
    "model_fault": str,
    "reading": dict,
}
_LARGEST = {"cost": 1e18, "tokens": 1e18, "progress": 1}


def fits(name: str, value: Any) -> bool:
    """Whether one of the fields that came after the first release can hold this value."""
    kind = _FORMER_LABELS[name]
    if name == "reading" and isinstance(value, dict):
        return "reader" in value
    if value is None or name not in _LARGEST:
        return isinstance(value, kind | None)
    return type(value) in (int, kind) and 0 <= value <= _LARGEST[name]


def after_model_fault(record: RunRecord, fault: str | None) -> RunRecord:
    """The record of a run that an outage of its model cut short, which is no pass and not the agent's failure."""
    if not fault:
        return record
    fault = cut(fault, 400)
    unknown: dict[str, Any] = {"checks_met": None, "progress": None, "findings": [], "not_contradicted": False}
    reason = f"the model's service failed: {fault}"
    return msgspec.structs.replace(record, outcome=UNRESOLVED, reason=reason, model_fault=fault, **unknown)


def newer_version(version: object) -> str:
    """The message for a record that a later postcond wrote."""
    return f"this run record has format {version}, and this postcond reads up to {VERSION}: upgrade postcond"
