"""How the server answered the request for the document."""

from dataclasses import dataclass, field
from typing import ClassVar

from postcond._util.text import quote
from postcond.checks.base import Cause, Check, Finding, Needs, Scope, cause_of_status
from postcond.effects.document import has_left_its_document
from postcond.evidence.verdict import UNRESOLVED
from postcond.matching.values import describe, match
from postcond.schema.declared import about
from postcond.schema.matchers import NumberMatcher
from postcond.schema.shapes import STATUS


@dataclass(frozen=True)
class Status(Check):
    """The HTTP status of the document, after redirects. A soft 404 has the status 200."""

    kind = "status"
    short: ClassVar[str | None] = "is"
    only_short: ClassVar[bool] = True

    status: NumberMatcher = field(metadata=about(STATUS, "The status.", "is"))

    def needs(self) -> Needs:
        return Needs(frozenset({"document", "url"}), statuses=(self.status,))

    def expected(self) -> str:
        return f"status {describe(self.status)}"

    def judge(self, scope: Scope) -> Finding:
        document = scope.evidence.document.whole
        if document is None:
            return self._unseen(scope.evidence.document.gap, scope)
        if document.status is None:
            why = f"the browser's error page ({document.error})" if document.error else "it did not come over HTTP"
            return self._finding(UNRESOLVED, f"no status: {why}", cause=Cause.EVIDENCE_MISSING)
        observed = f"{document.status} from {quote(document.url, 300)}"
        if has_left_its_document(scope.evidence):
            return self._finding(
                UNRESOLVED,
                f"{observed}, but the page has since changed its route without a new document",
                fix="check the route's own data with a request check",
                cause=Cause.EVIDENCE_MISSING,
            )
        return self._finding(match(self.status, document.status), observed, cause=cause_of_status(document.status))
