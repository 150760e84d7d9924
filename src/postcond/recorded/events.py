"""Event logs: JSON Lines, one JSON list, or the SQLite file that WebPageBench keeps.

A line that cannot be read leaves a gap. The other events still happened, but none of them is known to be the last.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from postcond._util.decoding import lines, opened, unpacked_on_disk, utf8_chunks, value_of
from postcond._util.errors import InputError
from postcond._util.text import listing, quote
from postcond.evidence import EventLog, SeenEvent, Signal

_NAMES = ("event_name", "event", "name", "type")
_PAYLOADS = ("event_data", "data", "payload", "properties")
_SAMPLE = 200
_NOT_WHOLE = "this log is not whole: "
_MAPPING = "say which field holds the name with --event-name, or under `events` in the task"


class EventFields(NamedTuple):
    """Where a row keeps its name and its fields. Dots lead into objects, and the payload "." is the row itself."""

    name: str | None = None
    payload: str | None = None


USUAL_FIELDS = EventFields()


def read_events(path: Path, fields: EventFields = USUAL_FIELDS) -> Signal[EventLog]:
    """The format is told by the content, not the name. A file with rows and no event among them is an InputError."""
    with opened(path) as file:
        chunks = utf8_chunks(file)
        first = next(chunks, b"")
        if first.startswith(b"SQLite format 3\0"):
            with unpacked_on_disk(path) as database:
                return events_of(_stored_rows(database), fields, path.name)
        if first.startswith((b"\x1f\x8b", b"PK\x03\x04", b"\x28\xb5\x2f\xfd")):
            raise InputError("this file is compressed, and only one layer of gzip is read; unpack it first")
        return events_of(_rows(lines(chain([first], chunks))), fields, path.name)


def events_of(rows: Iterable[object], fields: EventFields = USUAL_FIELDS, source: str = "the log") -> Signal[EventLog]:
    """Decoded rows as a log. An exception in place of a row says why that one could not be decoded."""
    rows = iter(rows)
    start = list(islice(rows, _SAMPLE))
    sample = [row for row in start if isinstance(row, dict)]
    name_at = fields.name or _name_field(sample)
    payload_at = fields.payload or _payload_field(sample, name_at)
    events: list[SeenEvent] = []
    names: dict[str, str] = {}
    fault = stated = None
    for number, row in enumerate(chain(start, rows), 1):
        name = _at(row, name_at)
        if isinstance(name, str) and isinstance(row, dict):
            data = row if payload_at == "." else _at(row, payload_at)
            events.append(SeenEvent(names.setdefault(name, name), data if isinstance(data, dict) else _unpacked(data)))
        elif isinstance(row, str) and row.startswith(_NOT_WHOLE):
            stated = row.removeprefix(_NOT_WHOLE)
        elif fault is None:
            fault = f"row {number} " + (f"is not whole JSON ({row})" if isinstance(row, Exception) else "")
            fault += "" if isinstance(row, Exception) else f"has no name under {quote(name_at)}"
    if fault and not events:
        raise InputError(f"this is not an event log: {fault}")
    return Signal(EventLog(events), stated or (fault and f"{source} is cut or damaged: {fault}"))


def as_lines(log: Signal[EventLog]) -> bytes:
    """JSON Lines that read back as no more than what was known, in any version of postcond.

    A gap becomes a last row that is no event, and fields that could not be read become `false`.
    """
    so_far, gap = log.read()
    events = so_far.events if so_far else []
    rows: list[object] = [{"name": one.name, "data": False if one.data is None else one.data} for one in events]
    return msgspec.json.Encoder().encode_lines([*rows, _NOT_WHOLE + gap] if gap else rows)


def _rows(written: Iterator[bytes]) -> Iterator[object]:
    written = (line for line in written if not line.isspace())
    start = list(islice(written, 2))
    opening = start[0].strip() if start else b""
    is_list = opening[:1] == b"[" and (len(start) == 1 or isinstance(_row(opening), Exception))
    if is_list or opening == b"{" or (len(start) == 1 and b'"events"' in opening):
        yield from _listed(b"".join(chain(start, written)))
    else:
        yield from map(_row, chain(start, written))


def _row(line: bytes | str) -> object:
    try:
        # Lines are UTF-8 by now, which spares `value_of` finding that out for each.
        return value_of(line if isinstance(line, str) else line.decode())
    except ValueError as error:
        return error


def _listed(content: bytes) -> list[object]:
    """The rows of a log that is one JSON document."""
    document = _row(content)
    if isinstance(document, Exception):
        raise InputError(f"this is not whole JSON: {document}")
    if isinstance(document, dict) and isinstance(document.get("events"), list) and not document.keys() & _NAMES:
        document = document["events"]
    return document if isinstance(document, list) else [document]


def _stored_rows(path: Path) -> list[object]:
    import sqlite3

    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            # A view could be a query that never ends.
            if not database.execute("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = 'events'").fetchone():
                raise InputError("this database has no table of events")
            stored = database.execute("SELECT event_name, event_data FROM events ORDER BY id")
            return [{"event_name": name, "event_data": data} for name, data in stored]
    except sqlite3.Error as error:
        raise InputError(f"this database cannot be read as an event log: {error}") from None


def _name_field(sample: Sequence[dict[str, Any]]) -> str:
    uses = {key: sum(isinstance(row.get(key), str) for row in sample) for key in _NAMES}
    commonest = [key for key in _NAMES if uses[key] == max(uses.values())]
    if sample and not uses[commonest[0]]:
        raise InputError(f"this log has the fields {listing(map(quote, sample[0]), 8)}; {_MAPPING}")
    if commonest == ["name", "type"] and _payload_field(sample, "name") == ".":
        raise InputError(f"an event here has both a 'name' and a 'type'; {_MAPPING}")
    return commonest[0]


def _payload_field(sample: Sequence[dict[str, Any]], name_at: str) -> str:
    def is_payload(key: str, value: object) -> bool:
        return isinstance(value, dict) or (isinstance(value, str) and (key == "event_data" or value[:1] == "{"))

    found = (key for key in _PAYLOADS if any(is_payload(key, row.get(key)) for row in sample))
    # Where the first events have no fields at all, later ones may yet have a payload.
    return next(found, "." if any(row.keys() - {name_at, *_PAYLOADS} for row in sample) else "*")


def _at(row: object, path: str) -> object:
    if not isinstance(row, dict):
        return None
    if path in row:
        return row[path]
    if path == "*":
        return next((row[key] for key in _PAYLOADS if key in row), row)
    first, dot, rest = path.partition(".")
    return _at(row.get(first), rest) if dot else None


def _unpacked(data: object) -> dict[str, Any] | None:
    """Fields that came as JSON text, which WebPageBench's database encodes twice."""
    for _ in range(2):
        if isinstance(data, str):
            data = _row(data) if data else None
    return {} if data is None else data if isinstance(data, dict) else None
