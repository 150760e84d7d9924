"""JSON as other programs save it."""

import codecs
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import msgspec

from postcond._util.errors import InputError
from postcond._util.files import encoding_of

MAX_DEPTH = 64
MAX_LINE_BYTES = 64 << 20
CHUNK_BYTES = 4 << 20

_decode = msgspec.json.Decoder().decode


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """A file to read. Whatever goes wrong inside is reported under its name."""
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def utf8_chunks(file: IO[bytes]) -> Iterator[bytes]:
    """The file's text in UTF-8 with no byte-order mark, however it was saved."""
    chunk = file.read(CHUNK_BYTES)
    encoding = encoding_of(chunk[:4])
    recoder = None if encoding.startswith("utf-8") else codecs.getincrementaldecoder(encoding)("replace")
    chunk = chunk.removeprefix(codecs.BOM_UTF8)
    while chunk:
        yield recoder.decode(chunk).encode() if recoder else chunk
        chunk = file.read(CHUNK_BYTES)


def lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        *whole, rest = (rest + chunk).splitlines(keepends=True) or [b""]
        yield from whole
        if len(rest) > MAX_LINE_BYTES:
            raise InputError(f"a line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB")
    if rest:
        yield rest


def value_of(text: bytes | str) -> Any:
    """Raises ValueError for what is not one JSON value, or is nested beyond the limit."""
    try:
        try:
            value = _decode(text)
        except ValueError:
            # Python writes NaN, JavaScript half of a surrogate pair, and files joined end to end keep their marks.
            written = text if isinstance(text, str) else text.decode()
            lenient = json.loads(written.removeprefix("\ufeff"), parse_constant=str)
            value = json.loads(json.dumps(lenient, ensure_ascii=False).encode(errors="replace"))
    except RecursionError:
        pass
    else:
        braces = text.count(b"{") + text.count(b"[") if isinstance(text, bytes) else text.count("{") + text.count("[")
        if braces <= MAX_DEPTH or not too_deep(value):
            return value
    raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep")


def too_deep(value: object, limit: int = MAX_DEPTH) -> bool:
    level = [value]
    for _ in range(limit):
        level = [
            child
            for item in level
            if isinstance(item, dict | list)
            for child in (item.values() if isinstance(item, dict) else item)
        ]
        if not level:
            return False
    return True
