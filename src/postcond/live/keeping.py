"""What a kept run adds to a watch: more evidence than the contract needs. It goes to the folder, not the receipt."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from postcond.contract import Contract
from postcond.evidence import Evidence, Signal
from postcond.evidence.model import NOT_CAPTURED
from postcond.live.collectors import Collectors
from postcond.receipt import Receipt
from postcond.recorded.kept import write_run


def for_the_receipt(evidence: Evidence, contract: Contract) -> Evidence:
    """Without what only the folder is to have."""
    unasked = {name: NOT_CAPTURED[name] for name in ("journal", "console") if name not in contract.needs.signals}
    survey = evidence.survey.map(lambda one: replace(one, tables=None, fields=None))
    before = evidence.before and for_the_receipt(evidence.before, contract)
    return replace(evidence, survey=survey, before=before, **unasked)


def keep(folder: Path, contract: Contract, receipt: Receipt, seen: Evidence, collectors: Sequence[Collectors]) -> None:
    """`seen` is the unmasked evidence of the receipt. Each tab that was watched apart has collectors of its own."""
    surveys = [one.moments.pages.signal() for one in collectors]
    # Each tab numbers its documents from 0.
    numbers: dict[tuple[int, int], int] = {}
    pages = [
        replace(page, document=numbers.setdefault((tab, page.document), len(numbers)))
        for tab, signal in enumerate(surveys)
        for page in signal.so_far or ()
    ]
    gap = next(filter(None, (signal.gap for signal in surveys)), None)
    moments = Signal(sorted(pages, key=lambda page: page.at), gap) if pages else NOT_CAPTURED["moments"]
    pictures = sorted(picture for one in collectors for picture in one.moments.pages.pictures)
    write_run(folder, contract, receipt, replace(seen, moments=moments), pictures)
