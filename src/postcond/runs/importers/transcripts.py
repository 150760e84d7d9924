"""Tool-call transcripts of OpenAI's Chat and Responses APIs and of Anthropic's Messages API."""

from collections.abc import Iterator
from typing import Any

from postcond.evidence.verdict import UNRESOLVED, Verdict
from postcond.runs.importers.documents import at, labels, objects, text
from postcond.runs.importers.figures import spent, tokens_in, total, verdict_of_reward
from postcond.runs.importers.logs import FinishTool, RunLog
from postcond.runs.importers.turns import CALL_ITEMS, COMPUTER_CALL, Message, last_word, prompt_in, turns_in
from postcond.runs.record import RunRecord

_LISTS = ("messages", "traj", "trajectory", "transcript", "conversation", "input", "output")
_VAGUE_LISTS = ("items", "responses")
"""Files of every kind have these, so only a turn of the agent's in one makes it a transcript."""
_ITEMS = ("message", "reasoning", *CALL_ITEMS, *(f"{call}_output" for call in CALL_ITEMS))


def matches(log: RunLog) -> bool:
    """One transcript as a document, a message on each row, or a transcript on each row."""
    return _is_transcript(log.document) or _is_a_message_a_row(log) or _is_transcript(log.first_row)


def records(log: RunLog, finish: FinishTool) -> Iterator[RunRecord]:
    """One run for each transcript."""
    if _is_response(log.first_row):
        yield from (_record(chain, name, finish) for name, chain in _chains(log).items())
    elif _is_transcript(log.document):
        yield _record(log.document, log.name, finish)
    elif _is_a_message_a_row(log):
        yield _record(list(log.rows().values()), log.name, finish)
    else:
        yield from (_record(row, name, finish) for name, row in log.rows(_is_transcript, "a transcript").items())


def _is_message(item: object) -> bool:
    return isinstance(item, dict) and ("role" in item or "choices" in item or item.get("type") in _ITEMS)


def _is_response(item: object) -> bool:
    return at(item, "object") == "response" and isinstance(at(item, "output"), list)


def _is_a_message_a_row(log: RunLog) -> bool:
    return _is_message(log.first_row) and not log.first_row.keys() & {"claim", "outcome"}


def _is_transcript(document: object) -> bool:
    return bool(_messages(document)) and at(document, "claim") is None


def _chains(log: RunLog) -> dict[str, Any]:
    """Rows of the Responses API, by run. A row goes on from the response that it names, or from one that clicked."""
    chains: dict[str, list[Any]] = {}
    by_last: dict[str | None, list[Any]] = {}
    chain: list[Any] = []
    for name, row in log.rows().items():
        clicked = chain and any(item.get("type") == COMPUTER_CALL for item in objects(at(chain[-1], "output")))
        goes_on = clicked or not _is_response(row)
        earlier = by_last.pop(text(at(row, "previous_response_id")), None) or (chain if goes_on else None)
        chain = earlier or chains.setdefault(name, [])
        chain.append(row)
        by_last |= {text(row["id"]): chain} if text(at(row, "id")) else {}
    if len(chains) == 1 and len(chain) > 1:
        return {log.name: chain}
    return {name: rows if rows[1:] else rows[0] for name, rows in chains.items()}


def _record(document: Any, name: str, finish: FinishTool) -> RunRecord:
    messages = _messages(document)
    header = document if isinstance(document, dict) else {}
    if turns := turns_in(messages):
        # Why the last turn ended is on the response, and may have been saved beside the messages.
        turns[-1] |= {key: header[key] for key in ("stop_reason", "finish_reason") if key in header.keys() - turns[-1]}
    task, trial = text(header.get("task", header.get("task_id"))), text(header.get("trial"))
    # Each block of a streamed reply may be saved as a message of its own, with the id and usage of the whole.
    calls = {text(one.get("id")) or place: one["usage"] for place, one in enumerate(messages) if one.get("usage")}
    usages = [header["usage"]] if header.get("usage") and len(calls) < 2 else list(calls.values())
    return RunRecord(
        task=task,
        run=text(header.get("run", header.get("run_id"))) or name,
        model=next(filter(None, (text(one.get("model")) for one in (header, *messages))), None),
        framework=text(header.get("framework")),
        **last_word(messages, finish)._asdict(),
        outcome=_outcome(header),
        steps=len(turns),
        prompt=prompt_in(messages) or text(header.get("input")),
        cost=spent(header.get("cost")) or total(spent(at(usage, "cost")) for usage in usages),
        tokens=tokens_in({"total_tokens": header.get("tokens")}) or total(map(tokens_in, usages)),
        labels=labels(trial=trial),
    )


def _messages(document: object) -> list[Message]:
    """One flat list, from messages, from whole responses, or from an object that holds either."""
    if _is_response(document):
        return [*_flat(at(document, "input")), *_flat([document])]
    lists = [_flat(document)] if isinstance(document, list) else [_flat(at(document, key)) for key in _LISTS]
    lists = [found for found in lists if any(map(_is_message, found))]
    lists = lists or [found for key in _VAGUE_LISTS if turns_in(found := _flat(at(document, key)))][:1]
    return [message for found in lists for message in found]


def _flat(items: object) -> list[Message]:
    flat: list[Message] = []
    for item in objects(items):
        of_call = {key: item.get(key) for key in ("id", "model", "usage")}
        if choices := objects(item.get("choices")):
            message = (objects([choices[0].get("message")]) or [{}])[0]
            flat.append({"role": "assistant", **of_call, "finish_reason": choices[0].get("finish_reason"), **message})
        elif _is_response(item):
            flat += [output | of_call | labels(status=item.get("status")) for output in objects(item["output"])]
        else:
            flat.append(dict(item))
    return flat


def _outcome(header: dict[str, Any]) -> Verdict:
    if header.get("outcome") in tuple(Verdict):
        return Verdict(header["outcome"])
    info = header.get("info")
    # tau-bench gives 0 to a run that it cut off and never graded.
    ungraded = isinstance(info, dict) and info.get("reward_info", True) is None
    return UNRESOLVED if ungraded else verdict_of_reward(header.get("reward"))
