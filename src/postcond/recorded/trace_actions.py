"""What a Playwright trace says that the driver did. It names a control only by the script's own locator."""

import re
from collections.abc import Iterable
from pathlib import PureWindowsPath

import msgspec

from postcond._util.text import listing, quote
from postcond.evidence import Signal
from postcond.evidence.browser import Intervention, InterventionKind
from postcond.evidence.journal import FieldEntry, Journal, Press
from postcond.receipt.secrets import is_secret_name
from postcond.recorded.entries import Entry
from postcond.recorded.snapshots import Snapshot, TraceLog, TraceRow
from postcond.recorded.trace_methods import CONTENTS, HARMLESS, SCRIPTS

_NO_VIEWS = "a trace has the script's own actions, and what the pages showed only around those"
_TYPING = ("fill", "type", "pressSequentially")
_PRESSING = ("click", "dblclick", "tap", "press")
_NAME_IN_A_LOCATOR = re.compile(r'(?:label|text|name|placeholder)="((?:[^"\\]|\\.)*)"')
_MOST_ACTIONS = 2_000

_MEDIA = {
    "media": ("type", ""),
    "colorScheme": ("prefers-color-scheme", "light"),
    "reducedMotion": ("prefers-reduced-motion", "no-preference"),
    "forcedColors": ("forced-colors", "none"),
    "contrast": ("prefers-contrast", "no-preference"),
}
"""For each of Playwright's options, its name in CSS and its default."""

_KINDS: dict[str, InterventionKind] = {**dict.fromkeys(SCRIPTS, "script"), **dict.fromkeys(CONTENTS, "content")}
_SCHEMES: dict[str, InterventionKind] = {"javascript": "script", "data": "content"}
_OVERRIDES = ("url", "method", "headers", "postData")
_READS_TEXTS = re.compile(r"\(?ee\)? => ee\.map\(\(?e\)? => e\.(innerText|textContent \|\| (''|\"\"))\)")
"""How Playwright itself gets all the texts of a locator."""


def interventions_in(log: TraceLog, entries: Iterable[Entry]) -> Signal[list[Intervention]]:
    """A script or content is named by the call alone, since either may hold a secret."""
    calls = [call for call in log.calls if not _is_harmless(call)]
    found = [Intervention(kind, call.method) for call in calls if (kind := _kind_of(call))]
    answered = [f"{one.request.method} {one.request.url}" for one in entries if one.was_fulfilled]
    answered = answered or [call.method for call in calls if call.method == "fulfill"]
    found += [Intervention("reply", what) for what in answered]
    others = dict.fromkeys(quote(call.method, 60) for call in calls if not _kind_of(call) and call.method != "fulfill")
    gap = f"the driver called {listing(others, 5)}, which may do what no user could" if others else None
    return Signal(list(dict.fromkeys(found))[:_MOST_ACTIONS], gap)


def _kind_of(call: TraceRow) -> InterventionKind | None:
    if call.method == "goto":
        # A browser passes over tabs and line breaks in an address, and control characters before it.
        return _SCHEMES.get(re.sub(r"[\0- ]", "", str(call.params.get("url")).partition(":")[0]).lower())
    return _KINDS.get(call.method)


def _is_harmless(call: TraceRow) -> bool:
    # Playwright Test adds its own steps, and each call that they make has a row too.
    if call.owner == "Test" or _READS_TEXTS.fullmatch(str(call.params.get("expression"))):
        return True
    is_rewritten = call.method == "continue" and any(call.params.get(name) is not None for name in _OVERRIDES)
    return call.method in HARMLESS and not is_rewritten and not _kind_of(call)


def media_at(log: TraceLog, snapshot: Snapshot) -> dict[str, str]:
    """What was emulated in its tab: by the context's options, and then by the driver's calls."""
    calls = [call for call in log.calls if call.method == "emulateMedia" and call.startTime <= snapshot.timestamp]
    tabs = {one.callId: one.pageId for one in log.main_snapshots} if calls else {}
    changes = [msgspec.structs.asdict(row.options) for row in log.context_options if row.options]
    changes += [call.params for call in calls if tabs.get(call.callId, snapshot.pageId) == snapshot.pageId]
    media = dict(_MEDIA.values())
    for change in changes:
        for option, (name, default) in _MEDIA.items():
            if isinstance(value := change.get(option), str):
                media[name] = default if value == "no-override" else value
    return media


def uploads_until(log: TraceLog, snapshot: Snapshot) -> list[list[str]]:
    """The names of the files in each call that chose some."""
    calls = (call for call in log.calls if call.method == "setInputFiles" and call.startTime <= snapshot.timestamp)
    chosen = (call.params.get("payloads") or call.params.get("localPaths") for call in calls)
    # A Windows path takes either kind of slash.
    return [
        [str(one.get("name")) if isinstance(one, dict) else PureWindowsPath(str(one)).name for one in files]
        for files in chosen
        if isinstance(files, list)
    ]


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
