"""The `verify` fixture. pytest loads this for every test run on the machine, so it imports nothing until it is used."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from postcond.contract import Contract
    from postcond.live.watching import Step
    from postcond.receipt import Receipt


class Verify:
    """Checks that fail the test unless they are verified. The target is the test's `page`, unless one is given."""

    def __init__(self, request: pytest.FixtureRequest) -> None:
        self._request = request
        self._saved = 0

    def __call__(self, contract: Any, *, target: Any = None, params: Any = None, **options: Any) -> "Receipt":
        from postcond.live.watching import check

        __tracebackhide__ = True
        receipt = check(self._target(target), self._load(contract, params), **{"screenshot": True, **options})
        return self._require(receipt)

    @contextmanager
    def watch(self, contract: Any, *, target: Any = None, params: Any = None, **options: Any) -> "Iterator[Step]":
        """Check what the action in the `with` block brings about."""
        from postcond.live.watching import watch

        __tracebackhide__ = True
        with watch(self._target(target), self._load(contract, params), **{"screenshot": True, **options}) as step:
            yield step
        self._require(step.receipt)

    def _target(self, target: Any) -> Any:
        return self._request.getfixturevalue("page") if target is None else target

    def _load(self, contract: Any, params: Any) -> "Contract":
        from postcond.contract import load

        beside = self._request.path.parent / contract if isinstance(contract, str | Path) else None
        return load(beside if beside and beside.is_file() else contract, params)

    def _require(self, receipt: "Receipt") -> "Receipt":
        __tracebackhide__ = True
        if receipt:
            return receipt
        from postcond.report.receipt_page import receipt_page

        self._saved += 1
        path = self._folder() / f"receipt-{self._saved}.json"
        receipt.save(path)
        path.with_suffix(".html").write_text(receipt_page(receipt), encoding="utf-8")
        self._request.node.user_properties.append(("postcond_receipt", str(path)))
        raise AssertionError(f"{receipt}\n\n  The receipt is {path}, with a page beside it.")

    def _folder(self) -> Path:
        """Where pytest-playwright keeps the test's trace and video, if it is installed."""
        try:
            return Path(self._request.getfixturevalue("output_path"))
        except pytest.FixtureLookupError:
            name = re.sub(r"[^A-Za-z0-9]+", "-", self._request.node.nodeid)[-200:]
            return self._request.config.rootpath / "test-results" / name


@pytest.fixture
def verify(request: pytest.FixtureRequest) -> Verify:
    """`verify(contract)` checks the page, and `with verify.watch(contract):` an action. A failure keeps its receipt."""
    return Verify(request)
