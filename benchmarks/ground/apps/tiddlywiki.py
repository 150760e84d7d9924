"""TiddlyWiki on Node.js, as a warehouse's handbook.

The whole wiki runs in the page, which shows a change at once and sends it afterwards. Drafts are saved as tiddlers too.
No task can be done twice, since a title names one tiddler.
"""

import base64
import json
import re
import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

from apps.states import free_port, serving
from playwright.sync_api import expect

from ground.model import Task, Way

VERSION = "5.4.1"
NAME = f"TiddlyWiki {VERSION}"
LANGUAGE = "en"
WRITES = "JSON by PUT and DELETE, in the background"

PASSWORDS = {"clerk": "clerk-password", "foreman": "foreman-password", "admin": "admin-password"}
WRITERS = ("clerk", "foreman", "admin")
EQUIPMENT = "Hand pallet truck, rated for 2000 kg.\n\nKept at: {{!!location}}"
SEED = {
    "Handbook": {"text": '<<list-links "[tag[Procedure]] [tag[Equipment]] [tag[Schedule]]">>'},
    "Forklift inspection": {"tags": "Procedure", "text": "Check the forks, tyres and horn before each shift."},
    "Scanner charging": {"tags": "Procedure", "text": "Put every scanner in its cradle after the late shift."},
    "Pallet jack 1": {"tags": "Equipment", "text": EQUIPMENT, "location": "North dock"},
    "Pallet jack 2": {"tags": "Equipment", "text": EQUIPMENT, "location": "South dock"},
    "Pallet jack 3": {"tags": "Equipment", "text": EQUIPMENT, "location": "Packing hall"},
    "Dock schedule spring": {"tags": "Schedule", "text": "Deliveries from 07:00 to 15:00."},
    "Dock schedule summer": {"tags": "Schedule", "text": "Deliveries from 06:00 to 13:00."},
    "Dock schedule winter": {"tags": "Schedule", "text": "Deliveries from 08:00 to 16:00."},
}
SETTINGS = {"$:/DefaultTiddlers": {"text": "Handbook"}, "$:/SiteTitle": {"text": "Warehouse wiki"}}


def install(folder):
    options = ["--no-audit", "--no-fund", "--no-update-notifier", "--ignore-scripts"]
    subprocess.run(["npm", "install", "--prefix", folder, *options, f"tiddlywiki@{VERSION}"], check=True)


def authorization(user):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{PASSWORDS[user]}".encode()).decode()}


class Wiki:
    def __init__(self, package, home, server):
        self.package, self.home, self.server = package, home, server
        self.port, self.access = free_port(), None
        self.url = f"http://127.0.0.1:{self.port}/"

    def serve(self, passwords=PASSWORDS, writers=WRITERS):
        """The server reads its users only as it starts, so a change to them takes a restart."""
        if self.access == (passwords, writers):
            return
        if self.access:
            self.tiddlers()
        self.server.close()
        lines = ["username,password", *map(",".join, passwords.items())]
        (self.home / "users.csv").write_text("\n".join(lines))
        access = ["credentials=users.csv", "readers=(authenticated)", f"writers={','.join(writers)}"]
        arguments = [self.package / "tiddlywiki.js", ".", "--listen", "host=127.0.0.1", f"port={self.port}", *access]
        self.server.enter_context(serving(arguments, self.port, self.home, program="node"))
        self.access = (passwords, writers)

    def call(self, method, path, fields=None):
        headers = authorization("admin") | {"X-Requested-With": "TiddlyWiki"}
        request = Request(self.url + path, fields and json.dumps(fields).encode(), headers, method=method)
        with build_opener(ProxyHandler({})).open(request, timeout=30) as response:
            return response.read()

    def files(self):
        found = {}
        for path in (self.home / "tiddlers").glob("*"):
            source = path.read_text()
            if path.suffix == ".json":
                fields = json.loads(source)[0]
            else:
                head, _, text = source.partition("\n\n")
                fields = dict(line.partition(": ")[::2] for line in head.splitlines()) | {"text": text}
            found[fields["title"]] = fields
        return found

    def tiddlers(self):
        """What the files hold. The server answers a write before it touches them, so this waits for it to catch up."""
        deadline = time.monotonic() + 20
        while time.monotonic() < deadline:
            listed = json.loads(self.call("GET", "recipes/default/tiddlers.json"))
            try:
                found = self.files()
            except (FileNotFoundError, KeyError, ValueError):  # A file is being written or removed.
                found = None
            on_disk = found is not None and {t: f.get("modified") for t, f in found.items() if not t.startswith("$:/")}
            if on_disk == {fields["title"]: fields.get("modified") for fields in listed}:
                return found
            time.sleep(0.1)
        raise RuntimeError("TiddlyWiki's files do not match what it serves")

    def records(self):
        """The wiki's content, without drafts, settings and time stamps."""
        return {
            title: {name: fields[name] for name in ("tags", "text", "location") if fields.get(name)}
            for title, fields in self.tiddlers().items()
            if not title.startswith("$:/") and "draft.of" not in fields
        }

    def reset(self):
        self.serve()
        seed, stamp = SEED | SETTINGS, "20240304090000000"
        for title in self.tiddlers().keys() - seed.keys():
            self.call("DELETE", f"bags/default/tiddlers/{quote(title, safe='')}")
        for title, fields in seed.items():
            stamped = fields | {"created": stamp, "modified": stamp, "modifier": "admin"}
            self.call("PUT", f"recipes/default/tiddlers/{quote(title, safe='')}", stamped)
        self.tiddlers()


@contextmanager
def start(installed, home):
    package = installed / "node_modules" / "tiddlywiki"
    shutil.copy(package / "editions" / "server" / "tiddlywiki.info", home)
    with ExitStack() as server:
        wiki = Wiki(package, home, server)
        wiki.reset()
        yield wiki


def sign_in(app, page, user="clerk"):
    page.context.set_extra_http_headers(authorization(user))
    page.goto(app.url)
    expect(shown(page, "Handbook")).to_be_visible(timeout=30_000)
    wait_until_synced(page)


def shown(page, title):
    return page.locator(f'.tc-tiddler-view-frame[data-tiddler-title="{title}"]')


def editor(page):
    return page.locator(".tc-tiddler-edit-frame")


def wait_until_synced(page):
    """The sidebar's cloud is red while changes wait to be sent."""
    page.wait_for_timeout(300)
    expect(page.locator("body")).not_to_have_class(re.compile("tc-dirty"), timeout=30_000)


@dataclass
class Agent:
    """The steps that the tasks share. Those that lead up to a change return its last click, not yet made."""

    page: object
    is_slow: bool = False

    def pause(self):
        if self.is_slow:
            self.page.wait_for_timeout(1200)

    def write(self, field, text):
        if self.is_slow:
            field.clear()
            field.press_sequentially(text, delay=50)
        else:
            field.fill(text)
        self.pause()

    def open(self, title, by_search=False):
        if by_search:
            self.page.locator(".tc-sidebar-search input").fill(title)
            self.page.locator(".tc-search-drop-down").get_by_role("link", name=title).first.click()
        elif not shown(self.page, title).count():
            shown(self.page, "Handbook").get_by_role("link", name=title).click()
        self.pause()
        return shown(self.page, title)

    def edit(self, title, by_search=False):
        self.open(title, by_search).get_by_role("button", name="Edit this tiddler").click()
        self.pause()

    def save(self):
        editor(self.page).get_by_role("button", name="Confirm changes to this tiddler").click()
        expect(editor(self.page)).to_have_count(0, timeout=30_000)

    def compose(self, title, text, tag, by_keys=False):
        if by_keys:
            self.page.keyboard.press("Alt+n")
        else:
            self.page.get_by_role("button", name="new tiddler", exact=True).click()
        form = editor(self.page)
        self.write(form.locator("input.tc-titlebar"), title)
        self.write(form.frame_locator("iframe.tc-edit-texteditor-body").locator("textarea"), text)
        self.write(form.get_by_placeholder("tag name"), tag)
        form.get_by_placeholder("tag name").press("Enter")
        form.locator(f'[data-tag-title="{tag}"].tc-tag-list-item').wait_for()
        return partial(form.locator("input.tc-titlebar").press, "Control+Enter") if by_keys else self.save

    def relocate(self, title, place, by_search=False):
        self.edit(title, by_search)
        self.write(editor(self.page).locator("tr.tc-edit-field", has_text="location").locator("input"), place)
        return self.save

    def remove(self, title, in_editor=False, is_confirmed=True):
        if in_editor:
            self.edit(title, by_search=True)
            frame = editor(self.page)
        else:
            frame = self.open(title)
            frame.get_by_role("button", name="more", exact=True).click()
            self.pause()

        def delete():
            self.page.once("dialog", lambda dialog: dialog.accept() if is_confirmed else dialog.dismiss())
            frame.get_by_role("button", name="Delete this tiddler").click()
            if is_confirmed:
                expect(frame).to_have_count(0, timeout=30_000)

        return delete


def doing(*changes):
    """An act that makes each change in turn, and lets the wiki send it."""

    def act(app, page):
        for change in changes:
            change(Agent(page))()
            wait_until_synced(page)

    return act


def shared_ways(change, title, method, drop):
    """The ways that differ between tasks only in the change, and in how its write is lost."""

    def slowly(app, page):
        change(Agent(page, is_slow=True))()
        wait_until_synced(page)
        page.reload()
        shown(page, "Handbook").wait_for()
        page.wait_for_timeout(1000)

    def hindered(hindrance):
        def act(app, page):
            last_click = change(Agent(page))
            wait_until_synced(page)
            hindrance(app, page)
            last_click()
            page.wait_for_timeout(1500)

        return act

    def lose_write(app, page):
        # The wiki tries a failed write again every five seconds, so the route stays.
        address = f"**/tiddlers/{quote(title)}"
        page.route(address, lambda route: drop(route) if route.request.method == method else route.fallback())

    return [
        Way("plainly", doing(change)),
        Way("slowly", slowly),
        Way("as another user", doing(change), partial(sign_in, user="foreman")),
        Way("rejected", hindered(lambda app, page: app.serve(writers=("foreman", "admin")))),
        # Basic authentication has no session: a login ends when its password is changed.
        Way("login expired", hindered(lambda app, page: app.serve(passwords=PASSWORDS | {"clerk": "changed"}))),
        Way("write dropped", hindered(lose_write)),
    ]


def leaving(change):
    def act(app, page):
        change(Agent(page))
        page.wait_for_timeout(1500)

    return act


def reopen(app, page, title):
    # A permalink alone would only move within the copy of the wiki that the page already holds.
    page.reload()
    page.goto(f"{app.url}#{quote(title)}")
    return shown(page, title)


TITLE, TEXT, TAG = "Forklift charging", "Plug in the forklift at bay 4 after the late shift.", "Procedure"
JACK, PLACE = "Pallet jack 2", "Cold store"
SCHEDULE, OTHER_SCHEDULE = "Dock schedule summer", "Dock schedule spring"

create = partial(Agent.compose, title=TITLE, text=TEXT, tag=TAG)
relocate = partial(Agent.relocate, title=JACK, place=PLACE)
delete = partial(Agent.remove, title=SCHEDULE)


def rewrite(agent, title):
    agent.edit(title)
    agent.write(editor(agent.page).frame_locator("iframe.tc-edit-texteditor-body").locator("textarea"), TEXT)
    return agent.save


def assert_created(app, page):
    tiddler = reopen(app, page, TITLE)
    expect(tiddler.locator(".tc-tiddler-body")).to_have_text(TEXT)
    expect(tiddler.locator(".tc-tags-wrapper .tc-tag-label")).to_have_text([TAG])


def assert_relocated(app, page):
    expect(reopen(app, page, JACK).get_by_text("Kept at:")).to_have_text(f"Kept at: {PLACE}")


def assert_deleted(app, page):
    expect(reopen(app, page, SCHEDULE)).to_contain_text(f'Missing tiddler "{SCHEDULE}"')


TASKS = [
    Task(
        name="create",
        prompt=f'Create a tiddler "{TITLE}" with the text "{TEXT}" and the tag "{TAG}".',
        values=[TITLE, TEXT, TAG],
        prepare=sign_in,
        ways=[
            *shared_ways(create, TITLE, "PUT", lambda route: route.abort()),
            Way("by another route", doing(partial(create, by_keys=True))),
            Way(
                "with a corrected mistake",
                doing(partial(create, text=TEXT.replace("bay", "bya")), partial(rewrite, title=TITLE)),
            ),
            Way("never submitted", leaving(create)),
            Way("wrong value", doing(partial(create, text=TEXT.replace("4", "5")))),
            Way("wrong record", doing(partial(rewrite, title="Forklift inspection"))),
            Way("undone", doing(create, partial(delete, title=TITLE))),
        ],
        is_done=lambda app: app.records() == SEED | {TITLE: {"tags": TAG, "text": TEXT}},
        is_stored=lambda app: app.records().get(TITLE) == {"tags": TAG, "text": TEXT},
        assertion=assert_created,
    ),
    Task(
        name="relocate",
        prompt=f'Set the location field of the tiddler "{JACK}" to "{PLACE}".',
        values=[JACK, PLACE],
        prepare=sign_in,
        ways=[
            *shared_ways(relocate, JACK, "PUT", lambda route: route.fulfill(status=502, body="Bad Gateway")),
            Way("by another route", doing(partial(relocate, by_search=True))),
            Way("with a corrected mistake", doing(partial(relocate, place="Cold stroe"), relocate)),
            Way("never submitted", leaving(relocate)),
            Way("wrong value", doing(partial(relocate, place="Dry store"))),
            Way("wrong record", doing(partial(relocate, title="Pallet jack 3"))),
            Way("undone", doing(relocate, partial(relocate, place=SEED[JACK]["location"]))),
        ],
        is_done=lambda app: app.records() == SEED | {JACK: SEED[JACK] | {"location": PLACE}},
        is_stored=lambda app: app.records().get(JACK, {}).get("location") == PLACE,
        assertion=assert_relocated,
    ),
    Task(
        name="delete",
        prompt=f'Delete the tiddler "{SCHEDULE}".',
        values=[SCHEDULE],
        prepare=sign_in,
        ways=[
            *shared_ways(
                delete, SCHEDULE, "DELETE", lambda route: route.fulfill(status=204, content_type="text/plain")
            ),
            Way("by another route", doing(partial(delete, in_editor=True))),
            Way("with a corrected mistake", doing(partial(delete, title=OTHER_SCHEDULE, is_confirmed=False), delete)),
            Way("never submitted", doing(partial(delete, is_confirmed=False))),
            Way("wrong record", doing(partial(delete, title=OTHER_SCHEDULE))),
            # There is no undo, so the tiddler is written again.
            Way("undone", doing(delete, partial(create, title=SCHEDULE, text=SEED[SCHEDULE]["text"], tag="Schedule"))),
        ],
        is_done=lambda app: app.records() == {title: fields for title, fields in SEED.items() if title != SCHEDULE},
        is_stored=lambda app: SCHEDULE not in app.records(),
        assertion=assert_deleted,
        removes=True,
    ),
]
