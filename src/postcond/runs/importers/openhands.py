"""OpenHands conversations. `finish` has no success flag, and a plain reply gets the same status."""

import re
from collections.abc import Iterator
from typing import Any

from postcond.runs.importers.documents import at, labels, read_json, spoken, text
from postcond.runs.importers.logs import FinishTool, RunLog
from postcond.runs.record import Claim, ClaimSource, RunRecord, Stop

_INDEX = re.compile(r"event-(\d+)")


def matches(log: RunLog) -> bool:
    """A folder with a `base_state.json`."""
    return (log.path / "base_state.json").is_file()


def records(log: RunLog, _: FinishTool) -> Iterator[RunRecord]:
    """The one run in a conversation."""
    folder = log.path
    state = read_json(folder / "base_state.json")
    # By number: the index outgrows its five digits.
    files = sorted((int(found[1]), path) for path in folder.glob("events/*.json") if (found := _INDEX.match(path.name)))
    events = [read_json(path) for _, path in files]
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
    yield RunRecord(
        run=log.name,
        model=text(at(state, "agent", "llm", "model")),
        framework="openhands",
        claim=claim,
        claim_source=source,
        stop=_stop(status, events),
        answer=answer,
        steps=len(turns),
        labels=labels(refusals=refusals or None),
    )


def _stop(status: str, events: list[Any]) -> Stop:
    if status != "error":
        return {"finished": Stop.FINISHED, "stuck": Stop.STUCK, "paused": Stop.CANCELLED}.get(status, Stop.UNKNOWN)
    codes = [at(event, "code") for event in events if at(event, "kind") == "ConversationErrorEvent"]
    if not codes:
        return Stop.UNKNOWN  # the step cap has this status too
    return Stop.STEP_CAP if codes[-1] == "MaxIterationsReached" else Stop.ERROR
