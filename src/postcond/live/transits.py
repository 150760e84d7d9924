"""Which of a step's requests and messages settling has to know about, and as what."""

from collections.abc import Iterator

from postcond.checks.base import Scope
from postcond.effects.fates import show_request
from postcond.effects.sockets import ANSWER_SECONDS, shape_of
from postcond.live.heartbeats import endpoint_of
from postcond.live.settling import Transit, TransitKind
from postcond.live.traffic import MAY_CHANGE_THE_PAGE, Exchange, Traffic

THIRD_PARTY_SECONDS = 1.0


def transits(traffic: Traffic, scope: Scope, awaits_reads: bool) -> list[Transit]:
    """`scope` has to hold the traffic's latest signal, in which the heartbeats are marked.

    the run's own write, with its redirects              write
    a third party's write, if the run has no other       prelude, for a short while
    a read by the watched tab, under absence             read
    a script of the site, or a read by another tab       prelude
    """
    writes = scope.writes
    has_own_write = bool(writes.to("site", "tab"))
    third_parties: set[str] = set()
    found = []
    for exchange in traffic.exchanges:
        request = exchange.request
        first = exchange.write.request if exchange.write else request
        may_matter = first.writes or request.type in MAY_CHANGE_THE_PAGE
        if not may_matter or writes.rule.excuse_for(first):
            continue
        is_own = writes.owner_of(first) != "other"
        if first.writes and is_own:
            found.append(_transit(exchange, "write"))
        elif first.writes:
            # It may be where the application keeps its data. Only the first to each endpoint: repeats are analytics.
            if not has_own_write and (endpoint := endpoint_of(first.url)) not in third_parties:
                third_parties.add(endpoint)
                found.append(_transit(exchange, "prelude")._replace(patience=THIRD_PARTY_SECONDS))
        elif exchange.tab != traffic.tab or writes.owner_of(request) == "site":
            if awaits_reads and exchange.tab == traffic.tab:
                found.append(_transit(exchange, "read"))
            elif is_own and (exchange.tab != traffic.tab or request.type == "script"):
                found.append(_transit(exchange, "prelude"))
    return [*found, *_of_sockets(traffic, scope)]


def _transit(exchange: Exchange, kind: TransitKind) -> Transit:
    request = exchange.request
    ended = None if exchange.is_reply_awaited else exchange.ended
    shown = show_request(request) if ended is None else ""
    key = None if kind == "write" else (request.url, str(request.body))
    return Transit(shown, kind, exchange.started, ended, request.status is not None, key)


def _of_sockets(traffic: Traffic, scope: Scope) -> Iterator[Transit]:
    log = traffic.sockets
    sent = [message for message in log.messages if message.direction == "sent" and not message.only_reads]
    for message, heard in zip(sent, log.heard, strict=True):
        if not scope.writes.rule.excuse_for(message):
            ended = log.last_answered if message.answered == "own" else None
            # It counts as answered, so that the wait for it has a limit.
            yield Transit("a socket message", "write", heard, ended, True, shape_of(message.body), ANSWER_SECONDS)
