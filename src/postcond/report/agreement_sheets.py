"""An agreement of graders, as sheets."""

from collections.abc import Iterator

from postcond._util.text import counted
from postcond.audit.agreeing import Agreement
from postcond.report.sheets import Sheet, percent, shortened, warnings


def agreement_sheets(agreement: Agreement) -> Iterator[Sheet]:
    """The table, the figures, and the runs on which the two are opposed."""
    rows = [[outcome, *(f"{runs:,}" for runs in row.values())] for outcome, row in agreement.table.items()]
    title = f"{counted(agreement.runs, 'run')}: {agreement.grader} down, {agreement.reference} across"
    yield Sheet(title, ["", *agreement.table], rows)
    rows = []
    for name, score, meaning in (
        ("precision", agreement.precision, "verified runs that the reference passes"),
        ("recall", agreement.recall, "the reference's passes that were verified"),
        ("agreement", agreement.agreement, "of the runs that both decided"),
        ("kappa", agreement.kappa, "the same, beyond chance"),
    ):
        write = "{:.2f}".format if name == "kappa" else percent
        value = "unknown" if score.value is None else write(score.value)
        rows.append([name, f"{score.runs:,}", value, " to ".join(map(write, score.interval or ())), meaning])
    yield Sheet(f"With {agreement.reference} as the reference", ["", "runs", "value", "95% interval", ""], rows)
    if rows := [[one.run, one.grader, one.reference] for one in agreement.disagreements]:
        yield shortened("Disagreements", ["run", agreement.grader, agreement.reference], rows)
    yield from warnings(agreement.flags, agreement.notes)
