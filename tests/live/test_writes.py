"""Writes in a real browser, followed to their ends. The page says "Saved" at once."""

import time

import pytest

from postcond.gates import Gate
from postcond.live import traffic

SAVED, ALONE = {"text": "Saved"}, {"no_other_writes": True}
SAVE = {"request": {"method": "POST", "url": "/save"}}
POST = "fetch('/save', {method: 'POST', body: '{}'})"


def app(action, start=""):
    script = f"{start}; async function act() {{ note.textContent = 'Saved'; {action} }}"
    return f"<p id=note></p><ul id=list></ul><button onclick='act()'>Go</button><script>{script}</script>"


def verdicts(receipt):
    return [finding.verdict for finding in receipt.findings]


def test_n1_clicks_at_a_steady_pace_are_no_heartbeat(one_tab, site):
    site.reply("GET /save", []), site.reply("POST /save", status=500)
    one_tab.show(app(POST, "fetch('/save').then((reply) => reply.text())"))
    with one_tab.watch([SAVED, ALONE], timeout=0.3) as step:
        for _ in range(3):
            time.sleep(0.35)
            one_tab.do("click", "button")
    assert (verdicts(step.receipt), step.receipt.diagnosis.repeat) == (["verified", "failed", "unresolved"], "unsafe")


def test_an_autosave_that_begins_to_fail_is_no_heartbeat(one_tab, site):
    site.route("POST /save", lambda handler: handler.answer("", 500 if handler.body else 200))
    save = "setInterval(() => fetch('/save', {method: 'POST', body: note.textContent}), 150)"
    one_tab.show(app("", save))
    site.wait_for("/save", 5)
    assert one_tab.clicking(SAVED, hold=0.5, timeout=0.6).verdict == "unresolved"


@pytest.mark.parametrize(("reply", "verdict"), [({"success": False}, "failed"), ({"id": 7, "errors": []}, "verified")])
@pytest.mark.parametrize(
    "then", ["", ".then((reply) => reply.text())"], ids=["ignored by the page", "read by the page"]
)
def test_n5_a_refusal_inside_a_200(tab, site, reply, verdict, then):
    site.reply("POST /save", reply)
    tab.show(app(POST + then))
    receipt = tab.clicking([SAVED, SAVE], timeout=0.3 if verdict == "failed" else 5)
    assert (receipt.verdict, "the reply says no" in str(receipt)) == (verdict, verdict == "failed")


@pytest.mark.parametrize(
    ("status", "location", "verdict", "cause"),
    [
        (302, "/kirjaudu", "failed", "login_needed"),
        (301, "/moved", "failed", "other"),
        (307, "OTHER/broken", "failed", "server_error"),
        (308, "/v2/save", "verified", None),
        (303, "/notes/7", "verified", None),
    ],
)
def test_n3_n4_a_redirect_is_followed_to_its_last_hop(one_tab, site, status, location, verdict, cause):
    site.reply("POST /save", status=status, headers={"Location": location.replace("OTHER", site.other_url)})
    site.page("/kirjaudu", "<form><input name=tunnus><input type=password></form>"), site.reply("/notes/7", {"id": 7})
    site.reply("/moved", status=405), site.reply("/v2/save", status=201)
    site.reply("/broken", status=500, headers={"Access-Control-Allow-Origin": "*"})
    one_tab.show(app(POST))
    once = {"request": SAVE["request"] | {"count": 1}}
    receipt = one_tab.clicking([SAVED, once, ALONE], timeout=0.4 if cause else 5)
    assert (receipt.verdict, receipt.diagnosis and receipt.diagnosis.cause) == (verdict, cause)


@pytest.mark.parametrize(("onward", "verdict"), [("/login?next=/notes", "failed"), ("/notes/7", "verified")])
def test_a_header_that_sends_the_script_on_to_a_login_page_is_a_refusal(one_tab, site, onward, verdict):
    site.reply("POST /save", status=204, headers={"HX-Redirect": onward})
    one_tab.show(app(POST))
    assert one_tab.clicking([SAVED, SAVE], timeout=0.3 if verdict == "failed" else 5).verdict == verdict


def test_a_form_that_came_back_with_an_error_and_was_corrected_is_one_write(one_tab, site):
    form = "<form method=post action=/save>ERROR<input name=title><button>Go</button></form>"

    def save(handler):
        if handler.body == b"title=":
            handler.answer(
                form.replace("ERROR", "<p class=errorlist>Pakollinen</p>"), 200, {"Content-Type": "text/html"}
            )
        else:
            handler.answer("", 303, {"Location": "/done"})

    site.route("POST /save", save), site.page("/done", "Saved")
    one_tab.show(form.replace("ERROR", ""))
    with one_tab.watch([SAVED, {"request": {"url": "/save", "body": {"title": "Milk"}, "count": 1}}, ALONE]) as step:
        one_tab.do("click", "button")
        site.wait_for("/save")
        time.sleep(0.3)
        one_tab.do("fill", "input", "Milk")
        one_tab.do("click", "button")
    assert "made good by a later write" in str(step.receipt.require())


@pytest.mark.parametrize(("fulfils", "verdict"), [(True, "unresolved"), (False, "verified")])
def test_n10_an_answer_that_the_driver_made_up_is_not_the_servers(one_tab, site, fulfils, verdict):
    site.reply("POST /save", status=201)
    one_tab.call(
        one_tab.page.route, "**/save", lambda route: route.fulfill(status=201) if fulfils else route.continue_()
    )
    one_tab.show(app(POST))
    assert one_tab.clicking(SAVE, timeout=0.3 if fulfils else 5).verdict == verdict


@pytest.mark.parametrize(("answer", "verdict"), [('{"error": "No"}', "failed"), ('{"ok": true}', "verified")])
def test_n9_a_socket_message_holds_the_verdict_until_it_is_answered(tab, site, answer, verdict):
    def late(text, send):
        send("pong") if text == "ping" else (send("tick"), time.sleep(0.8), send(answer))

    start = f"""socket = new WebSocket('{site.websocket("/live", late)}');
        socket.onopen = () => setInterval(() => socket.send('ping'), 50);
        socket.onmessage = ({{data}}) => data.includes('error') && (note.textContent = '')"""
    tab.show(app("socket.send('delete 7')", start))
    site.wait_for("/live")
    time.sleep(0.1)
    receipt = tab.clicking([SAVED, {"socket": "delete 7"}, ALONE], timeout=1.2 if verdict == "failed" else 5)
    assert receipt.verdict == verdict, receipt


@pytest.mark.parametrize(("name", "verdict"), [("bad.csv", "failed"), ("good.csv", "verified")])
def test_n19_the_fourth_load_of_a_list_is_still_waited_for(one_tab, site, name, verdict):
    delays = iter([0, 0, 0, 0.5])
    site.route("/files", lambda handler: (time.sleep(next(delays)), handler.answer(name)))
    one_tab.show(app("list.textContent = '...'; list.textContent = await (await fetch('/files')).text()"))
    with one_tab.watch([SAVED, {"not": {"text": "bad.csv"}}], timeout=1 if verdict == "failed" else 5) as step:
        for number in range(1, 5):
            one_tab.do("click", "button")
            site.wait_for("/files", number)
    assert step.receipt.verdict == verdict


def test_a_script_that_is_loaded_in_order_to_write_is_waited_for(one_tab, site):
    site.reply("/save.js", POST, type="text/javascript", delay=0.4), site.reply("POST /save", status=500)
    one_tab.show(app("import('/save.js')"))
    assert one_tab.clicking(SAVED, timeout=1).verdict == "unresolved"


@pytest.mark.parametrize(("status", "verdict"), [(500, "unresolved"), (201, "verified")])
def test_n35_a_long_run_forgets_reads_and_keeps_its_writes(page, site, monkeypatch, status, verdict):
    monkeypatch.setattr(traffic, "MOST_READS", 20)
    site.reply("/pixel"), site.reply("POST /save", status=status)
    reads = "for (let n = 0; n < 30; n++) await (await fetch('/pixel')).text();"
    page.goto(site.page("/", app(f"{reads} await {POST}; {reads} list.textContent = 'Over'")))
    with Gate(page, {"expect": [{"text": "Over"}], "timeout": 0.3}, refusals=0) as gate:
        page.click("button")
        page.wait_for_selector("text=Over")
        gate.claim()
    network = gate.receipt.evidence.network
    assert (gate.receipt.verdict, len(network.requests) <= 22, "only the latest" in network.reads_gap) == (
        verdict,
        True,
        True,
    )


@pytest.mark.parametrize(("text", "verdict"), [("Card declined", "unresolved"), ("Thank you", "verified")])
def test_n13_abort_if_under_a_cookie_bar_is_neither_there_nor_gone(one_tab, text, verdict):
    bar = "position: fixed; inset: auto 0 0; height: 80px; background: white"
    one_tab.show(f"Saved<p style='position: fixed; bottom: 10px'>{text}</p><div style='{bar}'>Cookies</div>")
    assert one_tab.look({"expect": [SAVED], "abort_if": [{"text": "Card declined"}]}).verdict == verdict


def test_n13_abort_if_on_a_request_needs_the_action_watched(one_tab):
    one_tab.show(app(""))
    contract = {"expect": [SAVED], "abort_if": [{"request": "/refund"}]}
    assert [one_tab.clicking(contract).verdict, one_tab.look(contract).verdict] == ["verified", "unresolved"]
