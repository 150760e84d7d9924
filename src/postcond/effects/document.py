"""What the tab's document says about the page that it shows."""

from postcond.evidence import Evidence
from postcond.matching.urls import parse


def has_left_its_document(evidence: Evidence) -> bool:
    """After `pushState` to another path, the document's status is about a route that is gone."""
    url, document = evidence.url.whole, evidence.document.whole
    if url is None or document is None:
        return False
    now, loaded = parse(url), parse(document.url)
    return now is not None and loaded is not None and now.path.rstrip("/") != loaded.path.rstrip("/")
