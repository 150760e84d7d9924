"""A browser that is missing, lost or stuck gives `unresolved` with the cause, and never a hang."""

import random
import socket
import threading
import time
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import Error
from support.drivers import free_port

import postcond
from postcond.live.launch import launched

ABSENCE = {"not": {"text": "Sign in"}}


def cause(receipt):
    assert receipt.verdict == "unresolved"
    return receipt.diagnosis.summary


def test_no_browser_at_the_endpoint():
    assert "the connection was refused" in cause(postcond.check(f"127.0.0.1:{free_port()}", {"expect": [ABSENCE]}))


def test_an_endpoint_that_is_no_browser_or_never_answers(site):
    assert "not as a browser's CDP endpoint does" in cause(postcond.check(site.url, {"expect": [ABSENCE]}))
    site.reply("/json/version", delay=3600)
    assert cause(postcond.check(site.url, {"expect": [ABSENCE]}, timeout=0)) == "the browser does not answer"


def test_a_closed_tab(tab):
    tab.show("Sign in")
    with tab.watch(ABSENCE) as step:
        tab.do("close")
    assert "closed" in cause(step.receipt)
    assert "closed" in cause(tab.check(ABSENCE)) or "no open tab" in cause(tab.check(ABSENCE))


def test_a_crashed_tab(tab):
    tab.show("Sign in")
    with tab.watch(ABSENCE) as step, suppress(Error):
        tab.do("goto", "chrome://crash")
    assert cause(step.receipt) == "the tab crashed"


def test_a_hung_page(tab):
    tab.show("")
    tab.do("evaluate", "setTimeout(() => { for (const end = Date.now() + 4000; Date.now() < end;); })")
    time.sleep(0.1)
    assert "the page is hung" in cause(tab.check(ABSENCE, timeout=0.1))


def test_a_navigation_that_never_ends(tab, site):
    tab.show("Sign in")
    site.reply("/never", delay=3600)
    with tab.watch(ABSENCE, timeout=0.3) as step:
        tab.do("evaluate", "setTimeout(() => location = '/never')")
        site.wait_for("/never")
    assert f"a navigation to '{site.url}/never' has not ended" in cause(step.receipt)


def test_an_open_dialog_is_named_and_left_open(tab):
    dialogs = []
    tab.show("Sign in")
    tab.do("on", "dialog", lambda dialog: dialogs.append(dialog))
    with tab.watch(ABSENCE, timeout=0.5) as step:
        tab.do("evaluate", "setTimeout(() => window.answer = confirm('Delete?'))")
    assert cause(step.receipt) == "a JavaScript dialog is open: confirm 'Delete?'"
    assert "dialog is open" in cause(tab.check(ABSENCE, timeout=0))
    tab.call(dialogs[0].accept)
    assert tab.do("evaluate", "answer") is True


class Cable:
    """Relays one connection to the browser, until it is pulled."""

    def __init__(self, port):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.ends = [self.listener]
        threading.Thread(target=self.connect, args=[port], daemon=True).start()

    def connect(self, port):
        with suppress(OSError):
            near, far = self.listener.accept()[0], socket.create_connection(("127.0.0.1", port))
            self.ends += [near, far]
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self.relay, args=[far, near], daemon=True).start()
            self.relay(near, far)

    def relay(self, source, sink):
        with suppress(OSError), source:
            while data := source.recv(65536):
                sink.sendall(data)
        self.pull()

    def pull(self):
        for end in self.ends:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        self.listener.close()


@pytest.mark.timeout(400)
@pytest.mark.long
def test_200_kills_at_random_moments_give_no_wrong_verified(site):
    """Every page here is wrong, in a way that an empty or half-read page would hide."""
    site.reply("POST /save", delay=3600)
    site.page("/frame", "Sign in")
    pages = [
        site.page("/login", "<h1>Saved</h1>Sign in"),
        site.page("/framed", f"<h1>Saved</h1><iframe src='{site.other_url}/frame'></iframe>"),
        site.page("/closed", "<h1>Saved</h1><p><template shadowrootmode=closed>Sign in</template>"),
        site.page("/error", "<h1>Saved</h1>", status=500),
    ]
    contracts = [{"expect": [ABSENCE]}, {"expect": [{"heading": "Saved"}, ABSENCE]}]
    chance, verdicts = random.Random(7), []
    victims = ["browser"] * 15 + ["tab"] * 60 + ["socket"] * 125
    chance.shuffle(victims)
    with ExitStack() as stack:
        browser, tab = None, None
        for victim in victims:
            browser = browser or stack.enter_context(launched())
            address = urlsplit(browser.endpoint)
            http, url = f"http://{address.netloc}/json", chance.choice(pages)
            if not tab:
                with urlopen(Request(f"{http}/new?{url}", method="PUT")) as reply:
                    tab = reply.read().decode().split('"id": "')[1].partition('"')[0]
                arrived = {"expect": [{"url": url}], "guards": {"status": False}}
                assert postcond.check(browser.endpoint, arrived, tab=tab, hold=0, timeout=30)
            cable = Cable(address.port)
            through = f"ws://127.0.0.1:{cable.listener.getsockname()[1]}{address.path}"

            def close_tab(url=f"{http}/close/{tab}"):
                urlopen(url).close()

            kill = {"browser": browser.process.kill, "tab": close_tab, "socket": cable.pull}[victim]
            killer = threading.Timer(chance.expovariate(1 / 0.04), kill)
            killer.start()
            verdicts.append(postcond.check(through, chance.choice(contracts), tab=tab, timeout=0.1).verdict)
            killer.join()
            cable.pull()
            if victim == "browser":
                browser = stack.close()
            tab = tab if victim == "socket" else None
    assert set(verdicts) == {"failed", "unresolved"}
