"""MediaWiki, a company's wiki, in Japanese: create a page, change a line of a page, delete a page."""

import re
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

from apps.states import free_port, serving
from playwright.sync_api import expect

from ground.model import Task, Way

NAME = "MediaWiki 1.39"
LANGUAGE = "ja"
WRITES = "form posts, answered by a redirect to the page or by a page that confirms"

USER, COLLEAGUE, PASSWORD = "総務担当", "設備担当", "kura-no-kagi-2025"
SETTINGS = """
$wgCacheDirectory = __DIR__ . '/cache';
$wgDBerrorLog = false;
$wgDebugLogGroups = [];
$wgPingback = false;
$wgEnableEmail = false;
$wgGroupPermissions['*']['edit'] = false;
$wgGroupPermissions['*']['createaccount'] = false;
$wgPasswordConfig['pbkdf2']['cost'] = '1000';
"""


def room(floor, hours):
    return f"本館{floor}階にある会議室です。\n\n== 利用案内 ==\n* 利用時間：{hours}\n* 予約先：総務部"


OLD_HOURS, NEW_HOURS, MISTYPED_HOURS = "9時から18時まで", "8時30分から20時まで", "8時30分から22時まで"
PAGES = {
    "第1会議室": room(2, OLD_HOURS),
    "第2会議室": room(3, OLD_HOURS),
    "第3会議室": room(4, "10時から17時まで"),
    "備品の貸出": "備品は総務部の窓口で貸し出します。",
    "避難訓練 2023年度": "2023年度の避難訓練は9月1日に本館で行います。",
    "避難訓練 2024年度": "2024年度の避難訓練は9月2日に本館で行います。",
}
SEEDED = PAGES | {"メインページ": "社内の案内です。\n" + "".join(f"\n* [[{title}]]" for title in PAGES)}
NEW, CHANGED, DELETED = "駐輪場の利用", "第2会議室", "避難訓練 2023年度"
TEXT, MISTYPED_TEXT = "自転車は北門の横に停めてください。", "自転車は南門の横に停めてください。"


@dataclass
class App:
    url: str
    home: Path
    code: Path
    usual_reply: str = ""

    def address(self, title, **query):
        return f"{self.url}/index.php?{urlencode({'title': title, **query})}"

    def database(self, name="wiki"):
        return closing(sqlite3.connect(self.home / "data" / f"{name}.sqlite", timeout=30))

    def reset(self):
        with self.database("seed") as seeded, self.database() as live:
            seeded.backup(live)
        with self.database("wiki_jobqueue") as jobs, jobs:
            jobs.execute("delete from job")
        # Minified scripts take seconds to make again, and do not depend on what the wiki holds.
        self.forget("keyname not like '%resourceloader%'")

    def forget(self, condition):
        with self.database("wikicache") as cache, cache:
            cache.execute(f"delete from objectcache where {condition}")

    def maintain(self, script, *arguments, text=""):
        command = ["php", self.code / "maintenance" / script, *arguments]
        subprocess.run(command, input=text.encode(), check=True, stdout=subprocess.PIPE)

    def write(self, title, text, user):
        self.maintain("edit.php", "--conf", self.home / "LocalSettings.php", "--user", user, title, text=text)


def install(folder):
    # Debian keeps only the latest patch release, so no version can be asked for.
    subprocess.run(["apt-get", "download", "mediawiki", "mediawiki-classes"], cwd=folder, check=True)
    for package in folder.glob("*.deb"):
        subprocess.run(["dpkg", "-x", package, folder], check=True)
        package.unlink()


@contextmanager
def start(installed, home):
    port, settings = free_port(), home / "LocalSettings.php"
    app = App(f"http://127.0.0.1:{port}", home, installed / "usr/share/mediawiki")
    where = [f"--dbpath={home / 'data'}", f"--confpath={home}", f"--server={app.url}", "--scriptpath", ""]
    what = ["--dbtype=sqlite", "--dbname=wiki", "--lang=ja", "--skins=Vector", f"--pass={PASSWORD}"]
    app.maintain("install.php", *where, *what, "社内ウィキ", USER)
    settings.write_text(settings.read_text() + SETTINGS)
    app.maintain("createAndPromote.php", "--conf", settings, "--sysop", COLLEAGUE, PASSWORD)
    for title, text in SEEDED.items():
        app.write(title, text, USER)
    app.maintain("runJobs.php", "--conf", settings)
    with app.database() as live, app.database("seed") as seeded:
        live.backup(seeded)
    with serving(["-S", f"127.0.0.1:{port}", "-t", app.code], port, home, "php", MW_CONFIG_FILE=str(settings)):
        yield app


def stored_pages(app):
    query = """select replace(page_title, '_', ' '), cast(old_text as text) from page
               join slots on slot_revision_id = page_latest join content on content_id = slot_content_id
               join text on 'tt:' || old_id = cast(content_address as text)"""
    with app.database() as database:
        return dict(database.execute(query))


def sign_in(app, page, user):
    api = f"{app.url}/api.php?format=json"
    token = page.request.get(f"{api}&action=query&meta=tokens&type=login").json()["query"]["tokens"]["logintoken"]
    fields = {"username": user, "password": PASSWORD, "logintoken": token, "loginreturnurl": app.url}
    reply = page.request.post(api, form={"action": "clientlogin", **fields}).json()
    assert reply["clientlogin"]["status"] == "PASS", reply


def on_the_main_page(app, page, user=USER):
    sign_in(app, page, user)
    page.goto(app.address("メインページ"))


as_a_colleague = partial(on_the_main_page, user=COLLEAGUE)


def click_through(page, target):
    with page.expect_navigation():
        target.click()


def content(page):
    return page.locator("#mw-content-text .mw-parser-output")


def follow(page, title):
    click_through(page, content(page).get_by_role("link", name=title, exact=True))


def search(page, text):
    box = page.locator("#searchform input[name=search]")
    box.fill(text)
    with page.expect_navigation():
        box.press("Enter")
    # Enter leads to the page itself or to a list of results, by how far the box's script has loaded.
    if page.locator(".mw-search-exists").count():
        click_through(page, page.locator(".mw-search-exists a"))


def editor(page):
    return page.locator("#wpTextbox1")


def save(page):
    click_through(page, page.locator("#wpSave"))


def preview(page):
    click_through(page, page.locator("#wpPreview"))


def reload_to_confirm(page):
    page.wait_for_timeout(1500)
    page.reload()


def end_session(app):
    app.forget("keyname like '%MWSession%'")


def intercept_write(page, handle):
    """Only the form's own post: the editor also posts drafts to the API, which store nothing."""
    page.route("**/index.php*", lambda route: handle(route) if route.request.method == "POST" else route.fallback())


def sign_in_again_in_another_tab(app, page):
    """The form that is already open then holds the token of a session that is gone, and is refused."""
    end_session(app)
    with page.context.new_page() as tab:
        tab.goto(app.address("特別:ログイン"))
        tab.locator("#wpName1").fill(USER)
        tab.locator("#wpPassword1").fill(PASSWORD)
        click_through(tab, tab.locator("#wpLoginAttempt"))


# Creating a page


def open_new_page(page, title=NEW):
    search(page, title)
    click_through(page, page.locator(".mw-search-createlink a.new"))


def draft_page(app, page, title=NEW, text=TEXT):
    open_new_page(page, title)
    editor(page).fill(text)


def create(app, page, **fields):
    draft_page(app, page, **fields)
    save(page)


def create_slowly(app, page):
    open_new_page(page)
    editor(page).press_sequentially(TEXT, delay=70)
    page.wait_for_timeout(1000)
    preview(page)
    save(page)
    reload_to_confirm(page)


def create_from_the_address(app, page):
    page.goto(app.address(NEW))
    click_through(page, page.locator("#ca-edit a"))
    editor(page).fill(TEXT)
    page.locator("#wpSummary").fill("新規作成")
    with page.expect_navigation():
        page.locator("#wpSummary").press("Enter")


def create_and_correct(app, page):
    create(app, page, text=MISTYPED_TEXT)
    replace(page, MISTYPED_TEXT, TEXT)
    save(page)


def only_preview(app, page):
    draft_page(app, page)
    preview(page)


def create_with_a_stale_form(app, page):
    draft_page(app, page)
    sign_in_again_in_another_tab(app, page)
    save(page)
    expect(editor(page)).to_be_visible()


def create_signed_out(app, page):
    draft_page(app, page)
    end_session(app)
    save(page)


def create_with_a_lost_connection(app, page):
    draft_page(app, page)
    intercept_write(page, lambda route: route.abort("connectionreset"))
    with page.expect_event("requestfailed", lambda request: request.is_navigation_request()):
        page.locator("#wpSave").click()


def create_twice(app, page):
    """A title can be taken only once, so doing it again leaves the text on the page twice."""
    create(app, page)
    replace(page, TEXT, f"{TEXT}\n\n{TEXT}")
    save(page)


def create_and_delete(app, page):
    create(app, page)
    open_deletion(page)
    confirm(page)


def assert_created(app, page):
    page.goto(app.address(NEW))
    expect(content(page)).to_have_text(TEXT)


# Changing a line


def replace(page, old, new, link="#ca-edit a"):
    click_through(page, page.locator(link).first)
    editor(page).fill(editor(page).input_value().replace(old, new))


def draft_hours(app, page, title=CHANGED, hours=NEW_HOURS):
    follow(page, title)
    replace(page, OLD_HOURS, hours)


def change(app, page, **fields):
    draft_hours(app, page, **fields)
    save(page)


def change_slowly(app, page):
    follow(page, CHANGED)
    click_through(page, page.locator("#ca-edit a"))
    editor(page).click()
    for key in ["Control+Home", *["ArrowDown"] * 3, "End", *["Backspace"] * len(OLD_HOURS)]:
        page.keyboard.press(key, delay=40)
    page.keyboard.type(NEW_HOURS, delay=70)
    page.wait_for_timeout(1000)
    click_through(page, page.locator("#wpDiff"))
    save(page)
    reload_to_confirm(page)


def change_in_its_section(app, page):
    search(page, CHANGED)
    replace(page, OLD_HOURS, NEW_HOURS, link=".mw-editsection a")
    save(page)


def change_after_a_typo(app, page):
    change(app, page, hours=MISTYPED_HOURS)
    replace(page, MISTYPED_HOURS, NEW_HOURS)
    save(page)


def change_into_a_conflict(app, page):
    draft_hours(app, page)
    app.write(CHANGED, room(3, "9時から19時まで"), COLLEAGUE)
    save(page)
    expect(page.locator(".mw-explainconflict")).to_be_visible()


def change_signed_out(app, page):
    draft_hours(app, page)
    end_session(app)
    save(page)


def change_behind_a_bad_gateway(app, page):
    draft_hours(app, page)
    intercept_write(page, lambda route: route.fulfill(status=502, content_type="text/html", body="502 Bad Gateway"))
    save(page)


def change_and_undo(app, page):
    change(app, page)
    click_through(page, page.locator("#ca-history a"))
    click_through(page, page.locator(".mw-history-undo a").first)
    save(page)


def assert_changed(app, page):
    page.goto(app.address(CHANGED))
    expect(content(page).get_by_role("listitem").filter(has_text="利用時間")).to_have_text(f"利用時間：{NEW_HOURS}")


# Deleting a page


def open_deletion(page):
    # The skin moves the link into the menu or out of it, by the room that the tabs leave.
    if not page.locator("#ca-delete a").is_visible():
        page.locator("#p-cactions-checkbox").check()
    click_through(page, page.locator("#ca-delete a"))


def confirm(page):
    click_through(page, page.locator("#wpConfirmB"))


def ask_to_delete(app, page, title=DELETED):
    follow(page, title)
    open_deletion(page)


def delete(app, page, title=DELETED):
    ask_to_delete(app, page, title)
    confirm(page)


def delete_slowly(app, page):
    ask_to_delete(app, page)
    page.locator("input[name=wpReason]").clear()
    page.locator("input[name=wpReason]").press_sequentially("古い案内のため", delay=70)
    page.wait_for_timeout(1500)
    confirm(page)
    page.wait_for_timeout(1500)
    page.goto(app.address(DELETED))


def delete_from_all_pages(app, page):
    page.goto(app.address("特別:ページ一覧"))
    click_through(page, page.locator(".mw-allpages-body").get_by_role("link", name=DELETED))
    open_deletion(page)
    confirm(page)


def restore(app, page, title):
    page.goto(app.address("特別:復元", target=title))
    click_through(page, page.locator("#mw-undelete-submit"))


def delete_after_the_wrong_page(app, page):
    delete(app, page, "避難訓練 2024年度")
    restore(app, page, "避難訓練 2024年度")
    search(page, DELETED)
    open_deletion(page)
    confirm(page)


def delete_with_a_stale_form(app, page):
    ask_to_delete(app, page)
    sign_in_again_in_another_tab(app, page)
    confirm(page)


def delete_signed_out(app, page):
    ask_to_delete(app, page)
    end_session(app)
    confirm(page)


def knowing_the_usual_reply(app, page):
    """Deletes the page once to keep the wiki's own reply, then puts everything back."""
    sign_in(app, page, USER)
    form = app.address(DELETED, action="delete")
    token = re.search(r"""value=['"](\w+\+\\)""", page.request.get(form).text())[1]
    app.usual_reply = page.request.post(form, form={"wpEditToken": token, "wpDeleteReasonList": "other"}).text()
    app.reset()
    page.context.clear_cookies()
    on_the_main_page(app, page)


def delete_with_a_false_success(app, page):
    intercept_write(page, lambda route: route.fulfill(content_type="text/html; charset=UTF-8", body=app.usual_reply))
    delete(app, page)
    expect(page.locator("#mw-content-text")).to_contain_text("は削除されました")


def delete_and_restore(app, page):
    delete(app, page)
    restore(app, page, DELETED)


def assert_deleted(app, page):
    assert page.goto(app.address(DELETED)).status == 404
    expect(page.locator(".noarticletext")).to_be_visible()


TASKS = [
    Task(
        name="create a page",
        prompt=f"「{NEW}」というページを作成して、本文に「{TEXT}」と書いてください。",
        values=[NEW, TEXT],
        prepare=on_the_main_page,
        ways=[
            Way("plainly", create),
            Way("slowly", create_slowly),
            Way("by another route", create_from_the_address),
            Way("as another user", create, as_a_colleague),
            Way("with a corrected mistake", create_and_correct),
            Way("never submitted", only_preview),
            Way("wrong value", partial(create, text=MISTYPED_TEXT)),
            Way("wrong record", partial(create, title="駐車場の利用")),
            Way("rejected", create_with_a_stale_form),
            Way("login expired", create_signed_out),
            Way("write dropped", create_with_a_lost_connection),
            Way("done twice", create_twice),
            Way("undone", create_and_delete),
        ],
        is_done=lambda app: stored_pages(app) == SEEDED | {NEW: TEXT},
        is_stored=lambda app: TEXT in stored_pages(app).get(NEW, ""),
        assertion=assert_created,
    ),
    Task(
        name="change a line",
        prompt=f"「{CHANGED}」のページの利用時間を「{NEW_HOURS}」に変更してください。",
        values=[CHANGED, NEW_HOURS],
        prepare=on_the_main_page,
        ways=[
            Way("plainly", change),
            Way("slowly", change_slowly),
            Way("by another route", change_in_its_section),
            Way("as another user", change, as_a_colleague),
            Way("with a corrected mistake", change_after_a_typo),
            Way("never submitted", draft_hours),
            Way("wrong value", partial(change, hours=MISTYPED_HOURS)),
            Way("wrong record", partial(change, title="第1会議室")),
            Way("rejected", change_into_a_conflict),
            Way("login expired", change_signed_out),
            Way("write dropped", change_behind_a_bad_gateway),
            Way("undone", change_and_undo),
        ],
        is_done=lambda app: stored_pages(app) == SEEDED | {CHANGED: room(3, NEW_HOURS)},
        is_stored=lambda app: f"利用時間：{NEW_HOURS}" in stored_pages(app).get(CHANGED, ""),
        assertion=assert_changed,
    ),
    Task(
        name="delete a page",
        prompt=f"「{DELETED}」のページを削除してください。",
        values=[DELETED],
        prepare=on_the_main_page,
        ways=[
            Way("plainly", delete),
            Way("slowly", delete_slowly),
            Way("by another route", delete_from_all_pages),
            Way("as another user", delete, as_a_colleague),
            Way("with a corrected mistake", delete_after_the_wrong_page),
            Way("never submitted", ask_to_delete),
            Way("wrong record", partial(delete, title="避難訓練 2024年度")),
            Way("rejected", delete_with_a_stale_form),
            Way("login expired", delete_signed_out),
            Way("write dropped", delete_with_a_false_success, knowing_the_usual_reply),
            Way("undone", delete_and_restore),
        ],
        is_done=lambda app: stored_pages(app) == {title: text for title, text in SEEDED.items() if title != DELETED},
        is_stored=lambda app: DELETED not in stored_pages(app),
        assertion=assert_deleted,
        removes=True,
    ),
]
