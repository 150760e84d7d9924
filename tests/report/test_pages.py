from postcond.report.pages import render_page


def test_a_page_holds_its_own_styles_and_may_load_nothing():
    html = render_page("base.html")
    assert "prefers-color-scheme: dark" in html
    assert "default-src 'none'" in html
    assert "script" not in html
