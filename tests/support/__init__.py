"""Real parts for tests: a site on loopback, and one way to drive a tab through every source."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def shared(path):
    """A file or folder of the outside data, which the test skips without."""
    found = ROOT.parent / "shared" / "data" / path
    if not found.exists():
        pytest.skip(f"../shared/data/{path} is absent")
    return found


def cli(*arguments, **options):
    command = [sys.executable, "-m", "postcond", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)
