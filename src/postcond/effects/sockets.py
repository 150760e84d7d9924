"""WebSocket messages: what each one says, and which answers which.

A socket has no status codes. A reply that carries a message's id is its *own* answer. Without ids, whatever new comes
in soon after is *some* answer, and a refusal may still follow it, so the verdict waits out `ANSWER_SECONDS`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal

from msgspec.structs import replace

from postcond.effects.replies import objection_in
from postcond.evidence import Body, Objection, SeenMessage
from postcond.evidence.bodies import graphql_operation, parse_body
from postcond.matching.vocabulary import sockets as words
from postcond.matching.vocabulary.replies import BAD_OUTCOMES, SUCCESS_FLAGS

ANSWER_SECONDS = 2.0
"""How long after a message something that does not name it may still be its answer."""

MAX_MESSAGE_LENGTH = 1 << 20

_SOCKET_IO = re.compile(r"4[2356](?:\d+-)?(?:/[^,]*,)?(?P<ref>\d*)(?P<json>\[.*)", re.DOTALL)
_ENGINE_IO = re.compile(r"[2356]|[23]probe|0\{.*|4[01](?:/[^,]*,?)?(?:\{.*)?", re.DOTALL)
_SIGNALR_END = "\x1e"
_SIGNALR_PING = {"type": 6}
_PHOENIX_LENGTH = 5
_STEM_LENGTH = 4
_MOST_OPEN = 50
_MOST_SHAPES = 1_000


def read_message(
    direction: Literal["sent", "received"],
    text: str | None,
    url: str,
    socket: int,
    at: float | None,
    *,
    was_pinged: bool = False,
) -> Iterator[SeenMessage]:
    """The messages in one frame, whose `text` is None if it is binary.

    Engine.IO's heartbeats are bare digits. It is known by its URL or, where that was not seen, by the server's ping.
    """
    message = SeenMessage(direction, None, url, socket, at)
    if text is None or len(text) > MAX_MESSAGE_LENGTH:
        yield message
        return
    is_engine_io = "EIO=" in url or (not url and (was_pinged or direction == "received"))
    for part in _unframed(text):
        ref = None
        if framed := _SOCKET_IO.fullmatch(part):
            part, ref = framed["json"], framed["ref"] and f"ack {framed['ref']}"
        body = parse_body(part) if part else Body("text", "")
        is_quiet = _is_quiet(body, direction) or (is_engine_io and not framed and bool(_ENGINE_IO.fullmatch(part)))
        yield replace(message, body=body, only_reads=is_quiet, ref=ref or _ref_of(body.value))


def _unframed(text: str) -> list[str]:
    if text.endswith(_SIGNALR_END):
        return text.split(_SIGNALR_END)[:-1]
    if text.startswith(('a["', '["{')):
        # SockJS sends a list of messages, each as text.
        parts = parse_body(text.removeprefix("a")).value
        if isinstance(parts, list) and all(isinstance(part, str) for part in parts):
            return parts
    return [text]


def _is_phoenix(value: Any) -> bool:
    return isinstance(value, list) and len(value) == _PHOENIX_LENGTH and isinstance(value[3], str)


def _is_quiet(body: Body, direction: str) -> bool:
    value = body.value
    if isinstance(value, str):
        return bool(words.QUIET_TEXT.fullmatch(value))
    if _is_phoenix(value):
        is_known = value[3] in words.HEARTBEAT_KINDS | words.HANDSHAKE_KINDS | words.SUBSCRIBING_KINDS
        return is_known or (value[2], value[3]) == ("phoenix", "phx_reply")
    if isinstance(value, list):
        return len(value) == 1 and str(value[0]).lower() in ("ping", "pong", "heartbeat")
    if not isinstance(value, dict):
        return False
    if value == _SIGNALR_PING or value.keys() == {"protocol", "version"} or value.keys() in ({"ping"}, {"pong"}):
        return True
    # GraphQL over a socket "subscribes" to mutations too.
    if operation := graphql_operation(Body("json", value.get("payload"))):
        return operation == "query"
    kind = _kind_of(value)
    others = {name for name, item in value.items() if item and name not in words.KIND_FIELDS}
    if kind in words.HEARTBEAT_KINDS:
        return direction == "received" or all(map(words.CLOCK_FIELD.search, others))
    if kind in words.SUBSCRIBING_KINDS:
        return bool(others & words.TOPIC_FIELDS) and others <= words.SUBSCRIPTION_FIELDS
    return kind in words.HANDSHAKE_KINDS or (direction == "received" and kind in words.SERVER_HANDSHAKE_KINDS)


def _kind_of(value: dict[str, Any]) -> str:
    return next((str(value[name]).lower() for name in words.KIND_FIELDS if name in value), "")


def _ref_of(value: Any) -> str | None:
    if _is_phoenix(value):
        return None if value[1] is None else str(value[1])
    refs = (value.get(name) for name in words.REF_FIELDS) if isinstance(value, dict) else ()
    return next((str(ref) for ref in refs if isinstance(ref, str | int) and not isinstance(ref, bool)), None)


class Conversation:
    """The messages of a run's sockets. Each sent message is updated as its answer comes in."""

    def __init__(self) -> None:
        self._messages: dict[int, SeenMessage] = {}
        self._added = 0
        self._open: defaultdict[int, list[int]] = defaultdict(list)
        """For each socket, the places of the latest writes that have no answer of their own."""
        self._answered: dict[tuple[int, str], int] = {}
        """The places of the latest writes that were answered by their id, which a refusal may still follow."""
        self._chatter: set[tuple[int, str]] = set()
        """The shapes of messages that came in while no write was waiting. Such a message answers nothing."""

    @property
    def messages(self) -> list[SeenMessage]:
        return list(self._messages.values())

    def add(self, message: SeenMessage, *, keep: bool = True) -> bool:
        """Take in the next message, and say whether it was the own answer of a write. It need not be kept for that."""
        self._added += 1
        if keep:
            self._messages[self._added] = message
        if message.only_reads:
            return False
        waiting = self._open[message.socket]
        if message.direction == "sent":
            waiting[:] = [*waiting[1 - _MOST_OPEN :], self._added]
            return False
        before = len(waiting)
        self._hear(message)
        return len(waiting) < before

    def _hear(self, reply: SeenMessage) -> None:
        waiting = self._open[reply.socket]
        named = [place for place in waiting if reply.ref is not None and self._messages[place].ref == reply.ref]
        recent = [place for place in waiting if _is_soon_after(reply, self._messages[place])]
        shape = reply.socket, shape_of(reply.body)
        if named:
            self._answer(named[0], reply)
        elif reply.ref is not None and (place := self._answered.get((reply.socket, reply.ref))):
            self._object_late(place, reply)
        elif not recent:
            if len(self._chatter) < _MOST_SHAPES:
                self._chatter.add(shape)
        elif shape not in self._chatter:
            self._infer_answer([place for place in recent if _may_answer(reply, self._messages[place])], reply)

    def _answer(self, place: int, reply: SeenMessage) -> None:
        sent = self._messages[place]
        objection = _objection(reply, sent)
        if not objection and _is_interim(reply.body):
            self._messages[place] = replace(sent, answered="some")
            return
        self._messages[place] = replace(sent, answered="own", objection=objection)
        self._open[sent.socket].remove(place)
        if sent.ref is not None:
            self._answered[sent.socket, sent.ref] = place
            if len(self._answered) > _MOST_OPEN:
                del self._answered[next(iter(self._answered))]

    def _object_late(self, place: int, reply: SeenMessage) -> None:
        sent = self._messages[place]
        if _is_soon_after(reply, sent) and (objection := _objection(reply, sent)):
            self._messages[place] = replace(sent, objection=objection)

    def _infer_answer(self, places: list[int], reply: SeenMessage) -> None:
        """Answers come in the order of their messages, so a yes or no is for the oldest that waits."""
        if places and (_objection(reply, self._messages[places[0]]) or _says_yes(reply.body)):
            self._answer(places[0], reply)
            return
        for place in places:
            sent = self._messages[place]
            # A message with an id expects an answer that is about it, which someone else's news is not.
            if sent.ref is None or _stems(sent.body) & _stems(reply.body):
                self._messages[place] = replace(sent, answered="some")


def _may_answer(reply: SeenMessage, sent: SeenMessage) -> bool:
    """With an id of its own it is about another message, unless it is the record that this one made."""
    if reply.ref is None or sent.ref is None:
        return True
    return bool(_stems(sent.body) & _stems(reply.body)) and not _objection(reply, sent)


def _stems(body: Body | None) -> set[str]:
    """The starts of the words and numbers among a message's values, so that "saved" meets "save"."""
    found: set[str] = set()
    pending = [body.value] if body else []
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        elif value is not None and not isinstance(value, bool):
            found.update(word[:_STEM_LENGTH] for word in re.findall(r"[^\W_]+", str(value).lower()))
    return found


def _is_interim(body: Body | None) -> bool:
    return any(
        isinstance(part, dict) and not words.INTERIM_KINDS.isdisjoint([_kind_of(part), str(part.get("status"))])
        for part in _parts(body)
    )


def _is_soon_after(reply: SeenMessage, sent: SeenMessage) -> bool:
    # One that has had no answer at all may still get it, however late.
    return sent.answered is None or (reply.at or 0) - (sent.at or 0) <= ANSWER_SECONDS


def shape_of(body: Body | None) -> str:
    """What the repeats of a message share, although it counts or tells the time."""
    return "" if body is None else re.sub(r"\d+", "0", str(body.value)[:200])


def _parts(body: Body | None) -> list[Any]:
    """The values in a message. A list is an event's name and arguments."""
    return [] if body is None else body.value if isinstance(body.value, list) else [body.value]


def _objection(reply: SeenMessage, sent: SeenMessage) -> Objection | None:
    match _parts(reply.body):
        # Node's callbacks give the error first, and then no result.
        case [str(error), None] if error and error != "ok" and reply.ref is not None:
            return Objection("no", repr(error[:100]))
    for part in _parts(reply.body):
        if isinstance(part, str) and re.split(r"[\W_]", part.lower())[-1] in BAD_OUTCOMES and " " not in part:
            return Objection("no", repr(part[:100]))
        if isinstance(part, dict):
            # Here an id is that of the message, and does not make the reply a record.
            part = {name: item for name, item in part.items() if name not in words.REF_FIELDS}
            payload = part.get("payload")
            if graphql_operation(asked := _graphql_in(sent)) and (found := objection_in(Body("json", payload), asked)):
                return found
        if found := objection_in(Body("text" if isinstance(part, str) else "json", part), sent.body):
            return found
    return None


def _graphql_in(sent: SeenMessage) -> Body:
    value = sent.body.value if sent.body else None
    return Body("json", value.get("payload") if isinstance(value, dict) else None)


def _says_yes(body: Body | None) -> bool:
    return any(
        part == "ok"
        or (isinstance(part, dict) and (part.get("status") == "ok" or any(part.get(f) is True for f in SUCCESS_FLAGS)))
        for part in _parts(body)
    )
