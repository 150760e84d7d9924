"""One watch over a whole run on a phone, where there are no tabs to follow."""

from postcond.contract import Contract
from postcond.evidence import Evidence
from postcond.live.backends.appium import Phone
from postcond.live.observer import Caller
from postcond.live.options import Options
from postcond.live.phone import PhoneVerification
from postcond.receipt import Receipt


class PhoneFollowing:
    """What a gate asks of `Following`, for a phone."""

    def __init__(self, contract: Contract, options: Options, caller: Caller, phone: Phone) -> None:
        self._contract = contract
        self._watch = PhoneVerification(phone, contract, options, caller)
        self._outage: str | None = None
        self.start: Evidence | None = None
        """The look at the screen when watching began."""

    @property
    def is_gone(self) -> bool:
        """Whether the session has ended."""
        return self._watch.failure is not None

    @property
    def blindness(self) -> str | None:
        """Why the screen could not be read when watching began, or never will be again."""
        return self._watch.failure or self._outage

    async def begin(self) -> None:
        """Take the look before the run."""
        self._watch.answer = "" if "answer" in self._contract.needs.signals else None
        await self._watch.begin()
        self.start = self._watch.before
        self._outage = self.start.outage if self.start else None
        if self._contract.expects_an_answer:
            self._watch.before = None

    async def receipt(self, answer: str | None, *, waits: bool = True) -> Receipt:
        """The verdict on the run so far."""
        self._watch.answer = answer
        return await self._watch.receipt(waits=waits)

    async def seems_to_hold(self) -> bool:
        """One look, with no waiting."""
        self._watch.answer = None
        return await self._watch.seems_to_hold()

    def keep(self, receipt: Receipt) -> None:
        """Write the run's folder, if one was asked for."""
        self._watch.keep(receipt)

    async def close(self) -> None:
        """Stop watching."""
        await self._watch.close()
