"""Playwright's `trace.zip`: its requests, what the driver did, and the address at which it ended.

Its pages take a browser, so `offline` rebuilds those.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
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
from postcond.recorded.snapshots import Snapshot, TraceLog
from postcond.recorded.trace_actions import actions_in, interventions_in

_NO_SNAPSHOTS = "the trace was recorded without snapshots=True, so it has no requests, addresses or pages"


class _Resource(Struct):
    snapshot: Entry


_read_resource = typed_reader(_Resource, lax=True)


class Trace:
    """An open trace. Of a recording in chunks it is one chunk."""

    def __init__(self, archive: Archive, name: str) -> None:
        if not archive.named(".trace"):
            raise InputError("this archive is not a Playwright trace: it has no .trace file")
        self.attachment = archive.attachment
        self.log = TraceLog(_lines(archive, ".trace"))
        self._entries = list(_entries(archive))
        self._name = name

    @cached_property
    def entries(self) -> list[Entry]:
        """Its requests, and those of earlier chunks, in the order in which they began."""
        return sorted((one for one in self._entries if isinstance(one, Entry)), key=lambda one: one.clock or 0)

    def loads_of(self, snapshot: Snapshot) -> list[Entry]:
        """The requests that gave its frame a document, before it and after."""
        return [entry for entry in self.entries if entry.frame == snapshot.frameId and _is_document(entry)]

    def document_of(self, snapshot: Snapshot) -> float:
        """When its document was asked for, which tells it from the others of its tab."""
        times = (entry.clock or 0 for entry in self.loads_of(snapshot))
        return max((time for time in times if time <= snapshot.timestamp), default=0)

    def evidence(self, kept: KeptParts) -> Evidence:
        """All but its pages."""
        evidence = self._with_address(kept)
        gap = None if self.log.main_snapshots and not evidence.url.is_absent else evidence.url.gap
        entries = [one for one in self.entries if (one.clock or 0) >= (self.log.began or 0)]
        found, unknown = interventions_in(self.log, entries).read()
        evidence = replace(evidence, interventions=Signal(found, gap or unknown))
        journal, passwords = actions_in(self.log)
        return replace(evidence, passwords=passwords, **{"journal": journal} if kept.actions else {})

    def _with_address(self, kept: KeptParts) -> Evidence:
        network = network_of(self._entries, kept, self.attachment, self._name, self.log.began)
        if not self.log.main_snapshots:
            # A chunk in which nothing was done has no snapshot either, but has the requests of the chunks before it.
            nothing = absent(_NO_SNAPSHOTS)
            return Evidence("trace", nothing, document=nothing, network=network if self._entries else nothing)
        if not self.log.is_whole or len(self.entries) < len(self._entries):
            nothing = absent(f"{self._name} is damaged")
            return Evidence("trace", nothing, document=nothing, network=network)
        last = self.log.main_snapshots[-1]
        load = next(reversed(self.loads_of(last)), None)
        if load is None or load.response is None:
            return Evidence("trace", Signal(last.frameUrl), network=network)
        # A snapshot is taken only around an action, and a page may move on by itself after the last one.
        url = load.request.url if (load.clock or 0) > last.timestamp else last.frameUrl
        document = Document(load.request.url, load.response.status)
        if url.startswith("chrome-error:"):
            document = Document(url, error="no code recorded")
        return Evidence("trace", Signal(url), document=Signal(document), network=network)


@contextmanager
def open_trace(path: Path) -> Iterator[Trace]:
    """Raises InputError for a file that is no trace, is cut or unpacks to too much."""
    with opened(path, on_disk=True) as file, Archive(file) as archive:
        yield Trace(archive, path.name)


def _is_document(entry: Entry) -> bool:
    is_page = entry.type == "document" or (entry.type is None and b'"navigate"' in bytes(entry.request.headers))
    return is_page and entry.response is not None and (entry.response.status or 0) not in (-1, 0, 204, *REDIRECTS)


def _lines(archive: Archive, ending: str) -> Iterator[bytes]:
    for name in archive.named(ending):
        with archive.open(name) as member:
            yield from (line for line in lines(utf8_chunks(member)) if not line.isspace())


def _entries(archive: Archive) -> Iterator[Entry | str]:
    for number, line in enumerate(_lines(archive, ".network"), 1):
        try:
            yield _read_resource(line).snapshot
        except (ValueError, RecursionError) as error:
            yield f"request {number} cannot be read ({error})"
