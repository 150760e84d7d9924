"""What the pages say."""

import gzip
import json
import re
import shutil
from urllib.parse import parse_qsl, urlsplit

import pytest
from msgspec.structs import replace
from support import ROOT, cli, shared
from support.docs import example
from support.ledger import edit, press
from support.screens import settings
from support.viewing import Viewer, write_runs

import postcond
from postcond.audit.places import GivenPaths
from postcond.recorded.kept import read_evidence, write_run
from postcond.viewer.run_files import read_run_files


def test_every_count_in_the_audit_leads_to_that_many_runs(viewer):
    counts = {link for link in viewer.page(by="model").links if link[0].isdecimal()}
    assert len(counts) > 40
    assert {(str(viewer.count(address)), address) for _, address in counts} == counts


def test_the_figures_are_those_of_the_audit_command(viewer, folder):
    total = json.loads(cli("audit", folder, "--json").stdout)["total"]
    names = ["runs", "verified", "failed", "unresolved", "over_claims", "under_claims", "said_done", "unknown_claims"]
    assert {name: viewer.count(f"runs?is={name}") for name in names} == {name: total[name] for name in names}
    assert viewer.printed["runs"] == total["runs"] == 182


def test_no_link_of_any_page_is_dead(viewer):
    starts = ["", "runs", "checks", "label", "run?id=bad", "pair?id=bad&id=good", "label?sample=2&seed=1&n=3"]
    addresses = {address for start in starts for _, address in viewer.page(start).links if address[0] != "#"}
    # One of each shape is enough.
    shapes = {(urlsplit(one).path, *dict(parse_qsl(urlsplit(one).query))): one for one in sorted(addresses)}
    assert len(shapes) > 15
    assert [one for one in shapes.values() if viewer.ask(one.removeprefix("./")).status not in (200, 303)] == []


def test_the_addresses_in_the_docs(viewer):
    addresses = re.findall(r"^\| `(\w*\?\S+)` \|", (ROOT / "docs/viewer.md").read_text("utf-8"), re.M)
    assert [viewer.ask(one).status for one in addresses] == [200, 200, 200, 303]


@pytest.mark.parametrize(
    ("query", "runs"),
    [
        ("f.model=small&f.task=refund&is=failed", 20),
        ("f.model=(none)", 2),
        ("f.model=nobody", 0),
        ("q=GR%C3%96%C3%9FE+large", 3),
        ("q=100%25+it's_done", 6),
        ("q=oops+checkout", 20),
        ("q=mark+re-17", 2),
    ],
)
def test_filters_and_search(viewer, query, runs):
    assert viewer.count(f"runs?{query}") == runs


def test_the_list_is_sorted_by_number_and_a_run_knows_its_neighbours_in_it(viewer):
    first, second, *_ = (to for _, to in viewer.page("runs?f.task=search&sort=-seconds").links if to.startswith("run?"))
    page = viewer.page(first)
    assert "145.0 s" in page.text
    assert "1 of 60" in page.text
    assert [to for words, to in page.links if words.startswith("Next")] == [second]


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("run?id=nothing", 404, "there is no run 'nothing'"),
        ("picture?id=bad&n=99", 404, "no such picture"),
        ("runs?is=lucky", 400, "there is no kind of run 'lucky'"),
        ("runs?f.colour=red", 400, "there is no field 'colour'"),
        ("runs?sort=colour", 400, "there is no field 'colour'"),
        ("?by=colour", 400, "there is no field 'colour'"),
        ("runs?page=two", 400, "page is a whole number"),
        ("pair?id=bad", 400, "choose two runs"),
    ],
)
def test_a_wrong_address_says_what_is_wrong(viewer, address, status, words):
    reply = viewer.ask(address)
    assert reply.status == status
    assert words in reply.text


def test_a_kept_run_tells_its_story_in_order(viewer):
    story = [
        *("over-claim", "Mark RE-17 as Paid.", "It really is paid.", "refused claim of success", "It is paid."),
        *("row RE-17 has Status 'Open'", "page /invoices/17", "Status: chose 'Paid'", "wrote POST /invoices/17"),
        *("accepted", "message Saved.", "end failed", "Requests", "Other runs of this task"),
    ]
    assert re.search(".*".join(map(re.escape, story)), viewer.page("run", id="bad").text)


def test_a_redesigned_site_is_told_from_a_worse_agent(viewer):
    page = viewer.page("checks")
    checkout, refund, search, _ = re.split(r"\w+: failed in ", page.text)[1:]
    assert checkout.startswith("20 of 60")
    assert "points to the site Since 2026-03-21" in checkout
    assert "points to the agent Since 2026-03-11 00:00 it fails more for small," in refund
    assert search.startswith("6 of 58")
    assert "no clear rise It first failed on 2026-03-05" in search
    assert [viewer.count(to) for words, to in page.links if words.startswith("failed in")] == [20, 20, 6, 1]
    assert "site or agent It fails more since 2026-03-21" in viewer.page("checks?f.model=large").text


@pytest.mark.long
def test_loose_recordings_tables_and_another_tools_rows(site, browser, tmp_path):
    site.page("/", "<form method=post action=/in><input type=password name=password><button>Go</button></form>")
    site.reply("/in", "No", status=403)
    with browser.new_context(record_har_path=tmp_path / "sign-in.har") as context:
        page = context.new_page()
        page.goto(site.url)
        page.fill("input", "hunter2-hunter2")
        press(page, "button")
    (tmp_path / "phone.xml").write_text(settings(wifi=True))
    (tmp_path / "t.csv").write_text("Results\r\n\r\nTask;Claim;Outcome\r\nbook;failure;failed\r\n", "utf-8-sig")
    reading = {"reader": "small", "claim": "success", "claim_quote": "all set"}
    odd = {"findings": [1, {"kind": 2}], "refused_claims": "many", "seconds": "slow", "answer": {"total": [1]}}
    write_runs(tmp_path / "o.jsonl", [{"run": "odd", "outcome": "failed", "reading": reading} | odd])
    with Viewer(tmp_path, "--count-admitted") as viewer:
        har = viewer.page("run", id="sign-in")
        assert "wrote POST /in" in har.text
        assert "403" in har.text
        assert "hunter2" not in har.markup
        assert "Settings Wi-Fi on" in viewer.page("run", id="phone").text
        assert "book failed over-claim" in viewer.page("run", id=f"{tmp_path / 't.csv'}:4").text
        assert "claim success by the reader, from “all set”" in viewer.page("run", id="odd").text
        assert "No check has failed" not in viewer.page("checks").text


@pytest.mark.long
def test_every_real_phone_screen_is_drawn():
    screens = sorted(shared("appium-page-source").glob("*.xml"))
    with Viewer(*screens) as viewer:
        assert [
            one.stem for one in screens if "from its element tree" not in viewer.page("run", id=one.stem).text
        ] == []


@pytest.mark.long
@pytest.mark.parametrize("has_screencast", [False, True])
def test_a_graded_trace_has_its_pages_and_its_mark(browser, ledger, tmp_path, has_screencast):
    ledger.reset(fault="keeps the old value")
    with browser.new_context() as context:
        context.tracing.start(snapshots=True, screenshots=has_screencast)
        page = context.new_page()
        page.goto(f"{ledger.url}/invoices")
        edit(page)
        page.hover("h1")
        context.tracing.stop(path=tmp_path / "runs/pay/1/trace.zip")
    paid = {"row": {"where": {"Invoice": "RE-17"}, "has": {"Status": "Paid"}}}
    task = {"postcond": 1, "id": "pay", "prompt": "Pay.", "contract": {"expect": [paid]}}
    (tmp_path / "pay.yaml").write_text(json.dumps(task))
    cli("grade", "pay.yaml", "runs", "-o", "runs.jsonl", cwd=tmp_path)
    with Viewer(*example("docs/viewer.md", "sh").code.split()[2:], cwd=tmp_path) as viewer:
        run = viewer.page("run", id="pay/1")
        assert viewer.printed["runs"] == 1
        assert "wrote POST /invoices/17" in run.text
        assert run.markup.count('<g class="mark">') == 1
        kinds = [viewer.page(to).headers["content-type"] for _, to in run.links if to.startswith("picture")]
        assert (kinds[0], kinds[-1]) == ("image/jpeg" if has_screencast else "image/png", "image/png")


def test_the_gaps_of_a_runs_evidence_are_shown(folder, tmp_path):
    shutil.copytree(folder / "good", tmp_path / "good")
    seen = read_evidence(tmp_path / "good/evidence.json.zst")
    titles = {"network": "Requests", "moments": "Earlier pages", "survey": "The last page", "console": "Console"}
    seen = replace(seen, **{name: getattr(seen, name).with_gap(f"<{name}> was cut") for name in titles})
    receipt = postcond.Receipt.load(tmp_path / "good/receipt.json")
    write_run(tmp_path / "good", receipt.contract, receipt, seen, [])
    with Viewer(tmp_path) as viewer:
        text = viewer.page("run", id="good").text
    assert [name for name, title in titles.items() if f"{title} may be incomplete: <{name}> was cut" not in text] == []


def test_a_whole_run_shows_no_gap_in_its_requests(viewer):
    assert "Requests may be incomplete" not in viewer.page("run", id="good").text


def test_the_packed_files_of_a_run_are_found(tmp_path):
    entry = {"request": {"method": "POST", "url": "https://shop.test/pay"}, "response": {"status": 200}}
    for name, content in {"network.har": {"log": {"entries": [entry]}}, "events.jsonl": {"name": "paid"}}.items():
        (tmp_path / f"{name}.gz").write_bytes(gzip.compress(json.dumps(content).encode()))
    files = read_run_files(tmp_path, GivenPaths([tmp_path]))
    assert [one.url for one in files.evidence.network.so_far.requests] == ["https://shop.test/pay"]
    assert ([one.name for one in files.events], files.problems) == (["paid"], [])


@pytest.mark.long
def test_the_runs_of_the_arena(tmp_path):
    agent = ["--agent", "postcond.arena.agents:trusting", "--task", "market-pan+*", "--fault", "dropped_write"]
    cli("run", "arena", *agent, "--keep", "runs", "-o", "runs.jsonl", cwd=tmp_path)
    with Viewer(tmp_path) as viewer:
        text = viewer.page("run", id="market-pan+dropped_write/1").text
    for words in ("over-claim", "Put the cast iron pan", "drawn from its survey", "were saved.", "The site's events"):
        assert words in text
