"""The rows and items that an action has added, changed or removed."""

from collections.abc import Iterator

from postcond.effects.carrying import has_value, is_figure
from postcond.effects.differences import RowDifference, all_rows_between, is_name, is_notice, listings_in
from postcond.evidence.journal import PageView
from postcond.learn.action import Action
from postcond.learn.clue import LONGEST_TEXT, Written, clue
from postcond.learn.place import EffectPlace
from postcond.learn.volatile import is_lasting_name

_MOST_ROWS_TRIED = 12
_MOST_TEXTS_OF_AN_ITEM = 3
_ONCE = "There is one such record."


def row_places(action: Action, before: PageView | None, after: PageView) -> Iterator[EffectPlace]:
    """Those that show an entered value. With none, the one that was acted in, or the only one that differs."""
    if before:
        rows = all_rows_between(before, after)
    else:
        # A row that is not known to be new has to be named by what was entered, or be the one that was acted in.
        every = (RowDifference(one, None, row) for one in listings_in(after).values() for row in one.rows)
        rows = [row for row in every if action.values_in(row.name) or row.name in action.names]

    def news(row: RowDifference) -> set[str]:
        texts = [new for _, _, new in row.cells()] if row.old else row.new or ()
        return {value for text in texts for value in action.values_in(text)}

    def rank(row: RowDifference) -> tuple[int, bool, bool, int]:
        size = len(row.new or row.old or ())
        return sum(map(len, news(row))), bool(row.listing.headers), row.name in action.names, -size

    told: set[str] = set()
    for row in sorted(rows, key=rank, reverse=True)[:_MOST_ROWS_TRIED]:
        is_picked = before is not None and (row.name in action.names or len({one.name for one in rows}) == 1)
        if row.name not in told and (news(row) - told or (is_picked and not told)):
            found = list(
                _of_row(action, row)
                if row.listing.headers
                else _of_item(action, row, after if row.new else before or after)
            )
            told |= {row.name, *news(row)} if found else set()
            yield from found


def _key_in(action: Action, row: RowDifference) -> int | None:
    """The cell that names the record. That of a new row cannot be its id, which will differ next time."""
    cells, headers = row.new or row.old or (), list(row.listing.headers)
    places = [place for place, text in enumerate(cells) if text and (not headers or headers.count(headers[place]) == 1)]
    if row.old is None:
        places = [n for n in places if action.values_in(cells[n]) or (is_name(cells[n]) and action.lasts(cells[n]))]

    def rank(place: int) -> tuple[bool, ...]:
        text = cells[place]
        is_unique = sum(text in one for one in row.listing.rows) <= 1
        is_param = any(has_value(text, value) for value in action.params.values())
        is_meant = text in row.old if row.old else bool(action.values_in(text))
        if headers:
            return is_unique, is_meant, is_name(text), is_param, action.lasts(text)
        # An item opens with its title. Boxes of one kind may lie inside each other, so nothing there is unique.
        return is_name(text) and action.lasts(text), is_meant or not row.old

    return max(places, key=rank, default=None)


def _of_row(action: Action, row: RowDifference) -> Iterator[EffectPlace]:
    headers, cells, key = list(row.listing.headers), row.new or row.old or (), _key_in(action, row)
    if key is None or (name := action.matcher_for(cells[key])) is None:
        return
    where, named = {headers[key]: name}, action.values_in(cells[key])
    alike = sum(one[key] == cells[key] for one in row.listing.rows)
    if row.new is None:
        gone = clue(
            f"gone:{row.name}", "The row that was removed is gone.", {"row": {"where": where, "count": alike - 1}}
        )
        yield EffectPlace(gone, is_exact=True, counts=True)
        return
    changed = [(header, new) for header, _, new in row.cells()] if row.old else list(zip(headers, cells, strict=True))
    changed = [(header, text) for header, text in changed if header not in where and headers.count(header) == 1]
    # The last column is often the links that every row has.
    changed = [
        one
        for one in changed
        if one[0] != headers[-1]
        or action.values_in(one[1])
        or len({other[-1] for other in row.listing.rows}) > 1
        or row.old
    ]
    chosen = _cells_to_pin(action, changed, has_entered=bool(named), is_new=not row.old)
    has = {header: matcher for header, text in chosen if (matcher := action.matcher_for(text)) is not None}
    for header, text in (one for one in changed if one[0] not in has and one[1]):
        action.leave_out(header, text)
    record = {"row": {"where": where}}
    if not row.old and alike == 1:
        once = clue(f"once:{row.name}", _ONCE, {"row": {"where": where, "count": 1}})
        yield EffectPlace(once, named, is_exact=isinstance(name, str), counts=True, record=record)
    if has or cells[key] not in (row.old or ()):
        values = named.union(*(action.values_in(text) for header, text in chosen if header in has))
        is_exact = all(isinstance(one, str) or is_figure(one["$contains"]) for one in has.values())
        check = {"where": where, "has": has or None, "typed": False if has else None}
        yield EffectPlace(
            clue(f"row:{row.name}", "The record's row shows it.", {"row": check}), values, is_exact, record=record
        )


def _cells_to_pin(
    action: Action, cells: list[tuple[str, str]], *, has_entered: bool, is_new: bool
) -> list[tuple[str, str]]:
    """What was entered, and the states that came with it. A figure counts only where a button has set nothing else."""
    entered = [(header, text) for header, text in cells if action.values_in(text)]
    states = [cell for cell in cells if cell not in entered and action.is_a_state(*cell)]
    worded = [(header, text) for header, text in states if is_name(text) or text in ("true", "false")]
    return [*entered, *worded] if entered or worded or has_entered else [one for one in states if not is_new]


def _of_item(action: Action, row: RowDifference, view: PageView) -> Iterator[EffectPlace]:
    """`view` is the one that has the item."""
    texts, key = list(row.new or row.old or ()), _key_in(action, row)
    item = next(
        (one for one in view.items if one.texts == texts and row.listing.item and one.tag == row.listing.item.tag), None
    )
    if item is None or key is None or not action.lasts(name := texts[key]) or is_notice(name, view):
        return
    selector = item.tag + "".join(f".{one}" for one in item.classes[:1] if is_lasting_name(one))
    # A plain box lies in other plain boxes, which hold the other records too.
    if len(name) > LONGEST_TEXT or selector in ("div", "section", "g"):
        return

    def named(around: Written | None) -> Written:
        return {"selector": item.holders[key], "reads": name, "within": around}

    # The name may stand in the item itself, beside other words, and can then be found only as a part of them.
    is_apart = item.holders[key] != item.tag
    record = named({"selector": selector}) if is_apart else {"selector": selector, "text": name}
    shown = {"element": record}
    if row.new is None:
        # Other records may open with the same words, as two payments to one firm do. The first that holds is kept.
        others = [text for text in texts if text != name and is_name(text) and len(text) <= LONGEST_TEXT]
        around = [{"selector": selector, "text": text} for text in filter(action.lasts, others)]
        also = [{"element": named(one) if is_apart else one} for one in around]
        for one in (shown, *also[:_MOST_TEXTS_OF_AN_ITEM]):
            yield EffectPlace(clue(f"gone:{name}", "The record that was removed is gone.", {"not": one}), counts=True)
        return
    if name not in (row.old or ()):
        once = clue(f"once:{name}", _ONCE, {"element": record | {"count": 1}})
        yield EffectPlace(once, action.values_in(name), counts=True, record=shown)
        yield EffectPlace(clue(f"once:{name}", "The record is there.", shown), action.values_in(name), record=shown)
    new = [text for text in texts if text != name and text not in (row.old or ()) and len(text) <= LONGEST_TEXT]
    entered = [text for text in new if action.values_in(text)]
    states = [text for text in new if row.old and not action.values and action.is_a_state("", text)]
    for text in (entered or states)[:_MOST_TEXTS_OF_AN_ITEM]:
        words = text if action.lasts(text) else max(action.values_in(text), key=len)
        inside = {"selector": item.holders[texts.index(text)], "text": words, "within": record}
        check = named({"selector": selector, "text": words}) if is_apart else inside
        has_it = clue(f"row:{name} {text}", "The record's item shows it.", {"element": check})
        yield EffectPlace(has_it, action.values_in(text), record=shown)
