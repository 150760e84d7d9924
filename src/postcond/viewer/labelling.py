"""The runs that a person goes through to label them: the unresolved ones, or a random sample."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from postcond.audit.labels import PersonLabel, RandomDraw
from postcond.viewer.index import RunIndex
from postcond.viewer.selection import LABELLED, Selection


class Worklist(NamedTuple):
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


def worklist(index: RunIndex, selection: Selection, size: int | None, seed: int) -> Worklist:
    """A sample of `size`, or without one the unresolved runs."""
    selection = selection.without(*(("is", name) for name in LABELLED))
    if size is None:
        return Worklist(index.ids(selection.narrowed({"is": "unresolved"})), selection, None)
    runs = index.ids(selection, seed, size)
    where = {key: [value for name, value in selection.pairs if name == key] for key, _ in selection.pairs}
    return Worklist(runs, selection, RandomDraw(seed, len(runs), index.count(selection)[0], where))
