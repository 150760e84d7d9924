"""The file that a receipt is saved as. The evidence in it has its form from `stored`."""

from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from postcond._util.decoding import open_unpacked, text_of, typed_reader
from postcond._util.errors import InputError
from postcond._util.text import escape
from postcond.checks.base import Finding
from postcond.contract import Contract, ContractError
from postcond.contract.lines import with_lines
from postcond.evidence import Verdict
from postcond.receipt.diagnosis import Diagnosis
from postcond.receipt.stored import StoredEvidence

VERSION = 2
MAX_BYTES = 256 * 1024 * 1024


class StoredContract(msgspec.Struct):
    """The masked document, with the hash of the contract as it was given."""

    sha256: str
    document: dict[str, Any]
    lines: list[int | None]
    source: str | None = None


class _Version(msgspec.Struct):
    postcond: int


class StoredReceipt(_Version, omit_defaults=True):
    """The keys of the file, after `postcond`, which is the version of its format."""

    verdict: Verdict
    findings: list[Finding]
    diagnosis: Diagnosis | None
    notes: list[str]
    contract: StoredContract
    evidence: StoredEvidence
    screenshot: bytes | None = None
    captured: dict[str, Any] = {}
    checked_at: datetime | None = None


def read_receipt(path: Path) -> tuple[StoredReceipt, Contract]:
    """The file, and the contract in it. Raises InputError for one that is cut, too large or of a later format."""
    try:
        stored = _read(path)
        return stored, with_lines(stored.contract.document, stored.contract.lines, stored.contract.source)
    except OSError as error:
        raise InputError(escape(f"{path}: cannot be read: {error.strerror}")) from None
    except (msgspec.DecodeError, UnicodeError, RecursionError, ContractError) as error:
        raise InputError(escape(f"{path}: this is not a whole receipt: {error}")) from None


def _read(path: Path) -> StoredReceipt:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(escape(f"{path}: a receipt may have at most {MAX_BYTES >> 20} MiB"))
    with open_unpacked(path, MAX_BYTES) as file:
        content = text_of(file.read()).encode()
    version = typed_reader(_Version)(content).postcond
    if version > VERSION:
        cause = f"this receipt has format {version}, and this postcond reads up to {VERSION}; upgrade postcond"
        raise InputError(escape(f"{path}: {cause}"))
    return typed_reader(StoredReceipt)(content)
