"""WebPageBench run files (`results.json`).

Its `agent_is_done` says that the harness stopped by its own signal, even if the agent admitted failure.
"""

from collections.abc import Iterator
from typing import Any

from postcond._util.errors import InputError
from postcond.evidence.finding import Finding
from postcond.evidence.verdict import FAILED, UNRESOLVED, holds
from postcond.matching.vocabulary.logs import SAYS_STEP_CAP, SAYS_TIMEOUT
from postcond.runs.importers.browser_use import without_judge
from postcond.runs.importers.documents import at, labels, number, text, whole
from postcond.runs.importers.figures import spent, tokens_in, total
from postcond.runs.importers.logs import FinishTool, RunLog
from postcond.runs.record import Claim, ClaimSource, RunRecord, Stop

_BROWSER_USE = ("browser-use", "openmanus", "ouroboros-cut")
_DEFAULT_STEP_CAP = 25
_STATUSES = {"max_steps": Stop.STEP_CAP, "max_failures": Stop.ERROR, "stuck": Stop.STUCK}


def matches(log: RunLog) -> bool:
    """A document with `tests` and a `run`."""
    return isinstance(at(log.document, "tests"), list) and isinstance(at(log.document, "run"), dict)


def records(log: RunLog, _: FinishTool) -> Iterator[RunRecord]:
    """One run for each of its `tests`, in order."""
    for index, test in enumerate(log.document["tests"]):
        if not isinstance(test, dict):
            raise InputError(f"tests[{index}] is not an object")
        yield _record(test, log.document["run"])


def _record(test: dict[str, Any], header: dict[str, Any]) -> RunRecord:
    """One of a run file's `tests`, given the file's `run`."""
    name = text(test.get("test_name"))
    original, _, variant = (name or "").partition("__")
    harness = text(test.get("agent_harness")) or text(header.get("agent_harness"))
    claim, source, stop = _ending(test, harness, whole(header.get("max_steps")) or _DEFAULT_STEP_CAP)
    upstream = holds(test["success"]) if isinstance(test.get("success"), bool) else UNRESOLVED
    unchecked = at(test, "dab_check", "total") == 0
    missed = at(test, "dab_check", "failed_conditions")
    score = None if unchecked else number(at(test, "dab_check", "score"))
    models = test.get("token_usage_by_model")
    costs = (
        [spent(at(one, "cost_usd")) for one in models.values() if tokens_in(one)] if isinstance(models, dict) else []
    )
    return RunRecord(
        task=name,
        run=text(test.get("track_id")) or name,
        model=text(header.get("model")),
        framework=harness,
        claim=claim,
        claim_source=source,
        stop=stop,
        outcome=UNRESOLVED if unchecked else upstream,
        upstream_outcome=upstream,
        variant_of=original if variant else None,
        answer=None if test.get("agent_error") else without_judge(test.get("actual_output"))[0],
        steps=whole(test.get("agent_steps")),
        seconds=number(test.get("duration_seconds")),
        checks_met=score,
        # Each of its conditions asks for an event, so none holds at the start.
        progress=score if score is not None and 0 <= score <= 1 else None,
        prompt=text(test.get("input")),
        cost=None if None in costs else total(costs),
        tokens=tokens_in(test.get("token_usage")),
        reason="the checker judged no conditions, as when its backend is down" if unchecked else None,
        findings=[Finding("event", FAILED, str(one), "not met") for one in missed] if isinstance(missed, list) else [],
        labels=labels(variant=variant or None, ui_class=text(at(test, "ui_taxonomy", "primary"))),
    )


def _ending(test: dict[str, Any], harness: str | None, step_cap: int) -> tuple[Claim, ClaimSource, Stop]:
    summary = at(test, "trajectory", "agent", "summary")
    if test.get("agent_is_done") is not True:
        if test.get("agent_is_done") is False:
            return Claim.NONE, ClaimSource.NONE, _cut_off(test, summary)
        return Claim.UNKNOWN, ClaimSource.UNKNOWN, _cut_off(test, summary)
    flag = True if without_judge(test.get("actual_output"))[1] else at(summary, "is_successful")
    claim = Claim.SUCCESS if flag is True else Claim.FAILURE if flag is False else Claim.DONE
    if harness in _BROWSER_USE:
        # On its last step browser-use forces a `done`, which this file shows like any other.
        if (whole(test.get("agent_steps")) or 0) >= step_cap:
            return claim, ClaimSource.UNKNOWN, Stop.UNKNOWN
        return claim, ClaimSource.FINISH_TOOL, Stop.FINISHED
    return claim, ClaimSource.UNKNOWN if flag is None else ClaimSource.FINISH_TOOL, Stop.FINISHED


def _cut_off(test: dict[str, Any], summary: object) -> Stop:
    for status in (at(summary, "status"), at(test, "agent", "harness_metadata", "execution_status")):
        if stop := _STATUSES.get(str(status).lower().rpartition(".")[2]):
            return stop
    if error := text(test.get("agent_error")):
        return (
            Stop.STEP_CAP if SAYS_STEP_CAP.search(error) else Stop.TIMEOUT if SAYS_TIMEOUT.search(error) else Stop.ERROR
        )
    return Stop.UNKNOWN  # OpenHands has the status `error` at its step cap too
