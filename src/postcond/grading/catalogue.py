"""The tasks to grade against, whichever format they came in, and how each grades one run."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from msgspec.structs import replace

from postcond._util.errors import InputError
from postcond._util.text import cut, quote
from postcond.checks.base import Finding
from postcond.contract import Contract, ContractError
from postcond.evidence import EventLog, Evidence, SeenRequest, Signal
from postcond.evidence.model import NOT_CAPTURED
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED
from postcond.offline.checking import evidence_for
from postcond.receipt.judge import judge
from postcond.recorded.events import EventFields, events_of
from postcond.recorded.network import KeptParts
from postcond.recorded.recording import read_recording
from postcond.runs import tasks
from postcond.runs.benchmarks import webarena, webpagebench
from postcond.runs.building import grade_run, judged, of_task, summary
from postcond.runs.importers.documents import at, labels, read_json, text
from postcond.runs.importers.webarena import claim_of, read_response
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


class OwnTask:
    """A postcond task file."""

    def __init__(self, task: tasks.Task) -> None:
        self.id, self.task = task.id, task

    def labelled(self, facts: RunRecord) -> RunRecord:
        """The facts with the task's labels and budgets applied."""
        return of_task(self.task, facts)

    def grade(self, run: RecordedRun) -> RunRecord:
        """Judge the run's files by the task's contract."""
        fields = EventFields(*(own or given for own, given in zip(self.task.events, run.fields, strict=True)))
        evidence = evidence_for(self.task.contract_for(run.params), run.files, fields)
        if run.test is not None:
            evidence = evidence.replacing(events=_log_of(run.test))
        facts = run.facts
        # A parameter that only the prompt uses need not be given for grading.
        with suppress(ContractError):
            facts = replace(facts, prompt=facts.prompt or self.task.posed(run.params).prompt or None)
        return grade_run(self.task, evidence, facts, run.params)


def _log_of(test: Mapping[str, Any]) -> Signal[EventLog]:
    rows = at(test, "trajectory", "dab_events")
    # With the backend down the stored log is empty too, and that is no proof that nothing happened.
    is_outage = not rows and at(test, "dab_check", "total") == 0
    return (
        events_of(rows, EventFields("event_name", "event_data"))
        if isinstance(rows, list) and not is_outage
        else NOT_CAPTURED["events"]
    )


def _with_upstream(ours: RunRecord, contract: Contract, evidence: Evidence) -> RunRecord:
    upstream = judge(contract, evidence)
    record = replace(ours, upstream_outcome=upstream.verdict)
    if upstream.verdict is ours.outcome or ours.outcome is UNRESOLVED:
        return record
    if ours.findings:
        return replace(record, reason=f"the original grader overlooks this: {summary(ours.findings)}")
    unmet = judged(contract, evidence, ours).findings
    return replace(record, reason=f"the original grader asks for more than the goal: {summary(unmet)}")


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
        log = read_recording(run.files, None, run.fields).events if run.test is None else _log_of(run.test)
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
        record = judged(ours, Evidence(events=log), facts)
        if record.outcome is FAILED and not (echoed or day) and _is_met_on_a_later_day(conditions, log):
            why = "its dates all lie the same time after the task's, as when the suite moves them; set run_date"
            record = replace(record, outcome=UNRESOLVED, reason=why)
        record = _with_upstream(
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


def _is_met_on_a_later_day(conditions: Sequence[webpagebench.Condition], log: Signal[EventLog]) -> bool:
    """Whether the run would pass if all the task's dates were moved so that the first is the one that it picked."""
    dates = webpagebench.dates_in(conditions)
    if len(set(dates.values())) < 2:
        return False
    first = conditions[min(dates, key=dates.__getitem__)]
    picked = [
        str((event.data or {}).get("date")) for event in (log.so_far or EventLog()).events if event.name == first.event
    ][-1:]
    days = [_day(one) for one in picked if re.fullmatch(r"\d{4}-(0\d|1[012])-([012]\d|3[01])", one)]
    moved = (webpagebench.as_of_day(conditions, day) for day in days if day - min(dates.values()) > timedelta())
    return any(judge(webpagebench.our_contract(one), Evidence(events=log)).verdict is VERIFIED for one in moved)


class ArenaVerifiedTask:
    """A WebArena-Verified task, which checks the agent's response and its requests."""

    def __init__(self, document: dict[str, Any], sites: webarena.Sites) -> None:
        self.id, self._document, self._sites = str(document["task_id"]), document, sites

    @cached_property
    def readings(self) -> tuple[webarena.Reading, webarena.Reading]:
        """The task as we read it, and as the original grader does."""
        try:
            ours, upstream = (webarena.Reading(self._document, self._sites, is_ours=one) for one in (True, False))
        except (LookupError, StopIteration, TypeError, AttributeError, re.error, InputError) as error:
            raise InputError(f"task {self.id} cannot be read: {error or 'it has no check of the response'}") from None
        return ours, upstream

    def labelled(self, facts: RunRecord) -> RunRecord:
        """The facts with the task's sites and template."""
        sites = self._document.get("sites")
        own = labels(site="+".join(map(str, sites)) if isinstance(sites, list) else None)
        own |= labels(template=text(self._document.get("intent_template_id")))
        return replace(facts, task=self.id, labels={**facts.labels, **own})

    def grade(self, run: RecordedRun) -> RunRecord:
        """Judge the response and the HAR by both readings."""
        ours, upstream = self.readings
        expectations = [*ours.requests, *upstream.requests]

        def is_asked(request: SeenRequest) -> bool:
            return any(one.is_about(request) for one in expectations)

        def is_answer_asked(request: SeenRequest) -> bool:
            wanting = (one for one in expectations if one.expected.get("response_content"))
            is_page = request.type == "document" and any(one.is_of_last_page for one in expectations)
            return is_page or any(one.is_about(request) for one in wanting)

        network = (
            read_recording(run.files, KeptParts(is_asked, is_answer_asked, is_asked, follows_writes=False)).network
            if expectations
            else NOT_CAPTURED["network"]
        )
        response = read_response(run.folder) if run.folder else None
        facts = self.labelled(run.facts)
        if response is not None:
            answer = response.get("retrieved_data") if isinstance(response, dict) else cut(str(response), 10_000)
            claim = claim_of(response, ours.status)
            facts = replace(facts, claim=claim, answer=answer)
        if ours.contract:
            record = judged(ours.contract, ours.evidence(network, response), facts)
        else:
            record = replace(facts, outcome=UNRESOLVED, reason="the task checks nothing but the claimed status")
        assert upstream.contract
        record = _with_upstream(record, upstream.contract, upstream.evidence(network, response))
        return replace(record, findings=list(map(_as_request, record.findings)))


def _as_request(finding: Finding) -> Finding:
    return replace(finding, kind="request") if finding.expected.startswith("'request ") else finding


class Catalogue(dict[str, Gradable]):
    """The tasks in a file or under a folder, by id. `digest` changes when any of them does."""

    def __init__(self, path: Path, params: Mapping[str, str], config: Path | None = None) -> None:
        files = list(tasks.task_files(path))
        beside = (path if path.is_dir() else path.parent) / "config.json"
        sites = _sites(config or beside, params, must_exist=config is not None)
        digest = hashlib.sha256(repr((sorted(params.items()), sites)).encode())
        homes: dict[str, Path] = {}
        for file in files:
            digest.update(file.read_bytes())
            for task in _tasks_in(file, params, webarena.Sites(sites), is_alone=file == path):
                if task.id in homes:
                    raise InputError(f"{file}: the id {quote(task.id)} is taken by {homes[task.id]}")
                self[task.id], homes[task.id] = task, file
                digest.update(repr(task.task.contract).encode() if isinstance(task, OwnTask) else b"")
        if not self:
            raise InputError(f"{path}: there is no task file here; their names end in {', '.join(tasks.SUFFIXES)}")
        self.digest = digest.hexdigest()


def _sites(config: Path, params: Mapping[str, str], *, must_exist: bool) -> dict[str, list[str]]:
    environments = at(read_json(config), "environments") if must_exist or config.is_file() else None
    if must_exist and not isinstance(environments, dict):
        raise InputError(f"{config}: this is not a WebArena-Verified config: it has no `environments`")
    urls = {name: list(map(str, at(one, "urls") or ())) for name, one in (environments or {}).items()}
    return urls | {name: [url] for name, url in params.items() if re.fullmatch(r"__[A-Z_]+__", name)}


def _tasks_in(file: Path, params: Mapping[str, str], sites: webarena.Sites, *, is_alone: bool) -> Iterator[Gradable]:
    document = read_json(file) if file.suffix.lower() == ".json" else None
    listed: list[Any] = document if isinstance(document, list) else [document]
    try:
        if webpagebench.is_task(document):
            yield PageBenchTask(file.stem, listed[0])
            return
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    if listed and all(map(webarena.is_task, listed)):
        yield from (ArenaVerifiedTask(one, sites) for one in listed)
    elif at(document, "environments") is None and (task := tasks.load_task(file, params, may_be_contract=not is_alone)):
        yield OwnTask(task)
