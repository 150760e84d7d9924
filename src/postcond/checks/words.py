"""Finding text as whole words: "Order 4" is not in "Order 42", "Order 4.5" or "Reorder 4"."""

from collections.abc import Iterator
from functools import lru_cache

import regex

PATTERN_SECONDS = 0.25

# Scripts that put no spaces between words offer no boundary to ask for.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
_WORD = rf"[[\p{{L}}\p{{N}}\p{{M}}_]--[{_UNSPACED}]]"
_INSIDE = "|".join(
    [
        rf"(?<={_WORD})(?={_WORD})",
        r"(?=\p{M})",
        r"(?<=\d)(?=[.,:/'’-]\d)|(?<=\d[.,:/'’-])(?=\d)",
        r"(?<=\p{L})(?=['’]t\b)",
        rf"(?<=(?<!{_WORD})[-−.])(?=\d)",
        rf"(?<=(?<!{_WORD})[-−])(?=\p{{Sc}}\d)|(?<=(?<!{_WORD})[-−]\p{{Sc}})(?=\d)",
    ]
)
_BOUNDARY = f"(?V1)(?!{_INSIDE})"
_AT_BOUNDARY = regex.compile(_BOUNDARY)


def is_whole(before: str, text: str, after: str) -> bool:
    joined = before + text + after
    return all(_AT_BOUNDARY.match(joined, edge) for edge in (len(before), len(before) + len(text)))


def has_words(text: str, words: str) -> bool:
    start = text.find(words)
    while start >= 0:
        if _AT_BOUNDARY.match(text, start) and _AT_BOUNDARY.match(text, start + len(words)):
            return True
        start = text.find(words, start + 1)
    return False


@lru_cache(maxsize=512)
def compiled(pattern: str, ignore_case: bool = False) -> "regex.Pattern[str]":
    return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)


def find_pattern(text: str, pattern: str, ignore_case: bool) -> Iterator[str]:
    """Each match that stands as whole words. Raises TimeoutError when the pattern runs too long."""
    for found in compiled(pattern, ignore_case).finditer(text, overlapped=True, timeout=PATTERN_SECONDS):
        if found[0].strip() and _AT_BOUNDARY.match(text, found.start()) and _AT_BOUNDARY.match(text, found.end()):
            yield found[0].strip()
