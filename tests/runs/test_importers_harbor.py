"""Harbor's trials, and ATIF trajectories with or without one."""

import shlex

import pytest
from support import cli
from support.docs import example
from support.imports import audited, read, save, step, trajectory, trial

import postcond

CLICK, REPLY = step("Looking.", ("click", {"at": 3})), step("The mug is ordered.")
TRAJECTORIES = {
    "reply": (trajectory(CLICK, REPLY), "done plain_reply finished", "The mug is ordered."),
    "still at work": (trajectory(CLICK), "unknown unknown unknown", "Looking."),
    "terminus": (
        trajectory(step("It is in.", ("mark_task_complete", {})), agent="terminus-2"),
        "done finish_tool finished",
        "It is in.",
    ),
    "finish taken back": (
        trajectory(step("", ("finish", {"message": "Done."})), CLICK, agent="openhands"),
        "none none unknown",
        "Looking.",
    ),
    "the framework has the last word": (
        trajectory(CLICK, step("API Error: 529", model_name="<synthetic>")),
        "unknown unknown unknown",
        "Looking.",
    ),
    "its end is missing": (trajectory(REPLY, continued_trajectory_ref="gone.json"), "unknown unknown unknown", None),
}


def test_the_claim_of_a_trajectory_is_in_the_agents_last_step(tmp_path):
    for name, (document, *_) in TRAJECTORIES.items():
        save(tmp_path / name / "trajectory.json", document)
    assert audited(tmp_path) == {name: f"{facts} unresolved" for name, (_, facts, _) in TRAJECTORIES.items()}
    runs = read(tmp_path)
    assert {name: run.answer for name, run in runs.items()} == {name: one[2] for name, one in TRAJECTORIES.items()}
    assert (runs["reply"].model, runs["reply"].steps, runs["reply"].prompt) == ("small", 2, "Order a mug.")


def test_a_finish_tool_can_be_named(tmp_path):
    save(tmp_path / "a.json", trajectory(step("", ("stop", {"success": False, "why": "Sold out."}))))
    assert audited(tmp_path, "--finish-tool", "stop") == {"a": "failure finish_tool finished unresolved"}


def test_continuations_and_helpers_are_parts_of_one_run(tmp_path):
    used = {"metrics": {"prompt_tokens": 90, "completion_tokens": 10, "cost_usd": 0.5}}
    helped = {"observation": {"results": [{"subagent_trajectory_ref": [{"trajectory_path": "trajectory.sum-1.json"}]}]}}
    first = trajectory(CLICK | used | helped, continued_trajectory_ref="trajectory.cont-1.json")
    save(tmp_path / "a/trajectory.json", first)
    save(tmp_path / "a/trajectory.sum-1.json", trajectory(step("A summary.")))
    save(tmp_path / "a/trajectory.cont-1.json", trajectory(CLICK | used | {"is_copied_context": True}, REPLY | used))
    assert audited(tmp_path) == {"a": "done plain_reply finished unresolved"}
    run = read(tmp_path)["a"]
    assert (run.answer, run.steps, run.tokens, run.cost) == ("The mug is ordered.", 2, 200, 1)


def rows(*parts, kind="trajectories"):
    yield {"type": "meta", "meta": {"schema_version": "ATIF-v2.0", "document_type": kind}}
    for name, words, header in parts:
        yield {"type": "trajectory", "trajectory_id": name, "trajectory": {"agent": {"name": "scout"}, **header}}
        said = {"source": "agent", "content": [{"type": "text", "text": words}], "metrics": {"input_tokens": 10}}
        yield {"type": "step", "trajectory_id": name, "step": {"step_id": 1, **said}}


def graded(**evaluation):
    return {"extensions": {"com.harborframework.evaluation": {"task_id": "mug", **evaluation}}}


def test_version_2_has_verdicts_and_several_runs_in_a_file(tmp_path):
    parts = [
        ("pass", "Ordered.", graded(verdict="pass")),
        ("undone", "Cancelled it.", {"parent_trajectory_id": "pass", "parent_reason": "rewind"}),
        ("half", "Ordered.", graded(reward=0.5)),
        ("crash", "Ordered.", graded(verdict="error", reward=0)),
        ("capped", "Next I will", {"status": "max_steps", **graded(correct=True)}),
        ("cut", "Ordered.", {"step_count": 9}),
    ]
    save(tmp_path / "a.jsonl", rows(*parts), lines=True)
    assert audited(tmp_path) == {
        "a:pass": "done plain_reply finished verified",
        "a:half": "done plain_reply finished failed",
        "a:crash": "done plain_reply finished unresolved",
        "a:capped": "none none step_cap verified",
        "a:cut": "unknown unknown unknown unresolved",
    }
    run = read(tmp_path)["a:pass"]
    assert (run.task, run.answer, run.tokens) == ("mug", "Ordered.", 20)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", trajectory(schema_version="ATIF-v3.0"), "upgrade postcond"),
        ("a.json", trajectory() | {"steps": None}, "no list of `steps`"),
        ("a.jsonl", list(rows(kind="events")), "consolidate it"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, content, cause):
    with pytest.raises(postcond.InputError, match=f"{name}: .*{cause}"):
        read(save(tmp_path / name, content, lines=name.endswith("l")))


TRIALS = {
    "right": (trial({"reward": 1.0}), "done plain_reply finished verified"),
    "wrong": (trial({"reward": 0, "style": 1}), "done plain_reply finished failed"),
    "rewards that agree": (trial({"tests": 1, "lint": 1}), "done plain_reply finished verified"),
    "rewards that differ": (trial({"tests": 1, "lint": 0}), "done plain_reply finished unresolved"),
    "no reward": (trial(None, "RewardFileNotFoundError"), "done plain_reply finished unresolved"),
    "out of time": (trial({"reward": 1}, "AgentTimeoutError"), "none none timeout verified"),
    "outage": (trial({"reward": 0}, "ApiRateLimitError"), "none none error unresolved"),
    "too long a prompt": (trial({"reward": 0}, "ContextWindowExceededError"), "none none error failed"),
}


def test_a_job_has_one_run_for_each_trial(tmp_path):
    for name, (result, _) in TRIALS.items():
        save(tmp_path / name / "result.json", result | {"trial_name": name})
        save(tmp_path / name / "config.json", {"task": {"path": "order-mug"}, "trial_name": name})
        save(tmp_path / name / "agent/trajectory.json", trajectory(CLICK, REPLY))
        save(tmp_path / name / "verifier/reward.json", {"reward": 0})
    listed = [trial({"reward": 1}, trial_name=name) for name in ("right", "deleted")]
    save(tmp_path / "result.json", {"n_total_trials": 9, "stats": {}, "trial_results": listed})
    save(tmp_path / "config.json", {"job_name": "j", "agents": [{"name": "scout"}], "tasks": [], "n_attempts": 1})
    expected = {name: facts for name, (_, facts) in TRIALS.items()}
    assert audited(tmp_path) == expected | {f"{tmp_path.name}/deleted": "unknown unknown finished verified"}
    runs = read(tmp_path)
    run = runs["right"]
    assert (run.task, run.model, run.framework, run.answer) == ("order-mug", "large", "scout", "The mug is ordered.")
    assert (run.cost, run.tokens, run.seconds) == (0.25, 1000, 90)
    assert (runs["outage"].model_fault, runs["outage"].upstream_outcome) == ("ApiRateLimitError: it broke", "failed")


def test_the_reward_stands_without_a_whole_trajectory(tmp_path):
    save(tmp_path / "bare/result.json", trial({"reward": 1}))
    save(tmp_path / "cut/result.json", trial({"reward": 1}))
    save(tmp_path / "cut/agent/trajectory.json", {}).write_text('{"schema_version": "ATIF-v1.6", "steps": [')
    assert audited(tmp_path) == dict.fromkeys(("bare", "cut"), "unknown unknown finished verified")


def test_the_commands_in_the_docs(tmp_path):
    save(tmp_path / "jobs/first/mug/result.json", trial({"reward": 1}))
    save(tmp_path / "transcripts/mug.json", [{"role": "assistant", "content": "Ordered."}])
    lines = example("docs/importers.md", "sh").code.splitlines()
    jobs, transcripts = (cli(*shlex.split(line)[1:], cwd=tmp_path) for line in lines)
    assert (jobs.returncode, transcripts.returncode) == (0, 0)
    assert "scout" in jobs.stdout
