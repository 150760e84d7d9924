"""Our processes start in folders that belong to the user or the agent, with Python files of any name in them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import cli
from support.drivers import free_port

from postcond.gates.openhands import hooks
from postcond.runs.store import RecordStore

CONTRACT = {"postcond": 1, "expect": [{"answer": "7"}]}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("random", "json", "socket", "signal", "queue"):
        Path(f"{name}.py").write_text("raise SystemExit('this is not the standard library')")
    Path("c.json").write_text(json.dumps(CONTRACT))
    Path("sum.json").write_text(json.dumps({"postcond": 1, "prompt": "Add 3 and 4.", "contract": "c.json"}))


def outcomes():
    return {record.outcome for record in RecordStore(Path("runs.jsonl")).records()}


def test_n39_the_hook_still_refuses_a_stop(tmp_path):
    Path("postcond.py").write_text("")
    [hook] = hooks("c.json", f"http://127.0.0.1:{free_port()}")["stop"][0]["hooks"]
    event = json.dumps({"event_type": "Stop", "session_id": str(tmp_path)})
    result = subprocess.run(hook["command"], shell=True, input=event, capture_output=True, text=True)
    assert (result.returncode, json.loads(result.stdout)["decision"]) == (2, "deny")


@pytest.mark.long
def test_the_hook_answers_a_host_that_leaves_its_input_open(tmp_path):
    command = [sys.executable, "-m", "postcond", "hook", "c.json", "--cdp", f"http://127.0.0.1:{free_port()}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
        os.write(hook.stdin.fileno(), json.dumps({"event_type": "SessionStart", "session_id": str(tmp_path)}).encode())
        assert hook.wait(60) == 0


def test_grading_with_workers():
    for number in range(40):
        (folder := Path(f"runs/sum/{number}")).mkdir(parents=True)
        (folder / "answer.txt").write_text("7")
    os.mkfifo("runs/sum/0/events.jsonl")
    result = cli("grade", "sum.json", "runs", "-o", "runs.jsonl", "--workers", 2)
    assert (result.returncode, outcomes()) == (0, {"verified"}), result.stderr


@pytest.mark.long
@pytest.mark.parametrize(
    ("agent", "outcome"),
    [("mine:run", "verified"), ("mine.py:run", "verified"), ("postcond.arena.agents:idle", "failed")],
)
def test_an_agent_that_is_a_function(agent, outcome):
    Path("mine.py").write_text("def run(job): return {'claim': 'success', 'answer': '7'}")
    result = cli("run", "sum.json", "--agent", agent, "-o", "runs.jsonl")
    [record] = RecordStore(Path("runs.jsonl")).records()
    assert (record.claim, record.outcome) == ("success", outcome), result.stderr
