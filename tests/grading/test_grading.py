import json
import os
import subprocess
import sys
import time
from xml.etree import ElementTree

import pytest
from support import cli

from postcond.grading import catalogue
from postcond.grading.grading import Job, grade

TASK = """postcond: 1
prompt: Buy the mug, and say what it cost.
max_steps: 10
labels: {site: shop}
contract:
  expect:
    - event: {name: add, where: {item: mug}, per: item, undone_by: remove}
    - answer: {money: 12.50}
"""
ADD, REMOVE = (json.dumps({"name": name, "data": {"item": "mug"}}) + "\n" for name in ("add", "remove"))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "tasks").mkdir(), (tmp_path / "runs").mkdir()
    (tmp_path / "tasks" / "mug.yaml").write_text(TASK)
    return tmp_path


def run(folder, name, events=ADD, answer="$12.50", **facts):
    (folder / "runs" / name).mkdir(parents=True)
    (folder / "runs" / name / "events.jsonl").write_text(events)
    (folder / "runs" / name / "run.json").write_text(json.dumps({"answer": answer, "claim": "success", **facts}))


def rows(folder, name="out.jsonl"):
    return [json.loads(line) for line in (folder / name).read_text().splitlines()]


def graded(folder, *more):
    result = cli("grade", "tasks", "runs", "-o", "out.jsonl", *more, cwd=folder)
    assert result.returncode == 0, result.stderr
    return result


def test_every_run_and_every_planned_task_is_a_row(folder):
    (folder / "tasks" / "jug.yaml").write_text(f"{TASK}variant_of: mug\n")
    run(folder, "mug/right", outcome="failed", team="a")
    run(folder, "mug/undone", ADD + REMOVE, outcome="verified")
    run(folder, "mug/cut", ADD + REMOVE[:9])
    run(folder, "mug/slow", steps=11)
    run(folder, "mug/broken", stop="exploded")
    run(folder, "mug/outage", fault="the site was down")
    run(folder, "stray")
    summary = json.loads(graded(folder, "--model", "m", "--policy", "strict", "--json", "--junit", "j.xml").stdout)
    found = {row.get("source", row.get("task")): row for row in rows(folder)}
    assert {name: row["outcome"] for name, row in found.items()} == {
        "mug/right": "verified",
        "mug/undone": "failed",
        "mug/slow": "verified",
        **dict.fromkeys(("mug/cut", "mug/broken", "mug/outage", "stray", "jug"), "unresolved"),
    }
    assert (summary["verified"], summary["failed"], found["mug/slow"]["stop"]) == (1, 2, "step_cap")
    assert (
        found["mug/right"].items()
        >= {"run": "m/mug/right", "model": "m", "claim": "success", "site": "shop", "team": "a"}.items()
    )
    assert (found["mug/undone"]["checks_met"], found["jug"]["variant_of"]) == (0.5, "mug"), "G5: half is no success"
    assert "but then 'remove'" in found["mug/undone"]["findings"][0]["observed"]
    assert "run.json" in found["mug/broken"]["reason"]
    assert "exploded" in found["mug/broken"]["reason"]
    suite = ElementTree.parse(folder / "j.xml").find("testsuite")
    assert (suite.attrib["failures"], suite.attrib["errors"], len(suite)) == ("2", "5", 8)


def test_loose_files_and_agent_logs(folder):
    history = {"history": [{"result": [{"is_done": True, "success": False, "extracted_content": "12.50"}]}]}
    (folder / "runs" / "mug.jsonl").write_text(ADD)
    (folder / "runs" / "mug.json").write_text(json.dumps(history))
    graded(folder)
    assert [(r["run"], r["framework"], r["claim"], r["outcome"]) for r in rows(folder)] == [
        ("mug", "browser-use", "failure", "verified")
    ]


def test_g3_a_crash_of_the_grader_is_not_the_agents_failure(folder, monkeypatch):
    run(folder, "mug")
    monkeypatch.setattr(catalogue, "grade_run", lambda *_: 1 / 0)
    grade(Job(folder / "tasks"), folder / "runs", folder / "out.jsonl", workers=1, executor="local", progress=max)
    [row] = rows(folder)
    assert (row["outcome"], row["claim"], "ZeroDivisionError" in row["reason"]) == ("unresolved", "success", True)


def test_a_changed_task_is_graded_again_and_other_rows_are_kept(folder):
    run(folder, "mug")
    (folder / "out.jsonl").write_text('{"run": "mine", "outcome": "failed"}\n')
    graded(folder)
    assert "1 were there already" in graded(folder).stdout
    (folder / "tasks" / "mug.yaml").write_text(TASK.replace("12.50", "13"))
    graded(folder)
    assert [(row["run"], row["outcome"]) for row in rows(folder)] == [("mine", "failed"), ("mug", "failed")]


@pytest.mark.long
def test_it_resumes_after_a_kill_with_no_row_lost_or_doubled(folder):
    for number in range(400):
        run(folder, f"mug/{number:03}", (ADD + REMOVE) * 100 + ADD * (number % 2))
    output = folder / "out.jsonl"
    command = [sys.executable, "-m", "postcond", "grade", "tasks", "runs", "-o", output, "--workers", "2"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while not (output.exists() and output.stat().st_size):
            time.sleep(0.002)
        process.kill()
        process.communicate()  # returns only once the workers have gone too
    os.truncate(output, output.stat().st_size - 40)
    graded(folder, "--workers", "2")
    assert [(row["run"], row["outcome"]) for row in rows(folder)] == [
        (f"mug/{number:03}", "verified" if number % 2 else "failed") for number in range(400)
    ]


@pytest.mark.long
def test_ray_gives_identical_rows(folder):
    for number in range(40):
        run(folder, f"mug/{number}", ADD + REMOVE * (number % 2))
    graded(folder)
    environment = {**os.environ, "RAY_USAGE_STATS_ENABLED": "0", "RAY_ADDRESS": ""}
    result = cli("grade", "tasks", "runs", "-o", "ray.jsonl", "--executor", "ray", cwd=folder, env=environment)
    assert result.returncode == 0, result.stderr
    assert rows(folder, "ray.jsonl") == rows(folder)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("max_steps", "max_step"), "mug.yaml:3: unknown key 'max_step'; did you mean 'max_steps'?"),
        (("undone_by", "undone"), "mug.yaml:7: unknown key 'undone'"),
        (("postcond: 1", "postcond: 2"), "upgrade postcond"),
    ],
)
def test_a_bad_task_exits_with_2_and_writes_nothing(folder, change, cause):
    (folder / "tasks" / "mug.yaml").write_text(TASK.replace(*change))
    result = cli("grade", "tasks", "runs", "-o", "out.jsonl", cwd=folder)
    assert (result.returncode, cause in result.stderr, (folder / "out.jsonl").exists()) == (2, True, False)
