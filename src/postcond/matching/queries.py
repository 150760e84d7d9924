"""What a check asks of a page. The probe answers these in a browser, and `surveyed` answers them from a survey."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from postcond.evidence.page import Sign
from postcond.matching.values import Spec

STATES = ("enabled", "focused", "checked", "pressed", "selected", "expanded", "current", "invalid", "busy", "modal")


class ElementQuery(NamedTuple):
    """Elements of some kind. What is None does not matter."""

    role: str | None = None
    name: Spec = None
    selector: str | None = None
    text: Spec = None
    value: Spec = None
    level: int | None = None
    states: Mapping[str, bool | str] = {}
    within: "ElementQuery | None" = None
    counts: bool = False
    """Every match is wanted. Otherwise the search may stop at the first that is shown."""

    in_view: bool | None = None
    is_read_whole: bool = False
    """All the words of each match are wanted."""

    def chain(self) -> "Iterator[ElementQuery]":
        """This query, then those for the elements around it."""
        yield self
        yield from self.within.chain() if self.within else ()


class TableQuery(NamedTuple):
    """Some columns of every table. With `is_list`, the items of every list."""

    columns: Sequence[str] = ()
    words: Sequence[str] | None = None
    """Only the rows that hold one of these are wanted."""
    is_list: bool = False
    has_footer: bool = False
    """The rows at a table's foot, such as its total, are wanted too."""


class PageQuery(NamedTuple):
    """One question, which has exactly one of `css`, `text`, `signs`, `element`, `table`, `labels` and `mentions`."""

    key: str
    """What the answer is filed under in the evidence. Receipts store it, so it never changes for a given check."""
    css: str | None = None
    text: Spec = None
    signs: Sequence[Sign] = ()
    element: ElementQuery | None = None
    as_read: bool = False
    """Compare the element's name with the words that a person reads in it, as for a heading."""
    line: int | None = None
    """Where the contract asks it, for the error when the browser refuses a selector."""
    table: TableQuery | None = None
    labels: Sequence[str] = ()
    """The values that have one of these labels."""
    mentions: Sequence[Sequence[str]] = ()
    """For each of some values, words by which to find the places where it may stand."""
    within: ElementQuery | None = None
    """An element around the table or the label."""


class FileQuery(NamedTuple):
    """What a check asks of the downloads that have this name."""

    key: str
    name: Spec = None
    text: Spec = None
    table: TableQuery | None = None
    reads_json: bool = False
    values: Spec = None
    """All else that is looked for in it, which tells whether a file in an old encoding could spell that."""
