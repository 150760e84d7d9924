"""Each command is signalled while it waits for something that would take minutes."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from postcond.live.launch import launched
from postcond.runs.store import RecordStore

pytestmark = pytest.mark.long

NEVER = {"postcond": 1, "expect": [{"heading": "Never"}], "timeout": 60}
PATIENCE = 10
"""The promise is 2 s. A loaded machine gets more."""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("never.json").write_text(json.dumps(NEVER))
    Path("tasks").mkdir()


@pytest.fixture(params=[signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "Ctrl-C"])
def signalled(request, record_property):
    """Starts a command, and signals it at the end of the block, as `kill` or a terminal would."""

    @contextmanager
    def run(*arguments):
        command = [sys.executable, "-m", "postcond", *map(str, arguments)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, **pipes, text=True, start_new_session=True, preexec_fn=hear_ctrl_c) as process:
            try:
                yield process
                started, since = descendants(process.pid), time.monotonic()
                assert process.poll() is None, process.stderr.read()
                (os.killpg if request.param == signal.SIGINT else os.kill)(process.pid, request.param)
                assert process.wait(PATIENCE) == 128 + request.param, process.stderr.read()
                record_property("seconds", round(time.monotonic() - since, 2))
            finally:
                process.kill()
            wait_until(lambda: not started & parents().keys())
            assert "Traceback" not in process.stderr.read()

    return run


def hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def parents():
    """The parent of each process that is alive."""
    table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat="], text=True).splitlines()
    return {int(pid): int(parent) for pid, parent, state in map(str.split, table) if state[0] != "Z"}


def descendants(root):
    known, found = parents(), {root}
    while more := {pid for pid, parent in known.items() if parent in found} - found:
        found |= more
    return found - {root}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def runs():
    return list(RecordStore(Path("runs.jsonl")).records())


def task(name, **more):
    written = {"postcond": 1, "prompt": "Save.", "contract": {"expect": [{"event": "saved"}], "timeout": 0}, **more}
    Path(f"tasks/{name}.json").write_text(json.dumps(written))


@pytest.mark.parametrize("command", [["check", "never.json"], ["learn"]], ids=["check", "learn"])
def test_a_command_that_opened_a_page(signalled, site, command):
    with signalled(*command, "--open", site.page("/", "", delay=120), "--timeout", 60):
        site.wait_for("/")


def test_the_demo(signalled):
    with signalled("demo") as process:
        wait_until(lambda: len(descendants(process.pid)) > 2)


def test_a_suite_keeps_its_finished_runs_and_tears_the_others_down(signalled, site):
    teardown = 'echo "$POSTCOND_TASK" >> ../torn'
    task("a")
    task("b-agent", teardown=teardown)
    task("c-page", start_url=site.page("/", "", delay=120), teardown=teardown)
    task("d-setup", setup="touch ../setting-up; sleep 600", teardown=f"{teardown}; sleep 600")
    agent = "grep -q b-agent && touch working && sleep 600"
    with signalled("run", "tasks", "--agent", agent, "-o", "runs.jsonl", "--workers", 3, "--keep", "kept"):
        site.wait_for("/")
        wait_until(lambda: Path("working").exists() and Path("setting-up").exists() and runs())
    assert [record.task for record in runs()] == ["a"]
    assert sorted(Path("torn").read_text().split()) == ["b-agent", "c-page", "d-setup"]
    assert [path.name for path in Path("kept").iterdir()] == ["a"]


@pytest.mark.parametrize("how", [["--workers", 1], ["--workers", 2], ["--executor", "ray"]], ids=["1", "2", "ray"])
def test_grading_keeps_its_rows(signalled, monkeypatch, how):
    monkeypatch.setenv("RAY_ADDRESS", "")
    task("a")
    Path("long.jsonl").write_text('{"name": "saved"}\n' * 200_000)
    for number in range(300):
        (folder := Path(f"recorded/a/{number:03}")).mkdir(parents=True)
        if number < 40:
            (folder / "events.jsonl").write_text('{"name": "saved"}')
        else:
            os.link("long.jsonl", folder / "events.jsonl")
    with signalled("grade", "tasks", "recorded", "-o", "runs.jsonl", *how):
        wait_until(lambda: Path("runs.jsonl").exists() and Path("runs.jsonl").stat().st_size)
    assert [record.run for record in runs()][:33] == [f"a/{number:03}" for number in range(33)]


def test_an_audit(signalled, monkeypatch, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    Path("runs.csv").write_text("claim,outcome\n" + "success,failed\n" * 3_000_000)
    with signalled("audit", "runs.csv"):
        wait_until(lambda: list(scratch.glob("*/*.jsonl")))
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("more", [[], ["--arena"]], ids=["collector", "arena"])
def test_a_server_with_a_request_half_sent(signalled, monkeypatch, more):
    monkeypatch.setenv("POSTCOND_ADMIN_TOKEN", "admin")
    with socket.socket() as client, signalled("serve", "--port", 0, *more) as process:
        url = next(word for word in process.stdout.readline().replace(",", "").split() if word.startswith("http"))
        client.connect(("127.0.0.1", urlsplit(url).port))
        client.sendall(b"GET /x HTTP/1.1\r\nHost: x\r\n\r\n")
        client.recv(4096)
        client.sendall(b"POST /runs?token=admin HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n{")
        time.sleep(0.2)


def test_n38_the_mcp_server_with_its_input_open_records_the_watch(signalled):
    with launched() as browser, signalled("mcp", "--cdp", browser.endpoint, "-o", "runs.jsonl") as process:

        def send(method, params, **number):
            print(json.dumps({"jsonrpc": "2.0", **number, "method": method, "params": params}), file=process.stdin)
            process.stdin.flush()

        client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        send("initialize", client, id=1)
        process.stdout.readline()
        send("notifications/initialized", {})
        send("tools/call", {"name": "watch", "arguments": {"contract": NEVER}}, id=2)
        assert json.loads(process.stdout.readline())["result"]["structuredContent"]["watching"]
        send("tools/call", {"name": "check", "arguments": {}}, id=3)
        time.sleep(0.2)
    [record] = runs()
    assert (record.stop, record.outcome != "verified") == ("cancelled", True)


def test_the_hook(signalled, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        with signalled("hook", "never.json", "--cdp", f"http://127.0.0.1:{silent.getsockname()[1]}") as process:
            process.stdin.write(json.dumps({"event_type": "Stop", "session_id": str(tmp_path)}))
            process.stdin.close()
            connection, _ = silent.accept()
        connection.close()
