"""JUnit XML. `failed` is a failure and `unresolved` an error, so that neither can pass for a success."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.sax.saxutils import escape as escape_xml
from xml.sax.saxutils import quoteattr

from postcond._util.text import escape
from postcond.checks.base import Finding
from postcond.evidence import Verdict
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED
from postcond.receipt import Receipt
from postcond.runs.record import Policy, RunRecord


class Case(NamedTuple):
    """One JUnit test case."""

    group: str
    name: str
    verdict: Verdict
    message: str
    details: str


def of_receipt(receipt: Receipt) -> Iterator[Case]:
    """One case for the whole contract, since its checks hold together or not at all."""
    name = receipt.contract.name or receipt.contract.source or "contract"
    yield Case("postcond", name, receipt.verdict, receipt.diagnosis.summary if receipt.diagnosis else "", str(receipt))


def of_records(records: Iterable[RunRecord], policy: Policy) -> Iterator[Case]:
    """One case for each run, grouped by task."""
    for record in records:
        verdict = policy.apply(record.outcome, record.stop)
        lines = list(map(_line, record.findings)) if verdict is record.outcome else [f"it ended with {record.stop}"]
        message = (record.reason if verdict is UNRESOLVED else None) or "".join(lines[:1])
        yield Case(record.task or "no task", record.run or "no run", verdict, message, "\n".join(lines))


def _line(finding: Finding) -> str:
    return f"{finding.kind}: expected {finding.expected}; observed {finding.observed}"


def junit(cases: Iterable[Case]) -> bytes:
    """The XML document, in UTF-8."""
    rows, tally = [], Counter[Verdict]()
    for case in cases:
        tally[case.verdict] += 1
        tag = "failure" if case.verdict is FAILED else "error"
        details = escape_xml("\n".join(map(escape, case.details.split("\n"))))
        inner = f"<{tag} type={quoteattr(case.verdict)} message={quoteattr(escape(case.message))}>{details}</{tag}>"
        names = f"classname={quoteattr(escape(case.group))} name={quoteattr(escape(case.name))}"
        rows.append(f"<testcase {names}>{'' if case.verdict is VERIFIED else inner}</testcase>")
    counts = f'tests="{len(rows)}" failures="{tally[FAILED]}" errors="{tally[UNRESOLVED]}"'
    head = ['<?xml version="1.0" encoding="utf-8"?>', f'<testsuites><testsuite name="postcond" {counts}>']
    return "\n".join([*head, *rows, "</testsuite></testsuites>\n"]).encode()
