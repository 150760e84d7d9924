import pytest

import postcond

MARKER, URL, HEADING = {"selector": "[data-ready]"}, {"url": "/orders?tab=open"}, {"heading": "Orders"}
ON_THE_PAGE = ["login", "soft 404", "overlay", "error message", "empty shell"]
PAGE = """<body data-ready><nav><a href=/>Home</a></nav><main><h1>Orders</h1><p>Blue mug</p>
<button onclick="fetch('/save', {method: 'POST'})">Save</button></main>"""

CASES = [
    ([MARKER], {}, ["other route", "other site", *ON_THE_PAGE]),
    ([MARKER, URL], {}, ON_THE_PAGE),
    ([URL, {"not": {"text": "Sorry"}}], {}, ON_THE_PAGE),
    ([URL, {"any": [HEADING, MARKER]}], {}, ON_THE_PAGE),
    ([URL, HEADING], {}, ["error message", "empty shell"]),
    ([URL, HEADING, {"text": "Blue mug"}], {"abort_if": [{"element": {"role": "alert"}}]}, []),
    ([URL, {"text": "Blue mug"}, {"clear_of": ["error"]}], {"guards": {"failed_write": False}}, ["failed write"]),
]


@pytest.mark.parametrize(("checks", "more", "kinds"), CASES)
def test_the_kinds_that_no_check_covers_and_the_mutants_that_pass(one_tab, site, checks, more, kinds):
    contract = {"site": site.url, "expect": checks, "allow_already_held": True, **more}
    assert [(gap.kind, gap.mutant) for gap in postcond.lint(contract)] == [(kind, False) for kind in kinds]
    site.reply("/save")
    one_tab.do("goto", site.page("/orders", PAGE) + "?tab=open")
    gaps = postcond.lint(contract, one_tab.clicking(contract, survey=True))
    assert [gap.kind for gap in gaps if gap.mutant and gap.kind != "lost query"] == kinds


def test_a_mutant_finds_what_reading_the_contract_cannot(one_tab, site):
    contract = {"site": site.url, "expect": [{"url": "/*"}, {"text": "Home"}, {"clear_of": ["error"]}]}
    one_tab.show(PAGE, "/orders")
    good = one_tab.look(contract, survey=True)
    assert postcond.lint(contract) == []
    assert [gap.kind for gap in postcond.lint(contract, good)] == ["login", "soft 404", "empty shell"]
    with pytest.raises(postcond.InputError, match="not a good one"):
        postcond.lint({"expect": [{"heading": "Invoices"}]}, good)


def test_the_checks_on_records_cover_what_they_would_catch(one_tab, site):
    row = {"row": {"where": {"No": 7}}}
    contract = {"site": site.url, "expect": [{"url": "/orders"}, row], "guards": {"failed_write": False}}
    assert [gap.kind for gap in postcond.lint(contract)] == ["error message", "failed write"]
    stored = contract | {"expect": [*contract["expect"], {"after_reload": row}]}
    assert [gap.kind for gap in postcond.lint(stored)] == ["error message"]
    one_tab.show("<h1>Orders</h1><table><tr><th>No<th>Item<tr><td>7<td>Mug</table>", "/orders")
    assert "login" not in [gap.kind for gap in postcond.lint(stored, one_tab.look(stored, survey=True))]
