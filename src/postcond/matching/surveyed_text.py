"""Finding a phrase among a survey's passages, which it may run across."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from postcond._util.text import MASKED, is_partial, normalise
from postcond.evidence import Passage
from postcond.evidence.verdict import FAILED, VERIFIED, agreed
from postcond.matching.phrases import Option, options
from postcond.matching.values import Spec
from postcond.matching.words import literal_spans, pattern_spans, sides, wholeness

_MOST_KEPT = 20


def find_phrase(phrase: Spec, passages: Sequence[Passage]) -> list[Passage]:
    """The places where a phrase stands, as the probe would report them. One that is shown ends the search."""
    passages = [passage for passage in passages if passage.sight != "hidden"]
    found: list[Passage] = []
    for spelling in range(max((len(passage.readings) for passage in passages), default=0)):
        flow = _Flow(passages, spelling)
        for option in options(phrase):
            try:
                for hit in flow.hits(option):
                    if hit.sight == "shown":
                        return [hit]
                    found.append(hit)
            except TimeoutError:
                found.append(Passage([("", MASKED, "")]))
    if any(is_partial(text) for passage in passages for _, text, _ in passage.readings):
        found.append(Passage([("", MASKED, "")]))
    return sorted(found, key=lambda hit: hit.sight == "covered")[:_MOST_KEPT]


class _Flow:
    """Passages joined into one text, in one of their spellings."""

    def __init__(self, passages: Sequence[Passage], spelling: int) -> None:
        self.passages = passages
        self.starts: list[int] = []
        self.block_starts: list[int] = []
        parts, length = [], 0
        for previous, passage in zip([None, *passages], passages, strict=False):
            # Spellings come in pairs, as written and as rendered. One that is not there equals an earlier one.
            readings = passage.readings
            before, text, _ = readings[spelling if spelling < len(readings) else min(spelling % 2, len(readings) - 1)]
            # No phrase runs into another frame, or into words outside the flow of text, which have no `size`.
            if previous is None or previous.frame != passage.frame or None in (previous.size, passage.size):
                joint = " \0 "
            else:
                joint = "" if before.strip() else " "
            parts.append(joint + normalise(text).replace("…", "..."))
            self.starts.append(length + len(joint))
            if not before or "\0" in joint:
                self.block_starts.append(length + len(joint))
            length += len(parts[-1])
        self.text = "".join(parts)
        self.block_starts.append(length + 1)

    def hits(self, option: Option) -> Iterator[Passage]:
        """Each place where the option may stand whole. Raises TimeoutError when a pattern runs too long."""
        find = pattern_spans if option.is_pattern else literal_spans
        for start, end in find(
            self.text, option.text if option.is_pattern else normalise(option.text), option.ignore_case
        ):
            spanned = self.passages[max(0, bisect_right(self.starts, start) - 1) : bisect_right(self.starts, end - 1)]
            if "\0" in self.text[start:end] or not spanned:
                continue
            first = self.block_starts[bisect_right(self.block_starts, start) - 1]
            last = self.block_starts[bisect_right(self.block_starts, end - 1)] - 1
            before, words, after = sides(self.text, start, end)
            before, after = before[max(0, len(before) - (start - first)) :], after[: last - end]
            is_whole = wholeness(before, words, after)
            # Between two elements a space may be a gap in the layout, which ends a number where a typed space need not.
            if any(passage.pieces for passage in spanned) or self._shares_its_block(first, last):
                is_whole = agreed(is_whole, wholeness(before.rpartition(" ")[2], words, after.partition(" ")[0]))
            if is_whole is FAILED:
                continue
            worst = next((passage for passage in spanned if passage.sight != "shown"), spanned[0])
            is_sure = is_whole is VERIFIED and all(passage.sight == worst.sight for passage in spanned)
            yield Passage([("", words, "")], worst.sight if is_sure else "unknown", worst.why, worst.frame)

    def _shares_its_block(self, first: int, last: int) -> bool:
        return bisect_right(self.starts, last) > bisect_right(self.starts, first)


def words_in(passages: Sequence[Passage]) -> list[str]:
    """All that these passages say, one after another: as written, and as rendered."""
    spellings = ([one.readings[min(way, len(one.readings) - 1)] for one in passages] for way in (0, 1))
    joined = ("".join(text if before.strip() else f" {text}" for before, text, _ in one) for one in spellings)
    return list(dict.fromkeys(map(normalise, joined)))
