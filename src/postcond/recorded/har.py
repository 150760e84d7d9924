"""HAR 1.2, from any exporter.

The file is mapped, not read, and a body is decoded only if a check could ask about it. That keeps a large file cheap.
"""

import mmap
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import msgspec
from msgspec import Raw

from postcond._util.decoding import Encoded, is_plain_utf8, opened, typed_reader, utf8_chunks
from postcond._util.errors import InputError
from postcond.evidence import Network, Signal
from postcond.recorded.attachments import Archive, Attachments, in_folder
from postcond.recorded.entries import Entry
from postcond.recorded.network import KeptParts, network_of

_DECODED_AT_ONCE = 16 << 20


def _reader(entry: type) -> Callable[[Encoded], Any]:
    log = msgspec.defstruct("Log", [("entries", list[entry])])  # type: ignore[valid-type]
    return typed_reader(msgspec.defstruct("Har", [("log", log)]), lax=True)


_read_whole, _read_in_pieces, _read_entry = _reader(Entry), _reader(Raw), typed_reader(Entry, lax=True)


def read_har(path: Path, kept: KeptParts, beside: Attachments | None = None) -> Signal[Network]:
    """A HAR file, or a zip that holds one. A damaged entry leaves a gap, and JSON that is cut is an InputError.

    `beside` gives the bodies that lie in files of their own. Without it, any file in the HAR's folder may be one.
    """
    with opened(path, on_disk=True) as file:
        if file.read(4) != b"PK\x03\x04":
            file.seek(0)
            size = os.fstat(file.fileno()).st_size
            return network_of(_entries(file, size), kept, beside or in_folder(path.parent), path.name)
        with Archive(file) as archive:
            names = archive.named(".har")
            if len(names) != 1:
                raise InputError(f"this archive holds {len(names)} HAR files, and one was expected")
            with archive.open(names[0]) as member:
                return network_of(_entries(member, None), kept, archive.attachment, path.name)


def _entries(file: IO[bytes], size: int | None) -> Iterator[Entry | str]:
    """Each entry, or what is wrong with it."""
    is_plain = is_plain_utf8(file.read(4))
    file.seek(0)
    if size is None or not is_plain:
        # Only a file on disk, in UTF-8, can be mapped.
        with tempfile.TemporaryFile() as plain:
            plain.writelines(utf8_chunks(file))
            size = plain.tell()
            plain.seek(0)
            yield from _entries(plain, size)
        return
    content = file.read() if size < _DECODED_AT_ONCE else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        if isinstance(content, bytes):
            try:
                yield from _read_whole(content).log.entries
                return
            except (msgspec.ValidationError, UnicodeError):
                pass  # find out below which entries are damaged
        pieces = _read_in_pieces(content).log.entries
    except msgspec.ValidationError as error:
        raise InputError(f"this is not a HAR file: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not whole JSON: {error}") from None
    for number, piece in enumerate(pieces, 1):
        # Give back the pages that were read, so that memory does not grow with the file.
        if isinstance(content, mmap.mmap) and number % 256 == 1 and hasattr(mmap, "MADV_DONTNEED"):
            content.madvise(mmap.MADV_DONTNEED)
        try:
            yield _read_entry(piece)
        except ValueError as error:
            yield f"entry {number} cannot be read ({error})"
