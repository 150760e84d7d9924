import json
import zipfile

import pytest
from support import cli, shared

import postcond
from postcond.evidence import Evidence, absent
from postcond.receipt.stored import as_stored
from postcond.recorded import attachments
from postcond.recorded.events import as_lines
from postcond.recorded.har import read_har
from postcond.recorded.network import KeptParts

POST = {"method": "POST", "url": "/graphql"}


def verdicts(checks, **files):
    return [finding.verdict for finding in postcond.check_recording({"expect": checks}, **files).findings]


def har(status=200, **request):
    entry = {"request": {"method": "POST", "url": "https://a.test/graphql", **request}, "response": {"status": status}}
    return json.dumps({"log": {"version": "1.2", "entries": [entry]}}, indent=1)


def test_every_exporters_file_is_read():
    counts = {"chrome": 3, "chrome-post-bom": 1, "firefox": 14, "safari": 19, "charles": 1, "insomnia": 1}
    counts |= {"mitmproxy-form-post": 2, "mitmproxy-errors": 2, "mitmproxy-incomplete": 4, "playwright": 5}
    counts |= {"playwright-redirect": 3, "playwright-attached-body": 1}
    read = {path.stem: read_har(path, KeptParts()) for path in shared("har").glob("*.har")}
    networks = {name: as_stored(Evidence(network=network)).network for name, network in read.items()}
    assert {name: len(network.requests) for name, network in networks.items() if network.gap is None} == counts
    assert networks["chrome-post-bom"].requests[0].body.kind == "json"
    assert networks["playwright-attached-body"].requests[0].response.attached
    assert {request.status for request in networks["mitmproxy-incomplete"].requests} == {None}
    assert "form" in [request.body.kind for request in networks["mitmproxy-form-post"].requests]


def test_the_final_address_is_in_the_trace_only():
    checks = [
        {"url": "/orders/42/receipt"},
        {"request": {"method": "POST", "url": "/api/cart", "body": {"sku": "A1", "qty": 2}, "count": 1}},
        {"heading": "Order 42 confirmed"},
    ]
    trace, requests = shared("playwright-trace/trace.zip"), shared("playwright-trace/checkout.har")
    assert verdicts(checks, trace=trace) == verdicts(checks, trace=trace, har=requests) == ["verified"] * 3
    assert verdicts(checks, har=requests) == ["unresolved", "verified", "unresolved"]


def test_h1_a_body_that_was_not_recorded(tmp_path):
    (tmp_path / "a.har").write_text(har(bodySize=-1))
    with_body = {"request": POST | {"body": {"quantity": 2}}}
    checks = [with_body, {"not": with_body}, {"request": POST | {"status": 200}}]
    assert verdicts(checks, har=tmp_path / "a.har") == ["unresolved", "unresolved", "verified"]


@pytest.mark.parametrize("encoding", ["utf-8", pytest.param("utf-8-sig", id="H2"), "utf-16", "utf-16-be"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    text = har(postData={"mimeType": "application/json", "text": '{"item": "Café"}'})
    (tmp_path / "a.har").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    (tmp_path / "a.jsonl").write_bytes('\r\n{"event": "add", "item": "Café"}\r\n\r\n'.encode(encoding))
    checks = [
        {"request": POST | {"body": {"item": "Café"}}},
        {"event": {"name": "add", "where": {"item": "Café"}, "count": 1}},
    ]
    assert verdicts(checks, har=tmp_path / "a.har", events=tmp_path / "a.jsonl") == ["verified"] * 2


@pytest.mark.parametrize(
    ("name", "verdict"), [("b.json", "verified"), *((n, "unresolved") for n in ("../b.json", "link", "/"))]
)
def test_a_file_reference_stays_inside_the_run(tmp_path, name, verdict):
    (tmp_path / "run").mkdir()
    for folder in (tmp_path, tmp_path / "run"):
        (folder / "b.json").write_text('{"quantity": 2}')
    (tmp_path / "run" / "link").symlink_to(tmp_path / "b.json")
    (tmp_path / "run" / "a.har").write_text(har(postData={"_file": str(tmp_path / "b.json") if name == "/" else name}))
    assert verdicts([{"request": POST | {"body": {"quantity": 2}}}], har=tmp_path / "run" / "a.har") == [verdict]


@pytest.mark.parametrize("odd", [float("nan"), "cut \ud83d"], ids=["NaN", "half an emoji"])
def test_what_python_and_javascript_write_beyond_json(tmp_path, odd):
    body = {"item": "mug", "note": odd}
    (tmp_path / "a.har").write_text(har(postData={"mimeType": "application/json", "text": json.dumps(body)}, _note=odd))
    (tmp_path / "a.jsonl").write_text(json.dumps({"name": "add", "data": body}))
    checks = [
        check
        for item in ({"item": "mug"}, {"item": "pan"})
        for check in ({"request": POST | {"body": item}}, {"event": {"name": "add", "where": item}})
    ]
    assert verdicts(checks, har=tmp_path / "a.har", events=tmp_path / "a.jsonl") == ["verified"] * 2 + ["failed"] * 2


@pytest.mark.parametrize("odd", [float("nan"), float("-inf"), "cut \ud83d"], ids=["NaN", "infinity", "half an emoji"])
def test_a_mapped_har_and_a_trace_are_read_by_the_same_rules(tmp_path, monkeypatch, odd):
    monkeypatch.setattr("postcond.recorded.har._DECODED_AT_ONCE", 1)
    text = har(postData={"mimeType": "application/json", "text": '{"item": "NaN é"}'}, _note=odd)
    (tmp_path / "a.har").write_text(text)
    page = {"frameUrl": "https://a.test/", "isMainFrame": True, "html": odd}
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.trace", json.dumps({"type": "frame-snapshot", "snapshot": page}))
        archive.writestr("a.network", json.dumps({"snapshot": json.loads(text)["log"]["entries"][0]}))
    checks = [{"request": POST | {"body": {"item": item}}} for item in ("NaN é", "pan")]
    assert verdicts(checks, har=tmp_path / "a.har") == ["verified", "failed"]
    assert verdicts(checks, trace=tmp_path / "a.zip") == ["verified", "failed"]


def test_an_archive_is_read_within_its_limit(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("../../har.har", har() + " " * 5000)
    assert verdicts([{"request": POST}], har=tmp_path / "a.zip") == ["verified"]
    monkeypatch.setattr(attachments, "MAX_UNPACKED_BYTES", 4000)
    with pytest.raises(postcond.InputError, match="unpacks to more than"):
        verdicts([{"request": POST}], har=tmp_path / "a.zip")


@pytest.mark.parametrize(
    ("kind", "content", "cause"),
    [
        ("har", har()[:-30], "not whole JSON"),
        ("har", "{}", "not a HAR file"),
        ("har", "", "not whole JSON"),
        ("har", '{"log": {"pages": ' + "[" * 100_000, "not whole JSON"),
        ("trace", "text", "not a whole zip"),
        ("events", '{"what": "add"}', "--event-name"),
    ],
    ids=range(6),
)
def test_a_broken_file_is_named(tmp_path, kind, content, cause):
    (tmp_path / "broken").write_text(content)
    with pytest.raises(postcond.InputError, match=f"broken: .*{cause}"):
        verdicts([{"request": POST}], **{kind: tmp_path / "broken"})


def test_a_damaged_recording_proves_presence_and_never_absence(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"name": "add"}\n{"name": "rem')
    (tmp_path / "a.har").write_text(har().replace('"entries": [', '"entries": [{"request": 1},'))
    checks = [{"event": "add"}, {"request": POST}, {"not": {"event": "remove"}}, {"not": {"request": "/x"}}]
    assert (
        verdicts(checks, events=tmp_path / "a.jsonl", har=tmp_path / "a.har") == ["verified"] * 2 + ["unresolved"] * 2
    )


def test_a_kept_log_that_could_not_be_read_at_all_says_why_and_spoils_no_other_check(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(as_lines(absent("the collector is down")))
    checks = [{"answer": "hi"}, {"not": {"event": "remove"}}]
    receipt = postcond.check_recording({"expect": checks}, events=tmp_path / "a.jsonl", answer="hi")
    assert [finding.verdict for finding in receipt.findings] == ["verified", "unresolved"]
    assert "the collector is down" in str(receipt)


def test_the_command_combines_sources_and_maps_fields(tmp_path):
    (tmp_path / "c.yaml").write_text(
        "postcond: 1\nexpect:\n- event: {name: add, where: {n: 1}}\n- answer: {number: -7}\n- request: /graphql"
    )
    (tmp_path / "e.jsonl").write_text('{"meta": {"what": "add"}, "args": {"n": 1}}')
    (tmp_path / "a.har").write_text(har())
    sources = ["--events", "e.jsonl", "--event-name", "meta.what", "--event-payload", "args", "--har", "a.har"]
    assert cli("check", "c.yaml", *sources, cwd=tmp_path).returncode == 3
    assert cli("check", "c.yaml", *sources, "--answer", "-7", "-o", "r.json", cwd=tmp_path).returncode == 0
    assert cli("check", "--from-receipt", "r.json", cwd=tmp_path).returncode == 0
    assert (
        cli("check", "c.yaml", "--from-receipt", "r.json", "--answer", "7", "--junit", "j.xml", cwd=tmp_path).returncode
        == 1
    )
    assert 'failures="1"' in (tmp_path / "j.xml").read_text()


SHOP = """<form method=post action=/checkout enctype=multipart/form-data><input name=note value="Café & co"></form>
<button onclick="go()">Go</button><script>async function go() {
  await (await fetch("/cart?v=2", {method: "POST", body: '{"qty": 2}'})).json();
  await fetch("/coupon", {method: "POST", body: new URLSearchParams({off: 5})});
  document.forms[0].submit();
}</script>"""


def test_a_receipt_a_har_and_a_trace_of_one_run_give_the_same_findings(browser, site, tmp_path):
    site.reply("/cart", {"total": 25}, status=201), site.reply("/coupon", status=422)
    site.reply("/checkout", status=303, headers={"Location": site.page("/done", "Done")})
    cart, checkout = {"method": "POST", "url": "/cart"}, {"url": "/checkout", "body": {"note": "Café & co"}}
    checks = [
        {"request": cart | {"query": {"v": 2}, "body": {"qty": 2}, "response": {"total": 25}, "count": 1}},
        {"request": cart | {"body": {"qty": 3}}},
        {"request": {"url": "/coupon", "body": {"off": 5}}},
        {"in_order": [{"request": cart}, {"request": checkout}]},
        {"not": {"request": {"method": "DELETE"}}},
    ]
    contract = {"site": site.url, "expect": checks}
    with browser.new_context(record_har_path=tmp_path / "a.har") as context:
        context.tracing.start(snapshots=True)
        page = context.new_page()
        page.goto(site.page("/", SHOP))
        with postcond.watch(page, contract, timeout=0.3) as step:
            page.click("button")
            page.wait_for_url("**/done")
        context.tracing.stop(path=tmp_path / "trace.zip")
    step.receipt.save(tmp_path / "r.json")
    assert [f.verdict for f in step.receipt.findings] == [
        "verified",
        "failed",
        "failed",
        "verified",
        "verified",
        "unresolved",
    ]
    for kind, name in (("receipt", "r.json"), ("har", "a.har"), ("trace", "trace.zip")):
        assert postcond.check_recording(contract, **{kind: tmp_path / name}).findings == step.receipt.findings, kind
    assert (
        postcond.check_recording({"expect": [{"url": "/done"}]}, trace=tmp_path / "trace.zip").findings[0].verdict
        == "verified"
    )
