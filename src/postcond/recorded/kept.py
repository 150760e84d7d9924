"""The files that `keep=` writes in a run folder.

    receipt.json        the verdict of the contract that the run was watched with
    effects.json        what happened, in the order of time, and which screenshots there are
    evidence.json.zst   all that was observed, for any other contract
    screenshots/N.png   on request

All but the screenshots are masked.
"""

import os
from collections.abc import Sequence
from dataclasses import replace as with_fields
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from postcond._util.decoding import opened, typed_reader
from postcond._util.errors import InputError
from postcond._util.files import write_atomically
from postcond._util.text import to_json
from postcond.contract import Contract
from postcond.effects.carrying import has_value
from postcond.effects.chronicle import Occurrence, chronicle
from postcond.effects.condensing import condensed
from postcond.effects.retries import with_retries_noted
from postcond.effects.timeline import Timeline
from postcond.evidence import Evidence, SeenValue
from postcond.evidence.journal import Journal
from postcond.evidence.model import NOT_CAPTURED
from postcond.receipt import Receipt
from postcond.receipt.redaction import redact_for_keeping
from postcond.receipt.stored import StoredEvidence

VERSION = 1
MAX_UNPACKED_BYTES = 256 << 20

RECEIPT = "receipt.json"
EFFECTS = "effects.json"
EVIDENCE = "evidence.json.zst"

_COMPRESSION = 9
_WINDOW_BITS = 25
"""Wide enough to see that one page is much like the last."""


class _Versioned(Struct):
    postcond: int


class Screenshot(Struct):
    """A picture of the agent's tab."""

    at: float | None
    """In seconds since 1970. None for the one that was taken with the verdict, to which the findings' boxes belong."""
    file: str
    """From the run folder."""


class EffectsFile(_Versioned):
    """The keys of `effects.json`."""

    effects: list[Occurrence]
    screenshots: list[Screenshot] = []


class _EvidenceFile(_Versioned):
    evidence: StoredEvidence


_File = TypeVar("_File", bound=_Versioned)


def prepare_folder(folder: str | os.PathLike[str] | None) -> None:
    """Find out before a run that it can be kept there, and that no other run would be lost."""
    if not folder:
        return
    if (Path(folder) / EVIDENCE).exists():
        raise InputError(f"{folder} holds a kept run already; give each run a folder of its own")
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"the run cannot be kept in {folder}: {error.strerror}") from None


def write_run(
    folder: Path, contract: Contract, receipt: Receipt, seen: Evidence, pictures: Sequence[tuple[float, bytes]]
) -> None:
    """`seen` is unmasked. The evidence is written last, so a folder that has it is whole."""
    import zstandard  # late: most runs are not kept

    kept = redact_for_keeping(contract, _worth_keeping(seen))
    scope = contract.scope(condensed(kept.as_evidence(), receipt.contract.needs.sought))
    taken = [*pictures, *([(None, receipt.screenshot)] if receipt.screenshot else [])]
    screenshots = [Screenshot(at, f"screenshots/{number}.png") for number, (at, _) in enumerate(taken, 1)]
    effects = EffectsFile(VERSION, chronicle(Timeline(scope.evidence, scope.writes)), screenshots)
    settings = zstandard.ZstdCompressionParameters.from_level(_COMPRESSION, window_log=_WINDOW_BITS, write_checksum=1)
    compressor = zstandard.ZstdCompressor(compression_params=settings)
    files = {one.file: png for one, (_, png) in zip(screenshots, taken, strict=True)}
    files[RECEIPT] = msgspec.json.format(_without_surveys(receipt).to_json(), indent=-1).encode() + b"\n"
    files[EFFECTS] = f"{to_json(effects)}\n".encode()
    files[EVIDENCE] = compressor.compress(msgspec.json.encode(_EvidenceFile(VERSION, kept)))
    try:
        for name, content in files.items():
            write_atomically(folder / name, content)
    except OSError as error:
        raise InputError(f"the run cannot be kept in {folder}: {error.strerror}") from None


def read_evidence(path: Path) -> Evidence:
    """Raises InputError for a file that is cut, too large or of a later format."""
    import zstandard

    with opened(path) as file:
        try:
            content = zstandard.ZstdDecompressor().stream_reader(file).read(MAX_UNPACKED_BYTES + 1)
        except zstandard.ZstdError as error:
            raise InputError(f"this is not a whole kept run: {error}") from None
        if len(content) > MAX_UNPACKED_BYTES:
            raise InputError(f"this unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MiB")
        evidence = _decoded(content, _EvidenceFile).evidence.as_evidence()
    entries = (evidence.journal.so_far or Journal()).entries
    return replace(
        evidence, entered=[SeenValue(one.texts, is_typed=one.is_typed, replaced=one.earlier) for one in entries]
    )


def read_effects(path: Path) -> EffectsFile:
    """Raises InputError as `read_evidence` does."""
    with opened(path) as file:
        return _decoded(file.read(MAX_UNPACKED_BYTES), EffectsFile)


def _decoded(content: bytes, kind: type[_File]) -> _File:
    try:
        if (version := typed_reader(_Versioned)(content).postcond) <= VERSION:
            return typed_reader(kind)(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not a whole kept run: {error}") from None
    raise InputError(f"this kept run has format {version}, and this postcond reads up to {VERSION}; upgrade postcond")


def _worth_keeping(look: Evidence) -> Evidence:
    """Answers are filed under keys that spell out what was asked, secrets too. The survey has all that they had."""
    return replace(
        look,
        found={},
        events=NOT_CAPTURED["events"],
        network=look.network.map(with_retries_noted),
        journal=look.journal.map(_without_storage),
        before=look.before and _worth_keeping(look.before),
        reloads=[],
        other_tabs=[],
        replies={},
        pixels={},
    )


def _without_storage(journal: Journal) -> Journal:
    """The browser's storage holds tokens. All that matters of it is which of the entered values it has."""
    entered = {entry.text for entry in journal.entries if entry.text.strip()}
    views = [
        replace(view, stored=sorted(text for text in entered if any(has_value(one, text) for one in view.stored)))
        for view in journal.views
    ]
    return replace(journal, views=views)


def _without_surveys(receipt: Receipt) -> Receipt:
    """They would be most of the folder's size, and the evidence has them."""
    before = receipt.evidence.before and replace(receipt.evidence.before, survey=None, resources=None)
    asks_for_loads = "resources" in receipt.contract.needs.signals
    resources = receipt.evidence.resources if asks_for_loads else None
    evidence = replace(receipt.evidence, survey=None, resources=resources, before=before)
    return with_fields(receipt, evidence=evidence, screenshot=None)
