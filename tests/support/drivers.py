"""A scenario is written once against `Tab`, and runs through each source and both APIs."""

import asyncio
import inspect
import socket
import threading
from contextlib import contextmanager

import postcond
from postcond.live.launch import FEATURES_OFF, QUIET_FLAGS, find_browser


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def launch_options(port):
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    flags = [*QUIET_FLAGS, FEATURES_OFF, "--disable-gpu", "--site-per-process", only_loopback]
    return {"executable_path": find_browser(), "args": [*flags, f"--remote-debugging-port={port}"]}


class Loop:
    """An event loop in a thread of its own, since sync Playwright occupies the main one."""

    def __init__(self):
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    def run(self, function, *arguments, **options):
        async def call():
            result = function(*arguments, **options)
            return await result if inspect.isawaitable(result) else result

        return asyncio.run_coroutine_threadsafe(call(), self.loop).result()


class Tab:
    """`page` acts, as an agent would. postcond is given the page itself, or the browser's endpoint."""

    def __init__(self, page, site, endpoint=None, loop=None):
        self.page, self.site, self.loop = page, site, loop
        self.target, self.options = endpoint or page, {}
        if endpoint:
            session = self.call(page.context.new_cdp_session, page)
            self.options["tab"] = self.call(session.send, "Target.getTargetInfo")["targetInfo"]["targetId"]

    def call(self, function, *arguments, **options):
        """Call any function of Playwright's, sync or async."""
        return self.loop.run(function, *arguments, **options) if self.loop else function(*arguments, **options)

    def do(self, method, *arguments, **options):
        """Call a method of the Playwright page."""
        return self.call(getattr(self.page, method), *arguments, **options)

    def show(self, html, path="/", wait_until="load", **reply):
        self.do("goto", self.site.page(path, html, **reply), wait_until=wait_until)

    def check(self, contract, **options):
        api = postcond.aio if self.loop else postcond
        return self.call(api.check, self.target, as_contract(contract), **self.options, **options)

    def look(self, contract, **options):
        return self.check(contract, timeout=0, hold=0, **options)

    @contextmanager
    def watch(self, contract, **options):
        if not self.loop:
            with postcond.watch(self.target, as_contract(contract), **self.options, **options) as step:
                yield step
            return
        watching = postcond.aio.watch(self.target, as_contract(contract), **self.options, **options)
        step = self.call(watching.__aenter__)
        try:
            yield step
        except BaseException as error:
            self.call(watching.__aexit__, type(error), error, error.__traceback__)
            raise
        self.call(watching.__aexit__, None, None, None)

    def clicking(self, contract, selector="button", **options):
        with self.watch(contract, **options) as step:
            self.do("click", selector)
        return step.receipt


def as_contract(contract):
    """A list of checks, or one check, stands for a contract that expects them."""
    if isinstance(contract, dict) and "expect" not in contract:
        contract = [contract]
    return {"expect": contract} if isinstance(contract, list) else contract
