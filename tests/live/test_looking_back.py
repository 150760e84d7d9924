"""What came and went: `seen`, `steps`, and the hint on a plain check."""

import time

import pytest

import postcond

TOAST = {"text": "Draft saved"}


def toasting(style="", start=""):
    script = "note.textContent = 'Draft saved'; setTimeout(() => (note.textContent = '', fetch('/gone')), 400)"
    return f'<p id=note style="{style}">{start}</p><button onclick="{script}">Go</button>'


def thinking(tab, contract, **options):
    with tab.watch(contract, **options) as step:
        tab.do("click", "button")
        tab.site.wait_for("/gone")
    return step.receipt


@pytest.mark.parametrize(("style", "verdict"), [("", "verified"), ("opacity: 0", "failed")])
def test_a_toast_that_went_while_the_agent_thought(tab, style, verdict):
    tab.show(toasting(style))
    receipt = thinking(tab, {"seen": TOAST}, timeout=0.3)
    assert (receipt.verdict, receipt.judge().verdict) == (verdict, verdict), receipt


def test_a_toast_of_an_earlier_action_is_not_this_ones(one_tab):
    one_tab.show(toasting(start="Draft saved"))
    assert thinking(one_tab, [{"seen": TOAST}, {"not": TOAST}], timeout=0.3).verdict == "unresolved"


def test_a_check_after_the_fact_cannot_say_that_it_was_never_seen(one_tab):
    one_tab.show(toasting())
    assert one_tab.look({"not": {"seen": TOAST}}).verdict == "unresolved"


def test_a_plain_check_tells_of_what_came_and_went(tab):
    tab.show(toasting())
    came, never = thinking(tab, [TOAST, {"text": "Published"}], timeout=0.2).findings
    assert ("s into the step" in came.observed, "`seen`" in came.fix, never.fix) == (True, True, None)


def test_a_value_is_captured_from_a_toast(one_tab):
    one_tab.show(toasting())
    assert thinking(one_tab, {"seen": {"text": {"$pattern": r"(?P<what>\w+) saved"}}}).captured == {"what": "Draft"}


@pytest.mark.parametrize(
    ("way", "verdict", "says"),
    [
        (["/pay", "/done"], "verified", "from the start, then"),
        (["/done"], "failed", "step 2, a heading 'Payment', never held"),
        (["/done", "/pay"], "failed", "but not after step 2"),
    ],
)
def test_steps_across_pages(tab, site, way, verdict, says):
    site.page("/pay", "<h1>Payment</h1>"), site.page("/done", "<h1>Thanks</h1>")
    tab.show("<h1>Basket</h1>", "/basket")
    with tab.watch({"steps": [{"url": "/basket"}, {"heading": "Payment"}, {"url": "/done"}]}, timeout=0.5) as step:
        for path in way:
            tab.do("goto", site.url + path)
            time.sleep(0.15)
    assert (step.receipt.verdict, says in str(step.receipt)) == (verdict, True), step.receipt


def test_a_step_in_a_popup_counts_for_steps_and_not_for_abort_if(tab, site):
    site.page("/pay", "<h1>Payment</h1><script>setTimeout(() => (opener.location = '/done', close()), 1500)</script>")
    site.page("/done", "Thanks")
    tab.show("<button onclick=\"window.open('/pay')\">Pay</button>")
    payment = {"heading": "Payment"}
    assert tab.clicking({"expect": [{"steps": [payment, {"url": "/done"}]}], "abort_if": [payment]}).require()


def test_only_what_a_page_shows_can_be_a_step():
    with pytest.raises(postcond.ContractError, match="in_order"):
        postcond.load({"expect": [{"steps": [{"request": "/pay"}]}]})


@pytest.mark.parametrize(("status", "verdict"), [("Paid", "verified"), ("Open", "failed")])
def test_a_check_on_another_tab(tab, site, status, verdict):
    site.page("/print", f"<dl><dt>Status<dd>{status}<dt>No<dd>7</dl>")
    tab.show("<p>Status: Paid</p><a href=/print target=_blank>Print</a>")
    fields = [{"field": {"label": "Status", "value": "Paid"}}, {"field": {"label": "No", "value": {"$capture": "no"}}}]
    receipt = tab.clicking({"tab": {"url": "/print", "expect": fields}}, "a", timeout=5 if status == "Paid" else 2)
    assert (receipt.verdict, receipt.judge().verdict, f"Status is '{status}'" in str(receipt)) == (
        verdict,
        verdict,
        True,
    )
    assert receipt.captured == ({"no": "7"} if verdict == "verified" else {})
