"""The entries of a HAR file or a trace. Headers and bodies stay undecoded until somebody asks for them."""

import base64
import binascii
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from postcond._util.decoding import typed_reader, value_of
from postcond.evidence import Body
from postcond.evidence.bodies import fields, parse_body
from postcond.evidence.network import REDIRECTS
from postcond.recorded.attachments import MAX_BODY_BYTES, Attachments

_NOTHING = Raw(b"null")
EMPTY = Body("none")


class _Content(Struct, gc=False):
    mimeType: str | None = None
    text: Raw = _NOTHING
    encoding: str | None = None
    size: float | None = None
    params: Raw = _NOTHING
    file: str | None = msgspec.field(default=None, name="_file")
    sha1: str | None = msgspec.field(default=None, name="_sha1")


class SentPart(Struct, gc=False):
    """An entry's `request`, under HAR's own names."""

    method: str
    url: str
    headers: Raw = _NOTHING
    postData: _Content | None = None
    bodySize: float | None = None


class ReplyPart(Struct, gc=False):
    """An entry's `response`. Exporters write one with a status of 0 or -1 where none came."""

    status: int | None = None
    content: _Content | None = None
    cookies: Raw = _NOTHING
    redirectURL: str | None = None
    headers: Raw = _NOTHING
    transferred: float | None = msgspec.field(default=None, name="_transferSize")
    via_service_worker: bool | None = msgspec.field(default=None, name="_fetchedViaServiceWorker")
    error: Any = msgspec.field(default=None, name="_error")
    failure: str | None = msgspec.field(default=None, name="_failureText")


class _NameAndValue(Struct, gc=False):
    name: str
    value: str


_read_pairs = typed_reader(list[_NameAndValue])


class Entry(Struct, gc=False):
    """One request. Keys that start with an underscore are Chrome's and Playwright's own."""

    request: SentPart
    response: ReplyPart | None = None
    startedDateTime: str | None = None
    type: str | None = msgspec.field(default=None, name="_resourceType")
    frame: str | None = msgspec.field(default=None, name="_frameref")
    clock: float | None = msgspec.field(default=None, name="_monotonicTime")
    time: float | None = None
    pageref: str | None = None
    serverIPAddress: str | None = None
    service_worker: str | None = msgspec.field(default=None, name="_serviceWorkerRef")
    was_fulfilled: bool | None = msgspec.field(default=None, name="_wasFulfilled")
    is_the_drivers: bool | None = msgspec.field(default=None, name="_apiRequest")
    messages: Raw = msgspec.field(default=_NOTHING, name="_webSocketMessages")


def _listed(raw: Raw) -> list[dict[str, Any]]:
    with suppress(ValueError):
        if isinstance(items := value_of(bytes(raw)), list):
            return [item for item in items if isinstance(item, dict) and isinstance(item.get("name"), str)]
    return []


def pairs(raw: Raw, lower: bool = True) -> dict[str, str]:
    """Headers or cookies, by name."""
    with suppress(ValueError):
        return {pair.name.lower() if lower else pair.name: pair.value for pair in _read_pairs(raw)}
    return {item["name"].lower() if lower else item["name"]: str(item.get("value", "")) for item in _listed(raw)}


def sent_body(sent: SentPart, attachment: Attachments) -> Body | None:
    """`EMPTY` if the request is known to have had no body, and None if that was not recorded."""
    posted, headers = sent.postData, pairs(sent.headers)
    if posted and "content-encoding" not in headers:
        kind = headers.get("content-type") or posted.mimeType or ""
        if body := _body(posted, attachment, kind):
            return body
        if params := _listed(posted.params):
            # Exporters differ on whether these are still percent-encoded, and only a form's can be.
            decode = unquote if "urlencoded" in kind else str
            named = ((p["name"], str(p.get("fileName") or p.get("value") or "")) for p in params)
            return Body("form", fields((decode(name), decode(value)) for name, value in named))
    stated = headers.get("content-length")
    return EMPTY if stated == "0" or (stated is None and sent.bodySize == 0 and "content-type" not in headers) else None


def response_body(reply: ReplyPart, attachment: Attachments) -> Body | None:
    """`EMPTY` if the reply is known to have had no body, and None if that was not recorded."""
    if reply.content and (body := _body(reply.content, attachment, reply.content.mimeType or "")):
        return body
    has_none = reply.status in (204, 205, *REDIRECTS)
    is_empty = reply.content and reply.content.size == 0 and bytes(reply.content.text) == b'""' and reply.status != 304
    return EMPTY if has_none or is_empty else None


def _body(content: _Content, attachment: Attachments, kind: str) -> Body | None:
    if (recorded := content_of(content, attachment)) is None:
        return None
    return replace(parse_body(recorded, kind), attached=bool(content.file or content.sha1))


def content_of(content: _Content | None, attachment: Attachments) -> bytes | str | None:
    """A body as it was recorded. None where nothing was, which includes an empty text."""
    if content is None:
        return None
    if name := content.file or content.sha1:
        return attachment(name)
    if len(content.text) > MAX_BODY_BYTES:
        return None
    with suppress(ValueError, binascii.Error):
        if isinstance(text := value_of(bytes(content.text)), str) and text:
            return base64.b64decode(text) if content.encoding == "base64" else text
    return None


def content_name(reply: ReplyPart) -> str | None:
    """The file that holds its body."""
    return (reply.content.file or reply.content.sha1) if reply.content else None
