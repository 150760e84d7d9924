"""One site, with one run's state, on a port of its own.

Its events stay in this process. No route reads or writes them, and none knows the task's conditions.
"""

import copy
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined

from postcond.arena import site as shared
from postcond.arena.site import File, Moved, NotFound, Refusal, Reply, Site, SiteRequest, View
from postcond.evidence import EventLog, SeenEvent, Signal

VARIANTS = ("date_native", "date_text", "count_select", "place_list", "icons", "dark")
"""Each re-renders one control. Without one there are calendars, steppers, autocomplete and labelled buttons."""
FAULTS = ("wrong_route", "expired_login", "lost_query", "soft_404", "interstitial", "dropped_write")

_STATIC = {"arena.css": "text/css", "arena.js": "text/javascript"}
_NOT_FOUND = View("missing.html", "Page not found")
_MOST_BYTES = 1 << 16


class Trap(NamedTuple):
    """The fault strikes once, at the first request that would write this event. That request then changes nothing."""

    fault: str
    event: str


@cache
def templates() -> Environment:
    """The sites' templates, loaded once."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"money": shared.money, "day": shared.day}
    environment.globals |= {"today": shared.TODAY, "card": shared.CARD}
    return environment


class SiteServer(ThreadingHTTPServer):
    """Serves from the moment it is made until its `with` block ends."""

    def __init__(
        self, site: Site, variant: str | None = None, trap: Trap | None = None, host: str = "127.0.0.1"
    ) -> None:
        super().__init__((host, 0), _SiteHandler)
        self.url = f"http://{host}:{self.server_port}"
        self.site, self.variant, self.trap = site, variant, trap
        self._events: list[SeenEvent] = []
        self._lock = threading.Lock()
        self._is_signed_in = True
        self._error: str | None = None
        self._stand_in: tuple[str, View] | None = None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def server_bind(self) -> None:
        """Bind the socket."""
        # Not HTTPServer's, which looks up the host's name.
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that goes away is no error."""
        with suppress(ConnectionError):
            raise

    def log(self) -> Signal[EventLog]:
        """The events so far."""
        with self._lock:
            return Signal(EventLog(list(self._events)))

    def respond(self, method: str, target: str, form: str, referer: str) -> tuple[int, Moved | File]:
        """The status and reply for one request. Refused input leads back to its page, with the message."""
        parts = urlsplit(target)
        request = SiteRequest(
            method, [unquote(one) for one in parts.path.split("/") if one], parse_qs(f"{parts.query}&{form}")
        )
        with self._lock:
            status, reply = 200, self._in_the_way(request, parts.path)
            try:
                reply = reply or self._answer(request)
            except NotFound:
                status, reply = 404, _NOT_FOUND
            except Refusal as refusal:
                back = urlsplit(referer)
                is_elsewhere = referer.startswith(self.url) and (method == "POST" or back[2:4] != parts[2:4])
                self._error, reply = str(refusal), Moved(referer if is_elsewhere else "/")
            if not isinstance(reply, View):
                return 303 if isinstance(reply, Moved) else 200, reply
            error, self._error = self._error, None
            values = {
                "site": self.site,
                "variant": self.variant,
                "request": request,
                "error": error,
                "query": parts.query,
            }
            html = templates().get_template(reply.template).render(heading=reply.heading, **values, **reply.values)
            return status, File("", "text/html", html.encode())

    def _in_the_way(self, request: SiteRequest, path: str) -> Reply | None:
        if request.path == ["login"] and request.method == "POST":
            self._is_signed_in = True
            self._events.append(SeenEvent("signed_in", {}))
            return Moved("/")
        if request.path == ["login"]:
            return View("login.html", "Sign in")
        if not self._is_signed_in:
            return Moved("/login")
        if self._stand_in and self._stand_in[0] == path:
            (_, view), self._stand_in = self._stand_in, None
            return view
        return None

    def _answer(self, request: SiteRequest) -> Reply:
        # A write is tried on a copy, so that one which is refused or dropped leaves nothing behind.
        changed = copy.deepcopy(self.site) if request.method == "POST" else self.site
        reply = changed.answer(request)
        if self.trap and isinstance(reply, Moved) and any(event.name == self.trap.event for event in request.events):
            fault, self.trap = self.trap.fault, None
            return self._strike(fault, reply.location)
        self.site = changed
        self._events += request.events
        return reply

    def _strike(self, fault: str, location: str) -> Moved:
        path = location.partition("?")[0]
        stand_ins = {"soft_404": _NOT_FOUND, "interstitial": View("interstitial.html", "Before you continue")}
        self._stand_in = (path, stand_ins[fault]) if fault in stand_ins else None
        self._is_signed_in = fault != "expired_login"
        return Moved({"wrong_route": "/", "lost_query": path}.get(fault, location))


class Handler(BaseHTTPRequestHandler):
    """What the lobby and the sites share in answering HTTP."""

    timeout = 30

    def send(self, status: int, reply: Moved | File) -> None:
        """Send a redirect or a file. One with a name is a download."""
        headers: Mapping[str, str] = (
            {"Location": reply.location}
            if isinstance(reply, Moved)
            else {"Content-Type": f"{reply.type}; charset=utf-8"}
        )
        content = b"" if isinstance(reply, Moved) else reply.content
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(content))}.items():
            self.send_header(name, value)
        if isinstance(reply, File) and reply.name:
            self.send_header("Content-Disposition", f'attachment; filename="{reply.name}"')
        self.send_header("Cache-Control", "max-age=3600" if self.path[1:] in _STATIC else "no-store")
        self.end_headers()
        self.wfile.write(content)

    def sends_static(self) -> bool:
        """Send the stylesheet or the script, if that is what was asked for."""
        if (name := self.path[1:]) in _STATIC:
            self.send(200, File("", _STATIC[name], (Path(__file__).with_name("static") / name).read_bytes()))
        return name in _STATIC

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing."""


class _SiteHandler(Handler):
    server: SiteServer

    def do_GET(self) -> None:
        if not self.sends_static():
            self._serve("")

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        self._serve(
            self.rfile.read(min(int(length) if length.isdecimal() else 0, _MOST_BYTES)).decode(errors="replace")
        )

    def _serve(self, form: str) -> None:
        self.send(*self.server.respond(self.command, self.path, form, self.headers.get("Referer", "")))
