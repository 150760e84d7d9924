"""What a rebuilt page has lost, as gaps. `losses` is what the rebuilding tab says of the page that it has shown."""

import re
from collections.abc import Container, Iterable, Iterator
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from postcond._util.text import quote
from postcond.evidence import Evidence, Found, Signal, Survey, absent
from postcond.evidence.page import Box
from postcond.live.backends.base import Message
from postcond.live.frames import sighted_in
from postcond.matching.queries import PageQuery

_Seen = TypeVar("_Seen", Found, Survey)

_IN_DOUBT = "a style rule shows or hides it by a state that a trace does not hold, such as the focus"
"""The probe's own words, in sight.js."""
_LOST_STATE = re.compile(r"(?<!\\):(hover|focus(-\w+)?|(user-)?(in)?valid|indeterminate|state)(?![\w-])", re.IGNORECASE)
_UNRECORDED = {
    "makes a closed shadow root": rb"""shadowrootmode=["']?closed|attachShadow\(\s*\{\s*mode:\s*["'`]closed""",
    "assigns slots by script": rb"""slotAssignment["']?:\s*["'`]manual""",
    "switches a style sheet off": rb"(?:styleSheets\[\w{1,40}\]|\.sheet)\.disabled\s*=(?!=)",
    "leaves an animation's last frame in place": (
        rb"""\.animate\([^;]{0,300}?(?:opacity|visibility|display)[^;]{0,300}?fill["']?:\s*["'`](?:forwards|both)"""
    ),
}


def why_unrecorded(source: bytes) -> str | None:
    """What a document's own source does that changes the page and leaves no mark in a snapshot."""
    deeds = (deed for deed, sign in _UNRECORDED.items() if re.search(sign, source))
    return next((f"the page's source {deed}, which a trace does not hold" for deed in deeds), None)


def with_doubts(seen: Evidence, extreme: Evidence) -> Evidence:
    """A gap in each answer to which a lost state could have added. `extreme` is a look with such states supposed."""
    why = f"what is looked for may have been on the page: {_IN_DOUBT}"
    found = dict(seen.found)
    for key, answer in extreme.found.items():
        sighted = sighted_in(msgspec.to_builtins(answer.so_far or Found()))
        if key in found and any(one.get("why") == _IN_DOUBT for one in sighted):
            found[key] = Signal(replace(found[key].so_far or Found(), unrendered=False), found[key].gap or why)
    return replace(seen, found=found, survey=seen.survey.with_gap("a state that a trace does not hold may show more"))


def why_unreliable(losses: Message, missing_sheets: Iterable[str], loaded: Container[str]) -> str | None:
    """Why the rebuilt page may show what the real one did not. `loaded` has the addresses that the trace asked for."""
    never_asked_for = [url for url in losses["sheets"] if url.partition("#")[0] not in loaded]
    for url in (url for url in (*missing_sheets, *never_asked_for) if url not in losses["unused"]):
        return f"the trace lacks the style sheet {quote(url, 200)}; start tracing before the page is loaded"
    for host in (host for host in losses["hosts"] if host["box"] is None):
        return _may_have_a_root(host)
    return "a trace does not say which of the open dialogs lies on top" if losses["layers"] > 1 else None


def with_gaps(seen: Evidence, queries: Iterable[PageQuery], losses: Message) -> Evidence:
    """A look at the rebuilt page, with a gap wherever the real one may have shown more."""
    found = {one.key: _answer_despite(losses, one, seen.found[one.key]) for one in queries if one.key in seen.found}
    gap = next(_blind_spots(losses), None)
    # The survey is kept for the diagnosis, and must not prove to another contract what these answers could not.
    survey = seen.survey.with_gap(gap).map(lambda one: _with_hosts_in_doubt(one, losses))
    return replace(seen, found=found, survey=survey, signs=seen.signs.with_gap(gap))


def _may_have_a_root(host: Message) -> str:
    return f"<{quote(host['tag'], 60)[1:-1]}> may have had a closed shadow root, which a trace does not hold"


def _blind_spots(losses: Message) -> Iterator[str]:
    """Why the rebuilt page may lack what the real one showed."""
    yield from map(_may_have_a_root, losses["hosts"])
    yield from ["the trace lacks the content of a frame"] * bool(losses["frames"])
    yield from ["something on the page fades out, and the trace does not say how far it had got"] * losses["fading"]


def _answer_despite(losses: Message, query: PageQuery, answer: Signal[Found]) -> Signal[Found]:
    outermost = query.element or query.within
    states = {
        state: wanted for part in (outermost.chain() if outermost else ()) for state, wanted in part.states.items()
    }
    selectors = [query.css, *(part.selector for part in (outermost.chain() if outermost else ()))]
    if lost := _LOST_STATE.search(" ".join(filter(None, selectors))):
        return absent(f"a trace does not say which elements match {lost[0]}")
    if states.get("checked") == "mixed":
        return absent("a trace does not say whether a box is partly checked")
    if "focused" in states:
        return absent("a trace does not say which element has the focus")
    gap = next(_blind_spots(losses), None)
    if losses["invalid"] and ("invalid" in states or "invalid" in query.signs):
        gap = gap or "a field lacks a valid value, and a trace does not say whether the browser had marked it"
    if gap is None:
        return answer
    return Signal(replace(_with_hosts_in_doubt(answer.so_far or Found(), losses), unrendered=False), answer.gap or gap)


def _with_hosts_in_doubt(seen: _Seen, losses: Message) -> _Seen:
    """A closed shadow root decides whether its host's own content is shown."""
    if not losses["hosts"]:
        return seen
    plain: Any = msgspec.to_builtins(seen)
    for one in sighted_in(plain):
        for host in (host for host in losses["hosts"] if one.get("box") and _lies_in(one["box"], host["box"])):
            one.update(sight="unknown", why=_may_have_a_root(host))
    return msgspec.convert(plain, type(seen))


def _lies_in(inner: Box, outer: Box) -> bool:
    return all(outer[axis] <= inner[axis] + inner[axis + 2] / 2 <= outer[axis] + outer[axis + 2] for axis in (0, 1))
