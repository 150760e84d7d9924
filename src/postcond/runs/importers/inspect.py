"""Inspect logs, as `.eval` archives and as JSON.

The claim is read from the events: the submit call is taken out of `messages`, and `completion` has text without one.
"""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from postcond._util.decoding import opened
from postcond._util.errors import InputError
from postcond._util.text import cut
from postcond.evidence.finding import Finding
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, every
from postcond.runs.importers.documents import at, decode, labels, number, objects, spoken, text
from postcond.runs.importers.figures import spent, tokens_in, total, verdict_of_reward
from postcond.runs.importers.logs import FinishTool, RunLog
from postcond.runs.importers.model_faults import fault_of_model
from postcond.runs.importers.turns import prompt_in
from postcond.runs.record import Claim, ClaimSource, RunRecord, Stop

MAX_MEMBER_BYTES = 512 * 1024 * 1024
_ZSTANDARD = 93
_LIMITS = {
    **dict.fromkeys(("message", "turn", "token", "cost"), Stop.STEP_CAP),
    **dict.fromkeys(("time", "working"), Stop.TIMEOUT),
    "operator": Stop.CANCELLED,
    "context": Stop.ERROR,
}
_SCORES = {
    **dict.fromkeys(("c", "true", "yes", "verified"), VERIFIED),
    **dict.fromkeys(("i", "p", "n", "false", "no", "failed"), FAILED),
}


def matches(log: RunLog) -> bool:
    """An `.eval` archive, or a document whose `eval` names a task."""
    header = at(log.document, "eval")
    return log.suffix == ".eval" or (isinstance(header, dict) and "task" in header)


def records(log: RunLog, finish: FinishTool) -> Iterator[RunRecord]:
    """One run for each sample and epoch."""
    if log.suffix == ".eval":
        return _archived(log.path, finish)
    if not (samples := objects(log.document.get("samples"))):
        raise InputError("this Inspect log holds no samples")
    return (_record(sample, log.document, finish) for sample in samples)


def _archived(path: Path, finish: FinishTool) -> Iterator[RunRecord]:
    import zstandard

    try:
        with opened(path, on_disk=True) as file, zipfile.ZipFile(file) as archive:
            # A sample that was run again is appended under the same name.
            members = {member.filename: member for member in archive.infolist()}
            start = members.get("header.json") or members.get("_journal/start.json")
            if start is None:
                raise InputError("this archive is not an Inspect log: it has no header.json")
            header = _member(file, archive, start)
            for name in sorted(members):
                if name.startswith("samples/") and name.endswith(".json"):
                    yield _record(_member(file, archive, members[name]), header, finish)
    except (zipfile.BadZipFile, zstandard.ZstdError, zlib.error, struct.error, EOFError, RuntimeError) as error:
        raise InputError(f"this is not a whole Inspect log: {error}") from None


def _member(file: IO[bytes], archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    import zstandard

    if member.file_size > MAX_MEMBER_BYTES:
        raise InputError(f"{member.filename} unpacks to more than {MAX_MEMBER_BYTES >> 20} MB")
    if member.compress_type != _ZSTANDARD:
        return decode(archive.read(member), member.filename)
    # zipfile reads Zstandard only from Python 3.14 on, so step over the member's local header.
    file.seek(member.header_offset + 26)
    file.seek(sum(struct.unpack("<HH", file.read(4))), 1)
    reader = zstandard.ZstdDecompressor().stream_reader(file.read(member.compress_size), read_across_frames=True)
    return decode(reader.read(member.file_size), member.filename)


def _record(sample: Any, header: Any, finish: FinishTool) -> RunRecord:
    events = objects(at(sample, "events"))
    steps = objects(at(header, "plan", "steps"))
    tool = finish.name or next(filter(None, map(_submit_tool, steps)), None)
    calls = [one for one in events if one.get("event") == "tool" and one.get("function") == (tool or "submit")]
    calls = [call for call in calls if not call.get("error")]
    limit = text(at(sample, "limit", "type"))
    stop = Stop.ERROR if at(sample, "error") else _LIMITS.get(limit, Stop.UNKNOWN) if limit else Stop.FINISHED
    answer = at(calls[-1], "arguments", "answer") if calls else None
    if calls:
        claim, source = finish.claim(calls[-1].get("arguments")), ClaimSource.FINISH_TOOL
    elif events and (limit or stop is Stop.ERROR):
        claim, source = Claim.NONE, ClaimSource.NONE
    else:
        claim, source = Claim.UNKNOWN, ClaimSource.UNKNOWN
        # From the messages, since a solver may put what it likes in `completion`.
        last = (objects(at(sample, "messages")) or [{}])[-1]
        answer = (
            spoken(last.get("content")) if last.get("source") == "generate" and not last.get("tool_calls") else None
        )
    given, usage = at(sample, "input"), at(sample, "model_usage")
    prompt = text(given) or prompt_in(objects(given))
    used = list(usage.values()) if isinstance(usage, dict) else []
    costs = [spent(at(one, "total_cost")) for one in used]
    error = text(at(sample, "error", "message")) or ""
    scores = at(sample, "scores") if isinstance(at(sample, "scores"), dict) else {}
    verdicts = {name: _verdict(at(score, "value")) for name, score in scores.items()}
    task, epoch = text(at(sample, "id")), text(at(sample, "epoch"))
    return RunRecord(
        task=task,
        run=text(at(sample, "uuid")) or f"{at(header, 'eval', 'task_id')}/{task}/{epoch}",
        model=text(at(header, "eval", "model")),
        framework="inspect",
        claim=claim,
        claim_source=source,
        stop=stop,
        outcome=every(verdicts.values()) if verdicts else UNRESOLVED,
        answer=_attached(answer, sample),
        steps=sum(event.get("event") == "model" for event in events) or None,
        seconds=number(at(sample, "total_time")),
        prompt=_attached(prompt, sample),
        cost=None if None in costs else total(costs),
        tokens=total(map(tokens_in, used)),
        # The message is the exception's repr.
        model_fault=fault_of_model(error.partition("(")[0], error.partition("(")[2].removesuffix(")")),
        reason=None if verdicts else cut(f"not scored: {error or 'no scorer ran'}", 400),
        findings=[
            Finding("score", verdict, name, cut(str(at(scores[name], "explanation") or at(scores[name], "value")), 400))
            for name, verdict in verdicts.items()
            if verdict is not VERIFIED
        ],
        labels=labels(eval=text(at(header, "eval", "task")), epoch=epoch, limit=limit),
    )


def _attached(value: Any, sample: object) -> Any:
    """A long text is kept once, and referred to by its hash."""
    is_reference = isinstance(value, str) and value.startswith("attachment://")
    return at(sample, "attachments", value.removeprefix("attachment://")) or value if is_reference else value


def _submit_tool(step: dict[str, Any]) -> str | None:
    return text(at(step, "params", "submit", "name")) or text(at(step, "params", "submit_name"))


def _verdict(value: object) -> Verdict:
    return _SCORES.get(str(value).lower()) or verdict_of_reward(value)
