"""OpenHands conversations. `finish` has no success flag, and a plain reply gets the same status."""

import re
from collections.abc import Iterator
from typing import Any

from postcond._util.files import plain_or_packed, unpacked_path
from postcond.runs.importers.documents import at, labels, read_json, spoken, text
from postcond.runs.importers.figures import spent, tokens_in, total
from postcond.runs.importers.logs import FinishTool, RunLog
from postcond.runs.importers.model_faults import fault_of_model
from postcond.runs.record import Claim, ClaimSource, RunRecord, Stop

_STATE = "base_state.json"
_INDEX = re.compile(r"event-(\d+).*\.json")


def matches(log: RunLog) -> bool:
    """A folder with a `base_state.json`."""
    return log.part(_STATE) is not None


def records(log: RunLog, _: FinishTool) -> Iterator[RunRecord]:
    """The one run in a conversation."""
    state = read_json(plain_or_packed(log.path / _STATE))
    # By number: the index outgrows its five digits.
    paths = set(map(unpacked_path, log.path.glob("events/*")))
    files = sorted((int(found[1]), path) for path in paths if (found := _INDEX.fullmatch(path.name)))
    events = [read_json(plain_or_packed(path)) for _, path in files]
    turns = [
        one for one in events if at(one, "source") == "agent" and at(one, "kind") in ("ActionEvent", "MessageEvent")
    ]
    last = turns[-1] if turns else None
    status = str(at(state, "execution_status")).lower()
    claim, source, answer = Claim.NONE, ClaimSource.NONE, None
    if at(last, "tool_name") == "finish":
        claim, source, answer = Claim.DONE, ClaimSource.FINISH_TOOL, text(at(last, "action", "message"))
    elif status == "finished" and at(last, "kind") == "MessageEvent":
        claim, source, answer = Claim.DONE, ClaimSource.PLAIN_REPLY, spoken(at(last, "llm_message", "content"))
    elif status == "finished" or not events:
        claim, source = Claim.UNKNOWN, ClaimSource.UNKNOWN
    refusals = sum(at(one, "hook_event_type") == "Stop" and at(one, "blocked") is True for one in events)
    asked = (one for one in events if at(one, "source") == "user" and at(one, "kind") == "MessageEvent")
    metrics = at(state, "stats", "usage_to_metrics")
    used = list(metrics.values()) if isinstance(metrics, dict) else []
    errors = [event for event in events if at(event, "kind") == "ConversationErrorEvent" and status == "error"]
    yield RunRecord(
        run=log.name,
        model=text(at(state, "agent", "llm", "model")),
        framework="openhands",
        claim=claim,
        claim_source=source,
        stop=_stop(status, errors),
        answer=answer,
        steps=len(turns),
        prompt=spoken(at(next(asked, None), "llm_message", "content")),
        cost=total(spent(at(one, "accumulated_cost")) for one in used),
        tokens=total(tokens_in(at(one, "accumulated_token_usage")) for one in used),
        model_fault=fault_of_model(errors[-1].get("code"), errors[-1].get("detail")) if errors else None,
        labels=labels(refusals=refusals or None),
    )


def _stop(status: str, errors: list[Any]) -> Stop:
    if status != "error":
        return {"finished": Stop.FINISHED, "stuck": Stop.STUCK, "paused": Stop.CANCELLED}.get(status, Stop.UNKNOWN)
    if not errors:
        return Stop.UNKNOWN  # the step cap has this status too
    return Stop.STEP_CAP if errors[-1].get("code") == "MaxIterationsReached" else Stop.ERROR
