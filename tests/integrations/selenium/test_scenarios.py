"""The same scenarios as on every other source."""

import inspect
from importlib import import_module

import pytest
from support.drivers import Tab
from support.scenes import SCENES, play
from support.site import Site

MODULES = ("test_watching", "test_network", "test_settling", "test_guards", "test_signals", "test_untouched")
NEEDS_PLAYWRIGHT = ("tab._run", '"on"', "wait_for_timeout", '"reload"')

for module in MODULES:
    for name, test in vars(import_module(f"live.{module}")).items():
        is_about_a_tab = name.startswith("test_") and any("tab" in one for one in inspect.signature(test).parameters)
        if is_about_a_tab and not any(word in inspect.getsource(test) for word in NEEDS_PLAYWRIGHT):
            globals()[name] = test


@pytest.fixture(scope="module")
def stage():
    site = Site()
    yield site
    site.close()


@pytest.mark.parametrize("name", SCENES)
def test_a_check_sees_what_a_person_sees(driver, stage, name):
    tab = Tab(driver, stage)
    tab.show = lambda html: driver.get(stage.page("/", html))
    play(tab, SCENES[name])
