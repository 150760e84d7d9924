"""Reading the reply to a write, for a refusal inside a status that says success.

Only the envelope is read: the top of the reply, and the wrappers that frameworks put around it. What lies deeper is
the application's data, which may well be about errors.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from postcond._util.text import cut, quote
from postcond.effects import landings
from postcond.effects.forms import read_page
from postcond.evidence import Body, Objection, SeenRequest
from postcond.evidence.bodies import graphql_operation, parse_body
from postcond.matching.urls import parse
from postcond.matching.vocabulary import replies as words

MAX_REPLY_BYTES = 2 << 20
"""A larger reply is not read. It is a document or an export, and no refusal."""

_READABLE = re.compile(r"json|text/(?:plain|html|xml|x-component)|/xml|\+xml|grpc-web|^$|x-unknown")
_COULD_REFUSE = re.compile(r"json|html|xml")
_AGAINST_HIJACKING = re.compile(r"\A(?:\)\]\}',?|for \(;;\);|while\(1\);)")
_RPC_FIELDS = frozenset({"id", "error", "result", "jsonrpc"})
_ABOUT_AN_ERROR = words.ERROR_FIELDS | words.OUTCOME_FIELDS | words.ERROR_DETAILS | {*words.MESSAGE_FIELDS}
_MOST_WRAPPERS = 3
_LONGEST_QUOTE = 120


def is_worth_reading(reply: SeenRequest, content_type: str) -> bool:
    """Whether the body of the last hop of a write could change its fate."""
    return (reply.status or 0) // 100 == 2 and reply.status not in (204, 205) and bool(_READABLE.search(content_type))


def objection_to(
    write: SeenRequest, reply: SeenRequest, content: bytes | str | None, content_type: str, *, is_unseen: bool = False
) -> Objection | None:
    """What the reply's body holds against a write. `reply` is its last hop, and `content` is None if it is lost.

    `is_unseen` says that a page which a form was led to came and went where no check could look at it.
    """
    if content is None:
        # "Created" is plain enough, and so is a form's redirect. A script that is led to a page may be at a login.
        may_be_login = (write.type != "document" or is_unseen) and "html" in content_type
        could_refuse = reply.status != 201 and (reply.writes or may_be_login) and _COULD_REFUSE.search(content_type)
        return Objection("unread") if could_refuse else None
    if len(content) > MAX_REPLY_BYTES:
        return None
    body = parse_body(content, content_type)
    if body.kind == "text" and _AGAINST_HIJACKING.match(body.value):
        body = parse_body(_AGAINST_HIJACKING.sub("", body.value), content_type)
    if body.kind == "text" and "x-component" in content_type:
        body = _result_of_server_action(body.value)
    if body.kind == "text" and "json" in content_type:
        body = Body("json", list(_streamed(body.value))) if "\n" in body.value else body
    if body.kind == "text" and "html" in content_type and "<" in body.value:
        return read_page(body.value, write, reply)
    named = body.value if body.kind == "json" and isinstance(body.value, dict) and "id" not in body.value else {}
    return objection_in(body, write.body) or objection_to_onward(write, onward_address(named))


def onward_address(named: Mapping[str, object]) -> str | None:
    """Where a reply's headers or fields tell the page's script to go, as with htmx's `HX-Redirect`."""
    addresses = (value for name, value in named.items() if words.ONWARD_ADDRESS.fullmatch(name))
    return next((address for address in addresses if isinstance(address, str)), None)


def objection_to_onward(write: SeenRequest, address: str | None) -> Objection | None:
    """To be sent on to a login page is a refusal, by whichever means."""
    target = parse(address.partition(";")[0], write.url) if address else None
    is_refusal = (
        target and landings.is_login(target.href) and not landings.is_meant_to_lead_to_login(write, target.href)
    )
    return Objection("login") if is_refusal else None


def _streamed(lines: str) -> Iterator[object]:
    """The values of JSON that comes a line at a time. tRPC puts each into `[place, status, [[value]]]`."""
    for line in lines.splitlines():
        value = parse_body(line).value
        match value.get("json", value) if isinstance(value, dict) else value:
            case [int(), int(), [[inner], *_]]:
                yield inner
            case [int(), 1, _]:
                yield {"error": "the call was rejected"}
            case _:
                yield value


def _result_of_server_action(stream: str) -> Body:
    """React sends numbered rows, of which the first points to the one that holds what the action returned."""
    pointer = re.search(r'"\$@(\w+)"', stream)
    row = pointer and re.search(rf"^{pointer[1]}:(E?)(.*)", stream, re.MULTILINE)
    if not row:
        return Body("none")
    return Body("json", {"error": "the action threw"}) if row[1] else parse_body(row[2].replace('"$undefined"', "null"))


def objection_in(reply: Body, sent: Body | None) -> Objection | None:
    """What text or JSON holds against the message or request body that it answers."""
    if reply.kind == "text":
        found = words.BAD_TEXT.search(reply.value)
        return _objection("no", reply.value[found.start() :].strip()) if found else None
    if reply.kind != "json":
        return None
    if reply.value is False:
        return _objection("no", "false")
    reader = _Envelope(sent)
    if not isinstance(reply.value, list):
        return reader.objection(_without_id_of_error(reply.value))
    # A batch has an envelope for each of its operations.
    answers = [reader.objection(item) for item in reply.value if isinstance(item, dict)]
    against = [answer for answer in answers if answer]
    if not against:
        return None
    is_whole = len(against) == len(answers) and all(answer.kind == "no" for answer in against)
    return Objection("no" if is_whole else "partly", against[0].words)


def _without_id_of_error(value: object) -> object:
    """An id with nothing but an error is that of the request or of the error, and makes no record."""
    if not isinstance(value, dict) or not isinstance(value.get("error") or value.get("errors"), str | list):
        return value
    rest = {name: item for name, item in value.items() if name not in words.RECORD_IDS}
    return rest if set(map(_plain, rest)) <= _ABOUT_AN_ERROR else value


class _Envelope:
    def __init__(self, sent: Body | None) -> None:
        self._sent: Mapping[str, Any] = sent.value if sent and isinstance(sent.value, dict) else {}
        self._is_graphql = graphql_operation(sent) is not None or "operationName" in self._sent

    def objection(self, value: object, depth: int = 0) -> Objection | None:
        if not isinstance(value, dict) or depth > _MOST_WRAPPERS:
            return None
        # What was sent and comes back as it was is the record, whatever its fields are called.
        echoed = {name for name, item in self._sent.items() if name in value and value[name] == item}
        fields = {_plain(name): item for name, item in value.items() if name not in echoed}
        flags = [item for name, item in fields.items() if name in words.SUCCESS_FLAGS]
        is_record = _is_record(fields)
        for name, item in fields.items():
            # Inside a wrapper or a record, `valid: false` may be a column.
            is_flag = name in words.SUCCESS_FLAGS and not (is_record and (depth or name not in ("success", "ok")))
            if is_flag and _is_false(item):
                return _objection("no", _quoted(name, item, fields))
        may_have_errors = not any(flag is True for flag in flags) and (
            not is_record or self._names_a_sent_field(fields)
        )
        if may_have_errors and (found := self._error(fields, depth)):
            return found
        if is_record:
            return None
        if self._is_graphql and not depth and isinstance(payloads := fields.get("data"), dict):
            return self._of_mutations(payloads)
        inner = (self.objection(item, depth + 1) for name, item in fields.items() if name in words.WRAPPERS)
        return next(filter(None, inner), None)

    def _error(self, fields: Mapping[str, Any], depth: int) -> Objection | None:
        # A wrapper holds the application's data. Only beside nothing but a message is an error there a refusal.
        is_data = depth and not fields.keys() <= _ABOUT_AN_ERROR
        for name, item in () if is_data else fields.items():
            if name in words.ERROR_FIELDS and _is_an_error(item):
                # GraphQL gives the data of the operations that worked beside the errors of those that did not.
                data = fields.get("data")
                has_data = self._is_graphql and isinstance(data, dict) and any(v is not None for v in data.values())
                is_a_count = name == "errors" and isinstance(item, int)
                return _objection("partly" if has_data or is_a_count else "no", _quoted(name, item, fields))
            if name in words.OUTCOME_FIELDS and _is_bad_outcome(name, item, fields):
                return _objection("no", _quoted(name, item, fields))
        return None

    def _of_mutations(self, payloads: Mapping[str, Any]) -> Objection | None:
        """Many GraphQL schemas put a refusal in the mutation's own result, so that it can be typed."""
        against = [reason for name, payload in payloads.items() for reason in list(_typed_refusals(name, payload))[:1]]
        return _objection("no" if len(against) == len(payloads) else "partly", against[0]) if against else None

    def _names_a_sent_field(self, fields: Mapping[str, Any]) -> bool:
        """A record that was not saved may come back with its id, and with errors under the names of its fields."""
        errors = fields.get("errors")
        return isinstance(errors, dict) and bool(errors.keys() & self._sent.keys())


def _typed_refusals(mutation: str, payload: object) -> Iterator[str]:
    if payload is False and "toggle" not in mutation.lower():
        yield f"{quote(mutation)}: false"
    if not isinstance(payload, dict):
        return
    fields = {_plain(name): item for name, item in payload.items()}
    if _is_record(fields):
        return
    for name, item in fields.items():
        is_error_type = name == "typename" and str(item).endswith("Error")
        if (
            is_error_type
            or (name in words.ERROR_FIELDS and _is_an_error(item))
            or (name in words.SUCCESS_FLAGS and _is_false(item))
        ):
            yield _quoted(name, item, fields)


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _is_record(fields: Mapping[str, Any]) -> bool:
    """It has an id, which is not just that of a remote call."""
    is_call = "jsonrpc" in fields or (fields.keys() <= _RPC_FIELDS and not isinstance(fields.get("error"), str))
    return not is_call and any(fields.get(name) is not None for name in words.RECORD_IDS)


def _is_false(value: object) -> bool:
    return isinstance(value, bool | int | str) and str(value).lower() in ("false", "0")


def _is_an_error(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_is_an_error, value.values() if isinstance(value, dict) else value))
    return value is not None and _plain(str(value)).strip() not in words.NO_ERROR


def _is_bad_outcome(name: str, value: object, fields: Mapping[str, Any]) -> bool:
    if name == "result" and "id" in fields:
        return False  # what a remote call returned is the application's data
    if isinstance(value, bool):
        return not value and name in ("status", "result")
    if isinstance(value, int):
        return name in ("status", "statuscode", "code") and (400 <= value < 600 or value < 0)
    return isinstance(value, str) and value.lower() in words.BAD_OUTCOMES


def _quoted(name: str, value: object, fields: Mapping[str, Any]) -> str:
    """The field that says no, with the explanation in it or beside it. Other values may be secret."""
    first = value[0] if isinstance(value, list) and value else value
    explained = first if isinstance(first, dict) else fields
    message = next((explained[key] for key in words.MESSAGE_FIELDS if isinstance(explained.get(key), str)), None)
    shown = f"under {quote(list(first))}" if isinstance(first, dict) else quote(first)
    if message:
        return f"{name}: {quote(message)}" if isinstance(first, dict) else f"{name}: {shown}, {quote(message)}"
    return f"{name}: {shown}"


def _objection(kind: Any, text: str) -> Objection:
    return Objection(kind, cut(text, _LONGEST_QUOTE))
