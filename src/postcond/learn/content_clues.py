"""Clues that the page's own content has come, and says what it should."""

import re
from collections.abc import Collection, Iterator, Sequence

from postcond._util.text import normalise
from postcond.evidence import SeenElement
from postcond.learn.clue import LONGEST_TEXT, Clue, Written, clue, phrase, whole
from postcond.learn.layout import CONTROLS, Line, Page
from postcond.learn.lists import FIELD_ROLES, LABELLED, Lists
from postcond.learn.volatile import is_lasting_name
from postcond.matching import outline
from postcond.matching.vocabulary.layout import (
    CURRENCY,
    FLAG_ICONS,
    NO_CHOICE,
    SETTING_OF_THE_VIEW,
    STATE_NAME,
    STATE_WORD,
)
from postcond.matching.vocabulary.volatile import CHANGING_LABEL, LASTING_LABEL
from postcond.matching.words import has_words
from postcond.receipt.secrets import is_secret_name

_MOST_PROSE = 3
_MOST_CELLS = 6

_OWN = "The record's own state: the same page appears with a wrong value saved."


def field_clues(page: Page, lists: Lists) -> Iterator[Clue]:
    """The values of the form fields that belong to the record, and not to the view."""
    fields = [
        field
        for field in page.with_role(*FIELD_ROLES)
        if page.area(field.node) == "content" and lists.item_of(field.node) is None
        if not (field.secret or is_secret_name(field.name) or SETTING_OF_THE_VIEW.search(field.name))
        if not page.depends_on_width(field.node) and not page.is_in(field.node, ("columnheader",))
    ]
    # A choice is more often the point of a form than a line of text is.
    for place, field in sorted(enumerate(fields), key=lambda one: (one[1].role == "textbox", one[1].checked is False)):
        name = whole(page, field.name)
        # Beside a list, what has no name or is switched off belongs to the list's controls.
        if lists.all and not page.is_record and (not name or field.checked is False):
            continue
        if (state := _state_of(page, field)) and (name or "value" in state):
            check = {"element": {"role": field.role, "name": name, **state}}
            yield clue(f"field:{field.name or place}", _OWN, check)


def _state_of(page: Page, field: SeenElement) -> Written | None:
    if field.checked is not None:
        return {"checked": field.checked} if field.checked or field.role != "radio" else None
    value = normalise(field.values[0]) if field.values else ""
    if NO_CHOICE.fullmatch(value) or value in page.filters or (_is_passing(field.name) and re.search(r"\d", value)):
        return None
    if page.volatility.is_stable(value, counters=False) and len(value) <= 2 * LONGEST_TEXT:
        return {"value": value}
    part = phrase(page, value)
    return {"value": {"$contains": part}} if part and len(part.split()) > 2 else None


def _is_passing(label: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", label)
    return bool(CHANGING_LABEL.search(LASTING_LABEL.sub("", words))) or is_secret_name(label.strip(" :"))


def _lasts(page: Page, label: str, value: str, *, of_record: bool) -> bool:
    """A bare number is a record's state on its own page, and a running total on any other."""
    if _is_passing(label) or not re.search(r"\w", value) or len(value) > LONGEST_TEXT:
        return False
    is_total = not of_record and re.search(r"\d", value) and not re.search(r"[^\W\d]{3}", value)
    return not is_total and page.volatility.is_stable(value, counters=not of_record)


def _plain_lines(page: Page, lists: Lists, heading: int | None) -> list[Line]:
    return [
        line
        for line in page.content
        if lists.item_of(line.node) is None and heading not in page.up(line.node)
        if not page.is_in(line.node, {*CONTROLS, "columnheader", "time", "legend", "caption"})
    ]


def text_clues(page: Page, lists: Lists, heading: int | None) -> Iterator[Clue]:
    """Values that the page states: beside a label, in a badge, or as its opening lines."""
    lines = _plain_lines(page, lists, heading)
    field_names = {field.name for field in page.with_role(*FIELD_ROLES)}
    following = {id(line): after for line, after in zip(page.lines, page.lines[1:], strict=False)}
    labels = {id(label) for label, _ in lists.pairs}
    has_amounts = page.is_record or not lists.all
    found: list[tuple[int, Clue]] = []
    prose: list[Line] = []
    used: set[int] = set()

    def state(label: str, value: str, *checks: Written) -> None:
        of_record = page.is_record or (has_amounts and bool(CURRENCY.search(value)) and bool(page.generated))
        if _lasts(page, label, value, of_record=of_record) and value not in page.segments:
            rank = 0 if STATE_WORD.fullmatch(value) or STATE_NAME.search(label.lower()) else 1
            found.extend((rank, clue(f"value:{label or len(found)}", _OWN, check)) for check in checks)

    # Each line is one of these, tried in this order: a cell under a column header, a label whose value is the next
    # line, "label: value" in one line, a link (skipped), a state word or a badge, or else prose.
    for line in lines:
        after = following.get(id(line))
        if id(line) in used or line.text in field_names:
            continue
        if (column := lists.column_of(line.node)) and id(line) not in labels:
            if page.is_fixture(line):
                state(column, line.text, _in_place(page, line))
        elif id(line) in labels or (lists.is_label(line) and not STATE_WORD.fullmatch(line.text)):
            if after is not None and after in lines and not lists.is_label(after) and id(after) not in labels:
                used.add(id(after))
                together = [{"text": f"{line.text} {after.text}"}] * page.is_fixture(line)
                is_offer = after.text in field_names or (page.is_in(after.node, ("a",)) and not page.is_record)
                if page.is_fixture(after) and page.volatility.is_stable(line.text) and not is_offer:
                    state(line.text, after.text, *together, _in_place(page, after))
        elif not page.is_fixture(line):
            continue
        elif pair := LABELLED.fullmatch(line.text):
            if page.volatility.is_stable(pair[1]) and pair[2] not in field_names:
                state(pair[1], pair[2], {"text": line.text})
        elif page.is_in(line.node, ("a",)):
            continue
        elif STATE_WORD.fullmatch(line.text) or (_is_badge(page, line) and not line.text.isdigit()):
            state("", line.text, _in_place(page, line))
        elif not (after and _leads_to(page, lists, line, after)):
            prose.append(line)
    yield from (one for _, one in sorted(found, key=lambda ranked: ranked[0]))
    if page.is_record or not (found or lists.all or field_names):
        yield from _opening(page, prose, heading, _MOST_PROSE if page.is_record else 1)


def _leads_to(page: Page, lists: Lists, line: Line, after: Line) -> bool:
    """It only introduces a link or a list, and may go when that does."""
    if page.is_in(line.node, ("heading",)) and lists.item_of(after.node) is not None:
        return True
    return page.is_in(after.node, ("a",)) and line.node in page.up(after.node)


def _is_badge(page: Page, line: Line) -> bool:
    return len(line.text) <= 30 and any(page.is_named(index, STATE_NAME) for index in page.up(line.node)[:2])


def _in_place(page: Page, line: Line) -> Written:
    """The text in its own element, where that can be named: the same word may stand elsewhere on a wrong page."""
    selector = page.selector(line.node)
    return {"element": {"selector": selector, "text": line.text}} if "." in selector else {"text": line.text}


def _opening(page: Page, prose: Sequence[Line], heading: int | None, most: int) -> Iterator[Clue]:
    order = {id(line): place for place, line in enumerate(page.lines)}
    start = min((order[id(line)] for line in page.inside.get(heading or -1, ())), default=-1)
    lasting = [
        text
        for line in prose
        if order[id(line)] > start and not _is_passing(line.text) and page.volatility.is_stable(line.text)
        if (text := phrase(page, line.text))
        and re.search(r"[^\W\d]{2}|[$€£]", text)
        and text != page.evidence.title.whole
    ]
    for place, text in enumerate(list(dict.fromkeys(lasting))[:most]):
        yield clue(f"prose:{place}", "The page's own content has come, not only its shell.", {"text": text})


def row_clues(page: Page, lists: Lists, mention: str, typed: Collection[str] = ()) -> Iterator[Clue]:
    """The one row of a list that `mention` names, as a notice names the record that was saved."""
    lines = [line for items in lists.all for item in items for line in page.inside[item]]
    texts = [line.text for line in lines]
    named = [
        line
        for line in lines
        if re.search(r"[^\W\d]{2}", line.text) and texts.count(line.text) == 1 and not STATE_WORD.fullmatch(line.text)
        if has_words(mention, line.text) and page.volatility.is_stable(line.text, counters=False)
    ]
    if not named:
        return
    anchor = max(named, key=lambda line: len(line.text))
    item = lists.item_of(anchor.node) or 0
    row = {**_query_for(page, item), "text": anchor.text}
    why = "The row of the record in question, whatever the other rows say."
    yield clue("row:own", why, {"element": row})
    cells = [line for line in page.inside[item] if line is not anchor and line.node != item and page.is_fixture(line)]
    for place, line in enumerate(cells[:_MOST_CELLS]):
        column = lists.column_of(line.node) or ""
        is_id = line.text.lstrip("#").isdigit() and line.text not in typed and (place == 0 or not column)
        if not is_id and not page.is_in(line.node, CONTROLS) and _lasts(page, column, line.text, of_record=True):
            check = {"selector": page.nodes[line.node].tag, "text": line.text, "within": row}
            yield clue(f"row:{column or place}", why, {"element": check})
    for place, element in enumerate(page.with_role("checkbox", "switch", "img")):
        is_lasting = element.checked or (element.role == "img" and element.name.lower() in FLAG_ICONS)
        if is_lasting and item in page.up(element.node) and not page.depends_on_width(element.node):
            state = {"checked": True} if element.checked else {"name": element.name}
            yield clue(f"row:mark {place}", why, {"element": {"role": element.role, **state, "within": row}})


def _query_for(page: Page, item: int) -> Written:
    role = page.roles.get(item)
    return {"role": role} if role in ("row", "listitem", "article") else {"selector": page.selector(item)}


def list_clues(page: Page, lists: Lists) -> Iterator[Clue]:
    """Proof that the main list has rows, whichever they are."""
    if not lists.all:
        drawn = (node for node in page.nodes if node.tag in ("canvas", "video", "iframe") and min(node.box[2:]) > 150)
        for node in drawn:
            yield clue("list", "The main picture has come.", {"element": {"selector": node.tag}})
        return
    items = lists.all[0]
    why = "The list has rows: an application keeps its shell when its data does not come."
    shared = set.intersection(*({line.text for line in page.inside[item] if page.is_fixture(line)} for item in items))
    around = [page.nodes[index] for index in page.up(items[0])[1:]]
    names = (f"#{n.id}" if is_lasting_name(n.id) else page.selector(page.nodes.index(n)) for n in around)
    container = next((name for name in names if "." in name or "#" in name or name == "main"), None)
    within = {"selector": container} if container and not container.startswith(("body", "html")) else None
    # The message that a list is empty often sits in a row of its own, but has no second cell and no link.
    inner = [page.selector(line.node) for line in page.inside[items[0]] if page.is_fixture(line)]
    candidates = [*(one for one in inner if "." in one), *(["td:nth-child(2)"] * lists.is_row(items[0]))]
    # A selector will do if it finds something in every row, and nothing outside the list that `within` cannot shut out.
    for selector in (*candidates, *inner, page.selector(items[0])):
        matched = [index for index, node in enumerate(page.nodes) if outline.matches(selector, node)]
        owners = {lists.item_of(index) for index in matched}
        outsiders = [index for index in matched if lists.item_of(index) not in items]
        is_apart = within and not any(
            outline.matches(container or "", page.nodes[i]) for o in outsiders for i in page.up(o)
        )
        if owners.issuperset(items[:8]) and (is_apart or not outsiders):
            needs_place = outsiders or "." not in selector
            yield clue("list", why, {"element": {"selector": selector, "within": within if needs_place else None}})
    yield clue("list", why, {"element": {**_query_for(page, items[0]), "within": within}})
    for text in sorted(text for text in shared if text.casefold() in map(str.casefold, page.filters)):
        check = {**_query_for(page, items[0]), "text": text}
        yield clue("filter:rows", "The rows are those that the filter asks for.", {"element": check})
