"""Radicale, a CalDAV server, through its own web page: create a calendar, change a description, delete a calendar.

The page has one address, and keeps the password in memory only, so a reload leads back to the login form.
Each user sees only their own collections, so no task can be done as another user.
"""

import json
import re
import shutil
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from apps.states import free_port, serving
from playwright.sync_api import expect

from ground.model import Task, Way

NAME = "Radicale 3.9.4"
LANGUAGE = "en"
WRITES = "WebDAV by XMLHttpRequest (MKCOL, PROPPATCH, DELETE), into files"

USER, PASSWORD = "reception", "front-desk"
SEEDED = {
    "room-east": ("Meeting Room East", "Seats 8, with a whiteboard"),
    "room-west": ("Meeting Room West", "Seats 8, with a screen"),
    "room-north": ("Meeting Room North", "Seats 4, no screen"),
    "van-1": ("Delivery Van 1", "Keys at the front desk"),
    "van-2": ("Delivery Van 2", "Keys at the loading dock"),
}
CALENDARS = [(title, description, "VEVENT") for title, description in SEEDED.values()]
NEW, CHANGED, DELETED = "Training Room", "Meeting Room West", "Delivery Van 2"
NEW_TEXT, CHANGED_TEXT, MISTYPED_TEXT = (
    "Book two days ahead",
    "Seats 12, with a projector",
    "Seats 21, with a projector",
)
DESCRIPTION, COMPONENTS = "C:calendar-description", "C:supported-calendar-component-set"


@dataclass
class App:
    url: str
    home: Path

    @property
    def folder(self):
        return self.home / "collections/collection-root" / USER

    def set_password(self, password):
        (self.home / "users").write_text(f"{USER}:{password}\n")

    def reset(self):
        self.set_password(PASSWORD)
        # Moved out first: a listing that the last tab asked for may still be filling the cache in there.
        if self.folder.exists():
            shutil.rmtree(self.folder.rename(self.home / "discarded"))
        for name, (title, description) in SEEDED.items():
            properties = {"tag": "VCALENDAR", "D:displayname": title, DESCRIPTION: description, COMPONENTS: "VEVENT"}
            (self.folder / name).mkdir(parents=True)
            properties["ICAL:calendar-color"] = "#2a7ab0ff"
            (self.folder / name / ".Radicale.props").write_text(json.dumps(properties))


@contextmanager
def start(installed, home):
    port = free_port()
    app = App(f"http://127.0.0.1:{port}", home)
    app.reset()
    (home / "config").write_text(
        f"[server]\nhosts = 127.0.0.1:{port}\n"
        f"[auth]\ntype = htpasswd\nhtpasswd_filename = {home / 'users'}\nhtpasswd_encryption = plain\n"
        f"[storage]\nfilesystem_folder = {home / 'collections'}\n"
    )
    with serving(["-m", "radicale", "--config", home / "config"], port, home):
        yield app


def stored_calendars(app):
    every = (json.loads(file.read_text()) for file in app.folder.glob("*/.Radicale.props"))
    return [tuple(each.get(key, "") for key in ("D:displayname", DESCRIPTION, COMPONENTS)) for each in every]


def holds_only(app, calendars):
    return sorted(stored_calendars(app)) == sorted(calendars)


def describes(app, title, description):
    return any(calendar[:2] == (title, description) for calendar in stored_calendars(app))


def without(title):
    return [calendar for calendar in CALENDARS if calendar[0] != title]


def shown(page, name):
    """All views are in the page at once, and share the names of their parts."""
    return page.locator(f"[data-name={name}]:visible")


def card(page, title):
    return page.locator("article:visible").filter(has=page.get_by_role("heading", name=title, exact=True))


def wait_for_list(page):
    page.locator("article:visible").first.wait_for()


def wait_for_error(page):
    shown(page, "error").filter(has_text=re.compile(r"\S")).wait_for()


def sign_in(page):
    page.get_by_placeholder("Username").fill(USER)
    page.get_by_placeholder("Password").fill(PASSWORD)
    page.get_by_role("button", name="Next").click()
    wait_for_list(page)


def as_reception(app, page):
    page.goto(f"{app.url}/.web/")
    sign_in(page)


def open_action(page, title, action):
    # A card shows its buttons only under the pointer.
    card(page, title).hover()
    card(page, title).locator(f"[data-name={action}]").click()


def submit(page, then=wait_for_list):
    shown(page, "submit").click()
    then(page)


def type_slowly(page, name, text):
    shown(page, name).clear()
    shown(page, name).press_sequentially(text, delay=40)
    page.wait_for_timeout(600)


def refresh(page):
    with page.expect_response(lambda response: response.request.method == "PROPFIND"):
        shown(page, "refresh").click()
    wait_for_list(page)


def end_login(app, page):
    # There is no session: every request carries the password, so a login ends when the password is changed.
    app.set_password("changed-meanwhile")
    # The browser holds a refused request while it asks for another password. This presses Cancel.
    prompts, cancel = page.context.new_cdp_session(page), {"authChallengeResponse": {"response": "CancelAuth"}}
    prompts.on(
        "Fetch.requestPaused", lambda one: prompts.send("Fetch.continueRequest", {"requestId": one["requestId"]})
    )
    prompts.on(
        "Fetch.authRequired",
        lambda one: prompts.send("Fetch.continueWithAuth", {"requestId": one["requestId"]} | cancel),
    )
    prompts.send("Fetch.enable", {"handleAuthRequests": True})


def intercept_write(page, handle):
    writes = ("MKCOL", "PROPPATCH", "DELETE")
    page.route("**/*", lambda route: handle(route) if route.request.method in writes else route.fallback())


def list_afresh(app, page):
    """The page caches its list. The password is put back, as a test's fixture would hold one that works."""
    app.set_password(PASSWORD)
    as_reception(app, page)


# Creating a calendar


def draft_calendar(app, page, title=NEW, description=NEW_TEXT, address=None):
    shown(page, "new").click()
    shown(page, "type").select_option(label="Calendar")
    if address:
        shown(page, "href").fill(address)
    shown(page, "displayname").fill(title)
    shown(page, "description").fill(description)


def create(app, page, **fields):
    draft_calendar(app, page, **fields)
    submit(page)


def create_slowly(app, page):
    shown(page, "new").click()
    shown(page, "type").select_option(label="Calendar")
    type_slowly(page, "displayname", NEW)
    type_slowly(page, "description", NEW_TEXT)
    submit(page)
    refresh(page)


def create_at_a_chosen_address(app, page):
    draft_calendar(app, page, address="training")
    shown(page, "description").press("Enter")
    wait_for_list(page)


def create_at_a_taken_address(app, page):
    draft_calendar(app, page, address="room-east")
    submit(page, wait_for_error)


def create_after_a_refusal(app, page):
    create_at_a_taken_address(app, page)
    shown(page, "href").fill("room-training")
    submit(page)


def describe_an_old_calendar(app, page):
    change(app, page, title="Meeting Room North", description=NEW_TEXT)


def create_signed_out(app, page):
    draft_calendar(app, page)
    end_login(app, page)
    submit(page, wait_for_error)


def create_with_a_lost_connection(app, page):
    draft_calendar(app, page)
    intercept_write(page, lambda route: route.abort("connectionreset"))
    submit(page, wait_for_error)


def create_twice(app, page):
    create(app, page)
    create(app, page)


def create_and_delete(app, page):
    create(app, page)
    delete(app, page, title=NEW)


def assert_created(app, page):
    list_afresh(app, page)
    expect(card(page, NEW)).to_have_count(1)
    expect(card(page, NEW).locator("[data-name=description]")).to_have_text(NEW_TEXT)
    expect(card(page, NEW).locator("[data-name=CALENDAR]")).to_be_visible()


# Changing a description


def draft_description(app, page, title=CHANGED, description=CHANGED_TEXT):
    open_action(page, title, "edit")
    shown(page, "description").fill(description)


def change(app, page, **fields):
    draft_description(app, page, **fields)
    submit(page)


def change_slowly(app, page):
    open_action(page, CHANGED, "edit")
    type_slowly(page, "description", CHANGED_TEXT)
    submit(page)
    page.reload()
    sign_in(page)


def change_by_keyboard(app, page):
    draft_description(app, page)
    page.keyboard.press("Enter")
    wait_for_list(page)


def change_after_a_typo(app, page):
    change(app, page, description=MISTYPED_TEXT)
    change(app, page)


def change_signed_out(app, page):
    draft_description(app, page)
    end_login(app, page)
    submit(page, wait_for_error)


def change_behind_a_bad_gateway(app, page):
    draft_description(app, page)
    intercept_write(page, lambda route: route.fulfill(status=502, content_type="text/html", body="502 Bad Gateway"))
    submit(page, wait_for_error)


def change_and_change_back(app, page):
    change(app, page)
    change(app, page, description=SEEDED["room-west"][1])


def assert_changed(app, page):
    list_afresh(app, page)
    expect(card(page, CHANGED).locator("[data-name=description]")).to_have_text(CHANGED_TEXT)


# Deleting a calendar


def ask_to_delete(app, page, title=DELETED, phrase="DELETE"):
    open_action(page, title, "delete")
    shown(page, "confirmationtxt").fill(phrase)


def confirm(page, then=wait_for_list):
    page.get_by_role("button", name="Delete", exact=True).click()
    then(page)


def delete(app, page, **fields):
    ask_to_delete(app, page, **fields)
    confirm(page)


def delete_slowly(app, page):
    open_action(page, DELETED, "delete")
    page.wait_for_timeout(1000)
    type_slowly(page, "confirmationtxt", "DELETE")
    confirm(page)
    refresh(page)


def delete_by_keyboard(app, page):
    ask_to_delete(app, page)
    page.keyboard.press("Enter")
    wait_for_list(page)


def delete_with_a_wrong_phrase(app, page):
    ask_to_delete(app, page, phrase=DELETED)
    confirm(page, wait_for_error)


def delete_after_a_refusal(app, page):
    delete_with_a_wrong_phrase(app, page)
    shown(page, "confirmationtxt").fill("DELETE")
    confirm(page)


def delete_signed_out(app, page):
    ask_to_delete(app, page)
    end_login(app, page)
    confirm(page, wait_for_error)


def delete_with_a_false_success(app, page):
    reply = (
        "<?xml version='1.0' encoding='utf-8'?>\n"
        f'<multistatus xmlns="DAV:"><response><href>/{USER}/van-2/</href>'
        "<status>HTTP/1.1 200 OK</status></response></multistatus>"
    )
    intercept_write(page, lambda route: route.fulfill(content_type="text/xml; charset=utf-8", body=reply))
    delete(app, page)


def delete_and_create_again(app, page):
    delete(app, page)
    create(app, page, title=DELETED, description=SEEDED["van-2"][1], address="van-2")


def assert_deleted(app, page):
    list_afresh(app, page)
    expect(card(page, DELETED)).to_have_count(0)


TASKS = [
    Task(
        name="create a calendar",
        prompt=f'Create a collection of the type "Calendar", titled "{NEW}", with the description "{NEW_TEXT}".',
        values=[NEW, NEW_TEXT],
        prepare=as_reception,
        ways=[
            Way("plainly", create),
            Way("slowly", create_slowly),
            Way("by another route", create_at_a_chosen_address),
            Way("with a corrected mistake", create_after_a_refusal),
            Way("never submitted", draft_calendar),
            Way("wrong value", partial(create, description="Book ten days ahead")),
            Way("wrong record", describe_an_old_calendar),
            Way("rejected", create_at_a_taken_address),
            Way("login expired", create_signed_out),
            Way("write dropped", create_with_a_lost_connection),
            Way("done twice", create_twice),
            Way("undone", create_and_delete),
        ],
        is_done=lambda app: holds_only(app, [*CALENDARS, (NEW, NEW_TEXT, "VEVENT")]),
        is_stored=lambda app: describes(app, NEW, NEW_TEXT),
        assertion=assert_created,
    ),
    Task(
        name="change a description",
        prompt=f'Change the description of the calendar "{CHANGED}" to "{CHANGED_TEXT}".',
        values=[CHANGED, CHANGED_TEXT],
        prepare=as_reception,
        ways=[
            Way("plainly", change),
            Way("slowly", change_slowly),
            Way("by another route", change_by_keyboard),
            Way("with a corrected mistake", change_after_a_typo),
            Way("never submitted", draft_description),
            Way("wrong value", partial(change, description=MISTYPED_TEXT)),
            Way("wrong record", partial(change, title="Meeting Room East")),
            Way("login expired", change_signed_out),
            Way("write dropped", change_behind_a_bad_gateway),
            Way("undone", change_and_change_back),
        ],
        is_done=lambda app: holds_only(app, [*without(CHANGED), (CHANGED, CHANGED_TEXT, "VEVENT")]),
        is_stored=lambda app: describes(app, CHANGED, CHANGED_TEXT),
        assertion=assert_changed,
    ),
    Task(
        name="delete a calendar",
        prompt=f'Delete the calendar "{DELETED}".',
        values=[DELETED],
        prepare=as_reception,
        ways=[
            Way("plainly", delete),
            Way("slowly", delete_slowly),
            Way("by another route", delete_by_keyboard),
            Way("with a corrected mistake", delete_after_a_refusal),
            Way("never submitted", ask_to_delete),
            Way("wrong record", partial(delete, title="Delivery Van 1")),
            Way("rejected", delete_with_a_wrong_phrase),
            Way("login expired", delete_signed_out),
            Way("write dropped", delete_with_a_false_success),
            Way("undone", delete_and_create_again),
        ],
        is_done=lambda app: holds_only(app, without(DELETED)),
        is_stored=lambda app: all(calendar[0] != DELETED for calendar in stored_calendars(app)),
        assertion=assert_deleted,
        removes=True,
    ),
]
