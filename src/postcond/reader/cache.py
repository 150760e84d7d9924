"""Readings on disk, a file for each, so that any number of processes can share a folder.

A file is named by the hash of the reader's name, the message and the prompt, and holds only the reading. Our
instructions to the model are no part of the name: a later release finds the same readings.
"""

import hashlib
import logging
import os
from pathlib import Path

import msgspec

from postcond._util.decoding import value_of
from postcond._util.errors import InputError
from postcond._util.files import write_atomically
from postcond._util.text import to_json
from postcond.evidence.reading import MessageReading
from postcond.reader.protocol import NoReading, reading_from

VERSION = 1
FOLDER = "POSTCOND_READER_CACHE"

_log = logging.getLogger("postcond")


class ReadingCache:
    """The readings of one reader."""

    def __init__(self, folder: str | os.PathLike[str] | None, reader: str) -> None:
        self._folder, self._reader = Path(folder or os.environ.get(FOLDER) or _usual_folder()).absolute(), reader
        self._has_warned = False
        if self._folder.exists() and not self._folder.is_dir():
            raise InputError(f"{self._folder}: the reader's cache is a folder, and this is not one")

    def get(self, message: str, prompt: str | None) -> MessageReading | None:
        """None if there is none, or if it is damaged. Raises InputError for one that a later postcond wrote."""
        path = self._path(message, prompt)
        try:
            stored = value_of(path.read_bytes()) if path.is_file() else None
        except (OSError, ValueError):
            return None
        if not isinstance(stored, dict) or not isinstance(version := stored.get("postcond"), int):
            return None
        if version > VERSION:
            cause = f"this reading has format {version}, and this postcond reads up to {VERSION}; upgrade postcond"
            raise InputError(f"{path}: {cause}")
        try:
            return reading_from(stored, message, self._reader)
        except NoReading:
            return None

    def keep(self, message: str, prompt: str | None, reading: MessageReading) -> MessageReading:
        """Store it, unless another process was first. Returns the one that later gradings will find."""
        if earlier := self.get(message, prompt):
            return earlier
        try:
            document = {"postcond": VERSION, **msgspec.to_builtins(reading)}
            write_atomically(self._path(message, prompt), f"{to_json(document)}\n".encode())
        except OSError as error:
            if not self._has_warned:
                _log.warning("postcond: readings cannot be cached in %s: %s", self._folder, error.strerror)
            self._has_warned = True
        return reading

    def _path(self, message: str, prompt: str | None) -> Path:
        name = hashlib.sha256(msgspec.json.encode([self._reader, message, prompt])).hexdigest()
        return self._folder / name[:2] / f"{name[2:]}.json"


def _usual_folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
    return Path(home) / "postcond" / "readings"
