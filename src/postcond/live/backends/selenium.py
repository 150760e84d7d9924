"""A Selenium driver, as the tab that it is in: Chromium through its CDP endpoint, and Firefox through WebDriver BiDi.

Either way the connection is our own, so the driver's commands never wait behind a look.
"""

from collections.abc import Mapping
from typing import Any

from postcond._util.errors import InputError
from postcond.live.backends.base import Backend
from postcond.live.backends.cdp.endpoint import Endpoint
from postcond.live.backends.cdp.session import Session
from postcond.live.errors import Gone

_CHROMIUM = ("goog:chromeOptions", "ms:edgeOptions")


def is_driver(target: object) -> bool:
    """Told without importing Selenium."""
    return any(kind.__module__ == "selenium.webdriver.remote.webdriver" for kind in type(target).__mro__)


def window_of(driver: Any) -> str | None:
    """None once the window, the browser or the driver is gone."""
    from selenium.common.exceptions import WebDriverException
    from urllib3.exceptions import HTTPError

    try:
        return str(driver.current_window_handle)
    except (WebDriverException, HTTPError, OSError):
        return None


def browser_address(capabilities: Mapping[str, Any]) -> str | None:
    """Where the session's browser takes a connection of our own, if it does."""
    if capabilities.get("browserName") == "firefox":
        return address if isinstance(address := capabilities.get("webSocketUrl"), str) else None
    addresses = (capabilities.get(key, {}).get("debuggerAddress") for key in _CHROMIUM)
    # A grid passes the protocol through, since its browser's own address is on another machine.
    return next(filter(None, (capabilities.get("se:cdp"), *addresses)), None)


class _Lost(Endpoint):
    async def new_session(self) -> Session:
        raise Gone("the driver's window or browser was closed")


def backend_for(driver: Any, tab: str | None, is_async: bool) -> Backend | None:
    """The backend for the driver's browser, on the window that it is in now."""
    if not is_driver(driver):
        return None
    if tab is not None:
        raise InputError("tab= is for a CDP endpoint; a driver stands for the window that it is in")
    capabilities = driver.capabilities
    browser = capabilities.get("browserName")
    address = browser_address(capabilities)
    if not address and browser == "firefox":
        raise InputError("postcond reads Firefox through WebDriver BiDi; start it with options.enable_bidi = True")
    if not address:
        raise InputError(
            f"postcond reads Selenium drivers of Chrome, Chromium, Edge and Firefox, and this is {browser}"
        )
    if (window := window_of(driver)) is None:
        return _Lost(address, None)
    if browser == "firefox":
        from postcond.live.backends.bidi.backend import BidiBackend

        return BidiBackend(address, window)
    backend = Endpoint(address, window.removeprefix("CDwindow-"))
    backend.name = "selenium"
    return backend
