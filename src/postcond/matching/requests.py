"""Whether a request is the one that a check describes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from postcond._util.text import quote
from postcond.evidence import Body, SeenRequest
from postcond.evidence.verdict import FAILED, UNRESOLVED, Verdict, every, holds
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

    def as_answered(self, request: SeenRequest, by_default: bool) -> Iterator[tuple[str, Verdict]]:
        """How each part of the answer matches. `by_default` demands a success where no status is named."""
        if request.status is None and (by_default or self.status is not None or self.response is not None):
            # The server may yet answer a request in flight, and may have acted on one that was given up.
            failed = match(self.status, 0) if self.status is not None else FAILED
            yield "status", failed if request.state == "failed" else UNRESOLVED
            return
        if self.status is not None:
            yield "status", match(self.status, request.status)
        elif by_default:
            yield "status", holds(request.has_succeeded)
        if self.response is not None:
            yield "response", match_body(self.response, request.response)

    def is_about(self, request: SeenRequest, urls: Comparer) -> Verdict:
        """Whether this is the request meant, whatever became of it."""
        return every(verdict for _, verdict in self.as_sent(request, self.comparer(urls)))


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
