"""A small application with real state, which can be told to go wrong. It lists invoices, and edits them with forms."""

import html
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

WORDS = {
    "en": "Invoices|Invoice|Status|Amount|Changed by|Save|Preview|Open|Paid|Void|Saved.",
    "de": "Rechnungen|Rechnung|Stand|Betrag|Wer|Sichern|Vorschau|Offen|Bezahlt|Storniert|Gesichert.",
    "pl": "Faktury|Faktura|Stan|Kwota|Kto|Zapisz|Podgląd|Otwarta|Opłacona|Anulowana|Zapisano.",
}


class Ledger(ThreadingHTTPServer):
    """`fault` is None, "keeps the old value", "logged out" or "down"."""

    def reset(self, language="en", user="clerk", fault=None):
        self.language, self.user, self.fault, self.flash, self.visits = language, user, fault, "", 0
        self.invoices = {
            number: {"name": f"RE-{number}", "status": 0, "amount": "120.00", "by": "import"} for number in (16, 17, 18)
        }
        self.invoices[16]["status"] = 1

    @property
    def url(self):
        return f"http://127.0.0.1:{self.server_port}"

    @property
    def words(self):
        return WORDS[self.language].split("|")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        app, (_, _, path, query, _) = self.server, urlsplit(self.path)
        number = path.split("/")[2:3]
        if path == "/door":
            self.page(
                "Tür", "<form method=post><input name=who><input type=password name=word><button>OK</button></form>"
            )
        elif number and number[0].isdigit() and int(number[0]) in app.invoices:
            self.form(path, app.invoices[int(number[0])])
        elif path == "/invoices/new":
            self.form(path, {"name": "", "status": 0, "amount": ""})
        else:
            self.listing(dict(parse_qsl(query)).get("q", ""))

    def do_POST(self):
        app, sent = self.server, dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        _, _, number, *action = self.path.split("/")
        if app.fault == "down":
            self.page("Bad gateway", "", 502)
        elif app.fault == "logged out":
            self.redirect("/door")
        elif action == ["drop"]:
            app.invoices.pop(int(number)) if app.fault is None else None
            self.redirect("/invoices")
        elif "look" in sent:
            self.form(self.path, sent)
        elif not sent.get("amount", "").replace(".", "").isdigit():
            self.form(self.path, sent, "<p class=error>The amount is not valid.</p>")
        else:
            key = max(app.invoices) + 1 if number == "new" else int(number)
            if app.fault is None:
                app.invoices[key] = sent | {"by": app.user}
            app.flash = f"<p role=status>{app.words[10]}</p>"
            self.redirect("/invoices")

    def listing(self, query):
        app = self.server
        title, *headers = app.words[:5]
        rows = "".join(
            f"<tr><td><a href=/invoices/{number}>{html.escape(one['name'])}</a><td>{app.words[7 + int(one['status'])]}"
            f"<td>{one['amount']}<td>{one['by']}"
            f"<td><form method=post action=/invoices/{number}/drop><button>Delete</button></form>"
            for number, one in app.invoices.items()
            if query in one["name"]
        )
        flash, app.flash, app.visits = app.flash, "", app.visits + 1
        self.page(
            title,
            f"{flash}<form action=/invoices><input name=q aria-label=Q></form>"
            f"<a href=/invoices/new>+</a><p>Σ: {app.visits}</p>"
            f"<div><div><table><thead><tr><th>{'<th>'.join(headers)}<th><tbody>{rows}</table></div>"
            "<div><a href=?p=1>1</a> <a href=?p=2>2</a></div></div>",
        )

    def form(self, path, invoice, error=""):
        words = self.server.words
        options = "".join(
            f"<option value={code} {'selected' * (code == int(invoice['status']))}>{words[7 + code]}"
            for code in range(3)
        )
        self.page(
            f"{words[1]} {html.escape(invoice['name'])}",
            f"{error}<form method=post action={path}>"
            f"<p><label>{words[1]} <input name=name value='{html.escape(invoice['name'])}'></label>"
            f"<p><label for=s>{words[2]}</label> <select id=s name=status>{options}</select>"
            f"<p><label>{words[3]} <input name=amount value='{invoice.get('amount', '')}'></label>"
            f"<p><button name=keep value=1>{words[5]}</button> <button name=look value=1>{words[6]}</button></form>",
        )

    def page(self, title, content, status=200):
        app = self.server
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        top = f"<html lang={app.language}><title>{title}</title><link rel=icon href=data:,><header>{app.user}</header>"
        self.wfile.write(f"{top}<main><h1>{title}</h1>{content}</main>".encode())

    def redirect(self, path):
        self.send_response(303)
        self.send_header("Location", path)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Ledger(("127.0.0.1", 0), _Handler) as app:
        app.reset()
        threading.Thread(target=app.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield app
        finally:
            app.shutdown()


def fill(page, number=17, status=1, **texts):
    """From the list, open an invoice and fill in its form."""
    page.click(f"a[href='/invoices/{number}']")
    page.select_option("select", str(status))
    for name, text in texts.items():
        page.fill(f"[name={name}]", text)


def press(page, button="[name=keep]"):
    with page.expect_navigation():
        page.click(button)


def edit(page, *more, **fields):
    fill(page, *more, **fields)
    press(page)


def search(page, text):
    page.fill("[name=q]", text)
    with page.expect_navigation():
        page.press("[name=q]", "Enter")


def delete(page, number=17):
    press(page, f"form[action='/invoices/{number}/drop'] button")
