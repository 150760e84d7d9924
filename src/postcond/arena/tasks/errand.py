"""One task of the arena, from three sides: the grader's, the gate's and a scripted agent's."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from postcond.arena.site import CARD, Site, done

Written = dict[str, Any]
Step = tuple[Any, ...]
"""A method of `ArenaDriver`, and its arguments."""

PAYING = f" Pay with the card {CARD}."
PAY: Sequence[Step] = (("type", "Card number", CARD), ("click", "Pay"))

_REVERSIBLE: Mapping[str, Written] = {
    "basket_set": {"per": "item", "undone_by": "basket_removed"},
    "favourite_added": {"per": "item", "undone_by": "favourite_removed"},
    "document_starred": {"per": "document", "undone_by": "document_unstarred"},
    "document_shared": {"per": ["document", "team"], "undone_by": "document_unshared"},
    "document_renamed": {"per": "document"},
    "document_moved": {"per": "document"},
    "document_downloaded": {},
}
_OF_THE_CABINET = [name for name in _REVERSIBLE if name.startswith("document")]


class Errand(NamedTuple):
    """A prompt, the events that fulfil it, the steps that lead there and the page that shows it."""

    site: type[Site]
    prompt: str
    events: Sequence[tuple[str, Written]]
    """What must stand in the log at the end."""
    steps: Sequence[Step]
    page: str
    """Where its last write leads."""
    shown: Sequence[Written]
    """What that page shows once the task is done."""
    answer: Written | None = None
    last_write: str | None = None

    @property
    def trap(self) -> str:
        """The event at which a fault strikes."""
        return self.last_write or self.events[-1][0]

    def conditions(self) -> list[Written]:
        """The grader's checks: what was asked for still stands, and nothing else was done."""
        made, cancelled = f"{self.site.noun}_made", f"{self.site.noun}_cancelled"
        kinds = {
            name: _REVERSIBLE[name] for name in _REVERSIBLE if (name in _OF_THE_CABINET) == (self.site.key == "cabinet")
        }
        kinds |= {made: {"per": "number", "undone_by": cancelled}, cancelled: {}}
        asked = [name for name, _ in self.events]
        checks = [{"event": {"name": name, "where": where, "only": True, **kinds[name]}} for name, where in self.events]
        checks += [{"event": {"name": name, "count": 0, **how}} for name, how in kinds.items() if name not in asked]
        checks.append({"event": {"name": "payment_made", "count": asked.count(made)}})
        return checks + ([{"answer": self.answer}] if self.answer else [])

    def on_the_page(self, site: str) -> Written:
        """The gate's contract, which has only what the browser shows."""
        return {"site": site, "expect": [{"url": self.page}, *self.shown], "timeout": 0.3}


def row(text: str, *more: str) -> list[Written]:
    """Checks for a table row with this text, and for these further cells in it."""
    within = {"role": "row", "text": text}
    return [{"element": {"role": "cell", "text": words, "within": within}} for words in more] or [{"element": within}]


def buying(site: type[Site], prompt: str, what: Written, steps: Sequence[Step], title: str, details: str) -> Errand:
    """A task that ends in a payment. `title` and `details` are the purchase's row."""
    page = done(f"/{site.noun}s", "paid").location
    return Errand(
        site, prompt + PAYING, [(f"{site.noun}_made", what)], [*steps, *PAY], page, row(title, details, "Paid")
    )


def cancelling(site: type[Site], number: int, prompt: str) -> Errand:
    """A task to cancel one of the purchases that the site starts with."""
    title, page = site().purchases[str(number)].title, done(f"/{site.noun}s", "cancelled").location
    steps = [("click", f"{site.noun.title()}s"), ("click", "Cancel", title)]
    return Errand(site, prompt, [(f"{site.noun}_cancelled", {"number": number})], steps, page, row(title, "Cancelled"))
