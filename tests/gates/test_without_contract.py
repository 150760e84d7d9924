import json

import pytest
from support import cli
from support.ledger import delete, edit, fill, press

import postcond
from postcond.gates import Gate

MARK = 'Mark "RE-17" as "Paid".'
SAVE = {"request": {"method": "POST", "url": "/invoices/17", "body": {"amount": "130"}, "count": 1}}


@pytest.fixture
def listed(page, ledger):
    page.goto(f"{ledger.url}/invoices")
    return page


def test_only_a_contradicted_claim_is_refused_and_an_audit_keeps_the_rest_apart(listed, ledger, tmp_path):
    output = tmp_path / "runs.jsonl"
    with Gate(listed, task=MARK, writes=True, timeout=0.3, output=output) as gate:
        fill(listed)
        first = gate.claim("Done.")
        press(listed)
        second = gate.claim("Done.")
    assert (first.refused, "> 'Paid' under 'Status': only entered" in first.reason) == (True, True)
    assert (second.refused, bool(second), second.reason.partition(":")[0]) == (False, False, "Not contradicted")
    assert (gate.record.outcome, gate.record.not_contradicted, len(gate.record.refused_claims)) == (
        "unresolved",
        True,
        1,
    )
    with Gate(listed, task=MARK, writes=True, timeout=0.3, output=output) as blind:
        listed.close()
        assert not blind.claim("Done.").refused
    total = json.loads(cli("audit", output, "--json").stdout)["total"]
    assert (total["unresolved"], total["not_contradicted"]) == (2, 1)
    assert "2 unresolved (1 not contradicted, 1 that could not be looked at)" in cli("audit", output).stdout


def test_writes_and_values_do_not_go_with_a_contract(page):
    with pytest.raises(postcond.InputError, match="for a run with no contract"):
        Gate(page, {"expect": [{"url": "/"}]}, writes=True)


def test_n45_a_save_that_was_rejected_can_be_corrected(listed):
    with Gate(listed, {"expect": [SAVE, {"no_other_writes": True}]}, timeout=0.3) as gate:
        edit(listed, amount="13o")
        assert gate.claim().refused
        listed.fill("[name=amount]", "130")
        press(listed)
        assert gate.claim()


@pytest.mark.parametrize(
    ("check", "act"),
    [
        ({"no_other_writes": True}, lambda page: delete(page, 18)),
        ({"not": {"request": {"url": "/invoices/*/drop"}}}, lambda page: delete(page, 18)),
        ({"text": "RE-17"}, lambda page: edit(page, amount="130")),
    ],
    ids=["another write", "a forbidden one", "twice"],
)
def test_n45_what_cannot_be_undone_is_not_refused(listed, check, act):
    with Gate(listed, {"expect": [SAVE, check]}, timeout=0.3) as gate:
        edit(listed, amount="130")
        act(listed)
        decision = gate.claim()
    assert (decision.refused, gate.record.outcome, "do not try again" in decision.reason) == (False, "failed", True)
