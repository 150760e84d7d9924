"""Clues to where the effect of an action shows, from how one page differs before and after it.

A row or a field is an *exact* place: it compares the whole value, and ties it to its record. An item or a line only
shows that some words are there, so the write has to vouch for the value too.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from postcond.effects.carrying import has_value, is_value
from postcond.effects.differences import (
    Listing,
    RowDifference,
    all_rows_between,
    as_field,
    fields_between,
    is_name,
    is_notice,
    lines_only_in,
    listings_in,
)
from postcond.evidence.journal import View
from postcond.learn.clue import LONGEST_TEXT, Clue, Written, clue
from postcond.learn.deed import Deed
from postcond.learn.volatile import is_lasting_name

_MOST_ROWS = 3
_MOST_LINES = 3
_LONGEST_LABEL = 40


class Place(NamedTuple):
    """A clue, with what it would prove."""

    clue: Clue
    values: frozenset[str] = frozenset()
    """The entered values that it shows."""
    is_exact: bool = False
    counts: bool = False
    """It would notice a second record."""


def places_in(deed: Deed, before: View | None, after: View, *, is_fresh: bool) -> list[Place]:
    """The best first. Only on a fresh load does a form control say anything about what is stored."""
    found = list(_in_rows(deed, before, after))
    for source in (
        _in_fields(deed, before, after),
        _in_controls(deed, after) if is_fresh else (),
        _in_lines(deed, before, after),
    ):
        shown = {value for place in found if place.is_exact or place.counts for value in place.values}
        has_record = any(place.clue.kind in ("row", "gone") for place in found)
        found += [place for place in source if place.values - shown or not (has_record or shown or place.values)]
    if any(place.values for place in found):
        # Whatever else has changed meanwhile is not the point.
        return [place for place in found if place.values]
    return found or list(_what_else_differs(deed, before, after))


def _shown_in(text: str, deed: Deed) -> frozenset[str]:
    """A short value is in a great deal of text by chance, so it has to open it."""
    return frozenset(
        value
        for value in deed.values
        if has_value(text if len(value) > 3 else text.split(" ")[0], value) or is_value(text, value)
    )


def _matcher(text: str, deed: Deed) -> str | Written | None:
    """The whole text, unless more than the value in it would differ next time."""
    for value in deed.params.values():
        if text != value and has_value(text, value):
            return value if is_value(text, value) else {"$contains": value}
    if deed.lasts(text) and len(text) <= 2 * LONGEST_TEXT:
        return text
    return next(({"$contains": value} for value in _shown_in(text, deed) if value in text), None)


def _in_rows(deed: Deed, before: View | None, after: View) -> Iterator[Place]:
    if before:
        rows = all_rows_between(before, after)
    else:
        rows = [RowDifference(one, None, row) for one in listings_in(after).values() for row in one.rows]

    def news(row: RowDifference) -> frozenset[str]:
        texts = [new for _, _, new in row.cells()] if row.old else row.new or ()
        return frozenset(value for text in texts for value in _shown_in(text, deed))

    def rank(row: RowDifference) -> tuple[int, bool, bool, int]:
        is_named = row.name in deed.names
        return sum(map(len, news(row))), bool(row.listing.headers), is_named, -len(row.new or row.old or ())

    told: set[str] = set()
    # A row that is not known to be new has to be named by what was entered, or be the one that was acted in.
    known = [row for row in rows if before or _shown_in(row.name, deed) or row.name in deed.names]
    for place, row in enumerate(sorted(known, key=rank, reverse=True)):
        is_alone = before and len({one.name for one in rows}) == 1
        is_meant = news(row) - told or (not told and before and (row.name in deed.names or is_alone))
        if is_meant and place < 4 * _MOST_ROWS and row.name not in told:
            found = list(_of_row(deed, row, after) if row.listing.headers else _of_item(deed, row, after))
            told |= {row.name, *news(row)} if found else set()
            yield from found


def _of_row(deed: Deed, row: RowDifference, after: View) -> Iterator[Place]:
    listing, cells = row.listing, row.new or row.old or ()
    key = _key_in(deed, row)
    if key is None or (name := _matcher(cells[key], deed)) is None:
        return
    where = {listing.headers[key]: name}
    if row.new is None:
        why = "The row that the action removed is gone."
        yield Place(clue(f"gone:{row.name}", why, {"row": {"where": where, "count": 0}}), is_exact=True, counts=True)
        return
    changed = (
        [(header, new) for header, _, new in row.cells()] if row.old else list(zip(listing.headers, cells, strict=True))
    )
    changed = [(header, text) for header, text in changed if header not in where and listing.headers.count(header) == 1]
    entered = [(header, text) for header, text in changed if _shown_in(text, deed)]
    # With nothing entered, a button has set the value. Who did that, and when, is no part of it.
    own = [
        one
        for one in changed
        if deed.lasts(one[1]) and not deed.is_in_the_shell(one[1]) and not deed.is_secret(one[1], one[0])
    ]
    own = [one for one in own if any(has_value(said, one[1]) for said in _said(deed))] or own
    chosen = entered or ([] if _shown_in(cells[key], deed) else own)
    has = {header: matcher for header, text in chosen if (matcher := _matcher(text, deed)) is not None}
    for header, text in (one for one in changed if one[0] not in has and one[1]):
        deed.leave_out(header, text)
    if row.old and not has and cells[key] in row.old:
        return
    alike = [one for one in listing.rows if one[key] == cells[key]]
    values = frozenset(
        value for header, text in [*chosen, ("", cells[key])] for value in _shown_in(text, deed) if header in ("", *has)
    )
    why = "The record's row shows what was saved."
    check = {"where": where, "has": has or None, "typed": False if has else None}
    is_exact = all(isinstance(one, str) for one in (name, *has.values()))
    if not row.old and len(alike) == 1:
        yield Place(
            clue(f"once:{row.name}", "There is one such record.", {"row": {"where": where, "count": 1}}),
            values,
            counts=True,
        )
    if has or row.old or len(alike) > 1:
        yield Place(clue(f"row:{row.name}", why, {"row": check}), values, is_exact)
        yield Place(clue(f"row:{row.name}", why, {"row": check | {"typed": None}}), values, False)


def _said(deed: Deed) -> list[str]:
    """The labels of the last presses, and what the writes sent."""
    labels = [press.label for press in deed.journal.presses[-2:]]
    return [*labels, *(f"{write.sent.url} {write.sent.body.value if write.sent.body else ''}" for write in deed.writes)]


def _key_in(deed: Deed, row: RowDifference) -> int | None:
    """The cell that names the record. That of a new row has to be one that was entered, since its id will differ."""
    cells, listing = row.new or row.old or (), row.listing
    places = [
        place
        for place, text in enumerate(cells)
        if text and (not listing.headers or listing.headers.count(listing.headers[place]) == 1)
    ]
    unique = [place for place in places if sum(cells[place] in one for one in listing.rows) <= 1]
    kept = [place for place in unique if row.old is None or cells[place] in row.old] or unique

    def rank(place: int) -> tuple[bool, ...]:
        text = cells[place]
        is_param = any(has_value(text, value) for value in deed.params.values())
        return (
            is_param and is_name(text),
            not row.old and bool(_shown_in(text, deed)),
            is_name(text),
            is_param,
            deed.lasts(text),
        )

    is_new = row.old is None
    candidates = [
        place
        for place in kept
        if not is_new or _shown_in(cells[place], deed) or (is_name(cells[place]) and deed.lasts(cells[place]))
    ]
    return max(
        candidates or [place for place in places if is_new and _shown_in(cells[place], deed)], key=rank, default=None
    )


def _selector_of(listing: Listing) -> str:
    assert listing.item
    return listing.item.tag + "".join(f".{name}" for name in listing.item.classes[:1] if is_lasting_name(name))


def _of_item(deed: Deed, row: RowDifference, after: View) -> Iterator[Place]:
    texts, selector, key = row.new or row.old or (), _selector_of(row.listing), _key_in(deed, row)
    if key is None or not deed.lasts(name := texts[key]) or len(name) > LONGEST_TEXT or is_notice(name, after):
        return
    item = {"selector": selector, "text": name}
    if row.new is None:
        why = "The record that the action removed is gone."
        if not any(has_value(line, name) and not is_notice(line, after) for line in after.lines):
            yield Place(clue(f"gone:{name}", why, {"not": {"text": name}}), counts=True)
        yield Place(clue(f"gone:{name}", why, {"not": {"element": item}}), counts=True)
        return
    new = [text for text in texts if text != name and text not in (row.old or ()) and len(text) <= LONGEST_TEXT]
    entered = [text for text in new if _shown_in(text, deed)]
    own = [text for text in new if row.old and deed.lasts(text, counters=True) and not deed.is_in_the_shell(text)]
    if name not in (row.old or ()):
        named = _shown_in(name, deed)
        yield Place(
            clue(f"once:{name}", "There is one such record.", {"element": item | {"count": 1}}), named, counts=True
        )
        yield Place(clue(f"once:{name}", "The record is there.", {"element": item}), named)
    for text in (entered or ([] if deed.values else own))[:_MOST_LINES]:
        words = text if deed.lasts(text) else max(_shown_in(text, deed), key=len)
        first, last = sorted((key, texts.index(text)))
        for check in (
            {"selector": "*", "text": words, "within": item},
            {"selector": "*", "text": name, "within": {"selector": selector, "text": words}},
            {"selector": selector, "text": " ".join(texts[first : last + 1])},
        ):
            if deed.lasts(str(check["text"])):
                yield Place(
                    clue(f"row:{name} {text}", "The record's item shows what was saved.", {"element": check}),
                    _shown_in(text, deed),
                )


def _in_fields(deed: Deed, before: View | None, after: View) -> Iterator[Place]:
    fields = [(label, new) for label, _, new in fields_between(before, after)] if before else []
    is_changed = bool(fields)
    old = {*before.lines} if before else set()
    for lead, line in zip(["", *after.lines], after.lines, strict=False):
        field = as_field(line) or (lead.rstrip(":： "), line)
        is_whole = any(is_value(field[1], value) for value in deed.values)
        if line not in old and is_whole and 0 < len(field[0]) <= _LONGEST_LABEL and not is_notice(line, after):
            fields.append(field)
    for label, text in dict.fromkeys(fields):
        values, matcher = _shown_in(text, deed), _matcher(text, deed)
        # A bare number that was not entered may be any total.
        is_own = is_changed and is_name(text) and deed.lasts(text, counters=True) and not deed.is_in_the_shell(text)
        if not (values or is_own) or matcher is None or deed.is_secret(text, label) or not deed.lasts(label):
            deed.leave_out(label, text)
        elif not _shown_in(label, deed):
            check = {"field": {"label": label, "value": matcher, "typed": False}}
            yield Place(
                clue(f"value:{label} {text}", "The record shows what was saved.", check),
                values,
                isinstance(matcher, str),
            )


def _in_controls(deed: Deed, after: View) -> Iterator[Place]:
    for entry in deed.entries:
        held = [text for label, text in after.controls if label == entry.label]
        is_tick = held in (["true"], ["false"]) and entry.earlier in ("true", "false")
        is_draft = any(has_value(one, entry.text) for one in after.stored)
        if len(held) == 1 and not is_draft and (is_tick or is_value(held[0], entry.text)) and held[0] != entry.earlier:
            check = {"field": {"label": entry.label, "value": held[0] == "true" if is_tick else held[0]}}
            yield Place(
                clue(f"value:{entry.label}", "The site fills the form with what was saved.", check),
                _shown_in(entry.text, deed),
                True,
            )


def _in_lines(deed: Deed, before: View | None, after: View) -> Iterator[Place]:
    lines = lines_only_in(after, before) if before else [line for line in after.lines if not is_notice(line, after)]
    for value in deed.values:
        # Markup that was typed is not shown, so the line may be a part of the value as well.
        holding = [
            line
            for line in lines
            if value in _shown_in(line, deed)
            or (is_name(line) and has_value(value, line) and 2 * len(line) > len(value))
        ]
        for line in sorted(holding, key=len)[:1]:
            words = _matcher(line.replace("\t", " "), deed)
            for text in filter(
                None, dict.fromkeys([words if isinstance(words, str) else None, value if value in line else None])
            ):
                yield Place(clue(f"new:{value}", "The page shows what was saved.", {"text": text}), frozenset([value]))


def _what_else_differs(deed: Deed, before: View | None, after: View) -> Iterator[Place]:
    """For an action whose effect is no value: words that have gone, and words that have come."""
    if before is None:
        return

    def telling(lines: Sequence[str], other: View) -> list[str]:
        texts = (text for line in lines for text in line.split("\t"))
        own = (
            text for text in texts if is_name(text) and deed.lasts(text, counters=True) and len(text) <= LONGEST_TEXT
        )
        return [text for text in own if not any(text in line for line in other.lines)]

    gone, new = telling(lines_only_in(before, after), after), telling(lines_only_in(after, before), before)
    named = [text for text in gone if text in deed.names[:10]]
    is_all_gone = 2 * len(gone) > len(before.lines) - len({*before.lines} & {*after.lines})
    for text in named[:1] or (gone[:1] if is_all_gone and not deed.values else []):
        yield Place(clue(f"gone:{text}", "This went with the action.", {"not": {"text": text}}))
    for text in [text for text in new if not deed.is_in_the_shell(text)][: 0 if deed.values else 1 if named else 2]:
        yield Place(clue(f"new:{text}", "This came with the action.", {"text": text}))
