"""Whatever stands in a field of another tool's file, the result is runs that can be stored, or an InputError."""

import copy
import random
from contextlib import suppress

import pytest
from support.imports import episode, read, save, simulation, step, tau2_results, trajectory, trial

import postcond
from postcond.runs.record import RunRecord

CALL = {"type": "computer_call", "call_id": "c", "action": {"type": "click"}}
REPLY = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
USED = {"metrics": {"prompt_tokens": 9, "cost_usd": 1}, "observation": {"results": [{"content": "ok"}]}}
EVALUATION = {"namespace": "com.harborframework.evaluation", "data": {"verdict": "pass", "task_id": "t"}}
FILES = {
    "summary_info.json": episode(),
    "trajectory.json": trajectory(step("Hm.", ("finish", {"success": True}), **USED), continued_trajectory_ref=None),
    "result.json": trial({"reward": 1}, "ApiError", step_results=[{"step_name": "one"}], trial_results=[trial()]),
    "results.json": tau2_results(simulation("a"), simulation("b", "agent_stop"), simulation_index=[{"id": "a"}]),
    "responses.jsonl": [
        {"object": "response", "id": "a", "output": [CALL], "usage": {"total_tokens": 9}},
        {"object": "response", "id": "b", "previous_response_id": "a", "output": [REPLY], "status": "completed"},
    ],
    "messages.json": {
        "messages": [CALL, REPLY],
        "outcome": "failed",
        "reward": 1,
        "cost": 1,
        "stop_reason": "end_turn",
    },
    "a.atif.jsonl": [
        {"type": "meta", "meta": {"schema_version": "ATIF-v2.0", "document_type": "trajectories"}},
        {"type": "trajectory", "trajectory_id": "t", "trajectory": {"agent": {"name": "a"}, "step_count": 1}},
        {"type": "step", "trajectory_id": "t", "step": {"source": "agent", "actions": [{"name": "finish"}]}},
        {"type": "extension", "trajectory_id": "t", "extension": EVALUATION},
    ],
}
ROUNDS = 200
ODD = [None, True, -1, 0.5, 1e300, 10**30, float("nan"), "", "x", "a\0b", "x" * 300, [], [[]], [{}], {}, {"a": {}}]


def places(tree):
    for key in range(len(tree)) if isinstance(tree, list) else tree if isinstance(tree, dict) else ():
        yield tree, key
        yield from places(tree[key])


@pytest.mark.parametrize("name", FILES)
def test_no_value_crashes_an_importer(tmp_path, name):
    draw, runs = random.Random(name), 0
    for _ in range(ROUNDS):
        document = copy.deepcopy(FILES[name])
        for tree, key in draw.sample(list(places(document)), 2):
            tree[key] = copy.deepcopy(draw.choice(ODD))
        with suppress(postcond.InputError):
            runs += sum(
                map(is_storable, read(save(tmp_path / name, document, lines=name[-1] == "l"), "finish").values())
            )
    assert runs > ROUNDS / 3


def is_storable(run):
    try:
        return RunRecord.from_line(run.to_line()).outcome == run.outcome
    except postcond.InputError as error:
        pytest.fail(f"{run}: {error}")
