"""The runs that a person goes through to label them: the unresolved ones, or a random sample."""

import secrets
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from postcond._util.errors import InputError
from postcond._util.text import cut, quote
from postcond.audit.labels import Opinion, PersonLabel, RandomDraw, append_label, new_label
from postcond.viewer.addresses import Arguments, Redirection
from postcond.viewer.index import RunIndex
from postcond.viewer.selection import LABELLED, Selection, unknown
from postcond.viewer.views import Views

_LONGEST_NOTE = 2_000


class _Worklist(NamedTuple):
    """It does not change as labels are given, so a place in it is an address that lasts."""

    runs: Sequence[str]
    selection: Selection
    draw: RandomDraw | None

    def address(self, place: int | None = None) -> str:
        """`place` counts from 1. Without one, it leads to the first run that is left."""
        what = {"sample": self.draw.size, "seed": self.draw.seed} if self.draw else {"unresolved": 1}
        return self.selection.address("label", **what, n=place)

    def left_for(self, name: str, labels: Mapping[str, Sequence[PersonLabel]]) -> list[int]:
        """The places of those that this person has not labelled. A label from outside a sample is no part of it."""

        def is_done(run: str) -> bool:
            return any(one.by == name and (not self.draw or one.sample) for one in labels.get(run, ()))

        return [place for place, run in enumerate(self.runs, 1) if not is_done(run)]


class Labelling:
    """The pages on which labels are given."""

    def __init__(self, views: Views) -> None:
        self._views, self._index, self._name = views, views.index, views.name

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
            return self._views.render(
                "labelling.html", "label", selection, unresolved=unresolved, listed=listed, draws=draws
            )
        work = _worklist(self._index, asked)
        left, place = work.left_for(self._name, self._index.labels()), asked.number("n")
        if place is None and left:
            return Redirection(work.address(left[0]))
        if place is None or place > len(work.runs):
            return self._views.render("labelled.html", "label", work.selection, work=work, left=len(left))
        return self._views.render_run(
            self._views.row(work.runs[place - 1]),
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
        row, said = self._views.row(unquote(form.text("id"))), form.text("label")
        if said not in (*Opinion, "none"):
            raise unknown("label", said, (*Opinion, "none"))
        work = _worklist(self._index, asked) if asked.text("sample") or asked.text("unresolved") else None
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


def _worklist(index: RunIndex, asked: Arguments) -> _Worklist:
    """The sample that is asked for, or without one the unresolved runs."""
    size, seed = asked.number("sample"), asked.number("seed", 0)
    seed = secrets.randbelow(10**6) if seed is None else seed
    selection = asked.selection.without(*(("is", name) for name in LABELLED))
    if size is None:
        return _Worklist(index.ids(selection.narrowed({"is": "unresolved"})), selection, None)
    runs = index.ids(selection, seed, size)
    where = {key: [value for name, value in selection.pairs if name == key] for key, _ in selection.pairs}
    return _Worklist(runs, selection, RandomDraw(seed, len(runs), index.count(selection)[0], where))
