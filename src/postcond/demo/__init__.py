"""A first look: one contract on one right page and five wrong ones, in a real browser."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from postcond.contract import load
from postcond.demo.shop import ORDER, STATES, serving
from postcond.evidence import Evidence, Verdict
from postcond.live.errors import Gone
from postcond.live.launch import launched
from postcond.live.watching import visit
from postcond.receipt import Receipt, issue

CONTRACT = Path(__file__).with_name("order.yaml")


class CheckedPage(NamedTuple):
    """One state of the shop, and the contract's receipt on it."""

    page: str
    receipt: Receipt

    @property
    def marker(self) -> str:
        """The colour of the "ready" marker, which is all that the agent looks at."""
        return {Verdict.VERIFIED: "green", Verdict.FAILED: "red"}.get(self.receipt.findings[0].verdict, "unknown")

    @property
    def reason(self) -> str:
        """Why the verdict is what it is, in one line."""
        diagnosis = self.receipt.diagnosis
        return f"{diagnosis.cause.replace('_', ' ')}: {diagnosis.summary}" if diagnosis else "every check holds"

    def as_data(self) -> dict[str, object]:
        """Its row for --json."""
        return {"page": self.page, "marker": self.marker, "verdict": self.receipt.verdict, "reason": self.reason}


def run() -> list[CheckedPage]:
    """Check the shop in each of its states. If the browser is lost, the last page is unresolved."""
    with serving() as shop:
        contract = load(CONTRACT, {"site": shop.site})
        visits: list[CheckedPage] = []
        try:
            with launched() as browser:
                for state in STATES:
                    shop.state = state
                    # These pages never change, so only the first is given time: the browser is still warming up.
                    timeout = 0.1 if visits else 5
                    visits.append(
                        CheckedPage(state, visit(browser.endpoint, shop.site + ORDER, contract, timeout=timeout))
                    )
        except Gone as error:
            visits.append(CheckedPage(shop.state, issue(contract, Evidence.of_outage(str(error)))))
        return visits


def render(visits: Sequence[CheckedPage]) -> str:
    """The contract and the table of verdicts, for a terminal."""
    rows = [("verdict", "page", "marker", "reason"), *((v.receipt.verdict, v.page, v.marker, v.reason) for v in visits)]
    table = "\n".join(f"  {verdict:<12}{page:<15}{marker:<8}{reason}" for verdict, page, marker, reason in rows)
    contract = indent(CONTRACT.read_text(encoding="utf-8"), "  ")
    opening = 'An agent places an order, sees the page\'s "ready" marker and says done. This is what done means:'
    return f"{opening}\n\n{contract}\nThe same contract, in a real browser:\n\n{table}"
