"""Datasette: tables and queries made on the server, behind a signed cookie."""

import json
from contextlib import contextmanager
from functools import partial

from itsdangerous import URLSafeSerializer

from apps.states import PASSWORD, Target, free_port, resize, right, run_sql, serving, slow_down, tracked, wrong

NAME = "datasette"
TABLE = "/shop/orders?status=paid"
ROW = "/shop/orders/7"
QUERY = "/shop/by_city?city=Lisbon"

DATA = """
    DROP TABLE IF EXISTS orders;
    CREATE TABLE orders (id integer PRIMARY KEY, item text, city text, status text, total real, updated text);
    INSERT INTO orders (id, item, city, status, total) VALUES
    (1, 'Teapot', 'Lisbon', 'paid', 31.5), (2, 'Saucer', 'Porto', 'open', 4.25), (3, 'Jug', 'Lisbon', 'paid', 18.75),
    (4, 'Tray', 'Faro', 'refunded', 22.5), (5, 'Bowl', 'Porto', 'paid', 9.95), (6, 'Vase', 'Lisbon', 'open', 44.5),
    (7, 'Blue mug', 'Braga', 'paid', 12.5), (8, 'Red cup', 'Faro', 'paid', 8.25);
    UPDATE orders SET updated = datetime('now');
"""
NEIGHBOURS = """
    DELETE FROM orders WHERE id IN (1, 5);
    INSERT INTO orders (id, item, city, status, total) VALUES
    (9, 'Ladle', 'Lisbon', 'paid', 6.5), (10, 'Sieve', 'Lisbon', 'paid', 7.5), (11, 'Whisk', 'Evora', 'paid', 5.5);
    UPDATE orders SET updated = datetime('now', '-40 days');
"""
METADATA = {
    "allow": {"id": ["owner", "analyst"]},
    "databases": {"shop": {"queries": {"by_city": "select item, status, total from orders where city = :city"}}},
}


class App:
    def __init__(self, folder, port):
        self.url = f"http://127.0.0.1:{port}"
        self.sql = partial(run_sql, folder / "shop.db")

    def reset(self):
        self.sql(DATA)

    def settle(self, page):
        page.wait_for_load_state()


@contextmanager
def start(folder):
    port = free_port()
    app = App(folder, port)
    app.reset()
    (folder / "metadata.json").write_text(json.dumps(METADATA))
    # Its time limits would turn a busy machine into error pages.
    limits = [
        word for name in ("sql", "facet", "facet_suggest") for word in ("--setting", f"{name}_time_limit_ms", 9000)
    ]
    caching = ["--setting", "default_cache_ttl", 0]
    options = ["-m", "metadata.json", "-p", port, "--secret", PASSWORD, *limits, *caching]
    with serving(["-m", "datasette", "shop.db", *options], port, folder):
        yield app


def visit(app, page, path, user="owner", sql="", size=None, slow=False, expired=False):
    if size:
        resize(page, *size)
    if slow:
        slow_down(page, "**/shop/**")
    # The cookie that Datasette's login plugins set; `e` is when it expires.
    actor = {"a": {"id": user}, **({"e": "B"} if expired else {})}
    cookie = URLSafeSerializer(PASSWORD, "actor").dumps(actor)
    page.context.add_cookies([{"name": "ds_actor", "value": cookie, "url": app.url}])
    app.sql(sql)
    page.goto(app.url + path)


def at(path, **how):
    return partial(visit, path=path, **how)


def usual(path):
    return [
        right("new login", at(path)),
        right("another user", at(path, user="analyst")),
        right("phone window", at(path, size=(390, 800))),
        right("changed neighbours", at(path, sql=NEIGHBOURS)),
        right("slow replies", at(path, slow=True), injected=True),
        wrong("expired login", at(path, expired=True)),
        wrong("no permission", at(path, user="guest")),
        wrong("table dropped", at(path, sql="DROP TABLE orders")),
    ]


TARGETS = [
    Target(
        "filtered table",
        TABLE,
        "section.content",
        "orders 🔒",
        at(TABLE),
        [
            *usual(TABLE),
            wrong("lost filter", at("/shop/orders")),
            wrong("other filter", at("/shop/orders?status=open")),
            wrong("extra filter", at(f"{TABLE}&city=Faro")),
            wrong("records gone", at(TABLE, sql="DELETE FROM orders WHERE status = 'paid'")),
        ],
    ),
    Target(
        "row",
        ROW,
        "section.content",
        "orders: 7 🔒",
        at(ROW),
        [
            *usual(ROW),
            right("tracking parameters", at(tracked(ROW))),
            wrong("deleted record", at(ROW, sql="DELETE FROM orders WHERE id = 7")),
            wrong("wrong record", at("/shop/orders/8")),
            wrong("wrong saved status", at(ROW, sql="UPDATE orders SET status = 'refunded' WHERE id = 7")),
            wrong("wrong saved number", at(ROW, sql="UPDATE orders SET total = 125.5 WHERE id = 7")),
            wrong("wrong saved text", at(ROW, sql="UPDATE orders SET item = 'Green mug' WHERE id = 7")),
        ],
    ),
    Target(
        "saved query",
        QUERY,
        "section.content",
        "shop: by_city 🔒",
        at(QUERY),
        [
            *usual(QUERY),
            right("tracking parameters", at(tracked(QUERY))),
            wrong("lost filter", at("/shop/by_city")),
            wrong("other filter", at("/shop/by_city?city=Porto")),
            wrong("records gone", at(QUERY, sql="DELETE FROM orders WHERE city = 'Lisbon'")),
            wrong("failing query", at(QUERY, sql="ALTER TABLE orders DROP COLUMN total")),
        ],
    ),
]
