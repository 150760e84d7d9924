"""Repeated markup is one of two things: a list of other records, which come and go, or the fields of this one."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from postcond.learn.layout import Line, Page
from postcond.matching.vocabulary.layout import FIELD_LABEL, LABEL_NAME

FIELD_ROLES = ("textbox", "combobox", "spinbutton", "checkbox", "radio", "switch", "slider", "searchbox")
LABELLED = re.compile(r"([^\W\d][^:：]{0,40})[:：]\s*(\S.*)")
_NEVER_ITEMS = {"p", "td", "th", "dt", "dd", "span", "label", "b", "strong", "fieldset", "h1", "h2", "h3", "tbody"}


class Lists:
    """The lists in a page's own content, and its pairs of label and value."""

    def __init__(self, page: Page, heading: int | None) -> None:
        self._page = page
        self._around_heading = set(page.up(heading))
        self.pairs: list[tuple[Line, Line]] = []
        """Labels with their values, from markup that says so only by repeating."""
        self.all: list[list[int]] = []
        """Each list's items, the fullest list first."""
        self._items: set[int] = set()
        # Siblings that look alike form a group. Outer groups come first, so a list inside an item is passed over.
        groups: defaultdict[tuple[object, ...], list[int]] = defaultdict(list)
        for index, node in enumerate(page.nodes):
            if index in page.inside and node.tag not in _NEVER_ITEMS and not self._is_header(index):
                groups[node.outer, node.tag, node.alike].append(index)
        for members in groups.values():
            if page.area(members[0]) == "content" and self.item_of(members[0]) is None and self._is_list(members):
                self.all.append(members)
                self._items.update(members)
        self.all.sort(key=lambda items: -sum(len(page.inside[item]) for item in items))

    def item_of(self, index: int | None) -> int | None:
        """The list item that a node is, or lies in."""
        return next((outer for outer in self._page.up(index) if outer in self._items), None)

    def is_row(self, index: int) -> bool:
        """Whether a node is a row of a table."""
        return self._page.nodes[index].tag == "tr" or self._page.roles.get(index) == "row"

    def column_of(self, index: int) -> str | None:
        """The header of the column that a node lies in."""
        cell, table = self._cell_and_table(index)
        return None if cell is None else self._headers.get((table, self._page.nodes[cell].place))

    def is_label(self, line: Line) -> bool:
        """Whether a line is short, and is marked up or punctuated as a label."""
        page = self._page
        near = page.up(line.node)[:2]
        is_marked = any(page.nodes[i].tag in ("dt", "th", "label") or page.is_named(i, LABEL_NAME) for i in near)
        is_short = len(line.text) <= 40 and not page.is_in(line.node, ("a", "columnheader", "button", "heading"))
        return is_short and (is_marked or line.text.endswith((":", "：")))

    @cached_property
    def _headers(self) -> dict[tuple[int | None, int], str]:
        page = self._page
        headers = (header.node or 0 for header in page.with_role("columnheader"))
        return {
            (self._cell_and_table(node)[1], page.nodes[node].place): " ".join(
                line.text for line in page.inside.get(node, ())
            )
            for node in headers
        }

    def _cell_and_table(self, index: int) -> tuple[int | None, int | None]:
        page, chain = self._page, self._page.up(index)
        cell = next((inner for inner, outer in pairwise(chain) if self.is_row(outer)), None)
        return cell, next((i for i in chain if page.roles.get(i) in ("table", "grid", "treegrid")), None)

    def _is_header(self, index: int) -> bool:
        lines = self._page.inside[index]
        return self.is_row(index) and all(self._page.is_in(line.node, ("columnheader", "thead")) for line in lines)

    def _is_list(self, members: Sequence[int]) -> bool:
        page, first = self._page, self._page.nodes[members[0]]
        if self._around_heading.intersection(members) or page.is_in(members[0], ("textbox", "pre", "tablist")):
            return False
        # Rows under column headers are a list, unless they are names and values. Other groups are a list when
        # the markup says so, or when most members are built alike; but not when they are the fields of one record.
        rows = [page.inside[member] for member in members]
        columns = {self.column_of(line.node) for line in rows[0]} - {None}
        if self.is_row(members[0]) and len(columns) > 1:
            if len(columns) == 2 and "value" in {str(column).lower() for column in columns}:
                self.pairs += [(row[0], row[1]) for row in rows if len(row) > 1]
                return False
            return len(members) > 1 or not page.is_record
        is_declared = first.tag in ("li", "tr", "article") or page.roles.get(members[0]) in ("listitem", "row")
        if len(members) < 2 or self._are_fields(members, rows):
            return False
        shapes = Counter(tuple(page.selector(line.node) for line in row[:3]) for row in rows)
        shape, count = shapes.most_common(1)[0]
        is_enough = len(members) > 2 or (len(shape) > 1 and not page.is_record)
        return is_declared or (is_enough and count > 0.6 * len(members) and (len(shape) > 1 or not page.is_record))

    def _are_fields(self, members: Sequence[int], rows: Sequence[Sequence[Line]]) -> bool:
        page = self._page
        inputs = (e for e in page.with_role(*FIELD_ROLES) if e.name and set(members).intersection(page.up(e.node)))
        is_task_list = page.nodes[members[0]].tag in ("li", "tr") and not page.is_in(members[0], ("form",))
        named = {e.name for e in inputs if e.role != "checkbox" or not is_task_list}
        openings = [found[1] if (found := LABELLED.match(row[0].text)) else row[0].text for row in rows]
        if len(set(openings)) < len(rows):
            return False
        labelled = sum(self.is_label(row[0]) or bool(LABELLED.match(row[0].text)) for row in rows)
        if max(labelled, len(named)) > len(rows) / 2:
            return True
        pairs = [(row[0], row[1]) for row in rows if len(row) > 1 and not page.is_in(row[0].node, ("a",))]
        is_plain = all(len(row) <= 3 and len(row[0].text) <= 30 for row in rows) and len(pairs) > len(rows) / 2
        if is_plain and any(map(FIELD_LABEL.fullmatch, openings)):
            self.pairs += pairs
            return True
        return False
