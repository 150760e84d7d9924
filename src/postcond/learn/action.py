"""What one action did, in the terms that a contract is made of: its writes, its values and the record's names."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from urllib.parse import unquote_plus

from postcond._util.text import normalise
from postcond.checks.base import Scope
from postcond.effects.carrying import has_value, is_value
from postcond.effects.changes import acted_on, address_of
from postcond.effects.condensing import condensed
from postcond.effects.differences import as_field, is_name
from postcond.effects.fates import Fate, Write
from postcond.effects.timeline import Timeline, carried_in, is_after
from postcond.evidence import Evidence, SeenMessage, SeenRequest
from postcond.evidence.bodies import leaves_of
from postcond.evidence.journal import FieldEntry, Journal, PageView
from postcond.learn.clue import LONGEST_TEXT, Written
from postcond.learn.layout import Page
from postcond.matching.vocabulary.layout import STATE_WORD, WHO_DID_IT
from postcond.matching.vocabulary.volatile import NUMBERED
from postcond.matching.words import has_words
from postcond.receipt.secrets import Secrets, is_secret_name

_MOST_WRITES = 3
_MOST_ADDRESSES = 4


class Action:
    """A watched action. What cannot go into a contract is noted in `left_out`."""

    def __init__(self, kept: Evidence, unmasked: Evidence, secrets: Secrets, params: Mapping[str, str]) -> None:
        """`kept` is what a receipt may hold. Only `unmasked` has the bodies and the whole views."""
        brief = condensed(unmasked, list(params.values()))
        self.timeline = Timeline(brief, Scope(brief).writes)
        self.journal = unmasked.journal.so_far or Journal()
        self.params = params
        self.secrets = secrets
        self.left_out: list[str] = []
        self.page = Page(kept, self._generated(Page(kept)))
        """The page that it ended on."""

    @cached_property
    def entries(self) -> list[FieldEntry]:
        """The values that were meant. If anything was written, only those that came before that."""
        inputs = [one for one in self.timeline.inputs if not self.is_secret(one.text, one.label)]
        written = [one for one in inputs if not self._accepted or is_after(self._accepted[-1], one.at - 0.1)]

        def is_replaced(entry: FieldEntry) -> bool:
            # A label that is used again, after a write and not over the old value, is that of another record.
            is_sent = any(write in self._accepted for write in self.timeline.carriers(entry))
            later = (one for one in written if one.at > entry.at and one.label == entry.label)
            return any(has_value(one.earlier, entry.text) or not is_sent for one in later)

        return [entry for entry in written if not is_replaced(entry)]

    @cached_property
    def values(self) -> list[str]:
        """What was entered, line by line. A tick has no words of its own to look for."""
        worded = [
            one
            for one in self.entries
            if one.is_typed or one.earlier not in ("true", "false") or one.texts[1:] != ["on"]
        ]
        lines = [normalise(line) for one in worded for line in one.text.splitlines()]
        chosen = [press.label for press in self.timeline.journal.presses if press.is_choice and press.label]
        return [text for text in dict.fromkeys([*lines, *chosen]) if any(map(str.isalnum, text))]

    @cached_property
    def names(self) -> list[str]:
        """Texts that may name the record: of rows that were pressed in, of pages that were acted on, and parameters."""
        journal = self.journal
        texts = [text for one in reversed(journal.presses) for text in (*one.record, one.label)]
        texts += [text for one in journal.entries for text in one.record]
        texts += [text for view in reversed(acted_on(journal)) for text in view.headings]
        given = [value for value in self.params.values() if not any(is_value(value, one) for one in self.values)]
        return list(dict.fromkeys([*given, *filter(is_name, texts)]))

    @property
    def has_record_param(self) -> bool:
        """A parameter names the record, so the ids that go with this one must not be pinned."""
        return any(not any(is_value(value, one) for one in self.values) for value in self.params.values())

    @cached_property
    def _accepted(self) -> list[Write]:
        timeline = self.timeline
        own = [one for one in timeline.maybe_accepted if one.fate is Fate.ACCEPTED or isinstance(one.sent, SeenMessage)]
        meant = [one for one in own if timeline.is_prompted(one) and not timeline.is_lookup(one)] or own[-1:]
        return [one for one in meant if not timeline.is_login(one)] or meant

    @cached_property
    def writes(self) -> list[Write]:
        """Those that did the task. A page also sends drafts, previews, locks and its own state."""
        timeline = self.timeline
        chosen: list[Write] = []
        left = [entry for entry in self.entries if set(timeline.carriers(entry)) & set(self._accepted)]
        while left and len(chosen) < _MOST_WRITES:
            # Of those that carry the most, the last: a draft comes before the save.
            best = max(reversed(self._accepted), key=lambda write: sum(write in timeline.carriers(one) for one in left))
            chosen.append(best)
            left = [entry for entry in left if best not in timeline.carriers(entry)]
        last = timeline.press_before(self._accepted[-1]) if self._accepted else None
        if not chosen or (last and not any(is_after(write, last.at) for write in chosen)):
            ending = [write for write in self._accepted if timeline.press_before(write) is last]
            chosen += sorted(ending, key=self._likelihood, reverse=True)[:1]
        return sorted(chosen, key=lambda write: write.at or 0)

    def _likelihood(self, write: Write) -> tuple[bool, ...]:
        sent = write.sent
        if not isinstance(sent, SeenRequest):
            return (False,)
        is_named = any(has_value(unquote_plus(sent.url), name) for name in self.names[:5])
        return (
            True,
            sent.type == "document",
            is_named,
            sent.method == "DELETE",
            bool(sent.operation or carried_in(write).values),
        )

    @cached_property
    def addresses(self) -> list[str]:
        """Where its effect may show: where it ended, where it began, and where it passed."""
        tops = [view.url for view in (*self.journal.views[:1], *reversed(acted_on(self.journal))) if not view.is_frame]
        site = (self.page.evidence.url.whole or "").split("/", 3)[:3]
        urls = dict.fromkeys(address_of(url) for url in (self.timeline.evidence.url.whole or "", *tops))
        own = [url for url in urls if url.startswith("http") and url.split("/", 3)[:3] == site]
        return own[:_MOST_ADDRESSES]

    @cached_property
    def _views_before(self) -> list[PageView]:
        written = min((write.at or 0 for write in self.writes), default=math.inf)
        views = (*self.journal.views[:1], *acted_on(self.journal))
        return [view for view in views if view.at <= written and not view.is_frame]

    def views_before(self, later: PageView) -> list[PageView]:
        """The same page before anything was written: as the agent first had it, and as it last had it."""
        same = [view for view in self._views_before if address_of(view.url) == address_of(later.url)]
        path = later.url.partition("?")[0]
        same = same or [
            view for view in self._views_before if (view.url.partition("?")[0], view.title) == (path, later.title)
        ]

        def likeness(view: PageView) -> tuple[bool, bool]:
            # One address may serve many screens. The same one has the same tables, and most of the same lines.
            tables = [{tuple(table.headers) for table in one.tables} for one in (view, later)]
            return bool(tables[0] & tables[1]), 2 * len({*view.lines} & {*later.lines}) > len({*later.lines})

        best = [view for view in same if likeness(view) == max(map(likeness, same))]
        return best[:1] + best[1:][-1:]

    def was_so_before_the_end(self, later: PageView) -> bool:
        """The page looked just so before the last write, as the review of an order does. It proves nothing of that."""
        end = (self.writes[-1].at or 0) if self.writes else 0
        same = [
            view for view in acted_on(self.journal) if view.at <= end and address_of(view.url) == address_of(later.url)
        ]
        # A form that was only filled in has the same lines, and other values.
        return any(view.lines == later.lines and view.controls == later.controls for view in same[-1:]) and not any(
            address_of(entry.page) == address_of(later.url) for entry in self.entries
        )

    def changes_by_itself(self, line: str) -> bool:
        """Its label was seen with several values before anything was written, as that of a trail of visited pages."""
        return (field := as_field(line)) is not None and len(self._values_before.get(field[0], ())) > 1

    @cached_property
    def _values_before(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for label, value in filter(None, (as_field(line) for view in self._views_before for line in view.lines)):
            found.setdefault(label, set()).add(value)
        return found

    def is_secret(self, text: str, label: str = "") -> bool:
        return self.secrets.mask(text) != text or (bool(label) and is_secret_name(label))

    def lasts(self, text: str, *, counters: bool = False) -> bool:
        """Whether the next right run would show this text too. What was entered stays, however it looks."""
        if self.is_secret(text):
            return False
        rest = text
        for value in (*self.values, *self.params.values()):
            rest = "" if is_value(rest, value) else rest.replace(value, " ")
        return self.page.volatility.is_stable(rest, counters=counters)

    def is_a_state(self, label: str, text: str) -> bool:
        """Whether a value that nobody entered is the record's own. Who has changed it, and when, is no part of that."""
        shell = (line.text for line in self.page.lines if self.page.area(line.node) == "shell")
        is_a_user = (
            "@" in text
            or WHO_DID_IT.search(label)
            or (not STATE_WORD.fullmatch(text) and any(has_words(line, text) for line in shell))
        )
        return not is_a_user and not self.is_secret(text, label) and self.lasts(text, counters=True)

    def values_in(self, text: str) -> frozenset[str]:
        """The entered values that a text shows. A short one is in much text by chance, so it has to open it."""
        opening = text.split(" ")[0]
        return frozenset(one for one in self.values if has_value(text if len(one) > 3 else opening, one))

    def matcher_for(self, text: str) -> str | Written | None:
        """The whole text, unless more than the value in it would differ next time."""
        for value in (value for value in self.params.values() if text != value and has_value(text, value)):
            return value if is_value(text, value) else {"$contains": value}
        if self.lasts(text) and len(text) <= 2 * LONGEST_TEXT:
            return text
        return next(({"$contains": value} for value in self.values_in(text) if value in text), None)

    def leave_out(self, label: str, value: str) -> None:
        if not self.is_secret(value, label) and not any(one in value for one in self.page.generated):
            self.left_out.append(f"{label}: {value}" if label else value)

    def _generated(self, after: Page) -> set[str]:
        """Ids on the last page that nothing before the write held: the server has made them."""
        if not self._accepted:
            return set()
        first = self._accepted[0]
        earlier = [view for view in self.journal.views if is_after(first, view.at)]
        known = [text for view in earlier for text in (unquote_plus(view.url), view.title, *view.lines)]
        known += [first.sent.url, *(entry.text for entry in self.journal.entries)]
        known += [str(leaf) for _, leaf in leaves_of(first.sent.body.value if first.sent.body else None)]
        names = " ".join([after.evidence.title.whole or "", *(line.text for line in after.content), after.notice])
        ids = [*after.segments, *after.filters, *NUMBERED.findall(names)]
        return {one for one in ids if re.search(r"\d", one) and not _is_among(one, known)}


def _is_among(id_: str, texts: Sequence[str]) -> bool:
    # An id was known even if it was only a part of a longer name, as 42 is of order-42.
    return has_words(re.sub("[/=&?-]", " / ", " ".join(texts)), re.sub("[/-]", " / ", id_))
