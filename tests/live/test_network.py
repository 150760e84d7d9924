import asyncio
import json

import pytest
from support.drivers import Tab

from postcond.live.backends.cdp.connection import FlatSession
from postcond.live.errors import Refused
from postcond.live.launch import launched
from postcond.live.watching import visit

ORDER = {"method": "POST", "url": "/api/orders"}


def button(script):
    return f"<p id=note></p><button onclick='act()'>Go</button><script>async function act() {{ {script} }}</script>"


def post(path="/api/orders", body="{qty: 2}"):
    return f"fetch('{path}', {{method: 'POST', body: JSON.stringify({body})}})"


def verdicts(receipt):
    return [finding.verdict for finding in receipt.findings]


def test_every_part_of_a_request_is_checked(every_tab, site):
    site.reply("POST /api/orders", {"state": "paid", "id": 7}, status=201)
    every_tab.show(button(post("/api/orders?v=2&x=1", "{qty: 2, gift: {wrap: true}}")))
    right = {"status": 201, "query": {"v": 2}, "body": {"qty": 2, "gift": {"wrap": True}}, "count": 1}
    wrong = {"status": 200, "query": {"v": 3}, "body": {"qty": "2"}, "count": 2, "response": {"state": "due"}}
    checks = [{**right, "response": {"state": "paid"}}, *({key: value} for key, value in wrong.items())]
    receipt = every_tab.clicking([{"request": ORDER | check} for check in checks], timeout=0.3)
    assert verdicts(receipt) == ["verified"] + ["failed"] * len(wrong)
    assert receipt.judge().findings == receipt.findings


@pytest.mark.parametrize("encoding", ["application/x-www-form-urlencoded", "multipart/form-data"])
def test_form_fields_compare_as_text_and_survive_the_navigation(tab, site, encoding):
    site.reply("POST /api/orders", status=303, headers={"Location": site.page("/done", "Done")})
    fields = (
        "<input name=qty value=2><input name=note value='Café & tea'><input name=to value=a><input name=to value=b>"
    )
    tab.show(f"<form method=post action=/api/orders enctype={encoding}>{fields}<button>Go</button></form>")
    body = {"qty": 2, "note": "Café & tea", "to": ["a", "b"]}
    receipt = tab.clicking([{"request": ORDER | {"body": body}}, {"not": {"request": ORDER | {"body": {"qty": 3}}}}])
    assert receipt.require().findings[0].observed.startswith(f"POST '{site.url}/api/orders' answered 303")


def test_a_response_is_read_although_the_page_leaves_at_once(tab, site):
    site.reply("POST /api/orders", {"state": "paid"})
    site.page("/done", "Done")
    tab.show(button(f"await (await {post()}).json(); location = '/done'"))
    assert tab.clicking([{"url": "/done"}, {"request": ORDER | {"response": {"state": "paid"}}}]).require()


def test_a_refused_request_is_no_success_but_it_was_sent(one_tab, site):
    site.reply("POST /api/orders", status=422)
    one_tab.show(button(post()))
    checks = [{"request": ORDER}, {"not": {"request": ORDER}}, {"request": ORDER | {"status": 422}}]
    assert verdicts(one_tab.clicking(checks, timeout=0.3)) == ["failed", "failed", "verified"]


def test_an_order_sent_twice_is_not_one_order(one_tab, site):
    site.reply("POST /api/orders", status=201)
    one_tab.show(button(f"await {post()}; {post()}"))
    receipt = one_tab.clicking({"request": ORDER | {"count": 1}}, timeout=0.3)
    assert (receipt.verdict, receipt.findings[0].observed[:10]) == ("failed", "2 requests")


@pytest.mark.parametrize(("paths", "verdict"), [(["/a", "/b"], "verified"), (["/b", "/a"], "failed")])
def test_in_order(one_tab, site, paths, verdict):
    site.reply("/a"), site.reply("/b")
    one_tab.show(button(f"await {post('/a')}; await {post('/b')}"))
    assert one_tab.clicking({"in_order": [{"request": path} for path in paths]}, timeout=0.3).verdict == verdict


@pytest.mark.parametrize(
    ("extra", "verdict"),
    [
        pytest.param("", "verified", id="nothing else"),
        pytest.param("fetch('/other')", "verified", id="a read"),
        pytest.param("navigator.sendBeacon('/other', 'x')", "verified", id="a beacon"),
        pytest.param(post("/metrics"), "verified", id="an ignored URL"),
        pytest.param("fetch('OTHER/other', {method: 'POST', mode: 'no-cors'})", "verified", id="another site"),
        pytest.param(post("/other", "{query: '{ me { id } }'}"), "verified", id="a GraphQL query"),
        pytest.param(post("/other", "{query: 'mutation { wipe }'}"), "failed", id="a GraphQL mutation"),
        pytest.param("fetch('/other', {method: 'DELETE'})", "failed", id="a delete"),
    ],
)
def test_no_other_write_went_out(one_tab, site, extra, verdict):
    site.reply("/api/orders"), site.reply("/other"), site.reply("/metrics")
    one_tab.show(button(f"{extra.replace('OTHER', site.other_url)}; {post()}"))
    contract = {"expect": [{"request": ORDER}, {"no_other_writes": True}], "ignore_requests": ["/metrics"]}
    with one_tab.watch(contract, timeout=0.4) as step:
        one_tab.do("click", "button")
    assert step.receipt.verdict == verdict, step.receipt


def worker_writes(tab, site, address):
    site.reply("/other"), site.reply("/worker.js", script := post(f"{site.url}/other"), type="text/javascript")
    tab.show(button(f"window.worker = new Worker({address.replace('SCRIPT', json.dumps(script))})"))
    with tab.watch({"expect": [{"no_other_writes": True}], "allow_already_held": True}, timeout=0.4) as step:
        tab.do("click", "button")
        site.wait_for("/other")
    return step.receipt.findings[0]


WORKERS = pytest.mark.parametrize("address", ["'/worker.js'", "URL.createObjectURL(new Blob([SCRIPT]))"])


@WORKERS
def test_a_workers_write_is_seen(one_tab, site, address):
    assert worker_writes(one_tab, site, address).verdict == "failed"


@WORKERS
def test_a_workers_write_is_always_seen_when_no_other_client_resumes_it(site, address):
    site.reply("/other"), site.reply("/worker.js", script := post(f"{site.url}/other"), type="text/javascript")
    start = f"window.worker = new Worker({address.replace('SCRIPT', json.dumps(script))})"
    contract = {"expect": [{"request": {"method": "POST", "url": "/other", "count": 1}}]}
    with launched() as browser:
        visit(browser.endpoint, site.page("/", f"<script>{start}</script>"), contract, timeout=30).require()


@WORKERS
def test_a_worker_that_cannot_be_watched_leaves_a_gap(page, site, monkeypatch, address):
    async def too_late(self, method, **params):
        raise Refused("too late")

    monkeypatch.setattr(FlatSession, "send", too_late)
    site.reply("/worker.js", "0", type="text/javascript")
    tab = Tab(page, site)
    tab.show(button(f"window.worker = new Worker({address.replace('SCRIPT', '0')})"))
    contract = {"expect": [{"no_other_writes": True}], "allow_already_held": True}
    with tab.watch(contract, timeout=0.4) as step, page.expect_worker():
        page.click("button")
    finding = step.receipt.findings[0]
    assert (finding.verdict, "a worker started" in finding.observed) == ("unresolved", True)


@WORKERS
@pytest.mark.parametrize("by_endpoint", [False, True])
def test_a_worker_that_playwright_resumes_first_is_seen(page, site, endpoint, monkeypatch, address, by_endpoint):
    send = FlatSession.send

    async def late(self, method, **params):
        if method == "Network.enable":
            await asyncio.sleep(0.3)
        return await send(self, method, **params)

    monkeypatch.setattr(FlatSession, "send", late)
    assert worker_writes(Tab(page, site, endpoint if by_endpoint else None), site, address).verdict == "failed"


def test_a_request_from_a_frame_of_another_site_is_seen(tab, site):
    site.reply("POST /api/orders", status=201)
    site.page("/pay", button(post()))
    tab.show(f"<iframe src='{site.other_url}/pay'></iframe>")
    with tab.watch({"request": ORDER | {"body": {"qty": 2}}}) as step:
        tab.call(tab.page.frames[1].click, "button")
    assert step.receipt.require()


def test_late_attachment_proves_neither_a_request_nor_its_absence(tab, site):
    site.reply("POST /api/orders", status=201)
    tab.show(f"<script>{post()}</script>")
    site.wait_for("/api/orders")
    receipt = tab.check([{"request": ORDER}, {"not": {"request": ORDER}}, {"no_other_writes": True}], timeout=0.1)
    assert verdicts(receipt) == ["unresolved"] * 3
    assert (receipt.diagnosis.cause, receipt.diagnosis.repeat) == ("evidence_missing", "unknown")
    assert "recording began after the action" in str(receipt)
