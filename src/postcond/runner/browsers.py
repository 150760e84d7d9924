"""A new browser for each run. Starting one is most of the runner's own time, so the next starts during this run."""

import tempfile
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple, Self

from postcond.live.launch import launched


class Fresh(NamedTuple):
    """A browser that no run has used, its download folder, and what stops it."""

    endpoint: str
    downloads: Path
    cleanup: ExitStack


def _start() -> Fresh:
    with ExitStack() as stack:
        downloads = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="postcond-")))
        return Fresh(stack.enter_context(launched(downloads=downloads)).endpoint, downloads, stack.pop_all())


class Browsers:
    """Starts one browser for each of `runs`, and stops those that are left over."""

    def __init__(self, runs: int, workers: int) -> None:
        self._unstarted = runs
        self._starter = ThreadPoolExecutor(workers)
        self._spares: deque[Future[Fresh]] = deque()
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._starter.shutdown(cancel_futures=True)
        for spare in self._spares:
            if not spare.cancelled() and not spare.exception():
                spare.result().cleanup.close()

    @contextmanager
    def fresh(self) -> Iterator[Fresh]:
        """A browser of the caller's own, until the block ends."""
        with self._lock:
            # Two are under way: one for this run, and one for whichever run comes next.
            while len(self._spares) < 2 and self._unstarted:
                self._spares.append(self._starter.submit(_start))
                self._unstarted -= 1
            ours = self._spares.popleft()
        with (browser := ours.result()).cleanup:
            yield browser
