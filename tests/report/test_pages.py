from support import cli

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
