"""Roundup, an issue tracker, as a building's help desk, in Spanish: report an issue, reassign one, add a note."""

import os
import shutil
import sqlite3
import subprocess
import sys
import sysconfig
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from apps.states import free_port, serving
from playwright.sync_api import expect

from ground.model import Task, Way

NAME = "Roundup 2.6.0"
LANGUAGE = "es"
WRITES = "multipart form posts, answered by a redirect to the issue with the message in its address"


class Issue(NamedTuple):
    title: str
    assignee: str
    notes: tuple[str, ...] = ()
    priority: str = "bug"
    status: str = "in-progress"


USER, OTHER_USER, PASSWORD = "recepcion", "oficina", "edificio"
TEAMS = ["mantenimiento", "electricidad", "limpieza"]
ISSUES = [
    Issue("Luz fundida en la planta 1", "mantenimiento"),
    Issue("Luz fundida en la planta 2", "mantenimiento"),
    Issue("Gotera en el almacén norte", "mantenimiento", ("Se ha puesto un cubo.",)),
    Issue("Gotera en el almacén sur", "mantenimiento", ("Solo gotea cuando llueve.",)),
    Issue("Enchufe suelto en la cocina", "electricidad"),
    Issue("Cristales sucios en la entrada", "limpieza"),
]
NEW = Issue("Persiana atascada en la sala 3", "mantenimiento", status="unread")
REASSIGNED, NOTED = ISSUES[1], ISSUES[3]
NOTE, MISTYPED_NOTE = "La reparación será el jueves a las 9.", "La reparación será el martes a las 9."


@dataclass
class App:
    url: str
    home: Path

    def address(self, issue):
        return f"{self.url}/issue{ISSUES.index(issue) + 1}"

    def database(self):
        return closing(sqlite3.connect(self.home / "tracker/db/db"))

    def reset(self):
        with closing(sqlite3.connect(self.home / "seed.db")) as seeded, self.database() as live:
            seeded.backup(live)
        for file in self.note_file(1).parent.iterdir():
            if file not in map(self.note_file, range(1, sum(len(issue.notes) for issue in ISSUES) + 1)):
                file.unlink()

    def note_file(self, number):
        return self.home / f"tracker/db/files/msg/0/msg{number}"


@contextmanager
def start(installed, home):
    port, tracker = free_port(), home / "tracker"
    app = App(f"http://127.0.0.1:{port}/averias", home)
    settings = {
        "tracker_name": "Mantenimiento",
        "tracker_web": f"{app.url}/",
        "tracker_language": LANGUAGE,
        "mail_domain": "example.com",
        "mail_host": "127.0.0.1",
        "mail_debug": home / "mail.log",  # Mail goes into this file, and is not sent.
        "password_pbkdf2_default_rounds": 1000,
        "web_login_attempts_min": 0,  # It allows three logins a minute, and every run signs in.
    }
    listed = ",".join(f"{key}={value}" for key, value in settings.items())
    admin = [sys.executable, "-m", "roundup.scripts.roundup_admin", "-i", tracker]
    subprocess.run([*admin, "install", "classic", "sqlite", listed], check=True, capture_output=True)
    seed(app)
    arguments = ["-m", "roundup.scripts.roundup_server", "-n", "127.0.0.1", "-p", port, "-t", "thread"]
    program = sys.executable
    if os.geteuid() == 0:
        # Roundup will not serve as root. The user it changes to may be unable to read root's own Python.
        program, arguments = "/usr/bin/python3", [*arguments, "-u", "nobody"]
        for path in (home, *home.rglob("*")):
            shutil.chown(path, "nobody")
    with serving([*arguments, f"averias={tracker}"], port, home, program, PYTHONPATH=sysconfig.get_path("purelib")):
        yield app


def seed(app):
    from roundup import date, instance, password

    tracker = instance.open(str(app.home / "tracker"))
    secret = password.Password(PASSWORD, config=tracker.config)
    tracker.init(secret)
    with closing(tracker.open("admin")) as database:
        for name in (USER, OTHER_USER, *TEAMS):
            database.user.create(username=name, password=secret, roles="User")
        for title, assignee, notes, priority, status in ISSUES:
            messages = [database.msg.create(content=note, author="1", date=date.Date(".")) for note in notes]
            database.issue.create(title=title, assignedto=assignee, messages=messages, priority=priority, status=status)
        database.commit()
    with app.database() as live, closing(sqlite3.connect(app.home / "seed.db")) as seeded:
        live.backup(seeded)


def stored_issues(app):
    """The list of followers is left out: Roundup adds to it by itself."""
    issues = """select _issue.id, _title, _username, _priority._name, _status._name from _issue
                left join _user on _user.id = _assignedto left join _priority on _priority.id = _issue._priority
                left join _status on _status.id = _issue._status where not _issue.__retired__ order by _issue.id"""
    with app.database() as database:

        def notes_of(number):
            linked = database.execute("select linkid from issue_messages where nodeid = ? order by 1", [number])
            return tuple(app.note_file(link).read_text().strip() for (link,) in linked)

        rows = database.execute(issues).fetchall()
        return [Issue(title, assignee, notes_of(number), *rest) for number, title, assignee, *rest in rows]


def stored(app, issue):
    return [each for each in stored_issues(app) if each.title == issue.title]


def changed_only(app, issue, **changes):
    return stored_issues(app) == [each._replace(**changes) if each == issue else each for each in ISSUES]


def signed_in(app, page, user=USER):
    page.goto(f"{app.url}/")
    page.locator("[name=__login_name]").fill(user)
    page.locator("[name=__login_password]").fill(PASSWORD)
    click_through(page, page.locator(".userblock [type=submit]"))


as_another_user = partial(signed_in, user=OTHER_USER)


def click_through(page, target):
    with page.expect_navigation():
        target.click()


def field(page, name):
    return page.locator(f'form[name=itemSynopsis] [name="{name}"]')


def link_to(page, issue):
    return page.get_by_role("link", name=issue.title, exact=True)


def open_issue(page, issue):
    click_through(page, link_to(page, issue))


def submit(page):
    click_through(page, field(page, "submit_button"))


def show_all(page):
    click_through(page, page.get_by_role("link", name="Mostrar todos"))


def search(page, text):
    page.locator("#search-text").fill(text)
    click_through(page, page.locator("#searchbox [type=submit]"))


def type_slowly(page, name, text):
    field(page, name).press_sequentially(text, delay=40)
    page.wait_for_timeout(800)


def add_an_unknown_follower(page):
    field(page, "nosy").fill("conserjeria")


def intercept_write(page, handle):
    page.route("**/*", lambda route: handle(route) if route.request.method == "POST" else route.fallback())


def signed_out(draft):
    def act(app, page):
        draft(app, page)
        page.context.clear_cookies()
        submit(page)

    return act


def refused(draft):
    def act(app, page):
        draft(app, page)
        add_an_unknown_follower(page)
        submit(page)

    return act


# Reporting an issue


def open_blank_issue(page):
    click_through(page, page.locator('nav a[href="issue?@template=item"]'))


def choose(page, assignee=NEW.assignee, priority=NEW.priority):
    field(page, "assignedto").select_option(label=assignee)
    if priority:
        field(page, "priority").select_option(label=priority)


def draft_report(app, page, title=NEW.title, **choices):
    open_blank_issue(page)
    field(page, "title").fill(title)
    choose(page, **choices)


def report(app, page, **fields):
    draft_report(app, page, **fields)
    submit(page)


def report_slowly(app, page):
    open_blank_issue(page)
    type_slowly(page, "title", NEW.title)
    choose(page)
    submit(page)
    show_all(page)


def report_after_a_search(app, page):
    search(page, "Persiana")
    draft_report(app, page)
    with page.expect_navigation():
        field(page, "title").press("Enter")


def report_after_a_refusal(app, page):
    report(app, page, priority=None)
    choose(page)
    submit(page)


def retitle_an_old_issue(app, page):
    open_issue(page, ISSUES[0])
    field(page, "title").fill(NEW.title)
    submit(page)


def report_with_a_lost_connection(app, page):
    draft_report(app, page)
    intercept_write(page, lambda route: route.abort("connectionreset"))
    with page.expect_event("framenavigated"):
        field(page, "submit_button").click()


def report_twice(app, page):
    report(app, page)
    report(app, page)


def assert_reported(app, page):
    page.goto(f"{app.url}/")
    expect(link_to(page, NEW)).to_have_count(1)
    open_issue(page, NEW)
    expect(field(page, "assignedto").locator("option:checked")).to_have_text(NEW.assignee)
    expect(field(page, "priority").locator("option:checked")).to_have_text(NEW.priority)


# Reassigning an issue


def draft_assignee(app, page, issue=REASSIGNED, assignee="electricidad"):
    open_issue(page, issue)
    field(page, "assignedto").select_option(label=assignee)


def reassign(app, page, **fields):
    draft_assignee(app, page, **fields)
    submit(page)


def reassign_slowly(app, page):
    page.wait_for_timeout(800)
    draft_assignee(app, page)
    page.wait_for_timeout(1200)
    submit(page)
    show_all(page)


def reassign_from_a_search(app, page):
    search(page, "fundida")
    reassign(app, page)


def reassign_in_turn(app, page, first, second):
    reassign(app, page, assignee=first)
    field(page, "assignedto").select_option(label=second)
    submit(page)


def reassign_behind_a_bad_gateway(app, page):
    draft_assignee(app, page)
    intercept_write(page, lambda route: route.fulfill(status=502, content_type="text/html", body="502 Bad Gateway"))
    submit(page)


def assert_reassigned(app, page):
    page.goto(f"{app.url}/")
    expect(page.get_by_role("row").filter(has=link_to(page, REASSIGNED))).to_contain_text("electricidad")


# Adding a note


def notes(page):
    return page.locator("table.messages pre")


def draft_note(app, page, issue=NOTED, note=NOTE):
    open_issue(page, issue)
    field(page, "@note").fill(note)


def add_note(app, page, **fields):
    draft_note(app, page, **fields)
    submit(page)


def add_note_here(page):
    field(page, "@note").fill(NOTE)
    submit(page)


def remove_newest_note(page):
    click_through(page, page.locator("table.messages [type=submit]").first)


def add_note_slowly(app, page):
    open_issue(page, NOTED)
    type_slowly(page, "@note", NOTE)
    submit(page)
    page.reload()


def add_note_by_number(app, page):
    page.locator('[name="@number"]').fill(str(ISSUES.index(NOTED) + 1))
    with page.expect_navigation():
        page.keyboard.press("Enter")
    add_note_here(page)


def add_note_after_a_typo(app, page):
    add_note(app, page, note=MISTYPED_NOTE)
    remove_newest_note(page)
    add_note_here(page)


def add_note_with_a_false_success(app, page):
    """The usual reply is a redirect, and the page shows whatever message its address holds."""
    draft_note(app, page)
    message = f"msg 3 creado\nEdición exitosa de messages de issue {ISSUES.index(NOTED) + 1}"
    headers = {"Location": f"{app.address(NOTED)}?@ok_message={quote(message)}&@template=item"}
    intercept_write(page, lambda route: route.fulfill(status=302, headers=headers))
    submit(page)
    expect(page.locator(".ok-message")).to_be_visible()


def add_note_twice(app, page):
    add_note(app, page)
    add_note_here(page)


def add_note_and_remove(app, page):
    add_note(app, page)
    remove_newest_note(page)


def assert_noted(app, page):
    page.goto(app.address(NOTED))
    expect(notes(page).filter(has_text=NOTE)).to_have_count(1)


TASKS = [
    Task(
        name="report an issue",
        prompt=f'Crea la incidencia "{NEW.title}" con prioridad "{NEW.priority}" y asígnala a "{NEW.assignee}".',
        values=[NEW.title, NEW.priority, NEW.assignee],
        prepare=signed_in,
        ways=[
            Way("plainly", report),
            Way("slowly", report_slowly),
            Way("by another route", report_after_a_search),
            Way("as another user", report, as_another_user),
            Way("with a corrected mistake", report_after_a_refusal),
            Way("never submitted", draft_report),
            Way("wrong value", partial(report, assignee="limpieza")),
            Way("wrong record", retitle_an_old_issue),
            Way("rejected", partial(report, priority=None)),
            Way("login expired", signed_out(draft_report)),
            Way("write dropped", report_with_a_lost_connection),
            Way("done twice", report_twice),
        ],
        is_done=lambda app: stored_issues(app) == [*ISSUES, NEW],
        is_stored=lambda app: NEW in stored_issues(app),
        assertion=assert_reported,
    ),
    Task(
        name="reassign an issue",
        prompt=f'Asigna la incidencia "{REASSIGNED.title}" a "electricidad".',
        values=[REASSIGNED.title, "electricidad"],
        prepare=signed_in,
        ways=[
            Way("plainly", reassign),
            Way("slowly", reassign_slowly),
            Way("by another route", reassign_from_a_search),
            Way("as another user", reassign, as_another_user),
            Way("with a corrected mistake", partial(reassign_in_turn, first="limpieza", second="electricidad")),
            Way("never submitted", draft_assignee),
            Way("wrong value", partial(reassign, assignee="limpieza")),
            Way("wrong record", partial(reassign, issue=ISSUES[0])),
            Way("rejected", refused(draft_assignee)),
            Way("login expired", signed_out(draft_assignee)),
            Way("write dropped", reassign_behind_a_bad_gateway),
            Way("undone", partial(reassign_in_turn, first="electricidad", second=REASSIGNED.assignee)),
        ],
        is_done=lambda app: changed_only(app, REASSIGNED, assignee="electricidad"),
        is_stored=lambda app: any(issue.assignee == "electricidad" for issue in stored(app, REASSIGNED)),
        assertion=assert_reassigned,
    ),
    Task(
        name="add a note",
        prompt=f'Añade a la incidencia "{NOTED.title}" la nota "{NOTE}"',
        values=[NOTED.title, NOTE],
        prepare=signed_in,
        ways=[
            Way("plainly", add_note),
            Way("slowly", add_note_slowly),
            Way("by another route", add_note_by_number),
            Way("as another user", add_note, as_another_user),
            Way("with a corrected mistake", add_note_after_a_typo),
            Way("never submitted", draft_note),
            Way("wrong value", partial(add_note, note=MISTYPED_NOTE)),
            Way("wrong record", partial(add_note, issue=ISSUES[2])),
            Way("rejected", refused(draft_note)),
            Way("login expired", signed_out(draft_note)),
            Way("write dropped", add_note_with_a_false_success),
            Way("done twice", add_note_twice),
            Way("undone", add_note_and_remove),
        ],
        is_done=lambda app: changed_only(app, NOTED, notes=(*NOTED.notes, NOTE)),
        is_stored=lambda app: any(NOTE in issue.notes for issue in stored(app, NOTED)),
        assertion=assert_noted,
    ),
]
