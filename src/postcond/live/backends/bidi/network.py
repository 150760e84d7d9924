"""Requests, from the network module."""

import asyncio
import time
from dataclasses import dataclass
from typing import Literal

from postcond.evidence.network import READ_METHODS, REDIRECTS
from postcond.live.backends.base import Message
from postcond.live.backends.bidi.link import text_of_value
from postcond.live.backends.events import (
    Answerer,
    Listener,
    RequestAnswered,
    RequestBegan,
    RequestEnded,
    RequestRedirected,
    Sender,
    answered,
)

_TYPES = dict.fromkeys(("document", "iframe", "frame"), "document") | {"style": "stylesheet", "xmlhttprequest": "xhr"}
_TYPES |= {"script": "script", "image": "image", "fetch": "fetch", "beacon": "ping", "ping": "ping"}
_NEXT_HOP_SECONDS = 0.5


@dataclass
class _Underway:
    tab: str
    navigation: str | None
    """The navigation whose document it fetches. Any other request ends with the old document."""
    is_answered: bool = False
    redirect: RequestAnswered | None = None
    """An answer that is held back until it is clear whether the browser follows it."""


class BidiNetwork:
    """Turns the protocol's network events into ours."""

    def __init__(self, listener: Listener) -> None:
        self.navigating: set[str] = set()
        """The tabs that are."""
        self._listener = listener
        self._open: dict[str, _Underway] = {}

    def went_on(self, method: str, params: Message) -> None:
        """Take in any event but a request's first."""
        if method == "network.fetchError":
            self._failed(params)
        elif method in ("network.responseStarted", "network.responseCompleted"):
            self._answered(params, is_complete=method == "network.responseCompleted")

    def document_gone(self, tab: str, navigation: str | None = "") -> None:
        """Its requests may end without an event. That of the navigation which replaced it goes on."""
        for request in [id_ for id_, one in self._open.items() if one.tab == tab and one.navigation != navigation]:
            self._end(RequestEnded(request, time.time(), "cut_off"))

    def sent(self, params: Message, tab: str, sender: Sender) -> None:
        """Take in the first event of a request, or of its next hop."""
        sent, at = params["request"], _at(params)
        request, headers = sent["request"], headers_of(sent)
        hop = sent["method"], sent["url"].partition("#")[0], headers, None if sent["bodySize"] else b""
        if known := self._open.get(request):
            if redirect := known.redirect:
                known.redirect = None
                self._listener(RequestRedirected(request, at, redirect.status, *hop, redirect.by))
        elif sent["url"].startswith("http"):
            self._open[request] = _Underway(tab, params["navigation"])
            kind = _type_of(sent, headers)
            self._listener(RequestBegan(request, at, tab, sender, kind, *hop, kind == "ping" or None))

    def _answered(self, params: Message, *, is_complete: bool) -> None:
        request, response = params["request"]["request"], params["response"]
        if (known := self._open.get(request)) is None:
            return
        headers = headers_of(response)
        # Firefox says the same of an answer from a service worker as of one from the cache, which holds no writes.
        stand_in: Answerer = "cache" if params["request"]["method"] in READ_METHODS else "service_worker"
        by: Answerer = stand_in if response["fromCache"] else "server"
        answer = answered(request, _at(params), response["status"], headers, by)
        if response["status"] in REDIRECTS and "location" in headers:
            # Nothing tells that a redirect is not followed, as with `redirect: "manual"`.
            known.redirect = answer
            asyncio.get_running_loop().call_later(_NEXT_HOP_SECONDS, self._not_followed, answer)
            return
        if not known.is_answered:
            known.is_answered = True
            self._listener(answer)
        if is_complete:
            self._end(RequestEnded(request, answer.at, "finished"))

    def _not_followed(self, redirect: RequestAnswered) -> None:
        if (known := self._open.get(redirect.id)) and known.redirect is redirect:
            self._end(RequestEnded(redirect.id, time.time(), "finished"))

    def _failed(self, params: Message) -> None:
        request, error = params["request"]["request"], params["errorText"]
        if known := self._open.get(request):
            how: Literal["failed", "aborted", "cut_off"] = "failed"
            if "ABORT" in error.upper():
                how = "cut_off" if known.tab in self.navigating or known.navigation else "aborted"
            self._end(RequestEnded(request, _at(params), how, error))

    def _end(self, ending: RequestEnded) -> None:
        if redirect := self._open.pop(ending.id).redirect:
            self._listener(redirect)
        self._listener(ending)


def _type_of(request: Message, headers: dict[str, str]) -> str:
    if "access-control-request-method" in headers:
        return "preflight"
    if kind := _TYPES.get(request["initiatorType"]) or _TYPES.get(request["destination"]):
        return kind
    # Firefox gives a beacon no initiator.
    is_beacon = request["method"] == "POST" and headers.get("sec-fetch-mode") == "no-cors"
    return "ping" if is_beacon and request["initiatorType"] is None else "other"


def _at(params: Message) -> float:
    return float(params["timestamp"]) / 1000


def headers_of(message: Message) -> dict[str, str]:
    """Those of a request or a response, by lower-case name."""
    return {header["name"].lower(): text_of_value(header["value"]) for header in message.get("headers", ())}
