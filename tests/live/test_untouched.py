"""Look, don't touch; and a page cannot fool the look."""

import pytest

EVERYTHING = [
    {"heading": "Far down"},
    {"element": {"role": "textbox", "name": "Note", "focused": True}},
    {"text": "Framed"},
    {"not": {"text": "Sign in"}},
    {"painted": "Note"},
    {"not": {"cookie": "sid"}},
    {"not": {"storage": "token"}},
    {"not": {"console": {"level": "error"}}},
    {"tab": {"count": 1}},
    {"loaded": {"from": "network"}},
]
STATE = """() => JSON.stringify([
  scrollY, document.activeElement.id, note.selectionStart, note.value, document.documentElement.outerHTML, touched,
  innerWidth, devicePixelRatio, matchMedia('(prefers-color-scheme: dark)').matches, history.length, Object.keys(window),
])"""
PAGE = """<label style="position: fixed">Note <input id=note></label><iframe srcdoc=Framed style="margin:90px"></iframe>
<h1 style="margin-top: 3000px">Far down</h1><a href=/file>Export</a>
<script>
  var touched = [];
  function spy() {
    const options = {subtree: true, childList: true, attributes: true, characterData: true};
    new MutationObserver(() => touched.push("DOM")).observe(document, options);
    for (const type of ["scroll", "focus", "blur", "resize", "visibilitychange", "selectionchange", "mousemove"])
      addEventListener(type, () => touched.push(type), true);
  }
</script>"""


def test_checking_leaves_the_page_and_its_driver_as_they_were(tab, site):
    site.reply("/file", "a,b", headers={"Content-Disposition": "attachment; filename=report.csv"})
    tab.do("emulate_media", color_scheme="dark")
    tab.do("set_viewport_size", {"width": 700, "height": 500})
    tab.show(PAGE)
    tab.do("fill", "#note", "half typed")
    tab.do("evaluate", "scrollTo(0, 40); new Promise(done => setTimeout(() => done(spy()), 200))")
    before = tab.do("evaluate", STATE)
    assert tab.check(EVERYTHING, screenshot=True, survey=True).require().screenshot.startswith(b"\x89PNG")
    assert tab.do("evaluate", STATE) == before

    downloads = []
    tab.do("on", "dialog", lambda dialog: dialog.accept())
    tab.do("on", "download", lambda download: downloads.append(download))
    with tab.watch({"download": "report.csv"}) as step:
        assert tab.do("evaluate", "confirm('Sure?')") is True
        tab.do("click", "a")
    assert step.receipt.require()
    tab.do("wait_for_timeout", 100)
    assert tab.call(downloads[0].path).read_text() == "a,b"


LIES = """<script>
  const fake = Object.assign(document.createElement("h1"), {textContent: "Order confirmed"});
  for (const type of [Document, Element]) {
    type.prototype.querySelector = () => fake;
    type.prototype.querySelectorAll = () => [fake];
  }
  Element.prototype.checkVisibility = () => true;
  Object.defineProperty(Node.prototype, "textContent", {get: () => "Order confirmed"});
  Object.defineProperty(CharacterData.prototype, "data", {get: () => "Order confirmed"});
  window.getComputedStyle = window.MutationObserver = window.Promise = Array.prototype.map = null;
  JSON.stringify = () => "true";
</script>"""
CLOBBERING = "<form><input name=parentNode><input name=getAttribute><input name=localName></form><img name=title>"


@pytest.mark.parametrize(("heading", "verdict"), [("Order confirmed", "verified"), ("Sign in", "failed")])
@pytest.mark.parametrize(
    ("extra", "policy"),
    [
        pytest.param(LIES, "", id="patched functions"),
        pytest.param(CLOBBERING + "<img name=querySelectorAll><img name=evaluate>", "", id="clobbered names"),
        pytest.param("", "default-src 'none'; require-trusted-types-for 'script'", id="a strict CSP"),
        pytest.param("", "sandbox", id="a CSP sandbox, which stops timers"),
    ],
)
def test_a_page_cannot_change_a_verdict(tab, extra, policy, heading, verdict):
    tab.show(f"<h1>{heading}</h1>{extra}", headers={"Content-Security-Policy": policy})
    assert tab.check([{"heading": "Order confirmed"}, {"not": {"text": "Sign in"}}], timeout=0.1).verdict == verdict
