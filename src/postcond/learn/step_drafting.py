"""From one action to a draft: the write that did it, and the place where its effect shows."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from postcond._util.text import listing, quote
from postcond.checks.base import Cause
from postcond.checks.contradictions import Assignment
from postcond.checks.contradictions.of_writes import last_attempt_failed
from postcond.contract import Contract, load
from postcond.contract.params import literal
from postcond.effects.condensing import may_stand
from postcond.evidence import Evidence
from postcond.learn import proofs, refusing
from postcond.learn.clue import Clue
from postcond.learn.deed import Deed
from postcond.learn.draft import drafted
from postcond.learn.drafting import SURVEY, Learning
from postcond.learn.generalising import with_params
from postcond.learn.proofs import Proof
from postcond.learn.refusing import LearnError
from postcond.learn.visit import Visit
from postcond.learn.write_clues import Proved, by_any_route, download_clues, url_of, write_clues
from postcond.receipt import Receipt


def lesson_contract(params: Mapping[str, str]) -> Contract:
    """What the action is watched with."""
    told = {"values": [literal(value) for value in params.values()]} if params else {}
    return load({**SURVEY.document, "expect": [*SURVEY.document["expect"], {"uncontradicted": told}]})


def from_step(receipt: Receipt, unmasked: Evidence, params: Mapping[str, str]) -> Learning:
    """`receipt` is that of the `lesson_contract`, and `unmasked` what it was issued from."""
    evidence = replace(receipt.evidence.as_evidence(), sealed={}, asked_by=None)
    deed = Deed(evidence, unmasked, receipt.secrets, params)
    for failure in last_attempt_failed(deed.story, Assignment()):
        raise LearnError(Cause.SERVER_ERROR, f"a write of the action failed: {deed.secrets.mask(failure.observed)}")
    visit = Visit("the page", deed.page, params=dict(params), evidence=unmasked)
    proof = (yield from proofs.on_a_fresh_load(deed, visit)) if deed.writes else None
    if proof is None:
        refusing.refuse_unfit(evidence)
        proof = yield from proofs.on_the_tab(deed, visit)
    sent = _sent_clues(deed, visit, proof)
    if not sent and not proof.places:
        raise LearnError(Cause.ALREADY_HELD, "the action sent no write and changed nothing that would last")
    if not proof.is_stored and any(one.check.get("request", {}).get("last") for one in sent):
        proof = proofs.or_left_since(proof)
    clues = [one._replace(check=with_params(one.check, params)) for one in (*sent, *proof.clues)]
    defaults = {name: literal(value) for name, value in params.items()}
    head = {"site": visit.site, "params": defaults, "ignore_requests": _failing_anyway(deed)}
    warnings = [f"this may not have been done right: {one.observed}" for one in receipt.findings[1].parts]
    return drafted(head, clues, [*warnings, *_doubts(deed, proof, clues)], list(_left_out(deed, proof, clues)))


def _sent_clues(deed: Deed, visit: Visit, proof: Proof) -> list[Clue]:
    """The tab may show what the server never stored, so only a fresh load frees a write from vouching for a value."""
    places = proof.places if proof.is_stored else []
    exact = {value for place in places if place.is_exact for value in place.values}
    is_proved = bool(places) and (not deed.values or any(place.is_exact for place in places))
    shown = Proved(exact, is_proved, is_counted=any(place.counts for place in proof.places))
    clues = [*write_clues(deed, shown), *download_clues(deed)]
    held = proofs.first_of_each_slot(clues, [visit.finding(with_params(one.check, deed.params)) for one in clues])
    return [each for one in held for each in by_any_route(one)] if is_proved else held


def _failing_anyway(deed: Deed) -> list[str]:
    """Where the page's own reports fail even on a run that is right."""
    failing = [write for write in deed.story.all_writes.to("site") if write.hops and not may_stand(write)]
    needed = {url_of(write.sent.url, deed) for write in deed.writes if write.hops}
    return sorted({url_of(write.sent.url, deed) for write in failing} - needed)


def _left_out(deed: Deed, proof: Proof, clues: Sequence[Clue]) -> Iterator[str]:
    checked = str([one.check for one in clues])
    shown = {*deed.params.values(), *(value for place in proof.places for value in place.values)}
    for entry in deed.entries:
        if not any(line in checked or line in shown for text in entry.texts for line in text.splitlines()):
            yield f"{entry.label}: {entry.text}"
    yield from (one for one in deed.left_out if one.rpartition(": ")[2] not in checked)


def _doubts(deed: Deed, proof: Proof, clues: Sequence[Clue]) -> Iterator[str]:
    if deed.writes and not proof.is_stored:
        what = "the write and the tab" if proof.places else "only the write"
        yield f"no fresh load was seen to show the effect, so the contract checks {what}, and not what was stored"
    checked = str([one.check for one in clues])
    if unused := [name for name in deed.params if f"${{{name}}}" not in checked]:
        yield f"no check depends on {listing(map(quote, unused))}: neither the page nor the write has that value"
