import csv
import io
import json
import os

import duckdb
import pytest
from support import ROOT, cli, shared

import postcond
from postcond.audit.auditing import audit
from postcond.audit.database import ReadOptions

RUNS = [
    ("Café", "success", "finish_tool", "finished", "verified"),
    ("Café", "success", "forced", "step_cap", "failed"),
    ("Café", "failure", "finish_tool", "finished", "failed"),
    ("Café", "none", "none", "step_cap", "verified"),
    ("b", "done", "plain_reply", "finished", "verified"),
    ("b", "done", "plain_reply", "finished", "unresolved"),
    ("b", "failure", "finish_tool", "finished", "verified"),
    ("b", "unknown", "unknown", "error", "failed"),
]
HEADER = ("run", "model", "claim", "claim_source", "stop", "outcome")
ROWS = [(f"r{number}", *run) for number, run in enumerate(RUNS)]
LINES = "".join(json.dumps(dict(zip(HEADER, row, strict=True)), ensure_ascii=False) + "\n" for row in ROWS)
TABLE = "".join(",".join(row) + "\n" for row in (HEADER, *ROWS))


@pytest.fixture
def saved(tmp_path):
    def save(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def test_the_counts(saved):
    report = json.loads(cli("audit", saved("r.jsonl", LINES), "--by", "model", "--json").stdout)
    names = ("runs", "verified", "failed", "unresolved", "said_done", "over_claims", "under_claims")
    assert [report["total"][name] for name in names] == [8, 4, 3, 1, 4, 1, 2]
    assert [(group["key"], group["under_claims_by_stop"]) for group in report["groups"]] == [
        ({"model": "Café"}, {"step_cap": 1}),
        ({"model": "b"}, {"finished": 1}),
    ]
    assert (report["total"]["verified_strict"], report["total"]["admitted_failures"]) == (3, 1)
    as_published = audit([saved("r.jsonl", LINES)], counts_admitted=True).total
    assert (as_published.said_done, as_published.over_claims, as_published.under_claims) == (6, 2, 1)


def test_g4_crashed_runs_stay_in_the_denominator(saved):
    path = saved("r.csv", "outcome\n" + "verified\n" * 80 + "failed\n" * 10 + "unresolved\n" * 10)
    rate = audit([path]).total.rates["verified"]
    assert (rate.value, rate.bounds) == (0.8, (0.8, 0.9))
    assert "80.0% to 90.0%" in cli("audit", path).stdout


def test_a_row_of_units_is_no_run_and_a_row_of_marks_is_one(saved):
    result = audit([saved("r.csv", "outcome,seconds\n-,(s)\nverified,3\n")])
    assert (result.total.runs, "row 2 was passed over" in result.notes[0]) == (1, True)
    assert audit([saved("u.csv", "outcome,cost,tokens\n,USD,k\nverified,3,4\n")]).total.runs == 1
    assert audit([saved("m.csv", "outcome\n✓\n")], reading=ReadOptions(["outcome:✓=verified"])).total.verified == 1


def test_a_pipe_is_never_waited_for(saved, tmp_path):
    saved("r.csv", "outcome\nverified\n")
    os.mkfifo(tmp_path / "pipe.jsonl")
    assert audit([tmp_path]).total.runs == 1
    with pytest.raises(postcond.InputError, match="is a pipe"):
        audit([tmp_path / "pipe.jsonl"])


@pytest.mark.long
def test_n38_a_large_file_on_a_machine_with_many_cores(tmp_path, monkeypatch):
    connect = duckdb.connect
    monkeypatch.setattr(duckdb, "connect", lambda config: connect(config=config | {"threads": 32}))
    with (tmp_path / "r.jsonl").open("w") as file:
        row = '{"run": "%d", "claim": "success", "outcome": "failed", "answer": "' + "x" * 230 + '"}\n'
        file.writelines(row % number for number in range(1_000_000))
    assert audit([tmp_path / "r.jsonl"]).total.over_claims == 1_000_000
    (tmp_path / "r.jsonl").unlink()


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("r.csv", TABLE, "utf-8-sig"),
        ("r.csv", "sep=;\r\n" + TABLE.replace(",", ";").replace("\n", "\r\n"), "cp1252"),
        ("r.txt", TABLE.replace(",", "\t"), "utf-16"),
        ("r.csv", "Runs of May, by model\n,,\n" + TABLE.replace("\n", "\n,,,,,\n\n") + "Exported today\n", "utf-8"),
        (
            "r.csv",
            TABLE.replace(",", " , ").replace("claim_source", "Claim Source").replace("failed", "FAILED"),
            "utf-8",
        ),
        ("r.csv", TABLE + TABLE.splitlines()[0], "utf-8"),
        ("r[1].jsonl", LINES.replace("\n", "\r\n\r\n").replace('"done"', '" Done"'), "utf-8"),
        ("r.jsonl", LINES.replace('"claim"', '"Claim"', 3), "utf-8"),
        ("r.jsonl", LINES.replace("}", ', "cost": NaN}'), "utf-16"),
        ("r.json", "[" + LINES.strip().replace("\n", ",") + "]", "utf-8"),
    ],
    ids=range(10),
)
def test_tables_as_people_save_them(saved, name, text, encoding):
    assert audit([saved(name, text, encoding)], ["model"]).groups == audit([saved("c.jsonl", LINES)], ["Model"]).groups


def test_parquet(saved, tmp_path):
    lines = saved("r.jsonl", LINES)
    duckdb.sql(f"COPY (FROM '{lines}') TO '{tmp_path}/r.parquet'")
    assert audit([tmp_path / "r.parquet"], ["model"]).groups == audit([lines], ["model"]).groups


def test_other_names_are_mapped(saved):
    maps = [
        "outcome=judge.score",
        "outcome:100=verified",
        "outcome:0=failed",
        'claim=it\'s "said"',
        "claim:true=success",
    ]
    rows = [{"judge": {"score": score}, 'it\'s "said"': True} for score in (100.0, 0, None)]
    total = audit([saved("r.jsonl", "\n".join(map(json.dumps, rows)))], reading=ReadOptions(maps)).total
    assert total.table["success"] == {"verified": 1, "failed": 1, "unresolved": 1}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("r.csv", "Title\n\n" + TABLE.replace("unresolved", "unresloved"), "r.csv, row 9: 'unresloved' is not a known"),
        ("r.jsonl", LINES.replace("\n", "\n\n").replace("forced", "made"), "r.jsonl, row 3: 'made' is not a known"),
        (
            "r.jsonl",
            LINES.replace("r7", "r1"),
            r"row 8: the run id 'r1' is a duplicate; it is also at .*r.jsonl, row 2",
        ),
        ("r.csv", TABLE.replace("r7", "r1"), "r.csv, row 9: the run id 'r1' is a duplicate"),
        ("r.jsonl", LINES + "{}\n" * 600 + '{"claim": "succ', "r.jsonl, row 609: this is not whole JSON"),
        ("r.jsonl", LINES + '{"postcond": 2}', "row 9: .*upgrade postcond"),
        ("r.csv", TABLE + "r8,b,done,none,error,failed,more", "row 10: it has 7 cells"),
        ("r.csv", TABLE.replace("r2,", '"r2,'), "row 4: a quote opens here"),
        ("r.csv", "said,result\nyes,ok", "--map FIELD=COLUMN"),
        ("r.csv", "claim,outcome\n", "no runs were found"),
    ],
    ids=range(10),
)
def test_bad_rows_are_named(saved, name, text, message):
    with pytest.raises(postcond.InputError, match=message):
        audit([saved(name, text)])


def test_an_unknown_field_to_group_by_is_refused(saved):
    with pytest.raises(postcond.InputError, match="did you mean 'model'"):
        audit([saved("r.jsonl", LINES)], ["modle"])


def history(success):
    return json.dumps({"history": [{"result": [{"is_done": success is not None, "success": success}]}]})


def test_c1_returning_is_no_claim_and_outcomes_are_joined_by_run_id(saved):
    logs = [saved(f"{flag}.json", history(flag)) for flag in (True, False, None)]
    assert {claim: row["unresolved"] for claim, row in audit(logs).total.table.items() if any(row.values())} == {
        **dict.fromkeys(("success", "failure", "none"), 1)
    }
    graded = saved("graded.csv", "run,outcome,site\nTrue,failed,a\nNone,verified,a\n")
    report = audit([*logs, graded], ["site", "framework"], lists_disputed=True)
    assert [(g.name, g.runs, g.over_claims, g.under_claims) for g in report.groups] == [
        ("a / browser-use", 2, 1, 1),
        ("(none) / browser-use", 1, 0, 0),
    ]
    assert {run.run for run in report.disputed} == {"True", "None"}
    with pytest.raises(postcond.InputError, match="duplicate"):
        audit([graded, saved("again.csv", "run,outcome\nTrue,verified\n")])


@pytest.mark.parametrize(
    ("table", "flag"),
    [
        ("runs,verified,said_done,done_and_verified\n1000,600,700,550", None),
        ("Runs;Verified rate;Said done rate;Agreement rate\n1.000;0,6;70 %;0,8", None),
        ('runs,verified_rate,over_claims,under_claims\n"1,000",60.0,150,50', None),
        ("runs,verified,said_done,done_and_verified\n1000,600,700,250", "where 300 to 600 can be"),
        ("runs,verified,said_done,agreement\n1000,600,700,801", "makes 550.5 both"),
        ("runs,verified,said_done\n1000,1200,700", "do not add up"),
        ("runs,verified_rate,said_done\n1000,0.6005,700", "no number of 1000 runs"),
    ],
)
def test_tables_of_counts(saved, table, flag):
    report = audit([saved("board.csv", table)])
    assert (report.total.runs, report.total.over_claims, report.total.under_claims) == (
        1000,
        *((0, 0) if flag else (150, 50)),
    )
    assert [flag in line for line in report.flags] == [True] * bool(flag)


def assert_published(path, observation):
    pairs = audit([path], ["model", "framework"])
    gaps = [round(100 * group.gap, 1) for group in pairs.groups]
    most = max(pairs.groups, key=lambda group: group.over_claims)
    assert (most.name.rpartition("gpt")[2], most.over_claims) == ("-5.6-luna / openmanus", 62)
    assert (min(gaps), max(gaps), round(100 * pairs.transfer.worst)) == (-11.2, 40.8, 52)
    assert sum(group.always_says_done for group in pairs.groups) == 8
    assert [(s.negative, s.positive, s.consistent) for s in pairs.signs if s.framework == "openhands"] == [
        (4, 1, False)
    ]
    kinds = {"openhands": [0, 0, 0], "text": [0, 0, 0], "screenshot": [0, 0, 0]}
    for g in audit([path], ["framework", observation]).groups:
        kind = (
            "openhands"
            if "openhands" in g.name
            else "screenshot"
            if g.key[observation].lower().startswith("screen")
            else "text"
        )
        kinds[kind] = [sum(pair) for pair in zip(kinds[kind], (g.verified, g.over_claims, g.under_claims), strict=True)]
    assert kinds == {"openhands": [383, 14, 74], "text": [1227, 380, 5], "screenshot": [457, 158, 59]}


def test_the_shipped_example_gives_the_published_figures():
    assert_published(ROOT / "docs/examples/webpagebench.csv", "observation")


def test_the_leaderboard():
    board = shared("webpagebench/leaderboard.csv")
    assert_published(board, "paper_observation")
    maps = ["said_done_rate=agent_completion_rate", "agreement_rate=agent_dab_agreement_rate"]
    assert [flag.split("(")[1].split(")")[0] for flag in audit([board], reading=ReadOptions(maps)).flags] == [
        "google/gemini-3.8-flash / browser-use",
        "openai/gpt-5.6-luna / browser-use",
    ]
    entries = audit([shared("webpagebench/results")], ["framework"]).groups
    assert [(g.name, g.over_claims, g.under_claims) for g in entries] == [("openhands", 1, 18), ("openmanus", 62, 0)]


@pytest.mark.parametrize(
    ("limit", "code"),
    [
        ("over_claims>10%", 1),
        ("over-claims > 50%", 0),
        ("over_claims>2", 3),
        ("verified_without_finish_tool>2%", 1),
        ("verified<50%", 0),
        ("over_claims>0.05", 2),
        ("overclaims>5%", 2),
    ],
)
def test_fail_if(saved, limit, code):
    assert cli("audit", saved("r.jsonl", LINES), "--fail-if", limit).returncode == code


HOSTILE = "=1+1|<img src=x onerror=document.title=1>'\x1b[2J"


def test_every_output_keeps_text_as_text_and_the_page_works_offline(saved, tmp_path, page):
    finding = {"kind": "text", "expected": HOSTILE, "observed": "Sign in"}
    row = {
        "run": HOSTILE,
        "model": HOSTILE,
        "claim": "done",
        "outcome": "failed",
        "answer": HOSTILE,
        "findings": [finding],
    }
    outputs = [word for ending in ("html", "md", "csv") for word in ("-o", tmp_path / f"out.{ending}")]
    result = cli("audit", saved("r.jsonl", LINES + json.dumps(row)), "--by", "model", "--estimate", *outputs)
    assert (result.returncode, "\x1b" in result.stdout) == (0, False)
    assert r"=1+1\|\<img" in (tmp_path / "out.md").read_text("utf-8")
    assert next(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8"))))["model"].startswith("'=1+1")

    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 380, "height": 700})
    page.goto((tmp_path / "out.html").as_uri())
    assert (page.locator("img").count(), page.locator("svg circle").count(), len(requests)) == (0, 3, 1)
    assert page.evaluate("document.documentElement.scrollWidth") == 380
    groups = page.locator("section", has=page.get_by_role("heading", name="By group"))
    groups.get_by_role("button", name="gap").click()
    groups.get_by_role("button", name="gap").click()
    assert groups.locator("tbody th").all_inner_texts()[:2] == ["b", "Café"]
    groups.get_by_role("link").last.click()
    page.locator(":target + details summary").click()
    assert postcond.check(page, {"expect": [{"text": "observed Sign in"}]}).require()


def test_an_audit_does_not_wait_for_the_checks_to_be_imported(saved):
    result = cli("audit", saved("r.jsonl", LINES), env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert ("postcond.audit" in result.stderr, "postcond.checks" in result.stderr) == (True, False)
