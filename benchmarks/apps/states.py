"""What every application's module is made of. Nothing here or there imports a verifier."""

import os
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

TRACKING = "utm_source=newsletter&utm_medium=email&gclid=Cj0KCQiA"
PASSWORD = "benchmark-only"
SLOW_SECONDS = 0.6


@dataclass(frozen=True)
class State:
    name: str
    is_right: bool
    reach: Callable
    """Takes a fresh tab of a freshly reset application into the state."""
    injected: bool = False
    """Replies were delayed, held or replaced on their way to the browser."""


@dataclass(frozen=True)
class Target:
    name: str
    path: str
    selector: str
    """The ready marker that a test's author would wait for."""
    heading: str | None
    """The heading that they would assert, where the page has one."""
    visit: Callable
    """The good visit, which is all that a verifier may learn from."""
    states: list[State] = field(default_factory=list)


def right(name, reach, injected=False):
    return State(name, True, reach, injected)


def wrong(name, reach, injected=False):
    return State(name, False, reach, injected)


def tracked(path):
    return f"{path}{'&' if '?' in path else '?'}{TRACKING}"


def resize(page, width, height):
    page.set_viewport_size({"width": width, "height": height})


def slow_down(page, pattern):
    def later(route):
        time.sleep(SLOW_SECONDS)
        route.continue_()

    page.route(pattern, later)


def run_sql(database: Path, script: str):
    with closing(sqlite3.connect(database, timeout=30)) as connection:
        connection.executescript(script)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextmanager
def serving(arguments, port, folder: Path, program=sys.executable, **environment):
    """Runs `PROGRAM ARGUMENTS` until the block ends, and waits for it to listen."""
    log = folder / "server.log"
    with log.open("wb") as output:
        command = [program, *map(str, arguments)]
        process = subprocess.Popen(command, cwd=folder, env=os.environ | environment, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 120
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{arguments} did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.1)
        yield
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
