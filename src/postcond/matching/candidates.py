"""The finder for each type of value."""

import re
from collections.abc import Iterator

from postcond.matching import quantities, times
from postcond.matching.cldr import Locales
from postcond.matching.quantities import Candidate

URL_IN_TEXT = re.compile(r"<https?://[^\s<>]+>|https?://[^\s<>\"'`\]。，]+|(?<![\w/:.<])/[^\s<>\"'`\]]*")


def candidates_in(
    kind: str, text: str, decimal: str | None, order: str | None, year: int | None, locales: Locales
) -> list[Candidate]:
    """The stretches of a text that may be a value of this type."""
    if kind == "url":
        return list(urls_in(text))
    if kind == "date":
        return times.dates(text, order, year, locales)
    if kind == "duration":
        return times.durations(text, locales)
    return (quantities.amounts if kind == "money" else quantities.numbers)(text, decimal, locales)


def urls_in(text: str) -> Iterator[Candidate]:
    for found in URL_IN_TEXT.finditer(text):
        url = found[0].rstrip(".,;:!?*_" + ")" * ("(" not in found[0]))
        yield Candidate((found.start(), found.start() + len(url)), [url.strip("<>")])


def either_way(candidate: Candidate) -> Candidate:
    """In a language with a decimal comma, 1.234 is as likely a thousand and more."""
    return candidate._replace(readings=[*candidate.readings, *candidate.unlikely]) if candidate.readings else candidate
