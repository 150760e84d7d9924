"""What a page held at one moment."""

from typing import Literal

from postcond._util.data import Data, Ours

Sight = Literal["shown", "unknown", "covered", "hidden"]
"""Whether a person can see something, from the best to the worst.

`covered` is on the page but out of sight for now: it is not shown, and it is not gone either. `unknown` may be any of
the others, so it proves nothing.
"""

EMPTY_DOCUMENT = "the document is empty"
OUT_OF_TIME = "the page is too large to search in time"
"""The gap of a search or a survey that was given up for time. Stored receipts have these very words."""

Box = tuple[float, float, float, float]
"""Left, top, width and height, in CSS pixels from the corner of the viewport."""


Sign = Literal["dialog", "error", "invalid", "loading", "login"]
"""What an element suggests is wrong with a page."""


class Node(Data):
    """A rendered element of any kind, as a selector sees it."""

    tag: Ours[str]
    id: str = ""
    classes: list[str] = []
    data: dict[str, str] = {}
    """The few attributes that hold a state, such as `data-state`."""
    outer: int | None = None
    """The index of the node around it."""
    place: int = 1
    """Its place among its parent's children, as `:nth-child` counts."""
    alike: int = 1
    """How many of its parent's children, itself included, look like items of one list."""
    box: tuple[int, int, int, int] = (0, 0, 0, 0)
    responsive: bool = False
    """A style rule hides it at some window width."""


class Piece(Data):
    """The part of a passage that lies in one node, with that node's index in the survey."""

    text: str
    node: int


class Passage(Data):
    """A run of text. Each reading is (before, text, after): first as written, then as rendered if that differs.

    In a survey, two more readings may follow, with the signs that CSS generates. There `before` is a space if the
    passage goes on in the block of the one before it, and that one's last character if there is no space between them.
    """

    readings: list[tuple[str, str, str]]
    """`<b style="text-transform: uppercase">Paid</b>` has `[("", "Paid", ""), ("", "PAID", "")]`. The first and last
    of each three are the characters next to it, which tell a match of "Paid" from the end of "Un<b>Paid</b>"."""
    sight: Sight = "shown"
    why: str | None = None
    frame: str | None = None
    box: Box | None = None
    colour: str | None = None
    parent: int | None = None
    """In a survey, the index of the nearest surveyed element around it."""
    node: int | None = None
    """In a survey, the index of the innermost node that holds all of it."""
    pieces: list[Piece] = []
    """In a survey, its parts, if they lie in several nodes."""
    size: float | None = None
    """In a survey, its font size in CSS pixels."""
    bold: bool = False

    @property
    def text(self) -> str:
        return self.readings[0][1]


class SeenElement(Data):
    """An element as it was at one look, by its role and names. It may be hidden or covered: see `sight`."""

    role: Ours[str]
    names: list[str] = []
    """The accessible name, then other spellings of it, such as the one that `text-transform` paints."""
    reads: list[str] = []
    """The words that a person reads in it: for a heading if they are not its name, else only if a check asked."""
    sight: Sight = "shown"
    why: str | None = None
    tag: Ours[str] = ""
    frame: str | None = None
    box: Box | None = None
    values: list[str] = []
    """A control's value; for a select, also the label of the chosen option."""
    secret: bool = False
    level: int | None = None
    enabled: bool = True
    focused: bool = False
    checked: bool | Literal["mixed"] | None = None
    pressed: bool | Literal["mixed"] | None = None
    selected: bool | None = None
    expanded: bool | None = None
    current: bool = False
    invalid: bool = False
    busy: bool = False
    modal: bool = False
    in_view: bool | None = None
    """Some of it lies in the viewport. None unless a check asked."""
    within: "list[SeenElement]" = []
    """The elements around it that the query's `within` might mean."""
    passages: list[Passage] = []
    """The text inside it that the query's `text` might mean."""
    parent: int | None = None
    """In a survey, the index of the nearest surveyed element around it."""
    node: int | None = None
    """In a survey, the index of its own node."""
    sign: Sign | None = None
    unsure: str | None = None
    """Why it may not be that sign at all; or, for an element of a survey, why its name may be another."""

    @property
    def name(self) -> str:
        return self.names[0] if self.names else ""


class SeenValue(Data):
    """What a cell, a list's item or a field shows."""

    texts: list[str]
    """Each way to read it: as written, as painted, without its buttons, or as the value of its control."""
    sight: Sight = "shown"
    why: str | None = None
    frame: str | None = None
    box: Box | None = None
    parts: list[str] = []
    """Its texts one by one, if it has several."""
    is_typed: bool = False
    """It stands in a form control that can be edited."""
    secret: bool = False
    replaced: str = ""
    """For what was entered, the value that its control held before."""


class SeenTable(Data):
    """A table, a grid or a list, with those of its rows and columns that a query may mean."""

    headers: list[str] = []
    """Of all its columns."""
    missing: list[str] = []
    """The columns that were asked for and that it does not have."""
    ambiguous: list[str] = []
    """Those that it has more than once."""
    rows: list[list[SeenValue]] = []
    """The cells of the columns that were asked for, in the query's order. A list has one column."""
    language: str = ""
    within: list[SeenElement] = []


class SeenField(Data):
    """A value that has the label which a query asked for."""

    label: str
    value: SeenValue
    language: str = ""
    within: list[SeenElement] = []


class Mention(Data):
    """A place where one of a query's values may stand."""

    wanted: int
    """Which of the values."""
    value: SeenValue
    """All the text at that place."""
    records: list[str] = []
    """Names for the rows, items and cards that it lies in, from the outermost."""
    is_surely_apart: bool = False
    """The innermost of those is a record by its markup, and not only by looking like its neighbours."""
    is_heading: bool = False
    is_link: bool = False
    opens_record: bool = False
    """It is the first text of its record."""
    is_kept_in_storage: bool = False
    """The browser's own storage has the value too, so the page may have it from there."""
    language: str = ""


class Found(Data):
    """The candidates for one query. They are a superset: the check decides which of them match."""

    elements: list[SeenElement] = []
    passages: list[Passage] = []
    count: int | None = None
    tables: list[SeenTable] = []
    fields: list[SeenField] = []
    labels: list[str] = []
    """Where no field has the label that was asked for, some of the labels that are there."""
    mentions: list[Mention] = []
    unrendered: bool = False
    """Its gap is only that the page holds more than it has rendered, as a blank page or a windowed list does."""


class SurveyedColumn(Data):
    headers: list[str]
    """From the top down."""
    parts: list[str] = []
    """The texts of the last header one by one, as without the number that a sorted column has beside it."""


class SurveyedTable(Data):
    """A table or a list, with all its columns and rows."""

    columns: list[SurveyedColumn] = []
    """None for a list, whose rows have one cell."""
    rows: list[list[SeenValue]] = []
    footers: list[int] = []
    """The places of the rows at its foot."""
    is_guessed: bool = False
    """Nothing marks its headers, so its first row is taken for them."""
    is_menu: bool = False
    language: str = ""
    parent: int | None = None
    node: int | None = None


class SurveyedField(Data):
    """Words that may be a label, with what would be their value. That has no texts if none could be paired."""

    label: str
    value: SeenValue
    language: str = ""
    parent: int | None = None
    node: int | None = None


class Survey(Data):
    """The page's elements and text, kept for diagnosis and for queries that were not asked while it was open."""

    elements: list[SeenElement] = []
    passages: list[Passage] = []
    nodes: list[Node] = []
    """Every node around a surveyed element or passage, and one of each kind among the rest."""
    language: str = ""
    other_names: list[str] | None = None
    """The labels of the elements that were left out, such as a titled <span>. None if they were not noted."""
    tables: list[SurveyedTable] | None = None
    """None, like `fields`, unless the survey was a thorough one."""
    fields: list[SurveyedField] | None = None
    platform: str = ""
    """`ios` or `android` for a phone's screen, whose tree states less than a page does."""


class Document(Data):
    """How the tab's main document was loaded. Routing by script changes none of this."""

    url: str
    """The address it was loaded from, which `pushState` may since have left behind."""
    status: int | None = None
    loading: bool = False
    error: str | None = None
    """Set when the tab shows the browser's own error page."""
