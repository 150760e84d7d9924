"""HAR 1.2, from any exporter.

The file is mapped, not read, and a body is decoded only if a check could ask about it. That keeps a large file cheap.
"""

import mmap
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import msgspec
from msgspec import Raw

from postcond._util.decoding import is_plain_utf8, opened, utf8_chunks, value_of
from postcond._util.errors import InputError
from postcond.evidence import Network, Signal
from postcond.recorded.attachments import Archive, in_folder
from postcond.recorded.entries import Entry
from postcond.recorded.network import KeptParts, network_of

_DECODED_AT_ONCE = 16 << 20


def _decoder(entry: type) -> "msgspec.json.Decoder[Any]":
    log = msgspec.defstruct("Log", [("entries", list[entry])])  # type: ignore[valid-type]
    return msgspec.json.Decoder(msgspec.defstruct("Har", [("log", log)]), strict=False)


_WHOLE, _IN_PIECES, _ENTRY = _decoder(Entry), _decoder(Raw), msgspec.json.Decoder(Entry, strict=False)


def read_har(path: Path, kept: KeptParts) -> Signal[Network]:
    with opened(path) as file:
        if file.read(4) != b"PK\x03\x04":
            file.seek(0)
            return network_of(_entries(file, path.stat().st_size), kept, in_folder(path.parent), path.name)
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
                yield from _WHOLE.decode(content).log.entries
                return
            except (msgspec.ValidationError, UnicodeError):
                pass  # find out below which entries are damaged
            except msgspec.DecodeError:
                # The typed decoder takes strict JSON only, with no NaN and no half of a surrogate pair.
                content = msgspec.json.encode(value_of(content, any_depth=True))
        pieces = _IN_PIECES.decode(content).log.entries
    except msgspec.ValidationError as error:
        raise InputError(f"this is not a HAR file: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not whole JSON: {error}") from None
    for number, piece in enumerate(pieces, 1):
        # Give back the pages that were read, so that memory does not grow with the file.
        if isinstance(content, mmap.mmap) and number % 256 == 1 and hasattr(mmap, "MADV_DONTNEED"):
            content.madvise(mmap.MADV_DONTNEED)
        try:
            yield _ENTRY.decode(piece)
        except ValueError as error:
            yield f"entry {number} cannot be read ({error})"
