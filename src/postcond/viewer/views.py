"""The viewer's pages. Each takes the query of its address, and gives HTML or the address to go to."""

import secrets
import shlex
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from postcond._util.errors import InputError
from postcond._util.text import cut, listing, quote, to_json
from postcond.audit.labels import Opinion, append_label, consensus, new_label
from postcond.audit.places import GivenPaths
from postcond.report.audit_page import audit_values
from postcond.report.pages import render_page, script_of
from postcond.viewer.failing_checks import failing_checks
from postcond.viewer.index import RunIndex
from postcond.viewer.labelling import Worklist, worklist
from postcond.viewer.row import RunRow
from postcond.viewer.selection import FIELD, LABELLED, Selection, unknown

if TYPE_CHECKING:
    from postcond.viewer.replay import Replay

_PACKAGE = "postcond.viewer"
_SCRIPTS = ("sorting.js", "viewer.js")
_RUNS_A_PAGE = 100
_CHECKS_A_PAGE = 25
_MOST_CHOICES = 200
_MOST_OTHERS = 12
_MOST_GROUPS_UNASKED = 60
_LONGEST_NOTE = 2_000


class NoSuchRunError(InputError):
    """An address names a run or a picture that there is not."""


class Redirection(NamedTuple):
    address: str


class Arguments:
    """The query of an address, or the fields of a form."""

    def __init__(self, pairs: Sequence[tuple[str, str]]) -> None:
        self.pairs, self.selection = pairs, Selection.of(pairs)

    def text(self, key: str) -> str:
        return next((value for name, value in self.pairs if name == key), "")

    def number(self, key: str, least: int = 1) -> int | None:
        if not (text := self.text(key).strip()):
            return None
        if not (text.isascii() and text.isdecimal() and len(text) < 16 and int(text) >= least):
            raise InputError(f"{key} is a whole number from {least} up, not {quote(text, 40)}")
        return int(text)


class Views:
    """`name` is that of the person who labels."""

    def __init__(self, index: RunIndex, paths: Sequence[Path], by: Sequence[str], name: str) -> None:
        self._index, self._paths, self._by, self._name = index, paths, by, name
        self._given = GivenPaths(paths)
        self.script_digest = script_of(_SCRIPTS, _PACKAGE)[1]
        # A page asks for each of its pictures in turn, and a trace takes seconds to read.
        self._replay = lru_cache(maxsize=8)(self._read_replay)

    def audit(self, asked: Arguments) -> str:
        is_asked = any(key == "by" for key, _ in asked.pairs)
        by = list(dict.fromkeys(one for key, one in asked.pairs if key == "by" and one)) if is_asked else self._usual_by
        result, selection = self._index.audit(asked.selection, by), asked.selection
        if result is None:
            return self._render("message.html", "./", selection, title="No run fits these filters", words="")
        return self._render(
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
        listed, only_counted = self._index.count(selection)
        pages = max(1, -(-listed // _RUNS_A_PAGE))
        start = (min(page, pages) - 1) * _RUNS_A_PAGE
        return self._render(
            "runs.html",
            "runs",
            selection,
            rows=self._index.page(selection, sort, start, _RUNS_A_PAGE),
            listed=listed,
            only_counted=only_counted,
            start=start,
            number=min(page, pages),
            pages=pages,
            sort=sort,
            labels=self._index.labels(),
            choices=self._choices,
        )

    def checks(self, asked: Arguments) -> str:
        # Among only the runs that failed, every check would seem to fail always.
        selection = Selection.of(pair for pair in asked.selection.pairs if pair[0] not in ("is", "check", "f.outcome"))
        page = asked.number("page") or 1
        total, checks = failing_checks(self._index, selection, (page - 1) * _CHECKS_A_PAGE, _CHECKS_A_PAGE)
        pages = -(-total // _CHECKS_A_PAGE)
        return self._render("checks.html", "checks", selection, checks=checks, total=total, number=page, pages=pages)

    def run(self, asked: Arguments) -> str:
        row, selection, sort = self._row(asked.text("id")), asked.selection, asked.text("sort") or None
        place, *around = self._index.neighbours(row.id, selection, sort or "") or (None, None, None)
        previous, following = (one and selection.address("run", id=one, sort=sort) for one in around)
        page = (int(place) - 1) // _RUNS_A_PAGE if place else 0
        return self._render_run(
            row,
            "runs",
            selection,
            position=place and f"{place:,} of {self._index.count(selection)[0]:,}",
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
        left, right = (self._replay_of(self._row(run)) for run in runs)
        rows = list(side_by_side(left, right))
        return self._render("pair.html", "runs", Selection(), replays=(left, right), rows=rows)

    def picture(self, asked: Arguments) -> bytes:
        pictures, number = self._replay_of(self._row(asked.text("id"))).pictures, asked.number("n", 0)
        if number is None or number not in pictures or not (content := pictures[number].read()):
            raise NoSuchRunError("this run has no such picture")
        return content

    def label(self, asked: Arguments) -> str | Redirection:
        selection = asked.selection
        if not asked.text("sample") and not asked.text("unresolved"):
            selection = selection.without(*(("is", name) for name in LABELLED))
            unresolved, listed = (
                self._index.count(one)[0] for one in (selection.narrowed({"is": "unresolved"}), selection)
            )
            draws = [
                (draw, Selection.of((key, one) for key, some in draw.where.items() for one in some))
                for draw in self._index.draws()
            ]
            return self._render("labelling.html", "label", selection, unresolved=unresolved, listed=listed, draws=draws)
        work = self._worklist(asked)
        left, place = work.left_for(self._name, self._index.labels()), asked.number("n")
        if place is None and left:
            return Redirection(work.address(left[0]))
        if place is None or place > len(work.runs):
            return self._render("labelled.html", "label", work.selection, work=work, left=len(left))
        return self._render_run(
            self._row(work.runs[place - 1]),
            "label",
            work.selection,
            position=f"{place:,} of {len(work.runs):,}",
            up=work.selection.address("label"),
            previous=work.address(place - 1) if place > 1 else None,
            following=work.address(place + 1),
            here=work.address(place),
            work=work,
            left=len(left),
        )

    def give_label(self, asked: Arguments, form: Arguments) -> Redirection:
        """The form is sent to the address of its page, which says whether the run was drawn at random."""
        # The id is percent-encoded, since a browser would change any line break in it.
        row, said = self._row(unquote(form.text("id"))), form.text("label")
        if said not in (*Opinion, "none"):
            raise unknown("label", said, (*Opinion, "none"))
        work = self._worklist(asked) if asked.text("sample") or asked.text("unresolved") else None
        if work and row.id not in work.runs:
            raise InputError(f"the run {quote(row.id)} is not among those that are being labelled")
        run, file = self._index.label_key(row)
        opinion, note = None if said == "none" else Opinion(said), cut(form.text("note").strip(), _LONGEST_NOTE)
        append_label(self._index.labels_file, new_label(run, opinion, self._name, work and work.draw, note, file))
        if work is None:
            return Redirection(asked.selection.address("run", id=row.id, sort=asked.text("sort") or None))
        place = work.runs.index(row.id) + 1
        later = (one for one in work.left_for(self._name, self._index.labels()) if one > place)
        return Redirection(work.address(next(later, None) if opinion else place))

    def problem(self, message: str) -> str:
        return self._render("message.html", "", Selection(), title="This cannot be shown", words=message)

    @cached_property
    def _variety(self) -> dict[str, int]:
        return self._index.variety()

    @cached_property
    def _usual_by(self) -> list[str]:
        varying = [field for field in ("model", "framework") if self._variety.get(field, 0) > 1]
        has_few_tasks = 1 < self._variety.get("task", 0) <= _MOST_GROUPS_UNASKED
        return list(self._by) or varying or ["task"] * has_few_tasks

    @cached_property
    def _choices(self) -> dict[str, list[str]]:
        """The fields with few enough values for a menu. Any other is found by searching."""
        few = (field for field, values in self._variety.items() if values <= _MOST_CHOICES and field != "outcome")
        return {field: values for field in few if len(values := list(self._index.values(field))) > 1}

    def _worklist(self, asked: Arguments) -> Worklist:
        seed = asked.number("seed", 0)
        return worklist(
            self._index, asked.selection, asked.number("sample"), secrets.randbelow(10**6) if seed is None else seed
        )

    def _row(self, run: str) -> RunRow:
        if row := self._index.run(run):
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

        row = self._row(run)
        return Replay(row, read_run_files(row.place, self._given) if row.place else RunFiles())

    def _render_run(self, row: RunRow, tab: str, selection: Selection, **values: object) -> str:
        labels = self._index.labels().get(row.id, [])
        return self._render(
            "run.html",
            tab,
            selection,
            replay=self._replay_of(row),
            others=self._index.others_of_task(row, _MOST_OTHERS),
            labels=labels,
            own_label=next((one for one in labels if one.by == self._name), None),
            **values,
        )

    def _chip(self, key: str, value: str) -> str:
        if key == "is":
            return LABELLED.get(value) or self._index.subsets[value].words
        if key == "check":
            return self._index.check_named(value)
        return f"has “{value}”" if key == "q" else f"{key.removeprefix(FIELD)}: {value}"

    def _render(self, template: str, tab: str, selection: Selection, **values: object) -> str:
        self._index.where(selection)
        return render_page(
            template,
            styles=("audit.css", "viewer.css"),
            scripts=_SCRIPTS,
            package=_PACKAGE,
            tab=tab,
            selection=selection,
            chips=[(pair, self._chip(*pair)) for pair in selection.pairs],
            everything=Selection(),
            subsets={name: one.words for name, one in self._index.subsets.items()} | LABELLED,
            paths=shlex.join(map(str, self._paths)),
            whole_paths=listing(str(path.absolute()) for path in self._paths),
            shell_word=lambda path: shlex.quote(str(path)),
            labels_file=self._index.labels_file,
            said_done=self._index.said_done,
            person=self._name,
            consensus=consensus,
            to_json=to_json,
            cut=cut,
            quote=quote,
            listing=listing,
            **values,
        )
