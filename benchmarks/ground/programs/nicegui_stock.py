"""A small stock-keeping program on NiceGUI, in Polish.

python nicegui_stock.py PORT keeps its data in `magazyn.db`, in the current folder.
"""

import hashlib
import secrets
import sqlite3
import sys
import time
from contextlib import closing

from fastapi.responses import RedirectResponse
from nicegui import app, ui

SCHEMA = """
CREATE TABLE IF NOT EXISTS users (login TEXT PRIMARY KEY, salt BLOB NOT NULL, hash BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS sessions (browser TEXT PRIMARY KEY, login TEXT NOT NULL, expires REAL NOT NULL);
CREATE TABLE IF NOT EXISTS items (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    place TEXT NOT NULL,
    quantity INTEGER NOT NULL,
    minimum INTEGER NOT NULL,
    withdrawn_for TEXT
);
"""
PLACES = ["Regał A1", "Regał A2", "Regał B1", "Regał B2", "Rampa"]
COLUMNS = {
    "name": "Nazwa",
    "place": "Miejsce",
    "quantity": "Ilość",
    "minimum": "Stan minimalny",
    "status": "Status",
    "withdrawn_for": "Powód wycofania",
    "actions": "Akcje",
}
SESSION_SECONDS = 8 * 3600
REQUIRED = {"To pole jest wymagane": lambda text: bool(text and text.strip())}
WHOLE_NUMBER = {"Podaj liczbę całkowitą": lambda text: text.strip().isdecimal() and len(text.strip()) < 10}


def query(statement, *parameters):
    with closing(sqlite3.connect("magazyn.db")) as database, database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(statement, parameters)]


def current_user():
    found = query("SELECT login FROM sessions WHERE browser = ? AND expires > ?", browser_id(), time.time())
    return found[0]["login"] if found else None


def browser_id():
    return app.storage.browser["id"]


def is_password(login, password):
    return any(
        secrets.compare_digest(user["hash"], hashlib.pbkdf2_hmac("sha256", password.encode(), user["salt"], 10_000))
        for user in query("SELECT * FROM users WHERE login = ?", login)
    )


@ui.page("/logowanie", title="Logowanie – Magazyn")
def sign_in_page():
    def sign_in():
        if not is_password(login.value, password.value):
            ui.notify("Nieprawidłowy login lub hasło", type="negative")
            return
        query("REPLACE INTO sessions VALUES (?, ?, ?)", browser_id(), login.value, time.time() + SESSION_SECONDS)
        ui.navigate.to("/")

    with ui.card().classes("absolute-center"):
        ui.label("Logowanie").classes("text-h6")
        login = ui.input("Login")
        password = ui.input("Hasło", password=True).on("keydown.enter", sign_in)
        ui.button("Zaloguj", on_click=sign_in)


def sign_out():
    query("DELETE FROM sessions WHERE browser = ?", browser_id())
    ui.navigate.to("/logowanie")


def listed_items():
    items = query("SELECT * FROM items ORDER BY name, id")
    return [item | {"status": "Wycofany" if item["withdrawn_for"] else "Aktywny"} for item in items]


def are_valid(*fields):
    # Every field is checked, so that all the errors show at once.
    return False not in [field.validate() for field in fields]


@ui.page("/", title="Towary – Magazyn")
def stock_page():
    user = current_user()
    if not user:
        return RedirectResponse("/logowanie")

    def write(message, statement, *parameters):
        # The page's socket outlives its session, so each write asks again.
        if not current_user():
            ui.navigate.to("/logowanie")
            return
        query(statement, *parameters)
        dialog.close()
        table.rows = listed_items()
        ui.notify(message, type="positive")

    def edit(item=None):
        def save():
            if not are_valid(name, place, quantity, minimum):
                return
            values = (name.value.strip(), place.value, int(quantity.value), int(minimum.value))
            if item:
                statement = "UPDATE items SET name = ?, place = ?, quantity = ?, minimum = ? WHERE id = ?"
                write("Zapisano zmiany", statement, *values, item["id"])
            else:
                write("Dodano towar", "INSERT INTO items (name, place, quantity, minimum) VALUES (?, ?, ?, ?)", *values)

        shown = item or {"name": "", "place": None, "quantity": 0, "minimum": 0}
        dialog.clear()
        with dialog, ui.card().classes("w-96 items-stretch"):
            ui.label("Edycja towaru" if item else "Nowy towar").classes("text-h6")
            name = ui.input("Nazwa", value=shown["name"], validation=REQUIRED)
            place = ui.select(PLACES, label="Miejsce", value=shown["place"], validation=REQUIRED)
            quantity = ui.input("Ilość", value=str(shown["quantity"]), validation=WHOLE_NUMBER)
            minimum = ui.input("Stan minimalny", value=str(shown["minimum"]), validation=WHOLE_NUMBER)
            for field in (name, quantity, minimum):
                field.on("keydown.enter", save)
            buttons("Zapisz", save)
        dialog.open()

    def withdraw(item):
        def save():
            if are_valid(reason):
                statement = "UPDATE items SET withdrawn_for = ? WHERE id = ?"
                write("Wycofano towar", statement, reason.value.strip(), item["id"])

        dialog.clear()
        with dialog, ui.card().classes("w-96 items-stretch"):
            ui.label(f"Wycofać towar „{item['name']}”?").classes("text-h6")
            reason = ui.input("Powód", validation=REQUIRED).on("keydown.enter", save)
            buttons("Wycofaj", save)
        dialog.open()

    def restore(item):
        write("Przywrócono towar", "UPDATE items SET withdrawn_for = NULL WHERE id = ?", item["id"])

    def delete(item):
        dialog.clear()
        with dialog, ui.card():
            ui.label(f"Usunąć towar „{item['name']}”?").classes("text-h6")
            buttons("Usuń", lambda: write("Usunięto towar", "DELETE FROM items WHERE id = ?", item["id"]))
        dialog.open()

    def buttons(label, action):
        with ui.row().classes("justify-end"):
            ui.button("Anuluj", on_click=dialog.close).props("flat")
            ui.button(label, on_click=action)

    with ui.header().classes("items-center"):
        ui.label("Magazyn").classes("text-h6")
        ui.space()
        ui.label(user)
        ui.button("Wyloguj", on_click=sign_out).props("flat color=white")
    with ui.row().classes("w-full items-center justify-between"):
        search = ui.input("Szukaj")
        ui.button("Dodaj towar", on_click=lambda: edit())
    columns = [{"name": key, "field": key, "label": label, "align": "left"} for key, label in COLUMNS.items()]
    table = ui.table(columns=columns, rows=listed_items(), title="Towary").classes("w-full")
    search.bind_value_to(table, "filter")
    table.add_slot(
        "body-cell-actions",
        """<q-td :props="props">
            <q-btn flat dense label="Edytuj" @click="$parent.$emit('edit', props.row)" />
            <q-btn flat dense v-if="props.row.withdrawn_for" label="Przywróć"
                @click="$parent.$emit('restore', props.row)" />
            <q-btn flat dense v-else label="Wycofaj" @click="$parent.$emit('withdraw', props.row)" />
            <q-btn flat dense color="negative" label="Usuń" @click="$parent.$emit('delete', props.row)" />
        </q-td>""",
    )
    for action in (edit, withdraw, restore, delete):
        table.on(action.__name__, lambda event, action=action: action(event.args))
    dialog = ui.dialog()
    return None


if __name__ == "__main__":
    with closing(sqlite3.connect("magazyn.db")) as connection:
        connection.executescript(SCHEMA)
    ui.run(
        host="127.0.0.1",
        port=int(sys.argv[1]),
        language="pl",
        storage_secret=secrets.token_hex(),
        show=False,
        reload=False,
    )
