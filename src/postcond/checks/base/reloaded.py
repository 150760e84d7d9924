"""What a fresh load can and cannot prove, for the checks that read from one."""

from postcond._util.text import listing, quote
from postcond.checks.base.causes import cause_of_status
from postcond.checks.base.check import Scope
from postcond.checks.base.seen_values import Outcome
from postcond.effects import landings
from postcond.evidence import Evidence
from postcond.evidence.finding import Cause
from postcond.evidence.verdict import FAILED, UNRESOLVED
from postcond.matching.queries import PageQuery
from postcond.matching.urls import parse, site_of

LOGIN_OR_LOADING = PageQuery("signs of a login or of loading", signs=["login", "loading"])
"""Asked of the tab and of the fresh load. One that only the latter has means that the login did not carry over.
It finds the signs of loading too."""

NOT_RELOADED = "no fresh load was made; that takes a live page on which the other checks have not failed"


def reload_of(address: str, scope: Scope) -> Evidence | None:
    return next((page for page in scope.evidence.reloads if page.loaded_from == address), None)


def why_no_page(page: Evidence, scope: Scope, *, allows_status: bool = False) -> Outcome | None:
    """Why the load shows nothing of the record at all."""
    document = page.document.whole
    if page.outage or document is None or (document.error and not document.status):
        why = page.outage or (document and document.error)
        return Outcome(UNRESOLVED, f"the fresh load could not be read: {why}", Cause.EVIDENCE_MISSING)
    url = page.url.whole or ""
    is_led_to_login = _is_elsewhere(page) and landings.is_login(url) and not landings.is_login(page.loaded_from or "")
    if is_led_to_login or (_shows("login", page) and not _shows("login", scope.evidence)):
        return Outcome(UNRESOLVED, f"the fresh load asks for a login at {quote(url, 200)}", Cause.LOGIN_NEEDED)
    if (document.status or 0) >= 400 and not allows_status:
        verdict = FAILED if document.status in (404, 410) and not scope.negated else UNRESOLVED
        return Outcome(verdict, f"the fresh load was answered {document.status}", cause_of_status(document.status))
    return None


def why_incomplete(page: Evidence) -> str | None:
    """Why something that the load does not show may be stored all the same."""
    if page.timing and (pending := page.timing.unsettled or page.timing.arriving):
        return pending
    if _shows("loading", page):
        return "the page shows that it is still loading"
    if _is_elsewhere(page):
        return f"the load went on to {quote(page.url.whole, 200)}"
    site = site_of(page.url.whole or "")
    own = [one for one in page.blocked if one.type != "ping" and site_of(one.url) == site]
    # A table that has the row which was asked for has had its data.
    answers = [one.so_far for key, one in page.found.items() if key != LOGIN_OR_LOADING.key]
    has_rows = bool(answers) and all(found and any(table.rows for table in found.tables) for found in answers)
    return "the page may have needed what was blocked" if own and not has_rows else None


def with_blocked(observed: str, page: Evidence) -> str:
    """The words of a finding, and what the load was kept from sending."""
    writes = (f"{quote(one.method)[1:-1]} {quote(one.url, 200)}" for one in page.blocked)
    return f"{observed}; blocked the load's own {listing(writes, 3)}" if page.blocked else observed


def _is_elsewhere(page: Evidence) -> bool:
    asked, reached = parse(page.loaded_from or ""), parse(page.url.whole or "")
    return not (
        asked and reached and (asked.origin, asked.path.rstrip("/")) == (reached.origin, reached.path.rstrip("/"))
    )


def _shows(sign: str, page: Evidence) -> bool:
    answer = page.found.get(LOGIN_OR_LOADING.key)
    found = answer.so_far if answer else None
    return found is not None and any(one.sign == sign and one.sight == "shown" for one in found.elements)
