"""Values that a check takes from the page, and checks that refer to one from elsewhere."""

import json
from datetime import UTC, datetime, timedelta

import pytest

import postcond
from postcond.gates import Gate, RunRecord

TICKET = {"url": {"$pattern": r"/tickets/(?P<ticket>\d+)"}}


def total(value):
    return {"field": {"label": "Total", "value": value}}


def test_captures_are_in_the_receipt_and_the_record_with_the_time_of_day(page, site, tmp_path):
    site.reply("POST /save", {"id": 42, "token": "s3cr3t-t0ken-value"}), site.page("/tickets/42", "<p>Total: 1,775.00")
    save = "fetch('/save', {method: 'POST'}).then((r) => r.json()).then(() => location = '/tickets/42')"
    page.goto(site.page("/", f'<button onclick="{save}">Go</button>'))
    reply = {"id": {"$capture": "id"}, "token": {"$capture": "key"}}
    contract = {"expect": [TICKET, total({"$capture": "total"}), {"request": {"url": "/save", "response": reply}}]}
    with Gate(page, contract, output=tmp_path / "runs.jsonl") as gate:
        page.click("button")
        gate.claim()
    captured = {"ticket": "42", "total": "1,775.00", "id": 42}
    gate.receipt.require().save(tmp_path / "r.json")
    record = RunRecord.from_line((tmp_path / "runs.jsonl").read_bytes())
    assert postcond.Receipt.load(tmp_path / "r.json").captured == record.captured == captured
    assert json.loads(gate.receipt.to_json())["captured"] == captured
    assert "s3cr3t" not in gate.receipt.to_json()
    assert datetime.now(UTC) - gate.receipt.checked_at < timedelta(minutes=5)
    assert datetime.fromisoformat(record.checked_at) == gate.receipt.checked_at


def test_an_older_record_keeps_a_label_with_the_name_of_a_field():
    row = {"postcond": 1, "claim": "done", "claim_source": "none", "stop": "finished", "outcome": "failed"}
    row |= {"captured": "yes"}
    assert json.loads(RunRecord.from_line(json.dumps(row)).to_line()) == row


def test_a_password_is_never_captured(one_tab):
    one_tab.show("<label>Total <input type=password value=hunter2hunter2></label>")
    element = {"element": {"selector": "input", "value": {"$capture": "other"}}}
    receipt = one_tab.look([total({"$capture": "total"}), element, total("hunter2hunter2")])
    assert (receipt.captured, "hunter2" in receipt.to_json()) == ({}, False)


def test_what_a_page_labels_as_a_secret_is_not_captured(one_tab):
    one_tab.show("<dl><dt>API key<dd>lemontreehouse</dl>")
    receipt = one_tab.look({"field": {"label": "API key", "value": {"$capture": "it"}}}).require()
    assert (receipt.captured, "lemontree" in receipt.to_json()) == ({}, False)


def test_two_values_are_no_capture_but_a_named_group_changes_no_verdict(one_tab):
    one_tab.show("<h2>A 1</h2><h2>A 2</h2>")
    receipt = one_tab.look([{"heading": {"$capture": "name"}}, {"heading": {"$pattern": r"A (?P<n>\d)"}}])
    assert ([one.verdict for one in receipt.findings], receipt.captured) == (["unresolved", "verified"], {})


@pytest.mark.parametrize(("shown", "verdict"), [("42", "verified"), ("#42", "verified"), ("43", "failed")])
def test_a_check_refers_to_a_capture_wherever_that_stands(one_tab, shown, verdict):
    one_tab.show(f"<table><tr><th>No<th>State<tr><td>{shown}<td>New</table>", "/tickets/42")
    row = {"row": {"where": {"No": {"$captured": "ticket"}}, "has": {"State": "New"}}}
    receipt = one_tab.look([row, TICKET])
    assert (receipt.verdict, receipt.judge().verdict) == (verdict, verdict), receipt


def test_a_captured_value_stays_literal(one_tab):
    one_tab.show("<h1>/**</h1>", "/tickets/42")
    assert one_tab.look([{"heading": {"$capture": "path"}}, {"url": {"$captured": "path"}}]).verdict == "failed"


@pytest.mark.parametrize(
    ("answer", "verdict"), [("The total is €1,775.", "verified"), ("1776", "failed"), (None, "unresolved")]
)
def test_the_total_that_the_agent_reported_is_the_one_on_the_page(one_tab, answer, verdict):
    one_tab.show("<p lang=de>Total: 1.775,00 €")
    assert one_tab.look(total({"$answer": True}), answer=answer).verdict == verdict


def test_a_gate_does_not_give_the_total_away(page, site):
    page.goto(site.page("/", "<p>Total: 1775"))
    with Gate(page, {"expect": [total({"$answer": True})], "timeout": 0.1}) as gate:
        refusal = gate.claim("12")
        gate.claim("1775")
    assert (refusal.refused, "1775" in refusal.reason, gate.receipt.verdict) == (True, False, "verified")


ROWS = "<table id=t lang=de><tr><th>No<th>Sum<th>State<tr><td>A<td id=sum>1.000<td id=state>Open</table>"
ADD, PAY = "t.insertRow().innerHTML = '<td>B<td>2<td>Open';", "state.textContent = 'Paid';"
ONE_MORE = {"row": {"count": {"$changed_by": 1}}}
ONLY_PAID = {"row": {"where": {"No": "A"}, "has": {"State": "Paid", "Sum": {"$unchanged": True}}}}


@pytest.mark.parametrize(
    ("check", "action", "verdict"),
    [
        (ONE_MORE, ADD, "verified"),
        (ONE_MORE, ADD * 2, "failed"),
        (ONE_MORE, PAY, "failed"),
        ({"element": {"role": "row", "count": {"$changed_by": 1}}}, ADD, "verified"),
        (ONLY_PAID, PAY, "verified"),
        (ONLY_PAID, PAY + "sum.textContent = '0'", "failed"),
        ({"row": {"has": {"Sum": {"$unchanged": False}}}}, "sum.textContent = '1000'", "verified"),
        ({"row": {"has": {"Sum": {"$changed_by": -0.5}}}}, "sum.textContent = '999,50 €'", "verified"),
        ({"row": {"has": {"Sum": {"$unchanged": True}}}}, PAY, "unresolved"),
        ({"row": {"has": {"State": {"$unchanged": False}}}}, PAY, "verified"),
        ({"row": {"where": {"No": "B"}, "has": {"Sum": {"$unchanged": True}}}}, ADD, "unresolved"),
    ],
)
def test_a_check_refers_to_the_value_before_the_action(one_tab, check, action, verdict):
    one_tab.show(ROWS)
    with one_tab.watch(check, timeout=0.1) as step:
        one_tab.do("evaluate", action)
    assert (step.receipt.verdict, step.receipt.judge().verdict) == (verdict, verdict), step.receipt


def test_a_check_after_the_fact_has_no_value_before(one_tab):
    one_tab.show(ROWS)
    assert [one.verdict for one in one_tab.look([ONE_MORE, {"not": ONE_MORE}]).findings] == ["unresolved"] * 2


@pytest.mark.parametrize(
    ("checks", "says"),
    [
        ([TICKET, total({"$captured": "tiket"})], "no check captures 'tiket'; there is 'ticket'"),
        ([{"not": total({"$capture": "a"})}], "under `not`"),
        ([{"cookie": {"name": "id", "value": {"$capture": "a"}}}], "nothing can be captured"),
        ([total({"$capture": "a b"})], "a name of letters"),
        ([total({"$money": "5 €"})], "12.50 EUR"),
    ],
)
def test_a_mistake_is_named_on_loading(checks, says):
    with pytest.raises(postcond.ContractError, match=says):
        postcond.load({"expect": checks})


def test_a_validation_error_outranks_the_route_and_leads_the_reason(page, site):
    error = "<p role=alert style='color: #c00; background: #fee'>Summe ist ungültig</p>"
    page.goto(site.page("/new", f"{error}<label>Summe <input></label>"))
    with Gate(page, {"expect": [{"url": "/done"}, {"clear_of": ["error"]}], "timeout": 0.1}) as gate:
        reason = gate.claim().reason
    assert gate.receipt.diagnosis.cause == "validation_error"
    assert reason.index("Summe ist ungültig") < reason.index("/done")


def test_a_capture_outlasts_the_masking_of_its_check(one_tab, site):
    site.reply("POST /join", {"id": 4711})
    join = "fetch('/join', {method: 'POST', body: new URLSearchParams({password: 'hunter2hunter2'})})"
    one_tab.show(f'<button onclick="{join}">Go</button>')
    joined = {"url": "/join", "body": {"password": "hunter2hunter2"}, "response": {"id": {"$capture": "id"}}}
    assert one_tab.clicking({"request": joined}).require().captured == {"id": 4711}


def test_a_column_called_key_is_no_secret(one_tab):
    one_tab.show("<table><tr><th>Key<th>Ticket<tr><td>OPS-7<td>Printer</table>")
    receipt = one_tab.look({"row": {"where": {"Key": "OPS-7"}, "has": {"Ticket": {"$capture": "ticket"}}}}).require()
    assert (receipt.captured, "masked" in str(receipt)) == ({"ticket": "Printer"}, False)
