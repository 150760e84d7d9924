"""Files that the page had the browser save."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar

from postcond._util.text import quote
from postcond.checks.base import Needs, Scope
from postcond.checks.base.listed import Listed
from postcond.evidence import Evidence, SeenDownload, Signal
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, Verdict
from postcond.schema.declared import about
from postcond.schema.matchers import NumberMatcher, TextMatcher
from postcond.schema.shapes import COUNT, SHA256, TEXT


@dataclass(frozen=True)
class Download(Listed):
    """A download that began during the step has finished."""

    kind = "download"
    noun = "finished download"
    fix = "use postcond.watch; over a CDP endpoint, sha256 also needs downloads=FOLDER"
    short: ClassVar[str | None] = "name"

    name: TextMatcher | None = field(default=None, metadata=about(TEXT, "The file name that the site gave."))
    size: NumberMatcher | None = field(default=None, metadata=about(COUNT, "Its size in bytes."))
    sha256: str | None = field(default=None, metadata=about(SHA256, "The hash of the saved file."))
    count: NumberMatcher | None = field(default=None, metadata=about(COUNT, "How many. Default: 1 or more."))

    def needs(self) -> Needs:
        return Needs(
            frozenset({"downloads"}), hashed_downloads=bool(self.sha256), rests_on_absence=self.count is not None
        )

    def _entries(self, evidence: Evidence) -> Signal[list[SeenDownload]]:
        return evidence.downloads

    def _aspects(self, entry: SeenDownload, scope: Scope) -> Iterable[tuple[str, Verdict]]:
        yield from self._given(name=entry.name)
        yield "ending", {"finished": VERIFIED, "running": UNRESOLVED, "cancelled": FAILED}[entry.state]
        if entry.state == "finished":
            yield from self._given(size=entry.size, sha256=entry.sha256)

    def _show(self, entry: SeenDownload) -> str:
        digest = f", sha256 {entry.sha256}" if entry.sha256 and self.sha256 else ""
        return f"{quote(entry.name)} ({entry.state}, {entry.size} bytes{digest})"
