"""Searching the scripts that a target has run, without fetching any of them again."""

from postcond.live.backends.base import Message
from postcond.live.backends.cdp.session import Session
from postcond.live.concurrency import together


async def any_script_names(session: Session, pattern: str, url_start: str = "") -> bool:
    """Whether a script whose address starts so matches a regular expression."""
    scripts: list[Message] = []
    session.on("Debugger.scriptParsed", scripts.append)
    try:
        # Every script is announced before the first is answered. The second keeps `debugger;` from stopping the page.
        await together(session.send("Debugger.enable"), session.send("Debugger.setSkipAllPauses", skip=True))
        how = {"query": pattern, "isRegex": True, "caseSensitive": True}
        wanted = [script["scriptId"] for script in scripts if script["url"].startswith(url_start)]
        replies = await together(*(session.send("Debugger.searchInContent", scriptId=one, **how) for one in wanted))
        await session.send("Debugger.disable")
    finally:
        session.off("Debugger.scriptParsed", scripts.append)
    return any(reply["result"] for reply in replies)
