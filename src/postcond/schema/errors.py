"""The error for a mistake in a contract, and how it learns its place in the file."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from postcond._util.errors import InputError
from postcond._util.text import escape, quote

Place = tuple[str | int, ...]


class ContractError(InputError):
    """A contract cannot be used. The message names the file, the line and the cause."""

    def __init__(self, cause: str, place: Place = (), *, source: str | None = None, line: int | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.place = place
        self.source = source
        self.line = line

    def __str__(self) -> str:
        if self.source is not None:
            where = self.source if self.line is None else f"{self.source}:{self.line}"
        else:
            where = ".".join(map(str, self.place))
        return escape(f"{where}: {self.cause}" if where else self.cause)


@contextmanager
def at(*place: str | int) -> Iterator[None]:
    """Errors raised inside are about this part of the document."""
    try:
        yield
    except ContractError as error:
        error.place = (*place, *error.place)
        raise


def unknown(what: str, word: object, known: Iterable[str], place: Place = ()) -> ContractError:
    """The error for a word that is none of the known ones. It suggests the nearest, or else lists them all."""
    known = list(known)
    near = get_close_matches(str(word).lower(), known, n=1, cutoff=0.55)
    advice = f"did you mean {near[0]!r}?" if near else f"use one of: {', '.join(known)}"
    return ContractError(f"unknown {what} {quote(word)}; {advice}", place)
