"""`postcond view`, as a process of its own."""

import html
import json
import re
import subprocess
import sys
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit


class Reply(NamedTuple):
    status: int
    headers: dict
    content: bytes

    @property
    def markup(self):
        return self.content.decode()

    @property
    def text(self):
        """What a page says, on one line."""
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self._main)).split())

    @property
    def links(self):
        """The words and the address of each, apart from those in the bar at the top."""
        found = re.findall(r'<a [^>]*?href="([^"]*)"[^>]*>(.*?)</a>', self._main, re.S)
        return [(html.unescape(re.sub(r"<[^>]*>", " ", words)).strip(), html.unescape(to)) for to, words in found]

    @property
    def _main(self):
        return self.markup.partition("<main>")[2].partition("</main>")[0]


class Viewer:
    def __init__(self, *arguments, name="tester", **options):
        command = [sys.executable, "-m", "postcond", "view", "--json", "--name", name, *map(str, arguments)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)
        printed = ""
        while not printed.endswith("}\n"):
            printed += (line := self.process.stdout.readline())
            assert line, "it did not start"
        self.printed = json.loads(printed)
        self.url = self.printed["url"]
        self.port, self.root = urlsplit(self.url).port, urlsplit(self.url).path

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate()

    def ask(self, address="", form=None, **headers):
        """An address that starts with "/" is sent as it is, with no token. No redirect is followed."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=50)
        path = address if address.startswith("/") else self.root + address
        connection.request("GET" if form is None else "POST", path, form and urlencode(form), headers)
        with connection.getresponse() as reply:
            found = Reply(reply.status, {name.lower(): value for name, value in reply.getheaders()}, reply.read())
        connection.close()
        return found

    def page(self, address="", **query):
        reply = self.ask(f"{address}?{urlencode(query, doseq=True)}" if query else address)
        assert reply.status == 200, reply.text
        return reply

    def count(self, address):
        """Of the runs in a list."""
        return int(re.search(r"<h1>([\d,]+) run", self.page(address).markup)[1].replace(",", ""))


def write_runs(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path
