import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import cli

pytestmark = pytest.mark.long


@pytest.fixture
def contract(tmp_path):
    (tmp_path / "order.yaml").write_text("postcond: 1\nexpect:\n  - heading: Order ${id}\n")
    return [tmp_path / "order.yaml", "--set", "id=42"]


def test_open_saves_a_receipt_that_is_judged_again_with_no_browser(contract, site, tmp_path):
    saved = tmp_path / "new folder" / "r.json"
    live = cli("check", *contract, "--open", site.page("/", "<h1>Order 42</h1>"), "-o", saved, "--screenshot", "--json")
    assert (live.returncode, live.stderr[:8]) == (0, "VERIFIED")
    assert json.loads(live.stdout) == json.loads(saved.read_text())
    assert json.loads(live.stdout).keys() >= {"postcond", "verdict", "findings", "diagnosis"}
    assert saved.with_name("r.json.png").read_bytes().startswith(b"\x89PNG")
    no_browser = {**os.environ, "POSTCOND_BROWSER": "none"}
    assert cli("check", "--from-receipt", saved, env=no_browser).stdout == live.stderr
    other = cli("check", contract[0], "--set", "id=43", "--from-receipt", saved, env=no_browser)
    assert (other.returncode, "heading (line 3)" in other.stdout) == (1, True)


def test_with_several_tabs_it_lists_them_and_does_not_guess(contract, site, page, endpoint):
    page.goto(site.page("/right", "<h1>Order 42</h1>"))
    page.context.new_page().goto(site.page("/wrong", "<h1>Order 43</h1>"))
    listed = cli("check", *contract, "--cdp", endpoint)
    tabs = {line.split()[1].strip("'"): line.split()[0] for line in listed.stderr.splitlines()[1:]}
    assert listed.returncode == 2
    for path, code in (("/right", 0), ("/wrong", 1)):
        tab = tabs[site.url + path][:8]
        assert cli("check", *contract, "--cdp", endpoint, "--tab", tab, "--timeout", "0").returncode == code


@pytest.mark.parametrize(("program", "cause"), [("nowhere", "not a program"), ("false", "exited with 1")])
def test_no_browser_is_unresolved(contract, site, program, cause):
    result = cli("check", *contract, "--open", site.url, env={**os.environ, "POSTCOND_BROWSER": program})
    assert (result.returncode, cause in result.stdout, result.stderr) == (3, True, "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give one source of evidence"),
        (["--opne", "x"], "did you mean --open?"),
        (["--open", "shop"], "--open takes a URL"),
        (["--cdp", "9222", "--timeout", "-1"], "0 or more"),
        (["--cdp", "9222", "--timeout", "soon"], "invalid float value"),
        (["--cdp", "9222", "--set", "id"], "NAME=VALUE"),
        (["--from-receipt", "missing.json"], "missing.json: cannot be read"),
    ],
)
def test_bad_usage_exits_with_2(contract, arguments, cause):
    result = cli("check", *contract, *arguments, "--json")
    assert (result.returncode, cause in result.stderr, cause in json.loads(result.stdout)["error"]) == (2, True, True)


def processes_using(folder):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [path] if f"--user-data-dir={folder}".encode() in path.read_bytes() else []
        except OSError:
            continue
    return found


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_browser_is_left_running(contract, site, tmp_path_factory, ending):
    folder = tmp_path_factory.mktemp("t")
    url = site.page("/", "<script>for (;;);</script>")
    command = [
        sys.executable,
        "-m",
        "postcond",
        "check",
        *contract,
        "--open",
        url,
        "--timeout",
        "60" if ending else "3",
    ]
    environment = {**os.environ, "TMPDIR": str(folder)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        site.wait_for("/")
        assert processes_using(folder)
        if ending:
            process.send_signal(ending)
        assert process.communicate()[1] == b""
    assert process.returncode == (3 if ending is None else -9 if ending == signal.SIGKILL else 128 + ending)
    while processes_using(folder):
        time.sleep(0.05)


def test_the_schema_and_the_overview():
    assert "heading" in json.loads(cli("schema").stdout)["$defs"]["check"]["properties"]
    assert "Exit codes" in cli("--help").stdout
    assert cli("chek").stderr == "postcond: unknown command 'chek'; did you mean 'check'?\n"
