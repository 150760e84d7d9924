"""What people say of runs. A label is kept in a file of its own, and never takes the place of a verdict.

The file has one JSON object a line and is only added to. A person's later row on a run replaces their earlier one.
"""

import os
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from enum import StrEnum
from hashlib import sha256
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from postcond._util.decoding import opened, text_of, value_of
from postcond._util.errors import InputError

VERSION = 1
SUFFIX = ".labels"
"""Not `.jsonl`, which `grade` would take for a run's event log."""

_KEY = "postcond_labels"
_ROW_START = f'{{"{_KEY}":'.encode()


class Opinion(StrEnum):
    """Whether the task was done. These are not the verdicts' words, so that the two are never taken for each other."""

    PASS = "pass"
    FAIL = "fail"
    UNSURE = "unsure"


class RandomDraw(Struct, frozen=True):
    """The first `size` of `population` runs, in the order of `draw_key`."""

    seed: int
    size: int
    population: int
    where: dict[str, list[str]]
    """The viewer's filters that chose the population. Empty for all runs."""


def draw_key(seed: int, run: str) -> str:
    """Runs are drawn in the order of this, which depends on no other run."""
    return sha256(f"{seed}:{run}".encode(errors="replace")).hexdigest()


def draw_order(seed: int) -> str:
    """`draw_key` in SQL, of the column `id`."""
    return f"sha256('{seed}:' || id)"


class PersonLabel(Struct, frozen=True, omit_defaults=True):
    """One row of the file."""

    postcond_labels: int
    run: str
    """The run's id; or, with `file`, its place among that file's rows."""
    label: Opinion | None
    """None takes back this person's earlier label."""
    by: str
    at: Annotated[datetime, Meta(tz=True)]
    sample: RandomDraw | None
    """None if the person chose the run."""
    note: str = ""
    file: str | None = None
    """For a run with no id, the way to its file from the folder of the labels."""


class SampleToLabel(Struct, frozen=True):
    """The other kind of row: a sample that `postcond sample` drew."""

    postcond_labels: int
    drawn: RandomDraw
    at: Annotated[datetime, Meta(tz=True)]


def is_labels_file(start: bytes) -> bool:
    """By its first bytes."""
    return f'"{_KEY}"' in text_of(start, "replace")


def usual_file(path: Path) -> Path:
    """Where the labels of a file or folder of runs are kept, unless the user says otherwise."""
    return path / f"people{SUFFIX}" if path.is_dir() else path.with_name(path.name + SUFFIX)


def read_labels(path: Path) -> Iterator[PersonLabel | SampleToLabel]:
    """Every row. One that a crash cut short is passed over; any other fault raises InputError."""
    with opened(path) as file:
        for number, line in enumerate(re.split(r"\r\n?|\n", text_of(file.read(), "replace")), 1):
            if not (line := line.strip("\0\t ")):
                continue
            try:
                row = value_of(line)
            except ValueError as error:
                if _is_cut_short(line):
                    continue
                raise InputError(f"row {number} is not a label: {error}") from None
            if isinstance(row, dict) and isinstance(version := row.get(_KEY), int) and version > VERSION:
                raise InputError(
                    f"these labels have format {version}, and this postcond reads up to {VERSION}: upgrade postcond"
                )
            try:
                is_sample = isinstance(row, dict) and "drawn" in row
                yield msgspec.convert(row, SampleToLabel) if is_sample else msgspec.convert(row, PersonLabel)
            except msgspec.ValidationError as error:
                raise InputError(f"row {number} is not a label: {error}") from None


def _is_cut_short(line: str) -> bool:
    """It begins as our rows do, and never closes. One that was mistyped closes, and is not to be lost in silence."""
    bare = re.sub(r'"(\\.|[^"])*+"?', "", line)
    return _ROW_START.startswith(line.encode()[: len(_ROW_START)]) and bare.count("{") > bare.count("}")


def new_label(
    run: str, label: Opinion | None, by: str, sample: RandomDraw | None, note: str, file: str | None
) -> PersonLabel:
    """With the present time."""
    return PersonLabel(VERSION, run, label, by, datetime.now(UTC), sample, note, file)


def append_draw(path: Path, draw: RandomDraw) -> None:
    append_label(path, SampleToLabel(VERSION, draw, datetime.now(UTC)))


def draws_in(files: Iterable[Path]) -> list[RandomDraw]:
    """The newest first."""
    rows = [row for path in files for row in read_labels(path) if isinstance(row, SampleToLabel)]
    return [row.drawn for row in sorted(rows, key=lambda row: row.at, reverse=True)]


def append_label(path: Path, label: PersonLabel | SampleToLabel) -> None:
    """Add a row with one write, so that several people can share a file and a crash spoils no other row."""
    line = msgspec.json.encode(label) + b"\n"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b", buffering=0) as file:
            if size := file.seek(0, os.SEEK_END):
                file.seek(size - 1)
                line = line if file.read(1) == b"\n" else b"\n" + line
            if file.write(line) < len(line):
                raise InputError(f"the label cannot be written to {path}: the disk is full")
            os.fsync(file.fileno())
    except OSError as error:
        raise InputError(f"the label cannot be written to {path}: {error.strerror}; use --labels FILE") from None


def standing_labels(files: Iterable[Path], sources: Iterable[Path]) -> dict[str, list[PersonLabel]]:
    """Each person's last word, by run id. `sources` are the files of runs, under the names that their ids have."""
    rows = [(label, path) for path in files for label in read_labels(path) if isinstance(label, PersonLabel)]
    names = {path.resolve(): path for path in sources} if any(label.file for label, _ in rows) else {}
    last: dict[tuple[str, str], PersonLabel] = {}
    for label, path in sorted(rows, key=lambda row: row[0].at):
        source = Path(os.path.realpath(path.parent / label.file.replace("\0", ""))) if label.file else None
        run = f"{names.get(source, source)}:{label.run}" if source else label.run
        earlier = last.get((run, label.by))
        # A run that was drawn stays drawn when the person changes their mind on its own page.
        drawn = label.sample or (earlier.sample if earlier else None)
        last[run, label.by] = msgspec.structs.replace(label, sample=drawn)
    standing: dict[str, list[PersonLabel]] = {}
    for (run, _), label in last.items():
        if label.label:
            standing.setdefault(run, []).append(label)
    return standing


def consensus(labels: Iterable[PersonLabel]) -> str:
    """What the people who labelled one run said: "pass", "fail", "unsure", or "split" if they disagree."""
    sure = {str(label.label) for label in labels} - {Opinion.UNSURE.value}
    return "split" if len(sure) > 1 else next(iter(sure), Opinion.UNSURE.value)
