"""What went over the page's WebSockets."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from postcond._util.text import quote
from postcond.checks.base import Needs, Scope
from postcond.checks.base.listed import Listed
from postcond.checks.request import WATCH_FIRST
from postcond.evidence import Evidence, SeenMessage, Signal
from postcond.evidence.verdict import Verdict
from postcond.matching.requests import MessagePattern, fields_named, show_body
from postcond.matching.urls import addresses
from postcond.schema.declared import about
from postcond.schema.errors import ContractError
from postcond.schema.matchers import NumberMatcher, TextMatcher
from postcond.schema.shapes import BODY, COUNT
from postcond.schema.urls import URL


@dataclass(frozen=True)
class Socket(Listed):
    """The page sent this WebSocket message, or received it."""

    kind = "socket"
    noun = "socket message"
    fix = WATCH_FIRST
    catches = frozenset({"failed write"})
    short: ClassVar[str | None] = "sent"

    sent: object = field(default=None, metadata=about(BODY, "The text of a message sent, or some fields of its JSON."))
    received: object = field(default=None, metadata=about(BODY, "The same, for a message received."))
    url: TextMatcher | None = field(default=None, metadata=about(URL, "The socket's address."))
    count: NumberMatcher | None = field(default=None, metadata=about(COUNT, "How many. Default: 1 or more."))

    def _validate(self) -> None:
        if self.sent is not None and self.received is not None:
            raise ContractError("a message goes one way; write one check for `sent` and one for `received`")
        if self.sent is None and self.received is None and self.url is None:
            raise ContractError("say which message: give sent, received or the socket's url")

    @cached_property
    def _pattern(self) -> MessagePattern:
        if self.received is not None:
            return MessagePattern("received", self.received, self.url, self.count)
        return MessagePattern("sent", self.sent, self.url, self.count)

    def needs(self) -> Needs:
        return Needs(
            frozenset({"network"}),
            messages=(self._pattern,),
            body_fields=fields_named(self._pattern.content),
            addresses=tuple((url, self.line) for url in addresses(self.url or [])),
            rests_on_absence=self.count is not None,
        )

    def _entries(self, evidence: Evidence) -> Signal[list[SeenMessage]]:
        network, gap = evidence.all_messages.read()
        if network is None:
            return Signal(None, gap)
        gap = gap or network.sockets_gap
        if self._pattern.direction == "received":
            gap = gap or evidence.all_requests.gap
        return Signal([one for one in network.messages if one.direction == self._pattern.direction], gap)

    def _aspects(self, entry: SeenMessage, scope: Scope) -> Iterable[tuple[str, Verdict]]:
        yield "content or address", self._pattern.matches(entry, scope.urls)

    def _show(self, entry: SeenMessage) -> str:
        content = "a binary message" if entry.body is None else show_body(self._pattern.content, entry.body)
        return f"{entry.direction} {content}" + (f" on {quote(entry.url, 200)}" if self.url and entry.url else "")
