"""Whether the files were understood. A tidy report of zeros, or of each run twice, would hide that they were not."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import islice
from typing import Any

from postcond._util.errors import InputError
from postcond._util.text import counted, listing, quote
from postcond.audit.columns import FACTS, Columns, plain
from postcond.audit.counts import Counts
from postcond.matching.vocabulary.logs import FAILS, PASSES

_MOST_PATHS = 200


class Understanding:
    """What each table or document was found to have."""

    def __init__(self, columns: Columns) -> None:
        self.header: set[str] = set()
        self.has_facts = False
        """Some file has a column for the claim or the outcome, or is an agent's log."""
        self._columns = columns
        self._without_facts: list[str] = []
        self._named: list[str] = []
        """Those of them that the user named."""
        self._values: dict[str, set[str]] = {}

    def add(
        self, file: str, header: Sequence[str], sample: Iterable[Mapping[str, Any]] = (), *, is_named: bool = False
    ) -> None:
        """A file whose rows are taken for runs."""
        self.header.update(header)
        if any(self._columns.find(field, header) for field in ("claim", "outcome")) or self._columns.are_counts(header):
            self.has_facts = True
        else:
            self._without_facts.append(file)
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

    def require(self, fields: Iterable[str], more_columns: Iterable[str]) -> None:
        """Refuse those of these fields, and of the columns in `--map`, that no file has."""
        names = sorted(name for name in {*self.header, *more_columns} if name[:1] != "@")

        def advice(name: str) -> str:
            near = get_close_matches(name, names, n=1) or [one for one in names if one.endswith(f".{name}")]
            return f"did you mean {quote(near[0])}?" if near else f"there are {listing(map(quote, names), 12)}"

        for field in fields:
            if field not in FACTS and not self._columns.find(field, names):
                raise InputError(f"no run has the field {quote(field)}; {advice(field)}")
        for field, column in self._columns.mapped.items():
            if plain(column) not in map(plain, names):
                raise InputError(f"--map {field}={column}: no file has that column; {advice(column)}")

    def review(self, *, is_told: bool, is_joined: bool) -> list[str]:
        """Notes, or an InputError. `is_told` says that some run has a claim or an outcome."""
        if self._without_facts and not (self.has_facts or is_told):
            raise self.refusal(listing(self._without_facts, 2))
        if is_joined:
            return []
        if self._named:
            raise self.refusal(self._named[0])
        note = f"no claim or outcome is in {counted(len(self._without_facts), 'file')}, whose runs count as unresolved"
        return [f"{note}: {listing(self._without_facts)}"] * bool(self._without_facts)


def suspicions(counts: Counts, labels: Sequence[str]) -> Iterator[str]:
    """Warnings of what is counted as the files have it, and was probably meant otherwise."""
    for place, field in enumerate(labels):
        spellings = defaultdict(list)
        for value in sorted({value for cell in counts.cells if (value := cell.labels[place])}):
            spellings[value.casefold()].append(quote(value))
        alike = [" and ".join(some) for some in spellings.values() if len(some) > 1]
        if alike and field != "not_contradicted":
            yield f"warning: these values of {field} differ only in case, and are counted apart: {listing(alike)}"
    known = {(cell.claim != "unknown", cell.outcome != "unresolved") for cell in counts.cells if not cell.is_count}
    if known >= {(True, False), (False, True)} and (True, True) not in known:
        yield (
            "warning: some rows have a claim, others an outcome, and none has both."
            " If they tell of the same runs, those are counted twice: give them the same run ids"
        )


def _leaves(tree: Mapping[str, Any], above: str = "", depth: int = 6) -> Iterator[tuple[str, object]]:
    for key, value in tree.items():
        if isinstance(value, dict) and value and depth:
            yield from _leaves(value, f"{above}{key}.", depth - 1)
        else:
            yield f"{above}{key}", "…" if isinstance(value, dict | list) else value
