"""`learn_page`, `learn_step` and `learn_receipts`: they take the looks that `drafting.py` asks for."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager

from postcond.checks.base import Cause
from postcond.learn import drafting
from postcond.learn.draft import Draft
from postcond.learn.drafting import SURVEY, Learning, Receipts
from postcond.learn.refusing import LearnError
from postcond.live import watching
from postcond.live.backends.registry import AsyncTarget, Target
from postcond.live.errors import Gone
from postcond.live.options import Options

_HOLD_AFTER_A_CHANGE = 0.3


class Lesson:
    """One action that is being learned from."""

    def __init__(self, result: Sequence[Draft]) -> None:
        """`result` is empty until the action has ended."""
        self._result = result

    @property
    def draft(self) -> Draft:
        """The learned contract, once the `with` block has ended."""
        if not self._result:
            raise RuntimeError("there is no draft until the `with` block has ended without an exception")
        return self._result[0]


def _drive(steps: Learning, target: Target, tab: str | None) -> Draft:
    try:
        contract, options = next(steps)
        while True:
            contract, options = steps.send(watching.check(target, contract, **options | Options(tab=tab)))
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]


async def _drive_async(steps: Learning, target: AsyncTarget, tab: str | None) -> Draft:
    try:
        contract, options = next(steps)
        while True:
            contract, options = steps.send(await watching.check_async(target, contract, **options | Options(tab=tab)))
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]


def learn_receipts(good: Receipts, bad: Receipts = ()) -> Draft:
    """Learn a contract from the receipts of good visits, and of bad ones, with no browser."""
    return drafting.from_receipts(good, bad)


def learn_page(
    target: Target, *, good: Receipts = (), bad: Receipts = (), tab: str | None = None, timeout: float | None = None
) -> Draft:
    """Learn a contract from a page that is right. Raises `LearnError` on a blank, error or loading page."""
    return _drive(drafting.from_page(timeout, good, bad), target, tab)


async def learn_page_async(
    target: AsyncTarget,
    *,
    good: Receipts = (),
    bad: Receipts = (),
    tab: str | None = None,
    timeout: float | None = None,
) -> Draft:
    """Learn a contract from a page that is right. Raises `LearnError` on a blank, error or loading page."""
    return await _drive_async(drafting.from_page(timeout, good, bad), target, tab)


@contextmanager
def learn_step(target: Target, *, tab: str | None = None, timeout: float | None = None) -> Iterator[Lesson]:
    """Learn a contract from the action in the `with` block, done right. The result is in `lesson.draft`."""
    result: list[Draft] = []
    with watching.watch(target, SURVEY, tab=tab, timeout=timeout, hold=_HOLD_AFTER_A_CHANGE, survey=True) as step:
        yield Lesson(result)
    result.append(_drive(drafting.from_page(timeout, (), (), step.receipt, watching.unmasked(step)), target, tab))


@asynccontextmanager
async def learn_step_async(
    target: AsyncTarget, *, tab: str | None = None, timeout: float | None = None
) -> AsyncIterator[Lesson]:
    """Learn a contract from the action in the `async with` block, done right."""
    result: list[Draft] = []
    options = Options(tab=tab, timeout=timeout, hold=_HOLD_AFTER_A_CHANGE, survey=True)
    async with watching.watch_async(target, SURVEY, **options) as step:
        yield Lesson(result)
    result.append(
        await _drive_async(drafting.from_page(timeout, (), (), step.receipt, watching.unmasked(step)), target, tab)
    )


def open_and_learn(url: str, good: Receipts, bad: Receipts, timeout: float | None) -> Draft:
    """Start a browser, load the address, and learn from that page."""
    from postcond.live.launch import launched

    try:
        with launched() as browser:
            options = Options(timeout=timeout, hold=_HOLD_AFTER_A_CHANGE, survey=True)
            first = watching.visit(browser.endpoint, url, SURVEY, **options)
            return _drive(drafting.from_page(timeout, good, bad, first), browser.endpoint, None)
    except Gone as error:
        raise LearnError(Cause.EVIDENCE_MISSING, str(error)) from None
