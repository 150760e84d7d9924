"""The same scenarios as on every other source."""

import inspect
import runpy

import pytest
from support import ROOT
from support.drivers import Tab
from support.scenes import SCENES, play
from support.scenes.records import RECORD_SCENES
from support.site import Site

MODULES = ("test_watching", "test_network", "test_settling", "test_guards", "test_signals", "test_untouched")
MODULES += ("test_whole_run", "test_moments", "test_looking_back")
NEEDS_PLAYWRIGHT = ("tab.call", '"on"', "wait_for_timeout", '"reload"')
OF_CHROMIUM = ("test_deployed_served_and_loaded_are_told_apart",)
OF_CHROMIUM += ("test_a_foreign_frame_that_goes_may_have_sent_something_unheard",)
BEYOND_BIDI = ("WebSocket", "socket", "worklet", "shared worker", "service worker", "through_a_service_worker")
BEYOND_BIDI += ("a_shared_worker",)

for module in MODULES:
    for name, test in runpy.run_path(str(ROOT / "tests" / "live" / f"{module}.py")).items():
        is_about_a_tab = name.startswith("test_") and any("tab" in one for one in inspect.signature(test).parameters)
        if (
            is_about_a_tab
            and name not in OF_CHROMIUM
            and not any(word in inspect.getsource(test) for word in NEEDS_PLAYWRIGHT)
        ):
            globals()[name] = test
del test  # or pytest would collect it under this name too
shop = runpy.run_path(str(ROOT / "tests" / "live" / "test_whole_run.py"))["shop"]


@pytest.fixture(autouse=True)
def skip_what_bidi_cannot_follow(request, driver):
    if driver.name == "firefox" and any(word in request.node.name for word in BEYOND_BIDI):
        pytest.skip("Firefox has no paint worklets, and test_drivers.py shows that the rest leave a gap")
    if driver.name != "firefox" and "prerendered" in request.node.name:
        request.applymarker(pytest.mark.xfail(reason="a page prerendered before the watch is not followed"))


@pytest.fixture(autouse=True)
def be_patient(monkeypatch):
    """On a busy machine Firefox can take seconds over one look, and no page here hangs."""
    monkeypatch.setattr("postcond.live.step.PATIENCE", 10)


@pytest.fixture(scope="module")
def stage():
    site = Site()
    yield site
    site.close()


@pytest.mark.parametrize("name", SCENES | RECORD_SCENES)
def test_a_check_sees_what_a_person_sees(driver, stage, name):
    tab = Tab(driver, stage)
    tab.show = lambda html: driver.get(stage.page("/", html))
    scene = (SCENES | RECORD_SCENES)[name]
    is_beyond_bidi = driver.name == "firefox" and ("<embed" in scene.html or "attachInternals" in scene.html)
    play(tab, scene._replace(state="unknown", says="") if is_beyond_bidi and scene.state == "shown" else scene)
