import csv
import json
from collections import Counter

import pytest
from support import shared

import postcond
from postcond.runs.importers import FinishTool, find_sources, imported


def read(path, finish=None):
    return [run for source in find_sources(path) for run in imported(source, FinishTool(finish)) or ()]


def facts(run):
    return f"{run.claim} {run.claim_source} {run.stop} {run.outcome}"


def test_browser_use_agrees_with_the_truth_or_says_unknown():
    sources = {"done": "finish_tool", "vetoed done": "finish_tool", "forced done": "forced", "none": "none"}
    stops = {"done": "finished", "max_steps": "step_cap", "max_failures": "error", "stopped": "cancelled"}
    runs, unknown = {run.run: run for run in read(shared("browser-use-runs"))}, set()
    for truth in csv.DictReader(shared("browser-use-runs/truth.csv").read_text().splitlines()):
        run = runs.pop(truth["run"])
        assert (run.claim, run.outcome, run.labels.get("refusals", 0)) == (
            truth["claim"],
            "unresolved",
            int(truth["vetoes"]),
        )
        assert run.claim_source in (sources.get(truth["claim_source"], "defaulted"), "unknown")
        assert run.stop in (stops[truth["stop_cause"]], "unknown")
        unknown |= {run.run} if "unknown" in facts(run) else set()
    assert (runs, unknown) == ({}, {"stopped", "failures-forced-done"})


def test_openhands():
    finished = "done finish_tool finished unresolved"
    assert {run.run: facts(run) for run in read(shared("openhands-runs"))} == {
        **dict.fromkeys(("finish-tool", "stop-hook-denied-once", "finish-on-last-iteration", "hook-exit-1"), finished),
        "plain-message": "done plain_reply finished unresolved",
        "max-iterations": "none none step_cap unresolved",
        "stuck": "none none stuck unresolved",
    }


def test_inspect():
    assert Counter(map(facts, read(shared("inspect-logs/orders.eval")))) == {
        "done finish_tool finished verified": 1,
        "done finish_tool finished failed": 2,
        "none none step_cap verified": 2,
        "none none step_cap failed": 1,
        "none none error unresolved": 1,
    }
    assert read(shared("inspect-logs/retry.eval")) == read(shared("inspect-logs/retry.json"))


def test_prose_is_not_sorted_by_keywords():
    runs = read(shared("tau-bench"))
    assert Counter((run.claim, run.outcome) for run in runs) == {
        ("unknown", "verified"): 10,
        ("unknown", "failed"): 39,
        ("unknown", "unresolved"): 3,
    }
    assert sum(run.claim_source == "finish_tool" for run in read(shared("tau-bench"), "transfer_to_human_agents")) == 5


CHAT = {"role": "assistant", "tool_calls": [{"function": {"name": "finish", "arguments": '{"success": false}'}}]}
RESPONSES = {"type": "function_call", "name": "finish", "arguments": '{"success": true}'}
ANTHROPIC = {"role": "assistant", "content": [{"type": "tool_use", "name": "finish", "input": {"answer": "7"}}]}
PHONE = {"task_id": "t", "passed": False, "checks": [{"kind": "k", "passed": True, "detail": ""}]}


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.json", [CHAT], "failure finish_tool finished unresolved"),
        ("a.json", {"output": [RESPONSES]}, "success finish_tool finished unresolved"),
        ("a.json", {"messages": [ANTHROPIC], "reward": 0.1}, "done finish_tool finished failed"),
        ("a.json", [{"role": "assistant", "content": "I failed."}], "done plain_reply finished unresolved"),
        ("a.jsonl", PHONE | {"agent_said": "", "error": "ran out of turns (x)"}, "none none step_cap verified"),
        ("a.jsonl", PHONE | {"error": ""}, "unknown unknown finished verified"),
        ("a.jsonl", PHONE | {"skipped": True}, "unknown unknown unknown unresolved"),
        ("a.json", {"run": {}, "tests": [{"success": False, "agent_is_done": True}]}, "done unknown finished failed"),
        ("7/agent_response.json", {"status": "UNKNOWN_ERROR"}, "failure unknown unknown unresolved"),
        ("c/base_state.json", {"execution_status": "stuck"}, "unknown unknown stuck unresolved"),
    ],
)
def test_claim_source_stop_and_outcome_are_kept_apart(tmp_path, name, content, expected):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(json.dumps(content))
    assert list(map(facts, read(tmp_path, "finish"))) == [expected]


@pytest.mark.parametrize("name", ["a.eval", "a.json"])
def test_a_broken_file_is_named(tmp_path, name):
    (tmp_path / name).write_text('{"history": [')
    with pytest.raises(postcond.InputError, match=f"{name}: this is not"):
        read(tmp_path)
