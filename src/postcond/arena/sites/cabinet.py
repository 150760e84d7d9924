"""A document cabinet."""

import random
from dataclasses import dataclass, field

from postcond.arena.site import File, NotFound, Refusal, Reply, Site, SiteRequest, View, day, done, find, slug

FOLDERS = ("Archive", "Contracts", "Insurance", "Invoices", "Lab reports", "Statements", "Taxes")
TEAMS = ("Accounting", "Auditors", "Facilities", "Legal", "Payroll")
FORMATS = {"CSV": "text/csv", "JSON": "application/json", "TXT": "text/plain"}
YEARS = ("2024", "2025", "2026")
_PAPERS = {
    "Contracts": ("Office lease", "Cleaning contract"),
    "Insurance": ("Building policy", "Travel policy"),
    "Invoices": ("Electricity invoice", "Water invoice"),
    "Lab reports": ("Air quality report", "Water quality report"),
    "Statements": ("Bank statement",),
    "Taxes": ("Tax return",),
}


@dataclass
class FiledDocument:
    """A document in the cabinet."""

    id: str
    name: str
    folder: str
    year: str
    pages: int
    is_starred: bool = False
    shares: dict[str, str] = field(default_factory=dict)
    exports: list[str] = field(default_factory=list)


def documents() -> dict[str, FiledDocument]:
    """The documents that every run starts with, by id."""
    papers = [(f"{name} {year}", folder, year) for folder, names in _PAPERS.items() for name in names for year in YEARS]
    pages = random.Random(16).sample(range(2, 90), len(papers))
    return {
        slug(paper[0]): FiledDocument(slug(paper[0]), *paper, count) for paper, count in zip(papers, pages, strict=True)
    }


class Cabinet(Site):
    """A site for downloading, starring, sharing and filing documents."""

    key, name, hue = "cabinet", "Paperkeep", 232
    menu = {"Documents": "/"}

    def __init__(self) -> None:
        super().__init__()
        self.documents = documents()

    def answer(self, request: SiteRequest) -> Reply:
        """The cabinet's routes."""
        options = {"folders": FOLDERS, "years": YEARS, "teams": TEAMS, "formats": FORMATS}
        match request.method, request.path:
            case "GET", []:
                folder, year, words = request.text("folder"), request.text("year"), request.text("q").lower().split()
                found = [
                    one
                    for one in self.documents.values()
                    if folder in ("", one.folder)
                    and year in ("", one.year)
                    and all(w in one.name.lower() for w in words)
                ]
                return View("documents.html", folder or "All documents", {**options, "documents": found})
            case "GET", ["documents", name]:
                document = find(self.documents, name)
                return View("document.html", document.name, {**options, "document": document})
            case "GET", ["documents", name, "files", kind] if kind in find(self.documents, name).exports:
                return _file(request, self.documents[name], kind)
            case "POST", ["documents", name, action]:
                _change(request, find(self.documents, name), action)
                return done(f"/documents/{name}", "saved")
        raise NotFound


def _change(request: SiteRequest, document: FiledDocument, action: str) -> None:
    match action:
        case "star" | "unstar":
            document.is_starred = action == "star"
            request.emit(f"document_{action}red", document=document.id)
        case "rename":
            if not request.text("name"):
                raise Refusal("A name is required.")
            document.name = request.text("name")
            request.emit("document_renamed", document=document.id, name=document.name)
        case "move":
            document.folder = request.choice("folder", "Folder", FOLDERS)
            request.emit("document_moved", document=document.id, folder=document.folder)
        case "share":
            team, until = request.choice("team", "Team", TEAMS), request.day("until", "Until")
            document.shares[team] = day(until)
            request.emit("document_shared", document=document.id, team=team, until=until.isoformat())
        case "unshare":
            if document.shares.pop(team := request.text("team"), None):
                request.emit("document_unshared", document=document.id, team=team)
        case "export":
            kind = request.choice("format", "Format", list(FORMATS))
            document.exports = sorted({*document.exports, kind})
            request.emit("export_prepared", document=document.id, format=kind)
        case _:
            raise NotFound


def _file(request: SiteRequest, document: FiledDocument, kind: str) -> File:
    content = {
        "CSV": f"document,year,pages\n{document.id},{document.year},{document.pages}\n",
        "JSON": f'{{"document": "{document.id}", "year": {document.year}, "pages": {document.pages}}}\n',
        "TXT": f"{document.name}\n{document.pages} pages\n",
    }
    request.emit("document_downloaded", document=document.id, format=kind)
    return File(f"{document.id}.{kind.lower()}", FORMATS[kind], content[kind].encode())
