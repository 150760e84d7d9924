"""Times one look for a `row` against one for a `text`, in turns, on a table of 10,000 rows."""

import time
from statistics import median

from generated.playing import own_browser

import postcond

ROWS, TURNS = 10_000, 15
TABLE = "<table><tr><th>Invoice<th>Customer<th>Total<th>Status" + "".join(
    f"<tr><td>RE-{n}<td>Shop {n % 97}<td>{n * 1.25:,.2f}<td>{'Open' if n % 3 else 'Paid'}" for n in range(ROWS)
)
CASES = {"a row that is there": ("RE-9000", "verified"), "one that is not": ("RE-77777", "failed")}


def seconds(page, check, verdict):
    contract = postcond.load({"expect": [check]})
    started = time.perf_counter()
    receipt = postcond.check(page, contract, timeout=0, hold=0)
    assert receipt.verdict == verdict, receipt
    return time.perf_counter() - started


def main():
    with own_browser() as (browser, _):
        page = browser.new_page()
        page.set_content(TABLE)
        for name, (key, verdict) in CASES.items():
            checks = {"row": {"where": {"Invoice": key}, "has": {"Status": "Paid"}}}, {"text": key}
            turns = [[seconds(page, check, verdict) for check in checks] for _ in range(TURNS)]
            row, text = map(median, zip(*turns, strict=True))
            print(f"{name}: row {row * 1000:.0f} ms, text {text * 1000:.0f} ms, ratio {row / text:.2f}")


if __name__ == "__main__":
    main()
