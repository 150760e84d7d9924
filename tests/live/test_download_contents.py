"""What a downloaded file is, and what it holds."""

import io
import zipfile
from datetime import date

import openpyxl
import pypdf
import pytest
from support.judging import receipt_of

import postcond
from postcond.evidence import SeenDownload
from postcond.live import file_contents

CSV = "Invoice,Total,Status\nRE-17,227.5,Paid\nRE-18,17,Open\n"
PAID = {"row": {"where": {"Invoice": "RE-17"}, "has": {"Total": 227.5, "Status": "Paid"}}}
ANY_ROW = {"row": {"count": {"$min": 1}}}


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return saved(book.save)


def blank_pdf(password=None):
    writer = pypdf.PdfWriter()
    writer.add_blank_page(99, 99)
    if password:
        writer.encrypt(password)
    return saved(writer.write)


def bomb(file):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", b" " * 2_000_000)


XLSX = workbook(["Invoices"], ["Invoice", "Total", "Status", "Due"], ["RE-17", 227.5, "Paid", date(2026, 3, 4)])
GERMAN = "Invoice;Total;Status\r\nRE-17;227,50;Paid\r\nRE-18;1,00;Fällig\r\n"
CASES = {
    "a row": ("a.csv", CSV, PAID, "verified", ""),
    "another status": ("a.csv", CSV.replace("Paid", "Open"), PAID, "failed", "row RE-17 has Status 'Open'"),
    "only the header": ("a.csv", "Invoice,Total,Status\n", ANY_ROW, "failed", "no such row"),
    "an empty file": ("a.csv", "", ANY_ROW, "failed", ""),
    "an unknown column": ("a.csv", CSV, {"row": {"has": {"State": "Paid"}}}, "failed", "'Invoice', 'Total', 'Status'"),
    "as Excel saves it in German": ("a.csv", GERMAN.encode("cp1252"), PAID | {"text": "Fällig"}, "verified", ""),
    "in UTF-16 with tabs": ("a.txt", CSV.replace(",", "\t").encode("utf-16"), PAID, "verified", ""),
    "with a byte-order mark": ("a.csv", CSV.encode("utf-8-sig"), PAID | {"type": "csv"}, "verified", ""),
    "text": ("a.csv", CSV, {"text": "RE-17"}, "verified", ""),
    "a longer number": ("a.csv", CSV, {"text": "RE-1"}, "failed", "no such text"),
    "a login page": ("a.csv", "<!DOCTYPE html><h1>Sign in</h1>", {"type": "csv"}, "failed", "it is html"),
    "a quote that never ends": ("a.csv", CSV + '"RE-19,', ANY_ROW, "unresolved", "broken"),
    "a login page after a comment": ("a.csv", "<!-- a -->\n<html>\n<p>Sign in", ANY_ROW, "failed", "it is html"),
    "a title and a header": ("a.csv", "sep=,\nReport,,\nInvoice,Total,Status\n", ANY_ROW, "failed", ""),
    "in an old Cyrillic encoding": (
        "a.csv",
        "Id,Name\n1,Иванов".encode("cp1251"),
        {"row": {"has": {"Name": "Иванов"}, "count": 0}},
        "unresolved",
        "Unicode",
    ),
    "JSON": ("a.json", '{"n": 2, "key": 1}', {"json": {"n": 2}}, "verified", ""),
    "other JSON": ("a.json", '{"n": 3}', {"json": {"n": 2}}, "failed", "{n: 3}"),
    "cut JSON": ("a.json", '{"n": 2', {"json": {"n": 2}}, "unresolved", "broken"),
    "a sheet": ("a.xlsx", XLSX, PAID | {"type": "xlsx"}, "verified", ""),
    "a day in a sheet": ("a.xlsx", XLSX, {"row": {"has": {"Due": "2026-03-04"}}}, "verified", ""),
    "a cut sheet": ("a.xlsx", XLSX[:-99], PAID, "unresolved", "broken"),
    "an encrypted sheet": ("a.xlsx", b"\xd0\xcf\x11\xe0" + bytes(99), PAID, "unresolved", "encrypted"),
    "too much unpacked": ("a.xlsx", saved(bomb), PAID, "unresolved", "unpacks"),
    "too large": ("a.csv", CSV * 40_000, PAID, "unresolved", "larger"),
    "a scan": ("a.pdf", blank_pdf(), {"text": "RE-17"}, "unresolved", "scan"),
    "an encrypted PDF": ("a.pdf", blank_pdf("key"), {"text": "RE-17"}, "unresolved", "encrypted"),
    "a cut PDF": ("a.pdf", blank_pdf()[:99], {"text": "RE-17"}, "unresolved", "broken"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_file_is_judged_by_what_it_holds(tmp_path, monkeypatch, case):
    name, content, check, verdict, says = CASES[case]
    monkeypatch.setattr(file_contents, "MAX_FILE_BYTES", 1 << 20)
    monkeypatch.setattr(file_contents, "MAX_UNPACKED_BYTES", 1 << 20)
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    contract = {"expect": [{"download": {"name": name, **check}}]}
    read = file_contents.content_of_file(tmp_path / name, name, postcond.load(contract).needs.files)
    receipt = receipt_of(contract, downloads=[SeenDownload(name, "http://a.test/", "finished", 1, None, read)])
    assert (receipt.verdict, says in receipt.findings[0].observed) == (verdict, True), receipt


@pytest.mark.parametrize(("number", "verdict"), [("RE-17", "verified"), ("RE-18", "failed")])
def test_a_pdf_that_a_browser_downloads(one_tab, site, number, verdict):
    one_tab.show(f"<p>Invoice {number}<p>Private note")
    site.reply("/file", one_tab.page.pdf(), headers={"Content-Disposition": "attachment; filename=bill.pdf"})
    one_tab.show("<a href=/file>Get</a>")
    receipt = one_tab.clicking({"download": {"type": "pdf", "text": "RE-17"}}, "a", timeout=3)
    assert (receipt.verdict, receipt.judge().verdict) == (verdict, verdict), receipt
