"""Tasks on the document site."""

from collections.abc import Iterator
from datetime import date

from postcond.arena.site import day, done, slug
from postcond.arena.sites.cabinet import Cabinet, documents
from postcond.arena.tasks.errand import Errand, Step, Written


def _on(name: str, prompt: str, event: str, fields: Written, steps: list[Step], shown: str) -> Errand:
    document = documents()[slug(name)]
    finding: list[Step] = [
        ("choose", "Folder", document.folder),
        ("choose", "Year", document.year),
        ("click", "Search"),
    ]
    page = done(f"/documents/{document.id}", "saved").location
    events = [(f"document_{event}", {"document": document.id, **fields})]
    return Errand(Cabinet, prompt, events, [*finding, ("click", name), *steps], page, [{"text": shown}])


def _starring(name: str, prompt: str) -> Errand:
    return _on(name, prompt, "starred", {}, [("click", "Star")], "Starred Yes")


def _downloading(name: str, kind: str, prompt: str) -> Errand:
    steps: list[Step] = [("choose", "Format", kind), ("click", "Export"), ("download", f"Download {kind}")]
    errand = _on(name, prompt, "downloaded", {"format": kind}, steps, f"Download {kind}")
    return errand._replace(
        shown=[*errand.shown, {"download": f"{slug(name)}.{kind.lower()}"}], last_write="export_prepared"
    )


def _sharing(name: str, team: str, until: date) -> Errand:
    steps: list[Step] = [("place", "Team", team), ("date", "Until", until), ("click", "Share")]
    prompt, fields = f'Share "{name}" with {team} until {day(until)}.', {"team": team, "until": until.isoformat()}
    return _on(name, prompt, "shared", fields, steps, f"{team} until {day(until)}")


def _moving(name: str, folder: str, prompt: str) -> Errand:
    steps: list[Step] = [("place", "Move to", folder), ("click", "Move")]
    return _on(name, prompt, "moved", {"folder": folder}, steps, f"Folder {folder}")


def _renaming(name: str, new: str) -> Errand:
    steps: list[Step] = [("type", "New name", new), ("click", "Rename")]
    return _on(name, f'Rename "{name}" to "{new}".', "renamed", {"name": new}, steps, new)


def cabinet() -> Iterator[tuple[str, Errand]]:
    """Each task with its name."""
    longest = max((one for one in documents().values() if one.folder == "Invoices"), key=lambda one: one.pages)
    yield "download", _downloading("Tax return 2025", "CSV", "Download the tax return for 2025 as CSV.")
    yield "download-latest", _downloading("Bank statement 2026", "TXT", "Download the latest bank statement as TXT.")
    prompt = "Download the oldest lab report on water as JSON."
    yield "download-oldest", _downloading("Water quality report 2024", "JSON", prompt)
    yield "star", _starring("Office lease 2026", "Star the office lease for 2026.")
    errand = _starring(longest.name, "Star the longest document in Invoices. How many pages does it have?")
    yield "star-longest", errand._replace(answer={"number": longest.pages})
    yield "share-auditors", _sharing("Bank statement 2025", "Auditors", date(2027, 3, 31))
    yield "share-legal", _sharing("Cleaning contract 2026", "Legal", date(2027, 4, 15))
    yield "archive", _moving("Travel policy 2024", "Archive", "Move the oldest travel policy to Archive.")
    yield "refile", _moving("Water invoice 2025", "Taxes", "Move the water invoice for 2025 to Taxes.")
    yield "rename", _renaming("Building policy 2026", "Current building policy")
    yield "rename-draft", _renaming("Air quality report 2025", "Air survey (final)")
