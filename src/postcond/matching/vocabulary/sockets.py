"""WebSocket messages that change nothing, by the protocols that send them. Any other message may be a write."""

import re

QUIET_TEXT = re.compile(
    r"\s*(?:|ping|pong|heartbeat|keep-?alive|hb|[oh])\s*|(?:CONNECT|CONNECTED|SUBSCRIBE)\n.*", re.I | re.S
)
"""A whole message: a bare heartbeat, SockJS's own, and STOMP's blank line, handshake and subscription."""

KIND_FIELDS = ("type", "event", "op", "action", "command", "method", "msg", "kind")
"""The fields that hold the name of a message in JSON."""

HEARTBEAT_KINDS = frozenset(
    {"ping", "pong", "heartbeat", "keepalive", "keep_alive", "keep-alive", "ka", "hb", "pusher:ping", "pusher:pong"}
)
CLOCK_FIELD = re.compile(r"time|seq|count|nonce|token|session|client|^(?:ts?|n|at|now|sent|id|ref|jsonrpc)$", re.I)
"""The names of heartbeats, and the fields that the page's may carry. With other data, it may be a ping to a person."""

HANDSHAKE_KINDS = frozenset({"connection_init", "pusher:subscribe", "phx_join", "phx_leave"})
SERVER_HANDSHAKE_KINDS = frozenset({"connection_ack", "confirm_subscription", "welcome"})

INTERIM_KINDS = frozenset({"ack", "received", "queued", "pending", "processing", "progress", "started"})
"""Answers that say only that a message has arrived. A refusal may still follow."""

SUBSCRIBING_KINDS = frozenset({"subscribe", "unsubscribe"})
TOPIC_FIELDS = frozenset({"topic", "topics", "channel", "channels", "identifier"})
SUBSCRIPTION_FIELDS = TOPIC_FIELDS | {"id", "ref", "jsonrpc"}
"""A subscription to updates, and what it may carry. With any other data, it may be to a newsletter."""

REF_FIELDS = ("requestId", "request_id", "reqId", "invocationId", "correlationId", "msgId", "ref", "id")
"""The fields that tie an answer to its message."""
