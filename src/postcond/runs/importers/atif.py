"""Trajectories in Harbor's ATIF: version 1 is one JSON object, and the draft of version 2 is JSON Lines.

The format has no field for a claim, so that is read from the agent's last step. Sub-agents, retries and rewinds are
parts of a run, and no runs of their own.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from postcond._util.errors import InputError
from postcond._util.files import plain_or_packed, unpacked_name
from postcond._util.text import quote
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, holds
from postcond.runs.importers.documents import at, labels, objects, read_json, spoken, text
from postcond.runs.importers.figures import seconds_between, spent, tokens_in, total, verdict_of_reward
from postcond.runs.importers.logs import FinishTool, RunLog
from postcond.runs.importers.turns import LastWord, Message, last_word, prompt_in, turns_in
from postcond.runs.record import Claim, ClaimSource, RunRecord, Stop

Part = dict[str, Any]
"""A trajectory with its `steps`, as version 1 has it."""

_EVALUATION = "com.harborframework.evaluation"
_FINISH_TOOLS = {"terminus": "mark_task_complete", "openhands": "finish"}
"""By the start of the agent's name."""
_STATUSES = {"max_steps": Stop.STEP_CAP, "cancelled": Stop.CANCELLED, "failed": Stop.ERROR, "context_limit": Stop.ERROR}
_STEP_STOPS = {"timed_out": Stop.TIMEOUT, "cancelled": Stop.CANCELLED, "errored": Stop.ERROR, "refused": Stop.ERROR}


def matches(log: RunLog) -> bool:
    """A document, or a first row, whose `schema_version` says so."""
    return _version(log).startswith("ATIF-")


def _version(log: RunLog) -> str:
    return str(at(log.document, "schema_version") or at(log.first_row, "meta", "schema_version"))


def records(log: RunLog, finish: FinishTool) -> Iterator[RunRecord]:
    """One run for each trajectory that is no part of another."""
    major = _version(log).partition(".")[0]
    if major == "ATIF-v2":
        yield from _of_rows(log, finish)
    elif major != "ATIF-v1":
        raise InputError(f"this is {quote(_version(log))}, and this postcond reads versions 1 and 2: upgrade postcond")
    elif not isinstance(at(log.document, "steps"), list):
        raise InputError("this ATIF trajectory has no list of `steps`")
    elif not _is_part_of_another(log.path):
        yield replace(_record(_with_continuations(log.path, log.document), [], finish), run=log.name)


def cut_short(record: RunRecord, stop: Stop) -> RunRecord:
    """The record of a run that is known to have been stopped. What it last said in passing was then no claim."""
    if record.claim_source is ClaimSource.FINISH_TOOL or record.steps is None:
        return replace(record, stop=stop)
    return replace(record, stop=stop, claim=Claim.NONE, claim_source=ClaimSource.NONE, answer=None)


def _with_continuations(path: Path, first: Part) -> list[Part]:
    """An agent that has summarised its context may go on in another file, which has to lie beside this one."""
    parts, names = [first], {unpacked_name(path.name)}
    while name := text(parts[-1].get("continued_trajectory_ref")):
        if (name := Path(name).name) in names or not (file := plain_or_packed(path.parent / name)).is_file():
            # The end of the run is missing, and so is its claim.
            return [*parts, {"steps": [{"source": "agent"}], "is_missing": True}]
        names.add(name)
        parts += objects([read_json(file)]) or [{}]
    return parts


def _is_part_of_another(path: Path) -> bool:
    """As `trajectory.cont-1.json` is of a `trajectory.json` that refers to it."""
    name = unpacked_name(path.name)
    main = plain_or_packed(path.parent / f"{name.partition('.')[0]}.json")
    if unpacked_name(main.name) == name or not main.is_file():
        return False
    parts = _with_continuations(main, (objects([read_json(main)]) or [{}])[0])
    results = (one for part in parts for step in _steps(part) for one in objects(at(step, "observation", "results")))
    references = [
        one.get("trajectory_path") for result in results for one in objects(result.get("subagent_trajectory_ref"))
    ]
    references += [part.get("continued_trajectory_ref") for part in parts]
    return name in (Path(str(reference)).name for reference in references)


def _of_rows(log: RunLog, finish: FinishTool) -> Iterator[RunRecord]:
    if at(log.first_row, "meta", "document_type") != "trajectories":
        name = unpacked_name(log.path.name)
        consolidated = name.replace(".atif-e.", ".atif.")
        if consolidated != name and plain_or_packed(log.path.parent / consolidated).is_file():
            return
        raise InputError("this is a stream of ATIF events; consolidate it into trajectories first")
    parts, sessions = _gathered(list(log.rows().values()))
    # A trajectory comes after its parent. A fork is a run of its own.
    families: dict[str | None, list[Part]] = {}
    runs: dict[str | None, list[Part]] = {}
    for key, part in parts.items():
        parent = None if part.get("parent_reason") == "fork" else families.get(text(part.get("parent_trajectory_id")))
        families[key] = parent or runs.setdefault(key, [])
        families[key].append(part)
    for key, (root, *others) in runs.items():
        line = [root]
        for part in others:
            is_next = parts.get(text(part.get("parent_trajectory_id"))) is line[-1]
            line += [part] if is_next and part.get("parent_reason") == "continuation" else []
        record = _record(line, [part for part in others if not any(part is one for one in line)], finish)
        session = root["session_id"]
        is_alone = sum(first["session_id"] == session for first, *_ in runs.values()) == 1
        graded = (sessions.get(session, {}) if is_alone else {}) | root["graded"] | line[-1]["graded"]
        outcome = _outcome(graded)
        yield replace(
            record,
            task=text(graded.get("task_id")),
            run=log.name if len(runs) == 1 else f"{log.name}:{key}",
            outcome=outcome,
            reason="its verifier gave no verdict" if graded and outcome is UNRESOLVED else None,
            labels=record.labels | labels(benchmark=text(graded.get("benchmark"))),
        )


def _gathered(rows: list[Any]) -> tuple[dict[str | None, Part], dict[str | None, dict[str, Any]]]:
    """Each trajectory with its steps and how it was `graded`, and how each session was, by their ids."""
    parts: dict[str | None, Part] = {}
    sessions: dict[str | None, dict[str, Any]] = {}
    # An extension may stand before the row that it adds to.
    for row in sorted(objects(rows), key=lambda row: row.get("type") == "extension"):
        kind, key, session = str(row.get("type")), text(row.get("trajectory_id")), text(row.get("session_id"))
        body = (objects([row.get(kind)]) or [{}])[0]
        graded = body.get("data") if body.get("namespace") == _EVALUATION else at(body, "extensions", _EVALUATION)
        if kind == "trajectory":
            parts[key] = {**body, "steps": [], "graded": {}, "session_id": session}
        elif kind == "step":
            if key not in parts:
                raise InputError(f"a step of the trajectory {quote(key)} comes before that trajectory")
            parts[key]["steps"].append(body)
        if kind != "step" and isinstance(graded, dict):
            (parts[key]["graded"] if key in parts else sessions.setdefault(session, {}) if not key else {}).update(
                graded
            )
    for part in parts.values():
        part["is_missing"] = isinstance(count := part.get("step_count"), int) and len(part["steps"]) < count
    return parts, sessions


def _outcome(graded: dict[str, Any]) -> Verdict:
    if (verdict := graded.get("verdict")) is not None:
        return {"pass": VERIFIED, "fail": FAILED}.get(str(verdict), UNRESOLVED)
    correct = graded.get("correct")
    return holds(correct) if isinstance(correct, bool) else verdict_of_reward(graded.get("reward"))


def _record(line: list[Part], branches: list[Part], finish: FinishTool) -> RunRecord:
    """`line` is the trajectory and its continuations. `branches` add only to what the run has used."""
    first, last = line[0], line[-1]
    steps = [*_steps(first), *(step for part in line[1:] for step in _steps(part) if not _is_copied(step))]
    messages = [message for step in steps if (message := _as_message(step))]
    name = text(at(first, "agent", "name"))
    own = next((tool for start, tool in _FINISH_TOOLS.items() if (name or "").startswith(start)), None)
    said = last_word(messages, FinishTool(finish.name or own, finish.argument), ends_by_reply=True)
    if said.claim_source is ClaimSource.FINISH_TOOL and not said.answer and said.answer != 0:
        said = said._replace(answer=turns_in(messages)[-1]["content"])
    if steps and (steps[-1].get("truncated_fields") or any(one.get("truncated_fields") for one in _pieces(steps[-1]))):
        said = said._replace(answer=None)  # only its start is in the file
    usages = [_usage(line), *(_usage([part]) for part in branches)]
    times = [step.get("timestamp") or step.get("start_time") for step in steps] or [None]
    models = (at(first, "agent"), *steps)
    record = RunRecord(
        model=next(filter(None, (text(at(one, "model_name") or at(one, "model", "name")) for one in models)), None),
        framework=name,
        **(LastWord() if last.get("is_missing") else said)._asdict(),
        steps=None if last.get("is_missing") else len(turns_in(messages)),
        seconds=seconds_between(first.get("start_time") or times[0], last.get("end_time") or times[-1]),
        prompt=prompt_in(messages),
        cost=total(cost for cost, _ in usages),
        tokens=total(tokens for _, tokens in usages),
    )
    stop = _STEP_STOPS.get(str(steps[-1].get("stop_reason")) if steps else "") or _STATUSES.get(str(last.get("status")))
    return cut_short(record, stop or Stop.UNKNOWN) if stop or last.get("status") == "running" else record


def _usage(line: list[Part]) -> tuple[float | None, int | None]:
    """The cost and the tokens. The totals of a part that copies steps from another would count those twice."""
    steps = [step for part in line for step in _steps(part)]
    own = [step.get("metrics") for step in steps if not _is_copied(step)]
    totals = line[0].get("final_metrics") if len(line) == 1 and len(own) == len(steps) else None
    return (
        spent(at(totals, "total_cost_usd")) or total(spent(at(metrics, "cost_usd")) for metrics in own),
        tokens_in(totals) or total(map(tokens_in, own)),
    )


def _steps(part: Part) -> list[dict[str, Any]]:
    return objects(part.get("steps"))


def _is_copied(step: dict[str, Any]) -> bool:
    return bool(step.get("is_copied_context") or step.get("original_trajectory_id"))


def _pieces(step: dict[str, Any]) -> list[dict[str, Any]]:
    return objects(step.get("content")) + objects(step.get("actions"))


def _as_message(step: dict[str, Any]) -> Message | None:
    """None for a step that the framework wrote, even if it did so in the agent's name."""
    words = spoken(step.get("message", step.get("content")))
    if step.get("source") == "user":
        return {"role": "user", "content": words}
    if step.get("source") != "agent" or step.get("llm_call_count") == 0 or step.get("model_name") == "<synthetic>":
        return None
    calls = [{**call, "name": call.get("function_name")} for call in objects(step.get("tool_calls"))]
    calls += objects(step.get("actions"))
    # An agent whose calls are written in its text has a result, and so has not just replied.
    calls = calls or ([{}] if objects(at(step, "observation", "results")) else [])
    return {"role": "assistant", "content": words, "tool_calls": calls, "stop_reason": step.get("stop_reason")}
