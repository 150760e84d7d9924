"""What a document sends while it is being left, which its session no longer hears.

Where interception is possible, it is on during each navigation and shows those requests. Where it is not, or came too
late, leaving a document is a gap if that document looks as if it sends something then. Most do not.
"""

import asyncio
import itertools
import re
from contextlib import suppress

from postcond._util.text import quote
from postcond.live.backends.base import Message
from postcond.live.backends.cdp.interception import Interception, is_on
from postcond.live.backends.cdp.scripts import any_script_names
from postcond.live.backends.cdp.session import Session
from postcond.live.backends.events import GapClosed, GapOpened, Listener
from postcond.live.concurrency import attempt, soon
from postcond.live.errors import Refused

_OUTLIVES = r"\b(keepalive|sendBeacon)\b"
# The source of each listener, with that of the global functions that it names. `getEventListeners` is the console's.
# It sees only the listeners of the world that calls it, so this has to run in the page's own. It changes nothing.
_LISTENERS = r"""(() => {
  const found = [];
  for (const target of [window, document]) {
    const all = getEventListeners(target);
    for (const type of ["pagehide", "unload", "visibilitychange"]) {
      for (const { listener } of all[type] ?? []) {
        const sources = new Set([`${listener.handleEvent ?? listener}`]);
        for (const source of sources) {
          for (const name of sources.size < 50 && source.match(/[\w$]+(?=\()/g) || []) {
            const { value } = Object.getOwnPropertyDescriptor(window, name) ?? {};
            if (typeof value === "function") sources.add(`${value}`);
          }
        }
        found.push([type, [...sources].join()]);
      }
    }
  }
  const scripts = [...document.scripts];
  const own = scripts.map(({ src }) => src).filter((src) => src.startsWith(`${origin}/`));
  const isInline = found.length > 0 && scripts.some(({ text }) => /OUTLIVES/.test(text));
  return { found, origin, own, isInline };
})()""".replace("OUTLIVES", _OUTLIVES)
_SENDS = re.compile(r"\b(fetch|sendBeacon|XMLHttpRequest|keepalive)\b")

_numbers = itertools.count()


class Leaving:
    """Watches the documents of one tab go."""

    def __init__(self, session: Session, tab: str, interception: Interception | None, listener: Listener) -> None:
        self._session = session
        self._tab = tab
        self._interception = interception
        self._listener = listener
        self._documents = 0
        self._searched: dict[tuple[str, ...], bool] = {}
        self._why: str | None = None
        self._intercepting: asyncio.Task[Message | None] | None = None

    async def inspect(self) -> None:
        """Find out whether the present document may send something when it is left."""
        document = self._documents
        options = {"includeCommandLineAPI": True, "returnByValue": True, "silent": True}
        reply = await attempt(self._session.send("Runtime.evaluate", expression=_LISTENERS, **options))
        page = (reply and reply["result"].get("value")) or {}
        found = page.get("found", ())
        sending = [kind for kind, source in found if _SENDS.search(source)]
        # A listener may send through code that it does not name. Only two kinds of request outlive their document.
        on_leaving = [kind for kind, source in found if kind != "visibilitychange" or "hidden" in source]
        with suppress(Refused):
            if not sending and on_leaving and (page["isInline"] or await self._is_in_own_scripts(page)):
                sending = on_leaving
        if sending and document == self._documents:
            self._why = f"the page was left, and what its {quote(sending[0])} listener sent then could not be seen"

    def began(self) -> None:
        """A navigation began."""
        if self._interception and not self._intercepting:
            self._intercepting = self._interception.begin()

    def ended(self, *, has_left: bool) -> None:
        """The navigation ended, or the tab closed."""
        intercepting, self._intercepting = self._intercepting, None
        was_on = intercepting is not None and is_on(intercepting)
        gap = f"leaving {next(_numbers)}"
        if has_left:
            if self._why:
                self._listener(GapOpened(gap, self._why, tab=self._tab))
            self._documents, self._why = self._documents + 1, None
        if intercepting:
            soon(self._stop_intercepting(gap if was_on and not self._session.gone else None))

    async def _stop_intercepting(self, gap: str | None) -> None:
        assert self._interception
        await self._interception.end()
        if gap:
            self._listener(GapClosed(gap))

    async def _is_in_own_scripts(self, page: Message) -> bool:
        # The pages of one site mostly share their scripts, and searching those is slow.
        if page["own"] and (scripts := tuple(page["own"])) not in self._searched:
            self._searched[scripts] = await any_script_names(self._session, _OUTLIVES, f"{page['origin']}/")
        return self._searched.get(tuple(page["own"]), False)
