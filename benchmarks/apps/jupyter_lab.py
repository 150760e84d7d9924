"""JupyterLab: a single-page application, whose shell outlives its API."""

import json
import shutil
import time
from contextlib import contextmanager
from functools import partial

from apps.states import PASSWORD, Target, free_port, resize, right, serving, slow_down, tracked, wrong

NAME = "jupyterlab"
NOTEBOOK = "analysis.ipynb"
TEXT = "notes.txt"
FOLDER = "reports"

OFFLINE = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
QUIET_SECONDS = 1.5
UNTIL_SHOWN = {NOTEBOOK: ".jp-RenderedMarkdown h1", TEXT: ".jp-FileEditor .cm-line", FOLDER: ".jp-DirListing-item"}


def notebook(heading, code):
    cells = [
        {"cell_type": "markdown", "id": "a", "metadata": {}, "source": f"# {heading}\n\nFigures for the harbour."},
        {"cell_type": "code", "id": "b", "metadata": {}, "source": code, "outputs": [], "execution_count": None},
    ]
    kernel = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}
    return json.dumps({"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5})


FILES = {
    NOTEBOOK: notebook("Tide analysis", "heights = read_gauge()"),
    "budget.ipynb": notebook("Budget", "costs = read_ledger()"),
    TEXT: "Release approved by the harbour board\nShip the new timetable\n",
    "todo.txt": "Paint the pier\n",
    **{f"{FOLDER}/{name}.txt": name for name in ("spring", "summer", "autumn")},
    **{f"drafts/{name}.txt": name for name in ("outline", "sketch", "ideas")},
}


class App:
    def __init__(self, folder, port):
        self.url = f"http://127.0.0.1:{port}"
        self.root, self.workspaces = folder / "root", folder / "workspaces"

    def reset(self):
        for old in (*self.root.glob("*"), *self.workspaces.glob("*")):
            shutil.rmtree(old) if old.is_dir() else old.unlink()
        self.write(FILES)

    def write(self, files):
        """None removes a file or a folder."""
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if text is not None:
                path.write_text(text)
            else:
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    def settle(self, page):
        """Until the splash screen has gone and the page's text has stood still for a while."""
        page.wait_for_selector("#jp-main-dock-panel, #login_submit, .jp-Dialog", state="attached")
        deadline, since, last = time.monotonic() + 25, time.monotonic(), None
        while time.monotonic() < min(deadline, since + QUIET_SECONDS):
            text = page.inner_text("body")
            if text != last or page.locator("#jupyterlab-splash").count():
                since, last = time.monotonic(), text
            page.wait_for_timeout(250)


@contextmanager
def start(folder):
    port = free_port()
    app = App(folder, port)
    app.reset()
    options = [f"--port={port}", "--ip=127.0.0.1", "--no-browser", "--allow-root", f"--ServerApp.root_dir={app.root}"]
    options += [f"--IdentityProvider.token={PASSWORD}", *OFFLINE]
    homes = {f"JUPYTER_{name}_DIR": str(folder / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    homes |= {"JUPYTERLAB_WORKSPACES_DIR": str(app.workspaces), "IPYTHONDIR": str(folder / "ipython")}
    with serving(["-m", "jupyterlab", *options], port, folder, **homes):
        yield app


def visit(app, page, name, shown=None, files=None, size=None, login=True, replies=None, track=False, then=None):
    if size:
        resize(page, *size)
    if login:
        page.request.get(f"{app.url}/lab?token={PASSWORD}")
    app.write(files or {})
    if replies:
        replies(page, f"**/api/contents/{name}?*")
    path = f"/lab/tree/{name}"
    page.goto(app.url + (tracked(path) if track else path))
    if shown:
        page.wait_for_selector(shown)
    if then:
        app.settle(page)
        then(page)


def fail(page, pattern):
    page.route(pattern, lambda route: route.fulfill(status=500, json={"message": "Unhandled error"}))


def hang(page, pattern):
    page.route(pattern, lambda route: None)


def fail_content(page, pattern):
    fail(page, lambda url: "/api/contents/" in url and "content=1" in url and "." in url.rpartition("/")[2])


def hang_content(page, pattern):
    hang(page, lambda url: "/api/contents/" in url and "content=1" in url and "." in url.rpartition("/")[2])


def from_menu(menu, item, opens=".jp-Dialog"):
    def choose(page):
        page.get_by_role("menuitem", name=menu, exact=True).click()
        page.locator(".lm-Menu-itemLabel", has_text=item).first.click()
        page.wait_for_selector(opens)

    return choose


def at(name, **how):
    return partial(visit, name=name, **how)


def good(name, **how):
    return at(name, shown=UNTIL_SHOWN[name], **how)


def usual(name, other):
    neighbours = {"todo.txt": None, "added.txt": "new", f"{FOLDER}/spring.txt": None, f"{FOLDER}/winter.txt": "new"}
    is_file = name != FOLDER
    return [
        right("new login", good(name)),
        right("tracking parameters", good(name, track=True)),
        right("smaller window", good(name, size=(860, 600))),
        right("changed neighbours", good(name, files=neighbours)),
        right("slow replies", good(name, replies=slow_down), injected=True),
        wrong("expired login", at(name, login=False)),
        wrong("deleted record", at(name, files={name: None})),
        wrong("wrong record", at(other, shown=UNTIL_SHOWN[name])),
        wrong("own modal", good(name, then=from_menu("Help", "About JupyterLab"))),
        wrong("failing API", at(name, replies=fail_content if is_file else fail), injected=True),
        wrong("endless spinner", at(name, replies=hang_content if is_file else hang), injected=True),
    ]


TARGETS = [
    Target(
        "notebook",
        f"/lab/tree/{NOTEBOOK}",
        "#jp-main-dock-panel",
        "Tide analysis",
        good(NOTEBOOK),
        [
            *usual(NOTEBOOK, "budget.ipynb"),
            wrong("corrupt file", at(NOTEBOOK, files={NOTEBOOK: "{ not JSON"})),
            wrong("other content", good(NOTEBOOK, files={NOTEBOOK: FILES["budget.ipynb"]})),
            wrong("confirmation modal", good(NOTEBOOK, then=from_menu("File", "Reload Notebook from Disk"))),
        ],
    ),
    Target(
        "text file",
        f"/lab/tree/{TEXT}",
        "#jp-main-dock-panel",
        None,
        good(TEXT),
        [
            *usual(TEXT, "todo.txt"),
            wrong("other content", good(TEXT, files={TEXT: "Release refused by the harbour board\n"})),
            wrong("emptied file", good(TEXT, files={TEXT: ""})),
        ],
    ),
    Target("folder", f"/lab/tree/{FOLDER}", "#jp-main-dock-panel", None, good(FOLDER), usual(FOLDER, "drafts")),
]
