"""The collector's routes and the MCP tools, as real clients of real servers find them."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.request import urlopen

from support.drivers import free_port
from support.interface.commands import json_keys
from support.serving import Served


def collector():
    with tempfile.TemporaryDirectory() as folder, Served("--db", Path(folder) / "events.db") as served:
        yield from (f"serve --json has {key}" for key in ("url", "admin_token") if getattr(served, key))
        status, [run] = served.ask("/runs", served.admin_token, {"run": "one"})
        path, event = "/runs/one/events", {"id": 1, "name": "paid", "data": {}}
        replies = {
            "POST /runs": (status, run),
            "POST /runs/RUN/events": served.ask(path, run.get("write_token"), [event]),
            "GET /runs/RUN/events": served.ask(path, run.get("read_token")),
            "GET /runs/RUN/events with no token": served.ask(path),
        }
        for route, (status, body) in replies.items():
            yield f"{route} answers {status}"
            yield from json_keys(route, body)
        with urlopen(f"{served.url}{path}?token={run.get('write_token')}", json.dumps(event).encode()) as beacon:
            yield f"POST /runs/RUN/events?token= answers {beacon.status}"
        with urlopen(f"{served.url}/postcond.js") as script:
            yield f"GET /postcond.js answers {script.status}"


def mcp():
    command = [sys.executable, "-m", "postcond", "mcp", "--cdp", f"http://127.0.0.1:{free_port()}"]
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"] if "id" in message else None

        send(id=1, method="initialize", params=hello)
        send(method="notifications/initialized")
        tools = send(id=2, method="tools/list")["tools"]
        server.kill()
    for tool in tools:
        name, given = f"the tool {tool['name']}", tool["inputSchema"]
        yield f"{name} needs only: {' '.join(given.get('required', ()))}".strip()
        yield from (f"{name} takes {key}" for key in given["properties"])
        yield from (f"{name} returns {key}" for key in tool["outputSchema"]["properties"])
