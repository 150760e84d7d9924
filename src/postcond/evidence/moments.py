"""What a page showed at earlier times of a step."""

from postcond._util.data import Data
from postcond.evidence.page import Found, SeenElement, Survey


class Moment(Data):
    """The answers to some page queries in one document, from `at` until that document's next moment."""

    at: float
    """In seconds since 1970."""
    document: int
    """A number for the document, which may be a frame's."""
    found: dict[str, Found] = {}
    url: str | None = None
    title: str | None = None
    is_whole: bool = False
    """The document was all of the page, so what was not found was not there."""
    is_before: bool = False
    """The action had not begun."""
    is_in_popup: bool = False
    """It is of a tab that the run opened and the agent has not been in."""
    survey: Survey | None = None
    """In a kept run, all that the document showed, for queries that nobody asked then."""
    signs: list[SeenElement] = []
    gap: str | None = None
    """What that survey leaves out."""
