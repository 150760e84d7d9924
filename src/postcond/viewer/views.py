"""The viewer's pages. Each takes the query of its address, and gives HTML."""

import shlex
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from postcond._util.errors import InputError
from postcond._util.text import cut, listing, quote, to_json
from postcond.audit.labels import consensus
from postcond.audit.places import GivenPaths
from postcond.report.audit_page import audit_values
from postcond.report.pages import render_page, script_of
from postcond.viewer.addresses import Arguments
from postcond.viewer.failing_checks import failing_checks
from postcond.viewer.index import RunIndex
from postcond.viewer.row import RunRow
from postcond.viewer.selection import FIELD, LABELLED, Selection

if TYPE_CHECKING:
    from postcond.viewer.replay import Replay

_PACKAGE = "postcond.viewer"
_SCRIPTS = ("sorting.js", "viewer.js")
_RUNS_A_PAGE = 100
_CHECKS_A_PAGE = 25
_MOST_CHOICES = 200
_MOST_OTHERS = 12
_MOST_GROUPS_UNASKED = 60


class NoSuchRunError(InputError):
    """An address names a run or a picture that there is not."""


class Views:
    """`name` is that of the person who labels."""

    def __init__(self, index: RunIndex, paths: Sequence[Path], by: Sequence[str], name: str) -> None:
        self.index, self._paths, self._by, self.name = index, paths, by, name
        self._given = GivenPaths(paths)
        self.script_digest = script_of(_SCRIPTS, _PACKAGE)[1]
        # A page asks for each of its pictures in turn, and a trace takes seconds to read.
        self._replay = lru_cache(maxsize=8)(self._read_replay)

    def audit(self, asked: Arguments) -> str:
        is_asked = any(key == "by" for key, _ in asked.pairs)
        by = list(dict.fromkeys(one for key, one in asked.pairs if key == "by" and one)) if is_asked else self._usual_by
        result, selection = self.index.audit(asked.selection, by), asked.selection
        if result is None:
            return self.render("message.html", "./", selection, title="No run fits these filters", words="")
        return self.render(
            "overview.html",
            "./",
            selection,
            layout="layout.html",
            address=lambda where: selection.narrowed(where).address("runs"),
            groupings=[field for field, values in self._variety.items() if values > 1 or field in by],
            **audit_values(result),
        )

    def runs(self, asked: Arguments) -> str:
        selection, sort, page = asked.selection, asked.text("sort"), asked.number("page") or 1
        listed, only_counted = self.index.count(selection)
        pages = max(1, -(-listed // _RUNS_A_PAGE))
        start = (min(page, pages) - 1) * _RUNS_A_PAGE
        return self.render(
            "runs.html",
            "runs",
            selection,
            rows=self.index.page(selection, sort, start, _RUNS_A_PAGE),
            listed=listed,
            only_counted=only_counted,
            start=start,
            number=min(page, pages),
            pages=pages,
            sort=sort,
            labels=self.index.labels(),
            choices=self._choices,
        )

    def checks(self, asked: Arguments) -> str:
        # Among only the runs that failed, every check would seem to fail always.
        selection = Selection.of(pair for pair in asked.selection.pairs if pair[0] not in ("is", "check", "f.outcome"))
        page = asked.number("page") or 1
        total, checks = failing_checks(self.index, selection, (page - 1) * _CHECKS_A_PAGE, _CHECKS_A_PAGE)
        pages = -(-total // _CHECKS_A_PAGE)
        return self.render("checks.html", "checks", selection, checks=checks, total=total, number=page, pages=pages)

    def run(self, asked: Arguments) -> str:
        row, selection, sort = self.row(asked.text("id")), asked.selection, asked.text("sort") or None
        place, *around = self.index.neighbours(row.id, selection, sort or "") or (None, None, None)
        previous, following = (one and selection.address("run", id=one, sort=sort) for one in around)
        page = (int(place) - 1) // _RUNS_A_PAGE if place else 0
        return self.render_run(
            row,
            "runs",
            selection,
            position=place and f"{place:,} of {self.index.count(selection)[0]:,}",
            up=selection.address("runs", sort=sort, page=page + 1 if page else None),
            previous=previous,
            following=following,
            here=selection.address("run", id=row.id, sort=sort),
            work=None,
        )

    def pair(self, asked: Arguments) -> str:
        from postcond.viewer.replay import side_by_side

        if len(runs := [run for key, run in asked.pairs if key == "id"]) != 2:
            raise InputError("choose two runs to set side by side")
        left, right = (self._replay_of(self.row(run)) for run in runs)
        rows = list(side_by_side(left, right))
        return self.render("pair.html", "runs", Selection(), replays=(left, right), rows=rows)

    def picture(self, asked: Arguments) -> bytes:
        pictures, number = self._replay_of(self.row(asked.text("id"))).pictures, asked.number("n", 0)
        if number is None or number not in pictures or not (content := pictures[number].read()):
            raise NoSuchRunError("this run has no such picture")
        return content

    def problem(self, message: str) -> str:
        return self.render("message.html", "", Selection(), title="This cannot be shown", words=message)

    @cached_property
    def _variety(self) -> dict[str, int]:
        return self.index.variety()

    @cached_property
    def _usual_by(self) -> list[str]:
        varying = [field for field in ("model", "framework") if self._variety.get(field, 0) > 1]
        has_few_tasks = 1 < self._variety.get("task", 0) <= _MOST_GROUPS_UNASKED
        return list(self._by) or varying or ["task"] * has_few_tasks

    @cached_property
    def _choices(self) -> dict[str, list[str]]:
        """The fields with few enough values for a menu. Any other is found by searching."""
        few = (field for field, values in self._variety.items() if values <= _MOST_CHOICES and field != "outcome")
        return {field: values for field in few if len(values := list(self.index.values(field))) > 1}

    def row(self, run: str) -> RunRow:
        if row := self.index.run(run):
            return row
        raise NoSuchRunError(f"there is no run {quote(run)} in these files")

    def _replay_of(self, row: RunRow) -> "Replay":
        try:
            changed = row.place.stat().st_mtime_ns if row.place else 0
        except OSError:
            changed = 0
        return self._replay(row.id, changed)

    def _read_replay(self, run: str, _changed: int) -> "Replay":
        # Late: reading evidence takes more imports than all the rest, and the first pages need none.
        from postcond.viewer.replay import Replay
        from postcond.viewer.run_files import RunFiles, read_run_files

        row = self.row(run)
        return Replay(row, read_run_files(row.place, self._given) if row.place else RunFiles())

    def render_run(self, row: RunRow, tab: str, selection: Selection, **values: object) -> str:
        labels = self.index.labels().get(row.id, [])
        return self.render(
            "run.html",
            tab,
            selection,
            replay=self._replay_of(row),
            others=self.index.others_of_task(row, _MOST_OTHERS),
            labels=labels,
            own_label=next((one for one in labels if one.by == self.name), None),
            **values,
        )

    def _chip(self, key: str, value: str) -> str:
        if key == "is":
            return LABELLED.get(value) or self.index.subsets[value].words
        if key == "check":
            return self.index.check_named(value)
        return f"has “{value}”" if key == "q" else f"{key.removeprefix(FIELD)}: {value}"

    def render(self, template: str, tab: str, selection: Selection, **values: object) -> str:
        self.index.where(selection)
        return render_page(
            template,
            styles=("audit.css", "viewer.css"),
            scripts=_SCRIPTS,
            package=_PACKAGE,
            tab=tab,
            selection=selection,
            chips=[(pair, self._chip(*pair)) for pair in selection.pairs],
            everything=Selection(),
            subsets={name: one.words for name, one in self.index.subsets.items()} | LABELLED,
            paths=shlex.join(map(str, self._paths)),
            whole_paths=listing(str(path.absolute()) for path in self._paths),
            shell_word=lambda path: shlex.quote(str(path)),
            labels_file=self.index.labels_file,
            said_done=self.index.said_done,
            person=self.name,
            consensus=consensus,
            to_json=to_json,
            cut=cut,
            quote=quote,
            listing=listing,
            **values,
        )
