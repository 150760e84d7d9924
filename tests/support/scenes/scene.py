from typing import NamedTuple

VERDICTS = {
    "shown": ["verified", "failed"],
    "covered": ["failed", "unresolved"],
    "absent": ["failed", "verified"],
    "unknown": ["unresolved", "unresolved"],
}
"""What a check and its negation must give."""


class Scene(NamedTuple):
    html: str
    """OTHER stands for the address of the same server as another site."""
    check: dict
    state: str
    says: str = ""
    """Words that the finding must have."""
    pages: dict | None = None
    """Further pages, by path."""
    surveyed: bool = True
    """The page's survey alone gives the same verdicts. Otherwise it may also give `unresolved`."""


def play(tab, scene):
    """Show the scene, and judge its check and the opposite in one look."""
    for path, html in (scene.pages or {}).items():
        tab.site.page(path, html.replace("OTHER", tab.site.other_url).replace("OWN", tab.site.url))
    tab.show(scene.html.replace("OTHER", tab.site.other_url))
    receipt = tab.look([scene.check, {"not": scene.check}])
    assert [finding.verdict for finding in receipt.findings] == VERDICTS[scene.state], receipt
    assert scene.says in f"{receipt.findings[0].observed} {receipt.findings[0].nearest}", receipt
    return receipt
