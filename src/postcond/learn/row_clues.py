"""Clues from a page's lists: that they have rows, and what the row of the record in question says."""

import re
from collections.abc import Iterator

from postcond.learn.clue import Clue, Written, clue
from postcond.learn.content_clues import lasts, sentences_about
from postcond.learn.layout import CONTROLS, Line, Page
from postcond.learn.lists import Lists
from postcond.learn.volatile import is_lasting_name
from postcond.matching import outline
from postcond.matching.vocabulary.layout import STATE_WORD
from postcond.matching.words import has_words

_MOST_CELLS = 6
_WHY = "The row of the record in question, whatever the other rows say."


def own_row_clues(page: Page, lists: Lists) -> Iterator[Clue]:
    """The one row that a sentence outside the list names, as a notice names the record that was saved."""
    lines = [line for items in lists.all for item in items for line in page.inside[item]]
    texts = [line.text for line in lines]
    sentences = [line.text for line in sentences_about(page, lists)]
    named = [
        line
        for line in lines
        if re.search(r"[^\W\d]{2}", line.text)
        and texts.count(line.text) == 1
        and page.volatility.is_stable(line.text, counters=False)
        if any(len(sentence) > len(line.text) and has_words(sentence, line.text) for sentence in sentences)
    ]
    if not named:
        return
    anchor = max(named, key=lambda line: (not STATE_WORD.fullmatch(line.text), len(line.text)))
    # A table and its pager may look like two items of a list, so the row is looked for from the inside.
    item = next((index for index in page.up(anchor.node) if lists.is_row(index)), lists.item_of(anchor.node) or 0)
    row = {**_query_for(page, item), "text": anchor.text}
    cells = [line for line in page.inside[item] if line is not anchor and line.node != item and page.is_fixture(line)]
    where = {column: anchor.text} if (column := lists.column_of(anchor.node)) else None
    if where:
        yield clue("row:own", _WHY, {"row": {"where": where}})
    yield clue("row:own", _WHY, {"element": row})
    for place, line in enumerate(cells[:_MOST_CELLS]):
        yield from _cell_clues(page, lists, line, place, row, where)
    for place, element in enumerate(page.with_role("checkbox", "switch", "img")):
        column = lists.column_of(element.node or 0)
        is_lasting = element.checked or (
            element.role == "img" and column and element.name and page.volatility.is_stable(element.name)
        )
        if is_lasting and item in page.up(element.node) and not page.depends_on_width(element.node):
            state = {"checked": True} if element.checked else {"name": element.name}
            if where and column and not element.checked:
                yield clue(f"row:mark {place}", _WHY, {"row": {"where": where, "has": {column: element.name}}})
            yield clue(f"row:mark {place}", _WHY, {"element": {"role": element.role, **state, "within": row}})


def _cell_clues(
    page: Page, lists: Lists, line: Line, place: int, row: Written, where: Written | None
) -> Iterator[Clue]:
    column = lists.column_of(line.node) or ""
    is_id = line.text.lstrip("#").isdigit() and (place == 0 or not column)
    is_offered = page.is_in(line.node, CONTROLS)
    if not is_id and not is_offered and lasts(page, column, line.text, of_record=True):
        if where and column and column not in where:
            yield clue(f"row:{column}", _WHY, {"row": {"where": where, "has": {column: line.text}}})
        check = {"selector": page.nodes[line.node].tag, "text": line.text, "within": row}
        yield clue(f"row:{column or place}", _WHY, {"element": check})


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
