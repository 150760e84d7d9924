"""A secret is masked by its value, in every output, and the text around it stays."""

import copy
import json
import pickle
from urllib.parse import quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.judging import receipt_of

import postcond
from postcond.evidence import Body, ConsoleMessage, Evidence, Network, SeenRequest, Signal
from postcond.gates import Gate, RunRecord
from postcond.receipt.secrets import Secrets, names_a_secret_field
from postcond.report.receipt_page import receipt_page
from postcond.runs.building import judged

M = "‹masked›"
TYPED = [("", "hunter two!"), ("cvc", "737"), ("otp", "482913"), ("card", "4242 4242 4242 4242")]


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("737", M),
        ("The CVC 737 was refused", f"The CVC {M} was refused"),
        ('sent {"x":"737","y":737}', f'sent {{"x":"{M}","y":{M}}}'),
        ("/pay?x=737&n=1737", f"/pay?x={M}&n=1737"),
        ("Code 482913 has expired", f"Code {M} has expired"),
        ("/a?p=hunter+two%21&q=hunter%20two!", f"/a?p={M}&q={M}"),
        ("4242424242424242 or 4242-4242-4242-4242", f"{M} or {M}"),
        ("'Wrong: hunter t‹cut›'", f"'Wrong: {M}‹cut›'"),
        ("api_token: 9f8e7d6c5b4a", f"api_token: {M}"),
        ('{"password": "plain words"}', f'{{"password": "{M}"}}'),
        ("Authorization: Bearer abc123def456", f"Authorization: Bearer {M}"),
        ("Your key is sk_live_" + "a" * 20, f"Your key is {M}"),
    ],
)
def test_a_secret_is_masked_however_it_is_spelled(text, masked):
    assert Secrets(TYPED).mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "Boeing 737 to Lisbon, 737.00 EUR",
        "https://shop.test/orders/737",
        "Order 94829135",
        "Password: must have 8 characters",
        "Token expires: 2026-01-01",
        "Total: 1500, ticket: 42",
        "commit 9f8e7d6c5b4a39281706",
    ],
)
def test_other_text_stays(text):
    assert Secrets(TYPED).mask(text) == text


def test_a_url_nested_without_end_is_masked_whole():
    assert Secrets().mask("/x" + "?a=/" * 5_000) == f"/x?a={M}"


def test_a_code_in_a_row_of_boxes_is_one_secret():
    secrets = Secrets([(f"otp{place}", digit) for place, digit in enumerate("482913")])
    assert [secrets.mask(text) for text in ("482913", "4")] == [M, "4"]


@given(st.text("abcXYZ019 &%+\"'\\/=?é漢<", min_size=6, max_size=20).filter(lambda text: text == text.strip()))
def test_no_typed_password_survives_in_a_receipt(password):
    sent = SeenRequest("POST", f"https://a.test/x?q={quote_plus(password)}", body=Body("json", {"senha": password}))
    receipt = receipt_of(
        [{"title": "Home"}, {"request": {"url": "/x", "body": {"senha": "other"}}}, {"console": "ready"}],
        title=f"No: {password}.",
        network=Network([sent]),
        console=[ConsoleMessage("log", json.dumps([password]))],
        passwords=[("", password)],
    )
    kept, [request] = receipt.evidence, receipt.evidence.network.requests
    assert (request.url, request.body.value) == (f"https://a.test/x?q={M}", {"senha": M})
    assert password not in kept.title + kept.console[0].text


def test_a_token_that_is_learned_late_is_masked_where_it_stood_earlier():
    late = SeenRequest("GET", "https://a.test/file?signature=sig-2024-abc")
    login = SeenRequest("POST", "https://a.test/login", body=Body("form", {"password": "plainwords"}))
    receipt = receipt_of({"title": "Home"}, title="sig-2024-abc, plainwords, mug", network=Network([login, late]))
    assert receipt.evidence.title == f"{M}, {M}, mug"


def test_n31_a_token_in_the_console_is_masked_and_still_decides_its_check():
    logged = [ConsoleMessage("log", "ready k3J9x0Qm7Zp2Lw8Vb5Nc after 12 ms")]
    receipt = receipt_of({"console": {"text": {"$pattern": r"ready \w{20} .*"}}}, console=logged)
    assert (receipt.verdict, receipt.evidence.console[0].text) == ("verified", f"ready {M} after 12 ms")


@pytest.mark.parametrize("password", ["dialog", "error", "button", "POST", "heading", "comma"])
def test_a_password_that_is_one_of_our_own_words_breaks_no_contract(password):
    checks = [{"clear_of": ["dialog", "error"]}, {"element": {"role": "button"}}, {"request": {"method": "POST"}}]
    checks += [{"heading": "Home"}, {"answer": {"number": 1, "decimal": "comma"}}]
    assert receipt_of(checks, passwords=[("", password)], answer="2").judge().verdict == "failed"


def test_a_copy_of_a_receipt_knows_no_secret():
    receipt = receipt_of({"title": "Home"}, title="hunter two!", passwords=TYPED)
    assert len(receipt.secrets)
    assert not len(copy.deepcopy(receipt.secrets))
    assert b"hunter" not in pickle.dumps(receipt.secrets)


def test_a_graded_record_is_masked_by_the_values_in_its_recording():
    login = SeenRequest("POST", "https://a.test/login", body=Body("form", {"password": "plainwords"}))
    evidence = Evidence(title=Signal("plainwords is wrong"), network=Signal(Network([login])))
    facts = RunRecord(answer={"note": "I typed plainwords", "count": 2})
    record = judged(postcond.load({"expect": [{"title": "Home"}]}), evidence, facts)
    assert (record.findings[0].observed, record.answer) == (f"'{M} is wrong'", {"note": f"I typed {M}", "count": 2})


def test_n36_masking_work_grows_in_line_with_the_number_of_signed_urls(monkeypatch):
    class Counted(set):
        looks = 0

        def __contains__(self, value):
            Counted.looks += 1
            return super().__contains__(value)

    def looks_for(count):
        Counted.looks, secrets = 0, Secrets()
        monkeypatch.setattr(secrets, "_known", Counted())
        masked = [secrets.mask(f"https://a.test/{n}?signature=signed{n:09}&as=signed{n:09}") for n in range(count)]
        assert "signed" not in "".join(masked)
        return Counted.looks

    assert looks_for(2_000) <= 10 * looks_for(200)


SECRET_NAMES = ["cardNumber", "cvc", "otp", "api_token", "user[password2]", "Security code", "Senha", "支付密码"]
PLAIN_NAMES = ["shipping", "Token name", "postal_code", "Card holder", "author", "Email for password reset", "key"]


def test_the_probe_and_python_agree_on_which_fields_are_secret(page, site):
    names = SECRET_NAMES + PLAIN_NAMES
    ways = [
        '<input name="{}" value={}>',
        '<input id="{}" value={}>',
        "<label>{} <textarea>{}</textarea></label>",
        "<label for=f{1}>{0}</label><input id=f{1} value={1}>",
    ]
    values = {f"value{w}x{n:02}": (way, name) for w, way in enumerate(ways) for n, name in enumerate(names)}
    page.goto(site.page("/", "".join(way.format(name, value) for value, (way, name) in values.items())))
    stored = postcond.check(page, {"expect": [{"text": "Done"}]}, timeout=0, hold=0, survey=True).to_json()
    assert [name for value, (_, name) in values.items() if value not in stored] == SECRET_NAMES * len(ways)
    assert list(filter(names_a_secret_field, names)) == SECRET_NAMES


CHECKOUT = """<h1>Pay</h1><input name=cardNumber><input name=cvc><input id=x type=password><input name=note>
<button id=eye onclick="x.type = 'text'">Show</button><p id=out></p>
<button id=pay onclick="pay()">Pay</button><script>
async function pay() {
  const [card, cvc, word, note] = [...document.querySelectorAll("input")].map((input) => input.value);
  console.log("paying with", card, word);
  await fetch("/pay?w=" + word, {method: "POST", body: JSON.stringify({a: card, b: cvc, c: word, note})});
  out.textContent = `Refused: ${word} for ${note}`;
  for (const input of document.querySelectorAll("input")) input.remove();
}</script>"""
ENTERED = {"[name=cardNumber]": "4000056655665556", "[name=cvc]": "cv7", "#x": "correcthorse", "[name=note]": "a gift"}


def pay(page):
    for selector, value in ENTERED.items():
        page.fill(selector, value)
    page.click("#eye")
    page.click("#pay")
    page.wait_for_selector("text=Refused")


def leaks(*outputs):
    return [value for value in ENTERED.values() if any(value in output for output in outputs)]


def test_what_was_typed_into_fields_that_have_gone_is_in_no_output(page, site, tmp_path):
    site.reply("POST /pay")
    page.goto(site.page("/", CHECKOUT))
    body = dict.fromkeys(("a", "b", "c", "note"), "other")
    contract = {"expect": [{"text": "Paid"}, {"request": {"url": "/pay", "body": body}}, {"console": "paid"}]}
    with Gate(page, contract, timeout=0, output=tmp_path / "runs.jsonl") as gate:
        pay(page)
        decision = gate.claim("I paid with correcthorse")
    receipt, record = decision.receipt, (tmp_path / "runs.jsonl").read_text()
    assert leaks(decision.reason, str(receipt), receipt.to_json(), receipt_page(receipt), record) == ["a gift"]
    assert json.loads(record)["answer"] == f"I paid with {M}"


def test_n31_a_learned_contract_holds_no_secret_under_any_key(page, site):
    site.reply("POST /pay")
    page.goto(site.page("/", CHECKOUT))
    with postcond.learn_step(page) as lesson:
        pay(page)
    assert leaks(lesson.draft.text) == ["a gift"]


def test_n31_a_password_that_is_revealed_or_drawn_as_dots_stays_secret(page, site):
    html = "<input type=password value=revealed1><input value=plain3>"
    html += "<input style='-webkit-text-security: disc' value=dotted22>"
    page.goto(site.page("/", html))
    with postcond.watch(page, {"expect": [{"text": "Done"}]}, timeout=0) as step:
        page.evaluate(
            "() => { const [input] = document.querySelectorAll('input'); input.type = 'text'; input.value += 'x' }"
        )
    stored = step.receipt.to_json()
    assert [value for value in ("revealed1", "dotted22", "plain3") if value in stored] == ["plain3"]


@pytest.mark.parametrize("by_script", [False, True], ids=["typed", "set by a script"])
def test_a_secret_from_an_earlier_page_of_the_step_is_masked(tab, site, by_script):
    form = """<form method=post action=/in onsubmit="senha.value = secret.value">
        <input id=secret type=password><input type=hidden name=x id=senha><button>Go</button></form>"""
    site.page("/form", form), site.page("POST /in", "<h1>No user has the password correcthorse, ann</h1>")
    tab.show(f"<a href={site.other_url}/form>Sign in</a>")
    with tab.watch([{"heading": "Welcome"}, {"request": {"url": "/in", "body": {"x": "y"}}}], timeout=0.2) as step:
        tab.do("click", "a")
        if by_script:
            tab.do("eval_on_selector", "#secret", "input => input.value = 'correcthorse'")
        else:
            tab.do("type", "#secret", "correcthorsey")
            tab.do("press", "#secret", "Backspace")
        tab.do("click", "button")
        tab.do("wait_for_selector", "h1")
    assert "correct" not in step.receipt.to_json()
    assert f"No user has the password {M}, ann" in step.receipt.findings[0].observed
    assert tab.do("evaluate", "typeof postcondSecrets") == "undefined"


def test_a_secret_typed_in_a_frame_of_another_site_during_a_second_step_is_masked(one_tab, site):
    site.page("/card", "<input name=cardNumber onchange=\"top.postMessage(value, '*')\"><button>Pay</button>")
    listening = "<script>onmessage = (event) => document.body.innerHTML = `<h1>Refused ${event.data}</h1>`</script>"
    one_tab.show(f"<iframe src={site.other_url}/card></iframe>{listening}")
    with one_tab.watch({"heading": "Paid"}, timeout=0):
        pass
    with one_tab.watch({"heading": "Paid"}, timeout=0) as step:
        one_tab.page.frame_locator("iframe").locator("input").fill("4000056655665556")
        one_tab.page.frame_locator("iframe").locator("input").blur()
        one_tab.page.wait_for_selector("h1")
    assert f"Refused {M}" in step.receipt.findings[0].observed
