"""browser-use histories, as `save_to_file` writes them. Its own judge is a model's opinion, so it is only a label."""

import re
from collections.abc import Iterator
from typing import Any

from postcond._util.text import cut
from postcond.runs.importers.documents import at, labels, number, objects, text
from postcond.runs.importers.logs import FinishTool, RunLog
from postcond.runs.record import Claim, ClaimSource, RunRecord, Stop

_CAP_ERROR = "Failed to complete task in maximum steps"
_STEP = re.compile(r"<step_info>\s*Step ?(\d{1,9}) (?:maximum:|of )(\d{1,9})")
_REQUEST = re.compile(r"<user_request>\s*(.*?)\s*</user_request>", re.DOTALL)

Item = dict[str, Any]


def matches(log: RunLog) -> bool:
    """A document whose `history` lists steps with a `result`."""
    history = at(log.document, "history")
    return isinstance(history, list) and all(isinstance(item, dict) and "result" in item for item in history)


def records(log: RunLog, _: FinishTool) -> Iterator[RunRecord]:
    """The one run in a history."""
    steps: list[Item] = log.document["history"]
    capped = bool(steps) and _CAP_ERROR in str(_result(steps[-1]).get("error"))
    if capped and not steps[-1].get("metadata"):
        steps = steps[:-1]
    last = steps[-1] if steps else {}
    claim, source, stop = _ending(steps)
    started = number(at(steps[0], "metadata", "step_start_time")) if steps else None
    ended = number(at(last, "metadata", "step_end_time"))
    request = _REQUEST.search(str(last.get("state_message")))
    accepted = _result(last) if _result(last).get("is_done") else {}
    yield RunRecord(
        run=log.name,
        framework="browser-use",
        claim=claim,
        claim_source=source,
        stop=Stop.STEP_CAP if capped else stop,
        answer=text(accepted.get("extracted_content")) or text(at(_done(last), "text")),
        steps=len(steps),
        seconds=round(ended - started, 3) if started and ended else None,
        labels=labels(
            prompt=cut(request[1], 200) if request else None,
            refusals=sum(map(_was_refused, steps)) or None,
            judge=at(accepted, "judgement", "verdict"),
        ),
    )


def _ending(steps: list[Item]) -> tuple[Claim, ClaimSource, Stop]:
    last = steps[-1] if steps else {}
    result, asked = _result(last), _done(last)
    # The page's own text comes earlier in the prompt, and could imitate this line.
    counts = _STEP.findall(str(last.get("state_message")))
    at_cap = bool(counts) and int(counts[-1][0]) >= int(counts[-1][1])
    if _was_refused(last):
        # A refusal overwrites the result, so the claim survives only in what the model asked for.
        forced = at_cap and not any(map(_was_refused, steps[:-1]))
        return _claim(asked), ClaimSource.FORCED if forced else ClaimSource.FINISH_TOOL, Stop.UNKNOWN
    if not result.get("is_done"):
        return Claim.NONE, ClaimSource.NONE, Stop.STEP_CAP if at_cap else Stop.ERROR if _failed(last) else Stop.UNKNOWN
    if at_cap:
        return _claim(result), ClaimSource.FORCED, Stop.STEP_CAP
    if len(steps) > 1 and _failed(steps[-2]):
        # Enough failures in a row force a `done`, and the file does not say how many were enough.
        return _claim(result), ClaimSource.UNKNOWN, Stop.UNKNOWN
    # With an output schema the model is never shown `success`, and it is saved as true.
    defaulted = asked is not None and result.get("success") is True and ("data" in asked or "success" not in asked)
    return _claim(result), ClaimSource.DEFAULTED if defaulted else ClaimSource.FINISH_TOOL, Stop.FINISHED


def _claim(done: object) -> Claim:
    flag = at(done, "success")
    return Claim.SUCCESS if flag is True else Claim.FAILURE if flag is False else Claim.DONE


def _result(item: Item) -> Item:
    return (objects(item.get("result")) or [{}])[-1]


def _done(item: Item) -> Item | None:
    """The `done` that this step ran, if it ran one."""
    ran = objects(at(item, "model_output", "action"))[: len(objects(item.get("result")))]
    return next((action["done"] for action in ran if isinstance(action.get("done"), dict)), None)


def _was_refused(item: Item) -> bool:
    return _done(item) is not None and not _result(item).get("is_done")


def _failed(item: Item) -> bool:
    return bool(_result(item).get("error"))
