import hashlib
import json
import subprocess
import sys
from collections import Counter

import pytest
import routes
from support import ROOT

SMALL_TABLE = """\
seed 158871: 18 cases, 18 pages served

                            V1        V2        V3
false accepts            15/15      6/15      0/15
  wrong path               3/3       0/3       0/3
  login redirect           3/3       0/3       0/3
  wrong query              3/3       0/3       0/3
  soft 404                 3/3       3/3       0/3
  interstitial             3/3       3/3       0/3
false rejects              0/3       0/3       0/3
unresolved                   0         0         0
accuracy                 16.7%     66.7%    100.0%

McNemar, V1 against V3: 0 and 15 discordant, exact two-sided p = 6.103515625e-05
McNemar, V2 against V3: 0 and 6 discordant, exact two-sided p = 0.03125

"""


@pytest.mark.long
def test_a_small_run_loads_every_page_and_writes_files_that_match_their_hashes(tmp_path):
    command = [sys.executable, ROOT / "benchmarks" / "routes.py", "--per-family", "3", "--out", tmp_path]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    names = ("cases.jsonl", "rows.jsonl")
    sums = "".join(f"{hashlib.sha256((tmp_path / name).read_bytes()).hexdigest()}  {name}\n" for name in names)
    assert printed == SMALL_TABLE + sums
    assert (tmp_path / "SHA256SUMS").read_text() == sums
    cases, rows = ([json.loads(line) for line in (tmp_path / name).read_text().splitlines()] for name in names)
    for case, row in zip(cases, rows, strict=True):
        assert (case["redirect"] or "") in row["final_url"]


def test_the_seed_gives_600_different_cases_that_all_show_the_marker():
    cases = routes.make_cases(routes.SEED, 100)
    assert cases == routes.make_cases(routes.SEED, 100) != routes.make_cases(routes.SEED + 1, 100)
    assert Counter(family for family, _ in cases) == dict.fromkeys(routes.FAMILIES, 100)
    assert len(set(cases)) == 600
    assert all("data-status=ready" in visit.html for _, visit in cases)
    assert len({visit.url for family, visit in cases if family == "correct"}) > 90


def test_the_table_counts_what_the_rows_say():
    rows = [
        {"family": "correct", "V1": "verified", "V2": "unresolved", "V3": "failed"},
        {"family": "soft_404", "V1": "failed", "V2": "failed", "V3": "verified"},
    ]
    lines = [" ".join(line.split()) for line in routes.table(rows).splitlines()]
    assert lines[1] == "false accepts 0/1 0/1 1/1"
    assert lines[7:10] == ["false rejects 0/1 1/1 1/1", "unresolved 0 1 0", "accuracy 100.0% 50.0% 0.0%"]
    assert lines[11] == "McNemar, V1 against V3: 2 and 0 discordant, exact two-sided p = 0.5"
