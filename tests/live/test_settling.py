"""A long timeout here is one that must not be used up."""

import base64
import hashlib

import pytest

SAVED = {"text": "Saved"}
SAVE = "fetch('/save', {method: 'POST'})"


def page(action, start=""):
    script = f"{start}; async function act() {{ {action} }}"
    return f"<p id=note></p><ul id=list></ul><button onclick='act()'>Go</button><script>{script}</script>"


def settled_early(receipt, timeout):
    return receipt.require().evidence.timing.seconds < timeout


@pytest.mark.parametrize(("status", "verdict"), [(500, "failed"), (200, "verified")])
def test_a_message_that_is_taken_back_when_its_post_fails(every_tab, site, status, verdict):
    site.reply("POST /save", status=status, delay=0.3)
    every_tab.show(page(f"note.textContent = 'Saved'; if (!(await {SAVE}).ok) note.textContent = ''"))
    receipt = every_tab.clicking(SAVED, timeout=1)
    assert receipt.verdict == verdict
    if verdict == "failed":
        assert (receipt.diagnosis.cause, receipt.diagnosis.repeat) == ("rolled_back", "unsafe")


def test_with_no_hold_a_write_in_flight_is_not_waited_for(one_tab, site):
    site.reply("POST /save", delay=60)
    one_tab.show(page(f"note.textContent = 'Saved'; {SAVE}"))
    assert "judged at once" in str(one_tab.clicking(SAVED, hold=0).require())


def test_a_write_that_never_ends_is_unresolved(tab, site):
    site.reply("POST /save", delay=60)
    tab.show(page(f"note.textContent = 'Saved'; {SAVE}"))
    receipt = tab.clicking(SAVED, timeout=0.3)
    assert (receipt.verdict, receipt.diagnosis.cause) == ("unresolved", "still_loading")
    assert "a write is still in flight: POST" in str(receipt)


@pytest.mark.parametrize(("hold", "verdict"), [(0.01, "verified"), (3, "failed")])
def test_a_rollback_on_a_timer_alone_needs_a_longer_hold(one_tab, hold, verdict):
    one_tab.show(page("note.textContent = 'Saved'; setTimeout(() => note.textContent = '', 1500)"))
    assert one_tab.clicking(SAVED, hold=hold, timeout=0.1).verdict == verdict


def stream(handler):
    handler.send_response(200)
    handler.send_header("Content-Type", "text/event-stream")
    handler.end_headers()
    while not handler.server.ending.wait(0.05):
        handler.wfile.write(b"data: tick\n\n")


def socket(handler):
    key = handler.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
    accept = base64.b64encode(hashlib.sha1(key.encode()).digest())
    handler.wfile.write(b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n")
    handler.wfile.write(b"Sec-WebSocket-Accept: " + accept + b"\r\n\r\n")
    while not handler.server.ending.wait(0.05):
        handler.wfile.write(b"\x81\x04tick")


@pytest.mark.parametrize(
    "restless",
    [
        pytest.param("new EventSource('/stream').onmessage = () => list.title++", id="W1: an EventSource"),
        pytest.param("new WebSocket(`ws://${location.host}/socket`)", id="W1: a WebSocket"),
        pytest.param("fetch('/never')", id="W1: a long poll"),
        pytest.param("fetch('/stream')", id="a streamed fetch"),
        pytest.param("setInterval(() => navigator.sendBeacon('/slow', 'x'), 30)", id="W2: beacons"),
        pytest.param(
            "setInterval(() => fetch('OTHER/slow', {method: 'POST', mode: 'no-cors'}), 300)", id="W2: analytics"
        ),
        pytest.param("list.innerHTML = '<iframe src=OTHER/never></iframe>'", id="W2: a tracker frame"),
        pytest.param("setInterval(() => list.textContent = Date.now(), 5)", id="a clock"),
        pytest.param("list.animate({rotate: '1turn'}, {duration: 500, iterations: Infinity})", id="an animation"),
    ],
)
def test_what_never_rests_holds_nothing_back(one_tab, site, restless):
    site.route("/stream", stream), site.route("/socket", socket)
    site.reply("/never", delay=60), site.reply("/slow", delay=0.5)
    one_tab.show(page(f"{restless.replace('OTHER', site.other_url)}; note.textContent = 'Saved'"))
    assert settled_early(one_tab.clicking({"expect": [SAVED], "long_poll": 60}, timeout=20), 20)


def test_n1_a_heartbeat_from_before_the_action_is_no_write(tab, site):
    site.reply("POST /beat", status=500, delay=0.1)
    tab.show(page("note.textContent = 'Saved'", "setInterval(() => fetch('/beat', {method: 'POST'}), 200)"))
    site.wait_for("/beat", 5)
    assert settled_early(tab.clicking([SAVED, {"no_other_writes": True}], hold=0.5, timeout=20), 20)


def test_a_write_to_an_address_that_is_polled_with_get_is_still_a_write(one_tab, site):
    site.reply("GET /save", []), site.reply("POST /save", status=500)
    one_tab.show(page(f"note.textContent = 'Saved'; {SAVE}", "setInterval(() => fetch('/save'), 200)"))
    site.wait_for("/save", 4)
    assert one_tab.clicking(SAVED, timeout=0.5).verdict == "unresolved"


@pytest.mark.parametrize(("more", "verdict"), [([], "unresolved"), ([{"http": "/done"}], "verified")])
def test_n6_a_write_that_a_navigation_cut_off_may_have_failed(tab, site, more, verdict):
    site.reply("POST /save", delay=60), site.page("/done", "Saved")
    tab.show(page(f"{SAVE}; setTimeout(() => location = '/done', 50)"))
    receipt = tab.clicking({"expect": [SAVED, *more], "site": site.url}, timeout=5 if more else 1)
    assert (receipt.verdict, "cut off before its answer" in str(receipt)) == (verdict, not more)


@pytest.mark.parametrize(
    ("row", "delay", "options", "verdict"),
    [
        pytest.param("bad.csv", 0.3, {}, "failed", id="W3: the row arrives late"),
        pytest.param("good.csv", 0.3, {}, "verified", id="another row arrives"),
        pytest.param("bad.csv", 60, {}, "unresolved", id="W3: it never settles"),
        pytest.param("bad.csv", 60, {"long_poll": 0.2}, "verified", id="past the limit it is a long poll"),
    ],
)
def test_absence_waits_for_the_reads_of_the_step(tab, site, row, delay, options, verdict):
    site.reply("/files", row, delay=delay)
    tab.show(page("note.textContent = 'Saved'; list.textContent = await (await fetch('/files')).text()"))
    assert tab.clicking({"expect": [SAVED, {"not": {"text": "bad.csv"}}], **options}, timeout=1).verdict == verdict


def test_after_late_attachment_the_receipt_says_what_settled_means(tab):
    tab.show("Saved")
    assert tab.check(SAVED).require().notes == [
        "attached after the action, so settled means only loaded and holding for 0.1 s"
    ]
