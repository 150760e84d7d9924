"""browser-use histories, as `save_to_file` writes them. Its own judge is a model's opinion, so it is only a label.

A step's `result` is the framework's to change: some releases let a judge overrule `success` there, attached files are
added to the text, and a gate's refusal wipes both. What the model itself said stays in `model_output`.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from postcond.runs.importers.documents import at, labels, number, objects, text
from postcond.runs.importers.figures import spent, tokens_in
from postcond.runs.importers.logs import FinishTool, RunLog
from postcond.runs.record import Claim, ClaimSource, RunRecord, Stop

_CAP_ERROR = "Failed to complete task in maximum steps"
_STEP = re.compile(r"<step_info>\s*Step ?(\d{1,9}) (?:maximum:|of )(\d{1,9})")
_REQUEST = re.compile(r"<user_request>\s*(.*?)\s*</user_request>", re.DOTALL)
_OVERRULED = "[Simple judge:"
_IN_THE_MODELS_NAME = "No next action returned by LLM!"
"""The text of a `done` that the framework makes up when the model gives no action."""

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
    requests = (_REQUEST.search(str(step.get("state_message"))) for step in reversed(steps))
    usage = log.document.get("usage")
    accepted = _result(last) if _result(last).get("is_done") else {}
    yield RunRecord(
        run=log.name,
        framework="browser-use",
        claim=claim,
        claim_source=source,
        stop=Stop.STEP_CAP if capped else stop,
        answer=None if claim is Claim.NONE else own_words(last)[1],
        steps=len(steps),
        seconds=round(ended - started, 3) if started and ended else None,
        prompt=next((request[1] for request in requests if request), None),
        cost=spent(at(usage, "total_cost")),
        tokens=tokens_in(usage),
        labels=labels(
            refusals=sum(map(_was_refused, steps)) or None,
            judge=False
            if without_judge(accepted.get("extracted_content"))[1]
            else at(accepted, "judgement", "verdict"),
        ),
    )


def own_words(item: Item) -> tuple[bool | None, str | None]:
    """The success flag and the answer that the model gave in a step that ended the run, or was meant to."""
    result, asked = _result(item), _done(item) or {}
    shown, was_overruled = without_judge(result.get("extracted_content"))
    # Only a claim of success is put before the judge. A tool of the user's own may end a run too.
    flag = asked.get("success", True if was_overruled else result.get("success"))
    if "data" in asked:
        # The result keeps the fields that are null, which the saved action leaves out.
        shown = (shown if result.get("is_done") else None) or json.dumps(asked["data"], ensure_ascii=False)
    return flag if isinstance(flag, bool) else None, text(asked["text"]) if "text" in asked else shown


def without_judge(content: object) -> tuple[str | None, bool]:
    """A result's text without the note of a judge that overruled it, and whether there was one."""
    words, note, _ = (text(content) or "").partition(_OVERRULED)
    return (words.rstrip() if note else words) or None, bool(note)


def is_made_up(item: Item) -> bool:
    """Whether the `done` in this step is the framework's, and no word of the model's."""
    return text(at(_done(item), "text")) == _IN_THE_MODELS_NAME


def _ending(steps: list[Item]) -> tuple[Claim, ClaimSource, Stop]:
    last = steps[-1] if steps else {}
    result, asked = _result(last), _done(last)
    # The page's own text comes earlier in the prompt, and could imitate this line.
    counts = _STEP.findall(str(last.get("state_message")))
    at_cap = bool(counts) and int(counts[-1][0]) >= int(counts[-1][1])
    flag = own_words(last)[0]
    claim = Claim.SUCCESS if flag else Claim.DONE if flag is None else Claim.FAILURE
    if is_made_up(last):
        return Claim.NONE, ClaimSource.NONE, Stop.ERROR
    if _was_refused(last):
        # A refusal overwrites the result, so the claim survives only in what the model asked for.
        forced = at_cap and not any(map(_was_refused, steps[:-1]))
        return claim, ClaimSource.FORCED if forced else ClaimSource.FINISH_TOOL, Stop.UNKNOWN
    if not result.get("is_done"):
        return Claim.NONE, ClaimSource.NONE, Stop.STEP_CAP if at_cap else Stop.ERROR if _failed(last) else Stop.UNKNOWN
    if at_cap:
        return claim, ClaimSource.FORCED, Stop.STEP_CAP
    if len(steps) > 1 and _failed(steps[-2]):
        # Enough failures in a row force a `done`, and the file does not say how many were enough.
        return claim, ClaimSource.UNKNOWN, Stop.UNKNOWN
    # With an output schema the model is never shown `success`, and it is saved as true.
    defaulted = asked is not None and flag is True and ("data" in asked or "success" not in asked)
    return claim, ClaimSource.DEFAULTED if defaulted else ClaimSource.FINISH_TOOL, Stop.FINISHED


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
