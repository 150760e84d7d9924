"""Rows that DuckDB cannot scan where they lie, written again as JSON Lines with our names for the fields."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from postcond.audit.columns import AMOUNTS, FACTS, NAMES, Columns, plain
from postcond.audit.scans import Scan

Rows = Iterable[tuple[int, Mapping[str, Any]]]
"""Each with its number in its file."""


class Rewriter:
    """All such rows go in one file, which is `scan`."""

    def __init__(self, file: Path) -> None:
        self.scan = Scan(file, "", "rewritten")
        self._layouts: dict[tuple[object, ...], dict[str, str]] = {}

    def add(self, name: str, rows: Rows, columns: Columns, labels: Mapping[str, str]) -> None:
        """`name` is that of their own file, and `labels` go on every row."""
        constants = {**labels, "@file": name.encode(errors="replace").decode()}
        with self.scan.file.open("ab") as output:
            for number, row in rows:
                # Rows mostly have the same keys, so each set of keys is matched to our fields only once.
                if (layout := self._layouts.get(keys := (columns, *row, *labels))) is None:
                    ours = (*FACTS, *NAMES, *AMOUNTS, *columns.mapped)
                    layout = {plain(key): key for key in row if columns.is_free("run", key)}
                    layout |= {field: found[0] for field in ours if (found := columns.find(field, row))}
                    self.scan.header += {*layout, *labels} - set(self.scan.header)
                    self._layouts[keys] = layout
                cells = {field: row[key] for field, key in layout.items()}
                output.write(msgspec.json.encode(cells | constants | {"@row": number}) + b"\n")
