"""The requests and socket messages of a run, in the order in which they began."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec.structs import replace

from postcond._util.data import Data, Ours

READ_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
REDIRECTS = frozenset({301, 302, 303, 307, 308})

_NARROW_GAPS = ("reads_gap", "third_party_gap", "sockets_gap")


class Body(Data):
    """A parsed body. Form values are text; a repeated field is a list, and a file is its name."""

    kind: Literal["none", "json", "form", "text"]
    value: Any = None
    attached: bool = False
    """A recording kept it in a file of its own."""


class Objection(Data):
    """What the body of a reply holds against taking its status for a success."""

    kind: Literal["no", "partly", "login", "unread"]
    """It refuses; it refuses a part; it is a login page; or it could have refused, and was not read."""
    words: str = ""


class Carried(Data):
    """What was learned from a write's body before a receipt masked it."""

    values: list[str] = []
    """Those of the entered texts and the task's values that it carried."""
    is_opaque: bool = False
    """It could not be read, so it may have carried anything."""
    is_repeat: bool = False
    """An earlier write sent the same to the same place, and was accepted."""
    is_paging: bool = False
    """Its fields say only which part of a list is wanted."""


class SeenRequest(Data):
    """One request. Each hop of a redirect is a request of its own."""

    method: Ours[str]
    url: str
    state: Literal["answered", "pending", "failed", "cancelled"] = "answered"
    """`cancelled` got no answer because its page went away. The server may have received it all the same."""
    status: int | None = None
    error: str | None = None
    type: Ours[str] = "other"
    """What asked for it: document, fetch, xhr, ping, script, image and so on."""
    body: Body | None = None
    response: Body | None = None
    page: str | None = None
    """The address of the tab when it was sent."""
    polling: bool = False
    """It keeps the rhythm of a heartbeat that was seen before the action."""
    varies: bool = False
    """As a heartbeat, it does not send the same thing each time."""
    only_reads: bool = False
    """It is a GraphQL query, which is posted although it changes nothing."""
    headers: dict[str, str] | None = None
    """By lower-case name. Like `set_cookies`, read only for a benchmark's tasks that ask, and never stored."""
    set_cookies: dict[str, str] | None = None
    at: float | None = None
    """When it began, in seconds since 1970."""
    chain: int | None = None
    """A number that the hops of one redirect share."""
    answered_by: Literal["service_worker", "driver"] | None = None
    """Who answered in the server's place."""
    objection: Objection | None = None
    operation: str | None = None
    """What the body asks for, where one URL serves many purposes, as with GraphQL."""
    retried: bool = False
    """A later write was accepted in its place. That is read from the bodies, and noted before a receipt masks them."""
    from_frame: bool = False
    """A frame sent this write, and not the tab's own document."""
    carried: Carried | None = None

    @property
    def writes(self) -> bool:
        return self.method not in READ_METHODS and not self.only_reads

    @property
    def has_succeeded(self) -> bool:
        """Its status is below 400. For a write that is not enough: see `effects.fates`."""
        return self.status is not None and 200 <= self.status < 400

    @property
    def is_redirect(self) -> bool:
        return self.status in REDIRECTS


class SeenMessage(Data):
    """One WebSocket message."""

    direction: Literal["sent", "received"]
    body: Body | None = None
    """Its text, or the JSON in it, without the framing of Socket.IO, SockJS or SignalR. None if it is binary."""
    url: str = ""
    """Empty for a socket that was opened before watching began, whose address the browser does not repeat."""
    socket: int = 0
    """A number for its socket."""
    at: float | None = None
    only_reads: bool = False
    """By its protocol it changes nothing: it is a heartbeat, a handshake or a subscription."""
    ref: str | None = None
    """The id that ties it to its answer."""
    answered: Literal["own", "some"] | None = None
    """For one that was sent: `own` if a reply to this very message came, `some` if only something new followed it."""
    objection: Objection | None = None
    """What that answer holds against it."""
    carried: Carried | None = None


class Network(Data):
    """The requests and socket messages that were seen. Only if its signal has no gap is every write among them."""

    requests: list[SeenRequest] = []
    socket_messages: int = 0
    """Above 0 if the page used a WebSocket whose messages are not in `messages`. Some recordings keep none."""
    messages: list[SeenMessage] = []
    reads_gap: str | None = None
    """Why reads, and messages received, may be missing although every write is here."""
    third_party_gap: str | None = None
    """Why a write to a third party may be missing. That spoils no verdict, but nothing is safe to repeat."""
    sockets_gap: str | None = None
    """Why a service worker's socket may be missing, although none is known to have been opened."""


def joined(networks: Sequence[Network]) -> Network:
    """What several recorders saw, as one run. Each numbers its chains and sockets from 0, so they are spread apart."""
    many = len(networks)
    requests = [
        request if request.chain is None else replace(request, chain=request.chain * many + number)
        for number, network in enumerate(networks)
        for request in network.requests
    ]
    messages = [
        replace(message, socket=message.socket * many + number)
        for number, network in enumerate(networks)
        for message in network.messages
    ]
    gaps = (next(filter(None, (getattr(network, name) for network in networks)), None) for name in _NARROW_GAPS)
    return Network(
        sorted(requests, key=lambda request: request.at or 0),
        sum(network.socket_messages for network in networks),
        sorted(messages, key=lambda message: message.at or 0),
        *gaps,
    )
