"""A run's entries, presses and writes, tied to each other by time and by what each write carried."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote_plus

from postcond.effects import landings
from postcond.effects.carrying import has_value, is_value
from postcond.effects.differences import is_notice
from postcond.effects.fates import Write, may_be_accepted
from postcond.effects.operations import is_mutation
from postcond.effects.writes import Writes
from postcond.evidence import Evidence, SeenRequest
from postcond.evidence.journal import Change, FieldEntry, Journal, PageView, Press
from postcond.evidence.network import Carried
from postcond.matching.urls import after_the_host
from postcond.matching.vocabulary.actions import LOOKING_UP, PREVIEWING, READING_OR_REPORTING, REMOVING, SEARCHING

_PROMPT_SECONDS = 3.0
"""A write that begins within this time of a press is taken to come from it."""
_CLOCK_SLACK = 0.02


def carried_in(write: Write) -> Carried:
    return write.sent.carried or Carried(is_opaque=True)


def is_after(write: Write, at: float) -> bool:
    return (write.at or 0) >= at - _CLOCK_SLACK


@dataclass(frozen=True)
class Timeline:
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

    @property
    def is_a_recording(self) -> bool:
        return self.evidence.timing is None

    @cached_property
    def writes(self) -> list[Write]:
        """The site's own, and any other that took a value along. A beacon or a heartbeat may be how a page saves."""
        writes, typed = self.all_writes, {entry.text for entry in self.inputs}
        own = [one for one, owner in writes.counted.items() if owner != "other" or carried_in(one).values]
        own += [one for one in writes.excused if typed.intersection(carried_in(one).values)]
        return sorted(own, key=lambda write: write.at or 0)

    @cached_property
    def maybe_accepted(self) -> list[Write]:
        """Those that were accepted, or may have been."""
        return list(filter(may_be_accepted, self.writes))

    @cached_property
    def inputs(self) -> list[FieldEntry]:
        """The entries that gave a control a new value, apart from searches and secrets."""
        return [
            entry
            for entry in self.journal.entries
            if entry.text.strip() and not entry.is_search and not SEARCHING.search(entry.label)
            if entry.text != entry.earlier
        ]

    @cached_property
    def last_views(self) -> list[PageView]:
        """The page and its frames at the last look."""
        views = self.journal.views
        return views[max((place for place, view in enumerate(views) if not view.is_frame), default=0) :]

    def is_still_held(self, entry: FieldEntry) -> bool:
        """Its control is on the last page, and has that value."""
        return any((entry.label, entry.text) in view.controls for view in self.last_views)

    def is_shown_at_the_end(self, value: str) -> bool:
        """The last page states it, and not only in a notice."""
        lines = (line for view in self.last_views for line in view.lines if not is_notice(line, view))
        return any(has_value(line, value) for line in lines)

    def presses_since(self, at: float | None) -> list[Press]:
        return [press for press in self.journal.presses if press.at >= (at or 0) and not press.is_choice]

    def carriers(self, entry: FieldEntry) -> list[Write]:
        """The writes that took it along, before its control was given another value."""
        return self._carriers.get(id(entry), [])

    def entries_in(self, write: Write) -> list[FieldEntry]:
        """The latest of the inputs under each label that it took along."""
        return list(self._entries.get(write, {}).values())

    def press_before(self, write: Write) -> Press | None:
        """The press that it came from."""
        presses = self.journal.presses
        place = bisect_right(presses, (write.at or 0) + _CLOCK_SLACK, key=lambda press: press.at)
        return presses[place - 1] if place and (write.at or 0) - presses[place - 1].at < _PROMPT_SECONDS else None

    def is_prompted(self, write: Write) -> bool:
        """The agent brought it about, as far as can be told, and the page did not send it by itself."""
        return not self.is_watched or bool(self.entries_in(write) or self.press_before(write))

    def is_login(self, write: Write) -> bool:
        sent = write.sent
        return isinstance(sent, SeenRequest) and (
            landings.is_login(sent.url) or landings.is_login(f"http://site/{(sent.operation or '').rpartition(' ')[2]}")
        )

    def is_lookup(self, write: Write) -> bool:
        """A POST or a message that asks or reports, and changes no record: by what it carries, or by its name."""
        if not _may_only_ask(write):
            return False
        if self._is_named(write, LOOKING_UP) or self.entries_in(write):
            return self._is_named(write, LOOKING_UP)
        is_search = not self._searches.isdisjoint(carried_in(write).values)
        return is_search or carried_in(write).is_paging or self._is_named(write, READING_OR_REPORTING)

    def is_preview(self, write: Write) -> bool:
        """By its name, or by a button that says little else."""
        press = self.press_before(write)
        said = f"{press.label if len(press.label.split()) <= 2 else ''} {press.name}" if press else ""
        is_said = self._is_named(write, PREVIEWING) or bool(PREVIEWING.search(said))
        return is_said and _may_only_ask(write) and not self.is_removal(write)

    def is_removal(self, write: Write) -> bool:
        """By its method, its name or the button that it came from."""
        sent, press = write.sent, self.press_before(write)
        said = f"{sent.method} {sent.operation} {after_the_host(sent.url)}" if isinstance(sent, SeenRequest) else ""
        return bool(REMOVING.search(f"{said} {press.label if press else ''}"))

    def is_about(self, write: Write, value: str) -> bool:
        """Whether the value names what the agent had picked, or had before it, at some time until this write."""
        presses = [one for one in self.journal.presses if is_after(write, one.at)]
        entries = [one for one in self.journal.entries if is_after(write, one.at)]
        views = [one for one in self.journal.views if is_after(write, one.at)]
        titles = [
            text for view in views for text in (view.title, *view.headings, unquote_plus(after_the_host(view.url)))
        ]
        titles += [press.label for press in presses]
        titles += [text for entry in entries for text in (entry.label, entry.earlier)]
        texts = [text for press in presses for text in (*press.record, *press.stated)]
        texts += [text for entry in entries for text in entry.record]
        return any(has_value(text, value) for text in titles) or any(is_named_in(text, value) for text in texts)

    @cached_property
    def _searches(self) -> set[str]:
        inputs = set(map(id, self.inputs))
        return {text for entry in self.journal.entries if id(entry) not in inputs for text in entry.texts}

    @cached_property
    def _carriers(self) -> dict[int, list[Write]]:
        by_value: defaultdict[str, list[Write]] = defaultdict(list)
        for write in self.writes:
            for value in carried_in(write).values:
                by_value[value].append(write)
        found, until = {}, dict[str, float]()
        for entry in reversed(self.journal.entries):
            holding = dict.fromkeys(write for text in entry.texts for write in by_value[text])
            # One may go out while the last key is still being reported.
            later = (one for one in holding if entry.at - 0.1 <= (one.at or 0) < until.get(entry.label, math.inf))
            found[id(entry)] = sorted(later, key=lambda write: write.at or 0)
            if entry.text != entry.earlier:
                until[entry.label] = entry.at
        return found

    @cached_property
    def _entries(self) -> dict[Write, dict[str, FieldEntry]]:
        found: dict[Write, dict[str, FieldEntry]] = {}
        for entry in self.inputs:
            for write in self.carriers(entry):
                found.setdefault(write, {})[entry.label] = entry
        return found

    def _is_named(self, write: Write, words: re.Pattern[str]) -> bool:
        if not isinstance(sent := write.sent, SeenRequest):
            return False
        name = f"{sent.url.partition('?')[0].rstrip('/').rpartition('/')[2]} {sent.operation or ''}"
        return any(map(words.fullmatch, re.findall(r"[A-Z]?[a-z]+", name)))


def _may_only_ask(write: Write) -> bool:
    sent = write.sent
    return not isinstance(sent, SeenRequest) or (sent.method == "POST" and not is_mutation(sent))


def is_named_in(text: str, value: str) -> bool:
    """Whether a text is about the value. One plain word has to be all of it: "Paid" is in "Not paid" and "Paid by"."""
    is_one_word = value.isascii() and value.isalpha()
    return is_value(text.rpartition(":")[2], value) if is_one_word else has_value(text, value)
