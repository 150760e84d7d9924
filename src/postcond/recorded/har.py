"""HAR 1.2, from any exporter.

The file is mapped, not read, and a body is decoded only if a check could ask about it. That keeps a large file cheap.
"""

import base64
import binascii
import mmap
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, NamedTuple
from urllib.parse import unquote

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from postcond._util.decoding import is_plain_utf8, opened, utf8_chunks, value_of
from postcond._util.errors import InputError
from postcond.evidence import Body, Network, SeenRequest, Signal
from postcond.evidence.bodies import fields, graphql_operation, parse_body
from postcond.evidence.network import READ_METHODS
from postcond.recorded.attachments import MAX_BODY_BYTES, Archive, Attachments, in_folder

_NOTHING = Raw(b"null")
_EMPTY = Body("none")
_DECODED_AT_ONCE = 16 << 20
_DESTINATIONS = {"document": "document", "iframe": "document", "empty": "fetch", "style": "stylesheet"}


class KeptParts(NamedTuple):
    """Which of a request's costly parts to keep. Each function is given the request without them."""

    body: Callable[[SeenRequest], bool] = lambda _: True
    response: Callable[[SeenRequest], bool] = lambda _: True
    headers: Callable[[SeenRequest], bool] = lambda _: False


class _Content(Struct, gc=False):
    mimeType: str | None = None
    text: Raw = _NOTHING
    encoding: str | None = None
    size: float | None = None
    params: Raw = _NOTHING
    file: str | None = msgspec.field(default=None, name="_file")
    sha1: str | None = msgspec.field(default=None, name="_sha1")


class _Request(Struct, gc=False):
    method: str
    url: str
    headers: Raw = _NOTHING
    postData: _Content | None = None
    bodySize: float | None = None


class _Response(Struct, gc=False):
    status: int | None = None
    content: _Content | None = None
    cookies: Raw = _NOTHING
    error: Any = msgspec.field(default=None, name="_error")
    failure: str | None = msgspec.field(default=None, name="_failureText")


class _Pair(Struct, gc=False):
    name: str
    value: str


_PAIRS = msgspec.json.Decoder(list[_Pair])


class Entry(Struct, gc=False):
    request: _Request
    response: _Response | None = None
    startedDateTime: str | None = None
    type: str | None = msgspec.field(default=None, name="_resourceType")
    frame: str | None = msgspec.field(default=None, name="_frameref")
    clock: float | None = msgspec.field(default=None, name="_monotonicTime")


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


def network_of(entries: Iterable[Entry | str], kept: KeptParts, attachment: Attachments, name: str) -> Signal[Network]:
    timed: list[tuple[str | float | None, SeenRequest]] = []
    failed: set[str] = set()
    gap = page = None
    for entry in entries:
        if isinstance(entry, str):
            gap = gap or f"{name} is damaged: {entry}"
        elif entry.request.url.startswith(("http:", "https:")):
            request = _request(entry, page)
            if request.method not in READ_METHODS and (request.status or 400) >= 400:
                failed.add(request.url.partition("?")[0])
            # The guard on failed writes compares a retry's body with the first one's.
            is_retry = bool(failed) and request.url.partition("?")[0] in failed
            timed.append((entry.clock or entry.startedDateTime, _filled(request, entry, kept, attachment, is_retry)))
            page = request.url if request.type == "document" and page is None else page
    if not timed and not gap:
        gap = f"{name} holds no request at all, so nothing was being recorded"
    return Signal(Network(_as_begun(timed)), gap)


def _as_begun(timed: list[tuple[Any, SeenRequest]]) -> list[SeenRequest]:
    """Some exporters write an entry when it ends."""

    def moment(time: Any) -> Any:
        if not isinstance(time, str):
            return time
        parsed = datetime.fromisoformat(time)
        return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()

    with suppress(TypeError, ValueError):
        timed = sorted(timed, key=lambda pair: moment(pair[0]))
    return [request for _, request in timed]


def _request(entry: Entry, page: str | None) -> SeenRequest:
    sent, reply = entry.request, entry.response
    method, kind = sent.method.upper(), entry.type.lower() if entry.type else _type_of(sent)
    url = sent.url.partition("#")[0]
    body = _EMPTY if sent.postData is None and method in READ_METHODS else None
    if reply and reply.status and reply.status > 0:
        return SeenRequest(method, url, "answered", reply.status, None, kind, body, None, page)
    error = reply and (reply.failure or reply.error)
    error = str(error.get("message", error) if isinstance(error, dict) else error) if error else None
    was_dropped = error is not None and ("ABORTED" in error or "cancel" in error.lower())
    return SeenRequest(
        method,
        url,
        "cancelled" if was_dropped else "failed" if error else "pending",
        None,
        error,
        kind,
        body,
        None,
        page,
    )


def _type_of(sent: _Request) -> str:
    written = bytes(sent.headers).lower()
    if b"text/html" not in written and b"sec-fetch-dest" not in written:
        return "other"
    headers = _pairs(sent.headers)
    if destination := headers.get("sec-fetch-dest"):
        return _DESTINATIONS.get(destination, destination)
    return "document" if headers.get("accept", "").startswith("text/html") else "other"


def _filled(
    request: SeenRequest, entry: Entry, kept: KeptParts, attachment: Attachments, is_retry: bool
) -> SeenRequest:
    if request.body is None:
        is_kept = is_retry or kept.body(request)
        posted = entry.request.postData
        if is_kept or (posted and (posted.file or posted.sha1 or b"query" in memoryview(posted.text)[:4096].tobytes())):
            body = _sent_body(entry.request, attachment)
            request = replace(request, body=body if is_kept else None, only_reads=graphql_operation(body) == "query")
    if entry.response and request.status and kept.response(request):
        request = replace(request, response=_response_body(entry.response, attachment))
    if kept.headers(request):
        cookies = _pairs(entry.response.cookies, lower=False) if entry.response else {}
        request = replace(request, headers=_pairs(entry.request.headers), set_cookies=cookies)
    return request


def _listed(raw: Raw) -> list[dict[str, Any]]:
    with suppress(ValueError):
        if isinstance(items := value_of(bytes(raw)), list):
            return [item for item in items if isinstance(item, dict) and isinstance(item.get("name"), str)]
    return []


def _pairs(raw: Raw, lower: bool = True) -> dict[str, str]:
    with suppress(ValueError):
        return {pair.name.lower() if lower else pair.name: pair.value for pair in _PAIRS.decode(raw)}
    return {item["name"].lower() if lower else item["name"]: str(item.get("value", "")) for item in _listed(raw)}


def _sent_body(sent: _Request, attachment: Attachments) -> Body | None:
    posted, headers = sent.postData, _pairs(sent.headers)
    if posted and "content-encoding" not in headers:
        kind = headers.get("content-type") or posted.mimeType or ""
        if body := _body(posted, attachment, kind):
            return body
        if params := _listed(posted.params):
            # Exporters differ on whether these are still percent-encoded, and only a form's can be.
            decode = unquote if "urlencoded" in kind else str
            pairs = ((p["name"], str(p.get("fileName") or p.get("value") or "")) for p in params)
            return Body("form", fields((decode(name), decode(value)) for name, value in pairs))
    stated = headers.get("content-length")
    return (
        _EMPTY if stated == "0" or (stated is None and sent.bodySize == 0 and "content-type" not in headers) else None
    )


def _response_body(reply: _Response, attachment: Attachments) -> Body | None:
    if reply.content and (body := _body(reply.content, attachment, reply.content.mimeType or "")):
        return body
    has_none = reply.status in (204, 205, 301, 302, 303, 307, 308)
    is_empty = reply.content and reply.content.size == 0 and bytes(reply.content.text) == b'""' and reply.status != 304
    return _EMPTY if has_none or is_empty else None


def _body(content: _Content, attachment: Attachments, kind: str) -> Body | None:
    """None where nothing was recorded, which includes an empty text."""
    if name := content.file or content.sha1:
        attached = attachment(name)
        return None if attached is None else replace(parse_body(attached, kind), attached=True)
    if len(content.text) > MAX_BODY_BYTES:
        return None
    with suppress(ValueError, binascii.Error):
        if isinstance(text := value_of(bytes(content.text)), str) and text:
            return parse_body(base64.b64decode(text) if content.encoding == "base64" else text, kind)
    return None
