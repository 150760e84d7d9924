"""What is likely to differ at the next good visit: times, counters, tokens and generated names."""

import re
from collections.abc import Collection
from datetime import date

from postcond._util.text import CUT, MASKED, normalise
from postcond.matching.outline import NAME
from postcond.matching.shown import day_in
from postcond.matching.vocabulary.volatile import COUNTER, GENERATED_NAME, GREETING, STYLING_NAME, TIME

_TOKEN = re.compile(
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{6,}\b"
    r"|[\w-]*?(?:\d[a-z]+\d+[a-z]|[a-z]\d+[a-z]+\d)[\w-]*|\b(?=[\w-]*\d)(?=[\w-]*[a-z])[\w-]{20,}",
    re.IGNORECASE,
)
_LOST = re.compile(rf"\S*(?:{MASKED}|{CUT})\S*")

_EDGES = " -–—:;,.|·•/\\([{\"'“”"


def users_in(text: str) -> list[str]:
    """The names that a text greets."""
    return GREETING.findall(text)


def is_token(text: str) -> bool:
    """It holds something that looks generated, or that was masked or cut."""
    return bool(_TOKEN.search(text) or _LOST.search(text))


def has_set_date(text: str, language: str, today: date) -> bool:
    """It names a day, and none so near today that it may come from the clock."""
    days = [one for one in day_in(text, language).readings if re.fullmatch(r"\d{4}-\d\d-\d\d", one)]
    return bool(days) and all(abs((date.fromisoformat(day) - today).days) > 1 for day in days)


def is_lasting_name(name: str) -> bool:
    """Whether a class or an id says what an element is, and would survive a new build or another window."""
    has_hash = any(len(re.findall(r"[a-z][A-Z]", part)) * 3 >= len(part) > 0 for part in re.split(r"[-_]+", name))
    is_plain = name.isascii() and len(name) > 2 and re.fullmatch(NAME, name) is not None
    return is_plain and not (has_hash or GENERATED_NAME.search(name) or STYLING_NAME.search(name))


class Volatility:
    """Tells the parts of a page's texts that will stay from those that will not."""

    def __init__(self, identity: Collection[str], changing: Collection[str]) -> None:
        """`identity` stays however it looks, as an id in the URL does. `changing` goes however it looks."""
        self._identity = identity
        words = "|".join(map(re.escape, sorted(changing, key=len, reverse=True)))
        self._changing = [re.compile(rf"(?<!\w)(?:{words})(?:['’]s)?(?!\w)", re.IGNORECASE)] if changing else []

    def parts(self, text: str, *, counters: bool = True) -> list[str]:
        """The text, split wherever something volatile is taken out."""
        text = normalise(text).replace("\0", "")
        for pattern in (_LOST, *self._changing, TIME, _TOKEN, *([COUNTER] if counters else [])):
            text = pattern.sub(lambda found: found[0] if found[0].strip() in self._identity else "\0", text)
        return text.split("\0")

    def is_stable(self, text: str, *, counters: bool = True) -> bool:
        """All of it will stay. Without `counters`, a count is taken to be part of the record."""
        return len(self.parts(text, counters=counters)) == 1

    def longest(self, text: str) -> str | None:
        """The longest stretch of words that will stay, if that says anything."""
        return max(self._worded(text), key=len, default=None)

    def first(self, text: str) -> str | None:
        """The first stretch of words that will stay."""
        return next(iter(self._worded(text)), None)

    def _worded(self, text: str) -> list[str]:
        parts = (part.strip(_EDGES + ")]") for part in self.parts(text))
        return [part for part in parts if sum(map(str.isalpha, part)) >= (3 if part.isascii() else 2)]
