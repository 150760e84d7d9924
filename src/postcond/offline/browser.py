"""The one browser in which a process rebuilds pages. It starts when it is needed, and ends when it has been idle."""

import atexit
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from postcond.live.backends.cdp.rebuilding_tab import NO_NETWORK, RebuildingTab
from postcond.live.blocking import in_background
from postcond.live.launch import launched

_IDLE_SECONDS = 10.0
_MOST_RUNS = 500
"""A browser grows as it is used, so it is started anew after this many."""


class _SharedBrowser:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.RLock()
        self._running = ExitStack()
        self._tab: RebuildingTab | None = None
        self._runs = 0
        self._timer: threading.Timer | None = None

    @contextmanager
    def tab(self) -> Iterator[RebuildingTab]:
        """Its tab, for one caller at a time. Raises Gone if there is no browser."""
        with self._lock:
            if self._timer:
                self._timer.cancel()
            if self._runs >= _MOST_RUNS:
                self.close()
            if self._tab is None:
                tab = RebuildingTab(self._running.enter_context(launched(*NO_NETWORK)).endpoint)
                self._running.callback(lambda: in_background(tab.close()))
                self._tab = tab
            self._runs += 1
            try:
                yield self._tab
            except BaseException:
                # A page that has hung or crashed it must not spoil the next run.
                self.close()
                raise
            self._timer = threading.Timer(_IDLE_SECONDS, self.close)
            self._timer.daemon = True
            self._timer.start()

    def close(self) -> None:
        with self._lock:
            self._tab, self._runs = None, 0
            self._running.close()


shared_browser = _SharedBrowser()
atexit.register(shared_browser.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=shared_browser.forget)
