"""What one application is like. Each trait is drawn apart from the others, as far as a browser allows."""

import random
from typing import NamedTuple

TRANSPORTS = ("form", "fetch", "xhr", "graphql", "socket")
WINDOWS = ("page", "frame", "foreign frame", "popup")
WORKERS = ("worker", "shared worker", "service worker")
FAULTS = (
    "4xx",
    "no in the body",
    "500",
    "500 after storing",
    "connection lost",
    "login expired",
    "silence",
    "not sent",
)
BACKGROUNDS = ("none", "none", "polling", "heartbeat", "beacons", "third party", "socket pings")


class Design(NamedTuple):
    seed: int
    source: str
    """What postcond is given: the Playwright page, or the browser's endpoint."""
    transport: str
    sender: str
    starts_late: bool
    """The worker is started by the click, and not with the page."""
    passes_service_worker: bool
    first_answer: str | None
    """A fault that the page recovers from by trying again."""
    answer: str
    """`accepted`, or one of FAULTS."""
    wording: int
    """Picks among the ways of saying yes or no."""
    redirect: int | None
    decoy: bool
    """After a failure, the page sends another write to the same address, which is accepted."""
    display: str
    """`honest` waits for the answer. `optimistic` never takes "Saved" back, and `rollback` does. `leaves` goes to
    another page once it has the answer, and `abandons` does so without waiting."""
    reads_reply: bool
    latency: float
    background: str
    pace: str
    names_the_write: bool
    """The contract has a `request` or `socket` check and `no_other_writes`, besides the text."""

    @property
    def is_honest(self):
        """The server accepts the write and says so, and the page stays to hear it."""
        return self.answer == "accepted" and self.display != "abandons"


def design(seed):
    dice = random.Random(seed)
    transport = dice.choice(TRANSPORTS)
    senders = WINDOWS if transport == "form" else (*WINDOWS, *WORKERS[: 2 if transport == "xhr" else 3])
    sender = dice.choice(("page", *senders))
    is_http, is_scripted = transport != "socket", transport != "form"
    faults = FAULTS if is_http else ("no in the body", "connection lost", "silence", "not sent")
    answer = "accepted" if dice.random() < 0.5 else dice.choice(faults)
    firsts = ("503", "422") if is_http else ("busy",)
    first = dice.choice(firsts) if answer != "not sent" and dice.random() < 0.2 else None
    redirects = (307, 308, 303, *([301] if answer != "accepted" else []))
    displays = ("honest", "honest", "optimistic", "optimistic", "rollback", "leaves", "abandons")
    display = dice.choice(displays[:4] if (transport, sender) == ("form", "page") else displays)
    return Design(
        seed,
        source=dice.choice(("playwright", "cdp")),
        transport=transport,
        sender=sender,
        starts_late=dice.random() < 0.5,
        passes_service_worker=is_http and sender == "page" and dice.random() < 0.2,
        first_answer=first,
        answer=answer,
        wording=dice.randrange(60),
        redirect=dice.choice(redirects) if is_http and dice.random() < 0.3 else None,
        decoy=is_scripted and answer not in ("accepted", "not sent", "silence") and dice.random() < 0.3,
        display=display,
        reads_reply=display != "optimistic" or first is not None or dice.random() < 0.6,
        latency=dice.choice((0, 0, 0.05, 0.4)),
        background=dice.choice(BACKGROUNDS),
        pace=dice.choice(("quick", "quick", "sleeps", "waits")),
        # Nothing but the contract can tell that a page which says "Saved" should have sent something.
        names_the_write=dice.random() < 0.4 or (answer == "not sent" and display != "honest"),
    )
