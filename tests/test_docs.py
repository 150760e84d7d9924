"""The examples that readers are shown are run."""

import hashlib
import json
import re
import shlex
import textwrap

import jsonschema
import pytest
from ruamel.yaml import YAML
from support import ROOT, cli
from support.docs import example, examples
from support.ledger import edit
from support.shop import open_shop

import postcond
from postcond.checks.base import KINDS
from postcond.contract import schema

SCRIPT = "console.log('order placed'); localStorage.order = '{\"id\": 42}'"
BASKET = """<button onclick="place()">Place order</button><a id=file href=/invoice></a><script>
async function place() {
  file.click(), open("/tracking"), document.body.append("Placing your order");
  await new Promise((resolve) => setTimeout(resolve, 200));
  await fetch("/api/stock");
  if (location.hash === "#socket") {
    const socket = new WebSocket(`ws://${location.host}/live`);
    socket.onopen = () => socket.send('{"id": 1, "type": "place", "qty": 2}');
    await new Promise((resolve) => socket.onmessage = resolve);
  }
  await (await fetch("/api/orders?v=2", {method: "POST", body: '{"qty": 2}'})).json();
  location = "/orders/42?tab=summary";
}</script>"""
ORDER = """<title>Order 42 - Mug shop</title><nav><a href=/ aria-current=page>Orders</a></nav>
<main data-status=ready><h1>Order confirmed</h1><ul><li>Blue mug<li>Total 25.00</ul><time>12:30</time>
<label>Note <input value="Leave at door" autofocus></label><button>Track order</button>
<dl><dt>Customer<dd>Nordwind KG</dl><table><tr><th>Invoice<th>Status<th>Total<tr><td>RE-17<td>Paid<td>1,775.00
<tr><td>RE-18<td>Open<td>80.00</table></main>
<script src=/app.js></script>"""
WRONG = """<h1>Sign in</h1><input type=password><script>fetch("/x", {method: "PUT"})</script>"""
CHECKS_OF_A_PAGE = [block for block in examples("docs/checks.md", "yaml") if block.heading != "app"]


@pytest.fixture
def shop(site):
    site.page("/", BASKET), site.page("/tracking", "<h1>On its way</h1>"), site.reply("/api/stock")
    site.page("/orders/42", ORDER, headers={"Set-Cookie": "session=1; HttpOnly"})
    site.reply("/api/orders", {"state": "paid"}, status=201), site.reply("/api/orders/42", {"state": "paid"})
    site.reply("/invoice", "item,qty\nmug,2\n", headers={"Content-Disposition": "attachment; filename=invoice.csv"})
    site.websocket("/live", lambda text, send: send('{"id": 1, "state": "paid"}'))
    site.reply("/app.js", SCRIPT, type="text/javascript")
    return site


@pytest.mark.long
@pytest.mark.parametrize("block", CHECKS_OF_A_PAGE, ids=lambda block: block.heading)
def test_each_check_holds_on_the_right_page_and_not_on_a_wrong_one(block, page, shop, tmp_path):
    text = f"postcond: 1\nsite: {shop.url}\nallow_already_held: true\nexpect:\n{block.code}"
    jsonschema.validate(YAML(typ="safe").load(text), schema())
    (tmp_path / "c.yaml").write_text(text, encoding="utf-8")
    contract = postcond.load(tmp_path / "c.yaml", {"build_hash": hashlib.sha256(SCRIPT.encode()).hexdigest()})
    if block.heading == "looks_like":
        page.goto(f"{shop.url}/orders/42")
        postcond.check(page, contract, timeout=0, save_baselines=True)
    page.goto(f"{shop.url}/#{block.heading}" if block.heading == "socket" else shop.url)
    with postcond.watch(page, contract, supply={"stored order": lambda: {"qty": 2}}) as step:
        page.click("button")
    step.receipt.require()

    shop.routes.clear()
    wrong = page.context.browser.new_page()
    with postcond.watch(wrong, contract, timeout=0.1, supply={"stored order": dict}) as step:
        wrong.goto(shop.page("/login", WRONG, status=202))
    wrong.context.close()
    # The wrong page writes as it loads, and a fresh load blocks that, so what it then lacks proves nothing.
    assert step.receipt.findings[0].verdict == ("unresolved" if block.heading == "after_reload" else "failed")


def test_every_check_has_an_entry():
    pages = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))
    entries = {word for heading in re.findall(r"^#+ ([a-z_, ]+)$", pages, re.M) for word in heading.split(", ")}
    assert set(KINDS) <= entries


def test_the_checks_of_a_trace_load_from_a_file(tmp_path):
    for block in examples("docs/recordings.md", "yaml", label="check"):
        (tmp_path / "c.yaml").write_text(f"postcond: 1\nexpect:\n{block.code}", "utf-8")
        assert postcond.load(tmp_path / "c.yaml").expect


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


def test_the_learning_examples(page, site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    open_shop(site)
    page.goto(f"{site.url}/orders/42")
    example("docs/learning.md", "python", label="step").run(page=page, postcond=postcond)
    example("docs/learning.md", "python", label="page").run(page=page)
    assert "request" in [check.kind for check in postcond.load("sign-in.yaml").expect]
    postcond.check(page, "order.yaml").require()


def test_the_examples_of_a_run_and_its_effects(page, ledger, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page.goto(f"{ledger.url}/invoices")
    example("docs/observing.md", "python", label="observe").run(page=page, agent=edit)
    printed = capsys.readouterr().out.splitlines()
    assert {*example("docs/observing.md", "text", label="effects").code.splitlines(), "unresolved"} <= {*printed}
    ledger.reset()
    page.reload()
    names = example("docs/learning.md", "python", label="params").run(page=page, postcond=postcond, mark_as_paid=edit)
    with postcond.watch(page, names["contract"]) as step:
        edit(page, 18, 2)
    step.receipt.require()


def log(path, *events):
    path.write_text("".join(json.dumps({"name": name, "data": data}) + "\n" for name, data in events))
    return path


def test_the_recorded_checks(tmp_path):
    blocks = examples("docs/grading.md", "yaml", label="check")
    (contract := tmp_path / "c.yaml").write_text("postcond: 1\nexpect:\n" + "".join(block.code for block in blocks))
    add, size, pay = ("basket_add", {"item": "mug"}), ("size_chosen", {"size": "L"}), ("payment", {})
    right = log(tmp_path / "right.jsonl", add, size, pay, ("size_chosen", {"size": "S"}))
    wrong = log(tmp_path / "wrong.jsonl", pay, pay, add, ("basket_remove", add[1]), ("account_deleted", {}))
    postcond.check_recording(contract, events=right, answer="€12.50").require()
    findings = postcond.check_recording(contract, events=wrong, answer="€13").findings
    assert [finding.verdict for finding in findings] == ["failed"] * 6


def test_the_table_of_answers(tmp_path):
    rows = re.findall(r"^\| `(.+)` \| `(.+)` \| (\w+) \|$", (ROOT / "docs/grading.md").read_text("utf-8"), re.M)
    assert rows
    for expected, answer, verdict in rows:
        (tmp_path / "c.yaml").write_text(f"postcond: 1\nexpect:\n- answer: {expected}\n")
        assert postcond.check_recording(tmp_path / "c.yaml", answer=answer).verdict == verdict, (expected, answer)


def test_the_task_is_graded_and_audited_by_the_commands_shown(tmp_path):
    (tmp_path / "tasks").mkdir(), (run := tmp_path / "runs/buy-mug/1").mkdir(parents=True)
    (tmp_path / "tasks/task.yaml").write_text(example("docs/grading.md", "yaml", label="task").code)
    log(run / "events.jsonl", ("basket_add", {"item": "mug"}))
    (run / "run.json").write_text('{"claim": "success", "claim_source": "finish_tool", "answer": "12.50"}')
    grading, auditing = example("docs/grading.md", "sh"), examples("docs/audit.md", "sh")[0]
    lines = grading.code.splitlines()[1:] + auditing.code.splitlines()
    results = [cli(*shlex.split(line, comments=True)[1:], cwd=tmp_path) for line in lines]
    assert [result.returncode for result in results] == [0, 0, 0]
    assert json.loads((tmp_path / "runs.jsonl").read_text())["outcome"] == "verified"


@pytest.mark.parametrize(
    "path", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda path: path.name
)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        target = path.parent / file if file else path
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)$", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.long
def test_the_readme(page, shop, tmp_path, monkeypatch):
    report = tmp_path / "report.html"
    command = shlex.split(example("README.md", "sh", label="audit").code)
    assert cli(*command[1:-1], report, cwd=ROOT).returncode == 0
    assert "gpt-5.6-luna / openmanus" in report.read_text("utf-8")
    assert example("README.md", "text", label="demo").code.strip() in re.sub(
        r"1:\d+/", "1:8000/", textwrap.dedent(cli("demo").stdout.split("\n\n")[3])
    )
    monkeypatch.chdir(tmp_path)
    (tmp_path / "order.yaml").write_text(example("README.md", "yaml").code.replace("https://shop.test", shop.url))
    page.goto(shop.url)
    assert example("README.md", "python").run(page=page)["step"].receipt
