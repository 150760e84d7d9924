"""The requests that a run sent, in the order in which they began."""

from typing import Any, Literal

from postcond._util.data import Data

READ_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})


class Body(Data):
    """A parsed body. Form values are text; a repeated field is a list, and a file is its name."""

    kind: Literal["none", "json", "form", "text"]
    value: Any = None
    attached: bool = False
    """A recording kept it in a file of its own."""


class SeenRequest(Data):
    method: str
    url: str
    state: Literal["answered", "pending", "failed", "cancelled"] = "answered"
    """`cancelled` got no answer because the page, or a navigation, gave it up."""
    status: int | None = None
    error: str | None = None
    type: str = "other"
    """What asked for it: document, fetch, xhr, ping, script, image and so on."""
    body: Body | None = None
    response: Body | None = None
    page: str | None = None
    """The address of the tab when it was sent."""
    polling: bool = False
    """Its endpoint was being polled before the action."""
    only_reads: bool = False
    """It is a GraphQL query, which is posted although it changes nothing."""
    headers: dict[str, str] | None = None
    """By lower-case name. Like `set_cookies`, read only for a benchmark's tasks that ask, and never stored."""
    set_cookies: dict[str, str] | None = None

    @property
    def writes(self) -> bool:
        return self.method not in READ_METHODS and not self.only_reads

    @property
    def has_succeeded(self) -> bool:
        return self.status is not None and 200 <= self.status < 400


class Network(Data):
    requests: list[SeenRequest] = []
    socket_messages: int = 0
    """WebSocket messages sent. They cannot be checked, but any of them may have changed something."""
