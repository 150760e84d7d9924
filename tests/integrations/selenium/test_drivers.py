import hashlib
import time

import pytest
from selenium.webdriver.remote.webdriver import WebDriver
from support.docs import example
from support.selenium_browsers import firefox_options, start

import postcond
from postcond.gates import Gate

ABSENCE = {"expect": [{"not": {"text": "Sign in"}}]}


def test_the_how_to(tab, order, site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "order.yaml").write_text(str(order | {"timeout": 5}))
    tab.target.get(f"{site.url}/orders/42")
    assert example("docs/selenium.md", "python").run(driver=tab.target)["step"].receipt.findings[1].kind == "heading"


def test_a_gate_refuses_and_then_verifies(tab, order, site):
    with Gate(tab.target, order) as gate:
        tab.target.get(f"{site.url}/orders/42")
        assert "login needed" in gate.claim().reason
        tab.page.find("button").click()
        site.wait_for("/orders/42", 2)
        assert gate.claim()
    assert (gate.record.outcome, len(gate.record.refused_claims)) == ("verified", 1)


def test_what_a_source_cannot_give_is_unresolved(tab, site):
    site.reply("/app.js", "0", type="text/javascript")
    tab.show("<script src=/app.js></script>")
    contract = {"loaded": {"url": "/app.js", "sha256": hashlib.sha256(b"0").hexdigest()}}
    assert tab.look(contract).verdict == {"chrome": "verified", "firefox": "unresolved"}[tab.target.name]


@pytest.mark.parametrize(
    "action",
    [
        "new WebSocket(`ws://${location.host}/used`)",
        "window.shared = new SharedWorker('/worker.js')",
        "navigator.serviceWorker.register('/worker.js')",
    ],
)
def test_what_firefox_does_not_report_is_a_gap(tab, site, action):
    site.reply("/worker.js", "fetch('/used')", type="text/javascript")
    tab.show(f"<button onclick=\"{action}; this.before('Saved ')\">Save</button>")
    with tab.watch({"text": "Saved"}, timeout=1) as step:
        tab.do("click", "button")
        site.wait_for("/used")
    assert step.receipt.verdict == {"chrome": "verified", "firefox": "unresolved"}[tab.target.name]


def test_a_screenshot_and_learning(tab):
    tab.show("<h1>Order 7</h1><p>Status: Paid</p>", "/orders/7")
    draft = postcond.learn_page(tab.target)
    assert "label: Status, value: Paid" in draft.text
    assert tab.look(draft.contract, screenshot=True).require().screenshot.startswith(b"\x89PNG")


def test_a_hung_page_and_a_closed_window_are_unresolved(tab):
    driver = tab.target
    tab.show("Sign in")
    with postcond.watch(driver, ABSENCE, timeout=0.5) as step:
        driver.execute_script("setTimeout(() => { for (const end = Date.now() + 3000; Date.now() < end;); }, 50)")
        time.sleep(0.2)
    assert "hung" in step.receipt.diagnosis.summary
    others = set(driver.window_handles) - {driver.current_window_handle}
    with postcond.watch(driver, ABSENCE) as step:
        driver.close()
    assert step.receipt.verdict == postcond.check(driver, ABSENCE).verdict == "unresolved"
    assert set(driver.window_handles) == others


def test_firefox_without_bidi_says_how_to_turn_it_on():
    with start(firefox_options(bidi=False)) as driver, pytest.raises(postcond.InputError, match="enable_bidi"):
        postcond.check(driver, ABSENCE)


def test_another_browser_gets_a_clear_error():
    driver = WebDriver.__new__(WebDriver)
    driver.caps = {"browserName": "Safari"}
    with pytest.raises(postcond.InputError, match="Chrome, Chromium, Edge and Firefox, and this is Safari"):
        postcond.check(driver, ABSENCE)
