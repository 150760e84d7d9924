"""One run, recorded by a real Playwright as a HAR file and as a trace, gives each write the fate that it had live."""

import json

import pytest
from support.drivers import free_port
from support.site import Site

import postcond

WORKER = """oninstall = () => skipWaiting(); onactivate = (event) => event.waitUntil(clients.claim());
onfetch = (event) => event.respondWith(
  event.request.url.endsWith("/kept") ? new Response("{}", {status: 202}) : fetch(event.request))"""
ACTIONS = """async (nowhere) => {
  const post = (url, more) => fetch(url, {method: "POST", body: "{}", ...more}).then((r) => r.text()).catch(() => 0);
  for (const url of ["/yes", "/no", "/moved", "/expired", "/mocked", nowhere]) await post(url);
  await post("/slow", {method: "DELETE", signal: AbortSignal.timeout(100)});
  const socket = new WebSocket(`ws://${location.host}/live`);
  socket.onopen = () => socket.send('{"id": 1, "type": "delete"}');
  await new Promise((resolve) => socket.onmessage = resolve);
  navigator.serviceWorker.register("/sw.js");
  await new Promise((resolve) => navigator.serviceWorker.oncontrollerchange = resolve);
  await post("/kept"), await post("/through");
}"""
VERDICTS = {
    "yes": "verified",
    "no": "failed",
    "moved": "verified",
    "expired": "failed",
    "mocked": "unresolved",
    "nowhere": "failed",
    "slow": "failed",
    "kept": "unresolved",
    "through": "verified",
}
CONTRACT = {
    "expect": [
        *({"request": {"url": f"/{path}", "count": 1}} for path in VERDICTS),
        {"not": {"request": {"method": "DELETE"}}},
        {"request": "/drivers-own"},
        {"socket": {"sent": {"type": "delete"}, "count": 1}},
        {"no_other_writes": True},
    ]
}
EXPECTED = [*VERDICTS.values(), "failed", "failed", "verified", "verified"]


@pytest.fixture(scope="module")
def run(browser, tmp_path_factory):
    folder, site = tmp_path_factory.mktemp("run"), Site()
    site.reply("/yes", {"id": 7}), site.reply("/no", {"success": False}), site.reply("/through", {"id": 8})
    site.reply("/moved", status=308, headers={"Location": "/v2"}), site.reply("/v2", status=201)
    site.reply("/expired", status=302, headers={"Location": site.page("/login", "Sign in")})
    site.reply("/slow", delay=5), site.reply("/drivers-own"), site.reply("/sw.js", WORKER, type="text/javascript")
    site.websocket("/live", lambda text, send: send('{"id": 1}'))
    with browser.new_context(record_har_path=folder / "run.har") as context:
        context.tracing.start(snapshots=True)
        page = context.new_page()
        page.route("**/mocked", lambda route: route.fulfill(status=201))
        page.goto(site.page("/", ""))
        with postcond.watch(page, CONTRACT, timeout=0.2) as step:
            page.evaluate(ACTIONS, f"http://127.0.0.1:{free_port()}/nowhere")
            context.request.post(f"{site.url}/drivers-own")
        context.tracing.stop_chunk(path=folder / "first.zip")
        context.tracing.start_chunk()
        context.tracing.stop_chunk(path=folder / "idle.zip")
        context.tracing.start_chunk()
        page.evaluate("1")
        context.tracing.stop_chunk(path=folder / "second.zip")
    site.close()
    return folder, step.receipt


def verdicts(receipt):
    return [finding.verdict for finding in receipt.findings[: len(receipt.contract.expect)]]


def test_live(run):
    assert verdicts(run[1]) == EXPECTED, run[1]


@pytest.mark.parametrize(("kind", "name"), [("har", "run.har"), ("trace", "first.zip")])
def test_n10_n15_n16_recorded(run, kind, name):
    receipt = postcond.check_recording(CONTRACT, **{kind: run[0] / name})
    assert verdicts(receipt) == EXPECTED, receipt


@pytest.mark.parametrize("name", ["idle.zip", "second.zip"])
def test_n15_a_later_chunk_of_a_trace_did_not_do_what_the_first_did(run, name):
    receipt = postcond.check_recording({"expect": [{"request": "/yes"}]}, trace=run[0] / name)
    assert (receipt.verdict, receipt.diagnosis.repeat) == ("failed", "unknown")


def har_of(tmp_path, **entry):
    reply = {"status": 200, "content": {"mimeType": "application/json", "text": "{}"}}
    page = {"request": {"method": "GET", "url": "https://a.test/"}, "response": reply, "_resourceType": "document"}
    write = {"request": {"method": "POST", "url": "https://a.test/save"}, "response": reply} | entry
    (tmp_path / "a.har").write_text(json.dumps({"log": {"entries": [page, write]}}))
    return tmp_path / "a.har"


@pytest.mark.parametrize(
    ("entry", "plain", "with_status"),
    [
        pytest.param({}, "verified", "verified", id="a plain write"),
        pytest.param({"_apiRequest": True}, "failed", "failed", id="the test's own"),
        pytest.param(
            {"response": {"status": 200, "_fetchedViaServiceWorker": True}},
            "unresolved",
            "unresolved",
            id="Chrome's mark",
        ),
        pytest.param(
            {"response": {"status": 200, "content": {"mimeType": "application/json"}}},
            "unresolved",
            "verified",
            id="no reply",
        ),
        pytest.param(
            {"response": {"status": 204, "headers": [{"name": "HX-Redirect", "value": "/login"}]}},
            "failed",
            "failed",
            id="sent on to a login page",
        ),
    ],
)
def test_the_marks_of_exporters(tmp_path, entry, plain, with_status):
    har = har_of(tmp_path, **entry)
    checks = [{"request": "/save"}, {"request": {"url": "/save", "status": 200}}]
    assert [postcond.check_recording({"expect": [check]}, har=har).verdict for check in checks] == [plain, with_status]


@pytest.mark.parametrize("options", [{"record_har_content": "omit"}, {"record_har_mode": "minimal"}])
def test_a_form_that_was_redirected_is_accepted_in_a_har_that_leaves_things_out(browser, site, tmp_path, options):
    site.reply("POST /save", status=303, headers={"Location": site.page("/done", "Saved")})
    with browser.new_context(record_har_path=tmp_path / "a.har", **options) as context:
        page = context.new_page()
        page.goto(site.page("/", "<form method=post action=/save><button>Save</button></form>"))
        page.click("button"), page.wait_for_url("**/done"), page.wait_for_load_state("networkidle")
    assert postcond.check_recording({"expect": [{"request": "/save"}]}, har=tmp_path / "a.har").verdict == "verified"


def test_a_shared_worker_that_playwright_did_not_follow_is_a_gap(browser, site, tmp_path):
    site.reply("/shared.js", "fetch('/wipe', {method: 'POST'})", type="text/javascript"), site.reply("/wipe")
    with browser.new_context(record_har_path=tmp_path / "a.har") as context:
        context.new_page().goto(site.page("/", "<script>worker = new SharedWorker('/shared.js')</script>"))
        site.wait_for("/wipe")
    assert (
        postcond.check_recording({"expect": [{"no_other_writes": True}]}, har=tmp_path / "a.har").verdict
        == "unresolved"
    )


@pytest.mark.parametrize(
    ("answer", "verdict"), [('2\x1e431[{"ok":true}]', "verified"), ('19:431[{"error":"No"}]', "unresolved")]
)
def test_socket_io_by_polling(browser, site, tmp_path, answer, verdict):
    site.reply("/io/", answer, type="text/plain")
    emit = """async () => {
      const url = "/io/?EIO=4&transport=polling&sid=a";
      for (const body of ["40", '421["add",7]']) await fetch(url, {method: "POST", body}).then((r) => r.text());
      await fetch(url).then((r) => r.text());
    }"""
    contract = {"expect": [{"socket": {"sent": ["add", 7], "count": 1}}, {"no_other_writes": True}]}
    with browser.new_context(record_har_path=tmp_path / "run.har") as context:
        page = context.new_page()
        page.goto(site.page("/", ""))
        with postcond.watch(page, contract, timeout=1) as step:
            page.evaluate(emit)
    recorded = postcond.check_recording(contract, har=tmp_path / "run.har")
    assert (step.receipt.verdict, recorded.verdict) == (verdict, verdict)
