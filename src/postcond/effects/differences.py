"""How two views of a page differ: in rows, in fields and in lines. It goes by position and equality, not by words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from postcond.evidence.journal import ListItem, PageView

_LABELLED = re.compile(r"([^\W\d][^:：\t]{0,40}?) ?(?:[:：]\s*|\t)(\S[^\t]*)")
LONGEST_LABEL = 40
_MOST_PAIRED = 60

Cells = Sequence[str]


@dataclass(frozen=True)
class Listing:
    """The rows of a table, or items that are built alike. Those have no headers, and `item` is one of them."""

    headers: Sequence[str]
    rows: list[Cells]
    item: ListItem | None = None

    def key_of(self, row: Cells, other: Cells | None = None) -> int | None:
        """The place of the text that names a row best. With `other`, one that the two have in common."""
        unique = (n for n, text in enumerate(row) if text and self._rows_with[text] <= 1)
        places = [place for place in unique if other is None or row[place] in other]
        return min(places, key=lambda place: (not is_name(row[place]), place), default=None)

    @cached_property
    def _rows_with(self) -> Counter[str]:
        return Counter(text for row in self.rows for text in set(row))


class RowDifference(NamedTuple):
    """A row that was added has no `old`, and one that was removed no `new`."""

    listing: Listing
    """The one that `new` lies in, or else `old`."""
    old: Cells | None
    new: Cells | None

    @property
    def name(self) -> str:
        row = self.new or self.old or [""]
        return row[self.listing.key_of(row, self.old) or 0]

    def cells(self) -> Iterator[tuple[str, str, str]]:
        """The header, the old text and the new one of each cell that changed."""
        old, new = self.old or (), self.new or ()
        if len(old) == len(new):
            headers = self.listing.headers or [""] * len(new)
            yield from (cell for cell in zip(headers, old, new, strict=True) if cell[1] != cell[2])
        elif old and new:
            yield "", ", ".join(one for one in old if one not in new), ", ".join(one for one in new if one not in old)


def is_name(text: str) -> bool:
    """It has a word, and is more than a figure with its unit or month."""
    return bool(re.search(r"[^\W\d_]{2}", text)) and not re.match(r"\W*\d+[\s.,:/-]", text)


def listings_in(view: PageView) -> dict[object, Listing]:
    """Under keys that are the same for the same list in another view. Tables come first."""
    found: dict[object, Listing] = {}
    for table in view.tables:
        found.setdefault(tuple(table.headers), Listing(table.headers, [])).rows.extend(table.rows)
    alike: defaultdict[object, list[ListItem]] = defaultdict(list)
    in_tables = {text for table in view.tables for row in table.rows for text in row}
    for item in (item for item in view.items if not in_tables.issuperset(item.texts)):
        alike[item.tag, *item.classes[:1], None].append(item)
    return found | {key: Listing((), [item.texts for item in items], items[0]) for key, items in alike.items()}


def rows_between(before: Listing, after: Listing) -> list[RowDifference]:
    old, new = (Counter(map(tuple, one.rows)) for one in (before, after))
    gone, come = list((old - new).elements()), list((new - old).elements())
    found = []
    for row in come[:_MOST_PAIRED]:
        named = [one for one in gone if _is_one_record(one, row, before, after)]
        twin = max(named, key=lambda one: len(set(one) & set(row)), default=None)
        if twin is not None:
            gone.remove(twin)
        found.append(RowDifference(after, twin, row))
    return found + [RowDifference(before, row, None) for row in gone[:_MOST_PAIRED]]


def _is_one_record(old: Cells, new: Cells, before: Listing, after: Listing) -> bool:
    """They share the text that names one of them; or, as after a renaming, all but one cell."""
    names = {row[key] for row, rows in ((old, before), (new, after)) if (key := rows.key_of(row)) is not None}
    if names & set(old) & set(new):
        return True
    return len(old) == len(new) > 1 and sum(one != other for one, other in zip(old, new, strict=True)) == 1


def all_rows_between(before: PageView, after: PageView) -> list[RowDifference]:
    """A list that only one of the views has counts as empty in the other."""
    old, new = listings_in(before), listings_in(after)
    pairs = [
        (old.get(key) or replace(one, rows=[]), new.get(key) or replace(one, rows=[]))
        for key, one in (new | old).items()
    ]
    return [row for pair in sorted(pairs, key=lambda pair: not pair[0].headers) for row in rows_between(*pair)]


def fields_between(before: PageView, after: PageView) -> Iterator[tuple[str, str, str]]:
    """The label, the old value and the new one of each line that was replaced. The label may be the line before it."""
    matcher = SequenceMatcher(None, before.lines, after.lines, autojunk=len(after.lines) > 500)
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind != "replace":
            continue
        old, new = (
            dict(filter(None, map(as_field, lines)))
            for lines in (before.lines[start:end], after.lines[new_start:new_end])
        )
        yield from ((label, old[label], value) for label, value in new.items() if old.get(label, value) != value)
        lead, first = after.lines[new_start - 1] if new_start else "", after.lines[new_start]
        is_pair = 0 < len(lead) <= LONGEST_LABEL and not as_field(lead) and "\t" not in lead + first
        if is_pair and end - start == new_end - new_start == 1 and not new.keys() & old.keys():
            yield lead.rstrip(":： "), before.lines[start], first


def as_field(line: str) -> tuple[str, str] | None:
    """The label and value of a line such as "Total: 5", or of a row of two cells."""
    found = _LABELLED.fullmatch(line)
    return (found[1], found[2]) if found and not found[2].startswith("//") else None


def lines_only_in(view: PageView, other: PageView) -> list[str]:
    """Its lines that the other lacks, apart from notices, which come and go."""
    known = {*other.lines}
    return [line for line in dict.fromkeys(view.lines) if line not in known and not is_notice(line, view)]


def is_notice(line: str, view: PageView) -> bool:
    return any(line.strip("×✕ ") in notice.text or notice.text in line for notice in view.notices if notice.text)
