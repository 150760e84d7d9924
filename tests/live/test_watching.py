import json

import pytest

import postcond
from postcond.checks import Heading, Url

ORDER = [
    {"selector": "[data-status='ready']"},
    {"url": "/orders/42"},
    {"title": "Shop"},
    {"status": 200},
    {"heading": "Order confirmed"},
    {"element": {"role": "button", "name": "Track order", "enabled": True}},
    {"text": "Blue mug"},
    {"not": {"text": "Sign in"}},
]
CONFIRMED = "<title>Shop</title><body data-status=ready><h1>Order confirmed</h1>Blue mug <button>Track order</button>"
LOGIN = "<title>Shop</title><body data-status=ready><h1>Sign in</h1><input type=password>"
BASKET = "<form method=post action=/checkout><button>Place order</button></form>"


def test_a_step_is_verified_across_a_post_and_its_redirect(every_tab, site):
    site.reply("POST /checkout", status=303, headers={"Location": site.page("/orders/42", CONFIRMED)})
    every_tab.show(BASKET)
    receipt = every_tab.clicking(ORDER)
    assert receipt.require().verdict == "verified"
    assert [finding.verdict for finding in receipt.findings] == ["verified"] * len(ORDER)


def test_a_green_marker_on_a_login_page_is_not_success(every_tab, site):
    site.reply("POST /checkout", status=303, headers={"Location": site.page("/login", LOGIN)})
    every_tab.show(BASKET)
    receipt = every_tab.clicking(ORDER, timeout=0.3)
    assert (receipt.verdict, receipt.diagnosis.cause, receipt.diagnosis.repeat) == ("failed", "login_needed", "unsafe")
    assert receipt.findings[0].verdict == "verified"
    assert not receipt
    with pytest.raises(AssertionError, match="heading 'Sign in'"):
        receipt.require()


def test_u4_the_final_url_and_status_are_reported_not_the_ones_asked_for(tab, site):
    contract = [{"url": "/account"}, {"status": 200}]
    tab.show("<h1>Nothing here</h1>", "/account", status=404)
    missing = tab.look(contract)
    site.reply("/account", status=302, headers={"Location": site.page("/login", LOGIN)})
    tab.do("goto", f"{site.url}/account")
    redirected = tab.look(contract)
    assert (missing.verdict, missing.findings[1].observed) == ("failed", f"404 from '{site.url}/account'")
    assert (redirected.verdict, redirected.findings[0].observed) == ("failed", f"'{site.url}/login'")


@pytest.mark.parametrize(
    ("page_before", "allowed", "verdict"),
    [
        pytest.param("<p>Saved</p><button>Save</button>", False, "unresolved", id="G2: it was there before"),
        pytest.param("<p>Saved</p><button>Save</button>", True, "verified", id="the contract allows that"),
        pytest.param("<button onclick=\"this.before('Saved ')\">Save</button>", False, "verified", id="it is new"),
    ],
)
def test_what_already_held_is_no_proof_of_the_action(tab, page_before, allowed, verdict):
    tab.show(page_before)
    receipt = tab.clicking({"expect": [{"text": "Saved"}], "allow_already_held": allowed}, timeout=0.5)
    assert receipt.verdict == verdict
    assert receipt or receipt.diagnosis.cause == "already_held"


def test_the_wait_survives_a_chain_of_navigations_across_processes(tab, site):
    def hop(url):
        return f"<p>Redirecting</p><script>setTimeout(() => location = '{url}', 30)</script>"

    site.page("/orders/42", CONFIRMED)
    site.page("/bank", hop(f"{site.url}/back"))
    site.page("/back", hop("/orders/42"))
    tab.show(f"<button onclick=\"location = '{site.other_url}/bank'\">Pay</button>")
    assert tab.clicking(ORDER, timeout=20)


def test_checks_that_hold_only_at_different_moments_never_pass(tab):
    tab.show(
        "<h1>One</h1><script>setInterval(() => h.innerText = h.innerText == 'One' ? 'Two' : 'One', 5)</script>".replace(
            "<h1>", "<h1 id=h>"
        )
    )
    assert tab.check([{"heading": "One"}, {"heading": "Two"}], timeout=0.5, hold=0).verdict == "failed"


def test_a_message_that_goes_away_within_the_hold_is_not_verified(tab):
    tab.show("<button onclick=\"m.innerText = 'Saved'; setTimeout(() => m.innerText = '', 700)\">Go</button><p id=m>")
    assert tab.clicking({"text": "Saved"}, timeout=0.5, hold=3).verdict == "failed"


def test_a_hold_may_run_past_a_timeout_of_zero(tab):
    tab.show(CONFIRMED, "/orders/42")
    receipt = tab.check(ORDER, timeout=0, hold=0.2)
    assert receipt.require().evidence.timing.seconds >= 0.2
    assert "attached after the action, so settled means only loaded and holding for 0.2 s" in receipt.notes


def test_a_quiet_page_is_woken_by_its_change_not_by_a_timer(tab, monkeypatch):
    monkeypatch.setattr("postcond.live.settling.POLL_SECONDS", 1000)
    tab.show("<div id=host></div><script>window.root = host.attachShadow({mode: 'open'})</script>")
    tab.do("evaluate", "setTimeout(() => root.innerHTML = '<h1>Done</h1>', 400)")
    timing = tab.check({"heading": "Done"}, timeout=100, hold=0).require().evidence.timing
    assert timing.looks <= 4
    assert timing.seconds < 100


def test_a_saved_receipt_gets_the_same_findings_with_no_browser(tab, tmp_path):
    tab.show(LOGIN, "/login")
    receipt = tab.look(ORDER, screenshot=True)
    receipt.save(tmp_path / "receipt.json")
    again = postcond.Receipt.load(tmp_path / "receipt.json").judge()
    assert again == receipt
    assert again.screenshot.startswith(b"\x89PNG")
    assert list(json.loads(receipt.to_json()))[:4] == ["postcond", "verdict", "findings", "diagnosis"]


def test_a_receipt_answers_another_contract_only_as_far_as_it_looked(one_tab):
    one_tab.show(CONFIRMED, "/orders/42")
    narrow, surveyed = one_tab.look({"url": "/orders/42"}), one_tab.look({"url": "/orders/42"}, survey=True)
    verdicts = {
        name: [receipt.judge({"expect": [check]}).verdict for receipt in (narrow, surveyed)]
        for name, check in {
            "url": {"url": "/orders/43"},
            "heading": {"heading": "Order confirmed"},
            "absence": {"not": {"text": "Blue mug"}},
            "selector": {"selector": "h1"},
        }.items()
    }
    assert verdicts == {
        "url": ["failed", "failed"],
        "heading": ["unresolved", "verified"],
        "absence": ["unresolved", "failed"],
        "selector": ["unresolved", "unresolved"],
    }


def test_a_contract_built_in_python_is_checked_like_any_other(one_tab):
    one_tab.show(CONFIRMED, "/orders/42")
    template = postcond.Contract([Url("/orders/${order}"), Heading("Order confirmed")], site=one_tab.site.url)
    assert one_tab.look(postcond.load(template, {"order": 42}))
    assert not one_tab.look(postcond.load(template, {"order": 43}))
    with pytest.raises(postcond.ContractError, match="the parameter 'order' is not set"):
        one_tab.look(template)


def test_an_exception_in_the_action_passes_through_and_leaves_no_receipt(tab):
    tab.show(CONFIRMED)
    with pytest.raises(KeyError), tab.watch({"text": "Blue mug"}) as step:
        raise KeyError
    with pytest.raises(RuntimeError, match="no receipt"):
        bool(step)


def test_an_invalid_selector_is_a_bad_contract_even_under_not(tab):
    tab.show(CONFIRMED)
    with pytest.raises(postcond.ContractError, match="'text=Blue mug' is not a valid CSS selector"):
        tab.look({"not": {"selector": "text=Blue mug"}})


def test_the_status_is_unresolved_once_the_page_has_left_its_document(one_tab):
    one_tab.show(CONFIRMED, "/basket")
    one_tab.do("evaluate", "history.replaceState(null, '', '?step=2')")
    assert one_tab.look({"status": 200})
    one_tab.do("evaluate", "history.pushState(null, '', '/orders/42')")
    assert one_tab.look([{"url": "/orders/42"}, {"status": 200}]).verdict == "unresolved"


def test_the_wrong_api_for_a_page_says_which_to_use(page, loop):
    with pytest.raises(TypeError, match=r"sync Playwright page; use postcond\.watch"):
        loop.run(postcond.aio.check, page, {"expect": ORDER})
