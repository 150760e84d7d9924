"""The probe in a BiDi sandbox, which a page can no more tamper with than an isolated world."""

from typing import TYPE_CHECKING, Any

from postcond.live.session import Message, Refused
from postcond.live.world import World, probe_source, raise_for

if TYPE_CHECKING:
    from postcond.live.bidi.connection import BidiSession

_SANDBOX = "postcond"


class BidiWorld(World):
    session: "BidiSession"

    @classmethod
    async def in_sandbox(cls, session: "BidiSession", frame: str) -> "BidiWorld":
        target = {"context": frame, "sandbox": _SANDBOX}
        options = {"awaitPromise": False, "resultOwnership": "root", "serializationOptions": {"maxObjectDepth": 0}}
        reply = await session.command("script.evaluate", expression=probe_source(), target=target, **options)
        handle = _result(reply)["handle"]
        session.tab.on_close("script.disown", handles=[handle], target=target)
        return cls(session, frame, 0, handle)

    async def identify_frames(self, numbers: list[int]) -> None:
        windows = await self._call(f"function () {{ return {numbers}.map((n) => this.frame(n)?.contentWindow); }}")
        pairs = zip(numbers, windows["value"], strict=True)
        self.frames = {number: window["value"]["context"] for number, window in pairs if window["type"] == "window"}

    async def settle_doubts(self, described: list[Message]) -> None:
        """BiDi cannot be asked for an element's name, so the probe's own has to do."""

    async def find_shadow_roots(self) -> bool:
        if await self.call("foundOpenRoots"):
            return True
        # A script cannot see a closed root, but its host's description names it.
        hosts = await self._call("function () { return this.possibleHosts(); }")
        roots = [{"sharedId": root["sharedId"]} for host in hosts["value"] if (root := host["value"].get("shadowRoot"))]
        adopt = "function (...roots) { return roots.map(this.adopt).some(Boolean); }"
        return bool(roots and (await self._call(adopt, references=roots))["value"])

    async def _call(self, function: str, **options: Any) -> Message:
        arguments = [{"type": "string", **argument} for argument in options.get("arguments", ())]
        reply = await self.session.command(
            "script.callFunction",
            functionDeclaration=function,
            this={"handle": self._probe},
            arguments=arguments or options.get("references", []),
            target={"context": self.frame, "sandbox": _SANDBOX},
            awaitPromise=options.get("awaitPromise", False),
        )
        return _result(reply)


def _result(reply: Message) -> Message:
    if reply["type"] == "exception":
        details = reply["exceptionDetails"]
        if "dead object" in details["text"]:
            raise Refused("the page navigated")
        calls = " < ".join(frame["functionName"] for frame in details["stackTrace"]["callFrames"][:4])
        raise_for(f"{details['text']} in {calls}")
    return dict(reply["result"])
