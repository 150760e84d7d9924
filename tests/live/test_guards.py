import pytest
from support.drivers import free_port

SHELL = "<h1>Dashboard</h1>"
HEADING = {"heading": "Dashboard"}


@pytest.mark.parametrize(
    ("status", "contract", "verdict"),
    [
        pytest.param(500, {"expect": [HEADING]}, "failed", id="an HTTP 500 with the right shell"),
        pytest.param(200, {"expect": [HEADING]}, "verified", id="the same shell with 200"),
        pytest.param(404, {"expect": [HEADING, {"status": 404}]}, "verified", id="that status is expected"),
        pytest.param(500, {"expect": [HEADING], "guards": {"status": False}}, "verified", id="the guard is off"),
    ],
)
def test_the_status_guard(tab, status, contract, verdict):
    tab.show(SHELL, status=status)
    assert tab.look(contract).verdict == verdict


def test_the_browsers_own_error_page_proves_no_absence(tab):
    tab.show(f"<a href='http://127.0.0.1:{free_port()}/gone'>Delete</a>")
    receipt = tab.clicking({"not": {"text": "Delete"}}, "a", timeout=0.5)
    assert receipt.verdict == "failed"
    assert "the browser's own error page (" in str(receipt)


@pytest.mark.parametrize(
    ("statuses", "bodies", "more", "verdict"),
    [
        pytest.param([500], [1], {}, "unresolved", id="it failed"),
        pytest.param([503, 200], [1, 1], {}, "verified", id="it was retried"),
        pytest.param([422, 200], [1, 2], {}, "verified", id="it was corrected"),
        pytest.param([500, 200], [1, 2], {}, "unresolved", id="another write succeeded"),
        pytest.param([200, 500], [1, 1], {}, "unresolved", id="the success came first"),
        pytest.param([500], [1], {"ignore_requests": ["/save"]}, "verified", id="it is ignored"),
        pytest.param([500], [1], {"guards": {"failed_write": False}}, "verified", id="the guard is off"),
    ],
)
def test_a_failed_write_behind_a_right_looking_page(one_tab, site, statuses, bodies, more, verdict):
    answers = iter(statuses)
    site.route("POST /save", lambda handler: handler.answer("", next(answers)))
    saves = f"for (const id of {bodies}) await fetch('/save', {{method: 'POST', body: JSON.stringify({{id}})}})"
    one_tab.show(f"<button onclick=\"(async () => {{ {saves}; this.before('Saved ') }})()\">Save</button>")
    assert one_tab.clicking({"expect": [{"text": "Saved"}], **more}, timeout=0.5).verdict == verdict


def test_abort_if_ends_the_wait_at_once(tab):
    tab.show("<button onclick=\"this.before('Card declined ')\">Pay</button>")
    receipt = tab.clicking({"expect": [{"text": "Paid"}], "abort_if": [{"text": "Card declined"}]}, timeout=3600)
    assert [(finding.kind, finding.verdict) for finding in receipt.findings] == [
        ("text", "failed"),
        ("abort_if", "failed"),
    ]


def test_an_error_left_from_the_last_try_does_not_abort_this_one(one_tab):
    one_tab.show(
        "<p id=p>Card declined</p><button onclick=\"setTimeout(() => p.innerText = 'Paid', 300)\">Pay</button>"
    )
    assert one_tab.clicking({"expect": [{"text": "Paid"}], "abort_if": [{"text": "Card declined"}]}).require()


@pytest.mark.parametrize(
    ("path", "status", "html", "cause", "next_step"),
    [
        ("/basket", 200, "<h1>Basket</h1>", "wrong_route", "navigate"),
        ("/orders?tab=all", 200, "<h1>Orders</h1>", "wrong_query", "navigate"),
        ("/login", 200, "<input><input type=password>", "login_needed", "log_in"),
        (None, 200, "<h1>Page not found</h1>", "not_found", "find_target"),
        (None, 403, "<h1>Orders</h1>", "denied", "get_access"),
        (None, 200, "<h1>Just a moment...</h1>", "interstitial", "dismiss"),
        (None, 200, "<input aria-label=Email aria-invalid=true>", "validation_error", "correct_input"),
        (None, 502, "<h1>Orders</h1>", "server_error", "retry_later"),
        (None, 200, "<h1>Orders</h1><dialog id=d>Sure?</dialog><script>d.showModal()</script>", "covered", "dismiss"),
        (None, 200, "<progress></progress>", "still_loading", "wait"),
        (None, 200, "<h1>Order 404</h1>", "other", "inspect"),
    ],
)
def test_the_diagnosis_names_the_cause_and_the_next_step(one_tab, site, path, status, html, cause, next_step):
    path = path or "/orders?tab=open"
    site.page(path.partition("?")[0], html, status=status)
    one_tab.do("goto", site.url + path)
    diagnosis = one_tab.look([{"url": "/orders?tab=open"}, {"heading": "Orders"}]).diagnosis
    assert (diagnosis.cause, diagnosis.next_step, diagnosis.repeat) == (cause, next_step, "unknown")


@pytest.mark.parametrize(
    ("action", "repeat"),
    [
        ("fetch('/x')", "safe"),
        ("fetch('/x', {method: 'POST'})", "unsafe"),
        ("fetch('OTHER/x', {method: 'POST', mode: 'no-cors'})", "unknown"),
        ("window.open('/x')", "unknown"),
    ],
)
def test_repeating_is_safe_only_when_no_write_can_have_gone_out(one_tab, site, action, repeat):
    site.reply("/x")
    one_tab.show(f'<button onclick="{action.replace("OTHER", site.other_url)}">Pay</button>')
    with one_tab.watch({"text": "Paid"}, timeout=0.1) as step:
        one_tab.do("click", "button")
        one_tab.do("wait_for_timeout", 200)
    assert step.receipt.diagnosis.repeat == repeat
