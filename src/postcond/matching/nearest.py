"""Near misses: the closest text that was there, and how it differs."""

import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches

from postcond._util.text import normalise, quote
from postcond.matching.values import Spec

_LONGEST = 200


def closest(spec: Spec, texts: Iterable[str]) -> str | None:
    """The text that is most like the expected one, quoted, if any is near."""
    if not isinstance(spec, str):
        return None
    by_folded = {normalise(text).casefold()[:_LONGEST]: text for text in texts}
    near = get_close_matches(normalise(spec).casefold()[:_LONGEST], by_folded, n=1, cutoff=0.6)
    if not near:
        return None
    text = by_folded[near[0]]
    difference = how_it_differs(spec, text)
    return f"{quote(text)}: {difference}" if difference else quote(text)


def how_it_differs(spec: Spec, text: str) -> str | None:
    """Words for a difference that is easy to overlook."""
    if not isinstance(spec, str):
        return None
    want, seen = normalise(spec), normalise(text)
    if want == seen or not want or len(seen) > _LONGEST:
        return None
    if want.casefold() == seen.casefold():
        return "only the letter case differs"
    if want.replace(" ", "") == seen.replace(" ", ""):
        return "only the spaces differ"
    if want in seen:
        return "it has more than the expected text"
    edits = [op for op in SequenceMatcher(None, want, seen).get_opcodes() if op[0] != "equal"]
    _, start, end, seen_start, seen_end = edits[0]
    wanted, got = want[start:end], seen[seen_start:seen_end]
    if len(edits) == 1 and max(len(wanted), len(got)) == 1 and not (wanted + got).isascii():
        return f"it has {_spelled(got)} in place of {_spelled(wanted)}"
    return None


def _spelled(char: str) -> str:
    return f"U+{ord(char):04X} {unicodedata.name(char, '')}".strip() if char else "nothing"
