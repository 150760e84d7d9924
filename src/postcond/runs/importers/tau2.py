"""The results of tau2-bench: one file, or a `results.json` beside a folder of `simulations`.

Its simulated user ends most conversations, and the agent's last words are then prose, whose claim is unknown. A run
that is cut off gets the reward 0 without being graded.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from postcond._util.errors import InputError
from postcond._util.files import unpacked_path
from postcond._util.text import cut, listing, quote
from postcond.evidence.verdict import UNRESOLVED
from postcond.runs.importers.documents import at, labels, number, objects, read_json, spoken, text
from postcond.runs.importers.figures import spent, tokens_in, total, verdict_of_reward
from postcond.runs.importers.logs import FinishTool, RunLog
from postcond.runs.importers.model_faults import fault_of_model
from postcond.runs.importers.turns import LastWord, Message, last_word, prompt_in
from postcond.runs.record import Claim, ClaimSource, RunRecord, Stop

_RESULTS = "results.json"
_STOP = "###STOP###"
_GRADED = ("agent_stop", "user_stop")
_CUT_OFF = {"max_steps": Stop.STEP_CAP, "timeout": Stop.TIMEOUT}


def matches(log: RunLog) -> bool:
    """A document with `tasks` and the agent's `info`, or a folder with one and with its simulations."""
    if (path := log.part(_RESULTS)) and (log.path / "simulations").is_dir():
        with suppress(InputError):
            return _is_results(results := read_json(path)) and not results.get("simulations")
    return _is_results(log.document)


def _is_results(document: object) -> bool:
    has_runs = any(isinstance(at(document, key), list) for key in ("simulations", "simulation_index", "tasks"))
    return has_runs and isinstance(at(document, "info", "agent_info"), dict)


def records(log: RunLog, finish: FinishTool) -> Iterator[RunRecord]:
    """One run for each simulation."""
    path = log.part(_RESULTS) or log.path
    results = log.document or read_json(path)
    tickets = {text(task.get("id")): text(task.get("ticket")) for task in objects(results.get("tasks"))}
    files = {unpacked_path(file): file for file in sorted(path.parent.glob("simulations/[!.]*"), reverse=True)}
    beside = (read_json(file) for plain, file in sorted(files.items()) if plain.suffix == ".json")
    if not isinstance(within := results.get("simulations") or [], list):
        raise InputError("the `simulations` of these tau2 results are not a list")
    listed = {str(entry.get("id")) for entry in objects(results.get("simulation_index"))}
    if not within and (missing := listed - {plain.stem for plain in files}):
        raise InputError(f"its folder `simulations` lacks {listing(map(quote, sorted(missing)))}")
    is_empty = True
    for place, simulation in enumerate(within or beside, 1):
        if at(simulation, "task_id") is None:
            raise InputError(f"simulation {place} has no `task_id`")
        is_empty = False
        yield _record(simulation, results["info"], tickets, f"{log.name}:{place}", finish)
    if is_empty:
        raise InputError("these tau2 results hold no simulations, and have no folder of them beside them")


def _record(
    simulation: Any, info: Any, tickets: dict[str | None, str | None], name: str, finish: FinishTool
) -> RunRecord:
    task, domain = text(simulation["task_id"]), text(at(info, "environment_info", "domain_name"))
    messages, ended = objects(simulation.get("messages")), text(simulation.get("termination_reason"))
    # The greeting is the framework's own. An agent that works alone starts with a tool call.
    messages = (
        messages[1:]
        if messages and messages[0].get("role") == "assistant" and not _is_generated(messages[0])
        else messages
    )
    turns = [message for message in messages if message.get("role") == "assistant"]
    upstream = outcome = verdict_of_reward(at(simulation, "reward_info", "reward"))
    reason = None
    if why := _why_ungraded(simulation.get("reward_info"), ended):
        outcome, reason = UNRESOLVED, cut(f"not graded: {why}", 400)
    elif outcome is UNRESOLVED:
        reason = "it has no reward from 0 to 1"
    return RunRecord(
        # Each domain counts its tasks from 0.
        task=f"{domain}/{task}" if domain else task,
        run=text(simulation.get("id")) or name,
        model=text(at(info, "agent_info", "llm")),
        framework="tau2",
        **_last_word(messages, turns, ended, finish)._asdict(),
        outcome=outcome,
        upstream_outcome=upstream,
        reason=reason,
        steps=len(turns) if messages else None,
        seconds=number(simulation.get("duration")),
        prompt=prompt_in(messages) or tickets.get(task),
        cost=spent(simulation.get("agent_cost")),
        tokens=total(tokens_in(turn.get("usage")) for turn in turns),
        model_fault=fault_of_model(at(simulation, "info", "error_type"), at(simulation, "info", "error")),
        labels=labels(
            domain=domain, trial=text(simulation.get("trial")), agent=text(at(info, "agent_info", "implementation"))
        ),
    )


def _why_ungraded(graded: object, ended: str | None) -> str | None:
    """It has a reward all the same: 0 if it was cut off or its grader crashed, and 1 if there was nothing to check."""
    note = text(at(graded, "info", "note"))
    if error := text(at(graded, "info", "error")):
        return f"the grader ended with an error: {error}"
    if note == "No evaluation criteria" or (ended not in (*_GRADED, None) and not at(graded, "reward_basis")):
        return note or ended
    return None


def _is_generated(message: Message) -> bool:
    return bool(message.get("tool_calls") or message.get("usage") or _STOP in str(message.get("content")))


def _last_word(messages: list[Message], turns: list[Message], ended: str | None, finish: FinishTool) -> LastWord:
    if ended is None:
        return last_word(messages, finish)
    if ended not in _GRADED:
        return LastWord(Claim.NONE, ClaimSource.NONE, _CUT_OFF.get(ended, Stop.ERROR))
    # The framework writes its stop word over the agent's call of `done`.
    said = [(spoken(turn.get("content")) or "").replace(_STOP, "").strip() or None for turn in turns[-1:]] or [None]
    if (own := last_word(messages, finish)).claim_source is ClaimSource.FINISH_TOOL:
        return own
    if ended == "agent_stop":
        return LastWord(Claim.DONE, ClaimSource.FINISH_TOOL, Stop.FINISHED, said[0])
    return LastWord(stop=Stop.FINISHED, answer=said[0])
