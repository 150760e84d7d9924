"""BiDi's events and values as the DevTools protocol has them."""

import base64
from collections.abc import Iterator

from postcond._util.text import MASKED
from postcond.live.session import Message
from postcond.matching.urls import parse

UNKNOWN = MASKED
"""Text that could not be read. No check can be decided on it."""

_TYPES = {"document": "Document", "iframe": "Document", "frame": "Document", "script": "Script", "style": "Stylesheet"}
_TYPES |= {"image": "Image", "fetch": "Fetch", "xmlhttprequest": "XHR", "beacon": "Ping", "ping": "Ping"}
_LOAD_ENDED = ("load", "navigationFailed", "navigationAborted", "downloadWillBegin")


def as_devtools(method: str, params: Message, top: str) -> Iterator[tuple[str, Message]]:
    module, _, name = method.partition(".")
    if module == "network":
        yield from _network(name, params)
    elif module == "browsingContext":
        yield from _page(name, params, top)
    elif params["type"] == "console":
        level = "warning" if params["method"] == "warn" else params["method"]
        yield "Runtime.consoleAPICalled", {"type": level, "args": [{"value": params["text"] or ""}]}
    else:
        yield "Runtime.exceptionThrown", {"exceptionDetails": {"text": f"Uncaught {params['text']}"}}


def _page(name: str, params: Message, top: str) -> Iterator[tuple[str, Message]]:
    frame = {"frameId": params["context"]}
    if name == "navigationStarted":
        yield "Page.frameStartedNavigating", frame | {"url": params["url"], "navigationType": "differentDocument"}
    elif name == "navigationCommitted":
        loaded = {"id": params["context"], "url": params["url"], "loaderId": params["navigation"]}
        yield "Page.frameNavigated", {"frame": loaded | ({} if params["context"] == top else {"parentId": top})}
    elif name in ("fragmentNavigated", "historyUpdated"):
        yield "Page.navigatedWithinDocument", frame
    elif name == "contextDestroyed":
        yield "Page.frameDetached", frame
    elif name == "userPromptOpened":
        yield "Page.javascriptDialogOpening", params
    elif name == "userPromptClosed":
        yield "Page.javascriptDialogClosed", {}
    elif name == "downloadEnd":
        state = "completed" if params["status"] == "complete" else "canceled"
        yield (
            "Page.downloadProgress",
            {"guid": _download_id(params), "state": state, "filePath": params.get("filepath")},
        )
    if name == "downloadWillBegin":
        yield "Page.downloadWillBegin", params | {"guid": _download_id(params)}
    if name in _LOAD_ENDED:
        yield "Page.frameStoppedLoading", frame


def _download_id(params: Message) -> str:
    return str(params.get("download") or params["navigation"] or params["url"])


def _network(name: str, params: Message) -> Iterator[tuple[str, Message]]:
    request, response = params["request"], params.get("response", {})
    common = {"requestId": request["request"]}
    is_redirect = response.get("status") in (301, 302, 303, 307, 308) and "location" in _headers(response)
    if name == "beforeRequestSent":
        headers = _headers(request)
        kind = _TYPES.get(request["initiatorType"]) or _TYPES.get(request["destination"], "Other")
        is_beacon = kind == "Other" and request["method"] == "POST" and headers.get("sec-fetch-mode") == "no-cors"
        kind = "Ping" if is_beacon and request["initiatorType"] is None else kind
        kind = "Preflight" if "access-control-request-method" in headers else kind
        sent = {"url": request["url"].partition("#")[0], "method": request["method"], "headers": headers}
        # Only a navigation's own request survives it; the rest get an id that no document has.
        origin = {"loaderId": params["navigation"] or "", "wallTime": params["timestamp"] / 1000, "type": kind}
        yield (
            "Network.requestWillBeSent",
            common | origin | {"request": sent | {"hasPostData": bool(request["bodySize"])}},
        )
    elif name == "responseStarted":
        yield from [("Network.requestServedFromCache", common)] if response["fromCache"] else []
        yield (
            "Network.responseReceived",
            common | {"response": {"status": response["status"], "headers": _headers(response)}},
        )
        yield from [("Network.loadingFinished", common)] if is_redirect else []
    elif name == "responseCompleted" and not is_redirect:
        yield (
            "Network.responseReceived",
            common | {"response": {"status": response["status"], "headers": _headers(response)}},
        )
        yield "Network.loadingFinished", common
    elif name == "fetchError":
        was_dropped = "ABORT" in params["errorText"].upper()
        error = "net::ERR_ABORTED" if was_dropped else params["errorText"]
        yield "Network.loadingFailed", common | {"errorText": error, "canceled": was_dropped}


def _text(value: Message) -> str:
    return str(value["value"]) if value["type"] == "string" else base64.b64decode(value["value"]).decode("latin-1")


def _headers(message: Message) -> dict[str, str]:
    return {header["name"].lower(): _text(header["value"]) for header in message.get("headers", ())}


def as_cookie(cookie: Message) -> Message:
    return cookie | {"value": _text(cookie["value"])}


def is_sent_to(cookie: Message, url: str) -> bool:
    """BiDi lists every cookie of the browser."""
    parts, domain, path = parse(url), cookie["domain"], cookie["path"]
    if parts is None:
        return False
    has_host = f".{parts.host}".endswith(domain) if domain.startswith(".") else parts.host == domain
    has_path = parts.path == path or parts.path.startswith(path if path.endswith("/") else f"{path}/")
    is_secure = parts.origin.startswith("https:") or parts.host in ("localhost", "127.0.0.1")
    return has_host and has_path and (is_secure or not cookie["secure"])
