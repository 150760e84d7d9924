"""What the tasks of every format share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from msgspec.structs import replace

from postcond.contract import Contract
from postcond.evidence import Evidence
from postcond.evidence.verdict import UNRESOLVED
from postcond.receipt.judge import judge
from postcond.recorded.events import EventFields
from postcond.runs.building import judged, summary
from postcond.runs.record import RunRecord


class RecordedRun(NamedTuple):
    """What one run left behind."""

    facts: RunRecord
    files: Mapping[str, Path] = {}
    """By kind, as in `FILE_KINDS`."""
    params: Mapping[str, Any] = {}
    fields: EventFields = EventFields()
    folder: Path | None = None
    test: Mapping[str, Any] | None = None
    """Its entry in a WebPageBench run file."""


class Gradable(Protocol):
    """A task in any of the formats that `grade` reads."""

    id: str

    def labelled(self, facts: RunRecord) -> RunRecord:
        """The facts with this task's own."""

    def grade(self, run: RecordedRun) -> RunRecord:
        """The run's record, with its outcome."""


def with_upstream(ours: RunRecord, contract: Contract, evidence: Evidence) -> RunRecord:
    """Our record with the original grader's verdict, which is that of this contract, and why the two differ."""
    upstream = judge(contract, evidence)
    record = replace(ours, upstream_outcome=upstream.verdict)
    if upstream.verdict is ours.outcome or ours.outcome is UNRESOLVED:
        return record
    if ours.findings:
        return replace(record, reason=f"the original grader overlooks this: {summary(ours.findings)}")
    unmet = judged(contract, evidence, ours).findings
    return replace(record, reason=f"the original grader asks for more than the goal: {summary(unmet)}")
