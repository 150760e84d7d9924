"""The runner's side of a collector."""

from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from postcond._util.decoding import text_of, value_of
from postcond._util.errors import InputError
from postcond.evidence import EventLog, Signal
from postcond.recorded.events import EventFields, events_of

_SECONDS = 10


class Collector:
    """A client of `postcond serve`. An outage or a refusal raises InputError."""

    def __init__(self, url: str, admin_token: str) -> None:
        if not url.startswith(("http://", "https://")):
            raise InputError(f"a collector's address looks like http://127.0.0.1:8750, not {url!r}")
        self.url, self._admin_token = url.rstrip("/"), admin_token

    def new_run(self) -> dict[str, Any]:
        """Make a run, and return its name, `write_token` and `read_token`."""
        return dict(value_of(self._ask("/runs", self._admin_token, b"{}")))

    def events(self, run: dict[str, Any]) -> Signal[EventLog]:
        """The events so far of a run that `new_run` returned."""
        lines = self._ask(f"/runs/{run['run']}/events", run["read_token"]).splitlines()
        return events_of(map(value_of, lines), EventFields("name", "data"))

    def _ask(self, path: str, token: str, body: bytes | None = None) -> bytes:
        request = Request(self.url + path, body, {"Authorization": f"Bearer {token}"})
        try:
            # No proxy: the admin token is for the collector alone.
            with build_opener(ProxyHandler({})).open(request, timeout=_SECONDS) as reply:
                return bytes(reply.read())
        except HTTPError as error:
            raise InputError(f"the collector answered {error.code}: {text_of(error.read(200), 'replace')}") from None
        except (OSError, HTTPException) as error:
            raise InputError(f"no collector answers at {self.url}: {getattr(error, 'reason', error)}") from None
