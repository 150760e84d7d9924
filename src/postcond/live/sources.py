"""Which kind of source a caller's target is."""

from typing import TYPE_CHECKING, Protocol, TypeAlias

from postcond._util.errors import InputError
from postcond.live import playwright, selenium
from postcond.live.endpoint import Endpoint
from postcond.live.session import Source

if TYPE_CHECKING:
    from playwright.async_api import Page as AsyncPage
    from playwright.sync_api import Page as SyncPage


class Driver(Protocol):
    """A Selenium driver."""

    @property
    def current_window_handle(self) -> str: ...


Target: TypeAlias = "SyncPage | Driver | str"
AsyncTarget: TypeAlias = "AsyncPage | Driver | str"


def source_of(target: object, tab: str | None, *, is_async: bool) -> Source:
    if isinstance(target, str):
        return Endpoint(target, tab)
    if selenium.is_driver(target):
        if tab is not None:
            raise InputError("tab= is for a CDP endpoint; a driver stands for the window that it is in")
        return selenium.source_of_driver(target)
    if not playwright.is_page(target):
        kinds = "a Playwright page, a Selenium driver or a CDP endpoint"
        raise TypeError(f"the target is {kinds}, not {type(target).__name__}")
    if playwright.is_sync(target) == is_async:
        kind, module = ("a sync", "postcond") if is_async else ("an async", "postcond.aio")
        raise TypeError(f"this is {kind} Playwright page; use {module}.watch or {module}.check")
    if tab is not None:
        raise InputError("tab= is for a CDP endpoint; a Playwright page is already one tab")
    return playwright.PlaywrightPage(target)
