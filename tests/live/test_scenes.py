import pytest
from support.drivers import Tab
from support.scenes import SCENES, play
from support.site import Site


@pytest.fixture(scope="module")
def stage(browser, endpoint):
    """One page for all scenes, read once through Playwright and once through the endpoint."""
    site, context = Site(), browser.new_context()
    page = context.new_page()
    yield Tab(page, site), Tab(page, site, endpoint)
    context.close()
    site.close()


@pytest.mark.parametrize("name", SCENES)
def test_a_check_sees_what_a_person_sees(stage, name):
    tab, by_endpoint = stage
    receipt = play(tab, SCENES[name])
    assert receipt.judge().findings == receipt.findings
    # With no negation beside it, a check takes the shortest way through the page.
    assert by_endpoint.look(SCENES[name].check).verdict == receipt.findings[0].verdict
