"""Grading a run of a WebPageBench task on the site's event log."""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial
from typing import Any

from msgspec.structs import replace

from postcond._util.errors import InputError
from postcond._util.text import quote
from postcond.contract import Contract
from postcond.evidence import EventLog, Evidence, Signal
from postcond.evidence.model import NOT_CAPTURED
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED
from postcond.grading.gradable import RecordedRun, with_upstream
from postcond.receipt.judge import judge
from postcond.recorded.events import EventFields, events_of
from postcond.recorded.recording import read_recording
from postcond.runs.benchmarks import webpagebench
from postcond.runs.building import judged
from postcond.runs.importers.documents import at, labels, text
from postcond.runs.record import RunRecord


def log_of(test: Mapping[str, Any]) -> Signal[EventLog]:
    """The event log that a run file has for one of its tests."""
    rows = at(test, "trajectory", "dab_events")
    # With the backend down the stored log is empty too, and that is no proof that nothing happened.
    is_outage = not rows and at(test, "dab_check", "total") == 0
    return (
        events_of(rows, EventFields("event_name", "event_data"))
        if isinstance(rows, list) and not is_outage
        else NOT_CAPTURED["events"]
    )


class PageBenchTask:
    """A WebPageBench task, whose conditions are on the site's event log."""

    def __init__(self, name: str, document: Mapping[str, Any]) -> None:
        self.id, self._data = name, document["test_data"]
        self._conditions = webpagebench.conditions_of(self._data["conditions"])
        self._contracts: dict[str, tuple[Contract, Contract]] = {}

    def labelled(self, facts: RunRecord) -> RunRecord:
        """The facts with the task's site, variant and class of control."""
        original, _, variant = self.id.partition("__")
        own = labels(
            site=text(self._data.get("bench_first_domain")), ui_class=text(at(self._data, "ui_taxonomy", "primary"))
        )
        own |= labels(variant=text(self._data.get("ui_variant_profile")) or variant or None)
        return replace(facts, task=self.id, variant_of=original if variant else None, labels={**facts.labels, **own})

    def grade(self, run: RecordedRun) -> RunRecord:
        """Judge the event log twice: by the goal, and as the original grader does."""
        facts, conditions = self.labelled(run.facts), self._conditions
        log = read_recording(run.files, None, run.fields).events if run.test is None else log_of(run.test)
        echoed, day = at(run.test, "dab_check", "check_results"), run.params.get("run_date")
        if echoed:
            conditions = webpagebench.conditions_of(echoed)
        elif day:
            conditions = webpagebench.as_of_day(conditions, _day(day))
        if not conditions or log.is_absent:
            why = "the run has no event log" if conditions else "the task has no conditions, so nothing is verified"
            return replace(
                facts,
                outcome=UNRESOLVED,
                reason=why,
                upstream_outcome=facts.upstream_outcome or (UNRESOLVED if conditions else FAILED),
            )
        if (key := repr(conditions)) not in self._contracts:
            self._contracts[key] = webpagebench.our_contract(conditions), webpagebench.upstream_contract(conditions)
        ours, upstream = self._contracts[key]
        booked = Evidence(events=log.map(partial(webpagebench.as_booked, conditions)))
        record = judged(ours, booked, facts)
        if record.outcome is FAILED and not (echoed or day) and _is_met_on_another_day(conditions, log, booked):
            why = "it is right if the suite moved the task's dates, as it does by the day of the run; set run_date"
            record = replace(record, outcome=UNRESOLVED, reason=why, progress=None)
        elif record.outcome is VERIFIED and webpagebench.may_have_paid_for_more(conditions, log.so_far or EventLog()):
            why = "another ticket was added before the right one, and the sum paid does not show that it was taken out"
            record = replace(record, outcome=UNRESOLVED, reason=why, progress=None)
        record = with_upstream(
            record, upstream, Evidence(events=log.map(partial(webpagebench.as_upstream_sees, conditions)))
        )
        if facts.upstream_outcome in (None, UNRESOLVED, record.upstream_outcome):
            return record
        why = "the verdict in the run file was reached on another log than the one stored with it"
        reason = (
            record.reason
            if record.outcome is UNRESOLVED
            else why
            if record.outcome is not facts.upstream_outcome
            else None
        )
        return replace(record, upstream_outcome=facts.upstream_outcome, reason=reason)


def _day(value: object) -> date:
    try:
        return date.fromisoformat(str(value)[:10])
    except ValueError:
        raise InputError(f"run_date is a day such as 2026-09-18, not {quote(value)}") from None


def _is_met_on_another_day(
    conditions: Sequence[webpagebench.Condition], log: Signal[EventLog], booked: Evidence
) -> bool:
    """Whether the run would pass if the task's dates had been moved to those that it picked."""
    days = webpagebench.possible_days(conditions, log.so_far or EventLog())
    moved = (webpagebench.our_contract(webpagebench.as_of_day(conditions, day)) for day in days)
    return any(judge(contract, booked).verdict is VERIFIED for contract in moved)
