import json
import subprocess
import sys

from support.docs import example

import postcond
from postcond.live.launch import QUIET_FLAGS, find_browser

CONFTEST = f"""
import pytest

@pytest.fixture(scope="session")
def browser_type_launch_args():
    return {{"executable_path": {find_browser()!r}, "args": {list(QUIET_FLAGS)!r}}}
"""
WRONG = """
def test_not_signed_in(page, verify):
    page.goto("/orders/42")
    verify("order.yaml", timeout=0)
"""


def test_the_how_to_passes_and_a_failure_shows_and_keeps_its_receipt(site, order, tmp_path):
    (tmp_path / "conftest.py").write_text(CONFTEST)
    (tmp_path / "order.yaml").write_text(json.dumps(order | {"timeout": 5}))
    (tmp_path / "test_shop.py").write_text(example("docs/pytest.md", "python").code + WRONG)
    command = [sys.executable, "-m", "pytest", "--base-url", site.url, "--junitxml", "j.xml"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stdout
    assert "1 failed, 1 passed" in output
    assert "login needed: the page shows a login form" in output
    [kept] = (tmp_path / "test-results").glob("*not-signed-in*/receipt-1.json")
    assert postcond.Receipt.load(kept).screenshot
    assert "data:image/png" in kept.with_suffix(".html").read_text("utf-8")
    assert str(kept) in (tmp_path / "j.xml").read_text()
