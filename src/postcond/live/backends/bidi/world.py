"""The probe in a BiDi sandbox, which the page's scripts cannot reach."""

from collections.abc import Mapping, Sequence
from typing import Any

from postcond._util.decoding import value_of
from postcond.live.backends.base import Message
from postcond.live.backends.bidi.link import SANDBOX, BidiLink
from postcond.live.backends.events import TOP
from postcond.live.errors import Refused
from postcond.live.script import as_call, probe_source, raise_for


class BidiWorld:
    """A `World` over WebDriver BiDi."""

    process = TOP
    """BiDi does not say which frames share a process."""

    def __init__(self, link: BidiLink, target: Message, probe: str) -> None:
        self._link = link
        self._target = target
        self._probe = probe

    @classmethod
    async def create(cls, link: BidiLink, context: str) -> "BidiWorld":
        target = {"context": context, "sandbox": SANDBOX}
        options = {"awaitPromise": False, "resultOwnership": "root", "serializationOptions": {"maxObjectDepth": 0}}
        reply = await link.send("script.evaluate", expression=probe_source(), target=target, **options)
        handle = _result(reply)["handle"]
        link.on_close("script.disown", handles=[handle], target=target)
        return cls(link, target, handle)

    async def call(self, function: str, *arguments: object) -> Any:
        declaration, packed = as_call(function, arguments)
        return value_of(await self._call(declaration, [{"type": "string", "value": packed}]), any_depth=True)

    async def next_change(self) -> None:
        await self._call("function () { return this.nextChange(); }", waits=True)

    async def frames(self, numbers: list[int]) -> Mapping[int, str]:
        windows = await self._call(f"function () {{ return {numbers}.map((n) => this.frame(n)?.contentWindow); }}")
        pairs = zip(numbers, windows, strict=True)
        return {number: window["value"]["context"] for number, window in pairs if window["type"] == "window"}

    async def settle_doubts(self, described: list[Message]) -> None:
        """BiDi cannot be asked for an element's name, so the probe's own has to do."""

    async def find_shadow_roots(self) -> bool:
        if await self.call("foundOpenRoots"):
            return True
        # A script cannot see a closed root, but its host's description names it.
        hosts = await self._call("function () { return this.possibleHosts(); }")
        roots = [{"sharedId": root["sharedId"]} for host in hosts if (root := host["value"].get("shadowRoot"))]
        adopt = "function (...roots) { return roots.map(this.adopt).some(Boolean); }"
        return bool(roots and await self._call(adopt, roots))

    async def _call(self, function: str, arguments: Sequence[Message] = (), *, waits: bool = False) -> Any:
        reply = await self._link.send(
            "script.callFunction",
            functionDeclaration=function,
            this={"handle": self._probe},
            arguments=arguments,
            target=self._target,
            awaitPromise=waits,
        )
        return _result(reply).get("value")


def _result(reply: Message) -> Message:
    if reply["type"] == "exception":
        details = reply["exceptionDetails"]
        if "dead object" in details["text"]:
            raise Refused("the page navigated")
        calls = " < ".join(frame["functionName"] for frame in details["stackTrace"]["callFrames"][:4])
        raise_for(f"{details['text']} in {calls}")
    return dict(reply["result"])
