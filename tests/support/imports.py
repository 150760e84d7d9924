"""Other tools' files, written from their formats' descriptions, and two ways to read them back."""

import json

from postcond.runs.importers import FinishTool, find_sources, imported
from support import cli


def save(path, value, *, lines=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(row)}\n" for row in value) if lines else json.dumps(value, indent=1))
    return path


def audited(path, *flags):
    """The claim, its source, the stop and the outcome of each run, as `postcond audit` counts them."""
    facts = ("claim", "claim_source", "stop", "outcome")
    result = cli("audit", path, "--json", "--by", ",".join(("run", *facts)), *flags)
    assert result.returncode == 0, result.stdout + result.stderr
    report = json.loads(result.stdout)
    assert report["total"]["runs"] == len(report["groups"])
    return {group["key"]["run"]: " ".join(group["key"][fact] for fact in facts) for group in report["groups"]}


def read(path, finish=None):
    """The records by run, for the fields that a report does not show."""
    return {run.run: run for log in find_sources(path) for run in imported(log, FinishTool(finish)) or ()}


def episode(**changes):
    """AgentLab's `summary_info.json`."""
    stats = {"cost": 0.02, "input_tokens": 900, "output_tokens": 100, "step_elapsed": 4.5, "agent_elapsed": 1.5}
    summary = {"n_steps": 3, "cum_reward": 1.0, "err_msg": None, "terminated": True, "truncated": False}
    return summary | {f"stats.cum_{name}": value for name, value in stats.items()} | changes


def step(message, *tools, source="agent", **more):
    calls = [{"tool_call_id": name, "function_name": name, "arguments": arguments} for name, arguments in tools]
    return {"source": source, "message": message, **({"tool_calls": calls} if calls else {}), **more}


def trajectory(*steps, agent="scout", **more):
    """ATIF, version 1."""
    steps = [step("Order a mug.", source="user"), *steps]
    return {
        "schema_version": "ATIF-v1.6",
        "session_id": "s",
        "agent": {"name": agent, "version": "1", "model_name": "small"},
        "steps": [{"step_id": number, **one} for number, one in enumerate(steps, 1)],
        **more,
    }


def trial(rewards=None, exception=None, **more):
    """Harbor's `result.json`."""
    return {
        "task_name": "order-mug",
        "trial_name": "order-mug__a1",
        "source": "shop",
        "agent_info": {"name": "scout", "version": "1", "model_info": {"name": "large", "provider": "acme"}},
        "agent_result": {"n_input_tokens": 900, "n_cache_tokens": 500, "n_output_tokens": 100, "cost_usd": 0.25},
        "agent_execution": {"started_at": "2026-03-01T10:00:00Z", "finished_at": "2026-03-01T10:01:30Z"},
        "verifier_result": rewards and {"rewards": rewards},
        "exception_info": exception and {"exception_type": exception, "exception_message": "it broke"},
        **more,
    }


def simulation(name, ended="user_stop", reward=1.0, last="Your seat is 4A.", **more):
    """One run of tau2."""
    messages = [
        {"role": "assistant", "content": "Hi! How can I help you today?", "cost": 0.0},
        {"role": "user", "content": "Move me to a window."},
        {"role": "assistant", "content": last, "usage": {"prompt_tokens": 90, "completion_tokens": 10}},
        *[{"role": "user", "content": "###STOP###", "usage": {"prompt_tokens": 7}}] * (ended == "user_stop"),
    ]
    graded = {"reward": reward, "reward_basis": ["DB"] if ended.endswith("_stop") else None}
    facts = {"termination_reason": ended, "reward_info": graded, "duration": 12.5, "agent_cost": 0.03, "user_cost": 9}
    return {"id": name, "task_id": "7", "trial": 0, "messages": messages, **facts, **more}


def tau2_results(*simulations, **more):
    info = {
        "agent_info": {"implementation": "llm_agent", "llm": "small"},
        "environment_info": {"domain_name": "airline"},
    }
    return {"info": info, "tasks": [{"id": "7"}], "simulations": list(simulations), **more}
