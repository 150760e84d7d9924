"""What became of one write.

    never sent   the connection was never made
    refused      a 4xx; or a reply that says no, as JSON, as a login page, or as the form again with errors
    accepted     the server's own 2xx that says nothing against it, at the end of any redirects
    unknown      all else

A 307 or 308 sends the write on, so the fate is that of the last hop that still wrote. A 302 or 303 is the server's
answer to the write, and where it leads tells how that answer was meant. After a 5xx, a lost connection or a navigation,
the server may have acted or not.

An unknown fate is *alarming* where something went wrong, and is not where the answer was merely never seen.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from postcond._util.text import quote
from postcond.effects import landings
from postcond.evidence import Objection, SeenMessage, SeenRequest
from postcond.matching.urls import parse
from postcond.matching.vocabulary.replies import NOT_SENT


class Fate(StrEnum):
    ACCEPTED = "accepted"
    REFUSED = "refused"
    NEVER_SENT = "never sent"
    UNKNOWN = "unknown"


class WriteEnding(NamedTuple):
    """A fate, and what a status alone would not tell of it."""

    fate: Fate
    why: str = ""
    is_alarming: bool = True
    login_page: str | None = None
    """The address of the login page that it led to."""
    is_mixed: bool = False
    """A part of it was accepted."""
    is_unread: bool = False
    """All that is in doubt is the body of its reply."""


_ACCEPTED = WriteEnding(Fate.ACCEPTED, is_alarming=False)
_STAND_INS = {"service_worker": "a service worker", "driver": "the browser's driver"}


@dataclass(frozen=True, eq=False)
class Write:
    """One attempt to change something: a request with its redirects, or a socket message."""

    sent: SeenRequest | SeenMessage
    ending: WriteEnding
    hops: Sequence[SeenRequest] = ()
    """The request and all its redirects. A socket message has none."""

    @property
    def fate(self) -> Fate:
        return self.ending.fate

    @property
    def at(self) -> float | None:
        """When it was sent, in seconds since 1970."""
        return self.sent.at

    @property
    def status(self) -> int | None:
        """That of its last hop."""
        return self.hops[-1].status if self.hops else None

    @property
    def was_turned_down(self) -> bool:
        """It was refused, or sent on to a login page."""
        return self.fate is Fate.REFUSED or self.ending.login_page is not None

    def __str__(self) -> str:
        if isinstance(self.sent, SeenMessage):
            words = [f"a socket message{f' to {quote(self.sent.url, 200)}' if self.sent.url else ''}"]
        else:
            words = [show_request(self.sent), *(f"then {show_request(hop)}" for hop in self.hops[1:][-1:])]
        return ", ".join([*words, *filter(None, [self.ending.why])])


def may_be_accepted(write: Write) -> bool:
    """It was accepted, or nothing says that it was not."""
    if write.fate is not Fate.UNKNOWN or write.ending.login_page:
        return write.fate is Fate.ACCEPTED
    wrote = [hop for hop in write.hops if hop.writes][-1:]
    # A page that was just deleted is rightly not found, and a stand-in that says yes may have passed the write on.
    is_answered_well = any(hop.has_succeeded and (hop.answered_by or write.status in (404, 410)) for hop in wrote)
    return not write.ending.is_alarming or write.ending.is_mixed or is_answered_well


def chains(requests: Iterable[SeenRequest]) -> list[list[SeenRequest]]:
    """The requests, with the hops of each redirect together."""
    found: list[list[SeenRequest]] = []
    by_number: dict[int, list[SeenRequest]] = {}
    for request in requests:
        if request.chain in by_number:
            by_number[request.chain].append(request)
        else:
            found.append(hops := [request])
            if request.chain is not None:
                by_number[request.chain] = hops
    return found


def of_request(hops: Sequence[SeenRequest]) -> Write:
    """The write that starts this chain of redirects."""
    return Write(hops[0], _ending(hops), hops)


def of_message(message: SeenMessage) -> Write:
    """The write that a socket message is."""
    if message.objection:
        return Write(message, _objected(message.objection))
    return Write(
        message, _ACCEPTED if message.answered else WriteEnding(Fate.UNKNOWN, "not answered", is_alarming=False)
    )


def _ending(hops: Sequence[SeenRequest]) -> WriteEnding:
    wrote = [hop for hop in hops if hop.writes][-1]
    if wrote.answered_by:
        # It may have passed the write on, or kept it for later.
        return WriteEnding(Fate.UNKNOWN, f"by {_STAND_INS[wrote.answered_by]} and not by the server")
    if wrote.status is None:
        if wrote.state == "failed" and len(hops) == 1 and NOT_SENT.search(wrote.error or ""):
            return WriteEnding(Fate.NEVER_SENT)
        return WriteEnding(Fate.UNKNOWN, is_alarming=wrote.state == "failed")
    if wrote.status >= 400:
        return WriteEnding(Fate.REFUSED if wrote.status < 500 else Fate.UNKNOWN)
    if wrote.is_redirect:
        return _after_redirect(wrote, hops[-1])
    if not 200 <= wrote.status < 300:
        return WriteEnding(Fate.UNKNOWN, "which does not say that it was accepted")
    return _objected(wrote.objection) if wrote.objection else _ACCEPTED


def _after_redirect(wrote: SeenRequest, last: SeenRequest) -> WriteEnding:
    if wrote.status == 301 and last is not wrote:
        return WriteEnding(Fate.UNKNOWN, "so the browser sent a GET in its place")
    if last is wrote:
        return WriteEnding(Fate.UNKNOWN, "and where that led was not seen", is_alarming=False)
    if last.objection and last.objection.kind != "login":
        return _objected(last.objection)
    if landings.reports_an_error(last.url):
        return WriteEnding(Fate.UNKNOWN, "whose address reports an error")
    is_login = last.objection or (landings.is_login(last.url) and parse(last.url) != parse(wrote.url))
    if is_login and not landings.is_meant_to_lead_to_login(wrote, last.url):
        return WriteEnding(Fate.UNKNOWN, "which is a login page", login_page=last.url)
    if last.status is None:
        # A document that never came may be a download, or a page that the agent did not wait for. A frame's is
        # different: nobody chose to leave it, and it may have been a login page.
        has_failed = last.state == "failed"
        is_let_go = last.type == "document" and (not has_failed or "ABORTED" in (last.error or "ABORTED"))
        return _ACCEPTED if is_let_go and not wrote.from_frame else WriteEnding(Fate.UNKNOWN, is_alarming=has_failed)
    return WriteEnding(Fate.UNKNOWN) if last.status >= 400 else _ACCEPTED


def _objected(objection: Objection) -> WriteEnding:
    if objection.kind == "unread":
        return WriteEnding(
            Fate.UNKNOWN, "but the reply, which may say no, was not recorded", is_alarming=False, is_unread=True
        )
    if objection.kind == "login":
        return WriteEnding(Fate.REFUSED, "with a login page")
    if objection.kind == "partly":
        return WriteEnding(Fate.UNKNOWN, f"but the reply refuses a part: {objection.words}", is_mixed=True)
    return WriteEnding(Fate.REFUSED, f"but the reply says no: {objection.words}")


def show_request(request: SeenRequest) -> str:
    """One line for a finding: the method, the URL and how it was answered."""
    if request.status is not None:
        outcome = f"answered {request.status}"
    elif request.state == "failed":
        outcome = f"failed ({quote(request.error or 'no answer')[1:-1]})"
    else:
        outcome = "not answered yet" if request.state == "pending" else "cut off before its answer"
    return f"{quote(request.method)[1:-1]} {quote(request.url, 200)} {outcome}"
