"""The server of the generated applications, each under /SEED/. It knows the truth that verdicts are held to."""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

SCRIPT = Path(__file__).with_name("app.js").read_text(encoding="utf-8")
YES = ({"id": 7, "title": "Milk"}, {"success": True}, {"errors": []}, {"error": None}, {"id": 7, "error": "a bug"})
NO = (
    {"success": False},
    {"error": "Not allowed"},
    {"status": "error"},
    {"ok": False},
    {"errors": {"title": ["taken"]}},
)
GRAPHQL_YES = ({"data": {"saveNote": {"ok": True}}}, {"data": {"saveNote": {"userErrors": []}}, "errors": []})
GRAPHQL_NO = (
    {"data": None, "errors": [{"message": "Not allowed"}]},
    {"data": {"saveNote": {"userErrors": [{"message": "Taken"}]}}},
    {"data": {"saveNote": {"ok": False}}},
)
FIELDS = "<form method=post><input name=title {marks}><input name=folder></form>"
FORM_ERRORS = (
    FIELDS.format(marks="aria-invalid=true"),
    "<ul class=errorlist><li>Dieser Titel ist vergeben.</ul>" + FIELDS.format(marks=""),
    "<div class='alert alert-danger'>このタイトルは使えません</div>" + FIELDS.format(marks=""),
)
LOGIN_PATHS = ("login", "kirjaudu")


class Truth:
    """What the server knows of one run."""

    def __init__(self, design):
        self.design = design
        self.received = self.accepted = self._tries = 0
        self.over = threading.Event()

    def answer_to(self, body):
        """How to answer a write, which has then had its effect."""
        design = self.design
        if "decoy" in body:
            return "decoy"
        is_first, self._tries = self._tries == 0, self._tries + 1
        self.over.wait(design.latency)
        if design.first_answer and is_first:
            return design.first_answer
        self.accepted += design.answer in ("accepted", "500 after storing")
        return design.answer

    def pick(self, options):
        return options[self.design.wording % len(options)]


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.runs = {}
        self.sockets = serve(self.talk, "127.0.0.1", 0, compression=None)
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        threading.Thread(target=self.sockets.serve_forever, daemon=True).start()

    def add(self, design):
        """Serve an application, and return its address and its truth."""
        truth = self.runs[str(design.seed)] = Truth(design)
        return f"http://127.0.0.1:{self.server_port}/{design.seed}/", truth

    def __exit__(self, *_):
        self.shutdown(), self.sockets.shutdown(), self.server_close()

    def handle_error(self, request, client_address):
        with suppress(ConnectionError):
            raise

    def talk(self, socket):
        truth = self.runs[socket.request.path.strip("/")]
        with suppress(ConnectionClosed):
            for message in socket:
                if message == '{"type":"ping"}':
                    socket.send('{"type":"pong"}')
                    continue
                truth.received += 1
                answer = truth.answer_to(message)
                if answer == "connection lost":
                    return
                if answer != "silence":
                    socket.send(socket_reply(message, answer, truth))


def socket_reply(message, answer, truth):
    is_yes = answer in ("accepted", "decoy")
    mark = "outcome:saved" if is_yes else "outcome:again" if answer == "busy" else "outcome:no"
    said = truth.pick(({"ok": True}, {"type": "saved"}) if is_yes else NO[:4]) | {"mark": mark}
    if ack := re.match(r"42(\d+)", message):
        return f"43{ack[1]}{json.dumps([said])}"
    call = json.loads(message)
    return json.dumps(said | ({"id": call["id"]} if "id" in call else {}))


class Handler(BaseHTTPRequestHandler):
    def route(self):
        seed, _, name = self.path.partition("?")[0].lstrip("/").partition("/")
        self.truth = self.server.runs.get(seed)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        if self.truth is None or name == "beat":
            self.reply(204)
        elif self.command == "POST":
            self.truth.received += 1
            self.post(name, body)
        else:
            self.get(name)

    do_GET = do_POST = route

    def get(self, name):
        design, port = self.truth.design, self.server.server_port
        if name == "app.js":
            known = {
                "DESIGN": design._asdict(),
                "BASE": f"/{design.seed}/",
                "OTHER": f"http://localhost:{port}/{design.seed}/",
                "SOCKET": f"ws://127.0.0.1:{self.server.sockets.socket.getsockname()[1]}/{design.seed}",
            }
            script = "".join(f"const {key} = {json.dumps(value)};\n" for key, value in known.items()) + SCRIPT
            self.reply(200, script, "text/javascript")
        elif name in ("", "frame", "popup"):
            self.page("" if name else "<button disabled>Save</button><p id=note></p>", f"{name or 'main'}()")
        elif name == "left":
            self.page("<p>Saved</p>")
        elif name in LOGIN_PATHS:
            self.result("<form method=post><input name=tunnus><input type=password name=salasana></form>", False)
        elif name == "done":
            self.yes(200)
        elif name == "moved":
            self.reply(self.truth.pick((405, 200)), "[]")
        else:
            self.reply(200, "[]")

    def post(self, name, body):
        design, pick = self.truth.design, self.truth.pick
        if name == "save" and design.redirect in (301, 307, 308):
            self.reply(design.redirect, Location="moved")
            return
        answer = self.truth.answer_to(body)
        if answer == "accepted" and design.redirect == 303:
            self.reply(303, Location="done")
        elif answer in ("accepted", "decoy"):
            self.yes(pick((200, 200, 201, 204)) if design.transport in ("fetch", "xhr") else 200)
        elif answer in ("503", "422") and design.transport == "form":
            self.page(
                pick(FORM_ERRORS) if answer == "422" else "Busy",
                "again()",
                pick((200, 422)) if answer == "422" else 503,
            )
        elif answer in ("503", "422"):
            self.reply(int(answer), '{"mark": "outcome:again"}')
        elif answer == "login expired":
            self.reply(302, Location=pick(LOGIN_PATHS))
        elif answer == "silence":
            self.truth.over.wait(30)
        elif answer != "connection lost":
            self.no({"4xx": pick((400, 403, 404, 409, 422)), "no in the body": 200}.get(answer, 500))

    def yes(self, status):
        transport = self.truth.design.transport
        if transport == "form":
            self.result("", True)
        else:
            said = self.truth.pick(GRAPHQL_YES if transport == "graphql" else YES)
            self.reply(status, "" if status == 204 else json.dumps(said | {"mark": "outcome:saved"}))

    def no(self, status):
        transport = self.truth.design.transport
        if transport == "form":
            self.result(self.truth.pick(FORM_ERRORS), False, status)
        else:
            said = self.truth.pick(GRAPHQL_NO if transport == "graphql" else NO)
            self.reply(status, json.dumps(said | {"mark": "outcome:no"}))

    def result(self, html, is_saved, status=200):
        """The page that a form ends on. An optimistic application says "Saved" there whatever happened."""
        says_saved = (is_saved or self.truth.design.display == "optimistic") and self.truth.design.sender == "page"
        self.page(html + "<p>Saved</p>" * says_saved, f"report({json.dumps(is_saved)})", status)

    def page(self, html, part=None, status=200):
        script = f"<script src=app.js></script><script>parts.{part}</script>" if part else ""
        self.reply(status, f"<!doctype html><meta charset=utf-8><body>{html}{script}", "text/html; charset=utf-8")

    def reply(self, status, body="", kind="application/json", **headers):
        content = body.encode()
        self.send_response(status)
        caching = "no-store" if self.truth and self.truth.design.wording % 4 < 2 else "no-cache"
        for name, value in {
            "Content-Type": kind,
            "Content-Length": len(content),
            "Cache-Control": caching,
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
