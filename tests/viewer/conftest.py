from datetime import date, timedelta

import pytest
from support import ledger
from support.viewing import Viewer, write_runs

from postcond.gates import Gate

PAID = {"expect": [{"row": {"where": {"Invoice": "RE-17"}, "has": {"Status": "Paid"}}}], "timeout": 0.2}


def history():
    """From 21 March nobody can check out, from 11 March `small` cannot refund, and a search fails now and then."""
    for day in range(30):
        for model in ("large", "small"):
            fails = {"checkout": day >= 20, "refund": model == "small" and day >= 10, "search": day % 10 == 4}
            for task, has_failed in fails.items():
                yield {
                    "task": task,
                    "run": f"{model}/{task}/{day}",
                    "model": model,
                    "claim": ["success", "done", "failure", "success", "none", "unknown", "success"][day % 7],
                    "stop": "step_cap" if day == 2 else "finished",
                    "outcome": "failed" if has_failed else "unresolved" if (task, day) == ("search", 7) else "verified",
                    "answer": f"It took {day} tries." if day != 12 else "Größe 100% it's_done",
                    "seconds": day * 5,
                    "checked_at": str(date(2026, 3, 1) + timedelta(day)),
                    "findings": [{"kind": "heading", "expected": f"{task} done", "observed": "Oops"}] * has_failed,
                }


@pytest.fixture(scope="session")
def folder(browser, tmp_path_factory):
    """Records, and two runs that a gate has kept. In `bad` the site says "Saved." and stores nothing."""
    folder = tmp_path_factory.mktemp("viewed")
    write_runs(folder / "history.jsonl", history())
    with ledger.serving() as app:
        for run, fault in [("good", None), ("bad", "keeps the old value")]:
            app.reset(fault=fault)
            with browser.new_context(viewport={"width": 640, "height": 480}, device_scale_factor=2) as context:
                page = context.new_page()
                page.goto(f"{app.url}/invoices")
                names = {"task": "pay", "run": run, "prompt": "Mark RE-17 as Paid."}
                with Gate(page, PAID, keep=folder / run, screenshot=True, **names) as gate:
                    ledger.edit(page)
                    if gate.claim("It is paid.").refused:
                        gate.claim("It really is paid.", last=True)
    return folder


@pytest.fixture(scope="session")
def viewer(folder):
    """Give it no labels."""
    with Viewer(folder) as viewer:
        yield viewer
