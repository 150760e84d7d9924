"""How a command ends on SIGTERM or Ctrl-C.

The signal becomes an exception in the main thread, so that browsers are stopped, records written and temporary folders
removed. Whatever is still at it a moment later is cut off. That is safe: browsers, agents and workers end with this
process however it ends, and a file is never left half written.
"""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

GRACE_SECONDS = 1.3


@contextmanager
def ending_on_signals() -> Iterator[None]:
    """After a signal the exit code is 128 plus its number, whatever a library has made of the exception."""
    codes: list[int] = []

    def stop(number: int, _: object) -> None:
        if codes:
            return  # a second signal would only interrupt the cleaning up
        codes.append(128 + number)
        timer = threading.Timer(GRACE_SECONDS, os._exit, codes)
        timer.daemon = True
        timer.start()
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        # A shell makes its background jobs ignore Ctrl-C.
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, stop)
    try:
        yield
    finally:
        if codes:
            sys.exit(codes[0])
