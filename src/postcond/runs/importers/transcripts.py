"""Tool-call transcripts of OpenAI's Chat and Responses APIs and of Anthropic's Messages API.

Only the caller knows which tool ends a run. Without its name every claim is unknown: prose is never sorted by keywords.
"""

from collections.abc import Iterator
from typing import Any

from postcond._util.errors import InputError
from postcond.evidence.verdict import UNRESOLVED, Verdict, holds
from postcond.runs.importers.documents import at, decode, labels, number, objects, spoken, text
from postcond.runs.importers.logs import FinishTool, RunLog
from postcond.runs.record import Claim, ClaimSource, RunRecord, Stop

_LISTS = ("messages", "traj", "trajectory", "transcript", "conversation", "input", "output")
_ITEMS = ("message", "function_call", "function_call_output", "reasoning")
_CUT_OFF = ("length", "content_filter", "max_tokens", "model_context_window_exceeded", "incomplete", "refusal")

Message = dict[str, Any]


def matches(log: RunLog) -> bool:
    """One transcript as a document, a message on each row, or a transcript on each row."""
    return _is_transcript(log.document) or _is_a_message_a_row(log) or _is_transcript(log.first_row)


def records(log: RunLog, finish: FinishTool) -> Iterator[RunRecord]:
    """One run for each transcript."""
    if _is_transcript(log.document):
        yield _record(log.document, log.name, finish)
    elif _is_a_message_a_row(log):
        yield _record(list(log.rows().values()), log.name, finish)
    else:
        yield from (_record(row, name, finish) for name, row in log.rows(_is_transcript, "a transcript").items())


def _is_message(item: object) -> bool:
    return isinstance(item, dict) and ("role" in item or "choices" in item or item.get("type") in _ITEMS)


def _is_a_message_a_row(log: RunLog) -> bool:
    return _is_message(log.first_row) and not log.first_row.keys() & {"claim", "outcome"}


def _is_transcript(document: object) -> bool:
    return bool(_messages(document)) and at(document, "claim") is None


def _record(document: Any, name: str, finish: FinishTool) -> RunRecord:
    messages = _messages(document)
    turns = [index for index, one in enumerate(messages) if one.get("role") == "assistant" or _calls(one)]
    claim, source, stop, answer = _ending(messages, turns[-1] if turns else None, finish)
    header = document if isinstance(document, dict) else {}
    task, trial = text(header.get("task", header.get("task_id"))), text(header.get("trial"))
    return RunRecord(
        task=task,
        run=text(header.get("run", header.get("run_id"))) or name,
        model=next(filter(None, (text(one.get("model")) for one in (header, *messages))), None),
        framework=text(header.get("framework")),
        claim=claim,
        claim_source=source,
        stop=stop,
        outcome=_outcome(header),
        answer=answer,
        steps=len(turns),
        labels=labels(trial=trial),
    )


def _messages(document: object) -> list[Message]:
    """One flat list, from messages, from whole responses, or from an object that holds either."""
    lists = [document] if isinstance(document, list) else [at(document, key) for key in _LISTS]
    items = [item for found in lists if any(map(_is_message, objects(found))) for item in objects(found)]
    flat: list[Message] = []
    for item in items:
        if choices := objects(item.get("choices")):
            message = at(choices[0], "message") or {}
            flat.append({"model": item.get("model"), "finish_reason": choices[0].get("finish_reason"), **message})
        else:
            flat.append(item)
    return flat


def _calls(message: Message) -> list[tuple[object, object]]:
    calls = [at(call, "function") for call in objects(message.get("tool_calls"))]
    calls += [message if message.get("type") == "function_call" else message.get("function_call")]
    calls += [block for block in objects(message.get("content")) if block.get("type") == "tool_use"]
    return [(call.get("name"), call.get("arguments", call.get("input"))) for call in objects(calls)]


def _ending(messages: list[Message], last: int | None, finish: FinishTool) -> tuple[Claim, ClaimSource, Stop, Any]:
    turn = {} if last is None else messages[last]
    said = spoken(turn.get("content"))
    cut_off = any(turn.get(key) in _CUT_OFF for key in ("finish_reason", "stop_reason", "status"))
    if finish.name is None:
        return Claim.UNKNOWN, ClaimSource.UNKNOWN, Stop.ERROR if cut_off else Stop.UNKNOWN, said
    # The last call of any tool: a goodbye may follow the finish call, but further work takes the claim back.
    calls = next(filter(None, map(_calls, reversed(messages))), [])
    for name, arguments in reversed(calls):
        if name == finish.name:
            try:
                given = decode(arguments or "{}", name) if isinstance(arguments, str) else arguments or {}
            except InputError:
                return Claim.UNKNOWN, ClaimSource.FINISH_TOOL, Stop.ERROR if cut_off else Stop.UNKNOWN, arguments
            rest = [value for key, value in given.items() if key != finish.argument] if isinstance(given, dict) else []
            return finish.claim(given), ClaimSource.FINISH_TOOL, Stop.FINISHED, rest[0] if len(rest) == 1 else given
    if said and turn is messages[-1] and not _calls(turn) and not cut_off:
        return Claim.DONE, ClaimSource.PLAIN_REPLY, Stop.FINISHED, said
    return Claim.NONE, ClaimSource.NONE, Stop.ERROR if cut_off else Stop.UNKNOWN, said


def _outcome(header: dict[str, Any]) -> Verdict:
    if header.get("outcome") in tuple(Verdict):
        return Verdict(header["outcome"])
    reward, info = number(header.get("reward")), header.get("info")
    # tau-bench gives 0 to a run that it cut off and never graded.
    ungraded = isinstance(info, dict) and info.get("reward_info", True) is None
    return UNRESOLVED if reward is None or ungraded or not 0 <= reward <= 1 else holds(reward == 1)
