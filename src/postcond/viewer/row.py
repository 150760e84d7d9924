"""One run, as a row of any table. Its cells are text, and may hold anything."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from postcond._util.decoding import value_of
from postcond._util.text import cut, to_json
from postcond.audit.places import place_of
from postcond.evidence.finding import Finding
from postcond.evidence.verdict import FAILED, UNRESOLVED
from postcond.runs.importers.documents import at, objects, text
from postcond.runs.record import FIELDS


class RunRow(NamedTuple):
    id: str
    is_named: bool
    """Its id is its own, and not its file and row."""
    file: str
    home: str | None
    """The file that names its folder."""
    cells: Mapping[str, str]

    def get(self, field: str) -> str:
        return self.cells.get(field, "")

    def figure(self, field: str, form: str) -> str:
        """A number in this format, or else the cell as it is written."""
        try:
            return format(float(self.get(field)), form)
        except ValueError:
            return cut(self.get(field), 20)

    @property
    def place(self) -> Path | None:
        return place_of(self.home, self.get("folder"))

    @property
    def system(self) -> str:
        return " / ".join(filter(None, [self.get("model"), self.get("framework")]))

    @property
    def further_columns(self) -> dict[str, str]:
        return {field: value for field, value in self.cells.items() if field not in FIELDS}

    @property
    def answer(self) -> str:
        """Indented, if it is data."""
        data = self._data("answer")
        return to_json(data) if isinstance(data, dict | list) else self.get("answer")

    @property
    def refused_claims(self) -> list[dict[str, Any]]:
        return objects(self._data("refused_claims"))

    @property
    def readings(self) -> list[tuple[str, str, str]]:
        """What a reader took the claim and the answer to be, each with its quote."""
        reading = self._data("reading")
        parts = ((what, text(at(reading, what)), text(at(reading, f"{what}_quote"))) for what in ("claim", "answer"))
        return [(what, value, words) for what, value, words in parts if value and words]

    @property
    def findings(self) -> list[Finding]:
        return [_finding(one) for one in objects(self._data("findings"))]

    @property
    def why(self) -> str:
        """In one line, what stands against it."""
        return next(
            (f"{one.kind}: {one.observed.removeprefix(one.kind + ' ')}" for one in self.findings), self.get("reason")
        )

    def _data(self, field: str) -> object:
        with suppress(ValueError):
            return value_of(self.get(field))
        return None


def _finding(written: dict[str, Any]) -> Finding:
    """Another tool's finding may have only some of our keys."""
    with suppress(msgspec.ValidationError):
        return msgspec.convert({key: value for key, value in written.items() if value is not None}, Finding)
    kind, expected, observed = (text(written.get(key)) or "" for key in ("kind", "expected", "observed"))
    return Finding(kind or "check", UNRESOLVED if written.get("verdict") == UNRESOLVED else FAILED, expected, observed)
