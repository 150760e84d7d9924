from dataclasses import replace

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.drivers import Tab
from support.scenes import SCENES, play, values
from support.scenes.records import RECORD_SCENES
from support.site import Site

from postcond.evidence.page import OUT_OF_TIME
from postcond.matching.values import match

TOKENS = [
    "1",
    "17",
    "500",
    " ",
    " ",
    ",",
    ".",
    "-",
    "–",
    "− ",
    "€",
    "€ ",
    "CHF",
    "A",
    "bob",
    "@",
    "’",
    "'",
    "실패",
    "했",
]


@pytest.fixture(scope="module")
def stage(browser, endpoint):
    """One page for all scenes, read once through Playwright and once through the endpoint."""
    site, context = Site(), browser.new_context()
    page = context.new_page()
    yield Tab(page, site), Tab(page, site, endpoint)
    context.close()
    site.close()


def from_its_survey(receipt):
    """Judged again without the page's own answers, as a contract that nobody had asked about would be."""
    return replace(receipt, evidence=msgspec.structs.replace(receipt.evidence, found={})).judge()


def test_a_survey_is_excused_from_few_scenes():
    assert sum(scene.surveyed for scene in SCENES.values()) >= 0.9 * len(SCENES)


@pytest.mark.parametrize("name", SCENES)
def test_a_check_sees_what_a_person_sees(stage, name):
    tab, by_endpoint = stage
    receipt = play(tab, SCENES[name])
    assert receipt.judge().findings == receipt.findings
    # On a busy machine a survey may be cut short, and then says so.
    must_agree = SCENES[name].surveyed and receipt.evidence.survey.gap != OUT_OF_TIME
    for live, surveyed in zip(receipt.findings, from_its_survey(receipt).findings, strict=True):
        assert surveyed.verdict in ({live.verdict} if must_agree else {live.verdict, "unresolved"}), surveyed
    # With no negation beside it, a check takes the shortest way through the page.
    assert by_endpoint.look(SCENES[name].check).verdict == receipt.findings[0].verdict


@pytest.mark.parametrize("name", RECORD_SCENES)
def test_a_value_is_read_by_its_column_or_label(stage, name):
    receipt = play(stage[0], RECORD_SCENES[name])
    assert receipt.judge().findings == receipt.findings
    assert from_its_survey(receipt).findings[0].verdict in (receipt.findings[0].verdict, "unresolved")


def test_a_page_and_its_survey_have_the_values_that_contains_finds(stage):
    tab, _ = stage
    html, checks, verdicts = values.lines()
    tab.show(html)
    receipt = tab.look(checks)
    assert [f.verdict for f in receipt.findings] == [f.verdict for f in from_its_survey(receipt).findings] == verdicts


@settings(max_examples=6)
@given(st.lists(st.lists(st.sampled_from(TOKENS), min_size=2, max_size=5), min_size=25, max_size=25), st.randoms())
def test_the_probe_finds_in_any_line_what_contains_finds(stage, lines, random):
    """Each line stands twice, since the probe stops at a first hit that it takes to be sure."""
    tab, _ = stage
    parts = ["".join(line[random.randrange(len(line)) :][: random.randint(1, 3)]).strip() for line in lines]
    cases = [
        (f"{''.join(line)} | {part}", "".join(line), part) for line, part in zip(lines, parts, strict=True) if part
    ]
    texts = [(text, part) for twice, once, part in cases for text in (twice, once)]
    tab.show("".join(f"<p id=p{index}>{text}</p>" for index, (text, _) in enumerate(texts)))
    checks = [{"element": {"selector": f"#p{index}", "text": part}} for index, (_, part) in enumerate(texts)]
    found = [finding.verdict for finding in tab.look([*checks, {"selector": "body"}]).findings[:-1]]
    assert list(zip(texts, found, strict=True)) == [(one, match({"$contains": one[1]}, one[0])) for one in texts]


def test_n19_a_step_may_start_on_a_blank_tab_but_absence_does_not_hold_there(one_tab):
    with one_tab.watch({"text": "Welcome"}) as step:
        one_tab.show("<p>Welcome")
    assert step.receipt.require()
    one_tab.do("goto", "about:blank")
    assert one_tab.look({"not": {"text": "Welcome"}}).verdict == "unresolved"


@pytest.mark.parametrize("html", [None, "<h1>Bill</h1><iframe src=/bill></iframe>"])
def test_n18_a_pdf_is_not_read_so_nothing_is_absent_from_it(one_tab, html):
    one_tab.show("<p>Invoice RE-17")
    url = one_tab.site.reply("/bill", one_tab.page.pdf(), type="application/pdf")
    one_tab.do("goto", one_tab.site.page("/", html) if html else url)
    receipt = one_tab.look([{"text": "RE-17"}, {"not": {"text": "RE-17"}}])
    assert [finding.verdict for finding in receipt.findings[:2]] == ["unresolved", "unresolved"], receipt


@pytest.mark.parametrize(("frames", "verdict"), [(0, "verified"), (1, "unresolved")])
def test_unrendered_rows_were_not_shown_before_but_unread_frames_may_have_been(one_tab, monkeypatch, frames, verdict):
    monkeypatch.setattr("postcond.live.frames.MOST_FRAMES", 0)
    grid = "<table aria-rowcount=900><tr><td>Mug</table><p id=note></p>"
    one_tab.show(grid + "<iframe width=20 height=20></iframe>" * frames)
    with one_tab.watch({"text": "Saved"}, timeout=0.5, hold=0) as step:
        one_tab.do(
            "evaluate", "note.textContent = 'Saved'; document.querySelectorAll('iframe').forEach(f => f.remove())"
        )
    assert step.receipt.verdict == verdict, step.receipt
