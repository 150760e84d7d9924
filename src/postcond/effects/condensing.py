"""Cutting a journal and the bodies of writes down to what they say about some values.

Whole pages and bodies are too large for a receipt, and may hold anything. So what follows from them is noted first:
which write carried which value, what changed, and which of the answer's figures were never shown. A run without a
contract is always judged on that, so a receipt that is judged again gives the same verdict.
"""

import re
from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from postcond._util.text import cut
from postcond.effects.carrying import carried_by, has_value, is_figure, is_opaque
from postcond.effects.changes import changes_between, visits
from postcond.effects.fates import Fate, Write, chains, of_message, of_request
from postcond.effects.retries import sameness_of
from postcond.effects.setbacks import setbacks
from postcond.evidence import Evidence, Network, SeenMessage, SeenRequest, Signal
from postcond.evidence.journal import Change, Entry, Journal, Press, View
from postcond.evidence.model import NOT_CAPTURED
from postcond.evidence.network import Cargo
from postcond.matching.urls import query_of

_MOST_CHANGES = 30
_MOST_LINES = 8
_MOST_ENTRY_TEXTS = 200
_LONGEST_LINE = 300
_ID_OR_AMOUNT = re.compile(
    r"(?<![\w.,/-])(?:[A-Z]{1,6}[-_/]?\d[\dA-Z-]+|\d+[A-Z][\dA-Z-]{3,}|(?<=#)\d{2,}|\d{5,}(?![.,]\d)"
    r"|\d{1,3}(?:[.,]?\d{3})*[.,]\d\d|(?<=[$€£¥])\d+(?:[.,]\d+)*|\d+(?:[.,]\d+)*(?= ?[€£]))(?![\w/-]|[.,]\d)"
)

_Sent = TypeVar("_Sent", SeenRequest, SeenMessage)
_Action = TypeVar("_Action", Entry, Press)


def condensed(evidence: Evidence, sought: Sequence[str]) -> Evidence:
    """The evidence with a `Cargo` on each write, and with a journal that is small enough to keep."""
    if evidence.condensed_for is not None:
        return evidence
    journal, network = evidence.journal.so_far or Journal(), evidence.network.so_far or Network()
    entered = [text for entry in journal.entries for text in entry.texts if text.strip()][-_MOST_ENTRY_TEXTS:]
    values = list(dict.fromkeys([*sought, *entered]))
    writes = [of_request(hops) for hops in chains(network.requests) if hops[0].writes]
    writes += [of_message(one) for one in network.messages if one.direction == "sent" and not one.only_reads]
    cargoes = _cargoes(writes, values)

    def loaded(sent: _Sent) -> _Sent:
        return replace(sent, cargo=cargoes[id(sent)]) if id(sent) in cargoes else sent

    requests, messages = list(map(loaded, network.requests)), list(map(loaded, network.messages))
    entries = [_as_search_if_read(entry, network) for entry in journal.entries]
    followed = list(dict.fromkeys([*sought, *(entry.text for entry in entries if entry.text.strip())]))
    written = [write.at or 0 for write in writes if may_stand(write) and cargoes[id(write.sent)].values]
    signs = [one.name for found in evidence.found.values() for one in getattr(found.so_far, "elements", ()) if one.sign]
    brief = Journal(
        [_brief(entry, sought) for entry in entries],
        [_brief(press, sought) for press in journal.presses],
        _brief_views(journal.views, followed, signs),
        changes=_changes(replace(journal, entries=entries), followed, max(written, default=None)),
        unshown=_unshown(evidence.answer.whole or "", journal, network, values),
    )
    is_unwatched = evidence.journal.is_absent and not brief.unshown
    return replace(
        evidence,
        network=evidence.network.map(lambda one: replace(one, requests=requests, messages=messages)),
        journal=evidence.journal if is_unwatched else Signal(brief, evidence.journal.gap),
        before=evidence.before and replace(evidence.before, journal=NOT_CAPTURED["journal"]),
        condensed_for=list(sought),
    )


def _changes(journal: Journal, values: Sequence[str], written_at: float | None) -> list[Change]:
    """Those about the values come first. `written_at` is when the last of them was written."""
    found: list[Change] = []
    end = next((view for view in reversed(journal.views) if not view.is_frame), None)
    for earlier, last in visits(journal, written_at):
        found += changes_between(earlier, last, values)
        found += setbacks(journal, earlier, last, values) if last is end else ()

    def is_beside_the_point(change: Change) -> bool:
        return not any(has_value(f"{change.record} | {change.before} | {change.after}", value) for value in values)

    return sorted(dict.fromkeys(found), key=is_beside_the_point)[:_MOST_CHANGES]


def may_stand(write: Write) -> bool:
    """It was accepted, or nothing says that it was not."""
    if write.fate is not Fate.UNKNOWN or write.ending.login_page:
        return write.fate is Fate.ACCEPTED
    wrote = [hop for hop in write.hops if hop.writes][-1:]
    # A page that was just deleted is rightly not found, and a stand-in that says yes may have passed the write on.
    is_answered_well = any(hop.has_succeeded and (hop.answered_by or write.status in (404, 410)) for hop in wrote)
    return not write.ending.is_alarming or write.ending.is_mixed or is_answered_well


def _cargoes(writes: Iterable[Write], values: Sequence[str]) -> dict[int, Cargo]:
    found = {}
    accepted: set[Hashable] = set()
    for write in writes:
        same = sameness_of(write.sent) if write.fate is Fate.ACCEPTED else None
        found[id(write.sent)] = Cargo(carried_by(write.sent, values), is_opaque(write.sent), same in accepted)
        accepted |= {same} - {None}
    return found


def _as_search_if_read(entry: Entry, network: Network) -> Entry:
    """What went into the query of a read, and into no write, was a search or a filter."""
    later = [one for one in network.requests if (one.at or 0) >= entry.at - 1]
    asked = (one for one in later if not one.writes and (one.only_reads or query_of(one.url)))
    if entry.is_search or not entry.text or not any(carried_by(one, entry.texts) for one in asked):
        return entry
    return replace(entry, is_search=not any(carried_by(one, entry.texts) for one in later if one.writes))


def _brief(action: _Action, sought: Sequence[str]) -> _Action:
    """Of a record, the texts that name it and those with a value in them."""
    names = [text for text in action.record if not is_figure(text)][:1]
    telling = [text for text in action.record if text in names or any(has_value(text, one) for one in sought)]
    return replace(action, record=[cut(text, _LONGEST_LINE) for text in telling[:_MOST_LINES]])


def _brief_views(views: Sequence[View], values: Sequence[str], signs: Sequence[str]) -> list[View]:
    def is_telling(text: str) -> bool:
        return any(has_value(text, value) for value in values)

    known: dict[str, bool] = {}
    kept: list[View] = []
    last = max((place for place, view in enumerate(views) if not view.is_frame), default=0)
    for place, view in enumerate(views):
        for line in view.lines:
            if line not in known:
                known[line] = is_telling(line) or any(line in sign or sign in line for sign in signs if len(line) > 3)
        controls = [
            (label, value)
            for label, held in view.controls
            for value in [*filter(partial(has_value, held), values)] or [""]
        ]
        brief = replace(
            view,
            lines=[line for line in view.lines if known[line]][:_MOST_LINES],
            tables=[],
            items=[],
            controls=controls if place >= last else [],
            stored=[value for value in values if any(has_value(one, value) for one in view.stored)],
        )
        if place >= last or not kept or replace(kept[-1], at=brief.at) != brief:
            kept.append(brief)
    return kept


def _unshown(answer: str, journal: Journal, network: Network, values: Sequence[str]) -> list[str]:
    figures = list(dict.fromkeys(_ID_OR_AMOUNT.findall(answer)))[:_MOST_LINES]
    replies = [str(one.response.value) for one in network.requests if one.response]
    if not figures or not (journal.views or replies):
        return []
    texts = {*values, *journal.replies, *replies, *(one.url for one in network.requests)}
    texts |= {str(one.body.value) for one in network.messages if one.body}
    for view in journal.views:
        texts |= {view.title, view.url, *view.lines, *(held for _, held in view.controls)}
    return [one for one in figures if not any(one in text or has_value(text, one) for text in texts)]
