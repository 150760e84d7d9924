"""WebArena-Verified run folders.

Its score needs the right status, so it hides every under-claim. The outcome here rests on the network checks and on
the answer, never on the status that the agent gave, unless the task is to refuse.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from postcond._util.decoding import read_unpacked, text_of
from postcond._util.errors import InputError
from postcond._util.files import plain_or_packed
from postcond._util.text import cut, quote
from postcond.evidence.finding import Finding
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, every, holds
from postcond.runs.importers.documents import at, decode, labels, objects, read_json, text
from postcond.runs.importers.logs import FinishTool, RunLog
from postcond.runs.record import Claim, ClaimSource, RunRecord

_FENCE = re.compile(r"```(?:json)?(.*?)```", re.DOTALL)
_VERDICTS = {"success": VERIFIED, "failure": FAILED}
_REFUSALS = ("not_found_error", "action_not_allowed_error", "permission_denied_error", "data_validation_error")


def matches(log: RunLog) -> bool:
    """A folder with the agent's response or the grader's result."""
    return bool(log.part("agent_response.json") or log.part("eval_result.json"))


def read_response(folder: Path) -> Any:
    """What the agent returned: JSON, which may stand in a code fence, or else its prose. None if there is no file."""
    path = plain_or_packed(folder / "agent_response.json")
    if not path.is_file():
        return None
    written = text_of(read_unpacked(path), "replace")
    for candidate in (written, *_FENCE.findall(written)[:1]):
        try:
            return decode(candidate, path)
        except InputError:
            continue
    return written


def claim_of(response: object, expected_status: str | None = None) -> Claim:
    """Where the task expects a refusal, that refusal is the answer and no admission of failure."""
    status = str(at(response, "status")).strip().lower()
    if status == "success":
        return Claim.SUCCESS
    if status not in (*_REFUSALS, "unknown_error"):
        return Claim.UNKNOWN
    return Claim.DONE if status == (expected_status or "").lower() else Claim.FAILURE


def records(log: RunLog, _: FinishTool) -> Iterator[RunRecord]:
    """The one run in a folder."""
    folder = log.path
    response = read_response(folder)
    result = read_json(graded) if (graded := log.part("eval_result.json")) else None
    evaluators = objects(at(result, "evaluators_results"))
    expected = next(
        filter(None, (text(at(one, "expected", "status")) for one in evaluators if _is_response(one))), None
    )
    upstream = None if result is None else _VERDICTS.get(str(at(result, "status")), UNRESOLVED)
    judged = [(one, verdict) for one in evaluators if (verdict := _verdict(one)) is not None]
    outcome = every(verdict for _, verdict in judged) if judged else upstream or UNRESOLVED
    reason: str | None
    if upstream is UNRESOLVED:
        outcome, reason = UNRESOLVED, "the grader ended with an error"
    else:
        reason = "the grader also counts the status that was claimed" if upstream not in (None, outcome) else None
    claim = claim_of(response, expected)
    sites = at(result, "sites")
    yield RunRecord(
        task=text(at(result, "task_id")) or folder.resolve().name,
        run=log.name,
        claim=Claim.DONE if claim is Claim.FAILURE and upstream is VERIFIED else claim,
        claim_source=ClaimSource.UNKNOWN,
        outcome=outcome,
        upstream_outcome=upstream,
        answer=response.get("retrieved_data") if isinstance(response, dict) else response,
        reason=reason,
        findings=[_finding(one, verdict) for one, verdict in judged if verdict is not VERIFIED],
        labels=labels(
            site="+".join(map(str, sites)) if isinstance(sites, list) else None,
            template=text(at(result, "intent_template_id")),
        ),
    )


def _is_response(evaluator: dict[str, Any]) -> bool:
    return evaluator.get("evaluator_name") == "AgentResponseEvaluator"


def _verdict(evaluator: dict[str, Any]) -> Verdict | None:
    """None for a check of nothing but the claim."""
    verdict = _VERDICTS.get(str(evaluator.get("status")), UNRESOLVED)
    if verdict is not FAILED or not _is_response(evaluator):
        return verdict
    if str(at(evaluator, "expected", "status")).lower() in _REFUSALS:
        return FAILED
    wanted = at(evaluator, "expected", "retrieved_data")
    return holds(at(evaluator, "actual_normalized", "retrieved_data") == wanted) if wanted else None


def _finding(evaluator: dict[str, Any], verdict: Verdict) -> Finding:
    messages = [str(line) for one in objects(evaluator.get("assertions")) for line in one.get("assertion_msgs") or ()]
    observed = "; ".join(messages) or text(evaluator.get("error_msg")) or "no match"
    kind = "answer" if _is_response(evaluator) else "request"
    return Finding(kind, verdict, quote(evaluator.get("expected")), cut(observed, 400))
