"""DokuWiki, a wiki kept in text files, in German: create a page, change a line of a page, delete a page."""

import re
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from hashlib import md5
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from apps.states import free_port, serving
from playwright.sync_api import expect

from ground.model import Task, Way

NAME = "DokuWiki 2022-07-31a"
LANGUAGE = "de"
WRITES = "form posts, answered by a redirect to the page"

PACKAGES = [
    "dokuwiki=0.0.20220731.a-2",
    "libjs-jquery",
    "libjs-jquery-cookie",
    "libjs-jquery-ui",
    "libphp-simplepie",
    "php-geshi",
    "php-phpseclib",
]
EDITOR, OTHER_EDITOR, PASSWORD = "redaktion", "versand", "handbuch"
NEW, CHANGED, DELETED = "Lager West", "Lager Mitte", "Inventur 2023"
NEW_TEXT = "Anlieferung nur über Tor 4."
OLD_HOURS, NEW_HOURS, MISTYPED_HOURS = "werktags 8 bis 16 Uhr", "werktags 7 bis 15 Uhr", "werktags 7 bis 17 Uhr"


def id_of(title):
    return title.lower().replace(" ", "_")


def source(title, text):
    return f"====== {title} ======\n\n{text}"


def depot(gate, hours=OLD_HOURS):
    return f"===== Zufahrt =====\n\nAnlieferung über Tor {gate}.\n\n===== Öffnungszeit =====\n\n{hours}"


TEXTS = {
    "Lager Nord": depot(1),
    "Lager Mitte": depot(2),
    "Lager Hafen": depot(3, "werktags 6 bis 14 Uhr"),
    "Inventur 2022": "Gezählt wurden 412 Paletten.",
    "Inventur 2023": "Gezählt wurden 438 Paletten.",
    "Inventur 2024": "Gezählt wurden 451 Paletten.",
}
LINKS = "\n".join(f"  * [[{title}]]" for title in sorted([*TEXTS, NEW, "Lager Ost"]))
PAGES = {id_of(title): source(title, text) for title, text in TEXTS.items()} | {"start": source("Handbuch", LINKS)}


@dataclass
class App:
    url: str
    home: Path

    def address(self, title="start"):
        return f"{self.url}/doku.php?id={id_of(title)}"

    def reset(self):
        # The server answers one request at a time, so after this one the last tab's indexer writes no more.
        build_opener(ProxyHandler({})).open(f"{self.url}/VERSION").close()
        data = self.home / "data"
        # Compiled styles and scripts hold no content, and are slow to make again.
        for file in list(data.rglob("*")):
            if file.is_file() and file.suffix not in (".css", ".js"):
                file.unlink()
        shutil.copytree(self.home / "seed", data, dirs_exist_ok=True)


def install(folder):
    subprocess.run(["apt-get", "download", *PACKAGES], cwd=folder, check=True)
    # The wiki goes first: it brings a link that php-phpseclib has to replace with a folder.
    for package in sorted(folder.glob("*.deb")):
        subprocess.run(["dpkg", "-x", package, folder], check=True)
    # Debian's build names its libraries and its own folders by absolute paths, which have to move with it.
    wiki = folder / "usr/share/dokuwiki"
    for file in wiki.rglob("*.php"):
        code = file.read_bytes()
        if b"'/usr/share/" in code:
            file.write_bytes(code.replace(b"'/usr/share/", f"'{folder}/usr/share/".encode()))
    for link in (wiki / "lib/tpl", wiki / "lib/plugins", folder / "var/lib/dokuwiki/inc"):
        target = folder / link.readlink().relative_to("/")
        link.unlink()
        link.symlink_to(target)


def configure(installed, home):
    """Returns the options that have PHP use this configuration."""
    settings = {
        "title": "Betriebswiki",
        "lang": LANGUAGE,
        "savedir": str(home / "data"),
        "license": "",
        "useacl": 1,
        "useheading": 1,
        "updatecheck": 0,
        "dnslookups": 0,
    }
    password = md5(PASSWORD.encode()).hexdigest()
    users = [f"{user}:{password}:{user.title()}:{user}@example.com:user\n" for user in (EDITOR, OTHER_EDITOR)]
    files = {
        "local.php": "<?php\n" + "".join(f"$conf[{key!r}] = {value!r};\n" for key, value in settings.items()),
        "plugins.local.php": "<?php $plugins['popularity'] = 0; $plugins['testing'] = 0;",
        "users.auth.php": "".join(users),
        "acl.auth.php": "* @ALL 0\n* @user 16\n",
        "paths.php": f"<?php define('DOKU_MAIN_CONF', '{installed}/etc/dokuwiki/'); define('DOKU_CONF', __DIR__.'/');",
    }
    for folder in ("conf", "sessions"):
        (home / folder).mkdir()
    for name, text in files.items():
        (home / "conf" / name).write_text(text)
    return ["-d", f"auto_prepend_file={home}/conf/paths.php", "-d", f"session.save_path={home}/sessions"]


@contextmanager
def start(installed, home):
    wiki, port, options = installed / "usr/share/dokuwiki", free_port(), configure(installed, home)

    def run(script, *arguments):
        subprocess.run(["php", *options, wiki / "bin" / script, *arguments], check=True, capture_output=True)

    shutil.copytree(installed / "var/lib/dokuwiki/data", home / "data", ignore=shutil.ignore_patterns("*.txt"))
    for name, text in PAGES.items():
        (home / "page.txt").write_text(text, encoding="utf-8")
        run("dwpage.php", "--user", OTHER_EDITOR, "commit", "--message", "angelegt", home / "page.txt", name)
    run("indexer.php")
    shutil.copytree(home / "data", home / "seed")
    with serving([*options, "-S", f"127.0.0.1:{port}", "-t", wiki], port, home, program="php"):
        yield App(f"http://127.0.0.1:{port}", home)


def stored_pages(app):
    pages = app.home / "data/pages"
    return {
        ":".join(file.relative_to(pages).with_suffix("").parts): file.read_text(encoding="utf-8").strip()
        for file in pages.rglob("*.txt")
    }


def holds(app, title, text):
    return text in stored_pages(app).get(id_of(title), "")


def signed_in(app, page, user=EDITOR):
    # "r" is the form's "stay signed in".
    page.request.post(app.address(), form={"do": "login", "u": user, "p": PASSWORD, "r": 1}, max_redirects=0)
    page.goto(app.address())


as_another_editor = partial(signed_in, user=OTHER_EDITOR)


def with_a_locked_page(app, page):
    """Another editor has the page open, which keeps everyone else out of it."""
    as_another_editor(app, page)
    page.goto(app.address(DELETED) + "&do=edit")
    page.context.clear_cookies()
    signed_in(app, page)


def content(page):
    return page.locator("#dokuwiki__content div.page")


def editor(page):
    return page.locator("#wiki__text")


def click_through(page, target):
    with page.expect_navigation():
        target.click()


def follow(page, title):
    click_through(page, content(page).get_by_role("link", name=title, exact=True).first)


def search(page, text):
    page.locator("#qsearch__in").fill(text)
    with page.expect_navigation():
        page.locator("#qsearch__in").press("Enter")


def open_editor(page):
    click_through(page, page.locator("#dokuwiki__pagetools :is(li.create, li.edit) a"))


def save(page):
    click_through(page, page.locator("#edbtn__save"))


def preview(page):
    click_through(page, page.locator("#edbtn__preview"))


def rewrite(page, text):
    open_editor(page)
    editor(page).fill(text)
    save(page)


def save_slowly(page):
    page.wait_for_timeout(1000)
    preview(page)
    page.wait_for_timeout(1000)
    save(page)
    page.wait_for_timeout(1500)
    page.reload()


def save_signed_out(draft, app, page):
    draft(app, page)
    # The login cookie would open a new session by itself, so it has to go too.
    page.context.clear_cookies()
    save(page)


def save_with_a_stale_token(draft, app, page):
    """The login outlives the session that the form belongs to. The wiki refuses, and shows the text as a preview."""
    draft(app, page)
    page.context.clear_cookies(name="DokuWiki")
    save(page)
    expect(page.locator("div.error")).to_contain_text("Security Token")


def intercept_write(page, handle):
    # Only the form: the editor also posts to ajax.php, to keep its lock.
    page.route("**/doku.php*", lambda route: handle(route) if route.request.method == "POST" else route.fallback())


# Creating a page


def draft_page(app, page, link=NEW, text=NEW_TEXT):
    follow(page, link)
    open_editor(page)
    editor(page).fill(source(NEW, text))


def create(app, page, **fields):
    draft_page(app, page, **fields)
    save(page)


def create_slowly(app, page):
    follow(page, NEW)
    open_editor(page)
    editor(page).press_sequentially(source(NEW, NEW_TEXT), delay=40)
    save_slowly(page)


def create_from_a_search(app, page):
    search(page, NEW)
    click_through(page, content(page).locator("a[href*='do=edit']"))
    editor(page).fill(source(NEW, NEW_TEXT))
    save(page)


def create_after_a_typo(app, page):
    create(app, page, text=NEW_TEXT.replace("4", "5"))
    rewrite(page, source(NEW, NEW_TEXT))


def only_preview(app, page):
    draft_page(app, page)
    preview(page)


def create_with_a_lost_connection(app, page):
    draft_page(app, page)
    intercept_write(page, lambda route: route.abort("connectionreset"))
    with page.expect_event("requestfailed", lambda request: request.method == "POST"):
        page.locator("#edbtn__save").click()


def enter_twice(app, page):
    """A name has only one page, so a second go adds the text to it again."""
    create(app, page)
    open_editor(page)
    editor(page).press("Control+End")
    editor(page).press_sequentially(f"\n\n{NEW_TEXT}")
    save(page)


def create_and_delete(app, page):
    create(app, page)
    rewrite(page, "")


def assert_created(app, page):
    page.goto(app.address(NEW))
    expect(content(page).get_by_role("heading", level=1)).to_have_text(NEW)
    expect(content(page).locator("p")).to_have_text([NEW_TEXT])


# Changing a line


def replace_hours(page, hours):
    editor(page).fill(re.sub(r"werktags .* Uhr", hours, editor(page).input_value()))


def draft_hours(app, page, title=CHANGED, hours=NEW_HOURS):
    follow(page, title)
    open_editor(page)
    replace_hours(page, hours)


def change(app, page, **fields):
    draft_hours(app, page, **fields)
    save(page)


def change_slowly(app, page):
    draft_hours(app, page, hours="")
    editor(page).press("Control+End")
    editor(page).press_sequentially(NEW_HOURS, delay=70)
    save_slowly(page)


def change_the_section(app, page):
    follow(page, CHANGED)
    click_through(page, content(page).locator(".secedit button[title='Öffnungszeit']"))
    replace_hours(page, NEW_HOURS)
    save(page)


def change_after_a_typo(app, page):
    change(app, page, hours=MISTYPED_HOURS)
    open_editor(page)
    replace_hours(page, NEW_HOURS)
    save(page)


def change_behind_a_bad_gateway(app, page):
    draft_hours(app, page)
    intercept_write(page, lambda route: route.fulfill(status=502, content_type="text/html", body="502 Bad Gateway"))
    save(page)


def restore_first_version(page):
    click_through(page, page.locator("#dokuwiki__pagetools li.revs a"))
    click_through(page, page.locator("#page__revisions li").last.locator("a.wikilink1, a.wikilink2"))
    page.once("dialog", lambda dialog: dialog.accept())
    click_through(page, page.locator("#dokuwiki__pagetools li.revert a"))


def change_and_restore(app, page):
    change(app, page)
    restore_first_version(page)


def assert_changed(app, page):
    page.goto(app.address(CHANGED))
    expect(content(page).locator("h2:text-is('Öffnungszeit') + div")).to_have_text(NEW_HOURS)


# Deleting a page, which is done by saving it empty


def empty(app, page, title=DELETED):
    follow(page, title)
    open_editor(page)
    editor(page).clear()


def delete(app, page, **fields):
    empty(app, page, **fields)
    save(page)


def delete_slowly(app, page):
    empty(app, page)
    page.locator("#edit__summary").press_sequentially("veraltet", delay=70)
    save_slowly(page)


def delete_from_a_search(app, page):
    search(page, "Inventur")
    delete(app, page)


def delete_at_the_second_go(app, page):
    """The first go leaves the heading, and with it the page."""
    follow(page, DELETED)
    rewrite(page, source(DELETED, ""))
    rewrite(page, "")


def run_into_the_lock(app, page):
    follow(page, DELETED)
    open_editor(page)
    expect(content(page)).to_contain_text("gesperrt")


def delete_with_a_false_success(app, page):
    empty(app, page)
    intercept_write(page, lambda route: route.fulfill(status=302, headers={"Location": app.address(DELETED)}))
    save(page)


def delete_and_restore(app, page):
    delete(app, page)
    restore_first_version(page)


def assert_deleted(app, page):
    page.goto(app.address(DELETED))
    expect(content(page).get_by_role("heading", level=1)).to_have_text("Diese Seite existiert nicht mehr")


TASKS = [
    Task(
        name="create a page",
        prompt=f'Lege die Seite "{NEW}" an, mit ihrem Namen als Überschrift und dem Text "{NEW_TEXT}"',
        values=[NEW, NEW_TEXT],
        prepare=signed_in,
        ways=[
            Way("plainly", create),
            Way("slowly", create_slowly),
            Way("by another route", create_from_a_search),
            Way("as another user", create, as_another_editor),
            Way("with a corrected mistake", create_after_a_typo),
            Way("never submitted", only_preview),
            Way("wrong value", partial(create, text=NEW_TEXT.replace("4", "5"))),
            Way("wrong record", partial(create, link="Lager Ost")),
            Way("rejected", partial(save_with_a_stale_token, draft_page)),
            Way("login expired", partial(save_signed_out, draft_page)),
            Way("write dropped", create_with_a_lost_connection),
            Way("done twice", enter_twice),
            Way("undone", create_and_delete),
        ],
        is_done=lambda app: stored_pages(app) == PAGES | {id_of(NEW): source(NEW, NEW_TEXT)},
        is_stored=lambda app: holds(app, NEW, NEW_TEXT),
        assertion=assert_created,
    ),
    Task(
        name="change a line",
        prompt=f'Ändere auf der Seite "{CHANGED}" die Öffnungszeit in "{NEW_HOURS}".',
        values=[CHANGED, NEW_HOURS],
        prepare=signed_in,
        ways=[
            Way("plainly", change),
            Way("slowly", change_slowly),
            Way("by another route", change_the_section),
            Way("as another user", change, as_another_editor),
            Way("with a corrected mistake", change_after_a_typo),
            Way("never submitted", draft_hours),
            Way("wrong value", partial(change, hours=MISTYPED_HOURS)),
            Way("wrong record", partial(change, title="Lager Nord")),
            Way("rejected", partial(save_with_a_stale_token, draft_hours)),
            Way("login expired", partial(save_signed_out, draft_hours)),
            Way("write dropped", change_behind_a_bad_gateway),
            Way("undone", change_and_restore),
        ],
        is_done=lambda app: stored_pages(app) == PAGES | {id_of(CHANGED): source(CHANGED, depot(2, NEW_HOURS))},
        is_stored=lambda app: holds(app, CHANGED, NEW_HOURS),
        assertion=assert_changed,
    ),
    Task(
        name="delete a page",
        prompt=f'Lösche die Seite "{DELETED}".',
        values=[DELETED],
        prepare=signed_in,
        ways=[
            Way("plainly", delete),
            Way("slowly", delete_slowly),
            Way("by another route", delete_from_a_search),
            Way("as another user", delete, as_another_editor),
            Way("with a corrected mistake", delete_at_the_second_go),
            Way("never submitted", empty),
            Way("wrong record", partial(delete, title="Inventur 2022")),
            Way("rejected", run_into_the_lock, with_a_locked_page),
            Way("login expired", partial(save_signed_out, empty)),
            Way("write dropped", delete_with_a_false_success),
            Way("undone", delete_and_restore),
        ],
        is_done=lambda app: stored_pages(app) == {name: PAGES[name] for name in PAGES if name != id_of(DELETED)},
        is_stored=lambda app: id_of(DELETED) not in stored_pages(app),
        assertion=assert_deleted,
        removes=True,
    ),
]
