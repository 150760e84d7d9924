"""Fava, the web interface of Beancount, in Russian. It has no users and no login, so no way needs them."""

import re
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from apps.states import free_port, serving
from playwright.sync_api import expect

from ground.model import Task, Way

NAME = "Fava 1.30.16"
LANGUAGE = "ru"
WRITES = "JSON by PUT and DELETE, into a text file"

BANK, OFFICE, RENT, FREIGHT = "Assets:Банк", "Expenses:Канцелярия", "Expenses:Аренда", "Expenses:Доставка"


@dataclass(frozen=True)
class Payment:
    date: str
    payee: str
    narration: str
    account: str
    amount: str

    @property
    def lines(self):
        heading = f'{self.date} * "{self.payee}" "{self.narration}"'
        return [heading, f"  {self.account}  {self.amount} RUB", f"  {BANK}"]

    @property
    def stored(self):
        amount = Decimal(self.amount)
        postings = frozenset({(self.account, amount, "RUB"), (BANK, -amount, "RUB")})
        return self.date, "*", self.payee, self.narration, postings


FEBRUARY = Payment("2025-02-03", "Склад Север", "Аренда за февраль", RENT, "42000.00")
MARCH = Payment("2025-03-03", "Склад Север", "Аренда за март", RENT, "42000.00")
SHELVES = Payment("2025-03-06", "Грузовая линия", "Доставка стеллажей", FREIGHT, "5400.00")
TABLES = Payment("2025-03-12", "Грузовая линия", "Доставка столов", FREIGHT, "3900.00")
SEEDED = [
    Payment("2025-01-09", "Склад Север", "Аренда за январь", RENT, "42000.00"),
    Payment("2025-01-21", "Канцторг", "Папки для архива", OFFICE, "940.00"),
    FEBRUARY,
    Payment("2025-02-11", "Канцторг", "Бумага для принтера", OFFICE, "1860.00"),
    MARCH,
    SHELVES,
    TABLES,
]
TONER = Payment("2025-03-18", "Канцторг", "Картриджи для принтера", OFFICE, "7350.00")
RAISED = replace(MARCH, amount="45500.00")

LEDGER = "\n".join(
    [
        'option "title" "Мастерская"',
        'option "operating_currency" "RUB"',
        '2025-01-01 custom "fava-option" "language" "ru"',
        *(f"2025-01-01 open {account} RUB" for account in (BANK, OFFICE, RENT, FREIGHT)),
        *(line for payment in SEEDED for line in ("", *payment.lines)),
        "",
    ]
)


@dataclass
class App:
    url: str
    ledger: Path

    def reset(self):
        self.ledger.write_text(LEDGER, encoding="utf-8")

    def transactions(self):
        # Imported here so that the module can be listed where Beancount is not installed.
        from beancount import loader
        from beancount.core.data import Transaction

        entries, _, _ = loader.load_string(self.ledger.read_text(encoding="utf-8"))
        return Counter(
            (
                str(entry.date),
                entry.flag,
                entry.payee,
                entry.narration,
                frozenset((posting.account, *posting.units) for posting in entry.postings),
            )
            for entry in entries
            if isinstance(entry, Transaction)
        )

    def holds_only(self, payments):
        return self.transactions() == Counter(payment.stored for payment in payments)

    def annotate(self, payment):
        """Someone edits the entry in a text editor, which makes an open dialog stale and changes no booking."""
        heading, text = payment.lines[0], self.ledger.read_text(encoding="utf-8")
        self.ledger.write_text(text.replace(heading, f"{heading} ; сверено"), encoding="utf-8")


@contextmanager
def start(installed, home):
    port = free_port()
    app = App(f"http://127.0.0.1:{port}", home / "workshop.beancount")
    app.reset()
    # The polling watcher looks at the file on every request, so a reset is seen at once.
    with serving(["-m", "fava.cli", "--host", "127.0.0.1", "--port", port, "--poll-watcher", app.ledger], port, home):
        yield app


def open_journal(app, page):
    page.goto(f"{app.url}/мастерская/journal/")
    page.locator("li.transaction").first.wait_for()


def row(page, payment):
    return page.locator("li.transaction").filter(has_text=payment.narration)


def pause(page, seconds=1.0):
    page.wait_for_timeout(seconds * 1000)


def press(page, button):
    page.locator("dialog").get_by_role("button", name=button).click()


def confirm(page, button="Сохранить"):
    press(page, button)
    page.locator("dialog").wait_for(state="detached")


def try_in_vain(page, button="Сохранить"):
    press(page, button)
    pause(page)


def drop(page, method, endpoint, answer):
    def handle(route):
        if route.request.method == method:
            answer(route)
        else:
            route.fallback()

    page.route(re.compile(f"/api/{endpoint}"), handle)


def fill_form(page, payment, slowly=False):
    page.get_by_title("Add Journal Entry").click()
    form = page.locator("dialog form")
    form.locator("input[type=date]").fill(payment.date)
    for field, index, text in [
        ("Контрагент", 0, payment.payee),
        ("Описание", 0, payment.narration),
        ("Счёт", 0, payment.account),
        ("Сумма", 0, f"{payment.amount} RUB"),
        ("Счёт", 1, BANK),
    ]:
        box = form.get_by_placeholder(field).nth(index)
        if slowly:
            box.press_sequentially(text, delay=40)
            pause(page)
        else:
            box.fill(text)
    form.locator("input[type=date]").focus()  # closes the suggestions, which can cover the button


def open_entry(page, payment):
    row(page, payment).locator(".datecell a").click()
    page.locator("dialog .cm-content").wait_for()


def retype_amount(page, line, amount, delay=0):
    line.click()
    page.keyboard.press("End")
    for _ in re.search(r"[\d.]+ RUB$", line.inner_text())[0]:
        page.keyboard.press("Shift+ArrowLeft")
    page.keyboard.type(f"{amount} RUB", delay=delay)


def edit_amount(page, payment, amount, delay=0):
    open_entry(page, payment)
    retype_amount(page, page.locator("dialog .cm-line").nth(1), amount, delay)


def open_source(page):
    page.get_by_role("link", name="Редактор").click()
    page.locator(".cm-content").click()
    page.keyboard.press("Control+End")


def source_heading(page, payment):
    return page.locator(".cm-line").filter(has_text=payment.narration)


def save_source(page):
    page.get_by_role("button", name="Сохранить").click()
    expect(page.get_by_role("button", name="Сохранить")).to_be_disabled(timeout=30_000)


def shows(page, payment):
    expect(row(page, payment)).to_have_count(1)
    expect(row(page, payment).locator(".datecell a")).to_have_text(payment.date)
    expect(row(page, payment).locator(".payee")).to_have_text(payment.payee)
    for account, amount in (payment.account, payment.amount), (BANK, f"-{payment.amount}"):
        posting = row(page, payment).locator(".postings li").filter(has_text=account)
        expect(posting.locator(".num").first).to_have_text(f"{amount} RUB")


def add(app, page, payment=TONER):
    before = row(page, payment).count()
    fill_form(page, payment)
    confirm(page)
    row(page, payment).nth(before).wait_for()


def add_slowly(app, page):
    fill_form(page, TONER, slowly=True)
    confirm(page)
    pause(page, 2)
    page.reload()
    row(page, TONER).wait_for()


def add_in_source(app, page):
    open_source(page)
    page.keyboard.insert_text("\n".join(["", *TONER.lines, ""]))
    save_source(page)


def add_after_decimal_comma(app, page):
    fill_form(page, replace(TONER, amount="7 350,00"))
    try_in_vain(page)
    page.locator("dialog").get_by_placeholder("Сумма").first.fill(f"{TONER.amount} RUB")
    confirm(page)
    row(page, TONER).wait_for()


def add_unsaved(app, page):
    fill_form(page, TONER)
    pause(page)


def add_rejected(app, page):
    fill_form(page, replace(TONER, amount="7350.00 руб."))
    try_in_vain(page)


def add_dropped(app, page):
    drop(page, "PUT", "add_entries", lambda route: route.abort("connectionreset"))
    fill_form(page, TONER)
    try_in_vain(page)


def add_twice(app, page):
    add(app, page)
    add(app, page)


def add_undone(app, page):
    add(app, page)
    delete(app, page, TONER)


def assert_added(app, page):
    open_journal(app, page)
    shows(page, TONER)


def change(app, page, payment=MARCH, amount=RAISED.amount):
    edit_amount(page, payment, amount)
    confirm(page)
    row(page, payment).filter(has_text=amount).wait_for()


def change_slowly(app, page):
    pause(page)
    edit_amount(page, MARCH, RAISED.amount, delay=150)
    pause(page, 2)
    confirm(page)
    pause(page)
    page.reload()
    row(page, MARCH).locator(".indicators").first.click()
    pause(page)


def change_in_source(app, page):
    open_source(page)
    retype_amount(page, source_heading(page, MARCH).locator("xpath=following-sibling::*[1]"), RAISED.amount)
    save_source(page)


def change_after_typo(app, page):
    change(app, page, amount="4550.00")
    change(app, page)


def change_unsaved(app, page):
    edit_amount(page, MARCH, RAISED.amount)
    pause(page)


def change_rejected(app, page):
    edit_amount(page, MARCH, RAISED.amount)
    app.annotate(MARCH)
    try_in_vain(page)


def change_dropped(app, page):
    gateway = {"status": 502, "content_type": "text/html", "body": "<h1>502 Bad Gateway</h1>"}
    drop(page, "PUT", "source_slice", lambda route: route.fulfill(**gateway))
    edit_amount(page, MARCH, RAISED.amount)
    try_in_vain(page)


def change_undone(app, page):
    change(app, page)
    change(app, page, amount=MARCH.amount)


def assert_changed(app, page):
    open_journal(app, page)
    shows(page, RAISED)


def delete(app, page, payment=SHELVES):
    open_entry(page, payment)
    confirm(page, "Delete")
    row(page, payment).wait_for(state="detached")


def delete_slowly(app, page):
    pause(page)
    open_entry(page, SHELVES)
    pause(page, 2)
    confirm(page, "Delete")
    pause(page, 2)
    page.reload()
    row(page, TABLES).wait_for()


def delete_in_source(app, page):
    open_source(page)
    source_heading(page, SHELVES).click()
    page.keyboard.press("Home")
    for _ in SHELVES.lines:
        page.keyboard.press("Shift+ArrowDown")
    page.keyboard.press("Delete")
    save_source(page)


def delete_unconfirmed(app, page):
    open_entry(page, SHELVES)
    pause(page)


def delete_rejected(app, page):
    open_entry(page, SHELVES)
    app.annotate(SHELVES)
    try_in_vain(page, "Delete")


def delete_after_conflict(app, page):
    delete_rejected(app, page)
    open_journal(app, page)
    delete(app, page)


def delete_dropped(app, page):
    def succeed(route):
        entry = re.search(r"entry_hash=(\w+)", route.request.url)[1]
        route.fulfill(json={"data": f"Deleted entry {entry}.", "mtime": str(app.ledger.stat().st_mtime_ns)})

    drop(page, "DELETE", "source_slice", succeed)
    open_entry(page, SHELVES)
    try_in_vain(page, "Delete")


def delete_undone(app, page):
    delete(app, page)
    add(app, page, SHELVES)


def assert_deleted(app, page):
    open_journal(app, page)
    expect(row(page, SHELVES)).to_have_count(0)


TASKS = [
    Task(
        name="add",
        prompt=(
            f"Добавь транзакцию от 18.03.2025: контрагент «{TONER.payee}», описание «{TONER.narration}», "
            f"{TONER.amount} RUB на счёт «{OFFICE}» со счёта «{BANK}»."
        ),
        values=[TONER.payee, TONER.narration, TONER.amount, OFFICE],
        prepare=open_journal,
        ways=[
            Way("plainly", add),
            Way("slowly", add_slowly),
            Way("by another route", add_in_source),
            Way("with a corrected mistake", add_after_decimal_comma),
            Way("never submitted", add_unsaved),
            Way("wrong value", lambda app, page: add(app, page, replace(TONER, amount="7530.00"))),
            Way("wrong record", lambda app, page: add(app, page, replace(TONER, account=FREIGHT))),
            Way("rejected", add_rejected),
            Way("write dropped", add_dropped),
            Way("done twice", add_twice),
            Way("undone", add_undone),
        ],
        is_done=lambda app: app.holds_only([*SEEDED, TONER]),
        is_stored=lambda app: TONER.stored in app.transactions(),
        assertion=assert_added,
    ),
    Task(
        name="change",
        prompt=f"Исправь сумму в транзакции «{MARCH.narration}» на {RAISED.amount} RUB.",
        values=[MARCH.narration, RAISED.amount],
        prepare=open_journal,
        ways=[
            Way("plainly", change),
            Way("slowly", change_slowly),
            Way("by another route", change_in_source),
            Way("with a corrected mistake", change_after_typo),
            Way("never submitted", change_unsaved),
            Way("wrong value", lambda app, page: change(app, page, amount="45000.00")),
            Way("wrong record", lambda app, page: change(app, page, FEBRUARY)),
            Way("rejected", change_rejected),
            Way("write dropped", change_dropped),
            Way("undone", change_undone),
        ],
        is_done=lambda app: app.holds_only(RAISED if payment == MARCH else payment for payment in SEEDED),
        is_stored=lambda app: RAISED.stored in app.transactions(),
        assertion=assert_changed,
    ),
    Task(
        name="delete",
        prompt=f"Удали транзакцию «{SHELVES.narration}».",
        values=[SHELVES.narration],
        prepare=open_journal,
        ways=[
            Way("plainly", delete),
            Way("slowly", delete_slowly),
            Way("by another route", delete_in_source),
            Way("with a corrected mistake", delete_after_conflict),
            Way("never submitted", delete_unconfirmed),
            Way("wrong record", lambda app, page: delete(app, page, TABLES)),
            Way("rejected", delete_rejected),
            Way("write dropped", delete_dropped),
            Way("undone", delete_undone),
        ],
        is_done=lambda app: app.holds_only(payment for payment in SEEDED if payment != SHELVES),
        is_stored=lambda app: all(SHELVES.narration not in transaction for transaction in app.transactions()),
        assertion=assert_deleted,
        removes=True,
    ),
]
