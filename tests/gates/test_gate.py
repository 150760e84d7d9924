import asyncio
import json
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.shop import open_shop

from postcond import InputError, ModelFaultError
from postcond.gates import AsyncGate, Gate
from postcond.live.launch import launched
from postcond.runs.record import RunRecord


class Blocking:
    """An AsyncGate with the methods of a Gate."""

    def __init__(self, gate, loop):
        self.gate, self.loop = gate, loop

    def __getattr__(self, name):
        found = getattr(self.gate, name)
        return (lambda *given, **named: self.loop.run(found, *given, **named)) if callable(found) else found


@contextmanager
def gated(tab, contract, **options):
    if not tab.loop:
        with Gate(tab.target, contract, **tab.options, **options) as gate:
            yield gate
        return
    gate = Blocking(AsyncGate(tab.target, contract, **tab.options, **options), tab.loop)
    gate.__getattr__("__aenter__")()
    try:
        yield gate
    finally:
        gate.__getattr__("__aexit__")(None, None, None)


def facts(record):
    return record.claim, record.stop, record.outcome, len(record.refused_claims)


def sign_in(page, site):
    page.goto(f"{site.url}/login")
    page.click("button")
    page.wait_for_url("**/orders/42")


@pytest.fixture
def order(site):
    return open_shop(site)


def test_a_claim_on_the_login_page_is_refused_and_the_next_one_verified(every_tab, site, order, tmp_path):
    with gated(every_tab, order, output=tmp_path / "runs.jsonl", model="script") as gate:
        every_tab.do("goto", f"{site.url}/orders/42")
        gate.step()
        first = gate.claim("Here it is")
        every_tab.do("click", "button")
        every_tab.do("wait_for_url", "**/orders/42")
        gate.step()
        second = gate.claim("Now it is")
    assert (first.refused, bool(first), second.refused, bool(second)) == (True, False, False, True)
    assert "Likely cause: login needed." in first.reason
    assert facts(gate.record) == ("success", "finished", "verified", 1)
    assert RunRecord.from_line((tmp_path / "runs.jsonl").read_bytes()) == gate.record
    [refusal] = gate.record.refused_claims
    assert (refusal.outcome, refusal.reason, refusal.answer, refusal.step) == ("failed", first.reason, "Here it is", 1)
    assert (gate.record.task, gate.record.model, gate.record.steps) == ("order shown", "script", 2)


def test_a_spent_budget_lets_the_agent_stop_and_never_verifies(page, site, order):
    with Gate(page, order, refusals=2, timeout=0) as gate:
        page.goto(f"{site.url}/orders/42")
        assert [gate.claim().refused for _ in range(3)] == [True, True, False]
        sign_in(page, site)
    assert facts(gate.record) == ("success", "finished", "failed", 2)
    assert not gate


@pytest.mark.parametrize(("gets_there", "outcome"), [(False, "failed"), (True, "verified")])
def test_an_admitted_failure_is_let_through_and_still_checked(page, site, order, gets_there, outcome):
    with Gate(page, order) as gate:
        if gets_there:
            sign_in(page, site)
        decision = gate.claim("I could not", success=False)
    assert (decision.refused, bool(decision)) == (False, False)
    assert facts(gate.record) == ("failure", "finished", outcome, 0)


def test_a_success_that_nobody_claimed_is_found(page, site, order):
    with Gate(page, order) as gate:
        sign_in(page, site)
        gate.end("step_cap")
    assert facts(gate.record) == ("none", "step_cap", "verified", 0)


def test_a_write_still_under_way_at_the_step_cap_is_waited_for(page, site):
    site.reply("POST /save", delay=0.5)
    page.goto(site.page("/", "<button onclick=\"fetch('/save', {method: 'POST'}).then(() => this.after('Saved'))\">"))
    with Gate(page, {"expect": [{"text": "Saved"}]}, timeout=20) as gate:
        page.click("button")
        site.wait_for("/save")
    assert facts(gate.record) == ("none", "unknown", "verified", 0)


def test_work_undone_after_a_verified_claim_is_not_verified(page, site, order):
    with Gate(page, order) as gate:
        sign_in(page, site)
        assert gate.claim()
        page.goto(site.url)
    assert gate.record.outcome == "failed"


@pytest.mark.parametrize(
    ("error", "stop"), [(KeyError, "error"), (TimeoutError, "timeout"), (KeyboardInterrupt, "cancelled")]
)
def test_an_exception_goes_on_its_way_and_the_run_is_recorded(page, order, tmp_path, error, stop):
    with pytest.raises(error), Gate(page, order, output=tmp_path / "runs.jsonl"):
        raise error
    assert facts(RunRecord.from_line((tmp_path / "runs.jsonl").read_bytes())) == ("none", stop, "failed", 0)


def test_a_lost_browser_ends_the_run_unresolved(order):
    with launched() as browser, Gate(browser.endpoint, order, timeout=10) as gate:
        browser.process.kill()
        browser.process.wait()
        decision = gate.claim()
    assert not decision.refused
    assert facts(gate.record) == ("success", "finished", "unresolved", 0)
    assert gate.record.reason == "the connection to the browser was lost"


def test_after_an_error_of_its_own_nothing_is_verified(page, site, order, monkeypatch, caplog):
    with Gate(page, order) as gate:
        sign_in(page, site)
        with monkeypatch.context() as patched:
            patched.setattr("postcond.live.step.judge", lambda *_: 1 / 0)
            assert not gate.claim().refused
        assert not gate.claim()
    assert gate.record.outcome == "unresolved"
    assert gate.record.reason == "the gate failed: ZeroDivisionError: 'division by zero'"
    assert "ZeroDivisionError" in caplog.text


def test_a_goal_that_held_from_the_start_is_unresolved_and_not_sent_back(page, site, order):
    sign_in(page, site)
    with Gate(page, order) as gate:
        assert not gate.claim().refused
    assert facts(gate.record) == ("success", "finished", "unresolved", 0)


def test_stop_early_says_when_the_goal_holds(page, site, order):
    with Gate(page, order, stop_early=True) as gate:
        page.goto(site.url)
        assert not gate.step()
        sign_in(page, site)
        assert gate.step()
    assert facts(gate.record) == ("none", "cancelled", "verified", 0)


def test_the_answer_is_checked_and_never_given_away(page):
    contract = {"expect": [{"any": [{"answer": "Lisbon"}, {"answer": "Lisboa"}]}, {"answer": {"$pattern": "Lis.*"}}]}
    with Gate(page, contract, timeout=0) as gate:
        silent, wrong, right = gate.claim(), gate.claim("Porto"), gate.claim("Lisbon")
    assert (silent.refused, wrong.refused, bool(right)) == (True, True, True)
    assert "Lis" not in silent.reason + wrong.reason
    assert (gate.record.outcome, gate.record.answer) == ("verified", "Lisbon")


def test_an_answer_may_be_data(page):
    with Gate(page, {"expect": [{"answer": {"json": {"total": 3}}}]}, timeout=0) as gate:
        assert gate.claim({"total": 3})
    assert json.loads(gate.record.to_line())["answer"] == {"total": 3}


def test_an_empty_list_can_be_the_right_answer_but_silence_cannot(page):
    with Gate(page, {"expect": [{"answer": []}]}, timeout=0) as gate:
        assert gate.claim("").refused
        assert gate.claim([])


def test_it_follows_the_agent_to_a_new_tab_and_keeps_the_first_tabs_requests(page, site, order):
    order["expect"].append({"request": {"method": "POST", "url": "/login"}})
    with Gate(page, order) as gate:
        sign_in(page, site)
        page.goto(site.url)
        other = page.context.new_page()
        other.goto(f"{site.url}/orders/42")
        assert "not this newer one" in gate.claim().reason
        gate.follow(other)
        page.close()
        assert gate.claim()


def test_a_tab_that_was_joined_late_proves_no_absence(page, site, order):
    order["expect"].append({"not": {"request": {"method": "POST", "url": "/login"}}})
    other = page.context.new_page()
    with Gate(page, order) as gate:
        sign_in(other, site)
        gate.follow(other)
        gate.claim()
    assert gate.record.outcome == "unresolved"


def test_switching_to_a_tab_that_showed_the_goal_all_along_is_no_success(page, site, order):
    other = page.context.new_page()
    sign_in(other, site)
    with Gate(page, order) as gate:
        gate.follow(other)
        gate.claim()
    assert gate.receipt.diagnosis.cause == "already_held"


def test_supplied_functions_run_on_the_callers_stack(page):
    rows = []
    contract = {"expect": [{"supplied": {"name": "rows", "value": 1}}]}
    with Gate(page, contract, supply={"rows": lambda: len(rows)}, timeout=0) as gate:
        assert gate.claim().refused
        rows.append("order")
        assert gate.claim()


@pytest.mark.long
def test_twenty_gates_in_one_process_keep_their_evidence_apart(loop, async_browser_and_endpoint, site, tmp_path):
    browser, _ = async_browser_and_endpoint
    site.page("/", "<h1></h1>")
    site.reply("POST /orders")
    order = """async n => {
        await fetch(`/orders?n=${n}`, {method: 'POST'}); document.querySelector('h1').append(`Order ${n}`) }"""

    async def agent(context, number):
        page = await context.new_page()
        await page.goto(site.url)
        expect = [{"heading": f"Order {number}"}, {"request": {"url": "/orders", "query": {"n": number}, "count": 1}}]
        contract = {"expect": expect, "abort_if": [{"heading": f"Order {number + 1}"}]}
        options = {"run": str(number), "refusals": 0, "timeout": 60, "output": tmp_path / "runs.jsonl"}
        async with AsyncGate(page, contract, **options) as gate:
            # An odd one does its neighbour's task.
            await page.evaluate(order, number + number % 2)
            await gate.claim()
        return [request.url for request in gate.receipt.evidence.network.requests if request.writes]

    async def everyone():
        async with await browser.new_context() as context:
            return await asyncio.gather(*(agent(context, number) for number in range(20)))

    assert loop.run(everyone) == [[f"{site.url}/orders?n={n + n % 2}"] for n in range(20)]
    records = map(RunRecord.from_line, (tmp_path / "runs.jsonl").read_bytes().splitlines())
    assert {int(r.run): r.outcome for r in records} == {n: "failed" if n % 2 else "verified" for n in range(20)}


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"refusals": -1}, InputError, "refusals is a whole number, 0 or more, not -1"),
        ({"retries": 1}, TypeError, "unexpected keyword argument 'retries'"),
        ({"task": 7}, InputError, "the run record cannot hold this"),
        ({"output": "."}, InputError, "run records cannot be written to .: Is a directory"),
    ],
)
def test_bad_options_are_refused_before_the_agent_starts(page, order, options, error, message):
    with pytest.raises(error, match=message), Gate(page, order, **options):
        pytest.fail("the agent was started")


def test_misuse_is_named(page, order):
    gate = Gate(page, order)
    with pytest.raises(RuntimeError, match="use it in a `with` block"):
        gate.claim()
    with gate:
        with pytest.raises(RuntimeError, match="until the gate has ended"):
            bool(gate)
        with pytest.raises(TypeError, match="success is True, False or None, not 'false'"):
            gate.claim(success="false")
        with pytest.raises(InputError, match="stop is one of finished, step_cap"):
            gate.end("cap")
    with pytest.raises(RuntimeError, match="the gate has ended"):
        gate.claim()


def test_a_last_claim_is_not_refused_and_not_verified(page, order):
    with Gate(page, order, timeout=0) as gate:
        assert (gate.outage, gate.claim().refused, gate.claim(last=True).refused) == (None, True, False)
    assert facts(gate.record) == ("success", "finished", "failed", 1)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_record_that_cannot_be_written_is_an_error(page, order):
    with pytest.raises(InputError, match="No space left"), Gate(page, order, output="/dev/full") as gate:
        pass
    assert gate.record.outcome == "failed"


def test_what_a_run_spends_is_added_up_and_a_fault_of_its_model_is_not_its_failure(page, order):
    gate = Gate(page, order, timeout=0)

    def run():
        with gate:
            gate.spend(cost=0.1, tokens=100)
            gate.spend(cost=0.2)
            with pytest.raises(InputError, match="tokens is a whole number"):
                gate.spend(cost=5, tokens=-1)
            raise ModelFaultError("overloaded")

    with pytest.raises(ModelFaultError):
        run()
    assert (gate.record.cost, gate.record.tokens, facts(gate.record)) == (0.3, 100, ("none", "error", "unresolved", 0))
    assert gate.record.reason == "the model's service failed: overloaded"
