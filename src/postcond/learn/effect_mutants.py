"""Wrong outcomes made from the evidence of a right one: the page looks as it should, and the effect is not there."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from postcond.checks.base import Scope
from postcond.evidence import Evidence, Found, Reply, SeenValue, Signal, SuppliedValue
from postcond.learn.layout import Page
from postcond.matching.urls import parse, query_of

_OLD = ["the old value"]


def effect_mutants(good: Evidence) -> Iterator[tuple[str, Evidence]]:
    """Those that this evidence gives ground for. It should have its look before the action."""
    before, writes = good.before, Scope(good).writes.accepted
    good = replace(good, before=None, sealed={}, asked_by=None)
    has_values = any(write.sent.body and write.sent.body.value for write in writes)
    if has_values or any(map(_is_typed, _answers(good))):
        yield "typed but not saved", _not_saved(good, before if writes else None)
    if has_values:
        yield "old value kept", _with_old_values(good, before)
    # An id that the write has made cannot be known beforehand.
    urls = [write.sent.url for write in writes] + [((before or good) if writes else good).url.whole or ""]
    if ids := {part for url in urls for part in _parts_of(url) if re.fullmatch(r"(?!v\d)[\w-]*\d[\w-]*", part)}:
        yield "another record", _of_another_record(good, ids)


def without_server_side(good: Evidence) -> Evidence:
    """Nothing that is read from the server shows the effect."""
    replies = {url: reply.map(lambda one: Reply(one.url, 404)) for url, reply in good.replies.items()}
    return replace(good, replies=replies, supplied={name: Signal(SuppliedValue()) for name in good.supplied})


def _answers(evidence: Evidence) -> list[Found]:
    return [found for signal in evidence.found.values() if (found := signal.so_far)]


def _is_typed(found: Found) -> bool:
    values = [*(one.value for one in found.fields), *(cell for one in found.tables for row in one.rows for cell in row)]
    return any(value.is_typed for value in values) or any(one.values or one.checked for one in found.elements)


def _not_saved(good: Evidence, before: Evidence | None) -> Evidence:
    """The page as it was, with the new values in its form controls."""
    page = before or good
    found = dict(page.found)
    for key, signal in good.found.items():
        now, then = signal.so_far or Found(), (page.found.get(key) or signal).so_far or Found()
        if _is_typed(now) or _is_typed(then):
            found[key] = signal.map(lambda one: _with_values(one, lambda value: replace(value, is_typed=True)))
    network = good.network.map(
        lambda one: replace(one, requests=[r for r in one.requests if not r.writes], messages=[])
    )
    of_the_page = {name: getattr(page, name) for name in ("url", "title", "document", "survey", "signs")}
    moments = good.moments.map(lambda all_: [moment for moment in all_ if moment.is_before])
    return replace(without_server_side(good), found=found, network=network, moments=moments, reloads=[], **of_the_page)


def _with_values(found: Found, change: Callable[[SeenValue], SeenValue]) -> Found:
    """Of a row, only the last cell: the first ones pick it out."""
    tables = [replace(one, rows=[[*row[:-1], *map(change, row[-1:])] for row in one.rows]) for one in found.tables]
    fields = [replace(one, value=change(one.value)) for one in found.fields]
    mentions = [replace(one, value=change(one.value)) for one in found.mentions]
    return replace(found, tables=tables, fields=fields, mentions=mentions)


def _with_old_values(good: Evidence, before: Evidence | None) -> Evidence:
    """The write is accepted, and the address, the heading and the notice are as ever."""
    page = Page(good)
    frame = " ".join([page.notice, *(one.name for one in page.with_role("heading"))])

    def as_before(key: str, signal: Signal[Found], earlier: Evidence | None) -> Signal[Found]:
        found = signal.so_far or Found()
        if found.tables or found.fields or found.mentions:
            return signal.map(lambda one: _with_values(one, lambda value: replace(value, texts=_OLD, parts=[])))
        texts = [one.text for one in found.passages] + [one.name for one in found.elements]
        texts += [passage.text for one in found.elements for passage in one.passages]
        is_of_the_frame = found.count is not None or (any(texts) and all(text in frame for text in texts))
        return signal if is_of_the_frame or earlier is None else earlier.found.get(key, signal)

    def old(look: Evidence, earlier: Evidence | None) -> Evidence:
        return replace(look, found={key: as_before(key, signal, earlier) for key, signal in look.found.items()})

    loaded = {one.loaded_from: one for one in before.reloads} if before else {}
    reloads = [old(one, loaded.get(one.loaded_from, before)) for one in good.reloads]
    return replace(old(without_server_side(good), before), reloads=reloads)


def _parts_of(url: str) -> list[str]:
    parts = parse(url)
    return [*parts.path.split("/"), *parts.fragment.split("/"), *map(str, query_of(url).values())] if parts else []


def _of_another_record(good: Evidence, ids: set[str]) -> Evidence:
    """Each id has one more digit, wherever it stands, and no row is the one that was asked for."""
    pattern = re.compile(rf"(?<![\w.:])(?:{'|'.join(map(re.escape, ids))})(?![\w.:])")

    def renamed(value: Any) -> Any:
        if isinstance(value, Signal):
            return value.map(renamed)
        if isinstance(value, msgspec.Struct):
            changes = {name: renamed(getattr(value, name)) for name in value.__struct_fields__}
            return replace(value, **changes | ({"tables": [], "mentions": []} if isinstance(value, Found) else {}))
        if isinstance(value, dict):
            return {key: renamed(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(renamed, value))
        return pattern.sub(r"\g<0>7", value) if type(value) is str else value

    mutant: Evidence = renamed(without_server_side(good))
    return mutant
