"""What the sites share. A site turns a request into a page, or changes its state and says so in an event."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, ClassVar, NamedTuple, TypeVar
from urllib.parse import urlencode

from postcond.evidence import SeenEvent

TODAY = date(2027, 3, 1)
"""The arena's clock stands still."""
CARD = "4242 4242 4242 4242"

T = TypeVar("T")


class View(NamedTuple):
    """A page to render."""

    template: str
    heading: str
    values: Mapping[str, Any] = {}


class Moved(NamedTuple):
    """A redirect."""

    location: str


class File(NamedTuple):
    """Content to send as it is. With a name it is a download."""

    name: str
    type: str
    content: bytes


Reply = View | Moved | File


class Refusal(Exception):
    """Input that the site does not take. The message is for its user."""


class NotFound(Exception):
    """There is no such page."""


def done(path: str, notice: str) -> Moved:
    """Where a write leads: to the page that shows its result, under a message of success."""
    return Moved(f"{path}?{urlencode({'done': notice})}")


def money(cents: int) -> str:
    """123450 as "€1,234.50"."""
    return f"€{cents // 100:,}.{cents % 100:02}"


def day(moment: date) -> str:
    """As in "8 March 2027"."""
    return f"{moment.day} {moment:%B %Y}"


def slug(name: str) -> str:
    """A name as a part of a URL."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower().replace("'", "")).strip("-")


def find(things: Mapping[str, T], key: str) -> T:
    """The thing under this key. Raises NotFound."""
    if key not in things:
        raise NotFound
    return things[key]


@dataclass
class SiteRequest:
    """One request to a site, and the events that answering it gave rise to."""

    method: str
    path: Sequence[str]
    fields: Mapping[str, Sequence[str]]
    """The query and the form together."""
    events: list[SeenEvent] = field(default_factory=list)

    def emit(self, name: str, /, **data: Any) -> None:
        """Log an event, which counts once the request has been accepted."""
        self.events.append(SeenEvent(name, data))

    def text(self, name: str) -> str:
        """A field's last value, or ""."""
        return " ".join(self.fields.get(name, [""])[-1].split())[:200]

    def number(self, name: str, label: str, least: int, most: int, usual: int | None = None) -> int:
        """A field as a whole number in this range. Raises Refusal, in which it is called `label`."""
        text = self.text(name) or str(usual)
        if not text.isdecimal() or not least <= int(text) <= most:
            raise Refusal(f"{label} must be a number from {least} to {most}.")
        return int(text)

    def choice(self, name: str, label: str, options: Sequence[str]) -> str:
        """A field as one of these options. Raises Refusal."""
        # A name that was typed and never picked counts too.
        if chosen := [option for option in options if option.casefold() == self.text(name).casefold()]:
            return chosen[0]
        raise Refusal(f"{label} must be one from the list.")

    def day(self, name: str, label: str) -> date:
        """A field as a date in the coming year. Raises Refusal."""
        text = self.text(name)
        found = re.fullmatch(r"(\d\d?)[./](\d\d?)[./](\d{4})", text)
        try:
            chosen = date(*map(int, reversed(found.groups()))) if found else date.fromisoformat(text)
        except ValueError:
            raise Refusal(f"{label} must be a date such as 25/03/2027.") from None
        if not 0 <= (chosen - TODAY).days <= 365:
            raise Refusal(f"{label} must be within a year from today, {day(TODAY)}.")
        return chosen

    def require_card(self) -> None:
        """Raise Refusal unless the practice card was given."""
        if self.text("card").replace(" ", "") != CARD.replace(" ", ""):
            raise Refusal("The card was declined. The card number must be that of the practice card.")


@dataclass
class Purchase:
    """An order, a ticket or a booking."""

    number: int
    title: str
    details: str
    cents: int
    is_cancelled: bool = False


class Site:
    """An instance is the state of one run."""

    key: ClassVar[str]
    name: ClassVar[str]
    hue: ClassVar[int]
    menu: ClassVar[Mapping[str, str]]
    noun: ClassVar[str] = "order"
    """What it calls a purchase."""

    def __init__(self) -> None:
        self.purchases: dict[str, Purchase] = {}

    def answer(self, request: SiteRequest) -> Reply:
        """The routes that all sites have: the list of purchases, and cancelling one."""
        match request.method, request.path:
            case "GET", [listing] if listing == f"{self.noun}s":
                return View("purchases.html", f"Your {self.noun}s", {"purchases": list(self.purchases.values())[::-1]})
            case "POST", [listing, number, "cancel"] if listing == f"{self.noun}s":
                purchase = find(self.purchases, number)
                if not purchase.is_cancelled:
                    purchase.is_cancelled = True
                    request.emit(f"{self.noun}_cancelled", number=purchase.number)
                return done(f"/{listing}", "cancelled")
        raise NotFound

    def hold(self, title: str, details: str, cents: int) -> int:
        """Store a purchase with no event, and return its number."""
        number = 1001 + len(self.purchases)
        self.purchases[str(number)] = Purchase(number, title, details, cents)
        return number

    def sell(self, request: SiteRequest, title: str, details: str, cents: int, /, **what: Any) -> Moved:
        """Take the card, store the purchase and log it. `what` goes into the event."""
        request.require_card()
        number = self.hold(title, details, cents)
        request.emit("payment_made", number=number, cents=cents)
        request.emit(f"{self.noun}_made", number=number, **what)
        return done(f"/{self.noun}s", "paid")
