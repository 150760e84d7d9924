import pytest
from hypothesis import HealthCheck, settings
from playwright.async_api import async_playwright
from playwright.sync_api import sync_playwright
from support import ledger as ledger_app
from support.drivers import Loop, Tab, free_port, launch_options
from support.site import Site

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def site():
    site = Site()
    yield site
    site.close()


@pytest.fixture
def ledger():
    with ledger_app.serving() as app:
        yield app


@pytest.fixture(scope="session")
def playwright():
    """While this is up, `asyncio.run` raises in the main thread. Use the `loop` fixture."""
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="session")
def browser_and_endpoint(playwright):
    port = free_port()
    browser = playwright.chromium.launch(**launch_options(port))
    yield browser, f"http://127.0.0.1:{port}"
    browser.close()


@pytest.fixture(scope="session")
def browser(browser_and_endpoint):
    return browser_and_endpoint[0]


@pytest.fixture(scope="session")
def endpoint(browser_and_endpoint):
    return browser_and_endpoint[1]


@pytest.fixture
def page(browser):
    context = browser.new_context()
    yield context.new_page()
    context.close()


@pytest.fixture(scope="session")
def loop():
    return Loop()


@pytest.fixture(scope="session")
def async_browser_and_endpoint(loop):
    port = free_port()
    playwright = loop.run(async_playwright().start)
    browser = loop.run(playwright.chromium.launch, **launch_options(port))
    yield browser, f"http://127.0.0.1:{port}"
    loop.run(browser.close)
    loop.run(playwright.stop)


def open_tab(request, site, driver):
    is_async = driver.startswith("async")
    loop = request.getfixturevalue("loop") if is_async else None
    browser, endpoint = request.getfixturevalue("async_browser_and_endpoint" if is_async else "browser_and_endpoint")
    run = loop.run if loop else lambda function: function()
    context = run(browser.new_context)
    yield Tab(run(context.new_page), site, endpoint if driver.endswith("cdp") else None, loop)
    run(context.close)


def drivers(first, *others):
    """A scenario's repeats through the other drivers are left to scripts/test-long."""
    return [first, *(pytest.param(driver, marks=pytest.mark.long) for driver in others)]


@pytest.fixture(params=drivers("playwright", "async playwright", "cdp", "async cdp"))
def every_tab(request, site):
    yield from open_tab(request, site, request.param)


@pytest.fixture(params=drivers("playwright", "async cdp"))
def tab(request, site):
    """Both transports and both APIs, in half the time of `every_tab`."""
    yield from open_tab(request, site, request.param)


@pytest.fixture
def one_tab(request, site):
    """For what does not depend on the transport."""
    yield from open_tab(request, site, "playwright")
