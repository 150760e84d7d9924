"""Clues from an action: the writes that went out, and the difference between before and after."""

import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote

from postcond._util.text import normalise
from postcond.checks.base import Scope
from postcond.effects.fates import Fate
from postcond.evidence import Evidence
from postcond.learn.clue import LONGEST_TEXT, Clue, Written, clue, phrase
from postcond.learn.identity_clues import address
from postcond.learn.layout import CONTROLS, Page
from postcond.learn.lists import Lists
from postcond.matching.urls import query_of
from postcond.matching.vocabulary.requests import PLUMBING
from postcond.matching.vocabulary.volatile import CHANGING_LABEL, NUMBERED
from postcond.matching.words import has_words
from postcond.receipt.secrets import Secrets

_MOST_WRITES = 3
_MOST_FIELDS = 8


class Action:
    """A watched action: the page before and after it, and the writes that it sent."""

    def __init__(self, kept: Evidence, unmasked: Evidence, secrets: Secrets) -> None:
        """`kept` is what a receipt may hold. Only `unmasked` has the bodies: no contract has named their fields."""
        self.before = Page(kept.before or Evidence())
        self._secrets = secrets
        scope = Scope(unmasked)
        self._writes = [write for write in scope.writes.to("site") if write.hops]
        self.sent = [write.hops[0] for write in self._writes]
        fields = (value for request in self.sent if request.body for value in _leaves(request.body.value))
        self.typed = {normalise(str(value)) for value in fields}
        self.after = Page(kept, self._generated(Page(kept)))

    def _generated(self, after: Page) -> set[str]:
        """Ids in the new address that nothing before the action held: the server has made them."""
        if not self.sent:
            return set()
        known = " ".join([unquote(self.before.evidence.url.whole or ""), *self.typed, *(r.url for r in self.sent[:1])])
        known += " " + " ".join(_names(self.before))
        numbered = NUMBERED.findall(" ".join(_names(after)))
        ids = [*after.segments, *after.filters, *numbered]
        # An id was known even if it was only a part of a longer name, as 42 is of order-42.
        known = re.sub("[/-]", " / ", known)
        return {one for one in ids if re.search(r"\d", one) and not has_words(known, re.sub("[/-]", " / ", one))}

    def write_clues(self) -> Iterator[Clue]:
        """A `request` check for each accepted write, with the fields that will be the same next time."""
        done = [write.hops[0] for write in self._writes if write.fate is Fate.ACCEPTED]
        for place, request in enumerate(done[:_MOST_WRITES]):
            url = address(self.after, self._secrets.mask(request.url), with_query=False)[0]
            check = {"method": request.method, "url": url, "query": self._lasting(query_of(request.url))}
            check["body"] = self._lasting(request.body.value) if request.body else None
            why = "The write that the action sent, once, and the server accepted."
            yield clue(f"write:{place}", why, {"request": check | {"count": 1}})
            yield clue(f"write:{place}", "A write that the action sent, and the server accepted.", {"request": check})
        if done:
            yield clue("writes", "The action wrote nothing else.", {"no_other_writes": True})

    def _lasting(self, value: Any, depth: int = 0) -> Written | None:
        if not isinstance(value, dict) or depth > 3:
            return None
        kept: Written = {}
        for name, item in value.items():
            words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name)
            is_secret = self._secrets.is_name(name) or self._secrets.mask(name) != name
            if "$" in name or is_secret or PLUMBING.search(name) or CHANGING_LABEL.search(words):
                continue
            inner = self._lasting(item, depth + 1) or (item if self._is_lasting(item) else None)
            if inner is not None and len(kept) < _MOST_FIELDS:
                kept[name] = inner
        return kept or None

    def _is_lasting(self, value: Any) -> bool:
        if isinstance(value, list):
            return 0 < len(value) <= 5 and all(map(self._is_lasting, value))
        text = str(value)
        is_plain = isinstance(value, str | int | float) and 0 < len(text.strip()) <= LONGEST_TEXT
        is_secret = self._secrets.mask(text) != text
        return is_plain and not is_secret and self.after.volatility.is_stable(text, counters=False)

    def new_text(self, lists: Lists) -> str:
        """What names the row that the action was about: what was sent, else the one row that is new or changed."""
        old = {tuple(line.text for line in lines) for lines in self.before.inside.values()}
        rows = [tuple(line.text for line in self.after.inside[item]) for items in lists.all for item in items]
        changed = [row for row in rows if row not in old]
        return " | ".join([self.after.notice, *sorted(self.typed), *(changed[0] if len(changed) == 1 else ())])

    def change_clues(self, before_lists: Lists, has_changed: bool) -> Iterator[Clue]:
        """The row that has gone. Text that is new is used only if nothing else shows a change."""
        before, after = self.before, self.after
        now = " ".join(line.text for line in after.lines)
        earlier = " ".join(line.text for line in before.lines)
        if before.segments == after.segments:
            rows = [before.inside[item] for items in before_lists.all for item in items]
            names = [
                max((line.text for line in row if not before.is_in(line.node, CONTROLS)), key=len, default="")
                for row in rows
            ]
            gone = [name for name in names if name and not has_words(now, name) and before.volatility.is_stable(name)]
            if len(gone) == 1:
                has_changed = True
                yield clue("gone", "The row that the action removed is gone.", {"not": {"text": gone[0]}})
        # A notice comes and goes, so it is the last resort.
        lines = [*after.content, *(line for line in after.lines if after.area(line.node) == "notice")]
        fresh = (phrase(after, line.text) for line in lines if not has_words(earlier, line.text))
        for text in [text for text in fresh if text and not has_words(earlier, text)][: 0 if has_changed else 2]:
            yield clue("new", "This appeared with the action.", {"text": text})


def _names(page: Page) -> Sequence[str]:
    return [page.evidence.title.whole or "", *(line.text for line in page.content), page.notice]


def _leaves(value: Any) -> Iterator[object]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif value not in (None, ""):
        yield value
