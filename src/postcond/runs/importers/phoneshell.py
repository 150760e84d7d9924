"""phoneshell results. `passed` already has the strict policy in it, so the outcome is rebuilt from the checks."""

from collections.abc import Iterator
from typing import Any

from postcond.evidence.finding import Finding
from postcond.evidence.verdict import UNRESOLVED, VERIFIED, Verdict, every, holds
from postcond.runs.importers.documents import at, labels, number, objects, text, whole
from postcond.runs.importers.figures import spent
from postcond.runs.importers.logs import FinishTool, RunLog
from postcond.runs.record import Claim, ClaimSource, RunRecord, Stop

_CUT_OFF = {"exceeded the": Stop.TIMEOUT, "ran out of turns": Stop.STEP_CAP}


def matches(log: RunLog) -> bool:
    """Rows with `task_id`, `passed` and `checks`."""
    return _is_result(log.first_row)


def _is_result(row: object) -> bool:
    return isinstance(row, dict) and row.keys() >= {"task_id", "passed", "checks"} and "outcome" not in row


def records(log: RunLog, _: FinishTool) -> Iterator[RunRecord]:
    """Every attempt is a run. Upstream scores only the last for each model and task, which the label `latest` marks."""
    rows = log.rows(_is_result, "a phoneshell result")
    latest = {(text(row.get("model")), text(row.get("task_id"))): name for name, row in rows.items()}
    for name, row in rows.items():
        model, task = text(row.get("model")), text(row.get("task_id"))
        checks = [(check, _verdict(check)) for check in objects(row.get("checks"))]
        skipped = bool(row.get("skipped"))
        claim, source, stop = _ending(row)
        yield RunRecord(
            task=task,
            run=name,
            model=model,
            framework="phoneshell",
            claim=claim,
            claim_source=source,
            stop=stop,
            outcome=every(verdict for _, verdict in checks) if checks and not skipped else UNRESOLVED,
            upstream_outcome=UNRESOLVED if skipped else holds(row.get("passed") is True),
            answer=text(row.get("agent_said")),
            steps=whole(row.get("turns")),
            seconds=number(row.get("seconds")),
            cost=spent(row.get("cost_usd")),
            reason=f"skipped: {row.get('skip_reason')}" if skipped else None,
            findings=[
                Finding(str(check.get("kind")), verdict, "the check to pass", str(check.get("detail")))
                for check, verdict in checks
                if verdict is not VERIFIED
            ],
            labels=labels(latest=latest[model, task] == name, device=text(row.get("device_model"))),
        )


def _verdict(check: dict[str, Any]) -> Verdict:
    unread = str(check.get("detail")).startswith("could not read the phone")
    return UNRESOLVED if unread or not isinstance(check.get("passed"), bool) else holds(check["passed"])


def _ending(row: dict[str, Any]) -> tuple[Claim, ClaimSource, Stop]:
    error, said = text(row.get("error")), at(row, "agent_said")
    if error:
        stop = next((stop for start, stop in _CUT_OFF.items() if error.startswith(start)), Stop.ERROR)
    else:
        stop = Stop.UNKNOWN if row.get("skipped") else Stop.FINISHED
    # The public export leaves `agent_said` out, and nothing records whether it came from the tool or from a reply.
    if said == "" and error and not row.get("skipped"):
        return Claim.NONE, ClaimSource.NONE, stop
    return Claim.DONE if said and stop is Stop.FINISHED else Claim.UNKNOWN, ClaimSource.UNKNOWN, stop
