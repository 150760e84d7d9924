"""From one action to a draft: the write that did it, and the place where its effect shows."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from postcond._util.text import listing, quote
from postcond.checks.base import Cause
from postcond.checks.contradictions import Assignment
from postcond.checks.contradictions.of_writes import last_attempt_failed
from postcond.contract import Contract, load
from postcond.contract.params import literal
from postcond.effects.carrying import is_sent_as
from postcond.effects.fates import may_be_accepted
from postcond.evidence import Evidence
from postcond.learn import proofs, refusing
from postcond.learn.action import Action
from postcond.learn.addresses import url_of
from postcond.learn.clue import Clue, texts_in
from postcond.learn.download_clues import download_clues
from postcond.learn.draft import drafted
from postcond.learn.drafting import SURVEY, Learning
from postcond.learn.generalising import with_params
from postcond.learn.proofs import Proof
from postcond.learn.refusing import LearnError
from postcond.learn.visit import Visit
from postcond.learn.write_clues import WhatThePageProves, write_clues
from postcond.receipt import Receipt


def lesson_contract(params: Mapping[str, str]) -> Contract:
    """What the action is watched with."""
    told = {"values": [literal(value) for value in params.values()]} if params else {}
    return load({**SURVEY.document, "expect": [*SURVEY.document["expect"], {"uncontradicted": told}]})


def from_step(receipt: Receipt, unmasked: Evidence, params: Mapping[str, str]) -> Learning:
    """`receipt` is that of the `lesson_contract`, and `unmasked` what it was issued from."""
    evidence = replace(receipt.evidence.as_evidence(), sealed={}, asked_by=None)
    action = Action(evidence, unmasked, receipt.secrets, params)
    for failure in last_attempt_failed(action.timeline, Assignment()):
        raise LearnError(Cause.SERVER_ERROR, f"a write of the action failed: {action.secrets.mask(failure.observed)}")
    visit = Visit("the page", action.page, params=dict(params), evidence=unmasked)
    proof = (yield from proofs.on_a_fresh_load(action, visit)) if action.writes else None
    if proof is None:
        refusing.refuse_unfit(evidence)
        proof = yield from proofs.on_the_tab(action, visit)
    sent = _sent_clues(action, visit, proof)
    if not sent and not proof.places:
        raise LearnError(Cause.ALREADY_HELD, "the action sent no write and changed nothing that would last")
    if not proof.is_stored and any(one.check.get("request", {}).get("last") for one in sent):
        proof = proofs.allow_leaving_the_record(proof)
    clues = [one._replace(check=with_params(one.check, params)) for one in (*sent, *proof.clues)]
    defaults = {name: literal(value) for name, value in params.items() if not action.is_secret(value, name)}
    head: dict[str, object] = {"site": visit.site, "params": defaults, "ignore_requests": _failing_anyway(action)}
    if proof.is_stored and any(map(action.timeline.is_removal, action.writes)):
        # A run may end at the address of what it has removed, which is rightly not found.
        head["guards"] = {"status": False}
    contradictions = [part for one in receipt.findings for part in one.parts if part.kind == "contradiction"]
    warnings = [f"this may not have been done right: {one.observed}" for one in contradictions]
    return drafted(head, clues, [*warnings, *_doubts(action, proof, clues)], list(_left_out(action, proof, clues)))


def _sent_clues(action: Action, visit: Visit, proof: Proof) -> list[Clue]:
    """The tab may show what the server never stored, so only a fresh load frees a write from vouching for a value."""
    places = proof.places if proof.is_stored else []
    exact = {value for place in places if place.is_exact for value in place.values}
    # Of several writes, the page may show only an early one, as the review before an order does.
    is_proved = len(action.writes) == 1 and any(
        place.is_exact or (place.clue.kind == "gone" and place.counts) for place in places
    )
    shown = WhatThePageProves(exact, is_proved, is_counted=any(place.counts for place in proof.places))
    clues = [*write_clues(action, shown), *download_clues(action)]
    return proofs.first_of_each_slot(clues, [visit.finding(with_params(one.check, action.params)) for one in clues])


def _failing_anyway(action: Action) -> list[str]:
    """Where the page's own reports fail even on a run that is right."""
    failing = [write for write in action.timeline.all_writes.to("site") if write.hops and not may_be_accepted(write)]
    needed = {url_of(write.sent.url, action) for write in action.writes if write.hops}
    return sorted({url_of(write.sent.url, action) for write in failing} - needed)


def _left_out(action: Action, proof: Proof, clues: Sequence[Clue]) -> Iterator[str]:
    checked = [*texts_in(clues), *action.params.values(), *(value for place in proof.places for value in place.values)]
    for entry in action.entries:
        if not any(is_sent_as(one, line) for one in checked for text in entry.texts for line in text.splitlines()):
            yield f"{entry.label}: {entry.text}"
    yield from (one for one in action.left_out if one.rpartition(": ")[2] not in checked)


def _doubts(action: Action, proof: Proof, clues: Sequence[Clue]) -> Iterator[str]:
    if action.writes and not proof.is_stored:
        what = "the write and the tab" if proof.places else "only the write"
        yield f"no fresh load was seen to show the effect, so the contract checks {what}, and not what was stored"
    if unused := [name for name in action.params if not any(f"${{{name}}}" in text for text in texts_in(clues))]:
        yield f"no check depends on {listing(map(quote, unused))}: it is secret, or no page or write has its value"
