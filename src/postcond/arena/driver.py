"""A browser's mouse and keyboard, for the scripted agents. Controls are found by what a person would call them."""

import itertools
import json
from datetime import date
from pathlib import Path
from typing import Any, Self

from websockets.sync.client import connect

from postcond._util.decoding import value_of
from postcond.arena.site import day
from postcond.live.fetching import fetch

_SECONDS = 30
_FINDER = Path(__file__).with_name("static").joinpath("finder.js").read_text(encoding="utf-8").partition("export ")[2]


class Missing(Exception):
    """The page has no such control."""


class ArenaDriver:
    """Drives the first tab of a browser over CDP. `steps` counts what it has done."""

    def __init__(self, cdp_url: str) -> None:
        tab = next(tab for tab in value_of(fetch(f"{cdp_url}/json", {}, _SECONDS).content) if tab["type"] == "page")
        self.steps = 0
        self._socket = connect(tab["webSocketDebuggerUrl"], proxy=None, compression=None, max_size=None)
        self._ids = itertools.count(1)
        self._heard: set[str] = set()

    def __enter__(self) -> Self:
        self._socket.__enter__()
        self._send("Page.enable")
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def go(self, url: str) -> None:
        """Load a page, and wait for it."""
        self._heard.clear()
        self._send("Page.navigate", url=url)
        self._wait_for("Page.loadEventFired")

    def is_ready(self) -> bool:
        """Whether the page shows its ready marker, which proves nothing."""
        return bool(self._evaluate("document.querySelector('[data-status=ready]') !== null"))

    def click(self, name: str, within: str = "") -> None:
        """`within` is text of the row or card that holds it."""
        if self._press(name, within)["navigates"]:
            self._wait_for("Page.loadEventFired")

    def download(self, name: str) -> None:
        """Click, and wait for the download to begin."""
        self._press(name)
        self._wait_for("Page.downloadWillBegin")

    def type(self, label: str, text: str) -> None:
        """Replace a field's text."""
        self._press(label)
        self._evaluate("document.activeElement.select()")
        self._send("Input.insertText", text=text)

    def choose(self, label: str, option: str) -> None:
        """Set the value of a select or a native date field."""
        # The list of a select, like the picker of a native date field, is no part of the page.
        self._find(label, "", option)
        self.steps += 1

    def place(self, label: str, name: str) -> None:
        """Pick a place, from a select or by autocomplete."""
        if self._find(label)["kind"] == "select":
            self.choose(label, name)
        else:
            self.type(label, name[:-2])
            self._press(name)

    def count(self, label: str, number: int) -> None:
        """Set a number, in a select or with a stepper."""
        found = self._find(label)
        if found["kind"] == "select":
            self.choose(label, str(number))
        for _ in range(abs(number - int(found["value"])) if found["kind"] != "select" else 0):
            self._press(f"{'Increase' if number > int(found['value']) else 'Decrease'} {label}")

    def date(self, label: str, when: date) -> None:
        """Set a date, in a native field, a text field or a calendar."""
        kind = self._find(label)["kind"]
        if kind == "date":
            self.choose(label, when.isoformat())
        elif kind == "text":
            self.type(label, f"{when:%d/%m/%Y}")
        else:
            self._press(label)
            for _ in range(12):
                try:
                    self._press(day(when))
                    return
                except Missing:
                    self._press("Next month")

    def _find(self, name: str, within: str = "", value: str | None = None) -> dict[str, Any]:
        if found := self._evaluate(f"({_FINDER})(...{json.dumps([name, within, value])})"):
            return dict(found)
        raise Missing(name)

    def _press(self, name: str, within: str = "") -> dict[str, Any]:
        found = self._find(name, within)
        self._heard.clear()
        self.steps += 1
        for kind in ("mousePressed", "mouseReleased"):
            self._send("Input.dispatchMouseEvent", type=kind, x=found["x"], y=found["y"], button="left", clickCount=1)
        return found

    def _evaluate(self, expression: str) -> Any:
        return self._send("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def _send(self, method: str, **params: object) -> dict[str, Any]:
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := self._receive()).get("id") != number:
            pass
        return dict(message["result"])

    def _wait_for(self, event: str) -> None:
        while event not in self._heard:
            self._receive()

    def _receive(self) -> dict[str, Any]:
        message: dict[str, Any] = value_of(self._socket.recv(_SECONDS))
        self._heard.add(message.get("method", ""))
        return message
