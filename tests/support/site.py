import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from websockets.datastructures import Headers
from websockets.frames import Opcode
from websockets.http11 import Request
from websockets.protocol import State
from websockets.server import ServerProtocol


class Received(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes


class Site(ThreadingHTTPServer):
    """A server whose routes a test sets. `url` and `other_url` reach it as two different sites."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.other_url = f"http://localhost:{self.server_port}"
        self.routes = {}
        self.received = []
        self.ending = threading.Event()
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()

    def page(self, path, html, **reply):
        """Serve HTML, and return its URL."""
        return self.reply(path, f'<!doctype html><meta charset="utf-8">{html}', type="text/html", **reply)

    def reply(self, path, body="", *, status=200, type="text/plain", headers=None, delay=0):
        """`path` may start with a method. A dict or a list is sent as JSON."""
        if isinstance(body, dict | list):
            body, type = json.dumps(body), "application/json"

        def answer(handler):
            self.ending.wait(delay)
            handler.answer(body, status, {"Content-Type": type, "Cache-Control": "no-store", **(headers or {})})

        return self.route(path, answer)

    def route(self, path, answer):
        self.routes[path] = answer
        return self.url + path.split()[-1]

    def websocket(self, path, on_message):
        """Serve a WebSocket. `on_message` is given each text, and a function that sends one."""

        def talk(handler):
            protocol = ServerProtocol()
            headers = Headers(handler.headers.items())
            protocol.send_response(protocol.accept(Request(handler.path, headers)))
            handler.wfile.writelines(protocol.data_to_send())
            protocol = ServerProtocol(state=State.OPEN)

            def send(text):
                protocol.send_text(text.encode())
                handler.wfile.writelines(protocol.data_to_send())

            while data := handler.connection.recv(65536):
                protocol.receive_data(data)
                for frame in protocol.events_received():
                    if frame.opcode is Opcode.CLOSE:
                        return
                    on_message(frame.data.decode(errors="replace"), send)

        return self.route(path, talk).replace("http", "ws", 1)

    def wait_for(self, path, times=1):
        deadline = time.monotonic() + 30
        while sum(one.path.partition("?")[0] == path for one in self.received) < times:
            assert time.monotonic() < deadline, f"{path} was not asked for {times} times"
            time.sleep(0.005)

    def close(self):
        self.ending.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        with suppress(ConnectionError):
            raise


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.received.append(Received(self.command, self.path, dict(self.headers), self.body))
        path, routes = self.path.partition("?")[0], self.server.routes
        if answer := routes.get(f"{self.command} {path}") or routes.get(path):
            answer(self)
        else:
            self.answer("" if path == "/favicon.ico" else "no such route", 204 if path == "/favicon.ico" else 404)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = serve

    def answer(self, body, status=200, headers=None):
        content = body if isinstance(body, bytes) else body.encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
