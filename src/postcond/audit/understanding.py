"""Whether the files said anything of claims or outcomes. A report of zeros would hide that they were not understood."""

import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from postcond._util.errors import InputError
from postcond._util.text import counted, listing, quote
from postcond.audit.columns import Columns, plain
from postcond.matching.vocabulary.logs import FAILS, PASSES

_MOST_PATHS = 200


class Understanding:
    """What each table or document was found to have."""

    def __init__(self, columns: Columns) -> None:
        self.header: set[str] = set()
        self.has_facts = False
        """Some file has a column for the claim or the outcome, or is an agent's log."""
        self._columns = columns
        self._mute: list[str] = []
        self._named: list[str] = []
        """Those of the mute files that the user named."""
        self._values: dict[str, set[str]] = {}

    def add(
        self, file: str, header: Sequence[str], sample: Iterable[Mapping[str, Any]] = (), *, is_named: bool = False
    ) -> None:
        """A file whose rows are taken for runs."""
        self.header.update(header)
        if any(self._columns.find(field, header) for field in ("claim", "outcome")) or self._columns.are_counts(header):
            self.has_facts = True
        else:
            self._mute.append(file)
            self._named += [file] * is_named
            self.remember(sample or [dict.fromkeys(header)])

    def remember(self, sample: Iterable[Mapping[str, Any]]) -> None:
        """Some rows that were not understood, for `advice`."""
        for row in sample:
            for path, value in islice(_leaves(row), _MOST_PATHS):
                if path in self._values or len(self._values) < _MOST_PATHS:
                    self._values.setdefault(path, set()).add(plain(value)[:20].removesuffix(".0"))

    def advice(self) -> list[str]:
        """Which fields the files have instead, and how to name one."""
        flags = [path for path, values in self._values.items() if values - {"none", ""}]
        flags = [path for path in flags if self._values[path] <= {*PASSES, *FAILS, "none", ""}]
        flags = [path for path in flags if not any(self._columns.find(name, [path]) for name in ("run", "repeat"))]
        examples = " or ".join(f"--map {shlex.quote(f'outcome={path}')}" for path in flags[:4])
        advice = f"Name yours with --map FIELD=COLUMN{f', such as {examples}' * bool(flags)}"
        return [f"There are {listing(map(quote, self._values), 20)}. {advice}"] * bool(self._values)

    def refusal(self, file: str) -> InputError:
        return InputError(" ".join([f"{file}: no field such as claim or outcome was found.", *self.advice()]))

    def review(self, *, is_told: bool, is_joined: bool) -> list[str]:
        """Notes, or an InputError. `is_told` says that some run has a claim or an outcome."""
        if self._mute and not (self.has_facts or is_told):
            raise self.refusal(listing(self._mute, 2))
        if is_joined:
            return []
        if self._named:
            raise self.refusal(self._named[0])
        note = f"no claim or outcome is in {counted(len(self._mute), 'file')}, whose runs count as unresolved"
        return [f"{note}: {listing(self._mute)}"] * bool(self._mute)


def _leaves(tree: Mapping[str, Any], above: str = "", depth: int = 6) -> Iterator[tuple[str, object]]:
    for key, value in tree.items():
        if isinstance(value, dict) and value and depth:
            yield from _leaves(value, f"{above}{key}.", depth - 1)
        else:
            yield f"{above}{key}", "…" if isinstance(value, dict | list) else value
