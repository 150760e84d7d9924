"""The journal of a step, from what `probe/journal.js` reports."""

import msgspec
from msgspec.structs import replace

from postcond._util.text import quote
from postcond.evidence import Signal
from postcond.evidence.journal import FieldEntry, Journal, PageView, Press
from postcond.live.backends.base import Message

MOST_ACTIONS = 2_000
MOST_VIEWS = 2_000
MOST_WHOLE_VIEWS = 200


class JournalKeeper:
    """Collects the `journal` signal."""

    def __init__(self) -> None:
        self._entries: dict[str, FieldEntry] = {}
        self._presses: list[Press] = []
        self._views: list[PageView] = []
        self._gap: str | None = None

    def note(self, report: Message) -> None:
        if "view" in report:
            self._note_view(msgspec.convert(report["view"], PageView))
        elif error := report.get("error"):
            self._gap = f"the page could not be watched during the action: {quote(error, 200)}"
        elif len(self._entries) + len(self._presses) >= MOST_ACTIONS:
            self._gap = f"only the first {MOST_ACTIONS:,} entries and presses were noted"
        elif "press" in report:
            self._presses.append(msgspec.convert(report["press"], Press))
        else:
            self._entries[report["id"]] = msgspec.convert(report["entry"], FieldEntry)

    def signal(self, last: list[PageView]) -> Signal[Journal]:
        """`last` are the views of the look that is being taken."""
        entries = sorted(self._entries.values(), key=lambda entry: entry.at)
        views = sorted(self._views, key=lambda view: view.at)
        return Signal(Journal(entries, sorted(self._presses, key=lambda press: press.at), [*views, *last]), self._gap)

    def _note_view(self, view: PageView) -> None:
        """The first views say how things were, and the last ones how they are. Of the rest, only the page is kept."""
        views = self._views
        views.append(view)
        if len(views) > MOST_WHOLE_VIEWS:
            place = len(views) - MOST_WHOLE_VIEWS // 2
            views[place] = replace(views[place], is_cut=True, lines=[], tables=[], items=[], controls=[])
            if replace(views[place - 1], at=views[place].at) == views[place]:
                del views[place]
        if len(views) > MOST_VIEWS:
            del views[MOST_WHOLE_VIEWS]
            self._gap = f"the page changed more than {MOST_VIEWS:,} times"
