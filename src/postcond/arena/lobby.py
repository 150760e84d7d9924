"""A page of all tasks, for a person who wants to try one. Each try gets a site of its own."""

import socket
from collections import deque
from http.server import ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from postcond.arena.server import FAULTS, VARIANTS, Handler, SiteServer, Trap, templates
from postcond.arena.site import File, Moved
from postcond.arena.tasks import ERRANDS

_MOST_OPEN = 20


def serve(listener: socket.socket) -> None:
    """Answer on this socket until the process ends."""
    stages: deque[SiteServer] = deque()

    class Lobby(Handler):
        def do_GET(self) -> None:
            asked = dict(parse_qsl(urlsplit(self.path).query))
            if errand := ERRANDS.get(asked.get("task", "")):
                trap = Trap(asked["fault"], errand.trap) if asked.get("fault") in FAULTS else None
                stages.append(SiteServer(errand.site(), asked.get("variant"), trap))
                self.send(303, Moved(stages[-1].url))
                if len(stages) > _MOST_OPEN:
                    stages.popleft().__exit__()
            elif not self.sends_static():
                page = templates().get_template("lobby.html").render(errands=ERRANDS, variants=VARIANTS, faults=FAULTS)
                self.send(200, File("", "text/html", page.encode()))

    server = ThreadingHTTPServer(listener.getsockname()[:2], Lobby, bind_and_activate=False)
    server.socket = listener
    server.serve_forever()
