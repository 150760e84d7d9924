"""Signals from outside the DOM."""

import hashlib
import sqlite3

import pytest

import postcond


def verdicts(receipt):
    return [finding.verdict for finding in receipt.findings]


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_cookies_and_storage_are_checked_and_their_values_are_not_kept(tab):
    script = """<script>localStorage.user = '{"plan": "gold-plan"}'; sessionStorage.step = 'third-step'</script>"""
    tab.show(script, headers={"Set-Cookie": "sid=chocolate; HttpOnly"})
    right = [
        {"cookie": {"name": "sid", "value": "chocolate", "http_only": True}},
        {"storage": {"key": "user", "value": {"plan": "gold-plan"}}},
        {"storage": {"key": "step", "area": "session", "value": "third-step"}},
    ]
    wrong = [
        {"cookie": {"name": "sid", "value": "oatmeal"}},
        {"cookie": "token"},
        {"storage": {"key": "step", "area": "local"}},
    ]
    receipt = tab.look(right + wrong)
    assert verdicts(receipt) == verdicts(receipt.judge()) == ["verified"] * 3 + ["failed"] * 3
    assert not [word for word in ("chocolate", "oatmeal", "gold-plan", "third-step") if word in receipt.to_json()]


def test_a_receipt_holds_no_password_or_token(tab, site):
    site.reply("POST /session", status=303, headers={"Location": "/home?access_token=s3cr3tT0ken&tab=1"})
    site.page("/home", "<h1>Home</h1><p>Your password is hunter-two-2</p>")
    tab.show("<form method=post action=/session><input type=password name=word><button>Go</button></form>")
    tab.do("fill", "input", "hunter-two-2")
    receipt = tab.clicking([{"request": {"url": "/session", "body": {"word": "x"}}}, {"url": "/"}], timeout=0.2)
    assert "tab=1" in receipt.to_json()
    assert not [word for word in ("hunter-two-2", "s3cr3tT0ken") if word in receipt.to_json() + str(receipt)]


@pytest.mark.parametrize(("content", "verdict"), [("a,b\n", "verified"), ("x,y\n", "failed")])
def test_a_download_by_name_size_and_hash(one_tab, site, content, verdict):
    site.reply("/file", content, headers={"Content-Disposition": "attachment; filename=report.csv"})
    one_tab.show("<a href=/file>Export</a>")
    wanted = {"download": {"name": "report.csv", "size": 4, "sha256": sha256("a,b\n")}}
    assert one_tab.clicking(wanted, "a", timeout=1.5).verdict == verdict


def test_a_download_that_has_not_finished_is_unresolved(tab, site):
    def stall(handler):
        handler.answer("x" * 4096, 200, {"Content-Length": 99999, "Content-Disposition": "attachment; filename=a.zip"})
        site.ending.wait()

    site.route("/file", stall)
    tab.show("<a href=/file>Export</a>")
    receipt = tab.clicking({"download": "a.zip"}, "a", timeout=1)
    assert (receipt.verdict, "(running" in receipt.findings[0].observed) == ("unresolved", True)


def test_f3_the_target_opens_in_a_new_tab(tab, site):
    site.page("/invoice", "<title>Invoice</title>")
    tab.show("<a href=/invoice target=_blank>Open</a>")
    assert tab.clicking({"tab": {"url": "/invoice", "title": "Invoice", "new": True}}, "a").require()
    tied = tab.clicking({"url": "/invoice"}, "a", timeout=0.7)
    assert (tied.verdict, tied.notes[-1]) == ("failed", f"another tab is open: '{site.url}/invoice'")


def test_the_console_of_the_step_only(tab):
    tab.show("<script>console.error('old')</script><button onclick=\"console.warn('low', 3); missing()\">Go</button>")
    checks = [
        {"console": {"text": "low 3", "level": "warning"}},
        {"console": {"level": "error", "text": {"$contains": "missing is not defined"}}},
        {"console": "old"},
    ]
    assert verdicts(tab.clicking(checks, timeout=0.2)) == ["verified", "verified", "failed"]


def test_deployed_served_and_loaded_are_told_apart(tab, site):
    old, new = "window.build = 1", "window.build = 2"
    site.reply("/app.js", old, type="text/javascript", headers={"Cache-Control": "max-age=600"})
    tab.show("<script src=/app.js></script><a href=/next>Next</a>")
    assert tab.look({"loaded": {"url": "/app.js", "from": "network", "sha256": sha256(old)}}).require()
    site.reply("/app.js", new, type="text/javascript")
    site.page("/next", "<script src=/app.js></script>")
    checks = [
        {"http": {"url": "/app.js", "sha256": sha256(new)}},
        {"loaded": {"url": "/app.js", "from": "cache"}},
        {"loaded": {"url": "/app.js", "sha256": sha256(new)}},
    ]
    receipt = tab.clicking({"site": site.url, "expect": checks}, "a", timeout=0.5)
    assert (verdicts(receipt), receipt.diagnosis.cause) == (["verified", "verified", "failed"], "stale")


def test_a_document_from_a_service_worker(tab, site):
    reply = "new Response('<h1>Offline copy</h1>', {headers: {'Content-Type': 'text/html'}})"
    site.reply("/sw.js", f"onfetch = event => event.respondWith({reply})", type="text/javascript")
    tab.show("<script>navigator.serviceWorker.register('/sw.js')</script>")
    checks = [{"loaded": {"from": "network"}}, {"loaded": {"from": "service_worker"}}]
    assert verdicts(tab.look(checks)) == ["verified", "failed"]
    tab.do("evaluate", "navigator.serviceWorker.ready.then(() => {})")
    tab.do("reload")
    assert verdicts(tab.look(checks)) == ["failed", "verified"]


@pytest.mark.parametrize(("state", "verdict"), [("paid", "verified"), ("due", "failed")])
def test_g6_a_read_back_has_the_login_and_leaves_the_tab_alone(tab, site, state, verdict):
    site.reply("/api/order", {"state": state}, headers={"Set-Cookie": "sid=changed"})
    tab.show("<input>", headers={"Set-Cookie": "sid=abc; HttpOnly"})
    tab.do("fill", "input", "half a form")
    checks = [{"http": {"url": "/api/order", "response": {"state": "paid"}}}]
    assert tab.look({"site": site.url, "expect": checks}).verdict == verdict
    assert {one.headers["Cookie"] for one in site.received if one.path == "/api/order"} == {"sid=abc"}
    assert (tab.page.url, tab.do("input_value", "input")) == (f"{site.url}/", "half a form")
    assert tab.look({"cookie": {"name": "sid", "value": "abc"}})


def test_a_read_back_goes_only_where_it_is_allowed(one_tab, site):
    site.reply("/moved", status=302, headers={"Location": f"{site.other_url}/there"})
    site.reply("/there", {"ok": True})
    one_tab.show("")
    for url in ("/moved", f"{site.other_url}/there"):
        contract = {"site": site.url, "expect": [{"http": {"url": url, "response": {"ok": True}}}]}
        site.received.clear()
        assert one_tab.look(contract).verdict == "unresolved"
        assert "/there" not in [one.path for one in site.received]
        assert one_tab.look(contract, allow_origins=[site.other_url]).require()
    assert one_tab.look({"http": "/there"}).verdict == "unresolved"


@pytest.mark.parametrize(("status", "verdict"), [(404, "verified"), (200, "failed"), (503, "unresolved")])
def test_an_outage_does_not_prove_that_a_record_is_gone(one_tab, site, status, verdict):
    site.reply("/api/order", status=status)
    one_tab.show("")
    assert one_tab.look({"site": site.url, "expect": [{"not": {"http": "/api/order"}}]}).verdict == verdict


def test_the_callers_own_function_runs_on_the_callers_thread(one_tab):
    database = sqlite3.connect(":memory:")
    one_tab.show("")
    supply = {"orders": lambda: database.execute("select 2").fetchone()[0], "broken": lambda: database.execute("?")}
    checks = [{"supplied": {"name": name, "value": 2}} for name in ("orders", "broken", "absent")]
    receipt = one_tab.look([*checks, {"supplied": {"name": "orders", "value": 3}}], supply=supply)
    database.close()
    assert verdicts(receipt) == ["verified", "unresolved", "unresolved", "failed"]


@pytest.mark.parametrize(
    ("html", "verdict"),
    [
        pytest.param("<p>Saved</p>", "verified", id="black on white"),
        pytest.param("<p style='color: #fff; background: #047'>Saved</p>", "verified", id="white on blue"),
        pytest.param("<p style='color: #fdfdfd'>Saved</p>", "failed", id="white on white"),
        pytest.param(
            "<p>Saved</p><canvas id=c style='position: fixed; inset: 0; pointer-events: none'></canvas>"
            "<script>c.getContext('2d').fillRect(0, 0, 300, 150)</script>",
            "failed",
            id="under a canvas that takes no clicks",
        ),
        pytest.param("<p style='margin-top: 3000px'>Saved</p>", "unresolved", id="scrolled out of view"),
    ],
)
def test_painted(one_tab, html, verdict):
    one_tab.show(html)
    assert one_tab.look({"painted": "Saved"}).verdict == verdict


def test_a_region_matches_its_baseline_apart_from_masks(tab, tmp_path):
    def show(colour, time):
        tab.show(f"<main style='width: 300px; background: {colour}'>Chart<br><time style='display:block'>{time}</time>")

    picture = {"baseline": str(tmp_path / "chart.png"), "element": {"role": "main"}}
    masked = {"looks_like": picture | {"masks": [{"selector": "time"}]}}
    show("gold", "10:15")
    assert tab.look(masked).verdict == tab.look(masked, save_baselines=True).verdict == "unresolved"
    show("gold", "23:48")
    checks = [masked, {"looks_like": picture}, {"looks_like": picture | {"tolerance": 0.2}}]
    assert verdicts(tab.look(checks)) == ["verified", "failed", "verified"]
    show("teal", "10:15")
    assert tab.look(masked).verdict == "failed"


def test_a_logged_object_is_read_or_known_to_be_cut(page, site):
    page.goto(site.page("/", "<p>Ready"))
    absent = {"expect": [{"not": {"console": {"$contains": "boom"}}}], "allow_already_held": True}
    verdicts = []
    for logged in ("{error: 'boom'}", "{error: {text: 'boom'}}", "{error: 'none'}"):
        with postcond.watch(page, absent, timeout=0.2) as step:
            page.evaluate(f"console.error({logged})")
        verdicts.append(step.receipt.verdict)
    assert verdicts == ["failed", "unresolved", "verified"]
