"""An Appium driver, as the phone whose screen it reads. Appium is never imported: the driver brings all that is used.

A phone has no second connection, so a look goes through the driver itself, and only while the caller is not acting.
"""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from postcond._util.text import quote
from postcond.live.backends.selenium import browser_address, is_driver
from postcond.live.errors import BrowserError, Gone, Refused
from postcond.live.fetching import in_thread

T = TypeVar("T")

_ENDED = ("InvalidSessionIdException", "NoSuchDriverException")


def is_phone(target: Any) -> bool:
    """An Appium session, also through Selenium's own client. One that gives a way to its browser is read as that."""
    is_appium = any(kind.__module__ == "appium.webdriver.webdriver" for kind in type(target).__mro__)
    if not is_appium and not is_driver(target):
        return False
    capabilities = target.capabilities
    is_automated = bool(capabilities.keys() & {"automationName", "appium:automationName"})
    return (is_appium or is_automated) and not (capabilities.get("browserName") and browser_address(capabilities))


class Phone:
    """Each method raises BrowserError if the driver fails, or gives no answer within `seconds`."""

    def __init__(self, driver: Any) -> None:
        self.driver = driver

    async def source(self, seconds: float) -> str:
        try:
            source = await _asked(lambda: self.driver.page_source, seconds)
        except Refused:
            # A tree that changes while the driver walks it fails once, as during an animation.
            source = await _asked(lambda: self.driver.page_source, seconds)
        if not isinstance(source, str):
            raise Refused("the driver gave no page source")
        return source

    async def app(self, platform: str, seconds: float) -> str:
        """The bundle id or package of the app in front."""
        script = "mobile: activeAppInfo" if platform == "ios" else "mobile: getCurrentPackage"
        reply = await _asked(lambda: self.driver.execute_script(script), seconds)
        app = reply.get("bundleId") if isinstance(reply, dict) else reply
        if not app or not isinstance(app, str):
            raise Refused("the driver did not say which app is in front")
        return app

    async def screenshot(self, seconds: float) -> bytes:
        return bytes(await _asked(self.driver.get_screenshot_as_png, seconds))


async def _asked(command: Callable[[], T], seconds: float) -> T:
    limit = asyncio.timeout(seconds)
    try:
        async with limit:
            return await in_thread(command)
    except Exception as error:  # noqa: BLE001 - the client's own errors, and those of its HTTP library
        if limit.expired():
            raise BrowserError(f"the phone gave no answer within {seconds:g} s") from None
        if type(error).__name__ in _ENDED:
            raise Gone("the Appium session has ended") from None
        # Without the server's stack trace, or the address of a device farm, which may hold a key.
        message = str(getattr(error, "msg", None) or "").partition("\n")[0]
        why = quote(message, 200) if message else type(error).__name__
        raise Refused(f"the phone could not be read: {why}") from None
