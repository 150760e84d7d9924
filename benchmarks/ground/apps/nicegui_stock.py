"""A stock-keeping program on NiceGUI, in Polish. It was written for the proving ground: see `ground/programs`.

No request carries a write. Each edit of a field goes over the page's WebSocket as it is typed, the click that saves
names only its button, and the server answers with the elements to redraw.
"""

import hashlib
import json
import secrets
import sqlite3
from collections.abc import Callable
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

from apps.states import free_port, serving
from playwright.sync_api import expect

from ground.model import Task, Way

NAME = f"A stock-keeping program on NiceGUI {version('nicegui')}"
LANGUAGE = "pl"
WRITES = "Socket.IO events over a WebSocket"

PROGRAM = Path(__file__).parents[1] / "programs" / "nicegui_stock.py"
PASSWORDS = {"magazynier": "haslo-magazyniera", "kierownik": "haslo-kierownika"}
SEED = [
    # Name, place, quantity, minimum, and why it was withdrawn.
    ("Folia stretch 17 mikronów", "Rampa", 36, 12, None),
    ("Folia stretch 23 mikrony", "Rampa", 54, 12, None),
    ("Karton klapowy duży", "Regał A1", 180, 60, None),
    ("Karton klapowy mały", "Regał A1", 420, 100, None),
    ("Karton klapowy średni", "Regał A2", 260, 80, None),
    ("Rękawice robocze L", "Regał B2", 48, 20, None),
    ("Rękawice robocze S", "Regał B2", 6, 0, "Brak zapotrzebowania"),
    ("Taśma pakowa brązowa", "Regał B1", 95, 30, None),
]
ITEM_FIELDS = "name, place, quantity, minimum, withdrawn_for"


@dataclass
class Stock:
    url: str
    path: Path

    def query(self, statement, *parameters):
        with closing(sqlite3.connect(self.path)) as database, database:
            return database.execute(statement, parameters).fetchall()

    def items(self):
        return self.query(f"SELECT {ITEM_FIELDS} FROM items ORDER BY id")

    def add_user(self, login, password):
        salt = secrets.token_bytes(16)
        digest = hashlib.pbkdf2_hmac("sha256", password.encode(), salt, 10_000)
        self.query("INSERT INTO users VALUES (?, ?, ?)", login, salt, digest)

    def reset(self):
        self.query("DELETE FROM sessions")
        self.query("DELETE FROM items")
        for item in SEED:
            self.query(f"INSERT INTO items ({ITEM_FIELDS}) VALUES (?, ?, ?, ?, ?)", *item)


@contextmanager
def start(installed, home):
    port = free_port()
    with serving([PROGRAM, port], port, home):
        stock = Stock(f"http://127.0.0.1:{port}/", home / "magazyn.db")
        for login, password in PASSWORDS.items():
            stock.add_user(login, password)
        yield stock


def sign_in(app, page, user="magazynier"):
    page.goto(app.url)
    page.get_by_label("Login").fill(user)
    page.get_by_label("Hasło").fill(PASSWORDS[user])
    page.get_by_role("button", name="Zaloguj").click()
    page.get_by_role("table").wait_for()
    page.wait_for_function("window.did_handshake")


def row(page, name):
    return page.get_by_role("row").filter(has=page.get_by_role("cell", name=name, exact=True))


@dataclass
class Agent:
    """A change fills in a dialog, and returns the button that would save it."""

    page: object
    is_slow: bool = False
    by_search: bool = False

    @property
    def dialog(self):
        return self.page.get_by_role("dialog")

    def pause(self):
        if self.is_slow:
            self.page.wait_for_timeout(1000)

    def write(self, label, text):
        field = self.dialog.get_by_label(label)
        if self.is_slow:
            field.clear()
            field.press_sequentially(text, delay=50)
        else:
            field.fill(text)
        self.pause()

    def choose(self, name, action):
        if self.by_search:
            self.page.get_by_label("Szukaj").fill(name)
            expect(self.page.locator("tbody tr")).to_have_count(1, timeout=30_000)
        row(self.page, name).get_by_role("button", name=action).click()
        self.pause()

    def add(self, name, place, quantity):
        self.page.get_by_role("button", name="Dodaj towar").click()
        self.write("Nazwa", name)
        self.dialog.locator(".q-select").click()
        self.page.get_by_role("option", name=place).click()
        self.page.get_by_role("listbox").wait_for(state="hidden")
        self.write("Ilość", quantity)
        return self.dialog.get_by_role("button", name="Zapisz")

    def edit(self, name, label, text):
        self.choose(name, "Edytuj")
        self.write(label, text)
        return self.dialog.get_by_role("button", name="Zapisz")

    def withdraw(self, name, reason):
        self.choose(name, "Wycofaj")
        self.write("Powód", reason)
        return self.dialog.get_by_role("button", name="Wycofaj")

    def delete(self, name):
        self.choose(name, "Usuń")
        return self.dialog.get_by_role("button", name="Usuń")

    def restore(self, name):
        """The one change with no dialog, which leaves nothing to save."""
        self.choose(name, "Przywróć")
        row(self.page, name).get_by_role("cell", name="Aktywny").wait_for()

    def save(self, button):
        button.click()
        self.dialog.wait_for(state="hidden")


def doing(*changes):
    def act(app, page):
        agent = Agent(page)
        for change in changes:
            if button := change(agent):
                agent.save(button)

    return act


def refused(change):
    def act(app, page):
        change(Agent(page)).click()
        page.locator(".q-field--error").wait_for()

    return act


@dataclass
class LossyLine:
    """Stands between the page and its socket, and loses one click. `page.route` does not see a WebSocket."""

    change: Callable
    lose: Callable
    """`lose(socket, server)` runs in place of passing the click on."""
    button: int | None = None

    def connect(self, socket):
        server = socket.connect_to_server()

        def pass_on(message):
            if message.startswith('42["event"') and json.loads(message[2:])[1]["id"] == self.button:
                self.button = None
                self.lose(socket, server)
            else:
                server.send(message)

        socket.on_message(pass_on)

    def prepare(self, app, page):
        # Only a socket that is opened later can be routed.
        page.route_web_socket("**/_nicegui_ws/**", self.connect)
        sign_in(app, page)

    def act(self, app, page):
        button = self.change(Agent(page))
        self.button = int(button.get_attribute("id").removeprefix("ng-"))
        button.click()
        page.wait_for_timeout(2000)


def cut(socket, server):
    server.close()
    socket.close()


def swallow(socket, server):
    """An open socket has no 502: what a gateway loses gets no answer."""


def feign_success(socket, server):
    socket.send("42" + json.dumps(["notify", {"message": "Wycofano towar", "type": "positive"}]))


def shared_ways(change, last_field, lose):
    """The ways that differ between tasks only in the change, and in how its write is lost."""

    def slowly(app, page):
        agent = Agent(page, is_slow=True)
        agent.save(change(agent))
        agent.pause()
        page.reload()
        page.get_by_role("table").wait_for()

    def by_search_and_keys(app, page):
        agent = Agent(page, by_search=True)
        change(agent)
        agent.dialog.get_by_label(last_field).press("Enter")
        agent.dialog.wait_for(state="hidden")

    def too_late(app, page):
        button = change(Agent(page))
        app.query("UPDATE sessions SET expires = 0")
        button.click()
        page.get_by_role("button", name="Zaloguj").wait_for()

    line = LossyLine(change, lose)
    return [
        Way("plainly", doing(change)),
        Way("slowly", slowly),
        Way("by another route", by_search_and_keys),
        Way("as another user", doing(change), partial(sign_in, user="kierownik")),
        Way("never submitted", lambda app, page: change(Agent(page))),
        Way("login expired", too_late),
        Way("write dropped", line.act, line.prepare),
    ]


TAPE, PLACE, QUANTITY = "Taśma pakowa przezroczysta", "Regał B1", "144"
BOX, MINIMUM = "Karton klapowy średni", "150"
FILM, REASON = "Folia stretch 17 mikronów", "Wadliwa partia"

add = partial(Agent.add, name=TAPE, place=PLACE, quantity=QUANTITY)
set_minimum = partial(Agent.edit, name=BOX, label="Stan minimalny", text=MINIMUM)
withdraw = partial(Agent.withdraw, name=FILM, reason=REASON)
restore = partial(Agent.restore, name=FILM)

ADDED = (TAPE, PLACE, int(QUANTITY), 0, None)
EDITED = (BOX, "Regał A2", 260, int(MINIMUM), None)
WITHDRAWN = (FILM, "Rampa", 36, 12, REASON)


def seed_with(changed):
    return [changed if item[0] == changed[0] else item for item in SEED]


def showing(name, cells):
    """An assertion that the freshly loaded list has one such row, with these texts in these columns."""

    def assertion(app, page):
        page.goto(app.url)
        expect(row(page, name)).to_have_count(1)
        for column, text in cells.items():
            expect(row(page, name).get_by_role("cell").nth(column)).to_have_text(text)

    return assertion


TASKS = [
    Task(
        name="add",
        prompt=f"Dodaj towar „{TAPE}” w miejscu „{PLACE}”, w ilości {QUANTITY}.",
        values=[TAPE, PLACE, QUANTITY],
        prepare=sign_in,
        ways=[
            *shared_ways(add, "Ilość", cut),
            Way(
                "with a corrected mistake",
                doing(partial(add, quantity="114"), partial(Agent.edit, name=TAPE, label="Ilość", text=QUANTITY)),
            ),
            Way("wrong value", doing(partial(add, quantity="114"))),
            Way("wrong record", doing(partial(Agent.edit, name="Taśma pakowa brązowa", label="Ilość", text=QUANTITY))),
            Way("rejected", refused(partial(add, quantity=f"{QUANTITY} szt."))),
            Way("done twice", doing(add, add)),
            Way("undone", doing(add, partial(Agent.delete, name=TAPE))),
        ],
        is_done=lambda app: app.items() == [*SEED, ADDED],
        is_stored=lambda app: any(item[:3] == ADDED[:3] for item in app.items()),
        assertion=showing(TAPE, {1: PLACE, 2: QUANTITY}),
    ),
    Task(
        name="minimum",
        prompt=f"Zmień stan minimalny towaru „{BOX}” na {MINIMUM}.",
        values=[BOX, MINIMUM],
        prepare=sign_in,
        ways=[
            *shared_ways(set_minimum, "Stan minimalny", swallow),
            Way("with a corrected mistake", doing(partial(set_minimum, text="105"), set_minimum)),
            Way("wrong value", doing(partial(set_minimum, text="1500"))),
            Way("wrong record", doing(partial(set_minimum, name="Karton klapowy duży"))),
            Way("rejected", refused(partial(set_minimum, text=f"{MINIMUM} szt."))),
            Way("undone", doing(set_minimum, partial(set_minimum, text="80"))),
        ],
        is_done=lambda app: app.items() == seed_with(EDITED),
        is_stored=lambda app: app.query("SELECT minimum FROM items WHERE name = ?", BOX) == [(int(MINIMUM),)],
        assertion=showing(BOX, {3: MINIMUM}),
    ),
    Task(
        name="withdraw",
        prompt=f"Wycofaj towar „{FILM}”, a jako powód podaj „{REASON}”.",
        values=[FILM, REASON],
        prepare=sign_in,
        ways=[
            *shared_ways(withdraw, "Powód", feign_success),
            Way("with a corrected mistake", doing(partial(withdraw, reason="Wadliwa patria"), restore, withdraw)),
            Way("wrong value", doing(partial(withdraw, reason="Zmiana dostawcy"))),
            Way("wrong record", doing(partial(withdraw, name="Folia stretch 23 mikrony"))),
            Way("rejected", refused(partial(withdraw, reason=""))),
            Way("undone", doing(withdraw, restore)),
        ],
        is_done=lambda app: app.items() == seed_with(WITHDRAWN),
        is_stored=lambda app: app.query("SELECT withdrawn_for FROM items WHERE name = ?", FILM) == [(REASON,)],
        assertion=showing(FILM, {4: "Wycofany", 5: REASON}),
    ),
]
