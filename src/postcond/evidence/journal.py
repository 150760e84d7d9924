"""What the agent entered and pressed, and what the pages showed in between. Times are in seconds since 1970."""

from typing import Literal

from postcond._util.data import Data, Ours


class FieldEntry(Data):
    """What one control was left holding, between two presses."""

    at: float
    label: str = ""
    texts: list[str] = []
    """As a person reads it, then the value that a choice is sent as. Empty for a secret, and for a cleared tick."""
    earlier: str = ""
    """What the control held before."""
    is_part: bool = False
    """It is a long text, and `texts` and `earlier` have only the lines that were edited."""
    is_typed: bool = True
    """Otherwise it was chosen."""
    is_search: bool = False
    """By its markup the control searches or filters."""
    has_button: bool = False
    """It lies in a form or a dialog that has a button to send it."""
    secret: bool = False
    page: str = ""
    record: list[str] = []
    """The texts of the row, card or dialog that it lies in."""

    @property
    def text(self) -> str:
        return self.texts[0] if self.texts else ""


class Press(Data):
    """A click, or a key that is a command."""

    at: float
    label: str = ""
    name: str = ""
    """The field by which a form tells the server which button was pressed."""
    is_choice: bool = False
    """It picks an option of a drop-down that is drawn by script."""
    page: str = ""
    record: list[str] = []
    """The texts of the row, card or dialog that it lies in."""
    stated: list[str] = []
    """The page's other texts that hold one of the task's values, apart from offers and from other records."""


class PlainTable(Data):
    headers: list[str]
    rows: list[list[str]]


class ListItem(Data):
    """One of a list's items, or of a set of cards."""

    tag: Ours[str]
    classes: list[str]
    texts: list[str]
    holders: Ours[list[str]] = []
    """For each text, the tag of the element that it stands in."""


class Notice(Data):
    """An alert, a toast or an error message."""

    text: str
    is_error: bool = False


class PageView(Data):
    """What a document showed, as plain text. It says nothing of what covers what, so no `verified` rests on it."""

    at: float
    document: float
    """When the document was made, which tells it from the others."""
    url: str
    title: str = ""
    is_frame: bool = False
    is_cut: bool = False
    """The page has more lines, rows or items than were noted."""
    headings: list[str] = []
    lines: list[str] = []
    """The cells of a row are parted by tabs."""
    tables: list[PlainTable] = []
    items: list[ListItem] = []
    controls: list[tuple[str, str]] = []
    """The label and value of each form control."""
    notices: list[Notice] = []
    dialog: str | None = None
    """The text of the dialog that is open."""
    stored: list[str] = []
    """The values in the browser's storage. Only a look has them."""


class Change(Data):
    """A difference between an earlier view and a later one of the same page."""

    kind: Literal["changed", "added", "removed", "kept", "reverted", "untouched"]
    """`kept` still has the value that was typed over. `reverted` had the new value, and then the old one again.
    `untouched` was picked or opened, and is as it was."""
    record: str = ""
    """What names the row or item. Empty for a field of the page itself."""
    label: str = ""
    before: str = ""
    after: str = ""
    page: str = ""


class Journal(Data):
    """In the order of time."""

    entries: list[FieldEntry] = []
    presses: list[Press] = []
    views: list[PageView] = []
    """Those of the latest look come last."""
    replies: list[str] = []
    """The text of replies that the pages got, where there is an answer to hold against them."""
    changes: list[Change] = []
    """Filled in, like the two below, when the views are cut down for a receipt."""
    records: list[str] = []
    """Those of the task's values by which a list names a row or an item."""
    unshown: list[str] = []
    """The ids and amounts in the agent's answer that no page or reply showed."""
