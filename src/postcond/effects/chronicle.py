"""What a run did, one thing after another."""

from collections.abc import Iterator
from typing import Literal

from postcond._util.data import Data
from postcond.effects.changes import address_of
from postcond.effects.fates import Fate
from postcond.effects.report import effects_of, show_change, show_entered, show_written
from postcond.effects.timeline import Timeline
from postcond.evidence.journal import Notice, Press


class Occurrence(Data):
    """One thing that happened in a run."""

    at: float | None
    """In seconds since 1970. None for what is only known to be so at the end."""
    kind: Literal["page", "entered", "pressed", "wrote", "message", "changed", "download", "warning", "not seen"]
    text: str
    fate: Fate | None = None
    """Of a write."""
    is_error: bool = False
    """Of a message."""


def chronicle(timeline: Timeline) -> list[Occurrence]:
    """From condensed evidence. It is masked as far as that is."""
    effects, journal = effects_of(timeline), timeline.journal
    timed = [*_pages(timeline), *_messages(timeline)]
    timed += [
        Occurrence(entry.at, "entered", show_entered(summary, effects))
        for entry, summary in zip(journal.entries, effects.entered, strict=True)
    ]
    timed += [Occurrence(press.at, "pressed", press.label or "something with no label") for press in journal.presses]
    # A press is noted by the page's clock and its write by the browser's, so the write may seem to come first.
    timed += [
        Occurrence(_not_before_its_press(write.at, timeline.press_before(write)), "wrote", text, write.fate)
        for write, summary in zip(timeline.writes, effects.writes, strict=True)
        for text in [show_written(summary, summary.url)]
    ]
    return [
        *sorted(timed, key=lambda one: one.at or 0),
        *(Occurrence(None, "changed", show_change(change)) for change in effects.changes),
        *(Occurrence(None, "download", name) for name in effects.downloads),
        *(Occurrence(None, "warning", text) for text in effects.warnings),
        *(Occurrence(None, "not seen", text) for text in effects.gaps),
    ]


def _not_before_its_press(at: float | None, press: Press | None) -> float | None:
    return max(at or 0, press.at) if press else at


def _pages(timeline: Timeline) -> Iterator[Occurrence]:
    network, last = timeline.evidence.network.so_far, None
    loads = [one for one in (network.requests if network else ()) if one.type == "document" and not one.is_redirect]
    viewed = [(view.at, view.url) for view in timeline.journal.views if not view.is_frame]
    for at, url in viewed or [(one.at or 0, one.url) for one in loads if one.status]:
        if address_of(url) != last:
            yield Occurrence(at, "page", last := address_of(url))


def _messages(timeline: Timeline) -> Iterator[Occurrence]:
    showing: dict[float, list[Notice]] = {}
    for place, view in enumerate(timeline.journal.views):
        new = [one for one in view.notices if one.text and one not in showing.get(view.document, ())]
        # What the first page showed was there before the run.
        yield from (Occurrence(view.at, "message", one.text, is_error=one.is_error) for one in new if place)
        showing[view.document] = view.notices
