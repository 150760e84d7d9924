"""What the page showed while the agent acted, for the checks that look back. `probe/moments.js` does the watching."""

from collections.abc import Callable, Sequence

import msgspec

from postcond._util.decoding import value_of
from postcond._util.text import quote
from postcond.checks.base import Needs
from postcond.evidence import Found, Moment, SeenValue, Signal
from postcond.live.backends.base import Message
from postcond.live.backends.events import BrowserEvent, PageReported
from postcond.live.frames import sighted_in
from postcond.live.journal import JournalKeeper
from postcond.live.pages import Pages
from postcond.live.plan import Asked, Plan
from postcond.live.script import moments_source
from postcond.matching.roles import UNSURVEYED

MOST_MOMENTS = 1_000

_NOTHING = Found()
_IN_A_FRAME = "it was in a frame, which the page around it may have covered"


class Moments:
    """Collects the `moments` signal, and what is entered. With no plan, nothing is watched."""

    def __init__(self, plan: Plan | None, tab: str, wake: Callable[[], object]) -> None:
        needs, fleeting = (plan.earlier, plan.fleeting) if plan else (Needs(), [])
        queries = {query.key: Asked(query) for query in (*needs.queries, *fleeting)}
        throughout = {query.key for query in needs.queries}
        asked = {
            "queries": [
                {**one.for_probe(with_patterns=True), "isOnce": key not in throughout} for key, one in queries.items()
            ],
            "address": bool(needs.signals & {"url", "title"}),
            "entries": plan.needs.entries if plan else (),
            "journal": {"sought": plan.needs.sought} if plan and "journal" in plan.signals else None,
            "surveys": sorted(UNSURVEYED) if plan and plan.is_kept else None,
        }
        self.watcher = moments_source(asked) if any(asked.values()) else None
        """The script to run in every document. None if no check needs it."""
        self.tabs = {tab}
        """Those that the agent has been in. What a popup shows counts for `abort_if` only once it is one."""
        self.entered: dict[str, SeenValue] = {}
        """The latest value of each control that has held something which a check asks about."""
        self.journal = JournalKeeper() if asked["journal"] else None
        self.pages = Pages()
        """Filled only in a run that is kept."""
        self._keys = list(queries)
        self._wake = wake
        self._reports: list[tuple[str, Moment]] = []
        self._documents: dict[str, int] = {}
        self._showing: set[int] = set()
        self._gaps: dict[str, str] = {}
        self._has_begun = False

    def note_start(self) -> None:
        """The action begins now. What has been reported so far was there before it."""
        self._has_begun = True

    def note(self, event: BrowserEvent) -> None:
        if not isinstance(event, PageReported):
            return
        report = value_of(event.text, any_depth=True)
        if self.journal and "journal" in report:
            self.journal.note(report["journal"])
        elif page := report.get("page"):
            self._note_page(page, event.tab)
        elif entry := report.get("entry"):
            if report["id"] in self.entered or len(self.entered) < MOST_MOMENTS:
                self.entered[report["id"]] = msgspec.convert(entry, SeenValue)
        elif error := report.get("error"):
            self._gaps[event.tab] = f"the page could not be watched during the action: {quote(error, 200)}"
        elif len(self._reports) >= MOST_MOMENTS:
            self._gaps[event.tab] = f"what the checks look for changed more than {MOST_MOMENTS:,} times"
        elif self._is_worth_keeping(moment := self._as_moment(report, self._keys)):
            self._reports.append((event.tab, moment))
            self._wake()

    def signal(self) -> Signal[list[Moment]]:
        moments = (msgspec.structs.replace(one, is_in_popup=tab not in self.tabs) for tab, one in self._reports)
        return Signal(sorted(moments, key=lambda moment: moment.at), next(iter(self._gaps.values()), None))

    def _note_page(self, report: Message, tab: str) -> None:
        [answer] = report.get("found") or [{"survey": {"gap": "the page could not be surveyed"}}]
        moment = self._as_moment({**report, "found": [answer["survey"]]}, [])
        moment = msgspec.structs.replace(moment, is_in_popup=tab not in self.tabs)
        self.pages.note(moment, answer["survey"], is_in_sight=report["isTop"] and tab in self.tabs)
        if report["hasMissed"]:
            self.pages.gap = "the page changed again before it had been surveyed"

    def _is_worth_keeping(self, moment: Moment) -> bool:
        """Most documents never show anything that is looked for. One whole page is enough to say so."""
        if any(found != _NOTHING and found.count != 0 for found in moment.found.values()):
            self._showing.add(moment.document)
        if moment.document in self._showing:
            return True
        last = self._reports[-1][1] if self._reports else None
        is_news = last is None or last.document in self._showing or not last.is_whole
        return (moment.is_whole and is_news) or (moment.url is not None and _address(moment) != _address(last))

    def _as_moment(self, report: Message, keys: Sequence[str]) -> Moment:
        answers: Sequence[Message] = report["found"]
        if not report["isTop"]:
            for one in (one for found in answers for one in sighted_in(found)):
                if one.get("sight", "shown") == "shown":
                    one.update(sight="unknown", why=_IN_A_FRAME)
            # A selector does not look into frames.
            answers = [found | {"count": 0} if "count" in found else found for found in answers]
        return Moment(
            report["at"],
            self._documents.setdefault(report["id"], len(self._documents)),
            found={key: msgspec.convert(found, Found) for key, found in zip(keys, answers, strict=False)},
            url=report.get("url") if report["isTop"] else None,
            title=report.get("title") if report["isTop"] else None,
            is_whole=report["isWhole"] and not any(found.get("gap") for found in answers),
            is_before=not self._has_begun,
        )


def _address(moment: Moment | None) -> tuple[str | None, str | None] | None:
    return (moment.url, moment.title) if moment else None
