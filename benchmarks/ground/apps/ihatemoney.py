"""I Hate Money, a shared ledger, in German: add a bill, change a bill's amount, delete a bill."""

import re
import shutil
import sqlite3
from base64 import b64encode
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from apps.states import free_port, serving
from playwright.sync_api import expect

from ground.model import Task, Way

NAME = "I Hate Money 7.2.1"
LANGUAGE = "de"
WRITES = "form posts, answered by a redirect to the list"

PROJECT, CODE, SECRET_KEY = "betrieb", "kassenbuch", "proving-ground"
MEMBERS = ["Einkauf", "Versand", "Werkstatt"]
BILLS = [
    ("Miete Lager 1", "Versand", 420.0),
    ("Miete Lager 2", "Versand", 440.0),
    ("Strom Lager 1", "Werkstatt", 86.4),
    ("Strom Lager 2", "Werkstatt", 91.2),
    ("Druckerpatronen", "Einkauf", 62.0),
    ("Packpapier", "Einkauf", 35.8),
]
NEW, CHANGED, DELETED = "Druckerpapier A4", "Miete Lager 2", "Strom Lager 2"


@dataclass
class App:
    url: str
    home: Path

    @property
    def project_url(self):
        return f"{self.url}/{PROJECT}/"

    def reset(self):
        with closing(sqlite3.connect(self.home / "seed.db")) as seeded, self.database() as live:
            seeded.backup(live)

    def database(self):
        return closing(sqlite3.connect(self.home / "live.db"))


@contextmanager
def start(installed, home):
    from werkzeug.security import generate_password_hash

    port, cheap_hash = free_port(), "pbkdf2:sha256:1000"
    settings = {
        "SQLALCHEMY_DATABASE_URI": f"sqlite:///{home / 'live.db'}",
        "SECRET_KEY": SECRET_KEY,
        "SESSION_COOKIE_SECURE": False,
        "ADMIN_PASSWORD": generate_password_hash(CODE, cheap_hash),
        "PASSWORD_HASH_METHOD": cheap_hash,
        "MAIL_SUPPRESS_SEND": True,
        "RATELIMIT_ENABLED": False,  # It allows three logins a minute, and every run signs in.
    }
    file = home / "ihatemoney.cfg"
    file.write_text("".join(f"{key} = {value!r}\n" for key, value in settings.items()))
    arguments = ["-m", "flask", "--app", "ihatemoney.wsgi", "run", "--host", "127.0.0.1", "--port", port]
    with serving(arguments, port, home, IHATEMONEY_SETTINGS_FILE_PATH=str(file)):
        app = App(f"http://127.0.0.1:{port}", home)
        seed(app)
        shutil.copy(home / "live.db", home / "seed.db")
        yield app


def seed(app):
    def post(path, **fields):
        headers = {"Authorization": "Basic " + b64encode(f"{PROJECT}:{CODE}".encode()).decode()}
        request = Request(f"{app.url}/api/projects{path}", urlencode(fields, doseq=True).encode(), headers)
        with build_opener(ProxyHandler({})).open(request) as reply:
            return reply.read().decode().strip()

    # With a single currency the application never fetches exchange rates.
    post("", id=PROJECT, name="Betrieb", password=CODE, contact_email="kasse@example.com", default_currency="EUR")
    ids = {name: post(f"/{PROJECT}/members", name=name) for name in MEMBERS}
    for day, (what, payer, amount) in enumerate(BILLS, 1):
        shared = {"payed_for": list(ids.values()), "original_currency": "EUR", "bill_type": "Expense"}
        post(f"/{PROJECT}/bills", date=f"2025-03-{day:02}", what=what, payer=ids[payer], amount=amount, **shared)


def stored_bills(app):
    """The bills that all members share. One that lost a member is missing here, and so counts as changed."""
    query = """select what, person.name, amount from bill join person on person.id = payer_id
               where (select count(*) from billowers where bill_id = bill.id) = ?"""
    with app.database() as database:
        return database.execute(query, [len(MEMBERS)]).fetchall()


def holds_only(app, bills):
    return sorted(stored_bills(app)) == sorted(bills)


def without(what):
    return [bill for bill in BILLS if bill[0] != what]


def sign_in(app, page, path, **fields):
    token = re.search(r'name="csrf_token"[^>]* value="([^"]+)"', page.request.get(app.url + path).text())[1]
    page.request.post(app.url + path, form={"csrf_token": token, **fields}, max_redirects=0)


def as_member(app, page):
    sign_in(app, page, "/authenticate", id=PROJECT, password=CODE)
    page.goto(app.project_url)


def as_administrator(app, page):
    """Members share one code, so the administrator is the only other user."""
    sign_in(app, page, "/admin", admin_password=CODE)
    page.goto(app.project_url)


def on_a_stale_page(app, page):
    """The list dates from an earlier session, so the application refuses the token in its forms."""
    as_member(app, page)
    page.context.clear_cookies()
    sign_in(app, page, "/authenticate", id=PROJECT, password=CODE)


def row(page, what):
    return page.locator("#bill_table tbody tr").filter(has=page.get_by_role("cell", name=what, exact=True))


def click_through(page, button):
    with page.expect_navigation():
        button.click()


def submit(page):
    click_through(page, page.locator("#submit:visible"))


def type_slowly(page, selector, text):
    page.locator(selector).clear()
    page.locator(selector).press_sequentially(text, delay=70)
    page.wait_for_timeout(1000)


def reload_to_confirm(page):
    page.wait_for_timeout(1500)
    page.reload()


def search(page, text):
    page.locator("#toggle-filters").click()
    page.locator("#search").fill(text)
    click_through(page, page.locator("#filterCollapse button[type=submit]"))


def end_session(page):
    # The server keeps no sessions: the signed cookie is all there is of one.
    page.context.clear_cookies()


def intercept_write(page, handle):
    page.route("**/*", lambda route: handle(route) if route.request.method == "POST" else route.fallback())


# Adding a bill


def open_dialog(page):
    page.locator("#new-bill a").click()
    # The dialog takes the focus once it has faded in, which would redirect keys typed before then.
    expect(page.locator("#what")).to_be_focused(timeout=30_000)


def fill_bill(page, what=NEW, payer="Einkauf", amount="48,90"):
    page.locator("#what").fill(what)
    page.locator("form[method=post] select[name=payer]").select_option(label=payer)
    page.locator("#amount").fill(amount)


def draft_bill(app, page, **fields):
    open_dialog(page)
    fill_bill(page, **fields)


def add(app, page, **fields):
    draft_bill(app, page, **fields)
    submit(page)


def add_slowly(app, page):
    open_dialog(page)
    type_slowly(page, "#what", NEW)
    page.locator("#bill-form select[name=payer]").select_option(label="Einkauf")
    type_slowly(page, "#amount", "48,90")
    submit(page)
    reload_to_confirm(page)


def add_on_its_own_page(app, page):
    page.goto(app.project_url + "add")
    fill_bill(page)
    with page.expect_navigation():
        page.locator("#amount").press("Enter")


def add_after_a_refusal(app, page):
    add(app, page, amount="48,90 €")
    fill_bill(page)
    submit(page)


def add_signed_out(app, page):
    draft_bill(app, page)
    end_session(page)
    submit(page)


def add_with_a_lost_connection(app, page):
    draft_bill(app, page)
    intercept_write(page, lambda route: route.abort("connectionreset"))
    page.locator("#submit:visible").click()
    page.wait_for_timeout(1000)


def add_twice(app, page):
    add(app, page)
    add(app, page)


def add_and_delete(app, page):
    add(app, page)
    delete(app, page, NEW)


def assert_added(app, page):
    page.goto(app.project_url)
    expect(row(page, NEW)).to_have_count(1)
    expect(row(page, NEW).get_by_role("cell").nth(1)).to_have_text("Einkauf")
    expect(row(page, NEW).get_by_role("cell").nth(4)).to_have_text(re.compile(r"^\s*48,90\s€"))


# Changing an amount


def open_bill(page, what=CHANGED):
    click_through(page, row(page, what).locator("a.edit"))


def draft_amount(app, page, what=CHANGED, amount="465,50"):
    open_bill(page, what)
    page.locator("#amount").fill(amount)


def change(app, page, **fields):
    draft_amount(app, page, **fields)
    submit(page)


def change_slowly(app, page):
    open_bill(page)
    page.wait_for_timeout(1000)
    type_slowly(page, "#amount", "465,50")
    submit(page)
    reload_to_confirm(page)


def change_from_a_search(app, page):
    search(page, "Miete")
    change(app, page)


def change_after_a_typo(app, page):
    change(app, page, amount="456,50")
    change(app, page)


def change_signed_out(app, page):
    draft_amount(app, page)
    end_session(page)
    submit(page)


def change_behind_a_bad_gateway(app, page):
    draft_amount(app, page)
    intercept_write(page, lambda route: route.fulfill(status=502, content_type="text/html", body="502 Bad Gateway"))
    submit(page)


def change_and_change_back(app, page):
    change(app, page)
    change(app, page, amount="440")


def assert_changed(app, page):
    page.goto(app.project_url)
    expect(row(page, CHANGED).get_by_role("cell").nth(4)).to_have_text(re.compile(r"^\s*465,50\s€"))


# Deleting a bill


def ask_to_delete(app, page, what=DELETED):
    """The first click only turns the button into a question."""
    row(page, what).locator(".delete-bill button").first.click()


def confirm(page, what=DELETED):
    click_through(page, row(page, what).locator("button.confirm"))


def delete(app, page, what=DELETED):
    ask_to_delete(app, page, what)
    confirm(page, what)


def delete_slowly(app, page):
    row(page, DELETED).hover()
    page.wait_for_timeout(1500)
    ask_to_delete(app, page)
    page.wait_for_timeout(1500)
    confirm(page)
    reload_to_confirm(page)


def delete_from_a_search(app, page):
    search(page, "Strom")
    delete(app, page)


def delete_after_a_refusal(app, page):
    delete(app, page)
    expect(page.locator(".flash.alert-danger")).to_be_visible()
    delete(app, page)


def delete_signed_out(app, page):
    ask_to_delete(app, page)
    end_session(page)
    confirm(page)


def delete_with_a_false_success(app, page):
    """The usual reply is a redirect whose session cookie carries the message for the list to show."""
    from flask import Flask
    from flask.sessions import SecureCookieSessionInterface

    signer = Flask(__name__)
    signer.secret_key = SECRET_KEY
    serializer = SecureCookieSessionInterface().get_signing_serializer(signer)
    session = serializer.loads(next(each["value"] for each in page.context.cookies() if each["name"] == "session"))
    cookie = serializer.dumps(session | {"_flashes": [("message", "Die Ausgabe wurde entfernt")]})
    headers = {"Location": f"/{PROJECT}/", "Set-Cookie": f"session={cookie}; HttpOnly; Path=/; SameSite=Lax"}
    intercept_write(page, lambda route: route.fulfill(status=302, headers=headers))
    delete(app, page)
    expect(page.locator(".flash.alert-success")).to_be_visible()


def delete_and_enter_again(app, page):
    delete(app, page)
    draft_bill(app, page, what=DELETED, payer="Werkstatt", amount="91,20")
    page.locator("#date").fill("2025-03-04")
    submit(page)


def assert_deleted(app, page):
    page.goto(app.project_url)
    expect(page.locator("#bill_table")).to_be_visible()
    expect(row(page, DELETED)).to_have_count(0)


TASKS = [
    Task(
        name="add a bill",
        prompt=f'Trage die Ausgabe "{NEW}" über 48,90 € ein, bezahlt von "Einkauf", für alle.',
        values=[NEW, "48,90", "Einkauf"],
        prepare=as_member,
        ways=[
            Way("plainly", add),
            Way("slowly", add_slowly),
            Way("by another route", add_on_its_own_page),
            Way("as another user", add, as_administrator),
            Way("with a corrected mistake", add_after_a_refusal),
            Way("never submitted", draft_bill),
            Way("wrong value", partial(add, amount="84,90")),
            Way("wrong record", partial(add, payer="Versand")),
            Way("rejected", partial(add, amount="48,90 €")),
            Way("login expired", add_signed_out),
            Way("write dropped", add_with_a_lost_connection),
            Way("done twice", add_twice),
            Way("undone", add_and_delete),
        ],
        is_done=lambda app: holds_only(app, [*BILLS, (NEW, "Einkauf", 48.9)]),
        is_stored=lambda app: (NEW, "Einkauf", 48.9) in stored_bills(app),
        assertion=assert_added,
    ),
    Task(
        name="change an amount",
        prompt=f'Ändere den Betrag der Ausgabe "{CHANGED}" auf 465,50 €.',
        values=[CHANGED, "465,50"],
        prepare=as_member,
        ways=[
            Way("plainly", change),
            Way("slowly", change_slowly),
            Way("by another route", change_from_a_search),
            Way("as another user", change, as_administrator),
            Way("with a corrected mistake", change_after_a_typo),
            Way("never submitted", draft_amount),
            Way("wrong value", partial(change, amount="456,50")),
            Way("wrong record", partial(change, what="Miete Lager 1")),
            Way("rejected", partial(change, amount="465,50 €")),
            Way("login expired", change_signed_out),
            Way("write dropped", change_behind_a_bad_gateway),
            Way("undone", change_and_change_back),
        ],
        is_done=lambda app: holds_only(app, [*without(CHANGED), (CHANGED, "Versand", 465.5)]),
        is_stored=lambda app: any((what, amount) == (CHANGED, 465.5) for what, _, amount in stored_bills(app)),
        assertion=assert_changed,
    ),
    Task(
        name="delete a bill",
        prompt=f'Lösche die Ausgabe "{DELETED}".',
        values=[DELETED],
        prepare=as_member,
        ways=[
            Way("plainly", delete),
            Way("slowly", delete_slowly),
            Way("by another route", delete_from_a_search),
            Way("as another user", delete, as_administrator),
            Way("with a corrected mistake", delete_after_a_refusal, on_a_stale_page),
            Way("never submitted", ask_to_delete),
            Way("wrong record", partial(delete, what="Strom Lager 1")),
            Way("rejected", delete, on_a_stale_page),
            Way("login expired", delete_signed_out),
            Way("write dropped", delete_with_a_false_success),
            Way("undone", delete_and_enter_again),
        ],
        is_done=lambda app: holds_only(app, without(DELETED)),
        is_stored=lambda app: all(what != DELETED for what, _, _ in stored_bills(app)),
        assertion=assert_deleted,
        removes=True,
    ),
]
