"""The gate for OpenHands, as command hooks.

Only exit code 2 refuses a stop there; 1 and a timeout allow it. Each call is a new process and is told nothing of the
earlier ones, so what they share is kept in a file. A finish on the last iteration skips the Stop hook, so the outcome
comes from one more check when the session ends.
"""

import hashlib
import os
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from postcond._util.errors import InputError
from postcond._util.files import unpacked_path, write_atomically
from postcond._util.text import quote
from postcond.contract import Contract, load
from postcond.contract.no_contract import stand_in
from postcond.evidence import Evidence, absent
from postcond.gates.claims import REFUSALS, Claims, Names
from postcond.live import watching
from postcond.live.options import Options, seconds
from postcond.receipt import Receipt, issue
from postcond.runs.building import as_evidence
from postcond.runs.importers import RunLog, imported
from postcond.runs.record import Claim, ClaimSource, RunRecord
from postcond.runs.store import RecordStore

__all__ = ["hooks"]

_SPARE_SECONDS = 60


def hooks(
    contract: str | os.PathLike[str] | None,
    cdp: str,
    *,
    output: str | os.PathLike[str] | None = None,
    persistence_dir: str | os.PathLike[str] | None = None,
    refusals: int = REFUSALS,
    params: dict[str, object] | None = None,
    tab: str | None = None,
    task: str | None = None,
) -> dict[str, Any]:
    """What `HookConfig` takes. With the conversation's `persistence_dir`, the record has its answer and stop cause.

    With None for the contract, a stop is refused only on a page that contradicts it, such as a login wall.
    `task` is then the instruction.
    """
    loaded = stand_in() if contract is None else load(contract, params)
    files = {"--output": output, "--persistence-dir": persistence_dir}
    # -P: the hook runs in the agent's workspace, where a `random.py` must not replace the standard library's.
    words = [
        sys.executable,
        "-P",
        "-m",
        "postcond",
        "hook",
        *([] if contract is None else [str(Path(contract).resolve())]),
    ]
    words += ["--cdp", cdp]
    words += [f"{flag}={Path(path).resolve()}" for flag, path in files.items() if path is not None]
    words += [f"--refusals={refusals}", *(f"--set={name}={value}" for name, value in (params or {}).items())]
    words += [] if task is None else [f"--task={task}"]
    timeout = int(seconds("timeout", {}, loaded) + seconds("hold", {}, loaded)) + _SPARE_SECONDS
    hook = {"command": shlex.join([*words, *([f"--tab={tab}"] if tab else [])]), "timeout": timeout}
    return {event: [{"hooks": [hook]}] for event in ("session_start", "stop", "session_end")}


class HookSettings(NamedTuple):
    """The arguments of `postcond hook`."""

    contract: Path | None
    params: dict[str, str]
    cdp: str
    options: Options
    refusals: int
    output: Path | None
    persistence_dir: Path | None
    task: str | None = None


class _Kept(msgspec.Struct):
    """What one call of the hook leaves for the next."""

    record: RunRecord
    began: float
    held_before: bool = False
    may_stop: bool = False
    last_word: str | None = None
    """The receipt of a claim that was let through although it was not verified."""


class Hook:
    """One call of the hook, with what the session's earlier calls left behind."""

    def __init__(self, settings: HookSettings, session: str) -> None:
        self._settings, self._session = settings, session
        name = hashlib.sha256(repr((session, str(settings.contract), settings.cdp)).encode()).hexdigest()[:32]
        self._file = _own_folder() / f"{name}.json"
        names = Names(run=session or None, framework="openhands")
        try:
            self._kept = msgspec.json.decode(self._file.read_bytes(), type=_Kept)
        except (OSError, ValueError):
            task = unpacked_path(settings.contract).stem if settings.contract else None
            fresh = Claims.new(settings.refusals, task, names)
            self._kept = _Kept(fresh.record, fresh.began)
        self._claims = Claims(settings.refusals, self._kept.record, self._kept.began)

    def start(self) -> None:
        """Note whether the goal holds before the agent has acted."""
        self._kept.held_before = bool(self._check(None, Options(timeout=0, hold=0)))
        self._save()

    def stop(self) -> tuple[bool, str]:
        """Whether the stop is refused, and why."""
        said = self._conversation()
        receipt = self._check(said.answer, Options())
        source = said.claim_source if said.claim is Claim.DONE else ClaimSource.UNKNOWN
        # A stop is refused even when the browser cannot be read, so that no "done" passes unchecked.
        decision = self._claims.decide(Claim.DONE, source, said.answer, receipt, is_final=False)
        last_word = self._claims.last_word
        self._kept.may_stop, self._kept.last_word = (
            self._claims.may_stop,
            None if last_word is None else last_word.to_json(),
        )
        self._save()
        return decision.refused, decision.reason

    def end(self) -> None:
        """Check once more, and write the run's record."""
        said, claims = self._conversation(), self._claims
        if said.claim is Claim.DONE:
            claims.record = replace(claims.record, claim=said.claim, claim_source=said.claim_source, answer=said.answer)
        elif said.claim is Claim.UNKNOWN and claims.record.claim is Claim.NONE:
            claims.record = replace(claims.record, claim=said.claim, claim_source=said.claim_source)
        logged = {name: getattr(said, name) for name in ("model", "steps", "prompt", "cost", "tokens", "model_fault")}
        claims.record, claims.may_stop = replace(claims.record, **logged), self._kept.may_stop
        if self._kept.last_word:
            self._file.write_text(self._kept.last_word, encoding="utf-8")
            receipt = Receipt.load(self._file)
        else:
            receipt = self._check(claims.record.answer, Options())
        record = claims.close(receipt, None if said.stop == "unknown" else said.stop)
        self._file.unlink(missing_ok=True)
        if self._settings.output:
            RecordStore(self._settings.output).add(record)

    def _save(self) -> None:
        write_atomically(self._file, msgspec.json.encode(replace(self._kept, record=self._claims.record)))

    def _conversation(self) -> RunRecord:
        root = self._settings.persistence_dir
        folders = (root / name for name in (self._session.replace("-", ""), self._session) if root and name)
        try:
            return next((run for one in folders for run in imported(RunLog(one, "")) or ()), RunRecord())
        except InputError:
            return RunRecord()

    def _check(self, answer: object, options: Options) -> Receipt:
        contract: Contract = load({"expect": [{"url": "/"}]})
        try:
            contract = (
                load(file, self._settings.params)
                if (file := self._settings.contract)
                else stand_in(self._settings.task)
            )
            options = self._settings.options | options | Options(answer=as_evidence(answer), prompt=self._settings.task)
            receipt = watching.check(self._settings.cdp, contract, **options)
        except Exception as error:  # noqa: BLE001 - any other exit than a refusal would let the agent stop
            why = f"the gate failed: {quote(str(error), 300)}"
            return issue(contract, Evidence.of_outage(why).replacing(answer=absent(why)))
        if receipt and self._kept.held_before:
            evidence = receipt.evidence.as_evidence()
            return issue(receipt.contract, replace(evidence, before=evidence))
        return receipt


def _own_folder() -> Path:
    folder = Path(tempfile.gettempdir()) / f"postcond-hooks-{os.getuid() if hasattr(os, 'getuid') else 0}"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder
