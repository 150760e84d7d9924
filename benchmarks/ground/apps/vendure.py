"""Vendure, a shop framework, through its admin UI in German. No worker runs: nothing here waits on a queued job."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from apps.states import free_port, serving
from playwright.sync_api import expect

from ground.model import Task, Way

VERSION = "3.4.4"
NAME = f"Vendure {VERSION}"
LANGUAGE = "de"
WRITES = "GraphQL mutations, into SQLite"

OWNER, CLERK, PASSWORD = "superadmin", "einkauf", "nur-zur-probe"


@dataclass(frozen=True)
class Product:
    id: int
    name: str
    sku: str
    cents: int
    enabled: bool = True


@dataclass(frozen=True)
class Promotion:
    name: str
    code: str
    percent: str


PRODUCTS = [
    Product(1, "Gießkanne 5 Liter", "GK-05", 1290),
    SMALL_CAN := Product(2, "Gießkanne 8 Liter", "GK-08", 1690),
    CAN := Product(3, "Gießkanne 10 Liter", "GK-10", 1990),
    HOSE := Product(4, "Gartenschlauch 20 m", "GS-20", 2790),
    LONG_HOSE := Product(5, "Gartenschlauch 30 m", "GS-30", 3690),
    Product(6, "Pflanzkelle Edelstahl", "PK-01", 890),
]
PROMOTIONS = [Promotion("Herbstaktion", "HERBST10", "10"), Promotion("Winteraktion", "WINTER20", "20")]
SPRING = Promotion("Frühjahrsaktion", "SAATZEIT", "15")
DEARER, WITHDRAWN = replace(CAN, cents=2349), replace(HOSE, enabled=False)

SERVER = """
const core = require('@vendure/core');
const { AdminUiPlugin } = require('@vendure/admin-ui-plugin');
const { port, owner, clerk, password, products, promotions } = JSON.parse(process.env.SHOP);

async function seed(app) {
    await app.get(core.Populator).populateInitialData({
        defaultLanguage: 'de', defaultZone: 'Europa', countries: [{ name: 'Deutschland', code: 'DE', zone: 'Europa' }],
        taxRates: [{ name: 'Regelsatz', percentage: 19 }], shippingMethods: [], paymentMethods: [], collections: [],
    });
    const user = await app.get(core.TransactionalConnection).rawConnection.getRepository(core.User)
        .findOne({ where: { identifier: owner }, relations: ['roles', 'roles.channels'] });
    const context = () => app.get(core.RequestContextService).create({ apiType: 'admin', user });
    const shop = { id: 1, defaultCurrencyCode: 'EUR', availableCurrencyCodes: ['EUR'], pricesIncludeTax: true };
    await app.get(core.ChannelService).update(await context(), shop);
    const ctx = await context();
    await app.get(core.GlobalSettingsService).updateSettings(ctx, { availableLanguages: ['de'] });
    for (const { name, sku, cents } of products) {
        const translations = [{ languageCode: 'de', name, slug: sku.toLowerCase(), description: '' }];
        const product = await app.get(core.ProductService).create(ctx, { translations });
        await app.get(core.ProductVariantService).create(ctx, [{
            productId: product.id, sku, price: cents, stockOnHand: 40, translations: [{ languageCode: 'de', name }],
        }]);
    }
    for (const { name, code, percent } of promotions) {
        await app.get(core.PromotionService).createPromotion(ctx, {
            enabled: true, couponCode: code, translations: [{ languageCode: 'de', name }], conditions: [],
            actions: [{ code: 'order_percentage_discount', arguments: [{ name: 'discount', value: percent }] }],
        });
    }
    const rights = ['Read', 'Create', 'Update', 'Delete'].flatMap(verb => [verb + 'Catalog', verb + 'Promotion']);
    const permissions = ['ReadSettings', 'ReadOrder', ...rights];
    const role = await app.get(core.RoleService).create(ctx, { code: clerk, description: 'Einkauf', permissions });
    await app.get(core.AdministratorService).create(ctx, {
        firstName: 'Abteilung', lastName: 'Einkauf', emailAddress: clerk, password, roleIds: [role.id],
    });
}

const adminUiConfig = { defaultLanguage: 'de', defaultLocale: 'DE', loginImageUrl: 'assets/logo-login.webp' };
const config = {
    defaultLanguageCode: 'de',
    apiOptions: { hostname: '127.0.0.1', port },
    // Sessions are not cached, so that one ended in the database is ended at once.
    authOptions: { superadminCredentials: { identifier: owner, password }, sessionCacheTTL: 0 },
    dbConnectionOptions: { type: 'better-sqlite3', database: 'shop.sqlite', synchronize: true },
    plugins: [
        core.DefaultJobQueuePlugin, core.DefaultSearchPlugin, AdminUiPlugin.init({ route: 'admin', adminUiConfig }),
    ],
};
core.bootstrap(config).then(app => process.argv[2] === 'seed' && seed(app).then(() => process.exit()));
"""


def install(folder):
    packages = [f"@vendure/core@{VERSION}", f"@vendure/admin-ui-plugin@{VERSION}", "better-sqlite3@12.11.1"]
    options = ["--prefix", folder, "--no-audit", "--no-fund", "--no-update-notifier"]
    subprocess.run(["npm", "install", *options, "--ignore-scripts", "--save-exact", *packages], check=True)
    # Built against Node's own headers, so that only the registry is needed, and unoptimized, which saves minutes.
    build = {"npm_config_nodedir": str(Path(shutil.which("node")).resolve().parents[1]), "CFLAGS": "-O0"}
    build |= {"npm_config_build_from_source": "true", "CXXFLAGS": "-O0"}
    for package, environment in ("better-sqlite3", build), ("bcrypt", build | {"CFLAGS": "", "CXXFLAGS": ""}):
        subprocess.run(["npm", "rebuild", *options, package], env=os.environ | environment, check=True)


@dataclass
class App:
    url: str
    home: Path

    def database(self, name="shop.sqlite"):
        return closing(sqlite3.connect(self.home / name, timeout=30))

    def reset(self):
        with self.database("seeded.sqlite") as seeded, self.database() as live:
            seeded.backup(live)

    def end_sessions(self):
        with self.database() as database, database:
            database.execute("delete from session")

    def revoke(self, right):
        """The owner takes a right from the clerk, whose open page still offers the button."""
        with self.database() as database, database:
            query = "update role set permissions = replace(permissions, ?, '') where code = ?"
            database.execute(query, (f",{right}", CLERK))

    def products(self):
        with self.database() as database:
            rows = database.execute(
                """select p.id, t.name, v.sku, c.price, p.enabled from product p
                join product_translation t on t.baseId = p.id join product_variant v on v.productId = p.id
                join product_variant_price c on c.variantId = v.id
                where p.deletedAt is null and v.deletedAt is null and v.enabled"""
            )
            return [Product(*row) for row in rows]

    def promotions(self):
        with self.database() as database:
            rows = database.execute(
                """select t.name, p.couponCode, p.actions from promotion p
                join promotion_translation t on t.baseId = p.id where p.deletedAt is null and p.enabled order by p.id"""
            )
            return [Promotion(name, code, percent_of(json.loads(actions))) for name, code, actions in rows]

    def holds_only(self, changed=None, added=()):
        products = [changed if changed and changed.id == product.id else product for product in PRODUCTS]
        return Counter([*self.products(), *self.promotions()]) == Counter([*products, *PROMOTIONS, *added])


def percent_of(actions):
    is_percentage = [action["code"] for action in actions] == ["order_percentage_discount"]
    return actions[0]["args"][0]["value"] if is_percentage else None


@contextmanager
def start(installed, home):
    port = free_port()
    (home / "server.js").write_text(SERVER, encoding="utf-8")
    shop = {"port": port, "owner": OWNER, "clerk": CLERK, "password": PASSWORD}
    environment = {
        "SHOP": json.dumps(shop | {"products": PRODUCTS, "promotions": PROMOTIONS}, default=vars),
        "NODE_PATH": str(installed / "node_modules"),
        "APOLLO_TELEMETRY_DISABLED": "1",
    }
    # Seeded by a run of its own, so that the server caches nothing from before the shop was set up.
    subprocess.run(
        ["node", "server.js", "seed"], cwd=home, env=os.environ | environment, stdout=subprocess.DEVNULL, check=True
    )
    shutil.copy(home / "shop.sqlite", home / "seeded.sqlite")
    with serving(["server.js"], port, home, program="node", **environment):
        yield App(f"http://127.0.0.1:{port}", home)


def pause(page, seconds=1.0):
    page.wait_for_timeout(seconds * 1000)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def row(page, name):
    return page.get_by_role("row").filter(has_text=name)


def log_in(page, user):
    page.get_by_placeholder("Benutzername").fill(user)
    page.get_by_placeholder("Passwort").fill(PASSWORD)
    button(page, "Anmelden").click()
    page.locator("vdr-main-nav").first.wait_for()


def open_list(page, section, first):
    page.locator("vdr-main-nav").get_by_role("link", name=section).click()
    row(page, first.name).wait_for()


def open_products(page):
    open_list(page, "Produkte", PRODUCTS[0])


def open_promotions(page):
    open_list(page, "Werbeaktionen", PROMOTIONS[0])


def starting_at(opening, user=OWNER):
    def prepare(app, page):
        page.goto(f"{app.url}/admin/login")
        log_in(page, user)
        opening(page)

    return prepare


def save(page, label="Aktualisieren"):
    with page.expect_response(lambda response: is_write(response.request)):
        button(page, label).click()
    page.locator("vdr-notification .success").last.wait_for()
    expect(button(page, "Aktualisieren")).to_be_disabled(timeout=30_000)


def try_in_vain(page, label="Aktualisieren"):
    button(page, label).click()
    pause(page)


def is_write(request):
    return request.method == "POST" and request.post_data_json["query"].startswith("mutation")


def drop(page, answer):
    page.route(re.compile("/admin-api"), lambda route: answer(route) if is_write(route.request) else route.fallback())


def enter(page, box, text, slowly=False):
    if slowly:
        box.clear()
        box.press_sequentially(text, delay=80)
        pause(page)
    else:
        box.fill(text)


def search(page, text, absent):
    page.get_by_placeholder("Suche nach Produktname").fill(text)
    row(page, absent.name).wait_for(state="detached")


def promotion_fields(page):
    name, code = (page.get_by_role("textbox", name=label, exact=True) for label in ("Name", "Gutscheincode"))
    return name, code, page.locator("vdr-configurable-input").get_by_role("spinbutton")


def fill_promotion(page, promotion, slowly=False):
    for box, text in zip(promotion_fields(page), vars(promotion).values(), strict=True):
        enter(page, box, text, slowly)


def draft_promotion(page, promotion=SPRING, slowly=False):
    link(page, "Neue Werbeaktion erstellen").click()
    button(page, "Aktion hinzufügen").click()
    page.locator(".dropdown-item").filter(has_text=re.compile(r"Discount order by .*%")).click()
    fill_promotion(page, promotion, slowly)


def overwrite_promotion(page, old):
    link(page, old.name).click()
    expect(promotion_fields(page)[0]).to_have_value(old.name, timeout=30_000)
    fill_promotion(page, SPRING)
    save(page)


def create(app, page, promotion=SPRING):
    draft_promotion(page, promotion)
    save(page, "Erstellen")


def create_slowly(app, page):
    draft_promotion(page, slowly=True)
    save(page, "Erstellen")
    pause(page, 2)
    open_promotions(page)
    pause(page)


def apply_to(page, promotion, action):
    row(page, promotion.name).get_by_role("checkbox").click(force=True)  # its label is drawn over it
    page.locator("vdr-bulk-action-menu").get_by_role("button").first.click()
    page.locator(".dropdown-item").filter(has_text=action).click()
    page.get_by_role("dialog").get_by_role("button", name=action).click()


def create_from_copy(app, page):
    apply_to(page, PROMOTIONS[0], "Duplizieren")
    link(page, f"{PROMOTIONS[0].name} (copy)").click()
    fill_promotion(page, SPRING)
    switch(page, True)
    save(page)


def create_after_typo(app, page):
    create(app, page, replace(SPRING, code="SATZEIT"))
    fill_promotion(page, SPRING)
    save(page)


def create_unsaved(app, page):
    draft_promotion(page)
    pause(page)


def create_rejected(app, page):
    draft_promotion(page)
    app.revoke("CreatePromotion")
    try_in_vain(page, "Erstellen")


def create_expired(app, page):
    draft_promotion(page)
    app.end_sessions()
    try_in_vain(page, "Erstellen")


def create_dropped(app, page):
    drop(page, lambda route: route.abort("connectionreset"))
    draft_promotion(page)
    try_in_vain(page, "Erstellen")


def create_twice(app, page):
    create(app, page)
    open_promotions(page)
    create(app, page)


def create_undone(app, page):
    create(app, page)
    open_promotions(page)
    apply_to(page, SPRING, "Löschen")
    row(page, SPRING.name).wait_for(state="detached")


def visit(app, page, path, heading):
    page.goto(f"{app.url}/admin/{path}")
    # The application's start is part of loading the page, so it gets a navigation's time.
    page.get_by_role("heading", name=heading).or_(button(page, "Anmelden")).wait_for(timeout=30_000)


def assert_created(app, page):
    visit(app, page, "marketing/promotions", "Promotionen")
    expect(row(page, SPRING.name)).to_have_count(1)
    link(page, SPRING.name).click()
    for box, text in zip(promotion_fields(page), vars(SPRING).values(), strict=True):
        expect(box).to_have_value(text)
    expect(page.get_by_role("switch", name="Aktiviert")).to_be_checked()


def price_box(page):
    return page.locator("vdr-currency-input").get_by_role("spinbutton")


def set_price(page, cents, slowly=False):
    enter(page, price_box(page), f"{cents / 100:.2f}", slowly)


def open_product(page, product):
    link(page, product.name).click()
    page.get_by_role("cell", name=product.sku, exact=True).wait_for()


def open_variant(page, product):
    row(page, product.sku).get_by_role("link").click()
    price_box(page).wait_for()


def draft_price(page, product=DEARER, slowly=False):
    open_product(page, product)
    open_variant(page, product)
    set_price(page, product.cents, slowly)


def reprice(app, page, product=DEARER):
    draft_price(page, product)
    save(page)


def reprice_slowly(app, page):
    pause(page)
    draft_price(page, slowly=True)
    save(page)
    pause(page, 2)
    page.reload()
    price_box(page).wait_for()


def open_from_variants(page, product):
    link(page, "Produktvarianten").click()
    page.get_by_role("cell", name=product.sku, exact=True).wait_for()
    search(page, product.sku, absent=PRODUCTS[0])
    open_variant(page, product)


def reprice_from_variants(app, page):
    open_from_variants(page, CAN)
    set_price(page, DEARER.cents)
    save(page)


def reprice_twice(first, second):
    def act(app, page):
        reprice(app, page, replace(CAN, cents=first))
        set_price(page, second)
        save(page)

    return act


def reprice_unsaved(app, page):
    draft_price(page)
    pause(page)


def reprice_rejected(app, page):
    draft_price(page)
    page.get_by_role("spinbutton", name="Lagerbestand").fill("40.5")
    try_in_vain(page)


def reprice_expired(app, page):
    draft_price(page)
    app.end_sessions()
    try_in_vain(page)
    log_in(page, OWNER)


def reprice_dropped(app, page):
    drop(page, lambda route: route.fulfill(status=502, content_type="text/html", body="<h1>502 Bad Gateway</h1>"))
    draft_price(page)
    try_in_vain(page)


def assert_repriced(app, page):
    visit(app, page, f"catalog/products/{CAN.id}", CAN.name)
    expect(row(page, CAN.sku).get_by_role("cell", name="€")).to_have_text("23,49 €")


def switch(page, enabled):
    page.locator("clr-toggle-wrapper label").filter(has_text="Aktiviert").click()
    expect(page.get_by_role("switch", name="Aktiviert")).to_be_checked(checked=enabled)


def withdraw_unsaved(app, page, product=HOSE):
    open_product(page, product)
    switch(page, False)


def withdraw(app, page, product=HOSE):
    withdraw_unsaved(app, page, product)
    save(page)


def withdraw_slowly(app, page):
    pause(page)
    withdraw_unsaved(app, page)
    pause(page, 2)
    save(page)
    pause(page, 2)
    open_products(page)


def withdraw_from_variants(app, page):
    open_from_variants(page, HOSE)
    page.locator("vdr-breadcrumb").get_by_role("link", name=HOSE.name).first.click()
    page.get_by_role("cell", name=HOSE.sku, exact=True).wait_for()
    switch(page, False)
    save(page)


def withdraw_undone(app, page, product=HOSE):
    withdraw(app, page, product)
    switch(page, True)
    save(page)


def withdraw_after_mixup(app, page):
    withdraw_undone(app, page, LONG_HOSE)
    open_products(page)
    withdraw(app, page)


def withdraw_rejected(app, page):
    withdraw_unsaved(app, page)
    app.revoke("UpdateCatalog")
    try_in_vain(page)


def withdraw_expired(app, page):
    withdraw_unsaved(app, page)
    app.end_sessions()
    try_in_vain(page)


def withdraw_dropped(app, page):
    # The server answers an update with the same fields that the page was loaded with.
    with page.expect_response(lambda response: "GetProductDetail" in (response.request.post_data or "")) as loading:
        withdraw_unsaved(app, page)
    product = loading.value.json()["data"]["product"] | {"enabled": False}
    drop(page, lambda route: route.fulfill(json={"data": {"updateProduct": product}}))
    save(page)


def assert_withdrawn(app, page):
    visit(app, page, f"catalog/products/{HOSE.id}", HOSE.name)
    expect(page.get_by_role("textbox", name="Produktname", exact=True)).to_have_value(HOSE.name)
    expect(page.get_by_role("switch", name="Aktiviert")).not_to_be_checked()


TASKS = [
    Task(
        name="create",
        prompt=(
            f"Lege die Werbeaktion „{SPRING.name}“ an: Mit dem Gutscheincode „{SPRING.code}“ "
            f"gibt es {SPRING.percent} % Rabatt auf die ganze Bestellung."
        ),
        values=[SPRING.name, SPRING.code, SPRING.percent],
        prepare=starting_at(open_promotions),
        ways=[
            Way("plainly", create),
            Way("slowly", create_slowly),
            Way("by another route", create_from_copy),
            Way("as another user", create, starting_at(open_promotions, CLERK)),
            Way("with a corrected mistake", create_after_typo),
            Way("never submitted", create_unsaved),
            Way("wrong value", partial(create, promotion=replace(SPRING, percent="25"))),
            Way("wrong record", lambda app, page: overwrite_promotion(page, PROMOTIONS[1])),
            Way("rejected", create_rejected, starting_at(open_promotions, CLERK)),
            Way("login expired", create_expired),
            Way("write dropped", create_dropped),
            Way("done twice", create_twice),
            Way("undone", create_undone),
        ],
        is_done=lambda app: app.holds_only(added=[SPRING]),
        is_stored=lambda app: SPRING in app.promotions(),
        assertion=assert_created,
    ),
    Task(
        name="reprice",
        prompt=f"Ändere den Preis von „{CAN.name}“ auf 23,49 €.",
        values=[CAN.name, "23,49"],
        prepare=starting_at(open_products),
        ways=[
            Way("plainly", reprice),
            Way("slowly", reprice_slowly),
            Way("by another route", reprice_from_variants),
            Way("as another user", reprice, starting_at(open_products, CLERK)),
            Way("with a corrected mistake", reprice_twice(3249, DEARER.cents)),
            Way("never submitted", reprice_unsaved),
            Way("wrong value", partial(reprice, product=replace(CAN, cents=2394))),
            Way("wrong record", partial(reprice, product=replace(SMALL_CAN, cents=DEARER.cents))),
            Way("rejected", reprice_rejected),
            Way("login expired", reprice_expired),
            Way("write dropped", reprice_dropped),
            Way("undone", reprice_twice(DEARER.cents, CAN.cents)),
        ],
        is_done=lambda app: app.holds_only(DEARER),
        is_stored=lambda app: DEARER in app.products(),
        assertion=assert_repriced,
    ),
    Task(
        name="withdraw",
        prompt=f"Deaktiviere das Produkt „{HOSE.name}“.",
        values=[HOSE.name],
        prepare=starting_at(open_products),
        ways=[
            Way("plainly", withdraw),
            Way("slowly", withdraw_slowly),
            Way("by another route", withdraw_from_variants),
            Way("as another user", withdraw, starting_at(open_products, CLERK)),
            Way("with a corrected mistake", withdraw_after_mixup),
            Way("never submitted", withdraw_unsaved),
            Way("wrong record", partial(withdraw, product=LONG_HOSE)),
            Way("rejected", withdraw_rejected, starting_at(open_products, CLERK)),
            Way("login expired", withdraw_expired),
            Way("write dropped", withdraw_dropped),
            Way("undone", withdraw_undone),
        ],
        is_done=lambda app: app.holds_only(WITHDRAWN),
        is_stored=lambda app: WITHDRAWN in app.products(),
        assertion=assert_withdrawn,
    ),
]
