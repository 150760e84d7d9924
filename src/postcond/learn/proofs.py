"""Finding the page that shows the effect of an action, and trying each clue on it.

The best is a fresh load, since that shows what the site stored, by whichever route. Only if there is none is the tab
itself pinned. What was typed into is never pinned there: it looks the same whether or not it was saved.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote_plus

from postcond.checks.base import Finding
from postcond.contract.params import literal
from postcond.effects.carrying import has_value
from postcond.evidence import Evidence
from postcond.evidence.journal import View
from postcond.evidence.verdict import VERIFIED
from postcond.learn.clue import Clue, Written, clue, phrase
from postcond.learn.deed import Deed
from postcond.learn.drafting import Afresh, Asking, Trial, view_of
from postcond.learn.generalising import with_params
from postcond.learn.identity_clues import address
from postcond.learn.place import Place
from postcond.learn.place_clues import places_in, worth
from postcond.learn.trouble_clues import trouble_clues
from postcond.learn.visit import Visit, visit_of
from postcond.learn.write_clues import url_of, will_differ
from postcond.live.options import Options
from postcond.matching.urls import query_of
from postcond.receipt import Receipt

_GONE = (404, 410)
_SECONDS_FOR_A_LOAD = 2
_ITS_PAGE = "The page that shows it."


class Proof(NamedTuple):
    """The checks on a page that show the effect."""

    clues: list[Clue]
    places: list[Place]
    is_stored: bool = False


class _Load(NamedTuple):
    url: str | None
    """None for the tab's own address, where that will differ next time."""
    view: View
    status: int
    places: list[Place]


def on_a_fresh_load(deed: Deed, visit: Visit) -> Asking[Proof | None]:
    pages: list[Evidence] = yield Afresh(deed.addresses)
    loads = [load for url, page in zip(deed.addresses, pages, strict=True) if (load := _as_load(deed, url, page))]
    for load in sorted(loads, key=lambda one: (one.url is not None, worth(one.places)), reverse=True):
        where = {"url": literal(address(deed.page, load.url)[0])} if load.url else {}
        tried = [*_anchors(deed, load), *(place.clue for place in load.places)]
        first = yield from _try(visit, {"after_reload": where | {"expect": [one.check for one in tried]}})
        kept = first_of_each_slot(tried, first.parts)
        places = [place for place in load.places if place.clue in kept]
        check = {"after_reload": where | {"expect": [one.check for one in kept]}}
        if places and (first.verdict is VERIFIED or (yield from _try(visit, check)).verdict is VERIFIED):
            why = "A fresh load shows it, so it was stored, wherever the run ends."
            return Proof([Clue("stored", check, why)], places, is_stored=True)
    return None


def _as_load(deed: Deed, url: str, page: Evidence) -> _Load | None:
    view, document = view_of(page), page.document.whole
    status = (document.status if document else None) or 200
    if view is None or (status >= 400 and status not in _GONE):
        return None
    parts = [*url.split("/", 3)[-1].partition("?")[0].replace("#", "/").split("/"), *map(str, query_of(url).values())]
    is_fixed = not deed.is_secret(url) and not any(will_differ(unquote_plus(part), deed) for part in parts)
    places = places_in(deed, view, is_fresh=True) if is_fixed or url == deed.addresses[0] else []
    return _Load(url if is_fixed else None, view, status, places) if places else None


def _anchors(deed: Deed, load: _Load) -> Iterator[Clue]:
    """What is gone is gone from an error page too, and a field is that of whichever record is shown."""
    view, kinds = load.view, {place.clue.kind for place in load.places}
    if load.status in _GONE:
        yield clue("status", _ITS_PAGE, {"status": load.status})
    if kinds <= {"row", "once"}:
        return
    headings = [text for text in view.headings if deed.lasts(text, counters=True)]
    own = [text for text in headings if text in deed.names or deed.values_in(text)]
    yield from (clue("heading", _ITS_PAGE, {"heading": text}) for text in (own or headings)[-1:])
    if kinds == {"gone"}:
        old = {line for before in deed.views_before(view) for line in before.lines}
        steady = [line for line in view.lines if line in old and "\t" not in line and deed.is_a_state("", line)]
        headers = [header for table in view.tables for header in table.headers]
        yield from (clue("heading", _ITS_PAGE, {"text": text}) for text in (*headers[:1], *steady[:2]))
    for value in deed.params.values() if load.url is None else ():
        if value in deed.names and not any(has_value(text, value) for text in own):
            yield clue(f"name:{value}", "The record in question.", {"text": value})


def on_the_tab(deed: Deed, visit: Visit) -> Asking[Proof]:
    view = next((view for view in reversed(deed.journal.views) if not view.is_frame), None)
    places = places_in(deed, view, is_fresh=False) if view else []
    if view and not deed.views_before(view):
        # A page that was not seen before has no difference to show, so it is learned as any page is.
        kinds = ("heading", "value") if places else ("heading", "value", "prose")
        places += [Place(one) for one in visit_of("the page", deed.page).clues if one.kind in kinds]
    # A row or an item names its record wherever the list is shown, as after a search.
    is_anywhere = all(place.clue.kind in ("row", "once") for place in places) and bool(places or deed.writes)
    signs = [one for one in trouble_clues([deed.page]) if one.kind == "signs"]
    tried = [*([] if is_anywhere else _address_clues(deed)), *(place.clue for place in places), *signs]
    findings = (yield from _try(visit, {"all": [one.check for one in tried]})).parts if tried else []
    kept = first_of_each_slot(tried, findings)
    places = [place for place in places if place.clue in kept]
    if not places:
        notice = list(_notice_clues(deed))
        return Proof(
            [*notice, *(one for one in kept if one.kind != "url" or not deed.writes)],
            [] if deed.writes else list(map(Place, notice)),
        )
    return Proof(kept, places)


def or_left_since(proof: Proof) -> Proof:
    """No address leads back to it, so a run that reloads or moves on no longer shows the record at all.

    That is also how it looks once the record is deleted, so the contract has to rule that out by its writes.
    """
    shown = [place for place in proof.places if place.record]
    if not shown:
        return proof
    then = [{"seen": place.clue.check} for place in shown if not place.counts or len(shown) == 1]
    gone = {"not": clue("", "", shown[0].record or {}).check}
    now = [place.clue.check for place in shown]
    why = "The record shows it; or it did, and the run has left the record."
    either = Clue("row", {"any": [{"all": now} if now[1:] else now[0], {"all": [*then, gone]}]}, why)
    return proof._replace(clues=[either, *(one for one in proof.clues if one.check not in now)])


def _notice_clues(deed: Deed) -> Iterator[Clue]:
    old = {notice for view in deed.journal.views[:1] for notice in view.notices}
    said = [one for view in deed.journal.views for one in view.notices if one not in old and not one.is_error]
    for text in filter(None, (phrase(deed.page, one.text) for one in said[-1:])):
        if not deed.is_secret(text):
            yield clue("notice", "Only this notice shows the outcome.", {"seen": {"text": text}})


def _address_clues(deed: Deed) -> list[Clue]:
    url = deed.page.evidence.url.whole or ""
    if not url.startswith("http"):
        return []
    path, began = url_of(url, deed), query_of(deed.journal.views[0].url if deed.journal.views else "")
    asked = address(deed.page, url)[0].partition("?")[2].partition("#")[0]
    # A query that the action itself has set is its effect, as after a search. Any other depends on the route.
    query = f"?{asked}" if asked and not deed.writes and query_of(url) != began and "#" not in path else ""
    return [clue("url", _ITS_PAGE, {"url": {"is": path + query, "rule": {"other_params": "ignore"}}})]


def _try(visit: Visit, check: Written) -> Asking[Finding]:
    """How a check fares on the live page, with its parameters put in again."""
    options = Options(timeout=_SECONDS_FOR_A_LOAD if "after_reload" in check else 0, hold=0)
    receipt: Receipt = yield Trial(visit.contract([with_params(check, visit.params)]), options)
    return receipt.findings[0]


def first_of_each_slot(clues: Sequence[Clue], findings: Sequence[Finding]) -> list[Clue]:
    """Of those that held."""
    chosen: dict[str, Clue] = {}
    for one, finding in zip(clues, findings, strict=False):
        if finding.verdict is VERIFIED and all(one.check != other.check for other in chosen.values()):
            chosen.setdefault(one.slot, one)
    return list(chosen.values())
