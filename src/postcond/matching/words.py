"""Finding text as a whole value: "Order 4" is not in "Order 42", nor "$5" in "CA$5", nor "A-42" in "A-42-B".

Each of the two edges of a match is judged as a reader of that script would judge it. It is a boundary (`verified`), or
it lies inside a longer word, number or name (`failed`), or the characters allow both (`unresolved`): "Order 42 100"
may hold one number or two.

The probe guesses at these rules in `likeness`, in probe/text.js. A new rule that looks past a space needs a line there.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, every, some
from postcond.matching.vocabulary import scripts

if TYPE_CHECKING:
    import regex

PATTERN_SECONDS = 0.25
CONTEXT = 30
"""How many characters on each side of a match can bear on it. The probe sends as many."""

_PLAIN = str.maketrans({form: forms[0] for forms in scripts.LOOKALIKES for form in forms[1:]})
_PLAIN_QUOTES = {form: plain for form, plain in _PLAIN.items() if plain != "-"}

# Scripts that put no spaces between words offer no boundary to ask for.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
_WORD = rf"[[\p{{L}}\p{{N}}\p{{M}}_]--[{_UNSPACED}]]"
_LETTER = rf"[\p{{L}}--[{_UNSPACED}]]"
_HYPHEN = "[-‐‑]"
_DASH = "[-‐‑‒–−]"
# A dash is a minus unless it follows a word or an amount, as in a range. Only the true minus may stand apart.
_MINUS = rf"(?:(?<!{_WORD}|[%\p{{Sc}}]){_DASH}|(?<!\S ?)− |(?<=: )− )"
_CURRENCY = r"(?:[A-Z]{0,3}\p{Sc}|[A-Z]{3}) ?"
_GROUPS = rf"(?<!{_WORD}{_HYPHEN}?|#|\d[.,:/])\d{{1,3}}(?: \d{{3}})*"

_INSIDE = (
    r"(?=\p{M})",
    rf"(?<=\d)(?=(?:[.:/'’]|{_DASH})\d)|(?<=\d(?:[.:/'’]|{_DASH}))(?=\d)",
    r"(?<=\p{L})(?=['’]t\b)",
)
# For each edge, rules in the order in which they are tried. The first that matches there decides.
_START = (
    (VERIFIED, r"(?<=\p{Hangul})(?=[\dA-Za-z])"),
    (UNRESOLVED, rf"(?<=(?<!{_WORD})[{scripts.PREFIX_LETTERS}]{{1,3}})(?=\p{{L}})"),
    (FAILED, "|".join([rf"(?<={_WORD})(?={_WORD})", *_INSIDE])),
    (FAILED, rf"(?<=(?<!{_WORD})\.)(?=\d)|(?<={_WORD})(?={_HYPHEN}\d)"),
    (FAILED, rf"(?<={_MINUS})(?=(?:{_CURRENCY})?\d)|(?<={_MINUS}{_CURRENCY}|(?<!\d ?)\p{{Sc}}{_DASH})(?=\d)"),
    (FAILED, r"(?<=(?<!\p{L})[A-Z]{1,3})(?=\p{Sc})"),
    (FAILED, rf"(?<={_GROUPS} )(?=\d{{3}}(?: \d{{3}})*(?:,\d\d?(?!\d)|(?:[.,]\d+)? ?\p{{Sc}}(?!\d)))"),
    (UNRESOLVED, rf"(?<={_GROUPS} )(?=\d{{3}}(?!\d))"),
    (UNRESOLVED, rf"(?<=[{scripts.HAN_NEGATIONS}])(?=\p{{Han}})"),
)
_END = (
    (FAILED, rf"(?<=\d)(?=[{scripts.MULTIPLIERS}])"),
    (VERIFIED, rf"(?<!\p{{Hangul}})(?=\p{{Hangul}})|(?={'|'.join(scripts.KOREAN_ENDINGS)})"),
    (UNRESOLVED, r"(?=\p{Hangul})"),
    (FAILED, "|".join([rf"(?<={_WORD})(?={_WORD})", *_INSIDE])),
    (FAILED, r"(?<=\d ?\p{Sc})(?=[A-Z]{2,3}(?!\p{L}))"),
    (FAILED, rf"(?<=\p{{Sc}} ?{_GROUPS})(?= \d{{3}}(?!\d))"),
    (UNRESOLVED, rf"(?<={_GROUPS})(?= \d{{3}}(?!\d))"),
)
_PLAIN_EDGE = re.compile(r"(?<=[a-z]) |(?<=[a-z] )[A-Za-z]")
_MID_WORD = re.compile("[A-Za-z0-9]{2}")
_NUMBER = re.compile(r"\d+,\d+|\d{1,3}(\.\d{3})+,\d+|\d{1,4}((,\d{3})+|(,\d\d)+,\d{3}|(,\d{4})+)(\.\d+)?")


def plain(text: str) -> str:
    """The text with plain quotes, hyphens and dots in place of typeset ones."""
    return text if text.isascii() else text.translate(_PLAIN).replace("…", "...")


def wholeness(before: str, text: str, after: str) -> Verdict:
    """Whether a text stands as a whole value between these two."""
    if _MID_WORD.fullmatch(before[-1:] + text[:1]) or _MID_WORD.fullmatch(text[-1:] + after[:1]):
        return FAILED
    before, after = before[-CONTEXT:], after[:CONTEXT]
    joined, start, end = before + text + after, len(before), len(before) + len(text)
    if (first := _by_rules(_START, joined, start)) is FAILED or (last := _by_rules(_END, joined, end)) is FAILED:
        return FAILED
    return every([first, last, _at_comma(joined, start), _at_comma(joined, end), _in_compound(before, text, after)])


def _by_rules(rules: tuple[tuple[Verdict, str], ...], text: str, place: int) -> Verdict:
    # Most edges are plain, and compiling the rules takes a command some milliseconds.
    if place in (0, len(text)) or _PLAIN_EDGE.match(text, place):
        return VERIFIED
    return next((verdict for verdict, rule in rules if _matches(rule, text, place)), VERIFIED)


def _matches(rule: str, text: str, place: int = 0) -> bool:
    return compiled(f"(?V1){rule}").match(text, place) is not None


def _at_comma(text: str, place: int) -> Verdict:
    """A comma between digits is part of a number, as in 17,227.5, or divides fields, as in RE-17,227.5."""
    if "," not in text[max(0, place - 1) : place + 1] or not _matches(r"(?<=\d),\d|(?<=\d,)\d", text, place):
        return VERIFIED
    run = next(found for found in re.finditer(r"\d+([.,]\d+)*", text) if found.end() > place)
    follows_a_field = _matches(rf"(?<={_LETTER}[-‐‑_,]|\d[-/]\d\d?[-/])", text, run.start())
    precedes_a_field = _matches(rf",{_LETTER}|[-/]\d\d?[-/]\d", text, run.end())
    if follows_a_field or precedes_a_field or not _NUMBER.fullmatch(run[0]):
        return VERIFIED
    return UNRESOLVED if _matches(rf"(?<={_LETTER})", text, run.start()) else FAILED


def _in_compound(before: str, text: str, after: str) -> Verdict:
    """Whether a hyphen or a dot ties the text to more: Non-refundable, A-42-B, jim.bob@example.com, a.pdf.bak."""
    head, tail = before.rpartition(" ")[2], after.partition(" ")[0]
    if not head and not tail:
        return VERIFIED
    joined, start, end = head + text + tail, len(head), len(head) + len(text)
    first, last = re.split("[ /]", text)[0], re.split("[ /]", text)[-1]
    is_url = "://" in joined or head.startswith("/")
    # In a URL or a file's name, hyphens stand for spaces too: invoice-2026.pdf has the word "invoice".
    is_slug = is_url or (_matches(r"[\w‐‑-]*\.[a-z]\w{1,3}\W*$", tail) and "@" not in joined)
    verdicts = []
    for is_tied, word in (
        (_matches(rf"(?<={_WORD}{_HYPHEN}){_WORD}", joined, start), first),
        (_matches(rf"(?<={_WORD}){_HYPHEN}{_WORD}", joined, end), last),
    ):
        if is_tied:
            verdicts.append(FAILED if not is_slug or "." in word else VERIFIED if word.isalnum() else UNRESOLVED)
    # A dot also ends a sentence, so it ties only what is an address or a file's name itself.
    is_dotted = rf".*{_WORD}[.@]{_WORD}"
    if _matches(rf"(?<={_WORD}[.+'’]){_WORD}(?:[\w.+-]*@\w)", joined, start):
        verdicts.append(FAILED)
    if _matches(rf"(?<={_WORD}\.)(?<!www\.){_WORD}", joined, start) and _matches(is_dotted, first) and not is_url:
        verdicts.append(FAILED)
    if _matches(rf"(?<={_WORD})\.[a-z\d]", joined, end) and _matches(is_dotted, last):
        verdicts.append(FAILED)
    return every([VERIFIED, *verdicts])


def literal_spans(text: str, words: str, ignore_case: bool = False) -> Iterator[tuple[int, int]]:
    """Each place where the words stand in a text, whole or not. The text must have dots in place of any ellipsis."""
    text, words = plain(text), plain(words)
    if ignore_case:
        found = compiled(f"(?V1){re.escape(words)}", True).finditer(text, overlapped=True)
        yield from (one.span() for one in found)
        return
    start = text.find(words)
    while start >= 0:
        yield start, start + len(words)
        start = text.find(words, start + 1)


def pattern_spans(text: str, pattern: str, ignore_case: bool) -> Iterator[tuple[int, int]]:
    """Each place where a pattern matches, whole or not. Raises TimeoutError when it runs too long."""
    for spelling, wanted in _as_typeset_and_plain(text, pattern):
        for found in compiled(wanted, ignore_case).finditer(spelling, overlapped=True, timeout=PATTERN_SECONDS):
            if words := found[0].strip():
                start = found.start() + found[0].index(words)
                yield start, start + len(words)


def is_matched(text: str, pattern: str, ignore_case: bool) -> bool:
    """Whether a pattern matches all of a text, as typeset or as plain. Raises TimeoutError when it runs too long."""
    forms = _as_typeset_and_plain(text, pattern)
    return any(compiled(wanted, ignore_case).fullmatch(form, timeout=PATTERN_SECONDS) for form, wanted in forms)


def _as_typeset_and_plain(text: str, pattern: str) -> list[tuple[str, str]]:
    # A pattern keeps its dashes, since a plain hyphen between brackets would make a range.
    return list(dict.fromkeys([(text, pattern), (text.translate(_PLAIN), pattern.translate(_PLAIN_QUOTES))]))


def sides(text: str, start: int, end: int) -> tuple[str, str, str]:
    """A stretch of a text, between as much of its two sides as can bear on it."""
    return text[max(0, start - CONTEXT) : start], text[start:end], text[end : end + CONTEXT]


def find_words(text: str, words: str, ignore_case: bool = False) -> Verdict:
    """Whether the words stand somewhere in the text as a whole value."""
    text = text.replace("…", "...")
    return some(wholeness(*sides(text, *span)) for span in literal_spans(text, words, ignore_case))


def has_words(text: str, words: str) -> bool:
    """Whether the words surely stand in the text as a whole value."""
    return find_words(text, words) is VERIFIED


@lru_cache(maxsize=512)
def compiled(pattern: str, ignore_case: bool = False) -> "regex.Pattern[str]":
    """A pattern for the `regex` library, which can be given a time limit."""
    import regex  # late: most contracts need no pattern, and a command should start fast

    return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)


def find_pattern(text: str, pattern: str, ignore_case: bool) -> Iterator[str]:
    """Each match that may be a whole value. Raises TimeoutError when the pattern runs too long."""
    for span in pattern_spans(text, pattern, ignore_case):
        before, words, after = sides(text, *span)
        # A space here may be the edge of a table cell, so what lies beyond one cannot rule a match out.
        if wholeness(before.rpartition(" ")[2], words, after.partition(" ")[0]) is not FAILED:
            yield words
