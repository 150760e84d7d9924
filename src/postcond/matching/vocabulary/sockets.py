"""WebSocket messages that change nothing, by the protocols that send them. Any other message may be a write."""

import re

QUIET_TEXT = re.compile(
    r"\s*(?:|ping|pong|heartbeat|keep-?alive|hb|[oh])\s*|(?:CONNECT|CONNECTED|SUBSCRIBE)\n.*", re.I | re.S
)
"""A whole message: a bare heartbeat, SockJS's own, and STOMP's blank line, handshake and subscription."""

KIND_FIELDS = ("type", "event", "op", "action", "command", "method", "msg", "kind")
"""The fields that hold the name of a message in JSON."""

QUIET_KINDS = frozenset(
    {"ping", "pong", "heartbeat", "keepalive", "keep_alive", "keep-alive", "ka", "hb", "pusher:ping", "pusher:pong"}
    | {
        "connection_init",
        "connection_ack",
        "confirm_subscription",
        "welcome",
        "pusher:subscribe",
        "phx_join",
        "phx_leave",
    }
)
"""The names of heartbeats and handshakes."""

SUBSCRIBING_KINDS = frozenset({"subscribe", "unsubscribe"})
SUBSCRIPTION_FIELDS = frozenset({"id", "ref", "topic", "topics", "channel", "channels", "identifier", "jsonrpc"})
"""A subscription to updates, and what it may carry. With any other data, it may be to a newsletter."""

REF_FIELDS = ("requestId", "request_id", "reqId", "invocationId", "correlationId", "msgId", "ref", "id")
"""The fields that tie an answer to its message."""
