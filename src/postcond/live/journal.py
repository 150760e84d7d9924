"""The journal of a step, from what `probe/journal.js` reports."""

import msgspec

from postcond._util.text import quote
from postcond.evidence import Signal
from postcond.evidence.journal import Entry, Journal, Press, View
from postcond.live.backends.base import Message

MOST_ACTIONS = 2_000
MOST_VIEWS = 200


class JournalKeeper:
    """Collects the `journal` signal."""

    def __init__(self) -> None:
        self._entries: dict[str, Entry] = {}
        self._presses: list[Press] = []
        self._views: list[View] = []
        self._gap: str | None = None

    def note(self, report: Message) -> bool:
        """Take in a report, and say whether it was one for the journal."""
        if "view" in report:
            self._note_view(msgspec.convert(report["view"], View))
        elif error := report.get("journalError"):
            self._gap = f"the page could not be watched during the action: {quote(error, 200)}"
        elif "press" not in report and "at" not in report.get("entry", ()):
            return False
        elif len(self._entries) + len(self._presses) >= MOST_ACTIONS:
            self._gap = f"only the first {MOST_ACTIONS:,} entries and presses were noted"
        elif "press" in report:
            self._presses.append(msgspec.convert(report["press"], Press))
        else:
            self._entries[report["id"]] = msgspec.convert(report["entry"], Entry)
        return True

    def signal(self, last: list[View]) -> Signal[Journal]:
        """`last` are the views of the look that is being taken."""
        entries = sorted(self._entries.values(), key=lambda entry: entry.at)
        views = sorted(self._views, key=lambda view: view.at)
        return Signal(Journal(entries, sorted(self._presses, key=lambda press: press.at), [*views, *last]), self._gap)

    def _note_view(self, view: View) -> None:
        self._views.append(view)
        if len(self._views) > MOST_VIEWS:
            # The first views say how things were, and the last ones how they are.
            del self._views[MOST_VIEWS // 2]
