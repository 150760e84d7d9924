"""A client for OpenAI's chat completions, as llama.cpp, vLLM, Ollama and most hosted services offer them.

It follows no redirect and asks no proxy, so the key and the message go only where the user said.
"""

import base64
import http.client
import os
import re
import time
from contextlib import closing, suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

import msgspec

from postcond._util.decoding import value_of
from postcond._util.errors import InputError
from postcond._util.text import MASKED, quote
from postcond.reader.protocol import SCHEMA, NoReading, NoService, conversation
from postcond.receipt.secrets import Secrets

KEY = "POSTCOND_READER_KEY"
MAX_REPLY_BYTES = 1 << 20

_FORM = "a reader is MODEL@URL, as in small@http://127.0.0.1:8080/v1"
_PATH = "/chat/completions"
_PAUSES_IN_SECONDS = (0.5, 2.0)
_WORTH_REPEATING = (408, 429, 500, 502, 503, 504, 529)
_STRICTLY = {
    "temperature": 0,
    "max_tokens": 1_000,
    "response_format": {"type": "json_schema", "json_schema": {"name": "reading", "strict": True, "schema": SCHEMA}},
}


class _Response(NamedTuple):
    status: int
    content: bytes
    retry_after: str


class ChatEndpoint:
    """One model behind one URL. `name` has neither the URL's user info nor its query, where a key may stand."""

    def __init__(self, address: str, seconds: float) -> None:
        # No error repeats the address, for the same reason.
        named = re.fullmatch(r"(?!https?://)(.+?)@(https?://[!-~]+)", address.strip())
        try:
            parts = urlsplit(named[2] if named else "")
            self._host, self._port = parts.hostname or "", parts.port
        except ValueError:
            raise InputError(f"the reader's URL is not valid; {_FORM}") from None
        # An unescaped slash in a password would leave the rest of it in the path.
        if not named or not self._host or "@" in parts.path + parts.fragment:
            raise InputError(_FORM)
        self._model, self._seconds = named[1], seconds
        self._kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        base = parts.path.rstrip("/").removesuffix(_PATH) or "/v1"
        self._target = base + _PATH + (f"?{parts.query}" if parts.query else "")
        self.name = f"{self._model}@{parts.scheme}://{parts.netloc.rpartition('@')[2]}{base}"
        key = os.environ.get(KEY, "").strip()
        if not re.fullmatch(r"[ -~]*", key):
            raise InputError(f"{KEY} has characters that cannot be sent in a header")
        login = [unquote(part or "") for part in (parts.username, parts.password)]
        basic = base64.b64encode(":".join(login).encode()).decode() if any(login) else ""
        self._headers = {"Content-Type": "application/json", "Accept": "application/json", "User-Agent": "postcond"}
        self._headers |= {"Authorization": f"Bearer {key}" if key else f"Basic {basic}"} if key or basic else {}
        self._secrets = [key, basic, *login, parts.query, *(value for _, value in parse_qsl(parts.query))]
        self._settings: dict[str, Any] = _STRICTLY

    def __call__(self, message: str, prompt: str | None) -> str:
        """The model's reply. Raises `NoReading`."""
        deadline, settings = time.monotonic() + self._seconds, self._settings
        request = {"model": self._model, "messages": conversation(message, prompt)}
        response = self._patiently(request | settings, deadline)
        if response.status in (400, 422) and settings:
            # Some servers know no schema, and some models take no temperature. The reply is checked either way.
            response = self._patiently(request, deadline)
            self._settings = {} if response.status == 200 else settings
        if response.status != 200:
            kind = NoReading if response.status in (400, 413, 422) else NoService
            raise kind(f"it answered {response.status}{self._cause(response)}")
        with suppress(ValueError, LookupError, TypeError):
            if isinstance(content := value_of(response.content)["choices"][0]["message"]["content"], str):
                return content
        raise NoReading("its reply is not a chat completion with text")

    def _patiently(self, request: dict[str, Any], deadline: float) -> _Response:
        body = msgspec.json.encode(request)
        for usual in _PAUSES_IN_SECONDS:
            response = self._post(body, deadline)
            pause = float(response.retry_after) if re.fullmatch(r"\d+(\.\d+)?", response.retry_after) else usual
            if response.status not in _WORTH_REPEATING or time.monotonic() + pause >= deadline:
                return response
            time.sleep(pause)
        return self._post(body, deadline)

    def _post(self, body: bytes, deadline: float) -> _Response:
        try:
            with closing(self._kind(self._host, self._port, timeout=max(deadline - time.monotonic(), 0.01))) as link:
                link.request("POST", self._target, body, self._headers)
                with link.getresponse() as response:
                    content = b""
                    while chunk := response.read1(1 << 16):
                        if len(content := content + chunk) > MAX_REPLY_BYTES:
                            raise NoReading(f"its reply is larger than {MAX_REPLY_BYTES >> 20} MiB")
                        if time.monotonic() > deadline:
                            raise TimeoutError
                    return _Response(response.status, content, response.getheader("Retry-After", ""))
        except TimeoutError:
            raise NoService(f"it did not answer within {self._seconds:g} s") from None
        except (OSError, http.client.HTTPException, ValueError) as error:
            raise NoService(
                f"it cannot be reached: {getattr(error, 'strerror', None) or type(error).__name__}"
            ) from None

    def _cause(self, response: _Response) -> str:
        if response.status in (401, 403):  # such a reply may show a part of the key
            return f"; check the key in {KEY}"
        if 300 <= response.status < 400:
            return ", a redirect, which is not followed"
        with suppress(ValueError, LookupError, TypeError):
            error = value_of(response.content)["error"]
            text = str(error["message"] if isinstance(error, dict) else error)
            for secret in sorted(filter(None, self._secrets), key=len, reverse=True):
                text = text.replace(secret, MASKED)
            return f": {quote(Secrets().mask_log(text[:1_000]), 200)}"
        return ""
