"""Playwright's `trace.zip`: its requests, and the address at which it ended."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from postcond._util.decoding import lines, opened, typed_reader, utf8_chunks
from postcond._util.errors import InputError
from postcond.evidence import Document, Evidence, Signal, absent
from postcond.evidence.network import REDIRECTS
from postcond.recorded.attachments import Archive
from postcond.recorded.entries import Entry
from postcond.recorded.network import KeptParts, network_of
from postcond.recorded.trace_actions import actions_in

_LONGEST_OPENING = 1 << 20
_NO_SNAPSHOTS = "the trace was recorded without snapshots=True, so it has neither requests nor addresses"


class _Snapshot(Struct):
    frameUrl: str = ""
    frameId: str = ""
    isMainFrame: bool = False
    timestamp: float = 0


class _Opening(Struct):
    monotonicTime: float | None = None
    origin: str = ""


class _Step(Struct):
    snapshot: _Snapshot | None = None


class _Resource(Struct):
    snapshot: Entry


_read_opening, _read_step = typed_reader(_Opening), typed_reader(_Step)
_read_resource = typed_reader(_Resource, lax=True)


def read_trace(path: Path, kept: KeptParts) -> Evidence:
    """The requests of this chunk of the trace, and its last address. The DOM of its snapshots is not read."""
    evidence = _read_requests(path, kept)
    if not kept.actions:
        return evidence
    with opened(path) as file, Archive(file) as archive:
        journal, passwords = actions_in(_rows(archive, ".trace"))
    return replace(evidence, journal=journal, passwords=passwords)


def _read_requests(path: Path, kept: KeptParts) -> Evidence:
    with opened(path) as file, Archive(file) as archive:
        if not archive.named(".trace"):
            raise InputError("this archive is not a Playwright trace: it has no .trace file")
        last, is_whole = _last_snapshot(archive)
        began = _beginning(archive)
        if last is None:
            # A chunk in which nothing was done has no snapshot either, but has the requests of the chunks before it.
            nothing = absent(_NO_SNAPSHOTS)
            was_recording = next(_entries(archive), None) is not None
            network = (
                network_of(_entries(archive), kept, archive.attachment, path.name, began) if was_recording else nothing
            )
            return Evidence("trace", nothing, document=nothing, network=network)
        loads: list[Entry] = []

        def entries() -> Iterator[Entry | str]:
            for entry in _entries(archive):
                if isinstance(entry, Entry) and entry.frame == last.frameId and _is_document(entry):
                    loads.append(entry)
                yield entry

        network = network_of(entries(), kept, archive.attachment, path.name, began)
    if not is_whole or (network.gap and network.so_far and network.so_far.requests):
        nothing = absent(f"{path.name} is damaged")
        return Evidence("trace", nothing, document=nothing, network=network)
    load = max(loads, key=lambda entry: entry.clock or 0, default=None)
    if load is None or load.response is None:
        return Evidence("trace", Signal(last.frameUrl), network=network)
    # A snapshot is taken only around an action, and a page may move on by itself after the last one.
    url = load.request.url if (load.clock or 0) > last.timestamp else last.frameUrl
    document = Document(load.request.url, load.response.status)
    if url.startswith("chrome-error:"):
        document = Document(url, error="no code recorded")
    return Evidence("trace", Signal(url), document=Signal(document), network=network)


def _is_document(entry: Entry) -> bool:
    is_page = entry.type == "document" or (entry.type is None and b'"navigate"' in bytes(entry.request.headers))
    return is_page and entry.response is not None and (entry.response.status or 0) not in (-1, 0, 204, *REDIRECTS)


def _rows(archive: Archive, ending: str) -> Iterator[bytes]:
    for name in archive.named(ending):
        with archive.open(name) as member:
            yield from (line for line in lines(utf8_chunks(member)) if not line.isspace())


def _beginning(archive: Archive) -> float | None:
    """When this chunk of the trace began, by the clock of its requests. It holds those of earlier chunks too."""
    times = []
    for name in archive.named(".trace"):
        with archive.open(name) as member, suppress(ValueError):
            opening = _read_opening(member.readline(_LONGEST_OPENING))
            times += [opening.monotonicTime] if opening.monotonicTime and opening.origin != "testRunner" else []
    return min(times, default=None)


def _last_snapshot(archive: Archive) -> tuple[_Snapshot | None, bool]:
    last, is_whole = None, True
    for line in _rows(archive, ".trace"):
        try:
            snapshot = _read_step(line).snapshot if b'"frame-snapshot"' in line[:40] else None
        except (ValueError, RecursionError):
            snapshot, is_whole = None, False
        is_whole &= line.rstrip().endswith(b"}")
        if snapshot and snapshot.isMainFrame and (last is None or snapshot.timestamp >= last.timestamp):
            last = snapshot
    return last, is_whole


def _entries(archive: Archive) -> Iterator[Entry | str]:
    for number, line in enumerate(_rows(archive, ".network"), 1):
        try:
            yield _read_resource(line).snapshot
        except (ValueError, RecursionError) as error:
            yield f"request {number} cannot be read ({error})"
