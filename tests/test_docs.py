"""The examples that readers are shown are run."""

import hashlib
import re

import jsonschema
import pytest
from ruamel.yaml import YAML
from support import ROOT
from support.docs import example, examples

import postcond
from postcond.checks.base import KINDS
from postcond.contract import schema

SCRIPT = "console.log('order placed'); localStorage.order = '{\"id\": 42}'"
BASKET = """<button onclick="place()">Place order</button><a id=file href=/invoice></a><script>
async function place() {
  file.click(), open("/tracking");
  await fetch("/api/stock");
  await (await fetch("/api/orders?v=2", {method: "POST", body: '{"qty": 2}'})).json();
  location = "/orders/42?tab=summary";
}</script>"""
ORDER = """<title>Order 42 - Mug shop</title><nav><a href=/ aria-current=page>Orders</a></nav>
<main data-status=ready><h1>Order confirmed</h1><ul><li>Blue mug<li>Total 25.00</ul><time>12:30</time>
<label>Note <input value="Leave at door" autofocus></label><button>Track order</button></main>
<script src=/app.js></script>"""
WRONG = """<h1>Sign in</h1><input type=password><script>fetch("/x", {method: "PUT"})</script>"""


@pytest.fixture
def shop(site):
    site.page("/", BASKET), site.page("/tracking", ""), site.reply("/api/stock")
    site.page("/orders/42", ORDER, headers={"Set-Cookie": "session=1; HttpOnly"})
    site.reply("/api/orders", {"state": "paid"}, status=201), site.reply("/api/orders/42", {"state": "paid"})
    site.reply("/invoice", "mug,2\n", headers={"Content-Disposition": "attachment; filename=invoice.csv"})
    site.reply("/app.js", SCRIPT, type="text/javascript")
    return site


@pytest.mark.parametrize("block", examples("docs/checks.md", "yaml"), ids=lambda block: block.heading)
def test_each_check_holds_on_the_right_page_and_not_on_a_wrong_one(block, page, shop, tmp_path):
    text = f"postcond: 1\nsite: {shop.url}\nallow_already_held: true\nexpect:\n{block.code}"
    jsonschema.validate(YAML(typ="safe").load(text), schema())
    (tmp_path / "c.yaml").write_text(text, encoding="utf-8")
    contract = postcond.load(tmp_path / "c.yaml", {"build_hash": hashlib.sha256(SCRIPT.encode()).hexdigest()})
    if block.heading == "looks_like":
        page.goto(f"{shop.url}/orders/42")
        postcond.check(page, contract, timeout=0, save_baselines=True)
    page.goto(shop.url)
    with postcond.watch(page, contract, supply={"stored order": lambda: {"qty": 2}}) as step:
        page.click("button")
    step.receipt.require()

    shop.routes.clear()
    wrong = page.context.browser.new_page()
    with postcond.watch(wrong, contract, timeout=0.1, supply={"stored order": dict}) as step:
        wrong.goto(shop.page("/login", WRONG, status=202))
    wrong.context.close()
    assert step.receipt.findings[0].verdict == "failed"


def test_every_check_has_an_entry():
    pages = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))
    entries = {word for heading in re.findall(r"^#+ ([a-z_, ]+)$", pages, re.M) for word in heading.split(", ")}
    assert set(KINDS) - {"event", "answer"} <= entries


def test_the_contracts_load(tmp_path):
    for block in examples("docs/contracts.md", "yaml"):
        (tmp_path / "c.yaml").write_text(block.code)
        assert postcond.load(tmp_path / "c.yaml").expect[0].kind == "url"
    assert len(example("docs/contracts.md", "python").run()["contract"].expect) == 5


def test_the_live_example(page, shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    contract = examples("docs/contracts.md", "yaml")[0].code
    (tmp_path / "order.yaml").write_text(contract.replace("https://shop.test", shop.url))
    page.goto(shop.url)
    names = example("docs/live.md", "python", heading="Checking a live page").run(page=page)
    assert (names["step"].receipt.verdict, names["receipt"].verdict) == ("verified", "unresolved")
