"""What keeps the protocols inside `live/backends/`, and postcond working as they change."""

import re
import subprocess
import sys

import pytest
from support import ROOT
from support.drivers import Tab, free_port

import postcond
from postcond.live.backends.wire import Calls

SOURCE = ROOT / "src" / "postcond"
CDP = "Accessibility|Browser|DOM|Emulation|Fetch|Input|Inspector|Log|Network|Page|Runtime|Storage|Target"
BIDI = "browser|browsingContext|emulation|input|log|network|script|session|storage"
METHOD = re.compile(rf"""["'](?:(?:{CDP})\.[a-z]\w+|(?:{BIDI})\.(?:[a-z]+[A-Z]\w+|evaluate|subscribe))["']""")


def test_no_protocol_method_is_named_outside_the_backends():
    naming = {path.relative_to(SOURCE).as_posix() for path in SOURCE.rglob("*.py") if METHOD.search(path.read_text())}
    assert {"live/backends/cdp/network.py", "live/backends/bidi/recorder.py"} <= naming
    # The arena's scripted agents act on the page, as any agent with a driver of its own does.
    assert [file for file in naming if not file.startswith("live/backends/")] == ["arena/driver.py"]


def test_neither_protocol_imitates_the_other():
    for folder, other in (("bidi", CDP), ("cdp", BIDI)):
        text = "".join(path.read_text() for path in (SOURCE / "live" / "backends" / folder).glob("*.py"))
        assert [name for name in METHOD.findall(text) if re.match(rf".({other})\.", name)] == []


def test_playwright_still_has_the_private_attributes_that_we_use(page):
    source = (SOURCE / "live" / "backends" / "cdp" / "playwright_internals.py").read_text()
    used = set(re.findall(r"""[."](_[a-z]\w+)""", source))
    assert "_impl_obj" in used
    assert [name for name in sorted(used) if not hasattr(page, name)] == []
    assert hasattr(page.context.new_cdp_session(page), "_impl_obj")


def test_an_endpoint_reaches_frames_of_other_sites_without_wrapping_messages(page, site, endpoint, monkeypatch):
    sent, make = set(), Calls.make
    monkeypatch.setattr(Calls, "make", lambda *given: sent.add(given[2]["method"]) or make(*given))
    tab = Tab(page, site, endpoint)
    site.page("/frame", "Framed")
    tab.show(f"<iframe src='{site.other_url}/frame'></iframe>")
    assert tab.check({"text": "Framed"}).require()
    assert ("Target.setAutoAttach" in sent, "Target.sendMessageToTarget" in sent) == (True, False)


def test_a_target_of_no_known_kind_names_the_kinds():
    with pytest.raises(TypeError, match="a Playwright page, a Selenium or Appium driver or a CDP endpoint, not int"):
        postcond.check(9222, {"expect": [{"text": "Saved"}]})


def test_n32_threads_that_make_a_processes_first_check_at_once_share_one_loop():
    program = """
import asyncio, threading, time
from postcond.live.blocking import in_background

new_loop, loops = asyncio.new_event_loop, set()
asyncio.new_event_loop = lambda: time.sleep(0.1) or new_loop()

async def note():
    loops.add(asyncio.get_running_loop())

threads = [threading.Thread(target=lambda: in_background(note())) for _ in range(4)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
print(len(loops))
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60).stdout == "1\n"


def test_n38_a_socks_proxy_is_passed_by_for_this_machine_and_named_for_another(page, endpoint, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    for name in ("socks_proxy", "all_proxy", "ws_proxy"):
        monkeypatch.setenv(name, f"socks5://127.0.0.1:{free_port()}")
    contract = {"expect": [{"url": "about:blank"}]}
    assert Tab(page, None, endpoint).look(contract).verdict == "verified"
    receipt = postcond.check("ws://browser.invalid/devtools/browser/1", contract, timeout=0)
    assert (receipt.verdict, "SOCKS proxy" in str(receipt)) == ("unresolved", True)
