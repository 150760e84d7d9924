"""One contract on a real application. Each verdict is set beside what the database holds."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from typing import NamedTuple

import pytest
from support import ROOT
from support.admin import PASSWORD, USER

import postcond

pytestmark = pytest.mark.long

GROUP_RENAMED = {
    "site": "${site}",
    "expect": [
        {"url": "/admin/auth/group/${id}/change/"},
        {"heading": "Change group"},
        {"text": "The group “${name}” was changed successfully"},
        {"element": {"role": "textbox", "name": "Name:", "value": "${name}"}},
        {"request": {"method": "POST", "url": "/admin/auth/group/${id}/change/", "body": {"name": "${name}"}}},
    ],
}


class Admin(NamedTuple):
    url: str
    database: str

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.database, timeout=30)) as connection, connection:
            return connection.execute(statement, values).fetchall()

    def groups(self):
        return [name for (name,) in self.sql("select name from auth_group order by id")]


@pytest.fixture(scope="module")
def admin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("admin")
    command = [sys.executable, "-m", "support.admin", folder / "db.sqlite3"]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=ROOT / "tests", stdout=subprocess.PIPE, stderr=log, text=True) as server,
    ):
        try:
            port = server.stdout.readline().strip()
            assert port, (folder / "log").read_text()
            yield Admin(f"http://127.0.0.1:{port}", folder / "db.sqlite3")
        finally:
            server.kill()


@pytest.fixture
def form(page, admin):
    """Logged in, at the form of the group Editors. There is also a group Owners."""
    admin.sql("delete from auth_group")
    admin.sql("insert into auth_group (id, name) values (7, 'Editors'), (8, 'Owners')")
    page.goto(f"{admin.url}/admin/auth/group/7/change/")
    page.get_by_label("Username").fill(USER)
    page.get_by_label("Password").first.fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url("**/admin/auth/group/7/change/")
    return page


def rename(page, admin, name, timeout):
    contract = postcond.load(GROUP_RENAMED, {"site": admin.url, "id": 7, "name": name})
    page.get_by_label("Name:").fill(name)
    with postcond.watch(page, contract, timeout=timeout) as step:
        with page.expect_navigation():
            page.get_by_role("button", name="Save and continue editing").click()
        page.wait_for_load_state()
    return step.receipt


def outcome(receipt):
    return receipt.verdict, receipt.diagnosis.cause, receipt.diagnosis.next_step, receipt.diagnosis.repeat


def test_a_saved_record_is_verified_and_its_receipt_holds_no_secret(form, admin, tmp_path):
    receipt = rename(form, admin, "Reviewers", timeout=30).require()
    assert admin.groups() == ["Reviewers", "Owners"]
    receipt.save(tmp_path / "receipt.json")
    assert postcond.Receipt.load(tmp_path / "receipt.json").judge().verdict == "verified"
    secrets = [PASSWORD, *(cookie["value"] for cookie in form.context.cookies())]
    assert [secret for secret in secrets if secret in receipt.to_json()] == []


def test_an_expired_login_fails(form, admin):
    admin.sql("update django_session set expire_date = '2000-01-01 00:00:00'")
    receipt = rename(form, admin, "Reviewers", timeout=1)
    assert admin.groups() == ["Editors", "Owners"]
    assert outcome(receipt) == ("failed", "login_needed", "log_in", "unsafe"), receipt
    assert "/admin/login/" in receipt.findings[0].observed


def test_a_validation_error_at_an_unchanged_url_fails(form, admin):
    receipt = rename(form, admin, "Owners", timeout=1)
    assert admin.groups() == ["Editors", "Owners"]
    assert outcome(receipt) == ("failed", "validation_error", "correct_input", "unsafe"), receipt
    assert [finding.kind for finding in receipt.findings if finding.verdict == "failed"] == ["text", "request"]


def test_a_record_that_someone_has_deleted_fails(form, admin):
    admin.sql("delete from auth_group where id = 7")
    receipt = rename(form, admin, "Reviewers", timeout=1)
    assert admin.groups() == ["Owners"]
    assert "Group with ID “7” doesn’t exist. Perhaps it was deleted?" in form.inner_text(".messagelist")
    assert receipt.verdict == "failed", receipt
