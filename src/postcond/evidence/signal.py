"""One kind of observation, together with what may be missing from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

T_co = TypeVar("T_co", covariant=True)
U = TypeVar("U")


@dataclass(frozen=True, slots=True)
class Signal(Generic[T_co]):
    """What was seen, and the gap: why that may not be all.

    There are three states. A *whole* signal has no gap, so it can prove that something is not there. A *partial* one
    proves only what is in it. An *absent* one has nothing but its gap. There is no plain way to the value, so that
    whoever reads it has to say what a gap means to them: `read` gives both, `whole` treats a partial signal as
    absent, and `so_far` is for code that draws nothing from an absence.
    """

    _seen: T_co | None
    gap: str | None = None

    def __post_init__(self) -> None:
        if self._seen is None and not self.gap:
            raise ValueError("a signal with no value has to say why")

    def read(self) -> tuple[T_co | None, str | None]:
        """What was seen, or None if nothing was; and the gap."""
        return self._seen, self.gap

    @property
    def whole(self) -> T_co | None:
        """What was seen, if nothing is missing from it."""
        return None if self.gap else self._seen

    @property
    def so_far(self) -> T_co | None:
        """What was seen, whole or not. It proves that what is in it was there, and nothing more."""
        return self._seen

    @property
    def is_absent(self) -> bool:
        return self._seen is None

    def with_gap(self, why: str | None) -> "Signal[T_co]":
        """The same, with this gap unless it has one already."""
        return Signal(self._seen, why) if why and not self.gap else self

    def map(self, change: Callable[[T_co], U]) -> "Signal[U]":
        """Something derived from the value, which inherits its gap."""
        return Signal(None if self._seen is None else change(self._seen), self.gap)


def absent(why: str) -> Signal[Any]:
    """A signal that was not captured at all."""
    return Signal(None, why)
