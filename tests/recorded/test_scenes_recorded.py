"""Every scene again, from its trace and from its kept run. Either agrees with the live page, or is unresolved."""

import pytest
from support.drivers import Tab
from support.scenes import SCENES
from support.scenes.records import RECORD_SCENES
from support.scenes.scene import VERDICTS
from support.site import Site

import postcond

pytestmark = pytest.mark.long

PARTS = 4


@pytest.fixture
def tab(page):
    site = Site()
    yield Tab(page, site)
    site.close()


def disagreements(scenes, record):
    """The scenes that came out wrong, and the share that were decided as live."""
    wrong, same = [], 0
    for name, scene in scenes.items():
        receipt = postcond.check_recording({"expect": [scene.check, {"not": scene.check}]}, **record(name, scene))
        pairs = list(zip([one.verdict for one in receipt.findings], VERDICTS[scene.state], strict=False))
        same += all(verdict == live for verdict, live in pairs)
        if any(verdict not in (live, "unresolved") for verdict, live in pairs):
            print(name, receipt)
            wrong.append(name)
    return wrong, same / len(scenes)


def show(tab, scene):
    for path, html in (scene.pages or {}).items():
        tab.site.page(path, html.replace("OTHER", tab.site.other_url).replace("OWN", tab.site.url))
    tab.show(scene.html.replace("OTHER", tab.site.other_url))


@pytest.mark.parametrize("part", range(PARTS))
def test_from_a_trace(tab, tmp_path, part):
    def record(_, scene):
        tab.do("goto", "about:blank")
        tab.page.context.tracing.start(snapshots=True)
        show(tab, scene)
        # End with a wait, as the docs advise: a trace that stops at once may lack the page's source.
        tab.page.wait_for_timeout(100)
        tab.page.context.tracing.stop(path=tmp_path / "trace.zip")
        return {"trace": tmp_path / "trace.zip"}

    scenes = list((SCENES | RECORD_SCENES).items())
    wrong, share = disagreements(dict(scenes[part::PARTS]), record)
    assert (wrong, share > 0.85) == ([], True), share


def test_rows_and_fields_from_a_kept_run(tab, tmp_path):
    def record(name, scene):
        show(tab, scene)
        tab.look({"url": "/"}, keep=tmp_path / str(abs(hash(name))))
        return {"run": tmp_path / str(abs(hash(name)))}

    wrong, share = disagreements(RECORD_SCENES, record)
    assert (wrong, share > 0.85) == ([], True), share
