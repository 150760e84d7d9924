"""The viewer over HTTP.

The token is the first part of every path. A cookie would also be sent to every other server on this machine, since
cookies know no ports. The Host header is checked against a site that points its own name at 127.0.0.1.
"""

import re
from collections.abc import Callable
from secrets import compare_digest
from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import Receive, Scope, Send

from postcond._util.errors import InputError
from postcond.viewer.addresses import Arguments, Redirection
from postcond.viewer.labelling import Labelling
from postcond.viewer.views import NoSuchRunError, Views

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
"""With any port, so that it works through an SSH tunnel."""
_LARGEST_FORM_BYTES = 64 << 10
_PICTURES = {b"\x89PNG\r\n\x1a\n": "image/png", b"\xff\xd8\xff": "image/jpeg"}


class ViewerApp:
    """An ASGI application."""

    def __init__(self, views: Views, token: str) -> None:
        self._views, self._labelling, self._token = views, Labelling(views), token
        self._pages: dict[str, Callable[[Arguments], str | bytes | Redirection]] = {
            "": views.audit,
            **{
                page.__name__: page
                for page in (views.runs, views.run, views.pair, views.checks, self._labelling.label, views.picture)
            },
        }
        policy = "default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'"
        policy += f"; script-src 'sha256-{views.script_digest}'"
        self._headers = {
            "Content-Security-Policy": f"{policy}; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self._respond(Request(scope, receive))
        response.headers.update(self._headers)
        await response(scope, receive, send)

    async def _respond(self, request: Request) -> Response:
        host = request.headers.get("host", "")
        if not _LOOPBACK.fullmatch(host):
            return PlainTextResponse("The viewer answers only as 127.0.0.1 or localhost.", 421)
        token, slash, page = request.scope["path"].removeprefix("/").partition("/")
        if not compare_digest(token.encode(errors="replace"), self._token.encode()):
            return PlainTextResponse(
                "Open the whole address that `postcond view` printed. It is new at each start.", 403
            )
        if not slash:
            return RedirectResponse(f"/{self._token}/", 303)
        if page not in self._pages:
            return PlainTextResponse("There is no such page.", 404)
        asked = Arguments(request.query_params.multi_items())
        if request.method in ("GET", "HEAD"):
            return await run_in_threadpool(self._answer, lambda: self._pages[page](asked))
        if request.method != "POST" or page not in ("run", "label"):
            return PlainTextResponse("This page can only be read.", 405, {"Allow": "GET, HEAD"})
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("Labels are taken only from the viewer's own pages.", 403)
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > _LARGEST_FORM_BYTES:
                return PlainTextResponse("This form is too large.", 413)
        form = Arguments(parse_qsl(body.decode(errors="replace")))
        return await run_in_threadpool(self._answer, lambda: self._labelling.give_label(asked, form))

    def _answer(self, make: Callable[[], str | bytes | Redirection]) -> Response:
        try:
            made = make()
        except InputError as error:
            return HTMLResponse(self._views.problem(str(error)), 404 if isinstance(error, NoSuchRunError) else 400)
        if isinstance(made, Redirection):
            return RedirectResponse(made.address, 303)
        if isinstance(made, str):
            return HTMLResponse(made)
        # By its bytes, never by its name: a file that calls itself a screenshot may be anything.
        kind = next((kind for start, kind in _PICTURES.items() if made.startswith(start)), None)
        return Response(made, media_type=kind) if kind else PlainTextResponse("This is no PNG or JPEG.", 404)
