"""Finding text as whole words: "Order 4" is not in "Order 42", "Order 4.5" or "Reorder 4"."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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


def is_whole(before: str, text: str, after: str) -> bool:
    joined = before + text + after
    return _are_boundaries(joined, len(before), len(before) + len(text))


def _are_boundaries(text: str, *places: int) -> bool:
    return all(compiled(_BOUNDARY).match(text, place) for place in places)


def has_words(text: str, words: str) -> bool:
    start = text.find(words)
    while start >= 0:
        if _are_boundaries(text, start, start + len(words)):
            return True
        start = text.find(words, start + 1)
    return False


@lru_cache(maxsize=512)
def compiled(pattern: str, ignore_case: bool = False) -> "regex.Pattern[str]":
    import regex  # late: most contracts need no pattern, and a command should start fast

    return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)


def find_pattern(text: str, pattern: str, ignore_case: bool) -> Iterator[str]:
    """Each match that stands as whole words. Raises TimeoutError when the pattern runs too long."""
    for found in compiled(pattern, ignore_case).finditer(text, overlapped=True, timeout=PATTERN_SECONDS):
        if found[0].strip() and _are_boundaries(text, found.start(), found.end()):
            yield found[0].strip()
