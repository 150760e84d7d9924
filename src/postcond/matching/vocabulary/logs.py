"""Words in tables of results and in agents' logs."""

import re

NO_VALUE = ("", "-", "–", "—", "n/a", "na", "null", "none", "nan")
"""A cell that is one of these gives no figure. Any other has to be read, or is an error."""

TOTAL_ROW = ("total", "totals", "sum", "grand_total")
"""A row that starts so is left out, with a note. A total under another name is not recognised."""

COLUMN_NAMES = {
    "run": ("run_id",),
    "task": ("task_id",),
    "framework": ("harness",),
    "cost": ("cost_usd", "total_cost"),
    "tokens": ("total_tokens",),
    "runs": ("total_tasks", "total", "n"),
    "verified": ("passed_tasks", "passed"),
    "verified_rate": ("paper_ems", "success_rate", "ems"),
    "said_done_rate": ("paper_completion", "agent_completion_rate", "completion_rate"),
    "done_and_verified_rate": ("paper_done_and_pass",),
    "over_claims": ("failed_claimed_done",),
    "agreement_rate": ("agent_dab_agreement_rate",),
}
"""Other names for the columns of a table. A column that is not among them needs `--map`."""

CHECK_COUNTS = ("passed", "total", "n")
"""Columns that count runs in a leaderboard, and may count checks in a table with a row for each run."""

PASSES = ("true", "1", "yes", "pass", "passed", "success", "succeeded")
FAILS = ("false", "0", "no", "fail", "failed", "failure")
"""An outcome or a claim in another tool's table. Any other word needs `--map`."""

SAYS_SUCCESS = ("true", "1", "yes", "success", "succeeded")
SAYS_FAILURE = ("false", "0", "no", "failure", "failed")
"""The whole value of a flag for success. A value in neither list is neither claim."""

SAYS_TIMEOUT = re.compile(r"time[d ]*out", re.IGNORECASE)
SAYS_STEP_CAP = re.compile(r"max(imum)?[ _]?(iterations|steps)", re.IGNORECASE)
"""In a harness's error message, a match names the stop cause. With none, the run stopped on an error."""

SAYS_NOT_FOUND = re.compile(
    r"\W*(?:error )?(?:404\b|(?:the )?(?:page )?(?:was )?not found\b|page does ?n.t exist)", re.I
)
"""The start of a recorded page's title. A match shows a soft 404; a miss does not show that the page is right."""
