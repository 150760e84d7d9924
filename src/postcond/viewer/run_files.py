"""What a run's folder holds. Every file is checked to lie under the given paths before it is opened."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from postcond._util.decoding import lines, opened, utf8_chunks, value_of
from postcond._util.errors import InputError
from postcond.audit.places import GivenPaths
from postcond.audit.run_folders import is_recording
from postcond.effects.chronicle import Occurrence, chronicle
from postcond.effects.timeline import Timeline
from postcond.evidence import Evidence
from postcond.receipt import Receipt
from postcond.recorded import kept
from postcond.recorded.attachments import MAX_BODY_BYTES, Archive
from postcond.recorded.recording import FILE_KINDS
from postcond.recorded.trace import open_trace
from postcond.runs.importers.documents import at, number, text

_KINDS = ("kept", "receipt", "trace", "har")


class RunPicture(NamedTuple):
    at: float | None
    """In seconds since 1970. None for the verdict's, to which the findings' boxes belong."""
    read: Callable[[], bytes | None]


@dataclass
class RunFiles:
    """All of it is masked, apart from the pictures. A file that cannot be read costs only its own part."""

    receipt: Receipt | None = None
    evidence: Evidence | None = None
    happenings: list[Occurrence] = field(default_factory=list)
    pictures: list[RunPicture] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    path_to_add: Path | None = None
    """What has to be given to the command for more to be shown."""

    @contextmanager
    def noting_problems(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.problems.append(str(error))


def read_run_files(place: Path, given: GivenPaths) -> RunFiles:
    """`place` is a run's folder, or the first of its files."""
    run = RunFiles()
    if not given.holds(place):
        return RunFiles(path_to_add=place)
    if not os.path.exists(place):  # noqa: PTH110 - Path.exists raises for a name that is too long
        return RunFiles(problems=[f"{place} is not there any more"])

    def allowed(path: Path) -> bool:
        if not (is_file := os.path.isfile(path)) or given.holds(path):  # noqa: PTH113 - as above
            return is_file
        run.path_to_add = run.path_to_add or path.resolve()
        return False

    files = {kind: path for kind, path in _candidates(place) if allowed(path)}
    with run.noting_problems():
        run.receipt = Receipt.load(files["receipt"]) if "receipt" in files else None
    with run.noting_problems():
        run.evidence = kept.read_evidence(files["kept"]) if "kept" in files else None
    with run.noting_problems():
        if allowed(place / kept.EFFECTS):
            effects = kept.read_effects(place / kept.EFFECTS)
            run.happenings = effects.effects
            shots = [(one.at, place / one.file) for one in effects.screenshots]
            run.pictures = [RunPicture(when, partial(_read, path, given)) for when, path in shots if allowed(path)]
            return run
    with run.noting_problems():
        _rebuild(run, files)
    return run


def _candidates(place: Path) -> Iterator[tuple[str, Path]]:
    """Of two of one kind, the later is the better."""
    is_folder = place.is_dir()
    stem = place.name.partition(".")[0]
    with suppress(OSError):
        paths = sorted(one for one in (place if is_folder else place.parent).iterdir())
        paths = [one for one in paths if is_folder or one.name.partition(".")[0] == stem]
        for path in paths:
            kinds = [kind for kind in _KINDS if path.name.lower().endswith(FILE_KINDS[kind].endings)]
            yield from ((kind, path) for kind in kinds[-1:])
        yield from ((kind, path) for kind in _KINDS for path in paths if path.name in FILE_KINDS[kind].names)
    if not is_folder and place.suffix.lower() == ".json" and is_recording(place):
        yield "receipt", place


def _rebuild(run: RunFiles, files: dict[str, Path]) -> None:
    """The timeline of a run that was not kept, from its recordings."""
    from postcond.offline.checking import check_recording  # late: it brings in all that a browser takes

    receipt = run.receipt
    if receipt is not None and receipt.screenshot:
        run.pictures = [RunPicture(None, partial(bytes, receipt.screenshot))]
    if "trace" in files or "har" in files:
        # A run with no contract is what keeps the writes, and a receipt is what masks them.
        receipt = check_recording(trace=files.get("trace"), har=files.get("har"), writes=None)
    if receipt is not None:
        scope = receipt.contract.scope(receipt.evidence.as_evidence())
        run.happenings = chronicle(Timeline(scope.evidence, scope.writes))
        run.evidence = run.evidence or scope.evidence
    if "trace" in files:
        run.pictures = [*_screencast(files["trace"]), *run.pictures]


def _screencast(path: Path) -> list[RunPicture]:
    """The frames of a trace that was recorded with screenshots."""
    with open_trace(path) as trace:
        seconds = trace.log.seconds
    frames = []
    with opened(path) as file, Archive(file) as archive:
        for name in archive.named(".trace"):
            with archive.open(name) as member:
                for line in (line for line in lines(utf8_chunks(member)) if b'"screencast-frame"' in line[:40]):
                    with suppress(ValueError):
                        row = value_of(line)
                        if (clock := number(at(row, "timestamp"))) and (
                            frame := text(at(row, "file") or at(row, "sha1"))
                        ):
                            frames.append(RunPicture(seconds(clock), partial(_attachment, path, frame)))
    return sorted(frames, key=lambda picture: picture.at or 0)


def _attachment(path: Path, name: str) -> bytes | None:
    with opened(path) as file, Archive(file) as archive:
        return archive.attachment(name)


def _read(path: Path, given: GivenPaths) -> bytes | None:
    # Arguments again, since a link may have taken the file's place after the folder was read.
    if not given.holds(path):
        return None
    with opened(path) as file:
        return file.read(MAX_BODY_BYTES)
