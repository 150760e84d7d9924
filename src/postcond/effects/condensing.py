"""Cutting a journal and the bodies of writes down to what they say about some values.

Whole pages and bodies are too large for a receipt, and may hold anything. So what follows from them is noted first:
which write carried which value, what changed, and which of the answer's figures were never shown. A run without a
contract is always judged on that, so a receipt that is judged again gives the same verdict.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import cache, partial
from typing import TypeVar

from msgspec.structs import replace

from postcond._util.text import cut
from postcond.effects.carrying import carried_by, has_value, is_figure, is_opaque, is_value
from postcond.effects.changes import acted_on, changes_between, visits
from postcond.effects.differences import listings_in
from postcond.effects.fates import Fate, Write, chains, may_be_accepted, of_message, of_request
from postcond.effects.figures import unshown_figures
from postcond.effects.retries import sameness_of
from postcond.effects.setbacks import setbacks
from postcond.evidence import Evidence, Network, SeenMessage, SeenRequest, Signal
from postcond.evidence.journal import Change, FieldEntry, Journal, PageView, PlainTable, Press
from postcond.evidence.model import NOT_CAPTURED
from postcond.evidence.network import Carried
from postcond.matching.vocabulary.actions import PAGING

_MOST_CHANGES = 30
_MOST_LINES = 8
_MOST_ENTRIES = 40
"""So many of the latest entries are looked for in a write, and on the pages."""
_LINES_FOR_EACH = 4
_MOST_READS = 20
_MOST_LISTS = 10
_LONGEST_LINE = 300

_Sent = TypeVar("_Sent", SeenRequest, SeenMessage)
_Action = TypeVar("_Action", FieldEntry, Press)


def condensed(evidence: Evidence, sought: Sequence[str]) -> Evidence:
    """The evidence with a `Carried` on each write, and with a journal that is small enough to keep."""
    if evidence.condensed_for is not None:
        return evidence
    journal, network = evidence.journal.so_far or Journal(), evidence.network.so_far or Network()
    writes = [of_request(hops) for hops in chains(network.requests) if hops[0].writes]
    writes += [of_message(one) for one in network.messages if one.direction == "sent" and not one.only_reads]
    carried = _carried_by_each(writes, sought, journal.entries)

    def loaded(sent: _Sent) -> _Sent:
        return replace(sent, carried=carried[id(sent)]) if id(sent) in carried else sent

    requests, messages = list(map(loaded, network.requests)), list(map(loaded, network.messages))
    entries = _with_searches_marked(journal.entries, network, carried.values())
    entered = [entry.text for entry in entries if entry.text.strip()]
    followed = list(dict.fromkeys([*sought, *entered[-_MOST_ENTRIES:]]))
    written = [write.at or 0 for write in writes if may_be_accepted(write) and carried[id(write.sent)].values]
    signs = [one.name for found in evidence.found.values() for one in getattr(found.so_far, "elements", ()) if one.sign]
    brief = Journal(
        [_brief(entry, sought) for entry in entries],
        [_brief(press, sought) for press in journal.presses],
        _brief_views(journal.views, followed, signs),
        changes=_changes(replace(journal, entries=entries), sought, followed, max(written, default=None)),
        records=_records_among(sought, journal),
        unshown=unshown_figures(evidence.answer.whole or "", journal, network, [*sought, *entered]),
    )
    is_unwatched = evidence.journal.is_absent and not brief.unshown
    return replace(
        evidence,
        network=evidence.network.map(lambda one: replace(one, requests=requests, messages=messages)),
        journal=evidence.journal if is_unwatched else Signal(brief, evidence.journal.gap),
        before=evidence.before and replace(evidence.before, journal=NOT_CAPTURED["journal"]),
        condensed_for=list(sought),
    )


def _changes(journal: Journal, sought: Sequence[str], values: Sequence[str], written_at: float | None) -> list[Change]:
    """Those about the values come first. `written_at` is when the last of them was written."""
    found: list[Change] = []
    end = next((view for view in reversed(journal.views) if not view.is_frame), None)
    for earlier, last in visits(journal, written_at):
        found += changes_between(earlier, last, values)
        found += setbacks(journal, earlier, last, sought, values) if last is end else ()

    def is_beside_the_point(change: Change) -> bool:
        return not any(has_value(f"{change.record} | {change.before} | {change.after}", value) for value in values)

    return sorted(dict.fromkeys(found), key=is_beside_the_point)[:_MOST_CHANGES]


def _records_among(values: Sequence[str], journal: Journal) -> list[str]:
    listings = (one for view in acted_on(journal)[:_MOST_LISTS] for one in listings_in(view).values())
    named = {row[0 if one.item else one.key_of(row) or 0] for one in listings for row in one.rows if len(row) > 1}
    return [value for value in values if any(is_value(name, value) for name in named)]


def _carried_by_each(
    writes: Iterable[Write], sought: Sequence[str], entries: Sequence[FieldEntry]
) -> dict[int, Carried]:
    found, times = {}, [entry.at for entry in entries]
    accepted: set[Hashable] = set()
    for write in writes:
        earlier = entries[: bisect_right(times, (write.at or 0) + 1)][-_MOST_ENTRIES:]
        values = dict.fromkeys([*sought, *(text for entry in earlier for text in entry.texts if text.strip())])
        same = sameness_of(write.sent) if write.fate is Fate.ACCEPTED else None
        fields = write.sent.body.value if write.sent.body else None
        is_paging = isinstance(fields, dict) and bool(fields) and all(map(PAGING.fullmatch, fields))
        found[id(write.sent)] = Carried(
            carried_by(write.sent, values), is_opaque(write.sent), same in accepted, is_paging
        )
        accepted |= {same} - {None}
    return found


def _with_searches_marked(
    entries: Sequence[FieldEntry], network: Network, carried: Iterable[Carried]
) -> list[FieldEntry]:
    """What went into the query of a read, and into no write, was a search or a filter."""
    written = {value for one in carried for value in one.values}
    reads = [one for one in network.requests if one.only_reads or (not one.writes and "?" in one.url)]
    times = [one.at or 0 for one in reads]

    def is_search(entry: FieldEntry) -> bool:
        later = reads[bisect_left(times, entry.at - 0.1) :][:_MOST_READS]
        return (
            bool(entry.text) and written.isdisjoint(entry.texts) and any(carried_by(one, [entry.text]) for one in later)
        )

    return [entry if entry.is_search else replace(entry, is_search=is_search(entry)) for entry in entries]


def _brief(action: _Action, sought: Sequence[str]) -> _Action:
    """Of a record, the texts that name it and those with a value in them."""
    names = [text for text in action.record if not is_figure(text)][:1]
    telling = [text for text in action.record if text in names or any(has_value(text, one) for one in sought)]
    return replace(action, record=[cut(text, _LONGEST_LINE) for text in telling[:_MOST_LINES]])


def _brief_views(views: Sequence[PageView], values: Sequence[str], signs: Sequence[str]) -> list[PageView]:
    """Each with a few lines for each value and each sign of trouble, and with the labels that are among the values."""

    @cache
    def held_in(line: str) -> list[str]:
        said = (sign for sign in signs if len(line) > 3 and (line in sign or sign in line))
        return [*filter(partial(has_value, line), values), *said]

    @cache
    def is_a_value(label: str) -> bool:
        return any(is_value(label, value) for value in values)

    kept: list[PageView] = []
    last = max((place for place, view in enumerate(views) if not view.is_frame), default=0)
    for place, view in enumerate(views):
        seen: Counter[str] = Counter()
        lines = []
        for line in filter(held_in, view.lines):
            if any(seen[one] < _LINES_FOR_EACH for one in held_in(line)):
                lines.append(line)
                seen.update(held_in(line))
        if place >= last:
            controls = [(label, value) for label, held in view.controls for value in held_in(held) or [""]]
        else:
            controls = [(label, "") for label, _ in view.controls if is_a_value(label)]
        headers = [header for table in view.tables for header in table.headers if is_a_value(header)]
        stored = [value for value in values if any(has_value(one, value) for one in view.stored)]
        tables = [PlainTable(headers, [])] if headers else []
        brief = replace(view, lines=lines, tables=tables, items=[], controls=controls, stored=stored)
        if place >= last or not kept or replace(kept[-1], at=brief.at) != brief:
            kept.append(brief)
    return kept
