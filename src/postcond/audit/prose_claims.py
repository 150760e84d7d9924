"""`--reader` in an audit: the claims of runs that ended in prose."""

from collections import Counter, defaultdict
from typing import Any

from postcond._util.text import counted
from postcond.audit.counts import Query
from postcond.reader.asking import Reader, side_by_side
from postcond.runs.read_claims import OPEN_CLAIMS, claim_after, is_prose
from postcond.runs.record import Claim


def read_claims(query: Query, reader: Reader) -> list[str]:
    """Fill in the open claims of the table `joined`, and give notes on how that went."""
    is_open = ", ".join(f"'{claim}'" for claim in OPEN_CLAIMS)
    rows = query(
        f"SELECT d_answer, d_prompt, f_claim, list(rowid) FROM joined WHERE f_claim IN ({is_open}) AND NOT is_count"
        " AND d_answer <> '' AND coalesce(c_model_fault, '') = '' GROUP BY ALL ORDER BY min(rowid)"
    )
    rows = [row for row in rows if is_prose(row[0])]
    claims: defaultdict[Claim, list[Any]] = defaultdict(list)
    faults, read = Counter[str](), 0
    for (message, _, claim, runs), reading in zip(
        rows, side_by_side(lambda row: reader.read(row[0], row[1]), rows, reader), strict=True
    ):
        if reading.fault:
            faults[reading.fault] += len(runs)
        else:
            read += len(runs)
            if (now := claim_after(Claim(claim), message, reading)) != claim:
                claims[now] += runs
    for claim, runs in claims.items():
        query(f"UPDATE joined SET f_claim = '{claim}' WHERE rowid IN (SELECT unnest({runs}))")
    changed = ", ".join(f"{len(runs):,} `{claim}`" for claim, runs in claims.items()) or "none"
    note = f"{reader.name} read the last message of {counted(read, 'run')}; the claims that come from it: {changed}"
    return [note, *(f"no reading ({runs:,}): {fault}" for fault, runs in faults.most_common(3))]
