"""`row`, `column` and `field` on the tables and forms of AG Grid, MUI and Ant Design."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support.drivers import Tab

pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    folder = shutil.copytree(Path(__file__).with_name("components"), tmp_path_factory.mktemp("npm") / "app")
    subprocess.run(["npm", "install", "--no-audit", "--no-fund", "--no-update-notifier"], cwd=folder, check=True)
    bundling = [folder / "node_modules/.bin/esbuild", "app.jsx", "--bundle", "--minify"]
    return subprocess.run(bundling, cwd=folder, check=True, capture_output=True).stdout


@pytest.fixture
def verdicts(page, site, script):
    site.reply("/app.js", script, type="text/javascript")

    def judged(where, checks):
        page.goto(site.page("/", "<html lang=en><body><script src=/app.js></script>") + f"#{where}")
        tab = Tab(page, site)
        tab.check(row("RE-16", Status="Open"), timeout=20).require()
        receipt = tab.look(checks)
        return [finding.verdict for finding in receipt.findings], receipt

    return judged


def row(invoice, **cells):
    return {"row": {"where": {"Invoice": invoice}, "has": cells}}


@pytest.mark.parametrize("library", ["ag-grid", "mui-grid", "mui-table", "antd"])
def test_a_table(verdicts, library):
    right = [
        row("RE-17", Status="Paid", Total=1774),
        {"row": {"count": 3}},
        {"column": {"name": "Total", "sorted": "descending"}},
        {"column": {"name": "Invoice", "items": ["RE-16", "RE-17", "RE-18"]}},
    ]
    wrong = [
        row("RE-18", Status="Paid"),
        row("RE-19", Status="Open"),
        {"column": {"name": "Total", "sorted": "ascending"}},
    ]
    found, receipt = verdicts(f"{library}/3", right + wrong)
    assert found == ["verified"] * len(right) + ["failed"] * len(wrong), receipt


@pytest.mark.parametrize("library", ["ag-grid", "mui-grid"])
def test_a_windowed_grid_proves_presence_and_never_absence(verdicts, library):
    checks = [row("RE-17", Status="Paid"), row("RE-100", Status="Open"), {"not": row("RE-100", Status="Open")}]
    found, receipt = verdicts(f"{library}/100", checks)
    assert found == ["verified", "unresolved", "unresolved"], receipt


@pytest.mark.parametrize("library", ["mui-grid", "antd"])
def test_a_form(verdicts, library):
    right = {"Customer": "Nordwind", "State": "Paid", "City": "Porto", "Urgent": True}
    wrong = {"Customer": "Nord", "State": "Open", "City": "Portugal", "Urgent": False}
    checks = [{"field": {"label": label, "value": value}} for label, value in [*right.items(), *wrong.items()]]
    found, receipt = verdicts(f"{library}/3", checks)
    assert found == ["verified"] * 4 + ["failed"] * 4, receipt
