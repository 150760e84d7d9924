"""What a Playwright trace says was typed, chosen and pressed. It names a control only by the script's own locator."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from msgspec import Struct

from postcond._util.decoding import typed_reader
from postcond.evidence import Signal
from postcond.evidence.journal import FieldEntry, Journal, Press
from postcond.receipt.secrets import is_secret_name

_NO_VIEWS = "a trace has the script's own actions, and not what the pages showed"
_TYPING = ("fill", "type", "pressSequentially")
_PRESSING = ("click", "dblclick", "tap", "press")
_NAME_IN_A_LOCATOR = re.compile(r'(?:label|text|name|placeholder)="((?:[^"\\]|\\.)*)"')
_MOST_ACTIONS = 2_000


class _Call(Struct):
    type: str = ""
    callId: str = ""
    method: str = ""
    params: dict[str, Any] = {}
    startTime: float = 0
    message: str = ""
    wallTime: float | None = None
    monotonicTime: float | None = None


_read_call = typed_reader(_Call)


def actions_in(rows: Iterable[bytes]) -> tuple[Signal[Journal], list[tuple[str, str]]]:
    """The journal, and the name and value of each secret that was typed."""
    calls: list[_Call] = []
    elements: dict[str, str] = {}
    offset = 0.0
    for row in (row for row in rows if b"snapshot" not in row[:40] and len(calls) < _MOST_ACTIONS):
        with suppress(ValueError, RecursionError):
            call = _read_call(row)
            if call.type == "context-options" and call.wallTime and call.monotonicTime:
                offset = call.wallTime - call.monotonicTime
            elif call.type == "before" and "selector" in call.params:
                calls.append(call)
            elif call.type == "log" and "resolved to" in call.message:
                elements[call.callId] = call.message
    entries, presses, secrets = [], [], []
    for call in calls:
        selector, element, at = (
            str(call.params["selector"]),
            elements.get(call.callId),
            (call.startTime + offset) / 1000,
        )
        label = [selector, *_NAME_IN_A_LOCATOR.findall(selector)][-1]
        if call.method in _PRESSING:
            presses.append(Press(at, str(call.params.get("key") or label)))
        elif call.method == "selectOption":
            options = [one for one in call.params.get("options") or () if isinstance(one, dict)]
            texts = [text for one in options for text in one.values() if isinstance(text, str)]
            entries.append(FieldEntry(at, label, texts, is_typed=False))
        elif call.method in _TYPING:
            text = str(call.params.get("value") or call.params.get("text") or "")
            # A control that the trace does not describe may be a password field.
            names = [label, *re.findall(r'(?:type|name|id|autocomplete)="([^"]*)"', element or "")]
            secrets += [("", text)] if any(map(is_secret_name, names)) else []
            is_secret = element is None or any(map(is_secret_name, names))
            is_search = 'type="search"' in (element or "")
            entries.append(FieldEntry(at, label, [] if is_secret else [text], is_search=is_search, secret=is_secret))
    return Signal(Journal(entries, presses), _NO_VIEWS), secrets
