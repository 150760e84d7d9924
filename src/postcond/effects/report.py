"""What a run did, for a person or a model to read."""

from collections.abc import Iterator
from typing import Literal

from postcond._util.data import Data
from postcond._util.text import MASKED, escape, listing, quote, to_json
from postcond.effects.changes import address_of
from postcond.effects.fates import Fate, Write
from postcond.effects.timeline import Timeline, carried_in
from postcond.evidence import SeenRequest
from postcond.evidence.journal import Change, FieldEntry, Notice
from postcond.matching.urls import parse

_MOST_LINES_OF_A_KIND = 8


class EntrySummary(Data, omit_defaults=False):
    """A value that was typed or chosen."""

    how: Literal["typed", "chose", "cleared", "searched"]
    label: str
    value: str
    earlier: str
    writes: list[int]
    """The places in `Effects.writes` of those that carried it."""


class WriteSummary(Data, omit_defaults=False):
    """A write, and what became of it."""

    method: str | None
    """None for a socket message."""
    url: str
    operation: str | None
    fate: Fate
    status: int | None
    why: str
    carried: list[str]
    pressed: str | None
    """The label of the button that it came from."""


class Effects(Data, omit_defaults=False):
    """What a run did, as far as its evidence holds it. Secrets are masked."""

    entered: list[EntrySummary]
    writes: list[WriteSummary]
    changes: list[Change]
    messages: list[Notice]
    pages: list[str]
    tabs: list[str]
    """Those that were opened, and are still open."""
    downloads: list[str]
    warnings: list[str]
    gaps: list[str]
    """What could not be seen."""

    def to_json(self) -> str:
        return to_json(self)

    def __str__(self) -> str:
        lines = []
        for kind, texts in self._groups():
            distinct = list(dict.fromkeys(texts))
            # The end of a run says most about how it came out, and the first changes are those about the task.
            shown = distinct[:_MOST_LINES_OF_A_KIND] if kind == "changed" else distinct[-_MOST_LINES_OF_A_KIND:]
            more = [f"and {len(distinct) - len(shown)} more"] if len(distinct) > len(shown) else []
            lines += [f"{kind:<10}{escape(text)}" for text in (*shown, *more)]
        return "\n".join(lines) or "nothing was seen to happen"

    __repr__ = __str__

    def _groups(self) -> Iterator[tuple[str, list[str]]]:
        site = parts.origin if self.pages and (parts := parse(self.pages[0])) else ""

        def short(url: str) -> str:
            return quote(url.removeprefix(site) if url.startswith(f"{site}/") else url, 120)[1:-1]

        yield "entered", [show_entered(one, self) for one in self.entered]
        yield "wrote", [show_written(one, short(one.url)) for one in self.writes]
        yield "changed", [show_change(one) for one in self.changes]
        yield "message", [quote(one.text, 200) + (" (an error)" if one.is_error else "") for one in self.messages]
        yield "pages", [" > ".join(map(short, self.pages[-_MOST_LINES_OF_A_KIND:]))] if self.pages else []
        yield "new tab", list(map(short, self.tabs))
        yield "download", [quote(name) for name in self.downloads]
        yield "warning", self.warnings
        yield "not seen", self.gaps


def show_entered(entry: EntrySummary, effects: Effects) -> str:
    value = "" if entry.how == "cleared" else f" {quote(entry.value, 80)}"
    earlier = f", was {quote(entry.earlier, 60)}" if entry.earlier else ""
    fates = [effects.writes[place].fate for place in entry.writes]
    is_traced = entry.how in ("typed", "chose") and entry.value != MASKED
    fate = (Fate.ACCEPTED if Fate.ACCEPTED in fates else fates[-1]) if fates else "in no write"
    return f"{entry.label or 'a control'}: {entry.how}{value}{earlier}" + (f" ({fate})" if is_traced else "")


def show_written(write: WriteSummary, url: str) -> str:
    what = " ".join(filter(None, [write.method or "a socket message", url if write.method else "", write.operation]))
    carried = f" with {listing((quote(one, 40) for one in write.carried), 4)}" if write.carried else ""
    pressed = f" after {quote(write.pressed, 40)}" if write.pressed else ""
    details = ", ".join(filter(None, [str(write.status or ""), write.why]))
    return f"{what}{carried}{pressed}: {write.fate}" + (f" ({details})" if details else "")


def show_change(change: Change) -> str:
    name = ", ".join(filter(None, [change.record, change.label]))
    before, after = quote(change.before, 80), quote(change.after, 80)
    return {
        "changed": f"{name}: from {before} to {after}",
        "added": f"{name}: added" + (f", with {after}" if change.after else ""),
        "removed": f"{name}: removed",
        "kept": f"{name}: still {before}, and not {after}",
        "reverted": f"{name}: {before} for a while, then " + (after if change.after else "gone"),
    }[change.kind]


def effects_of(timeline: Timeline) -> Effects:
    """From the evidence of a receipt, which is masked already."""
    evidence, journal, network = timeline.evidence, timeline.journal, timeline.evidence.network.so_far
    loaded = (
        [one.url for one in network.requests if one.type == "document" and one.status and not one.is_redirect]
        if network
        else []
    )
    urls = [view.url for view in journal.views if not view.is_frame] or [*loaded, *filter(None, [evidence.url.whole])]
    pages = list(map(address_of, urls))
    at_first = journal.views[0].notices if len(journal.views) > 1 else []
    return Effects(
        entered=[_entered(entry, timeline) for entry in journal.entries],
        writes=[_written(write, timeline) for write in timeline.writes],
        changes=[change for change in journal.changes if change.kind != "untouched"],
        messages=list(
            dict.fromkeys(one for view in journal.views for one in view.notices if one.text and one not in at_first)
        ),
        pages=[page for place, page in enumerate(pages) if pages[place - 1 : place] != [page]],
        tabs=[tab.url for tab in evidence.tabs.so_far or () if tab.new and not tab.own],
        downloads=[
            one.name + ("" if one.state == "finished" else f" ({one.state})") for one in evidence.downloads.so_far or ()
        ],
        warnings=list(warnings_on(timeline)),
        gaps=list(dict.fromkeys(filter(None, [evidence.outage, evidence.all_messages.gap, evidence.journal.gap]))),
    )


def warnings_on(timeline: Timeline) -> Iterator[str]:
    """What is worth a second look, and contradicts nothing."""
    repeats = [write for write in timeline.writes if carried_in(write).is_repeat and not timeline.is_lookup(write)]
    # A page may well send its own state again and again, and each key over its socket.
    meant = [
        one
        for one in repeats
        if timeline.is_prompted(one) and (one.hops or (timeline.press_before(one) and timeline.entries_in(one)))
    ]
    for write in meant[:3]:
        yield f"the same write was accepted twice: {write}"
    if unshown := timeline.journal.unshown:
        yield f"the answer has {listing(map(quote, unshown))}, which no page or reply was seen to show"


def _entered(entry: FieldEntry, timeline: Timeline) -> EntrySummary:
    how: Literal["typed", "chose", "cleared", "searched"] = "typed" if entry.is_typed else "chose"
    how = how if entry.secret else "cleared" if not entry.text else "searched" if entry.is_search else how
    earlier = "" if entry.earlier in ("true", "false") and not entry.is_typed else entry.earlier
    places = [timeline.writes.index(write) for write in timeline.carriers(entry)]
    return EntrySummary(how, entry.label, MASKED if entry.secret else entry.text, earlier, places)


def _written(write: Write, timeline: Timeline) -> WriteSummary:
    sent, press = write.sent, timeline.press_before(write)
    method, operation = (sent.method, sent.operation) if isinstance(sent, SeenRequest) else (None, None)
    named = [value for value in timeline.evidence.condensed_for or () if value in carried_in(write).values]
    carried = list(dict.fromkeys([*(entry.text for entry in timeline.entries_in(write)), *named]))
    why = write.ending.why or (write.hops[-1].error if write.hops else None) or ""
    return WriteSummary(
        method, sent.url, operation, write.fate, write.status, why, carried, press.label if press else None
    )
