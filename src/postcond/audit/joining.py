"""Rows that have the same run id.

Two files may each tell part of one run, as an agent's log and a grader's table do. But ids are often only unique within
a task or a model. So rows are one run only if none of their names conflict, and only one of them gives an outcome.
"""

from collections.abc import Callable, Mapping, Sequence

from postcond._util.errors import InputError
from postcond._util.text import listing, quote
from postcond.audit.columns import AMOUNTS, MISSING
from postcond.audit.counts import Query
from postcond.audit.scans import outcome_after_fault

_MOST_PARTS = 4
"""An id in more files than this is no run's own."""
_GRADED = "f_outcome <> 'unresolved'"
_ADVICE = (
    "If that field only numbers a task's repeats, say so with --map repeat=COLUMN,"
    " or take the runs' names from their paths with --pattern"
)


def join(query: Query, names: Mapping[str, str], others: Sequence[str], where: Callable[[str, int], str]) -> list[str]:
    """Make the table `joined` from `detailed`, with one row a run, and give notes on what that took.

    `names` has the column of each field that tells runs apart, and `others` every other column of text.
    """
    notes = _tell_apart(query, names, where)
    for run, files, claims, places in query(
        "SELECT run, count(DISTINCT file), list(DISTINCT f_claim) FILTER (f_claim <> 'unknown'),"
        " list((file, ordinal) ORDER BY file, ordinal)[:2] FROM detailed"
        f" WHERE run <> '' GROUP BY run HAVING count(*) FILTER ({_GRADED}) > 1 OR count(*) > {_MOST_PARTS}"
        " OR count(DISTINCT nullif(f_claim, 'unknown')) > 1 ORDER BY 4 LIMIT 1"
    ):
        many = f" Their claims differ: {listing(sorted(claims))}." if claims and len(claims) > 1 else ""
        many += f" {files:,} files have it, and none of {listing(names)} tells them apart." * (files > 2)
        raise _duplicate(run, where(*places[0]), where(*places[1]), many)
    texts = dict.fromkeys(("file", "ordinal", "home", *names.values(), *others))
    # The grader's row comes first, but for amounts: a cost beside a grade may be the grader's own.
    amounts = [f"c_{field}" for field in AMOUNTS]
    firsts = {
        name: f"first({name} ORDER BY {_GRADED} {'ASC' if name in amounts else 'DESC'}, file)"
        f" FILTER ({name}::VARCHAR <> '')"
        for name in texts
    }
    facts = {f"f_{field}": f"coalesce(max(nullif(f_{field}, '{none}')), '{none}')" for field, none in MISSING.items()}
    facts["f_outcome"] = outcome_after_fault(facts["f_outcome"], firsts["c_model_fault"])
    merged = [f"{value} AS {name}" for name, value in (firsts | facts).items()]
    differing = (
        "SELECT run FROM detailed WHERE run <> '' GROUP BY run HAVING count(DISTINCT TRY_CAST(c_cost AS DOUBLE)) > 1"
    )
    if costs := len(query(differing)):
        notes.append(
            f"two files give different costs for {costs:,} of the runs; that of the file with no outcome is used"
        )
    query(
        f"CREATE OR REPLACE TABLE joined AS SELECT run, 1::BIGINT AS runs, false AS is_count, {', '.join(merged)}"
        " FROM detailed WHERE run <> '' GROUP BY run UNION ALL BY NAME FROM detailed WHERE run IS NULL OR run = ''"
    )
    [(joined,)] = query("SELECT (SELECT count(*) FROM detailed) - (SELECT count(*) FROM joined)")
    query("DROP TABLE detailed")
    return notes + [f"{joined:,} rows were joined with another file's by run id"] * bool(joined)


def _duplicate(run: str, first: str, second: str, more: str = "") -> InputError:
    return InputError(f"{second}: the run id {quote(run)} is a duplicate; it is also at {first}.{more} {_ADVICE}")


def _tell_apart(query: Query, names: Mapping[str, str], where: Callable[[str, int], str]) -> list[str]:
    """Where one id has several tasks, say, put each row's own task before it."""
    for run, file, ordinals in query(
        "SELECT run, file, list(ordinal ORDER BY ordinal)[:2] FROM detailed WHERE run <> '' GROUP BY ALL"
        " HAVING count(*) > 1 ORDER BY file, list(ordinal ORDER BY ordinal)[2] LIMIT 1"
    ):
        raise _duplicate(run, where(file, ordinals[0]), where(file, ordinals[1]))
    values = {field: f"nullif(trim({column}), '')" for field, column in names.items()}
    differs = {field: f"differs{place}" for place, field in enumerate(names)}
    tests = ", ".join(f"count(DISTINCT {values[field]}) > 1 AS {flag}" for field, flag in differs.items())
    query(
        f"CREATE OR REPLACE TABLE conflicts AS SELECT run, bool_and({_GRADED}) AS are_graded, {tests} FROM detailed"
        f" WHERE run <> '' GROUP BY run HAVING {' OR '.join(differs.values())}"
    )
    [(ids, *is_used)] = query(
        f"SELECT count(*), {', '.join(map('bool_or({})'.format, differs.values()))} FROM conflicts"
    )
    fields = [field for field, flag in zip(names, is_used, strict=True) if flag]
    for field in fields:
        for run, file, ordinal in query(
            f"SELECT run, file, ordinal FROM detailed JOIN conflicts USING (run) WHERE {differs[field]}"
            f" AND {values[field]} IS NULL AND NOT are_graded ORDER BY file, ordinal LIMIT 1"
        ):
            raise InputError(
                f"{where(file, ordinal)}: this row names no {field}, and its run id {quote(run)} is used with several,"
                " so it cannot be joined. Give it one, or take one from its path with --pattern"
            )
    if not ids:
        return []
    before = ", ".join(f"CASE WHEN {differs[field]} THEN {values[field]} END" for field in fields)
    query(
        f"UPDATE detailed SET run = concat_ws('/', {before}, detailed.run) FROM conflicts"
        " WHERE detailed.run = conflicts.run"
    )
    return [f"{ids:,} run ids are used with more than one {' or '.join(fields)}; those are different runs"]
