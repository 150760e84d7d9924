"""A first look: one contract on one right page and five wrong ones, then a run with no contract at all."""

from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from postcond.contract import load
from postcond.contract.no_contract import stand_in
from postcond.demo.shop import ADDRESS_FORM, ORDER, STATES, serving
from postcond.evidence import Evidence, Verdict
from postcond.live.errors import Gone
from postcond.live.launch import launched
from postcond.live.watching import visit
from postcond.receipt import Receipt, issue

CONTRACT = Path(__file__).with_name("order.yaml")
TASK = 'Change the street of order 42 to "Harbour Road 7".'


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


class Tour(NamedTuple):
    pages: list[CheckedPage]
    observed: Receipt | None = None
    """The receipt of the run that had no contract. None if the browser was lost before it."""

    def as_data(self) -> dict[str, object]:
        """For --json."""
        data: dict[str, object] = {"pages": [page.as_data() for page in self.pages]}
        if self.observed is not None:
            data["no_contract"] = {"task": TASK, "verdict": self.observed.verdict, "effects": self.observed.effects}
        return data


def run() -> Tour:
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
                return Tour(visits, visit(browser.endpoint, shop.site + ADDRESS_FORM, stand_in(TASK, True), timeout=1))
        except Gone as error:
            visits.append(CheckedPage(shop.state, issue(contract, Evidence.of_outage(str(error)))))
        return Tour(visits)


def render(tour: Tour) -> str:
    """The contract and the table of verdicts, for a terminal."""
    visits, observed = tour
    rows = [("verdict", "page", "marker", "reason"), *((v.receipt.verdict, v.page, v.marker, v.reason) for v in visits)]
    table = "\n".join(f"  {verdict:<12}{page:<15}{marker:<8}{reason}" for verdict, page, marker, reason in rows)
    contract = indent(CONTRACT.read_text(encoding="utf-8"), "  ")
    opening = 'An agent places an order, sees the page\'s "ready" marker and says done. This is what done means:'
    text = f"{opening}\n\n{contract}\nThe same contract, in a real browser:\n\n{table}"
    if observed is None:
        return text
    lead = f'With no contract. The task is: {TASK} The agent reads "Saved" and says done.'
    [finding, *_] = observed.findings[0].parts or observed.findings
    lines = f"{observed.effects}\n{observed.verdict:<10}expected {finding.expected}"
    return f"{text}\n\n{lead}\n\n{indent(lines, '  ')}"
