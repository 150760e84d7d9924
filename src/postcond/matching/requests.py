"""Whether a request or a socket message is the one that a check describes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from postcond._util.text import quote
from postcond.evidence import Body, SeenMessage, SeenRequest
from postcond.evidence.network import READ_METHODS
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict, every, some
from postcond.matching.urls import Comparer, query_of
from postcond.matching.values import AS_TEXT, PLAIN, Spec, field_name, is_operator, match


@dataclass(frozen=True)
class RequestPattern:
    """A matcher for each part of a request and its answer. What is None does not matter."""

    url: Spec = None
    method: Spec = None
    query: Spec = None
    body: Spec = None
    status: Spec = None
    response: Spec = None
    count: Spec = None

    def comparer(self, urls: Comparer) -> Comparer:
        """The contract's URL rule, as it applies to this pattern. `as_sent` takes it, so that it is made only once."""
        return replace(urls, any_query=True, apart=[field_name(key) for key in self.query or ()])

    def as_sent(self, request: SeenRequest, comparer: Comparer) -> Iterator[tuple[str, Verdict]]:
        """How each part that the browser sent matches."""
        if self.method is not None:
            yield "method", match(self.method, request.method)
        elif request.type == "preflight":
            yield "method", FAILED
        if self.url is not None:
            yield "url", comparer.match(self.url, request.url)
        if self.query is not None:
            yield "query", match(self.query, query_of(request.url), AS_TEXT)
        if self.body is not None:
            yield "body", match_body(self.body, request.body)

    def as_answered(self, hops: Sequence[SeenRequest]) -> Iterator[tuple[str, Verdict]]:
        """How the status and the response match, where they are named. A write is given with all its redirects."""
        answered = [hop for hop in hops if hop.writes] or hops
        last = answered[-1]
        if last.status is None and (self.status is not None or self.response is not None):
            # The server may yet answer a request in flight, and may have acted on one that was given up.
            failed = match(self.status, 0) if self.status is not None else FAILED
            yield "status", failed if last.state == "failed" else UNRESOLVED
            return
        if self.status is not None:
            # A status that only a redirect can have asks about that hop.
            hops_meant = answered if match(self.status, 200) is FAILED and last.has_succeeded else [last]
            yield "status", some(match(self.status, hop.status) for hop in hops_meant)
        if self.response is not None:
            yield "response", match_body(self.response, last.response)

    def expects_the_answer(self, hops: Sequence[SeenRequest]) -> bool:
        """Whether it asks for the very way in which this went wrong: an error status, or the reply's own words."""
        is_error = any(not hop.has_succeeded for hop in hops if hop.writes)
        if self.response is None and not (is_error and self.status is not None):
            return False
        return every(verdict for _, verdict in self.as_answered(hops)) is VERIFIED

    @property
    def may_read(self) -> bool:
        """Whether a GET could match."""
        return self.method is None or some(match(self.method, method) for method in READ_METHODS) is not FAILED

    def is_about(self, request: SeenRequest, urls: Comparer) -> Verdict:
        """Whether this is the request meant, whatever became of it."""
        return every(verdict for _, verdict in self.as_sent(request, self.comparer(urls)))


@dataclass(frozen=True)
class MessagePattern:
    """A matcher for a socket message. What is None does not matter."""

    direction: Literal["sent", "received"] | None = None
    content: Spec = None
    url: Spec = None
    count: Spec = None

    def matches(self, message: SeenMessage, urls: Comparer) -> Verdict:
        if self.direction not in (None, message.direction):
            return FAILED
        if self.content is None and message.only_reads:
            return FAILED  # a heartbeat is not what anyone means by "a message"
        content = VERIFIED if self.content is None else match_body(self.content, message.body)
        if self.url is None or content is FAILED:
            return content
        if not message.url:
            return UNRESOLVED
        # A path is relative to the contract's site, whose scheme is http.
        spellings = (message.url, "http" + message.url.removeprefix("ws"))
        return every([content, some(replace(urls, any_query=True).match(self.url, url) for url in spellings)])


def match_body(spec: Spec, body: Body | None) -> Verdict:
    """A body that was not recorded is None, and unresolved."""
    if body is None:
        return UNRESOLVED
    if body.kind == "none":
        return match(spec, {} if isinstance(spec, dict) and spec.get("$eq") == {} else "", AS_TEXT)
    return match(spec, body.value, PLAIN if body.kind == "json" else AS_TEXT)


def show_body(spec: Spec, body: Body | None) -> str:
    """The part of a body that a matcher is about."""
    if body is None or body.kind == "none":
        return "not recorded" if body is None else "empty"
    value = body.value
    if isinstance(value, dict) and isinstance(spec, dict):
        named = {name: value[name] for name in map(field_name, spec) if name in value}
        return quote(named) if named else f"one with the fields {quote(list(value))}"
    return quote(value)


def fields_named(*specs: Spec) -> frozenset[str]:
    """The fields of a body that these matchers ask about. The empty name stands for a body that is not an object."""

    def names(spec: Spec) -> Iterator[str]:
        if isinstance(spec, dict):
            yield from map(field_name, spec)
        for part in spec.values() if isinstance(spec, dict) else spec if isinstance(spec, list) else ():
            yield from names(part)

    given = [spec for spec in specs if spec is not None]
    is_about_the_whole = any(not isinstance(spec, dict) or is_operator(spec) for spec in given)
    return frozenset([*names(given), *([""] if is_about_the_whole else [])])
