"""A shop that goes wrong in five ways, and sets its ready marker every time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ORDER = "/orders/42?tab=summary"

_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Mug shop</title>
<link rel="icon" href="data:,"><body data-status="ready"><main>{}</main></body></html>"""
_CONFIRMED = "<h1>Order confirmed</h1><p>Blue mug, 12.50 €</p><button>Track order</button>"
ADDRESS_FORM = "/orders/42/address"
# The demo needs no driver, so the page's own script plays the agent.
_ADDRESS = """<h1>Order 42</h1><form><label>Street <input name=street value="Mill Lane 1"></label><button>Save</button>
</form><p role=status></p><script>
const form = document.forms[0];
form.onsubmit = (event) => {
  event.preventDefault();
  fetch("/api/orders/42", { method: "PATCH", body: JSON.stringify({ street: form.street.value }) });
  document.querySelector("[role=status]").textContent = "Saved";
};
onload = () => {
  form.street.value = "Harbour Road 7";
  form.street.dispatchEvent(new Event("input", { bubbles: true }));
  form.querySelector("button").click();
};</script>"""
_REDIRECTS = {
    "wrong route": "/basket",
    "expired login": "/login?next=/orders/42",
    "lost query": "/orders/42",
}
_ORDER_PAGES = {
    "soft 404": "<h1>Page not found</h1><p>Try the search.</p>",
    "interstitial": "<h1>Before you continue</h1><p>Our terms have changed.</p><button>Accept</button>",
}
_OTHER_PAGES = {
    ADDRESS_FORM: _ADDRESS,
    "/basket": "<h1>Your basket</h1><p>Blue mug, 12.50 €</p><button>Place order</button>",
    "/login": "<h1>Sign in</h1><label>Password <input type=password></label><button>Sign in</button>",
}
STATES = ("right page", *_REDIRECTS, *_ORDER_PAGES)


class ShopServer(ThreadingHTTPServer):
    """The shop. Set `state` to one of `STATES` to choose what goes wrong."""

    state = STATES[0]

    @property
    def site(self) -> str:
        """Its origin."""
        return f"http://127.0.0.1:{self.server_port}"


class _ShopHandler(BaseHTTPRequestHandler):
    server: ShopServer
    timeout = 30

    def do_GET(self) -> None:
        state = self.server.state
        is_redirected = self.path == ORDER and state in _REDIRECTS
        content = _OTHER_PAGES.get(self.path.partition("?")[0]) or _ORDER_PAGES.get(state, _CONFIRMED)
        self.send_response(302 if is_redirected else 200)
        if is_redirected:
            self.send_header("Location", _REDIRECTS[state])
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(b"" if is_redirected else _PAGE.format(content).encode())

    def do_PATCH(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b'{"ok": false, "message": "already shipped"}')

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serving() -> Iterator[ShopServer]:
    """The shop on a free loopback port, until the block ends."""
    with ShopServer(("127.0.0.1", 0), _ShopHandler) as shop:
        threading.Thread(target=shop.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        try:
            yield shop
        finally:
            shop.shutdown()
