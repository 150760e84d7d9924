"""A long run keeps its writes in bounded memory, and says what it has dropped. The limits are made small for that."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import postcond
from postcond.evidence import Evidence, Signal, Timing
from postcond.live import messages, traffic
from postcond.live.backends import events
from postcond.receipt import issue

SITE = "https://shop.test"
SAVE = {"method": "POST", "url": "/save"}


class Replies:
    async def response_body(self, request):
        return json.dumps({"number": int(request), "padding": "x" * 2_000})


def exchange(number, method="POST", status=201, body=b"{}", path="/save"):
    yield events.RequestBegan(str(number), number, "tab", "page", "fetch", method, SITE + path, {}, body)
    yield events.RequestAnswered(str(number), number, status, "application/json", 0, "server")
    yield events.RequestEnded(str(number), number, "finished")


def message(direction, number):
    yield events.SocketMessage("socket", number, "tab", "wss://shop.test/", direction, json.dumps({"id": number}))


def receipt_after(happenings, *checks):
    contract = postcond.load({"site": SITE, "expect": list(checks)})

    async def record():
        recording = traffic.Traffic(Replies(), contract.scope(Evidence()), contract.needs, lambda: None)
        for happening in happenings:
            for event in happening:
                recording.note(event)
        await recording.read_responses()
        return recording.signal()

    with ThreadPoolExecutor() as thread:  # sync Playwright may occupy this one
        network = thread.submit(asyncio.run, record()).result()
    return issue(contract, Evidence(url=Signal(SITE), network=network, timing=Timing(True, 0, 0.1, 1)))


def verdicts(receipt):
    return [finding.verdict for finding in receipt.findings]


def test_reads_are_dropped_and_the_first_write_is_not(monkeypatch):
    monkeypatch.setattr(traffic, "MOST_READS", 10)
    reads = (exchange(number, "GET", 200, b"", "/item") for number in range(1, 100))
    receipt = receipt_after([exchange(0), *reads], {"request": SAVE | {"count": 1}}, {"not": {"request": "/admin"}})
    assert verdicts(receipt) == ["verified", "unresolved"]
    assert len(receipt.evidence.network.requests) <= 12


def test_more_writes_than_are_kept_leave_a_gap(monkeypatch):
    monkeypatch.setattr(traffic, "MOST_WRITES", 5)
    found = [receipt_after(map(exchange, range(count)), {"request": SAVE}).verdict for count in (5, 6)]
    assert found == ["verified", "unresolved"]


def large_writes():
    return (exchange(n, body=json.dumps({"number": n, "padding": "x" * 2_000}).encode()) for n in range(5))


def test_the_body_that_a_check_asks_for_outlasts_the_others(monkeypatch):
    monkeypatch.setattr(traffic, "BODY_BYTES", 3_000)
    last = SAVE | {"body": {"number": 4}}
    receipt = receipt_after(large_writes(), {"request": last}, {"request": last | {"count": 1}})
    assert verdicts(receipt) == ["verified", "unresolved"]


def test_a_reply_that_was_dropped_is_not_taken_to_differ(monkeypatch):
    monkeypatch.setattr(traffic, "BODY_BYTES", 3_000)
    checks = ({"request": SAVE | {"response": {"number": number}}} for number in (0, 4))
    assert verdicts(receipt_after(large_writes(), *checks)) == ["verified", "unresolved"]


def test_an_answer_counts_although_there_is_no_room_to_keep_it(monkeypatch):
    monkeypatch.setattr(messages, "MOST_READS", 2)
    talk = [message(direction, number) for number in range(5) for direction in ("sent", "received")]
    receipt = receipt_after(talk, {"socket": {"sent": {"id": 4}}}, {"socket": {"received": {"id": 4}}})
    assert verdicts(receipt) == ["verified", "unresolved"]


def test_n36_one_failure_among_thousands_of_retries_is_found():
    def verdict(count):
        bodies = (json.dumps({"item": n // 2}).encode() for n in range(count))
        writes = (exchange(n, status=201 if n % 2 else 500, body=body) for n, body in enumerate(bodies))
        return receipt_after(writes, {"request": SAVE}).verdict

    assert [verdict(4_000), verdict(4_001)] == ["verified", "unresolved"]
