"""What the tasks of every format share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from msgspec.structs import replace

from postcond._util.text import is_partial
from postcond.contract import Contract
from postcond.evidence import Evidence, Signal
from postcond.evidence.verdict import UNRESOLVED
from postcond.reader.answer_reader import AnswerReader
from postcond.reader.asking import Reader
from postcond.receipt.judge import judge
from postcond.recorded.events import EventFields
from postcond.runs.building import as_evidence, judged, summary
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
    reader: Reader | None = None


class Gradable(Protocol):
    """A task in any of the formats that `grade` reads."""

    id: str

    def labelled(self, facts: RunRecord) -> RunRecord:
        """The facts with this task's own."""

    def grade(self, run: RecordedRun) -> RunRecord:
        """The run's record, with its outcome."""


def heard(
    contract: Contract, evidence: Evidence, facts: RunRecord, reader: Reader | None
) -> tuple[Evidence, RunRecord]:
    """The evidence with the run's answer, its prompt and any reading; and the facts with that reading."""
    answer, kept = as_evidence(facts.answer), evidence.answer.whole
    # A receipt keeps only the start of a long answer, which is not enough for a reader.
    if answer and (evidence.answer.is_absent or (reader and is_partial(kept or "") and not is_partial(answer))):
        evidence = evidence.replacing(answer=Signal(answer))
    evidence = AnswerReader(contract, facts.prompt, reader).read_if_needed(evidence)
    return evidence, replace(facts, reading=evidence.reading or facts.reading)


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
