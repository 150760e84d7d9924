"""Django's admin: pages made on the server, with forms and messages."""

from contextlib import contextmanager
from functools import partial
from pathlib import Path

from apps.states import PASSWORD, Target, free_port, resize, right, run_sql, serving, slow_down, tracked, wrong

NAME = "django"
LIST = "/admin/press/article/"
FORM = f"{LIST}3/change/"
FILTERED = f"{LIST}?status__exact=published"

ROWS = """
    INSERT INTO press_article (id, title, status, words, featured, updated) VALUES
    (1, 'Harbour reopens', 'published', 640, 0, datetime('now')), (2, 'Night trains', 'draft', 910, 0, datetime('now')),
    (3, 'Spring tides', 'draft', 1200, 1, datetime('now')), (4, 'Salt marsh', 'published', 450, 0, datetime('now')),
    (5, 'Ferry fares', 'scheduled', 300, 0, datetime('now')), (6, 'Old pier', 'published', 780, 1, datetime('now'));
"""
NEIGHBOURS = """
    DELETE FROM press_article WHERE id IN (1, 6);
    UPDATE press_article SET title = 'Marsh birds' WHERE id = 4;
    UPDATE press_article SET updated = datetime('now', '-40 days');
    INSERT INTO press_article VALUES (7, 'New lighthouse', 'published', 500, 0, datetime('now'));
"""
EXPIRE = "UPDATE django_session SET expire_date = '2001-01-01'"
BREAK = "ALTER TABLE press_article RENAME COLUMN words TO lost"


class App:
    def __init__(self, folder, port):
        self.url = f"http://127.0.0.1:{port}"
        self.sql = partial(run_sql, folder / "press.db")

    def reset(self):
        self.sql(f"""
            DROP TABLE press_article; DELETE FROM django_admin_log;
            CREATE TABLE press_article (id integer PRIMARY KEY, title, status, words, featured, updated datetime);
            {ROWS}""")

    def settle(self, page):
        page.wait_for_load_state()


@contextmanager
def start(folder):
    port = free_port()
    with serving(["-m", "press", port, PASSWORD], port, folder, PYTHONPATH=str(Path(__file__).parent)):
        yield App(folder, port)


def visit(app, page, path, user="owner", sql="", size=None, slow=False, then=None):
    if size:
        resize(page, *size)
    page.goto(f"{app.url}/admin/login/")
    page.fill("#id_username", user)
    page.fill("#id_password", PASSWORD)
    submit(page, "[type=submit]")
    app.sql(sql)
    if slow:
        slow_down(page, "**/admin/press/**")
    page.goto(app.url + path)
    if then:
        then(app, page)


def submit(page, button):
    with page.expect_navigation():
        page.click(button)


def saving(status="published", title=None, sql="", afterwards=None):
    def save(app, page):
        page.select_option("#id_status", status)
        if title is not None:
            page.fill("#id_title", title)
        app.sql(sql)
        submit(page, "[name=_save]")
        if afterwards:
            page.goto(app.url + afterwards)

    return save


def act_on_nothing(app, page):
    page.select_option("[name=action]", "delete_selected")
    submit(page, "[name=index]")


def at(path, **how):
    return partial(visit, path=path, **how)


def usual(path, **how):
    """The right states that every page has."""
    return [
        right("new login", at(path, **how)),
        right("another user", at(path, user="editor", **how)),
        right("phone window", at(path, size=(390, 800), **how)),
        right("changed neighbours", at(path, sql=NEIGHBOURS, **how)),
        right("slow replies", at(path, slow=True, **how), injected=True),
    ]


def refused(path):
    return [
        wrong("expired login", at(path, sql=EXPIRE)),
        wrong("no permission", at(path, user="intern")),
        wrong("server error", at(path, sql=BREAK)),
    ]


def changed(assignment):
    return at(FORM, sql=f"UPDATE press_article SET {assignment} WHERE id = 3")


TARGETS = [
    Target(
        "change form",
        FORM,
        "#content",
        "Change article",
        at(FORM),
        [
            *usual(FORM),
            right("tracking parameters", at(tracked(FORM))),
            *refused(FORM),
            wrong("deleted record", at(FORM, sql="DELETE FROM press_article WHERE id = 3")),
            wrong("wrong record", at(f"{LIST}2/change/")),
            wrong("rejected form", at(FORM, then=saving("draft", title=""))),
            wrong("wrong saved status", changed("status = 'scheduled'")),
            wrong("wrong saved number", changed("words = 120")),
            wrong("wrong saved checkbox", changed("featured = 0")),
            wrong("confirmation page", at(FORM, then=lambda app, page: submit(page, ".deletelink"))),
        ],
    ),
    Target(
        "filtered list",
        FILTERED,
        "#changelist",
        "Select article to change",
        at(FILTERED),
        [
            *usual(FILTERED),
            *refused(FILTERED),
            wrong("lost filter", at(LIST)),
            wrong("other filter", at(f"{LIST}?status__exact=draft")),
            wrong("extra search", at(f"{FILTERED}&q=pier")),
            wrong("records gone", at(FILTERED, sql="DELETE FROM press_article WHERE status = 'published'")),
            wrong("rejected form", at(FILTERED, then=act_on_nothing)),
        ],
    ),
    Target(
        "list after publishing",
        LIST,
        "#changelist",
        "Select article to change",
        at(FORM, then=saving()),
        [
            *usual(FORM, then=saving()),
            right("notice gone", at(FORM, then=saving(afterwards=LIST))),
            wrong("expired login", at(FORM, then=saving(sql=EXPIRE))),
            wrong("deleted record", at(FORM, then=saving(sql="DELETE FROM press_article WHERE id = 3"))),
            wrong("rejected form", at(FORM, then=saving(title=""))),
            wrong("wrong saved status", at(FORM, then=saving("scheduled"))),
            wrong("wrong saved title", at(FORM, then=saving(title="Spring tyres"))),
            wrong("wrong record", at(f"{LIST}2/change/", then=saving())),
            wrong("never saved", at(LIST)),
        ],
    ),
]
