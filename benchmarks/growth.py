"""How time and memory grow with a run: from the browser's events to the receipt, at 1,000 and at 10,000 of each kind.

The events are made here and not by a browser, whose own cost would hide ours. In line with the input is a ratio of 10.
"""

import asyncio
import json
import random
import time
import tracemalloc

from measuring import run_parts

import postcond
from postcond.evidence import Evidence, Signal, Timing
from postcond.live.backends import events
from postcond.live.traffic import Traffic
from postcond.live.transits import transits
from postcond.receipt import issue

SITE = "https://shop.test"
CONTRACT = postcond.load(
    {"site": SITE, "expect": [{"request": {"method": "POST", "url": "/api/**"}}, {"no_other_writes": True}]}
)


def exchange(number, method, path, status, body=b""):
    yield events.RequestBegan(str(number), number, "tab", "page", "fetch", method, SITE + path, {}, body)
    yield events.RequestAnswered(str(number), number, status, "application/json", 0, "server")
    yield events.RequestEnded(str(number), number, "finished")


def read(number):
    return exchange(number, "GET", f"/items/{number}", 200)


def write(number):
    """Half of them fail, each at one address and with a body of its own."""
    return exchange(number, "POST", "/api/items", 500 if number % 2 else 200, json.dumps({"item": number}).encode())


def token(number):
    return exchange(number, "POST", f"/api/file?signature={random.Random(number).randbytes(16).hex()}", 200)


def message(number):
    for direction in ("sent", "received"):
        yield events.SocketMessage("socket", number, "tab", "wss://shop.test/", direction, json.dumps({"id": number}))


async def run(kind, size):
    traffic = Traffic(None, CONTRACT.scope(Evidence()), CONTRACT.needs, lambda: None)
    for number in range(size):
        for event in kind(number):
            traffic.note(event)
    evidence = Evidence(url=Signal(SITE), network=traffic.signal(), timing=Timing(True, 0, 0.1, 1))
    transits(traffic, CONTRACT.scope(evidence), awaits_reads=True)
    issue(CONTRACT, evidence).to_json()


def cost(kind, size):
    """CPU seconds, the least of three, and peak MiB."""
    seconds = []
    for _ in range(3):
        started = time.process_time()
        asyncio.run(run(kind, size))
        seconds.append(time.process_time() - started)
    tracemalloc.start()
    asyncio.run(run(kind, size))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(seconds), peak / 2**20


def growth(_):
    for kind in (read, write, token, message):
        (time_small, memory_small), (time_large, memory_large) = cost(kind, 1_000), cost(kind, 10_000)
        yield (
            f"{kind.__name__ + 's':<9} {time_small:.2f} s to {time_large:.2f} s (x{time_large / time_small:.1f}), "
            f"{memory_small:.1f} MiB to {memory_large:.1f} MiB (x{memory_large / memory_small:.1f})"
        )


if __name__ == "__main__":
    run_parts([growth])
