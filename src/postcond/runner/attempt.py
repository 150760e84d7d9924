"""One run of one task, from set-up to tear-down. A fault of the rig is unresolved, never the agent's failure."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec.structs import replace

from postcond._util.errors import InputError
from postcond._util.files import write_atomically
from postcond._util.text import cut
from postcond.contract import Contract, load
from postcond.evidence import EventLog, Evidence, SeenEvent, Signal, absent
from postcond.evidence.model import answer_signal
from postcond.evidence.verdict import UNRESOLVED, VERIFIED
from postcond.gates.following import Following
from postcond.live import watching
from postcond.live.backends.cdp.endpoint import Endpoint
from postcond.live.blocking import in_background
from postcond.live.errors import Gone
from postcond.live.options import Options, seconds
from postcond.reader.answer_reader import AnswerReader
from postcond.reader.asking import Reader
from postcond.receipt import Receipt, issue
from postcond.receipt.judge import judge
from postcond.recorded import kept
from postcond.recorded.events import as_lines
from postcond.runner.agents import Agent, Ending, run_agent
from postcond.runner.browsers import Browsers
from postcond.runner.rigs import Rig, Stage
from postcond.runs import building, folders
from postcond.runs.read_claims import with_claim_read
from postcond.runs.record import Claim, RunRecord
from postcond.runs.tasks import Task

TIMEOUT = 600.0
MAX_STEPS = 50
_POLL_SECONDS = 0.05
# Always true, but as a check for an absence it waits until the start page's own requests are done. What they bring
# about is then not credited to the agent.
_SETTLED = load(
    {
        "expect": [{"not": {"url": "postcond:nowhere"}}],
        "guards": {"status": False, "error_page": False, "failed_write": False},
        "timeout": 30,
        "hold": 0.02,
    }
)
_WITHOUT_A_PAGE = {"events", "answer"}
_AGENT_LOG = "agent.log"


class Rules(NamedTuple):
    """What is the same for every run of a suite. `keep` is where run folders go."""

    agent: Agent
    rig: Rig
    settle: float
    cancelled: threading.Event
    keep: Path | None = None
    screenshots: bool = False
    reader: Reader | None = None


def attempt(task: Task, name: str, rules: Rules, browsers: Browsers, *, is_again: bool = False) -> RunRecord:
    """The record of the run called `name`, which may replace an earlier one. Nothing that goes wrong in it raises."""
    record = RunRecord(run=name)
    is_graded = False
    try:
        with rules.rig(task, rules.cancelled) as stage, ExitStack() as stack:
            posed = task.posed(stage.params)
            browser = stack.enter_context(browsers.fresh())
            if posed.start_url:
                _open(browser.endpoint, posed.start_url)
            folder = rules.keep / name if rules.keep else None
            if folder and is_again:
                _clear(folder)
            options = Options(downloads=browser.downloads, keep=folder, screenshot=rules.screenshots)
            options |= Options(prompt=posed.prompt, reader=rules.reader)
            grader = _Grader(posed.contract, stage, browser.endpoint, options)
            stack.callback(grader.close)
            if grader.holds_already():
                raise InputError("the goal already held before the agent started")
            job = {"task": task.id, "prompt": posed.prompt, "start_url": posed.start_url or "about:blank"}
            job |= {"cdp_url": f"http://{urlsplit(browser.endpoint).netloc}"}
            budgets = {"max_steps": task.max_steps or MAX_STEPS, "timeout": task.timeout or TIMEOUT}
            ending = run_agent(rules.agent, job | budgets, rules.cancelled)
            record = replace(ending.facts, run=name, prompt=posed.prompt, checked_at=datetime.now(UTC).isoformat())
            if rules.cancelled.is_set():
                raise InputError("the suite was stopped")
            receipt = grader.receipt(record, rules.settle, rules.cancelled)
            record, is_graded = building.of_receipt(receipt, building.of_task(task, record), grader.start), True
            record = with_claim_read(record, rules.reader, receipt.evidence.reading)
            if folder and not rules.cancelled.is_set():
                grader.keep(receipt)
                _keep(folder, record, ending, stage)
    except Exception as error:  # noqa: BLE001 - whatever broke, it was not the agent
        why = str(error) if isinstance(error, InputError | Gone | OSError) else f"the runner failed: {error!r}"
        # The tear-down failed after the verdict was reached, so the verdict stands.
        if is_graded:
            return replace(record, labels=record.labels | {"rig_error": cut(why, 300)})
        return building.ungraded(task, record, cut(why, 1_000))
    return record


def _open(endpoint: str, url: str) -> None:
    evidence = watching.visit(endpoint, url, _SETTLED).evidence.as_evidence()
    why = evidence.outage
    # A login wall or a 404 may be part of the task.
    if (document := evidence.document.whole) and (document.status or 500) >= 500:
        why = f"it was answered {document.status}" if document.status else document.error
    if why:
        raise InputError(f"the start page did not load: {why}")


class _Grader:
    def __init__(self, contract: Contract, stage: Stage, endpoint: str, options: Options) -> None:
        self._contract, self._events, self._endpoint = contract, stage.events, endpoint
        self._following: Following | None = None
        self.start: Evidence | None = None
        """What there was before the agent acted."""
        self._needs_the_page = not contract.needs.signals <= _WITHOUT_A_PAGE
        self._answer_reader = AnswerReader(contract, options.get("prompt"), options.get("reader"))
        if self._needs_the_page or options.get("keep"):
            options = options | Options(events=stage.events)
            options |= Options() if self._needs_the_page else Options(reader=None)  # `receipt` has it read
            self._following = Following(contract, options, watching.call, "first", Endpoint(endpoint, None))

    def holds_already(self) -> bool:
        if self._following:
            in_background(self._following.begin())
        if self._following and self._needs_the_page:
            self.start, held = self._following.start, self._following.held_before
        else:
            self.start = self._evidence(None)
            held = judge(self._contract, self.start).verdict is VERIFIED
        return held and not self._contract.allow_already_held

    def receipt(self, facts: RunRecord, settle: float, cancelled: threading.Event) -> Receipt:
        """The verdict once the events are quiet. Only an agent that said done gets the contract's timeout too."""
        # No answer counts as a wrong answer here, not as missing evidence.
        answer = building.as_evidence(facts.answer) or "(no answer)"
        said_done = facts.claim in (Claim.SUCCESS, Claim.DONE)
        deadline = time.monotonic() + seconds("timeout", {}, self._contract)
        if self._events:
            _until_quiet(self._events, settle, deadline + settle, cancelled)
        if self._following and self._needs_the_page:
            return in_background(self._on_the_page(self._following, answer, said_done))
        self._answer_reader.read_if_needed(self._evidence(answer))
        while said_done and self._events and time.monotonic() < deadline and not cancelled.is_set():
            if judge(self._contract, self._evidence(answer)).verdict is VERIFIED:
                break
            _until_quiet(self._events, max(settle, _POLL_SECONDS), deadline, cancelled)
        if self._following:
            # The page is looked at only to be kept. A browser that the agent has closed must not spoil the verdict.
            in_background(self._following.receipt(answer, waits=False))
        return issue(self._contract, self._evidence(answer))

    def keep(self, receipt: Receipt) -> None:
        assert self._following
        self._following.keep(receipt)

    async def _on_the_page(self, following: Following, answer: str, said_done: bool) -> Receipt:
        """Look at the first tab, then at the newest, and only then wait."""
        receipt = await following.receipt(answer, waits=False)
        if not receipt and (tab := await following.newest_tab()):
            await following.move(tab, Endpoint(self._endpoint, tab))
            receipt = await following.receipt(answer, waits=False)
        return (
            await following.receipt(answer) if not receipt and (said_done or receipt.verdict is UNRESOLVED) else receipt
        )

    def _evidence(self, answer: str | None) -> Evidence:
        no_log = absent("no collector was given, and the set-up made no $POSTCOND_EVENTS file")
        events = self._events() if self._events else no_log
        return self._answer_reader.added_to(Evidence("runner", events=events, answer=answer_signal(answer)))

    def close(self) -> None:
        if self._following:
            in_background(self._following.close())


def _logged(events: Callable[[], Signal[EventLog]]) -> list[SeenEvent]:
    return (events().so_far or EventLog()).events


def _until_quiet(
    events: Callable[[], Signal[EventLog]], quiet: float, deadline: float, cancelled: threading.Event
) -> None:
    count, since = len(_logged(events)), time.monotonic()
    while (left := min(since + quiet, deadline) - time.monotonic()) > 0 and not cancelled.wait(
        min(left, _POLL_SECONDS)
    ):
        if (now := len(_logged(events))) != count:
            count, since = now, time.monotonic()


def _clear(folder: Path) -> None:
    """Remove what an earlier attempt kept here, and nothing that anyone else has added."""
    names = (kept.EVIDENCE, kept.RECEIPT, kept.EFFECTS, folders.FACTS, folders.EVENTS, _AGENT_LOG)
    for file in (*(folder / name for name in names), *folder.glob("screenshots/[0-9]*.png")):
        file.unlink(missing_ok=True)


def _keep(folder: Path, record: RunRecord, ending: Ending, stage: Stage) -> None:
    """The files of a run folder that only the runner has."""
    params = {name: value for name, value in stage.params.items() if name != "write_token"}
    folders.write_facts(folder, folders.Facts(record, params))
    write_atomically(folder / _AGENT_LOG, ending.log.encode())
    if stage.events:
        write_atomically(folder / folders.EVENTS, as_lines(stage.events()))
