"""The event store: one SQLite file. An event is acknowledged only once it is committed."""

import hashlib
import hmac
import secrets
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from postcond._util.errors import InputError

VERSION = 1
_APPLICATION = 0x70637664
_SCHEMA = """
    CREATE TABLE settings (admin_token TEXT NOT NULL);
    CREATE TABLE runs (run TEXT PRIMARY KEY, write_hash TEXT NOT NULL, read_hash TEXT NOT NULL);
    CREATE TABLE run_events (
        place INTEGER PRIMARY KEY, run TEXT NOT NULL, id TEXT NOT NULL, line BLOB NOT NULL, UNIQUE (run, id)
    );
"""


class Conflict(Exception):
    """An id is taken."""


class StoredEvent(NamedTuple):
    """An event's id, and the line of JSON that it is read back as."""

    id: str
    line: bytes


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class EventStore:
    """Runs and their events. Of a run's tokens only hashes are kept."""

    def __init__(self, path: Path, admin_token: str | None = None) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
            self._database = database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            application, version = (
                database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
            )
            if application != _APPLICATION and database.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise InputError(f"{path}: this database is not an event store")
            if version > VERSION:
                reads = f"this postcond reads up to {VERSION}; upgrade postcond"
                raise InputError(f"{path}: this event store has format {version}, and {reads}")
            # In this mode a commit is a write to the log, which outlives the process though not a power cut.
            database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            if not version:
                stamp = f"PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {VERSION}"
                database.executescript(
                    f"BEGIN; {_SCHEMA} INSERT INTO settings VALUES ('{secrets.token_hex(24)}'); {stamp}; COMMIT"
                )
            self.admin_token: str = admin_token or database.execute("SELECT admin_token FROM settings").fetchone()[0]
        except sqlite3.Error as error:
            raise InputError(f"{path}: this cannot be opened as an event store: {error}") from None

    def close(self) -> None:
        """Close the database."""
        self._database.close()

    def is_admin(self, token: str) -> bool:
        """Whether this token may make runs."""
        return hmac.compare_digest(_hash(token), _hash(self.admin_token))

    def new_run(self, run: str | None) -> dict[str, str]:
        """Make a run, with a random name if none is given. This is the only time that its tokens are told."""
        made = {
            "run": run or secrets.token_hex(8),
            "write_token": secrets.token_hex(24),
            "read_token": secrets.token_hex(24),
        }
        try:
            row = made["run"], _hash(made["write_token"]), _hash(made["read_token"])
            self._database.execute("INSERT INTO runs VALUES (?, ?, ?)", row)
        except sqlite3.IntegrityError:
            raise Conflict("there is a run of this name already") from None
        return made

    def allows(self, run: str, token: str, *, to_write: bool) -> bool:
        """Whether this is the run's write token, or its read token."""
        hashes = self._database.execute("SELECT read_hash, write_hash FROM runs WHERE run = ?", [run]).fetchone()
        return hashes is not None and hmac.compare_digest(hashes[to_write], _hash(token))

    def add(self, run: str, events: Sequence[StoredEvent]) -> int:
        """All of them or none. Returns how many were new."""
        database, new = self._database, 0
        database.execute("BEGIN IMMEDIATE")
        with database:
            for event in events:
                if database.execute("INSERT OR IGNORE INTO run_events VALUES (NULL, ?, ?, ?)", (run, *event)).rowcount:
                    new += 1
                elif not database.execute(
                    "SELECT 1 FROM run_events WHERE run = ? AND id = ? AND line = ?", (run, *event)
                ).fetchone():
                    raise Conflict(f"the id {event.id!r} is taken by a different event")
        return new

    def lines(self, run: str) -> Iterator[bytes]:
        """In the order in which they arrived."""
        return (
            line
            for (line,) in self._database.execute("SELECT line FROM run_events WHERE run = ? ORDER BY place", [run])
        )
