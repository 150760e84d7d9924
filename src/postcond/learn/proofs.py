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
from postcond.evidence.journal import PageView
from postcond.evidence.verdict import VERIFIED
from postcond.learn.action import Action
from postcond.learn.addresses import url_of, will_differ
from postcond.learn.clue import Clue, Written, clue, phrase
from postcond.learn.drafting import Afresh, Asking, Trial, view_of
from postcond.learn.generalising import with_params
from postcond.learn.identity_clues import address
from postcond.learn.place import EffectPlace
from postcond.learn.place_clues import places_in, worth
from postcond.learn.trouble_clues import trouble_clues
from postcond.learn.visit import Visit, visit_of
from postcond.live.options import Options
from postcond.matching.urls import after_the_host, query_of
from postcond.receipt import Receipt

_GONE = (404, 410)
_SECONDS_FOR_A_LOAD = 2
_ITS_PAGE = "The page that shows it."


class Proof(NamedTuple):
    """The checks on a page that show the effect."""

    clues: list[Clue]
    places: list[EffectPlace]
    is_stored: bool = False


class _Load(NamedTuple):
    url: str | None
    """None for the tab's own address, where that will differ next time."""
    view: PageView
    status: int
    places: list[EffectPlace]


def on_a_fresh_load(action: Action, visit: Visit) -> Asking[Proof | None]:
    pages: list[Evidence] = yield Afresh(action.addresses)
    loads = [load for url, page in zip(action.addresses, pages, strict=True) if (load := _as_load(action, url, page))]
    for load in sorted(loads, key=lambda one: (one.url is not None, worth(one.places)), reverse=True):
        where = {"url": literal(address(action.page, load.url)[0])} if load.url else {}
        tried = [*_anchors(action, load), *(place.clue for place in load.places)]
        first = yield from _try(visit, {"after_reload": where | {"expect": [one.check for one in tried]}})
        kept = first_of_each_slot(tried, first.parts)
        places = [place for place in load.places if place.clue in kept]
        check = {"after_reload": where | {"expect": [one.check for one in kept]}}
        if places and (first.verdict is VERIFIED or (yield from _try(visit, check)).verdict is VERIFIED):
            why = "A fresh load shows it, so it was stored, wherever the run ends."
            return Proof([Clue("stored", check, why)], places, is_stored=True)
    return None


def _as_load(action: Action, url: str, page: Evidence) -> _Load | None:
    view, document = view_of(page), page.document.whole
    status = (document.status if document else None) or 200
    if view is None or (status >= 400 and status not in _GONE):
        return None
    parts = [*after_the_host(url).partition("?")[0].replace("#", "/").split("/"), *map(str, query_of(url).values())]
    is_fixed = not action.is_secret(url) and not any(will_differ(unquote_plus(part), action) for part in parts)
    is_loadable = is_fixed or url == action.addresses[0]
    places = places_in(action, view, is_fresh=True) if is_loadable and not action.was_so_before_the_end(view) else []
    return _Load(url if is_fixed else None, view, status, places) if places else None


def _anchors(action: Action, load: _Load) -> Iterator[Clue]:
    """What is gone is gone from an error page too, and a field is that of whichever record is shown."""
    view, kinds = load.view, {place.clue.kind for place in load.places}
    if load.status in _GONE:
        yield clue("status", _ITS_PAGE, {"status": load.status})
    if kinds <= {"row", "once"}:
        return
    headings = [text for text in view.headings if action.lasts(text, counters=True)]
    own = [text for text in headings if text in action.names or action.values_in(text)]
    yield from (clue("heading", _ITS_PAGE, {"heading": text}) for text in (own or headings)[-1:])
    if kinds == {"gone"}:
        old = {line for before in action.views_before(view) for line in before.lines}
        steady = [line for line in view.lines if line in old and "\t" not in line and action.is_a_state("", line)]
        headers = [header for table in view.tables for header in table.headers]
        yield from (clue("heading", _ITS_PAGE, {"text": text}) for text in (*headers[:1], *steady[:2]))
    for value in action.params.values() if load.url is None else ():
        if value in action.names and not any(has_value(text, value) for text in own):
            yield clue(f"name:{value}", "The record in question.", {"text": value})


def on_the_tab(action: Action, visit: Visit) -> Asking[Proof]:
    view = next((view for view in reversed(action.journal.views) if not view.is_frame), None)
    places = places_in(action, view, is_fresh=False) if view else []
    if view and not action.views_before(view):
        # A page that was not seen before has no difference to show, so it is learned as any page is.
        kinds = ("heading", "value") if places else ("heading", "value", "prose")
        places += [EffectPlace(one) for one in visit_of("the page", action.page).clues if one.kind in kinds]
    # A row or an item names its record wherever the list is shown, as after a search.
    is_anywhere = all(place.clue.kind in ("row", "once") for place in places) and bool(places or action.writes)
    signs = [one for one in trouble_clues([action.page]) if one.kind == "signs"]
    tried = [*([] if is_anywhere else _address_clues(action)), *(place.clue for place in places), *signs]
    findings = (yield from _try(visit, {"all": [one.check for one in tried]})).parts if tried else []
    kept = first_of_each_slot(tried, findings)
    places = [place for place in places if place.clue in kept]
    if not places:
        notice = list(_notice_clues(action))
        return Proof(
            [*notice, *(one for one in kept if one.kind != "url" or not action.writes)],
            [] if action.writes else list(map(EffectPlace, notice)),
        )
    return Proof(kept, places)


def allow_leaving_the_record(proof: Proof) -> Proof:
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


def _notice_clues(action: Action) -> Iterator[Clue]:
    old = {notice for view in action.journal.views[:1] for notice in view.notices}
    said = [one for view in action.journal.views for one in view.notices if one not in old and not one.is_error]
    for text in filter(None, (phrase(action.page, one.text) for one in said[-1:])):
        if not action.is_secret(text):
            yield clue("notice", "Only this notice shows the outcome.", {"seen": {"text": text}})


def _address_clues(action: Action) -> list[Clue]:
    url = action.page.evidence.url.whole or ""
    if not url.startswith("http"):
        return []
    path, began = url_of(url, action), query_of(action.journal.views[0].url if action.journal.views else "")
    asked = address(action.page, url)[0].partition("?")[2].partition("#")[0]
    # A query that the action itself has set is its effect, as after a search. Any other depends on the route.
    query = f"?{asked}" if asked and not action.writes and query_of(url) != began and "#" not in path else ""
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
