"""Request and response bodies, from bytes to fields."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

from postcond._util.decoding import body_text, value_of
from postcond.evidence.network import Body

_BOUNDARY = re.compile(r'boundary="?([^";]+)', re.IGNORECASE)
_CHARSET = re.compile(r'charset="?([\w-]+)', re.IGNORECASE)
_DISPOSITION = re.compile(r';\s*(name|filename)=(?:"([^"]*)"|([^;\s]*))', re.IGNORECASE)
_GRAPHQL = re.compile(r"\s*(?:\{\s*[A-Za-z_]|(?:query|subscription|fragment|mutation)\b[^{]*\{)")


def parse_body(content: bytes | str, content_type: str = "") -> Body:
    """A body by what it holds. The content type is only a hint, since pages send JSON under any label."""
    if not content:
        return Body("none")
    charset = _CHARSET.search(content_type)
    text = content if isinstance(content, str) else body_text(content, charset[1] if charset else "")
    mime = content_type.partition(";")[0].strip().lower()
    if mime == "multipart/form-data" and (boundary := _BOUNDARY.search(content_type)):
        return Body("form", fields(_parts(text, boundary[1])))
    # Pages post JSON under any label: fetch says text/plain unless told, and jQuery says it is a form.
    text = text.removeprefix("\ufeff")
    if mime.endswith("json") or text.lstrip()[:1] in ("{", "["):
        with suppress(ValueError):
            return Body("json", value_of(text))
    if mime == "application/x-www-form-urlencoded":
        return Body("form", fields(parse_qsl(text, keep_blank_values=True)))
    return Body("text", text)


def graphql_operation(body: Body | None) -> str | None:
    """`query` or `mutation` for a GraphQL body. Only a document with no mutation in it is surely a query."""
    if body is None or body.kind != "json":
        return None
    batch = body.value if isinstance(body.value, list) else [body.value]
    documents = [str(item.get("query")) if isinstance(item, dict) else "" for item in batch]
    if not documents or not all(map(_GRAPHQL.match, documents)):
        return None
    return "mutation" if any("mutation" in document for document in documents) else "query"


def leaves_of(value: object, path: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], Any]]:
    """Each text, number and flag in a body's value, with the names and places that lead to it."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves_of(item, (*path, key))
    elif value is not None:
        yield path, value


def fields(pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Name to value, or to the list of values where a name is repeated."""
    grouped: dict[str, list[str]] = {}
    for name, value in pairs:
        grouped.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in grouped.items()}


def _parts(text: str, boundary: str) -> Iterable[tuple[str, str]]:
    # Not the email package: browsers leave file contents out of what they report, which it takes for corruption.
    for part in text.split(f"--{boundary}")[1:]:
        head, _, value = part.partition("\r\n\r\n")
        named = {key.lower(): quoted or bare for key, quoted, bare in _DISPOSITION.findall(head)}
        if "name" in named:
            yield named["name"], named.get("filename", value.removesuffix("\r\n"))
