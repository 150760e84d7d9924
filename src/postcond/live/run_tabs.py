"""Which tabs belong to the run.

The watched tab does, and so does any tab that one of the run's opened. Under a gate, the agent may also open a tab
itself and move to it. So a gate's recorder reports every new tab, and the events of one that is not yet the run's
are held back here. They count once the gate follows the agent there, and never if it is another agent's.
"""

from collections import defaultdict

from postcond.live.backends import events

MOST_HELD = 5_000
"""Events for one tab. Beyond that, it counts as not watched from its start."""

_OF_A_TRANSFER = events.RequestRedirected | events.RequestAnswered | events.RequestEnded | events.DownloadProgressed


class RunTabs:
    """A listener that hands on the events of the run's tabs."""

    def __init__(self, tab: str, listener: events.Listener) -> None:
        self._listener = listener
        self._tabs = {tab}
        self._held: dict[str, list[events.BrowserEvent]] = defaultdict(list)
        self._held_for: dict[str, str] = {}
        """The tab of each request, download and gap whose beginning is held."""

    def adopt(self, tab: str) -> bool:
        """Make a tab the run's. False if some of its events have been dropped."""
        if len(self._held.get(tab, ())) >= MOST_HELD:
            return False
        self._tabs.add(tab)
        for event in self._held.pop(tab, ()):
            self(event)
        return True

    def __call__(self, event: events.BrowserEvent) -> None:
        tab = self._tab_of(event)
        if tab is None or tab in self._tabs:
            self._listener(event)
            if isinstance(event, events.TabOpened) and event.opener:
                self.adopt(event.tab)
        elif len(held := self._held[tab]) < MOST_HELD:
            held.append(event)
            if isinstance(event, events.RequestBegan | events.DownloadBegan | events.GapOpened):
                self._held_for[event.id] = tab

    def _tab_of(self, event: events.BrowserEvent) -> str | None:
        if isinstance(event, _OF_A_TRANSFER | events.GapClosed):
            return self._held_for.get(event.id)
        if isinstance(event, events.TabOpened):
            return event.opener or event.tab
        tab: str | None = getattr(event, "tab", None)
        return tab
