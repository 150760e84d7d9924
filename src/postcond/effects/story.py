"""A run's entries, presses and writes, tied to each other by time and by what each write carried."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote_plus

from postcond.effects import landings
from postcond.effects.carrying import has_value, is_value
from postcond.effects.condensing import may_stand
from postcond.effects.differences import is_notice
from postcond.effects.fates import Write
from postcond.effects.operations import is_mutation
from postcond.effects.writes import Writes
from postcond.evidence import Evidence, SeenRequest
from postcond.evidence.journal import Change, Entry, Journal, Press, View
from postcond.evidence.network import Cargo
from postcond.matching.vocabulary.actions import LOOKING_UP, PREVIEWING, REMOVING, SEARCHING

_PROMPT_SECONDS = 3.0
"""A write that begins within this time of a press is taken to come from it."""
_CLOCK_SLACK = 0.02


def cargo_of(write: Write) -> Cargo:
    return write.sent.cargo or Cargo(is_opaque=True)


def is_after(write: Write, at: float) -> bool:
    return (write.at or 0) >= at - _CLOCK_SLACK


@dataclass(frozen=True)
class Story:
    """`evidence` has to be condensed, and `all_writes` to come from it."""

    evidence: Evidence
    all_writes: Writes

    @cached_property
    def journal(self) -> Journal:
        return self.evidence.journal.so_far or Journal()

    @cached_property
    def changes(self) -> list[Change]:
        """Those that came about, without the setbacks."""
        return [change for change in self.journal.changes if change.kind in ("changed", "added", "removed")]

    @property
    def is_watched(self) -> bool:
        """All that was typed and pressed is known."""
        return self.evidence.journal.whole is not None

    @cached_property
    def writes(self) -> list[Write]:
        """The site's own, and any other that took a value along. A beacon or a heartbeat may be how a page saves."""
        writes, typed = self.all_writes, {entry.text for entry in self.inputs}
        own = [one for one, owner in writes.counted.items() if owner != "other" or cargo_of(one).values]
        own += [one for one in writes.excused if typed.intersection(cargo_of(one).values)]
        return sorted(own, key=lambda write: write.at or 0)

    @cached_property
    def standing(self) -> list[Write]:
        """Those that were accepted, or may have been."""
        return list(filter(may_stand, self.writes))

    @cached_property
    def inputs(self) -> list[Entry]:
        """The entries that gave a control a new value, apart from searches and secrets."""
        return [
            entry
            for entry in self.journal.entries
            if entry.text.strip() and not entry.is_search and not SEARCHING.search(entry.label)
            if entry.text != entry.earlier
        ]

    @cached_property
    def last_views(self) -> list[View]:
        """The page and its frames at the last look."""
        views = self.journal.views
        return views[max((place for place, view in enumerate(views) if not view.is_frame), default=0) :]

    def is_still_held(self, entry: Entry) -> bool:
        """Its control is on the last page, and has that value."""
        return any((entry.label, entry.text) in view.controls for view in self.last_views)

    def is_shown_at_the_end(self, value: str) -> bool:
        """The last page states it, and not only in a notice."""
        lines = (line for view in self.last_views for line in view.lines if not is_notice(line, view))
        return any(has_value(line, value) for line in lines)

    def presses_since(self, at: float | None) -> list[Press]:
        return [press for press in self.journal.presses if press.at >= (at or 0) and not press.is_choice]

    def carriers(self, entry: Entry) -> list[Write]:
        """The writes that took it along. One may go out while the last key is still being reported."""
        until = min((one.at for one in self.inputs if one.at > entry.at and one.label == entry.label), default=math.inf)
        later = (write for write in self.writes if is_after(write, entry.at - 0.1) and (write.at or 0) < until)
        return [write for write in later if any(text in cargo_of(write).values for text in entry.texts)]

    def entries_in(self, write: Write) -> list[Entry]:
        """The latest entry under each label that it took along."""
        return list({entry.label: entry for entry in self.inputs if write in self._carriers[id(entry)]}.values())

    def press_before(self, write: Write) -> Press | None:
        """The press that it came from."""
        press = next((press for press in reversed(self.journal.presses) if is_after(write, press.at)), None)
        return press if press and (write.at or 0) - press.at < _PROMPT_SECONDS else None

    def is_prompted(self, write: Write) -> bool:
        """The agent brought it about, as far as can be told, and the page did not send it by itself."""
        return not self.is_watched or bool(self.entries_in(write) or self.press_before(write))

    def is_login(self, write: Write) -> bool:
        sent = write.sent
        return isinstance(sent, SeenRequest) and (
            landings.is_login(sent.url) or landings.is_login(f"http://site/{(sent.operation or '').rpartition(' ')[2]}")
        )

    def is_lookup(self, write: Write) -> bool:
        """A POST or a message that asks and does not change: it carries only a search, or is named so."""
        sent = write.sent
        if self.entries_in(write) and not self._is_named(write, LOOKING_UP):
            return False
        if isinstance(sent, SeenRequest) and (sent.method != "POST" or is_mutation(sent)):
            return False
        searches = {text for entry in self.journal.entries if entry not in self.inputs for text in entry.texts}
        return bool(searches.intersection(cargo_of(write).values)) or self._is_named(write, LOOKING_UP)

    def is_preview(self, write: Write) -> bool:
        press = self.press_before(write)
        return self._is_named(write, PREVIEWING) or bool(press and PREVIEWING.search(f"{press.label} {press.name}"))

    def is_removal(self, write: Write) -> bool:
        """By its method, its name or the button that it came from."""
        sent, press = write.sent, self.press_before(write)
        said = f"{sent.method} {sent.operation} {sent.url.split('/', 3)[-1]}" if isinstance(sent, SeenRequest) else ""
        return bool(REMOVING.search(f"{said} {press.label if press else ''}"))

    def is_about(self, write: Write, value: str, since: float = 0) -> bool:
        """Whether the value names what the agent had picked, or had before it, from that time until this write."""
        journal = self.journal
        presses = [one for one in journal.presses if since <= one.at and is_after(write, one.at)]
        entries = [one for one in journal.entries if since <= one.at and is_after(write, one.at)]
        views = [one for one in journal.views if since <= one.at and is_after(write, one.at)]
        titles = [*(press.label for press in presses), *(one for view in views for one in (view.title, *view.headings))]
        titles += [unquote_plus(view.url.split("/", 3)[-1]) for view in views]
        titles += [text for entry in entries for text in (entry.label, entry.earlier)]
        texts = [*(text for press in presses for text in (*press.record, *press.stated))]
        texts += [text for entry in entries for text in entry.record]
        return any(has_value(text, value) for text in titles) or any(names(text, value) for text in texts)

    @cached_property
    def _carriers(self) -> dict[int, Sequence[Write]]:
        return {id(entry): self.carriers(entry) for entry in self.inputs}

    def _is_named(self, write: Write, words: re.Pattern[str]) -> bool:
        if not isinstance(sent := write.sent, SeenRequest):
            return False
        name = f"{sent.url.partition('?')[0].rstrip('/').rpartition('/')[2]} {sent.operation or ''}"
        return any(map(words.fullmatch, re.findall(r"[A-Z]?[a-z]+", name)))


def names(text: str, value: str) -> bool:
    """Whether a text is about the value. One plain word has to be all of it: "Paid" is in "Not paid" and "Paid by"."""
    is_one_word = value.isascii() and value.isalpha()
    return is_value(text.rpartition(":")[2], value) if is_one_word else has_value(text, value)
