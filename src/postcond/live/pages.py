"""A survey of each page that a kept run came by, and on request a picture of it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import msgspec

from postcond.evidence import Moment, SeenElement, Signal, Survey
from postcond.live.backends.base import Message
from postcond.live.concurrency import soon
from postcond.live.errors import BrowserError

MOST_PAGES = 40

_PICTURE_SECONDS = 2


class Pages:
    """Of a long run the first and the last pages are kept."""

    def __init__(self) -> None:
        self.camera: Callable[[], Awaitable[bytes]] | None = None
        """Set if pictures are wanted."""
        self.pictures: list[tuple[float, bytes]] = []
        self._pages: list[Moment] = []
        self.gap: str | None = None
        self._taking: asyncio.Task[None] | None = None

    def note(self, moment: Moment, survey: Message, *, is_in_sight: bool) -> None:
        """`moment` says when and where, and `survey` is as the probe gave it."""
        moment = msgspec.structs.replace(
            moment,
            survey=msgspec.convert(survey, Survey),
            signs=msgspec.convert(survey.get("signs", ()), list[SeenElement]),
            gap=survey.get("gap"),
        )
        same = [place for place, one in enumerate(self._pages) if one.document == moment.document]
        # While a value is typed, each key gives another survey. The first and the last say it all.
        if len(same) > 1 and all(_differs_only_in_values(self._pages[place], moment) for place in same[-2:]):
            if not self._pages[same[-1]].is_before:
                del self._pages[same[-1]]
        elif self.camera and is_in_sight and (self._taking is None or self._taking.done()):
            self._taking = soon(self._take_picture(self.camera, moment.at))
        self._pages.append(moment)
        if len(self._pages) > MOST_PAGES:
            del self._pages[MOST_PAGES // 4]
            self.gap = f"the page changed more often than the {MOST_PAGES} times that are kept"

    def signal(self) -> Signal[list[Moment]]:
        return Signal(sorted(self._pages, key=lambda moment: moment.at), self.gap)

    async def _take_picture(self, camera: Callable[[], Awaitable[bytes]], at: float) -> None:
        # A tab that is leaving its page gives none, and the next page gets its own.
        with suppress(BrowserError, TimeoutError):
            async with asyncio.timeout(_PICTURE_SECONDS):
                self.pictures.append((at, await camera()))
        if len(self.pictures) > MOST_PAGES:
            del self.pictures[MOST_PAGES // 4]


def _differs_only_in_values(one: Moment, other: Moment) -> bool:
    def outline(moment: Moment) -> tuple[object, ...]:
        survey = moment.survey or Survey()
        texts = [(passage.text, passage.sight) for passage in survey.passages]
        return moment.url, moment.title, texts, [(element.role, element.names) for element in survey.elements]

    return outline(one) == outline(other)
