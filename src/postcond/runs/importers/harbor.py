"""Harbor's trials: the reward from `result.json`, and the claim from the agent's ATIF trajectory beside it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from postcond._util.errors import InputError
from postcond._util.files import plain_or_packed
from postcond._util.text import cut, listing, quote
from postcond.evidence.verdict import UNRESOLVED, Verdict
from postcond.runs.importers import atif
from postcond.runs.importers.documents import at, labels, number, objects, read_json, text
from postcond.runs.importers.figures import seconds_between, spent, tokens_in, total, verdict_of_reward
from postcond.runs.importers.logs import FinishTool, RunLog
from postcond.runs.importers.model_faults import fault_of_model
from postcond.runs.record import Claim, RunRecord, Stop

RESULT = "result.json"
_VERSION = 1
_STOPS = {"AgentTimeoutError": Stop.TIMEOUT, "CancelledError": Stop.CANCELLED}
_AFTER_THE_AGENT = ("Verifier", "RewardFile", "AddTestsDir", "DownloadVerifierDir")
"""How the names of exceptions start that say nothing about how the agent ended."""


def matches(log: RunLog) -> bool:
    """A trial's folder or its result, or the result of a job."""
    if log.suffix:
        return is_trial(log.document) or is_job(log.document)
    # Many tools write a `result.json`, so the folder has to look the part before that is read.
    if (result := log.part(RESULT)) and any((log.path / name).is_dir() for name in ("agent", "verifier", "steps")):
        with suppress(InputError):
            return is_trial(read_json(result))
    return False


def is_trial(document: object) -> bool:
    """Whether this JSON is the result of one run."""
    return isinstance(document, dict) and document.keys() >= {"task_name", "agent_info"}


def is_job(document: object) -> bool:
    """Whether this JSON sums up many trials."""
    return isinstance(document, dict) and document.keys() >= {"n_total_trials", "stats"}


def records(log: RunLog, finish: FinishTool) -> Iterator[RunRecord]:
    """The run of a trial. A job gives only those trials whose folders do not lie beside it."""
    path = log.part(RESULT) or log.path
    result = log.document or read_json(path)
    if (number(result.get("schema_version")) or _VERSION) > _VERSION:
        raise InputError(f"this has Harbor's format {result['schema_version']}, and this postcond reads {_VERSION}")
    if is_trial(result):
        yield _record(result, log.name, _trajectory(path.parent, result, finish))
    for trial in filter(is_trial, objects(result.get("trial_results"))):
        if not plain_or_packed(path.parent / Path(str(trial.get("trial_name"))).name / RESULT).is_file():
            yield _record(trial, f"{log.name}/{trial.get('trial_name')}", RunRecord())


def _trajectory(folder: Path, result: dict[str, Any], finish: FinishTool) -> RunRecord:
    """Of a task in several steps, that of the last."""
    for step in objects(result.get("step_results"))[-1:]:
        folder = folder / "steps" / Path(str(step.get("step_name"))).name
    for name in ("trajectory.json", "trajectory.atif.jsonl"):
        if (path := plain_or_packed(folder / "agent" / name)).is_file():
            # An agent that is killed can leave half a file. The reward stands without it.
            with suppress(InputError):
                if atif.matches(log := RunLog(path, "")):
                    return next(atif.records(log, finish), RunRecord())
    return RunRecord()


def _record(result: dict[str, Any], name: str, said: RunRecord) -> RunRecord:
    phases = [result, *objects(result.get("step_results"))]
    errors = objects([phase.get("exception_info") for phase in phases])
    named = [(str(error.get("exception_type")), text(error.get("exception_message"))) for error in errors]
    if own := [kind for kind, _ in named if not kind.startswith(_AFTER_THE_AGENT)]:
        said = atif.cut_short(said, _STOPS.get(own[0], Stop.ERROR))
    elif at(result, "agent_execution", "finished_at") and said.stop is Stop.UNKNOWN and said.claim is not Claim.NONE:
        said = replace(said, stop=Stop.FINISHED)
    used = objects([result.get("agent_result")]) or objects([phase.get("agent_result") for phase in phases])
    timings = objects([phase.get("agent_execution") for phase in phases])
    rewards = (objects([at(result, "verifier_result", "rewards")]) or [{}])[0]
    upstream = outcome = _verdict(rewards)
    reason = None
    if not rewards or result.get("reward_valid") is False:
        why = ": ".join(filter(None, named[0])) if named else "no verifier ran"
        outcome, reason = UNRESOLVED, cut(f"the trial has no valid reward: {why}", 400)
    elif outcome is UNRESOLVED:
        reason = f"its rewards are not one score from 0 to 1: {listing(f'{k} {quote(v)}' for k, v in rewards.items())}"
    return replace(
        said,
        task=text(result.get("task_name")),
        run=name,
        model=text(at(result, "agent_info", "model_info", "name")) or said.model,
        framework=text(at(result, "agent_info", "name")) or said.framework,
        outcome=outcome,
        upstream_outcome=upstream if rewards else None,
        reason=reason,
        seconds=total(seconds_between(one.get("started_at"), one.get("finished_at")) for one in timings)
        or said.seconds,
        cost=total(spent(one.get("cost_usd")) for one in used) or said.cost,
        tokens=total(map(tokens_in, used)) or said.tokens,
        model_fault=next(filter(None, (fault_of_model(*error) for error in named)), None),
        labels=labels(benchmark=text(result.get("source")), exception=named[0][0] if named else None),
    )


def _verdict(rewards: dict[str, Any]) -> Verdict:
    """That of the reward called `reward`. Without one, nothing says which decides, so they have to agree."""
    verdicts = {
        verdict_of_reward(value) for name, value in rewards.items() if name == "reward" or "reward" not in rewards
    }
    return verdicts.pop() if len(verdicts) == 1 else UNRESOLVED
