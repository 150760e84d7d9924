"""Each recipe of the docs on its real application, with a right run and two wrong ones."""

import subprocess
import sys
from pathlib import Path

import pytest
from apps.datasette_site import DATA as ORDERS
from apps.states import free_port, run_sql, serving
from support.docs import example, examples

import postcond

INVOICES = """DELETE FROM books_rechnung; INSERT INTO books_rechnung VALUES
    (16, 'RE-16', 'Südwerk AG', 17, '2026-01-05', 2), (17, 'RE-17', 'Ostbau GmbH', 1227.5, '2026-02-01', 1),
    (18, 'RE-18', 'Westhof OHG', 80, '2026-02-17', 1)"""
TICKETS = """DELETE FROM ticket_change; DELETE FROM ticket;
    INSERT INTO ticket (id, type, time, changetime, component, priority, reporter, status, summary, description) VALUES
    (1, 'defect', 1, 1, 'component1', 'major', 'anonymous', 'new', 'Toner is low', ''),
    (2, 'defect', 1, 1, 'component2', 'minor', 'anonymous', 'new', 'Door is stuck', '')"""
LIST = "/books/rechnung/"


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("books"), free_port()
    with serving(["-m", "books", port], port, folder, PYTHONPATH=str(Path(__file__).parent)):

        def start(page):
            run_sql(folder / "books.db", INVOICES)
            page.goto(f"http://127.0.0.1:{port}{LIST}")
            page.fill("[name=username]", "owner"), page.fill("[name=password]", "correct-horse")
            page.click("[type=submit]")
            page.wait_for_selector("#result_list")

        yield start


@pytest.fixture(scope="module")
def trac(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("trac"), free_port()
    for command in (["initenv", "Office", "sqlite:db/trac.db"], ["permission", "add", "anonymous", "TICKET_ADMIN"]):
        subprocess.run([sys.executable, "-m", "trac.admin.console", folder / "env", *command], check=True)
    with serving(["-m", "trac.web.standalone", "-s", "-b", "127.0.0.1", "-p", port, "env"], port, folder):

        def start(page):
            run_sql(folder / "env/db/trac.db", TICKETS)
            page.goto(f"http://127.0.0.1:{port}/ticket/1")

        yield start


@pytest.fixture(scope="module")
def datasette(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("datasette"), free_port()
    run_sql(folder / "shop.db", ORDERS)
    with serving(["-m", "datasette", "shop.db", "-h", "127.0.0.1", "-p", port], port, folder):
        yield lambda page: page.goto(f"http://127.0.0.1:{port}/shop/orders")


def visit(page, path):
    page.goto("/".join(page.url.split("/")[:3]) + path)


def invoice(path, saves=True, **fields):
    def act(page):
        visit(page, LIST + path)
        for name, value in fields.items():
            (page.select_option if name == "status" else page.fill)(f"[name={name}]", value)
        if saves:
            with page.expect_navigation():
                page.click("[name=_save]")

    return act


def new_invoice(**changes):
    return invoice(
        "add/", **{"nummer": "RE-20", "kunde": "Nordwind KG", "betrag": "1775", "fällig": "04.03.2026"} | changes
    )


def deleting(number, confirms=True):
    def act(page):
        visit(page, f"{LIST}{number}/delete/")
        page.wait_for_timeout(200)
        with page.expect_navigation():
            page.click("[type=submit][value^=Ja]" if confirms else ".cancel-link")

    return act


def editing_the_page(page):
    page.locator("tr", has_text="RE-17").locator(".field-status").evaluate("(cell) => cell.textContent = 'Bezahlt'")


def ticket(path, button="submit", priority=None, **texts):
    def act(page):
        visit(page, path)
        for name, text in texts.items():
            page.locator(f"[name={name}]").first.fill(text)
        if priority:
            if not page.is_visible("#field-priority"):
                page.click("#modify .foldable a, h3.foldable a:has-text('Modify')")
            page.select_option("#field-priority", priority)
        if button:
            with page.expect_navigation():
                page.click(f"#propertyform [name={button}]")

    return act


def answering(path, answer):
    def act(page):
        visit(page, path)

    act.answer = answer
    return act


def exporting(query):
    def act(page):
        visit(page, f"/shop/orders?{query}")
        page.evaluate("(query) => { location = `/shop/orders.csv?${query}&_dl=on` }", query)

    return act


def going(path):
    return lambda page: visit(page, path)


JAMMED, TONER = {"field_summary": "Printer is jammed"}, {"comment": "Toner was replaced today"}
RECIPES = {
    "Change one row": (
        "books",
        invoice("17/change/", status="Bezahlt"),
        invoice("17/change/", status="Bezahlt", betrag="0"),
        editing_the_page,
    ),
    "Enter an amount and a day": (
        "books",
        new_invoice(),
        new_invoice(fällig="03.04.2026"),
        new_invoice(nummer="RE-16"),
    ),
    "Delete one record, and no other": ("books", deleting(17), deleting(18), deleting(17, confirms=False)),
    "Save a form on any site": (
        "books",
        invoice("18/change/", kunde="Nordwind KG"),
        invoice("17/change/", kunde="Nordwind KG"),
        invoice("18/change/", saves=False, kunde="Nordwind KG"),
    ),
    "Open a ticket, and keep its number": (
        "trac",
        ticket("/newticket", priority="critical", **JAMMED),
        ticket("/newticket", **JAMMED),
        ticket("/newticket", "preview", "critical", **JAMMED),
    ),
    "Change a ticket": (
        "trac",
        ticket("/ticket/1", priority="blocker"),
        ticket("/ticket/2", priority="blocker"),
        ticket("/ticket/1", "preview", "blocker"),
    ),
    "Leave a comment": (
        "trac",
        ticket("/ticket/1", **TONER),
        ticket("/ticket/1", "preview", **TONER),
        ticket("/ticket/1", None, **TONER),
    ),
    "Report a value": (
        "trac",
        answering("/ticket/2", "component2"),
        answering("/ticket/2", "component1"),
        answering("/ticket/1", "component1"),
    ),
    "Sort a table": (
        "datasette",
        going("/shop/orders?_sort_desc=total"),
        going("/shop/orders?_sort=total"),
        going("/shop/orders?_sort_desc=item"),
    ),
    "Export what was filtered": ("datasette", exporting("status=paid"), exporting("status=lost"), exporting("")),
}


def test_every_recipe_is_tried_and_is_short():
    blocks = examples("docs/recipes.md", "yaml")
    assert [block.heading for block in blocks] == list(RECIPES)
    assert max(len(block.code.splitlines()) for block in blocks) <= 4


@pytest.mark.parametrize("run", [0, 1, 2], ids=["right", "wrong", "wrong too"])
@pytest.mark.parametrize("recipe", RECIPES)
def test_a_recipe(request, page, tmp_path, recipe, run):
    app, *runs = RECIPES[recipe]
    request.getfixturevalue(app)(page)
    contract = tmp_path / "recipe.yaml"
    contract.write_text(f"postcond: 1\nexpect:\n{example('docs/recipes.md', 'yaml', heading=recipe).code}", "utf-8")
    with postcond.watch(page, contract, timeout=2 if run else 10, answer=getattr(runs[run], "answer", None)) as step:
        runs[run](page)
    receipt = step.receipt
    assert receipt.verdict == ("failed" if run else "verified"), str(receipt)
    assert receipt or receipt.diagnosis.cause != "other", receipt
    if recipe.startswith("Open") and not run:
        assert receipt.captured == {"ticket": "3"}
