"""The real Appium client, against a server that replays screens. No device is involved."""

import asyncio
import json

import pytest
import zstandard
from appium import webdriver
from appium.options.ios import XCUITestOptions
from selenium.webdriver import Remote
from selenium.webdriver.common.options import ArgOptions
from support.docs import example
from support.screens import PNG, android, error, iphone, replay, settings, view, words

import postcond
from postcond import aio
from postcond.gates import AsyncGate, Gate
from postcond.live import phone

ON, OFF = settings(True), settings(False)
WIFI_ON = {"expect": [{"element": {"role": "switch", "name": "Wi-Fi", "checked": True}}]}


@pytest.fixture
def screens():
    return [OFF]


@pytest.fixture
def driver(site, screens):
    replay(site, screens)
    return webdriver.Remote(site.url, options=XCUITestOptions())


def watched(driver, screens, after, contract=WIFI_ON, **options):
    with postcond.watch(driver, contract, **{"timeout": 0.3} | options) as step:
        screens[:] = after
    return step.receipt


def test_it_waits_until_the_contract_holds(driver, screens):
    receipt = watched(driver, screens, [OFF, OFF, ON], timeout=5)
    assert receipt.verdict == "verified"
    assert any("requests are not watched" in note for note in receipt.notes)


def test_a_switch_that_springs_back_fails(driver, screens):
    receipt = watched(driver, screens, [ON, OFF])
    assert (receipt.verdict, receipt.diagnosis.cause) == ("failed", "rolled_back")


def test_what_held_before_is_no_achievement(driver, screens):
    screens[:] = [ON]
    assert watched(driver, screens, [ON]).diagnosis.cause == "already_held"


def test_words_that_were_not_in_view_before_are_a_change(driver, screens):
    contract = {"expect": [{"text": "Connected"}]}
    assert watched(driver, screens, [settings(True, words("Connected", 200))], contract).verdict == "verified"


@pytest.mark.parametrize(("before", "is_noted"), [(OFF, True), (iphone(words("Home")), False)])
def test_the_receipt_says_when_the_look_before_saw_only_a_part(driver, screens, tmp_path, before, is_noted):
    screens[:] = [before]
    live = watched(driver, screens, [ON], keep=tmp_path)
    for receipt in (live, postcond.check_recording({"expect": [*WIFI_ON["expect"], {"text": "Wi-Fi"}]}, run=tmp_path)):
        assert receipt.verdict == "verified"
        assert any("look before the action did not see all" in note for note in receipt.notes) == is_noted


def test_a_row_that_becomes_the_title_is_a_change(driver, screens, tmp_path):
    screens[:] = [iphone(words("Settings"))]
    assert watched(driver, screens, [ON], {"expect": [{"heading": "Settings"}]}, keep=tmp_path).verdict == "verified"
    later = {"expect": [{"heading": "Settings"}, {"text": "Wi-Fi"}]}
    assert postcond.check_recording(later, run=tmp_path).verdict == "verified"


def test_abort_if_ends_the_wait(driver, screens):
    screens[:] = [iphone(words("Join"))]
    receipt = watched(driver, screens, [iphone(words("Oops"))], WIFI_ON | {"abort_if": [{"text": "Oops"}]}, timeout=30)
    assert (receipt.verdict, receipt.evidence.timing.looks) == ("failed", 3)


@pytest.mark.parametrize(
    ("screen", "cause"),
    [
        (error("invalid session id", "gone", 404), "the Appium session has ended"),
        (error("unknown error", "socket hang up\n at proxy.js"), "socket hang up"),
        ("<html><body>Wi-Fi</body></html>", "NATIVE_APP"),
        (ON[:-40], "cut short"),
        (None, "no page source"),
    ],
)
def test_an_outage_is_unresolved(driver, screens, screen, cause):
    receipt = watched(driver, screens, [screen])
    assert receipt.verdict == "unresolved"
    assert cause in receipt.diagnosis.summary


def test_a_silent_phone_is_unresolved(driver, screens, site, monkeypatch):
    monkeypatch.setattr(phone, "READ_SECONDS", 0.1)
    screens[:] = [lambda _: site.ending.wait(5)]
    assert "gave no answer" in postcond.check(driver, WIFI_ON, timeout=0).diagnosis.summary


def test_one_failed_read_is_tried_again(driver, screens):
    assert watched(driver, screens, [error("stale element reference", "moved", 404), ON]).verdict == "verified"


def test_the_driver_is_asked_for_the_app_when_the_source_lacks_it(driver, screens):
    screens[:] = [settings(True, app=None)]
    assert postcond.check(driver, {"expect": [{"app": "com.example.asked"}]}).verdict == "verified"


@pytest.mark.parametrize(
    "check",
    [
        {"url": "https://shop.test/"},
        {"title": "Settings"},
        {"status": 200},
        {"selector": "p"},
        {"row": {"where": {"A": "b"}}},
        {"clear_of": ["error"]},
        {"request": {"url": "https://shop.test/a"}},
        {"no_other_writes": True},
        {"cookie": {"name": "a"}},
        {"seen": {"text": "Gone"}},
        {"after_reload": {"text": "Wi-Fi"}},
        {"saved": ["Wi-Fi"]},
        {"http": {"url": "https://shop.test/a"}},
        {"painted": {"text": "Wi-Fi"}},
    ],
    ids=lambda check: next(iter(check)),
)
def test_what_a_phone_cannot_answer_is_unresolved(driver, screens, check):
    contract = {"site": "https://shop.test", "expect": [check]}
    assert watched(driver, screens, [ON], contract, timeout=0).findings[0].verdict == "unresolved"


def test_the_callers_own_evidence_counts(driver, screens):
    stored = []
    contract = {"expect": [{"supplied": {"name": "rows", "value": 1}}]}
    with postcond.watch(driver, contract, supply={"rows": lambda: len(stored)}) as step:
        stored.append("row")
    assert step.receipt.verdict == "verified"


def test_a_kept_run_is_masked_and_takes_a_later_contract(driver, screens, tmp_path):
    secret = "correct-horse-9"
    form = android(view("EditText", text=secret, hint="Password", password=True), view("TextView", text=f"Hi {secret}"))
    contract = {"expect": [{"field": {"label": "Password", "value": secret}}]}
    receipt = watched(driver, screens, [form], contract, keep=tmp_path, screenshot=True)
    assert (receipt.verdict, receipt.screenshot) == ("verified", PNG)
    kept = zstandard.ZstdDecompressor().stream_reader((tmp_path / "evidence.json.zst").read_bytes()).read().decode()
    assert secret not in kept + (tmp_path / "receipt.json").read_text() + str(receipt)
    assert len(list((tmp_path / "screenshots").iterdir())) == 2
    assert postcond.Receipt.load(tmp_path / "receipt.json").judge().verdict == "verified"
    later = {"expect": [{"app": "com.example.notes"}, {"element": {"role": "textbox", "name": "Password"}}]}
    assert postcond.check_recording(later, run=tmp_path).verdict == "verified"


def test_a_kept_run_gives_the_live_verdict_again(driver, screens, tmp_path):
    watched(driver, screens, [ON], keep=tmp_path)
    assert postcond.check_recording(WIFI_ON, run=tmp_path).verdict == "verified"


def test_values_are_compared_with_those_before_and_with_each_other(driver, screens):
    screens[:] = [iphone(words("Items: 2"))]
    count = {"field": {"label": "Items", "value": {"$changed_by": 1}}}
    added = {"field": {"label": "Added", "value": {"$capture": "item"}}}
    again = {"field": {"label": "Last", "value": {"$captured": "item"}}}
    after = iphone(words("Items: 3"), words("Added: Milk", 100), words("Last: Milk", 200))
    assert watched(driver, screens, [after], {"expect": [count, added, again]}).verdict == "verified"


def test_a_gate_refuses_a_false_claim(driver, screens, tmp_path):
    with Gate(driver, WIFI_ON, timeout=0.1, keep=tmp_path / "run", output=tmp_path / "runs.jsonl") as gate:
        assert gate.claim("done").refused
        gate.follow(driver)
        screens[:] = [ON]
        assert not gate.claim("done").refused
    assert (gate.record.outcome, len(gate.record.refused_claims)) == ("verified", 1)
    assert json.loads((tmp_path / "run/run.json").read_text())["claim"] == "success"


def test_a_gate_stops_early_and_lets_go_of_a_lost_phone(driver, screens):
    with Gate(driver, WIFI_ON, stop_early=True) as gate:
        assert not gate.step()
        screens[:] = [ON]
        assert gate.step()
    screens[:] = [OFF]
    with Gate(driver, WIFI_ON) as gate:
        screens[:] = [error("invalid session id", "gone", 404)]
        assert not gate.claim("done").refused
    assert (gate.record.outcome, gate.outage) == ("unresolved", "the Appium session has ended")


def test_with_no_contract_nothing_is_decided(driver):
    with postcond.observe(driver, task='Turn on "Wi-Fi"', writes=True) as run:
        run.answer = "done"
    assert run.receipt.verdict == "unresolved"


def test_the_async_forms(driver, screens):
    async def run():
        async with aio.watch(driver, WIFI_ON) as step, AsyncGate(driver, WIFI_ON) as gate:
            screens[:] = [ON]
            await gate.claim("done")
        return step.receipt, gate.receipt, await aio.check(driver, WIFI_ON)

    assert [receipt.verdict for receipt in asyncio.run(run())] == ["verified"] * 3


def test_seleniums_own_client_on_an_appium_server(site):
    replay(site, [ON])
    assert postcond.check(Remote(site.url, options=ArgOptions()), WIFI_ON).verdict == "verified"


def test_the_example_in_the_docs(driver, screens, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "wifi.yaml").write_text(example("docs/phones.md", "yaml", label="contract").code)
    screens[:] = [settings(wifi, app="com.apple.Preferences") for wifi in (False, True)]
    example("docs/phones.md", "python").run(driver=driver, agent=lambda _: None, postcond=postcond)
