"""`postcond serve`, as a process of its own."""

import json
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import Request, urlopen


class Served:
    def __init__(self, *arguments):
        command = [sys.executable, "-m", "postcond", "serve", "--json", "--port", "0", *map(str, arguments)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        printed = ""
        while not printed.endswith("}\n"):
            printed += (line := self.process.stdout.readline())
            assert line, "it did not start"
        self.url, self.admin_token = (json.loads(printed).get(key) for key in ("url", "admin_token"))
        self.port = int(self.url.rpartition(":")[2])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def ask(self, path, token="", body=None):
        """The status, and the lines of JSON."""
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        try:
            reply = urlopen(Request(self.url + path, content, {"Authorization": f"Bearer {token}"}), timeout=30)
        except HTTPError as error:
            reply = error
        with reply:
            return reply.status, [json.loads(line) for line in reply]

    def new_run(self):
        return self.ask("/runs", self.admin_token, {})[1][0]

    def send(self, run, events):
        status, [reply] = self.ask(f"/runs/{run['run']}/events", run["write_token"], events)
        return status, reply

    def read(self, run):
        status, events = self.ask(f"/runs/{run['run']}/events", run["read_token"])
        assert status == 200
        return events
