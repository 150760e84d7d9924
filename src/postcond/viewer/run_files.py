"""What a run's folder holds. Every file is checked to lie under the given paths before it is opened."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from postcond._util.decoding import opened, text_of
from postcond._util.errors import InputError
from postcond._util.files import plain_or_packed, unpacked_name
from postcond._util.text import CUT
from postcond.audit.places import GivenPaths
from postcond.audit.run_folders import is_receipt, is_recording, stem_of
from postcond.contract.no_contract import stand_in
from postcond.effects.chronicle import Occurrence, chronicle
from postcond.effects.condensing import condensed
from postcond.effects.timeline import Timeline
from postcond.evidence import EventLog, Evidence, SeenEvent, SeenRequest
from postcond.offline.trace_pages import with_pages
from postcond.receipt import Receipt
from postcond.receipt.redaction import redact_for_keeping, secrets_in
from postcond.recorded import kept
from postcond.recorded.attachments import in_folder
from postcond.recorded.events import USUAL_FIELDS, read_events
from postcond.recorded.har import read_har
from postcond.recorded.network import KeptParts
from postcond.recorded.recording import FILE_KINDS, combined
from postcond.recorded.trace import open_trace
from postcond.viewer.pictures import RunPicture, TracePictures, screenshot_in

_AGENT_LOG = "agent.log"
_LONGEST_LOG_BYTES = 50_000
_MOST_EVENTS = 500
_NO_CONTRACT = stand_in()
"""It asks for all that was typed, sent and shown."""


@dataclass
class RunFiles:
    """All of it is masked, apart from the pictures. A file that cannot be read costs only its own part."""

    receipt: Receipt | None = None
    evidence: Evidence = field(default_factory=Evidence)
    happenings: list[Occurrence] = field(default_factory=list)
    pictures: list[RunPicture] = field(default_factory=list)
    events: list[SeenEvent] = field(default_factory=list)
    """The last of them."""
    event_count: int | None = None
    """None if there is no event log."""
    agent_log: str = ""
    """Its end."""
    problems: list[str] = field(default_factory=list)
    path_to_add: Path | None = None
    """What has to be given to the command for more to be shown."""


def read_run_files(place: Path, given: GivenPaths) -> RunFiles:
    """`place` is a run's folder, or the first of its files."""
    if not given.holds(place):
        return RunFiles(path_to_add=place)
    if not os.path.exists(place):  # noqa: PTH110 - Path.exists raises for a name that is too long
        return RunFiles(problems=[f"{place} is not there any more"])
    return _FolderReading(place, given).read()


class _FolderReading:
    def __init__(self, place: Path, given: GivenPaths) -> None:
        self._place, self._given, self._run = place, given, RunFiles()
        self._parts: dict[str, Evidence] = {}

    def read(self) -> RunFiles:
        run, files = self._run, dict(self._candidates())
        is_kept = False
        with self._noting_problems():
            is_kept = self._read_effects()
        for kind, path in files.items():
            with self._noting_problems():
                if kind in ("kept", "receipt") or not (is_kept or kind == "events"):
                    self._parts[kind] = self._evidence_in(kind, path)
        seen = self._parts.get("kept") or combined(self._parts)
        secrets = secrets_in(_NO_CONTRACT, seen)
        is_masked = "kept" in self._parts or self._parts.keys() <= {"receipt"}
        run.evidence = seen if is_masked else redact_for_keeping(_NO_CONTRACT, seen).as_evidence()
        if not is_kept:
            self._rebuild_timeline()
        with self._noting_problems():
            if "events" in files:
                log, gap = read_events(files["events"]).read()
                events = (log or EventLog()).events
                run.events = [replace(one, data=secrets.mask_data(one.data)) for one in events[-_MOST_EVENTS:]]
                run.event_count = len(events)
                run.problems += filter(None, [gap])
        with self._noting_problems():
            if self._is_allowed(self._place / _AGENT_LOG):
                run.agent_log = secrets.mask_log(_end_of(self._place / _AGENT_LOG))
        return run

    @contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._run.problems.append(str(error))

    def _is_allowed(self, path: Path) -> bool:
        if not (is_file := os.path.isfile(path)) or self._given.holds(path):  # noqa: PTH113 - as above
            return is_file
        self._run.path_to_add = self._run.path_to_add or path.resolve()
        return False

    def _candidates(self) -> Iterator[tuple[str, Path]]:
        """Each file with its kind. Of two of one kind, the later is the better."""
        place, is_folder, paths = self._place, self._place.is_dir(), []
        with suppress(OSError):
            paths = sorted((place if is_folder else place.parent).iterdir())
        paths = [one for one in paths if (is_folder or stem_of(one) == stem_of(place)) and self._is_allowed(one)]
        for path in paths:
            name = unpacked_name(path.name)
            if is_receipt(path):
                yield "receipt", path
            elif is_recording(path):
                kinds = [kind for kind, known in FILE_KINDS.items() if name.lower().endswith(known.endings)]
                yield ["screen", *kinds][-1], path
            elif not is_folder and name.lower().endswith(FILE_KINDS["events"].endings):
                yield "events", path
        for kind, known in FILE_KINDS.items():
            named = (plain_or_packed(paths[0].parent / name) for name in reversed(known.names) if paths)
            yield from ((kind, path) for path in named if path in paths)

    def _read_effects(self) -> bool:
        """Whether the run was kept, and so has its timeline ready."""
        if not self._place.is_dir() or not self._is_allowed(path := plain_or_packed(self._place / kept.EFFECTS)):
            return False
        effects = kept.read_effects(path)
        shots = [(self._place / one.file, one.at) for one in effects.screenshots if "\0" not in one.file]
        self._run.pictures = [screenshot_in(*shot, self._given) for shot in shots if self._is_allowed(shot[0])]
        self._run.happenings = effects.effects
        return True

    def _evidence_in(self, kind: str, path: Path) -> Evidence:
        parts = KeptParts(response=_is_worth_a_reply, actions=True)
        if kind == "receipt":
            self._run.receipt = Receipt.load(path)
            return self._run.receipt.evidence.as_evidence()
        if kind == "har":
            return Evidence("har", network=read_har(path, parts, partial(self._body_beside, path)))
        if kind != "trace":
            return FILE_KINDS[kind].read(path, parts, USUAL_FIELDS) or Evidence()
        with open_trace(path) as trace:
            evidence = with_pages(trace.evidence(parts), trace, _NO_CONTRACT)
        self._run.pictures, why = TracePictures(trace, path, self._given).all()
        self._run.problems += filter(None, [why])
        return replace(evidence, survey=Evidence().survey)

    def _body_beside(self, har: Path, name: str) -> bytes | None:
        is_allowed = "\0" not in name and self._is_allowed(har.parent / name)
        return in_folder(har.parent)(name) if is_allowed else None

    def _rebuild_timeline(self) -> None:
        """For a run that was not kept, from its recordings."""
        run, receipt = self._run, self._run.receipt
        if receipt is not None and receipt.screenshot:
            earlier = [one for one in run.pictures if one.at is not None]
            run.pictures = [*earlier, RunPicture(None, partial(bytes, receipt.screenshot))]
        if run.evidence.network.is_absent and run.evidence.journal.is_absent:
            return
        contract = _NO_CONTRACT if receipt is None else receipt.contract
        scope = contract.scope(condensed(run.evidence, ()))
        run.happenings = chronicle(Timeline(scope.evidence, scope.writes))


def _is_worth_a_reply(request: SeenRequest) -> bool:
    return request.writes or request.type in ("fetch", "xhr")


def _end_of(path: Path) -> str:
    with opened(path) as file:
        is_cut = file.seek(max(0, file.seek(0, os.SEEK_END) - _LONGEST_LOG_BYTES)) > 0
        text = text_of(file.read(_LONGEST_LOG_BYTES), "replace")
    # The first line may begin inside a secret, which would then not be known for one.
    return CUT + "\n" + text.partition("\n")[2] if is_cut else text
