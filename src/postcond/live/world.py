"""The probe in one frame. In its isolated world, a page that patches the DOM's functions cannot fool it."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from postcond.live.session import Message, Refused, Session, attempt, decode, together
from postcond.live.word_lists import word_lists
from postcond.matching.roles import ROLES

_MODULE_SYNTAX = re.compile(r"^import\s[^;]*;$|^export ", re.MULTILINE)
_IMPORT = re.compile(r'from "\./(\w+\.js)";')
_HANDLES = "postcond"
_CLOSED = 'shadowrootmode="closed"'


class ProbeError(RuntimeError):
    """The probe threw. That is a bug of ours, not missing evidence."""


@cache
def probe_source() -> str:
    """The probe's modules as one expression, each after those that it imports."""
    folder = Path(__file__).with_name("probe")
    ordered: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in ordered:
            text = (folder / name).read_text(encoding="utf-8")
            for imported in _IMPORT.findall(text):
                add(imported)
            ordered[name] = _MODULE_SYNTAX.sub("", text)

    add("main.js")
    lists = msgspec.json.encode(word_lists()).decode()
    return f'(() => {{"use strict";{"".join(ordered.values())}\nreturn probe({lists});}})()'


class World:
    def __init__(self, session: Session, frame: str, context: int, probe: str) -> None:
        self.session = session
        self.frame = frame
        self.frames: dict[int, str] = {}
        """The protocol's id for each frame element that the probe has numbered."""
        self._context = context
        # An object's id is unique across processes. A context's is not, and after a navigation may be the page's own.
        self._probe = probe

    @classmethod
    async def create(cls, session: Session, frame: str) -> "World":
        world = await session.send("Page.createIsolatedWorld", frameId=frame, worldName="postcond")
        context = world["executionContextId"]
        reply = await session.send("Runtime.evaluate", expression=probe_source(), contextId=context)
        return cls(session, frame, context, _result(reply)["objectId"])

    async def call(self, function: str, *arguments: object) -> Any:
        # As text both ways: Playwright walks through every value that it carries.
        packed = [{"value": msgspec.json.encode(arguments).decode()}]
        result = await self._call(
            f"function (json) {{ return this.{function}(...JSON.parse(json)); }}", arguments=packed
        )
        return decode(result["value"])

    async def next_change(self) -> None:
        await self._call("function () { return this.nextChange(); }", awaitPromise=True)

    async def identify_frames(self, numbers: list[int]) -> None:
        async def identify(number: int) -> None:
            if handle := await self._handle(f"this.frame({number})"):
                node = (await self.session.send("DOM.describeNode", objectId=handle))["node"]
                if "frameId" in node:
                    self.frames[number] = node["frameId"]

        self.frames = {number: self.frames[number] for number in numbers if number in self.frames}
        if unknown := [number for number in numbers if number not in self.frames]:
            await together(*map(identify, unknown))
            await self._release()

    async def settle_doubts(self, described: list[Message]) -> None:
        """Put the browser's own role and name on the elements that the probe was unsure of."""

        async def settle(description: Message) -> None:
            handle = await self._handle(f"this.doubted({description['doubt']})")
            tree = await attempt(
                self.session.send("Accessibility.getPartialAXTree", objectId=handle, fetchRelatives=False)
            )
            node: Message = tree["nodes"][0] if tree and tree["nodes"] else {"ignored": True}
            if node["ignored"]:
                return
            if description["role"] == "generic" and node["role"]["value"] in ROLES:
                description["role"] = node["role"]["value"]
                for state in node.get("properties", ()):
                    value = {"true": True, "false": False}.get(state["value"].get("value"), state["value"].get("value"))
                    if state["name"] in ("checked", "pressed", "selected", "expanded", "level"):
                        description[state["name"]] = value
                    elif state["name"] == "disabled":
                        description["enabled"] = not value
            description["names"] = [" ".join(str(node.get("name", {}).get("value", "")).split())]

        await together(*map(settle, described))
        await self._release()

    async def find_shadow_roots(self) -> bool:
        """Make sure that the probe has every shadow root, closed ones too. Returns whether any was new to it."""
        if await self.call("foundOpenRoots"):
            return True
        document = await self._handle("document")
        try:
            # Serialising is far cheaper than sending the tree, and nearly always shows that there is none.
            html = await attempt(self.session.send("DOM.getOuterHTML", objectId=document, includeShadowDOM=True))
            if html is not None and html["outerHTML"].count(_CLOSED) <= await self.call("closedCount"):
                return False
            tree = await self.session.send("DOM.describeNode", objectId=document, depth=-1, pierce=True)
            return any(await together(*map(self._adopt, _closed_roots(tree["node"]))))
        finally:
            await self._release()

    async def _adopt(self, node: int) -> bool:
        where = {"backendNodeId": node, "executionContextId": self._context, "objectGroup": _HANDLES}
        root = (await self.session.send("DOM.resolveNode", **where))["object"]["objectId"]
        result = await self._call("function (root) { return this.adopt(root); }", arguments=[{"objectId": root}])
        return bool(result["value"])

    async def _handle(self, expression: str) -> str | None:
        return (await self._call(f"function () {{ return {expression}; }}", objectGroup=_HANDLES)).get("objectId")

    async def _release(self) -> None:
        await self.session.send("Runtime.releaseObjectGroup", objectGroup=_HANDLES)

    async def _call(self, function: str, **options: Any) -> Message:
        reply = await self.session.send(
            "Runtime.callFunctionOn", objectId=self._probe, functionDeclaration=function, **options
        )
        return _result(reply)


def _result(reply: Message) -> Message:
    if details := reply.get("exceptionDetails"):
        raise_for(details.get("exception", {}).get("description") or details["text"])
    return dict(reply["result"])


def raise_for(thrown: str) -> NoReturn:
    if "Maximum call stack" in thrown or "too much recursion" in thrown:
        raise Refused("the page is nested too deeply to read")
    raise ProbeError(thrown)


def _closed_roots(document: Message) -> Iterator[int]:
    nodes = [document]
    while nodes:
        node = nodes.pop()
        if node.get("shadowRootType") == "closed":
            yield node["backendNodeId"]
        if node.get("shadowRootType") != "user-agent":
            nodes += [*node.get("children", ()), *node.get("shadowRoots", ())]
