"""Grading a run of a phoneshell task on the screen that it ended on."""

import re

from msgspec.structs import replace

from postcond._util.errors import InputError
from postcond._util.text import quote
from postcond.evidence import Evidence, absent
from postcond.evidence.model import answer_signal
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED
from postcond.grading.gradable import RecordedRun, heard, with_upstream
from postcond.recorded.recording import read_recording
from postcond.recorded.screens.surveying import evidence_of
from postcond.recorded.screens.tree import read_screen
from postcond.runs.benchmarks.phoneshell import PhoneshellSpec, Translation
from postcond.runs.benchmarks.phoneshell_upstream import upstream_verdict
from postcond.runs.building import as_evidence, judged
from postcond.runs.record import RunRecord, Stop

_NO_SCREEN = "the run has no screen.xml or screen.json"
_CUT_OFF = (Stop.STEP_CAP, Stop.TIMEOUT, Stop.ERROR)


class PhoneShellTask:
    """A phoneshell task, whose checks are on the phone's last screen."""

    def __init__(self, task: PhoneshellSpec) -> None:
        self.id, self._task = task.id, task

    def labelled(self, facts: RunRecord) -> RunRecord:
        """The facts with the task's instruction, app and difficulty."""
        labels = {**facts.labels, **self._task.labels}
        return replace(facts, task=self.id, prompt=facts.prompt or self._task.instruction, labels=labels)

    def grade(self, run: RecordedRun) -> RunRecord:
        """Judge the screen twice: by what a person sees, and as the original grader does."""
        facts, checks = self.labelled(run.facts), self._task.checks
        if not checks:
            why = "the task has no checks, so nothing is verified"
            return replace(facts, outcome=UNRESOLVED, reason=why, upstream_outcome=facts.upstream_outcome or FAILED)
        for pattern in (check.text for check in checks if check.kind == "regex_on_screen"):
            try:
                re.compile(pattern)
            except re.error as error:
                raise InputError(f"task {self.id}: {quote(pattern)} is not a valid pattern: {error}") from None
        tree = read_screen(run.files["screen"]) if "screen" in run.files else None
        if tree:
            evidence = evidence_of(tree)
        elif run.files.keys() & {"kept", "receipt"}:
            evidence = read_recording(run.files, None)
        else:
            evidence = Evidence(survey=absent(_NO_SCREEN), app=absent(_NO_SCREEN))
        if facts.answer is not None:
            evidence = evidence.replacing(answer=answer_signal(as_evidence(facts.answer) or ""))
        verdicts = {
            f"check {place}, {'not ' * check.negate}{check}": upstream_verdict(check, tree, evidence)
            for place, check in enumerate(checks, 1)
        }
        # That grader never passes a run that was cut off.
        verdicts["a run that was not cut off"] = FAILED if facts.stop in _CUT_OFF else VERIFIED
        contract, supplied = Translation(evidence).from_checks(checks)
        record = judged(contract, *heard(contract, supplied, facts, run.reader))
        record = with_upstream(record, *Translation(evidence).from_verdicts(verdicts))
        if facts.upstream_outcome in (None, UNRESOLVED, record.upstream_outcome):
            return record
        differs = "the verdict in the results file was reached on the device, not on this screen"
        is_agreed = record.outcome is facts.upstream_outcome
        reason = record.reason if record.outcome is UNRESOLVED else None if is_agreed else differs
        return replace(record, upstream_outcome=facts.upstream_outcome, reason=reason)
