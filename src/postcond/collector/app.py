"""The collector's routes. Whoever may write a run's events cannot read them, and the reverse."""

import asyncio
import sqlite3
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from postcond._util.decoding import MAX_DEPTH, too_deep, value_of
from postcond.collector.store import Conflict, EventStore, StoredEvent

MAX_EVENT_BYTES = 64 << 10
MAX_REQUEST_BYTES = 1 << 20
BODY_SECONDS = 30

_Word = Annotated[str, Meta(min_length=1, max_length=200)]


class _Event(Struct, forbid_unknown_fields=True):
    id: _Word | int
    name: _Word
    data: dict[str, Any] = {}


class _NewRun(Struct, forbid_unknown_fields=True):
    run: Annotated[str, Meta(pattern=r"\A[A-Za-z0-9][\w.-]{0,199}\Z")] | None = None


def _token(request: Request) -> str:
    # A beacon cannot set a header.
    return request.headers.get("authorization", "").removeprefix("Bearer ") or request.query_params.get("token", "")


async def _body(request: Request, kind: Any) -> Any:
    content = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                content += chunk
                if len(content) > MAX_REQUEST_BYTES:
                    limit = f"{MAX_REQUEST_BYTES >> 20} MiB"
                    raise HTTPException(413, f"a request may have at most {limit}; nothing was stored")
    except (TimeoutError, ClientDisconnect, asyncio.CancelledError):
        # Only the server's own shutdown cancels a request, and it would log a traceback for each.
        raise HTTPException(408, "the body did not arrive in time; nothing was stored") from None
    try:
        return msgspec.convert(value_of(bytes(content) or b"{}", any_depth=True), kind)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"this is not what the route takes: {error}") from None


def _stored(event: _Event) -> StoredEvent:
    if too_deep(event.data, MAX_DEPTH - 1):
        raise HTTPException(400, f"an event may be nested at most {MAX_DEPTH} levels deep; nothing was stored")
    line = msgspec.json.encode({"id": str(event.id), "name": event.name, "data": event.data}, order="sorted")
    if len(line) > MAX_EVENT_BYTES:
        limit = f"the limit is {MAX_EVENT_BYTES >> 10} KiB; nothing was stored"
        raise HTTPException(413, f"the event {event.id!r} has {len(line):,} bytes, and {limit}")
    return StoredEvent(str(event.id), line + b"\n")


def application(store: EventStore) -> Starlette:
    """The collector as an ASGI application."""
    script = Path(__file__).with_name("postcond.js").read_bytes()

    async def new_run(request: Request) -> Response:
        if not store.is_admin(_token(request)):
            raise HTTPException(401, "making a run needs the admin token")
        return JSONResponse(store.new_run((await _body(request, _NewRun)).run), 201)

    async def events(request: Request) -> Response:
        run, is_writing = request.path_params["run"], request.method == "POST"
        if not store.allows(run, _token(request), to_write=is_writing):
            raise HTTPException(401, f"this needs the run's {'write' if is_writing else 'read'} token")
        if not is_writing:
            return Response(b"".join(store.lines(run)), media_type="application/x-ndjson")
        given = await _body(request, _Event | list[_Event])
        sent = list(map(_stored, given if isinstance(given, list) else [given]))
        new = store.add(run, sent)
        return JSONResponse({"stored": new, "repeated": len(sent) - new})

    async def snippet(_: Request) -> Response:
        return Response(script, media_type="text/javascript")

    async def refusal(_: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return JSONResponse({"error": error.detail}, error.status_code)
        return JSONResponse({"error": str(error)}, 409 if isinstance(error, Conflict) else 503)

    routes = [
        Route("/runs/{run}/events", events, methods=["GET", "POST"]),
        Route("/runs", new_run, methods=["POST"]),
        Route("/postcond.js", snippet),
    ]
    # Any site may write, since it is the token that allows it and no cookie is used.
    cors = Middleware(CORSMiddleware, allow_origins=["*"], allow_methods=["POST"], allow_headers=["*"])
    handlers = dict.fromkeys((HTTPException, Conflict, sqlite3.Error), refusal)
    return Starlette(routes=routes, middleware=[cors], exception_handlers=handlers)
