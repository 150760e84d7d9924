"""From one action to a draft: the write that did it, and the place where its effect shows.

The best place is on a fresh load, since that shows what the site stored, by whichever route. Only if there is none is
the tab itself pinned. What was typed into is never pinned: it looks the same whether or not it was saved.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote_plus

from msgspec.structs import replace

from postcond._util.text import listing, quote
from postcond.checks.base import Cause, Finding
from postcond.checks.contradictions import Assignment
from postcond.checks.contradictions.of_writes import last_attempt_failed
from postcond.contract import Contract, load
from postcond.contract.params import literal
from postcond.effects.condensing import may_stand
from postcond.evidence import Evidence
from postcond.evidence.journal import View
from postcond.evidence.verdict import FAILED, VERIFIED
from postcond.learn import refusing
from postcond.learn.clue import Clue, Written, clue, phrase
from postcond.learn.deed import Deed
from postcond.learn.draft import drafted
from postcond.learn.drafting import SURVEY, Afresh, Asking, Learning, Trial, view_of
from postcond.learn.generalising import with_params
from postcond.learn.identity_clues import address
from postcond.learn.place_clues import Place, places_in
from postcond.learn.refusing import LearnError
from postcond.learn.trouble_clues import trouble_clues
from postcond.learn.visit import Visit, visit_of
from postcond.learn.write_clues import by_any_route, download_clues, url_of, will_differ, write_clues
from postcond.live.options import Options
from postcond.matching.urls import query_of
from postcond.receipt import Receipt

_OF_A_NEW_PAGE = ("heading", "value", "prose")
_WHY_AFRESH = "A fresh load shows it, so it was stored, wherever the run ends."


class _Proof(NamedTuple):
    """The checks on a page that show the effect."""

    clues: list[Clue]
    places: list[Place]
    is_stored: bool = False


def lesson_contract(params: Mapping[str, str]) -> Contract:
    """What the action is watched with."""
    told = {"values": [literal(value) for value in params.values()]} if params else {}
    return load({**SURVEY.document, "expect": [*SURVEY.document["expect"], {"uncontradicted": told}]})


def from_step(receipt: Receipt, unmasked: Evidence, params: Mapping[str, str]) -> Learning:
    evidence = replace(receipt.evidence.as_evidence(), sealed={}, asked_by=None)
    deed = Deed(evidence, unmasked, receipt.secrets, params)
    for failure in last_attempt_failed(deed.story, Assignment()):
        raise LearnError(Cause.SERVER_ERROR, f"a write of the action failed: {deed.secrets.mask(failure.observed)}")
    visit = Visit("the page", deed.page, params=dict(params), evidence=unmasked)
    proof = (yield from _on_a_fresh_load(deed, visit)) if deed.writes else None
    if proof is None:
        refusing.refuse_unfit(evidence)
        proof = yield from _on_the_tab(deed, visit)
    exact = {value for place in proof.places if place.is_exact or place.counts for value in place.values}
    is_proved = any(place.is_exact or place.counts for place in proof.places) or (proof.is_stored and not deed.values)
    sent = _holding(
        deed,
        visit,
        [
            *write_clues(deed, exact if is_proved else None, any(place.counts for place in proof.places)),
            *download_clues(deed),
        ],
    )
    if proof.is_stored and is_proved:
        sent = list(map(by_any_route, sent))
    if not sent and not proof.places:
        raise LearnError(Cause.ALREADY_HELD, "the action sent no write and changed nothing that would last")
    clues = [_with_params(one, deed) for one in (*sent, *proof.clues)]
    failing = [write for write in deed.story.all_writes.to("site") if write.hops and not may_stand(write)]
    noise = {url_of(write.sent.url, deed) for write in failing} - {
        url_of(write.sent.url, deed) for write in deed.writes if write.hops
    }
    head = {
        "site": visit.site,
        "params": {name: literal(value) for name, value in params.items()},
        "ignore_requests": sorted(noise),
    }
    checked = str([one.check for one in clues])
    unchecked = [entry for entry in deed.entries if not _is_checked(entry.texts, checked, proof, params)]
    left_out = [f"{entry.label}: {entry.text}" for entry in unchecked] + [
        one for one in deed.left_out if one.rpartition(": ")[2] not in checked
    ]
    warnings = [
        *_doubts(deed, proof, checked),
        *(
            f"this may not have been done right: {one.observed}"
            for one in receipt.findings[1:2]
            if one.verdict is FAILED
        ),
    ]
    return drafted(head, clues, warnings, left_out)


def _on_a_fresh_load(deed: Deed, visit: Visit) -> Asking[_Proof | None]:
    options = []
    for url, page in zip(deed.addresses, (yield Afresh(deed.addresses)), strict=True):
        view, status = view_of(page), page.document.whole and page.document.whole.status
        if view is None or (status and status >= 400 and status not in (404, 410)):
            continue
        parts = [unquote_plus(part) for part in url.split("/", 3)[-1].partition("?")[0].replace("#", "/").split("/")]
        parts += [str(value) for value in query_of(url).values()]
        is_fixed = deed.secrets.mask(url) == url and not any(will_differ(part, deed) for part in parts)
        places = places_in(deed, deed.view_before(view), view, is_fresh=True)
        if places and (is_fixed or url == deed.addresses[0]):
            options.append((_worth(places, is_fixed), url if is_fixed else None, view, places, status))
    for _, target, view, places, status in sorted(options, key=lambda option: option[0], reverse=True):
        where = {"url": literal(address(deed.page, target)[0])} if target else {}
        anchors = [*_anchors(deed, view, places, is_fixed=target is not None)]
        gone = [clue("status", "", {"status": status})] if status and status >= 400 else []
        tried = [*gone, *anchors, *(place.clue for place in places)]
        first = yield from _try(visit, deed, {"after_reload": where | {"expect": [one.check for one in tried]}})
        kept = _first_of_each_slot(tried, first.parts)
        places = [place for place in places if place.clue in kept]
        check = {"after_reload": where | {"expect": [one.check for one in kept]}}
        if places and (first.verdict is VERIFIED or (yield from _try(visit, deed, check)).verdict is VERIFIED):
            return _Proof([Clue("stored", check, _WHY_AFRESH)], places, is_stored=True)
    return None


def _worth(places: Sequence[Place], is_fixed: bool) -> tuple[int, ...]:
    shown = {value for place in places for value in place.values}
    exact = {value for place in places if place.is_exact for value in place.values}
    is_typed = any(place.clue.kind == "value" and "typed" not in place.clue.check["field"] for place in places)
    return (
        is_fixed,
        len(shown),
        not is_typed,
        len(exact),
        any(place.counts for place in places),
        any(place.is_exact for place in places),
    )


def _anchors(deed: Deed, view: View, places: Sequence[Place], *, is_fixed: bool) -> list[Clue]:
    """What is gone is gone from an error page too, and a field is that of whichever record is shown."""
    if all(place.clue.kind in ("row", "once") for place in places):
        return []
    headings = [text for text in view.headings if deed.lasts(text, counters=True)][:1]
    found = [clue("heading", "The page that shows it.", {"heading": text}) for text in headings]
    is_only_absence = all(place.clue.kind == "gone" for place in places)
    before = deed.view_before(view)
    lasting = [
        line
        for line in view.lines
        if before and line in before.lines and "\t" not in line and deed.lasts(line, counters=True)
    ]
    found += (
        [
            clue("heading", "The page that shows it.", {"text": text})
            for text in [view.tables[0].headers[0]]
            if is_only_absence
        ]
        if view.tables
        else []
    )
    found += [
        clue("heading", "The page that shows it.", {"text": line})
        for line in lasting[:1]
        if is_only_absence and not headings
    ]
    named = [value for value in deed.params.values() if value in deed.names and not is_fixed]
    return found + [clue(f"name:{value}", "The record in question.", {"text": value}) for value in named]


def _on_the_tab(deed: Deed, visit: Visit) -> Asking[_Proof]:
    view = next((view for view in reversed(deed.journal.views) if not view.is_frame), None)
    before = view and deed.view_before(view)
    places = places_in(deed, before, view, is_fresh=False) if view else []
    own = visit_of("the page", deed.page).clues
    if view and not before:
        # A page that was not seen before has no difference to show, so it is learned as any page is.
        texts = [one for one in own if one.kind in _OF_A_NEW_PAGE and not (one.kind == "prose" and places)]
        places += [Place(one) for one in texts if not any(place.clue.check == one.check for place in places)]
    if not places and view:
        old = {notice for one in deed.journal.views[:1] for notice in one.notices}
        said = [one for later in deed.journal.views for one in later.notices if one not in old and not one.is_error]
        texts_said = filter(None, (phrase(deed.page, one.text.strip("×✕ ")) for one in said[-1:]))
        notice = [
            clue("notice", "Only this notice shows the outcome.", {"seen": {"text": text}})
            for text in texts_said
            if not deed.is_secret(text)
        ]
    else:
        notice = []
    # A row names its record wherever the list is shown, as after a search.
    is_anywhere = bool(places) and all(place.clue.kind in ("row", "once") for place in places)
    where = [] if is_anywhere or (deed.writes and not places) else _address_clues(deed)
    tried = [
        *where,
        *(place.clue for place in places),
        *(one for one in trouble_clues([deed.page]) if one.kind == "signs"),
    ]
    findings = (yield from _try(visit, deed, {"all": [one.check for one in tried]})).parts if tried else []
    kept = _first_of_each_slot(tried, findings)
    return _Proof(
        [*notice, *kept],
        [place for place in places if place.clue in kept] + [Place(one) for one in notice if not deed.writes],
    )


def _address_clues(deed: Deed) -> list[Clue]:
    url = deed.page.evidence.url.whole or ""
    if not url.startswith("http"):
        return []
    path, began = url_of(url, deed), query_of(deed.journal.views[0].url if deed.journal.views else "")
    asked = address(deed.page, url)[0].partition("?")[2].partition("#")[0]
    # A query that the action itself has set is its effect, as after a search. Any other depends on the route.
    query = f"?{asked}" if asked and not deed.writes and query_of(url) != began and "#" not in path else ""
    return [clue("url", "The page that shows it.", {"url": {"is": path + query, "rule": {"other_params": "ignore"}}})]


def _try(visit: Visit, deed: Deed, check: Written) -> Asking[Finding]:
    """How a check fares on the live page, with its parameters put in again."""
    contract = visit.contract([with_params(check, deed.params)])
    receipt: Receipt = yield Trial(contract, Options(timeout=1 if "after_reload" in check else 0, hold=0))
    return receipt.findings[0]


def _first_of_each_slot(clues: Sequence[Clue], findings: Sequence[Finding]) -> list[Clue]:
    chosen: dict[str, Clue] = {}
    for one, finding in zip(clues, findings, strict=False):
        if finding.verdict is VERIFIED and all(one.check != other.check for other in chosen.values()):
            chosen.setdefault(one.slot, one)
    return list(chosen.values())


def _holding(deed: Deed, visit: Visit, clues: Sequence[Clue]) -> list[Clue]:
    return _first_of_each_slot(clues, [visit.finding(with_params(one.check, deed.params)) for one in clues])


def _with_params(one: Clue, deed: Deed) -> Clue:
    return one._replace(check=with_params(one.check, deed.params))


def _is_checked(texts: Sequence[str], checked: str, proof: _Proof, params: Mapping[str, str]) -> bool:
    shown = {value for place in proof.places for value in place.values}
    return any(
        line in checked or line in shown or line in params.values() for text in texts for line in text.splitlines()
    )


def _doubts(deed: Deed, proof: _Proof, checked: str) -> list[str]:
    doubts = []
    if deed.writes and not proof.is_stored:
        what = "the tab as the action left it" if proof.places else "only the write"
        doubts.append(
            f"no fresh load was seen to show the effect, so the contract checks {what}, and not what was stored"
        )
    if unused := [name for name in deed.params if f"${{{name}}}" not in checked]:
        doubts.append(
            f"no check depends on {listing(map(quote, unused))}: neither the page nor the write has that value"
        )
    return doubts
