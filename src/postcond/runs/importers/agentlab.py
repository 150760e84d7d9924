"""The episode folders of AgentLab and BrowserGym.

The goal and the agent's words are only in pickles, which run code when they are loaded. So the claim is unknown, and
the names come from the folder's: DATE_AGENT_on_TASK_SEED.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from postcond._util.decoding import opened, text_of
from postcond._util.errors import InputError
from postcond._util.files import plain_or_packed, unpacked_name
from postcond._util.text import cut, quote
from postcond.evidence.verdict import UNRESOLVED, VERIFIED
from postcond.runs.importers.documents import labels, number, read_json, text, whole
from postcond.runs.importers.figures import spent, tokens_in, total, verdict_of_reward
from postcond.runs.importers.logs import FinishTool, RunLog
from postcond.runs.importers.model_faults import fault_of_model
from postcond.runs.record import RunRecord, Stop

SUMMARY = "summary_info.json"

_DATE = r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d"
# A counter or a part of the episode's id may follow the seed.
_FOLDER = re.compile(rf"(?:{_DATE}_)?(.+?)_on_(.+?)_(\d+)(?:_[0-9a-f]+)?")
_LOGGED = re.compile(r"Running experiment (.+?)_on_(.+)_(\d+) in:")
_NO_REPLY = "Failed to get a response from the API"


def matches(log: RunLog) -> bool:
    """A folder with a summary or with an episode's arguments, or such a summary."""
    if log.suffix:
        is_named = unpacked_name(log.path.name).lower() == SUMMARY
        return is_named and isinstance(log.document, dict) and "cum_reward" in log.document
    return bool(log.part(SUMMARY) or log.part("exp_args.pkl"))


def _is_set_aside(folder: Path) -> bool:
    """Whether this is an earlier attempt, which AgentLab hid under an underscore when it ran the episode again."""
    return re.match(rf"_+{_DATE}_.+_on_", folder.name) is not None


def records(log: RunLog, _: FinishTool) -> Iterator[RunRecord]:
    """The one run in a folder."""
    folder = (log.path.parent if log.suffix else log.path).resolve()
    if log.is_found and _is_set_aside(folder):
        return
    summary = read_json(path) if (path := log.part(SUMMARY)) else log.document or {}
    if not isinstance(summary, dict):
        raise InputError(f"{SUMMARY} is not a JSON object")
    agent, task, seed = _names(folder)
    stats = {key.removeprefix("stats.cum_").removeprefix("openai_"): value for key, value in summary.items()}
    error, has_ended = text(summary.get("err_msg")), bool(summary.get("terminated") or summary.get("truncated"))
    upstream = outcome = verdict_of_reward(summary.get("cum_reward"))
    reason = None
    # An error may be the site's or the browser's as well as the agent's, and it left the reward at 0 either way.
    if outcome is not VERIFIED and (error or not has_ended):
        outcome, reason = (
            UNRESOLVED,
            cut(f"the episode ended on an error: {error}", 400) if error else "the episode has not ended",
        )
    elif outcome is UNRESOLVED:
        reason = f"its reward, {quote(summary.get('cum_reward'))}, is not from 0 to 1"
    yield RunRecord(
        task=task,
        run=log.name,
        model=(agent or "").partition("-")[2] or None,
        framework="agentlab",
        stop=Stop.ERROR if error else _stop(summary),
        outcome=outcome,
        upstream_outcome=upstream if summary else None,
        reason=reason,
        steps=whole(summary.get("n_steps")),
        seconds=total(spent(stats.get(name)) for name in ("step_elapsed", "agent_elapsed")),
        cost=spent(stats.get("effective_cost")) or spent(stats.get("cost")) or spent(stats.get("total_cost")),
        tokens=tokens_in(stats),
        model_fault=_model_fault(error) if error else None,
        labels=labels(agent=agent, seed=seed),
    )


def _stop(summary: dict[str, object]) -> Stop:
    if summary.get("terminated"):
        return Stop.FINISHED
    # `truncated` stands for the step cap, and for an agent that gave no action. AgentLab's own agents give none only
    # when no reply of the model's could be parsed, and count those times.
    unparsed = number(summary.get("stats.cum_busted_retry"))
    return (
        Stop.UNKNOWN if unparsed is None or not summary.get("truncated") else Stop.ERROR if unparsed else Stop.STEP_CAP
    )


def _names(folder: Path) -> tuple[str | None, ...]:
    """The agent, the task and the seed. The log has them with nothing after the seed, and even in a renamed folder."""
    found = None
    if (path := plain_or_packed(folder / "experiment.log")).is_file():
        with opened(path) as file:
            found = _LOGGED.search(text_of(file.read(1 << 16), "replace"))
    found = found or _FOLDER.fullmatch(folder.name.lstrip("_"))
    return found.groups() if found else (None, None, None)


def _model_fault(error: str) -> str | None:
    """An uncaught exception is written as a line about the task, a line with its name, and its message."""
    exception, _, message = error.partition("\n")[2].partition(":\n")
    return (
        message if exception == "RetryError" and message.startswith(_NO_REPLY) else fault_of_model(exception, message)
    )
