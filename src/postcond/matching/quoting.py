"""Finding a quote in a message. A model that copies words often drops their Markdown, line breaks or case."""

import re
from collections.abc import Iterator, Sequence

from postcond._util.text import normalise
from postcond.evidence.verdict import FAILED
from postcond.matching.words import sides, wholeness

BULLET = "• "
"""What every item of a list starts with in a flattened text."""

_LINE_END = "。"
_MARKER = re.compile(r"^(?:[-*•–]|\d{1,3}[.)]) (?=\S)")
_EMPHASIS = re.compile(r"(?<!\w)[*`]+|[*`]+(?!\w)|^#+ ")
_QUOTES = str.maketrans("‘’“”", "''\"\"")
_AROUND = f" \"'.,;:!…{_LINE_END}"
_NEW_CLAUSE = re.compile(r"(?:;|, (?:and|but|so)| but) (?=(?:I|we|you|it|the|your)\b)")
_CONSEQUENCE = re.compile(r", so (?=you\b|there(?:'s| is) no need)")
_SENTENCE_END = re.compile(r"[.!?][\"')]? (?=[\"'(]?[^\W\d_])|[。！？]")


def flattened(text: str) -> str:
    """One line without emphasis, in which the end of each line still ends a sentence, unless it has a colon."""
    lines = [line for line in map(normalise, text.translate(_QUOTES).splitlines()) if line]
    # On its own, "7. Done" is an answer and no list.
    lines = [_MARKER.sub(BULLET, line) for line in lines] if len(lines) > 1 else lines
    lines = [line for line in (normalise(_EMPHASIS.sub("", line)) for line in lines) if line]
    return " ".join([line if line.endswith((":", "：")) else line + _LINE_END for line in lines[:-1]] + lines[-1:])


def places_of(words: str, text: str) -> Iterator[tuple[int, int]]:
    """Where some words stand whole in a text. Both are flattened."""
    parts = [part for part in re.split(f"[ {_LINE_END}{BULLET}]+", words.strip(_AROUND)) if part]
    if any(map(str.isalnum, words)):
        for found in re.finditer(f"[ {_LINE_END}{BULLET}]+".join(map(re.escape, parts)), text, re.IGNORECASE):
            if wholeness(*sides(text, *found.span())) is not FAILED:
                yield found.span()


def stands_in(words: str, text: str) -> bool:
    """Whether a text has these words, whole and in this order."""
    # A list may have been copied onto one line, with its marks.
    return any(any(places_of(flattened(form(words)), flattened(form(text)))) for form in (str, normalise))


def sentence_starts(text: str, whole: Sequence[tuple[int, int]]) -> list[int]:
    """Where the sentences of a flattened text start. None does inside the spans of `whole`, such as "3. März"."""
    ends = (found.end() for found in _SENTENCE_END.finditer(text))
    starts = (end for end in ends if not text[end : end + 1].islower() or text.islower())
    return [0, *(start for start in starts if not any(first < start < last for first, last in whole))]


def clauses_with(words: str, text: str) -> Iterator[str]:
    """Each place where a text has these words, with as much of its sentence as could deny them.

    That is all of it but an earlier clause with a subject of its own, and a consequence: "..., so you need not call".
    """
    text = flattened(text)
    ends = [*sentence_starts(text, ()), len(text)]
    starts = [*ends, *(found.end() for found in _NEW_CLAUSE.finditer(text))]
    ends += [found.start() for found in _CONSEQUENCE.finditer(text)]
    for first, last in list(places_of(flattened(words), text)) or [(0, len(text))]:
        yield text[max(one for one in starts if one <= first) : min(one for one in ends if one >= last)]
