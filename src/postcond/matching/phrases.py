"""A phrase is what `text` looks for: words, alternatives or a pattern, found as whole words in a page's text."""

from collections.abc import Iterator
from typing import NamedTuple

from postcond._util.text import fold_spaces, is_partial, normalise
from postcond.evidence import Passage
from postcond.evidence.verdict import FAILED, UNRESOLVED, Verdict, every, holds, some
from postcond.matching.values import Spec
from postcond.matching.words import is_matched, plain, wholeness


class Option(NamedTuple):
    """One of the texts or patterns that a phrase accepts."""

    text: str
    is_pattern: bool
    ignore_case: bool

    def fold(self, text: str) -> str:
        """A text without the differences that this option overlooks."""
        return plain(normalise(text)).casefold() if self.ignore_case else plain(normalise(text))


def options(spec: Spec, ignore_case: bool = False) -> Iterator[Option]:
    """All that a phrase accepts, with its `$one_of` and `$eq` unfolded."""
    if isinstance(spec, str):
        yield Option(spec, False, ignore_case)
        return
    ignore_case = ignore_case or spec.get("$ignore_case", False)
    for key, operand in spec.items():
        if key == "$pattern":
            yield Option(operand, True, ignore_case)
        elif key != "$ignore_case":
            for option in operand if key == "$one_of" else [operand]:
                yield from options(option, ignore_case)


def literals(spec: Spec) -> list[str] | None:
    """The texts that a matcher accepts, if it accepts no others but for their case."""
    if isinstance(spec, str):
        return [spec]
    keys = spec.keys() - {"$ignore_case"} if isinstance(spec, dict) else set()
    if keys not in ({"$eq"}, {"$one_of"}):
        return None
    parts = [literals(option) for option in spec.get("$one_of", [spec.get("$eq")])]
    return None if None in parts else [text for part in parts for text in part or ()]


def is_ambiguous(spec: Spec) -> bool:
    """Two matchers side by side both apply to one value, and a page's text is not one value."""
    if isinstance(spec, dict):
        return len(spec.keys() - {"$ignore_case"}) > 1 or any(map(is_ambiguous, spec.values()))
    return isinstance(spec, list) and any(map(is_ambiguous, spec))


def is_phrase(spec: Spec, passage: Passage) -> Verdict:
    """Whether a passage that a source found is the phrase, standing as whole words."""
    return some(_reads_as(option, *reading) for option in options(spec) for reading in passage.readings)


def _reads_as(option: Option, before: str, text: str, after: str) -> Verdict:
    if is_partial(text) or is_partial(option.text):
        return UNRESOLVED
    is_whole = wholeness(fold_spaces(before), normalise(text), fold_spaces(after))
    if is_whole is FAILED:
        return FAILED
    if not option.is_pattern:
        return every([is_whole, holds(option.fold(option.text) == option.fold(text))])
    try:
        return every([is_whole, holds(is_matched(normalise(text), option.text, option.ignore_case))])
    except TimeoutError:
        return UNRESOLVED
