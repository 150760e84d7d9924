from playwright.sync_api import expect
from support import ROOT, cli
from support.viewing import write_runs

import postcond

COVERED = """<title>&lt;img src=x&gt;</title><h1>Checkout</h1><p style="margin: 80px">Order placed</p>
<div style="position: fixed; inset: 100px 0 0; background: #ddd">Accept our terms</div>"""


def test_show_marks_the_failed_element_on_the_screenshot(browser, site, tmp_path):
    with browser.new_context(device_scale_factor=2, viewport={"width": 600, "height": 400}) as context:
        page = context.new_page()
        page.goto(site.page("/", COVERED))
        top = page.locator("p").bounding_box()["y"]
        checks = [{"heading": "Checkout"}, {"text": "Order placed"}, {"title": "Shop"}]
        receipt = postcond.check(page, {"expect": checks}, timeout=0, screenshot=True)
        receipt.save(tmp_path / "r.json")
        result = cli("show", tmp_path / "r.json", "--html", tmp_path / "r.html")
        assert (result.returncode, result.stdout) == (0, f"{receipt}\n")
        page.goto((tmp_path / "r.html").as_uri())
        [mark] = page.locator(".mark rect").all()
        assert abs(float(mark.get_attribute("y")) - top) < 5
        assert page.evaluate("document.querySelector('svg').viewBox.baseVal.width") == 600
        assert (page.locator("img").count(), page.get_by_text("'<img src=x>'").count()) == (0, 1)


def test_the_audit_has_each_disputed_runs_prompt_a_link_to_it_and_a_filter(page, tmp_path):
    (tmp_path / "runs/#1 mug").mkdir(parents=True), (tmp_path / "out").mkdir()
    failed = {"claim": "success", "outcome": "failed"}
    rows = [{"run": "a", "prompt": "Buy a <b>mug</b>.", "folder": "runs/#1 mug"}, {"run": "b", "prompt": "Buy a jug."}]
    cli("audit", write_runs(tmp_path / "r.jsonl", [row | failed for row in rows]), "-o", tmp_path / "out/r.html")
    page.goto((tmp_path / "out/r.html").as_uri())
    page.get_by_role("searchbox").fill("MUG buy")
    expect(page.locator("output")).to_have_text("1 of 2")
    page.locator(".run:visible summary").click()
    expect(page.get_by_text("Buy a <b>mug</b>.")).to_be_visible()
    assert page.get_by_role("link", name="Open the run").evaluate("a => a.href") == (tmp_path / "runs/#1 mug").as_uri()


def test_no_table_of_the_audit_is_clipped_at_1280_px(page, tmp_path):
    unknown = {"model": "a-model-with-a-long-name-" * 3, "framework": "mine", "outcome": "unresolved"}
    files = ROOT / "docs/examples/webpagebench.csv", write_runs(tmp_path / "r.jsonl", [unknown])
    cli("audit", *files, "--by", "model,framework", "-o", tmp_path / "r.html")
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto((tmp_path / "r.html").as_uri())
    page.get_by_text("The error of each correction").click()
    assert {*page.locator(".scroll, html").evaluate_all("all => all.map((e) => e.scrollWidth - e.clientWidth)")} == {0}
