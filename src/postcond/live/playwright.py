"""A Playwright page, sync or async.

Both kinds wrap one asyncio object, `_impl_obj`. Going through it is what lets a command time out: the sync API would
wait for ever on a hung page.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from postcond._util.errors import InputError
from postcond.live.session import Gone, Message, Refused, Session


def is_page(target: object) -> bool:
    return type(target).__name__ == "Page" and type(target).__module__.startswith("playwright.")


def is_sync(page: object) -> bool:
    return hasattr(page, "_sync")


def has_stopped(page: Any) -> bool:
    return bool(page._loop.is_closed())


class _PageSession(Session):
    def __init__(self, session: Any, page: Any) -> None:
        super().__init__()
        self._session = session
        self._page = page
        page.on("close", self._closed)

    def on(self, event: str, listener: Callable[[Message], object]) -> None:
        if event != "gone" and event not in self._listeners:
            self._session._impl_obj.on(event, lambda params=None: self.emit(event, params or {}))
        super().on(event, listener)

    async def send(self, method: str, **params: Any) -> Message:
        if self.gone:
            raise Gone(self.gone)
        try:
            return dict(await self._session.send(method, params))
        except Exception as error:  # noqa: BLE001 - a lost driver raises the bare class
            why = _why_gone(error)
            if why is None:
                raise Refused(str(error).rpartition("): ")[2]) from None
            self.lose(why)
            raise Gone(why) from None

    async def close(self) -> None:
        was_open = self.gone is None
        await super().close()
        self._page.remove_listener("close", self._closed)
        if was_open:
            self.soon(self._detach())

    async def _detach(self) -> None:
        try:
            await self._session.detach()
        except Exception as error:  # noqa: BLE001 - a lost driver raises the bare class
            _why_gone(error)

    def _closed(self, _: object) -> None:
        self.lose("the tab was closed")


def _why_gone(error: Exception) -> str | None:
    """None for a command that merely failed. An error that is not Playwright's is raised again."""
    from playwright.async_api import Error

    text = str(error)
    if "Connection closed" in text or isinstance(error, ConnectionError):
        return "the connection to the browser was lost"
    if not isinstance(error, Error):
        raise error
    if "crashed" in text:
        return "the tab crashed"
    return "the tab or its browser was closed" if "has been closed" in text or "Target closed" in text else None


class PlaywrightPage:
    name = "playwright"

    def __init__(self, page: Any) -> None:
        self._page = page._impl_obj
        self._downloads: list[Any] = []
        self._note_download = self._downloads.append
        self._follows_downloads = False
        browser = page.context.browser
        if browser and browser.browser_type.name != "chromium":
            raise InputError(
                f"postcond reads Playwright pages in Chromium only, and this is {browser.browser_type.name}"
            )

    async def session(self) -> Session:
        from playwright.async_api import BrowserContext, Page

        if self._page.is_closed() or has_stopped(self._page):
            raise Gone("the tab was closed")
        try:
            return _PageSession(await BrowserContext(self._page.context).new_cdp_session(Page(self._page)), self._page)
        except Exception as error:  # noqa: BLE001 - a lost driver raises the bare class
            raise Gone(_why_gone(error) or f"Playwright gave no session: {error}") from None

    def kept(self) -> dict[str, Any]:
        # On the page itself, so that it is collected with the page.
        kept: dict[str, Any] = self._page.__dict__.setdefault("_postcond", {})
        return kept

    def follow_downloads(self) -> Callable[[int, str], Awaitable[Path | None]]:
        self._page.on("download", self._note_download)
        self._follows_downloads = True
        return self._path_of

    async def _path_of(self, number: int, url: str) -> Path | None:
        from playwright.async_api import Download, Error

        same_url = [download for download in self._downloads if download.url == url]
        with suppress(Error, IndexError):
            return await Download(same_url[number]).path()
        return None

    async def close(self) -> None:
        if self._follows_downloads:
            self._page.remove_listener("download", self._note_download)
