"""`abort_if` is watched for during the action too."""

import time

import pytest

import postcond

DECLINED = {"text": "Card declined"}
POST = "await (await fetch('/pay', {method: 'POST'})).text()"
FLASH = "box.innerHTML = ERROR; await pause(400); box.innerHTML = ''"


def shop(action, error="Card declined", start=""):
    script = f"const ERROR = `{error}`, pause = ms => new Promise(done => setTimeout(done, ms));"
    script += f"async function act() {{ {action}; note.textContent = 'Paid'; fetch('/over') }}"
    return f"<p id=note></p><div id=box>{start}</div><button onclick='act()'>Pay</button><script>{script}</script>"


def paying(tab, abort_if=DECLINED):
    """The driver gets no call while the page shows its error and takes it back."""
    with tab.watch({"expect": [{"text": "Paid"}], "abort_if": [abort_if]}, timeout=1) as step:
        tab.do("click", "button")
        tab.site.wait_for("/over")
    return step.receipt


@pytest.mark.parametrize(
    ("action", "status", "verdict"),
    [
        pytest.param(FLASH, 200, "failed", id="it came and went"),
        pytest.param(f"{POST}; {FLASH}", 200, "failed", id="a write was accepted before it"),
        pytest.param(f"{FLASH}; {POST}", 200, "verified", id="a write was accepted after it"),
        pytest.param(f"{FLASH}; {POST}", 402, "failed", id="a write was refused after it"),
    ],
)
def test_n14_an_error_during_the_action_stands_unless_a_later_write_is_accepted(tab, site, action, status, verdict):
    site.reply("POST /pay", status=status)
    tab.show(shop(action))
    receipt = paying(tab)
    assert receipt.verdict == receipt.judge().verdict == verdict, receipt
    assert ("'Card declined' during the action" in str(receipt)) == (verdict == "failed")


@pytest.mark.parametrize(
    ("abort_if", "error", "verdict"),
    [
        pytest.param(DECLINED, "<p hidden>Card declined</p>", "verified", id="hidden"),
        pytest.param(DECLINED, "Card accepted", "verified", id="other words"),
        pytest.param(DECLINED, "<iframe srcdoc='Card declined'></iframe>", "unresolved", id="in a frame"),
        pytest.param(
            {"text": {"$pattern": r"(?P<why>\w+) declined"}}, "Überweisung declined", "failed", id="a pattern"
        ),
        pytest.param({"element": {"role": "alert"}}, "<p role=alert>No</p>", "failed", id="an element"),
        pytest.param({"selector": ".error"}, "<p class=error>No</p>", "failed", id="a selector"),
        pytest.param({"not": {"text": "Pay"}}, "Busy", "verified", id="an absence that never was"),
    ],
)
def test_it_is_judged_as_it_would_be_at_the_end(one_tab, abort_if, error, verdict):
    one_tab.show(shop(FLASH, error))
    assert paying(one_tab, abort_if).verdict == verdict


@pytest.mark.parametrize(
    ("action", "verdict"),
    [
        pytest.param("await pause(200); box.innerHTML = ''", "verified", id="it only goes"),
        pytest.param(f"box.innerHTML = ''; await pause(400); {FLASH}", "failed", id="it goes and comes back"),
    ],
)
def test_an_error_from_before_the_action_is_not_of_the_action(one_tab, action, verdict):
    one_tab.show(shop(action, start="Card declined"))
    assert paying(one_tab).verdict == verdict


@pytest.mark.parametrize("abort_if", [DECLINED, {"url": "/declined"}])
def test_an_error_page_that_the_tab_passes_through_is_kept(tab, site, abort_if):
    site.page("/declined", "Card declined<script>setTimeout(() => location = '/paid', 400)</script>")
    site.page("/paid", "Paid<script>fetch('/over')</script>")
    tab.show("<button onclick=\"location = '/declined'\">Pay</button>")
    assert paying(tab, abort_if).verdict == "failed"


def test_a_secret_in_what_was_shown_is_masked(one_tab):
    one_tab.show(shop(FLASH, "<p role=alert>Card declined for hunter-two-2</p>") + "<input type=password>")
    one_tab.do("fill", "input", "hunter-two-2")
    receipt = paying(one_tab)
    assert (receipt.verdict, "hunter-two" in receipt.to_json()) == ("failed", False)


def test_the_page_is_watched_only_for_what_may_come_and_go_and_only_during_the_step(page, site):
    def script_seconds():
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(one["value"] for one in metrics if one["name"] == "ScriptDuration")

    page.goto(site.page("/", "<p id=note>Paid</p>"))
    contract = {"expect": [{"selector": "#note"}], "allow_already_held": True}
    for more, is_watched in (({}, False), ({"abort_if": [DECLINED]}, True)):
        with postcond.watch(page, contract | more) as step:
            pass
        assert (step.receipt.evidence.moments is not None) == is_watched
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")
    page.evaluate("note.append('!')")
    time.sleep(0.05)
    spent = script_seconds()
    time.sleep(0.5)
    assert script_seconds() == spent
