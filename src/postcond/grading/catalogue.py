"""The tasks to grade against, whichever format they came in."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from postcond._util.errors import InputError
from postcond._util.files import plain_or_packed, unpacked_path
from postcond._util.text import quote
from postcond.contract import ContractError
from postcond.grading.gradable import Gradable, RecordedRun, heard
from postcond.grading.phoneshell_task import PhoneShellTask
from postcond.grading.webarena_task import ArenaVerifiedTask
from postcond.grading.webpagebench_task import PageBenchTask, log_of
from postcond.offline.checking import evidence_for
from postcond.recorded.events import EventFields
from postcond.runs import tasks
from postcond.runs.benchmarks import phoneshell, webarena, webpagebench
from postcond.runs.building import grade_run, of_task
from postcond.runs.importers.documents import at, read_json
from postcond.runs.record import RunRecord


class OwnTask:
    """A postcond task file."""

    def __init__(self, task: tasks.Task) -> None:
        self.id, self.task = task.id, task

    def labelled(self, facts: RunRecord) -> RunRecord:
        """The facts with the task's labels and budgets applied."""
        return of_task(self.task, facts)

    def grade(self, run: RecordedRun) -> RunRecord:
        """Judge the run's files by the task's contract."""
        fields = EventFields(*(own or given for own, given in zip(self.task.events, run.fields, strict=True)))
        contract = self.task.contract_for(run.params)
        evidence = evidence_for(contract, run.files, fields)
        if run.test is not None:
            evidence = evidence.replacing(events=log_of(run.test))
        facts = run.facts
        # A parameter that only the prompt uses need not be given for grading.
        with suppress(ContractError):
            facts = replace(facts, prompt=facts.prompt or self.task.posed(run.params).prompt or None)
        return grade_run(self.task, *heard(contract, evidence, facts, run.reader), run.params)


class Catalogue(dict[str, Gradable]):
    """The tasks in a file or under a folder, by id. `digest` changes when any of them does."""

    def __init__(self, path: Path, params: Mapping[str, str], config: Path | None = None) -> None:
        files = list(tasks.task_files(path))
        beside = plain_or_packed((path if path.is_dir() else path.parent) / "config.json")
        sites = _sites(config or beside, params, must_exist=config is not None)
        digest = hashlib.sha256(repr((sorted(params.items()), sites)).encode())
        homes: dict[str, Path] = {}
        for file in files:
            digest.update(file.read_bytes())
            for task in _tasks_in(file, params, webarena.Sites(sites), is_alone=file == path):
                if task.id in homes:
                    raise InputError(f"{file}: the id {quote(task.id)} is taken by {homes[task.id]}")
                self[task.id], homes[task.id] = task, file
                digest.update(repr(task.task.contract).encode() if isinstance(task, OwnTask) else b"")
        if not self:
            raise InputError(f"{path}: there is no task file here; their names end in {', '.join(tasks.SUFFIXES)}")
        self.digest = digest.hexdigest()


def _sites(config: Path, params: Mapping[str, str], *, must_exist: bool) -> dict[str, list[str]]:
    environments = at(read_json(config), "environments") if must_exist or config.is_file() else None
    if must_exist and not isinstance(environments, dict):
        raise InputError(f"{config}: this is not a WebArena-Verified config: it has no `environments`")
    urls = {name: list(map(str, at(one, "urls") or ())) for name, one in (environments or {}).items()}
    return urls | {name: [url] for name, url in params.items() if re.fullmatch(r"__[A-Z_]+__", name)}


def _tasks_in(file: Path, params: Mapping[str, str], sites: webarena.Sites, *, is_alone: bool) -> Iterator[Gradable]:
    document = read_json(file) if unpacked_path(file).suffix.lower() == ".json" else None
    listed: list[Any] = document if isinstance(document, list) else [document]
    try:
        if webpagebench.is_task(document):
            yield PageBenchTask(unpacked_path(file).stem, listed[0])
            return
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    if listed and all(map(webarena.is_task, listed)):
        yield from (ArenaVerifiedTask(one, sites) for one in listed)
    elif theirs := phoneshell.read_task(file):
        yield PhoneShellTask(theirs)
    elif at(document, "environments") is None and (task := tasks.load_task(file, params, may_be_contract=not is_alone)):
        yield OwnTask(task)
