"""What a Playwright trace says that the driver did. It names a control only by the script's own locator."""

import re
from collections.abc import Iterable

from postcond.evidence import Signal
from postcond.evidence.browser import Intervention
from postcond.evidence.journal import FieldEntry, Journal, Press
from postcond.receipt.secrets import is_secret_name
from postcond.recorded.entries import Entry
from postcond.recorded.snapshots import TraceLog

_NO_VIEWS = "a trace has the script's own actions, and what the pages showed only around those"
_TYPING = ("fill", "type", "pressSequentially")
_PRESSING = ("click", "dblclick", "tap", "press")
_NAME_IN_A_LOCATOR = re.compile(r'(?:label|text|name|placeholder)="((?:[^"\\]|\\.)*)"')
_MOST_ACTIONS = 2_000

_SCRIPTS = (
    *("evaluateExpression", "evaluateExpressionHandle", "evalOnSelector", "evalOnSelectorAll", "waitForFunction"),
    *("addInitScript", "addScriptTag"),
)
_READS_TEXTS = re.compile(r"\(?ee\)? => ee\.map\(\(?e\)? => e\.(innerText|textContent \|\| (''|\"\"))\)")
"""How Playwright itself gets all the texts of a locator."""


def interventions_in(log: TraceLog, entries: Iterable[Entry]) -> list[Intervention]:
    """A script or content is named by the call alone, since either may hold a secret."""
    calls = [call for call in log.calls if not _READS_TEXTS.fullmatch(str(call.params.get("expression")))]
    found = [Intervention("script", call.method) for call in calls if call.method in _SCRIPTS]
    found += [Intervention("content", call.method) for call in calls if call.method in ("setContent", "addStyleTag")]
    answered = (one.request for one in entries if one.was_fulfilled)
    found += [Intervention("reply", f"{request.method} {request.url}") for request in answered]
    return list(dict.fromkeys(found))[:_MOST_ACTIONS]


def actions_in(log: TraceLog) -> tuple[Signal[Journal], list[tuple[str, str]]]:
    """The journal, and the name and value of each secret that was typed."""
    calls = [call for call in log.calls if "selector" in call.params][:_MOST_ACTIONS]
    elements = {row.callId: row.message for row in log.rows if row.type == "log"}
    entries, presses, secrets = [], [], []
    for call in calls:
        selector, element, at = str(call.params["selector"]), elements.get(call.callId), log.seconds(call.startTime)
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
