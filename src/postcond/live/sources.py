"""Which kind of source a caller's target is."""

from typing import TYPE_CHECKING, TypeAlias

from postcond.evidence.files import InputError
from postcond.live import playwright
from postcond.live.endpoint import Endpoint
from postcond.live.session import Source

if TYPE_CHECKING:
    from playwright.async_api import Page as AsyncPage
    from playwright.sync_api import Page as SyncPage

Target: TypeAlias = "SyncPage | str"
AsyncTarget: TypeAlias = "AsyncPage | str"


def source_of(target: object, tab: str | None, *, is_async: bool) -> Source:
    if isinstance(target, str):
        return Endpoint(target, tab)
    if not playwright.is_page(target):
        raise TypeError(f"the target is a Playwright page or a CDP endpoint, not {type(target).__name__}")
    if playwright.is_sync(target) == is_async:
        kind, module = ("a sync", "postcond") if is_async else ("an async", "postcond.aio")
        raise TypeError(f"this is {kind} Playwright page; use {module}.watch or {module}.check")
    if tab is not None:
        raise InputError("tab= is for a CDP endpoint; a Playwright page is already one tab")
    return playwright.PlaywrightPage(target)
