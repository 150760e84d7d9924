"""Which runs a page is about. All of it is in the page's address."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self
from urllib.parse import urlencode

from postcond._util.errors import InputError
from postcond._util.text import listing, quote
from postcond.audit.measures import said_done_claims
from postcond.audit.scans import sql_text

NONE = "(none)"
"""Stands for a field with no value, as it does in an audit."""

FIELD = "f."
_KEYS = ("is", "q", "check")


class Subset(NamedTuple):
    """The runs that one figure of an audit counts."""

    words: str
    sql: str


def subsets(counts_admitted: bool) -> dict[str, Subset]:
    """By the names that the audit's JSON gives its measures."""
    done = f"f_claim IN ({', '.join(map(sql_text, said_done_claims(counts_admitted)))})"
    verified, failed, unresolved = (f"f_outcome = '{outcome}'" for outcome in ("verified", "failed", "unresolved"))
    over, under = f"{done} AND {failed}", f"NOT {done} AND f_claim <> 'unknown' AND {verified}"
    return {
        "runs": Subset("all runs", "true"),
        "verified": Subset("verified", verified),
        "failed": Subset("failed", failed),
        "unresolved": Subset("unresolved", unresolved),
        "over_claims": Subset("over-claims", over),
        "under_claims": Subset("under-claims", under),
        "gap": Subset("over- and under-claims", f"({over}) OR ({under})"),
        "said_done": Subset("said done", done),
        "done_and_verified": Subset("said done and verified", f"{done} AND {verified}"),
        "verified_strict": Subset("verified, within budget", f"{verified} AND f_stop NOT IN ('step_cap', 'timeout')"),
        "false_successes": Subset("false claims of success", f"f_claim = 'success' AND {failed}"),
        "admitted_failures": Subset("admitted failures", f"f_claim = 'failure' AND {failed}"),
        "unknown_claims": Subset("with an unknown claim", "f_claim = 'unknown'"),
        "not_contradicted": Subset("not contradicted", f"{unresolved} AND was_watched"),
        "unseen": Subset("could not be looked at", f"{unresolved} AND NOT was_watched"),
    }


LABELLED = {
    "labelled": "labelled by a person",
    "labelled_pass": "labelled pass",
    "labelled_fail": "labelled fail",
    "labelled_unsure": "labelled unsure",
    "labelled_split": "labelled both ways",
}


class Selection(NamedTuple):
    """Filters that all have to hold, as the pairs of a query string.

    `is` names a subset, `q` has words to search for, `check` is a failing check, and `f.FIELD` is a field's value.
    """

    pairs: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, query: Iterable[tuple[str, str]]) -> Self:
        """Leaves out what is no filter, and what a form sends for "any"."""
        given = ((key, value) for key, value in query if key in _KEYS or key.startswith(FIELD))
        return cls(tuple(dict.fromkeys(pair for pair in given if pair[1].strip() and pair != ("is", "runs"))))

    def narrowed(self, where: Mapping[str, str | None]) -> Self:
        """With a figure's own filter too."""
        more = ((key if key in _KEYS else FIELD + key, value or NONE) for key, value in where.items())
        return self.of((*self.pairs, *more))

    def without(self, *pairs: tuple[str, str]) -> Self:
        return self.of(pair for pair in self.pairs if pair not in pairs)

    def get(self, key: str) -> str:
        return next((value for name, value in self.pairs if name == key), "")

    def address(self, page: str, /, **more: object) -> str:
        """Relative, so that it keeps the token."""
        query = urlencode([*((key, value) for key, value in more.items() if value is not None), *self.pairs])
        return f"{page}?{query}" if query else page


def unknown(what: str, given: str, known: Iterable[str]) -> InputError:
    return InputError(f"there is no {what} {quote(given)}; there are {listing(known, 20)}")
