import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import shared
from support.judging import receipt_of, verdict_of

import postcond
from postcond.evidence import Network, SeenRequest
from postcond.matching.urls import Comparer, parse

SITE = "https://shop.test"


def compare(expected, seen, rule="default"):
    contract = {"site": SITE, "url_rule": rule, "expect": [{"url": expected}]}
    return verdict_of(contract, url=SITE + seen if seen.startswith("/") else seen)


@pytest.mark.parametrize(
    ("expected", "seen", "default", "study"),
    [
        pytest.param("/reports/sales", "/reports/sales-old", False, False, id="U1: a prefix"),
        pytest.param("/?size=m&colour=red", "/?colour=red&size=m", True, True, id="U2: query order"),
        pytest.param("/app", "/app/", False, False, id="U3: a trailing slash"),
        ("/app", "HTTPS://SHOP.test:443/x/../app", True, True),
        ("/app", "https://shop.test:8443/app", False, False),
        ("/app", "http://shop.test/app", False, False),
        ("/app", "https://shop.test.evil.test/app", False, False),
        ("/app", "https://shop.test@evil.test/app", False, False),
        ("/app", "/App", False, False),
        ("/app", "/login?next=/app", False, False),
        ("/a/b", "/a//b", False, True),
        ("/a/b", "/a%2Fb", False, False),
        ("/~café", "/%7Ecaf%C3%A9", True, False),
        ("/?q=a b", "/?q=a+b", True, False),
        ("/?q=a%2Bb", "/?q=a+b", False, False),
        ("/?a=1&b=2", "/?a=1%26b=2", False, False),
        ("/app", "/app?utm_source=mail", True, True),
        ("/app", "/app?gclid=1", True, False),
        ("/app", "/app?page=2", False, False),
        ("/app?a=1", "/app?a=1&a=1", False, False),
        ("/app", "/app#top", True, True),
        ("/#/orders/7", "/#/orders/8", False, True),
        ("/", "/#/login", False, True),
        ("/#/orders?a=1&b=2", "/#/orders?b=2&a=1", True, True),
        ("/orders/*", "/orders/7", True, True),
        ("/orders/*", "/orders/", False, False),
        ("/orders/*", "/orders/7/edit", False, False),
        ("/orders/**", "/orders/7/edit", True, True),
        ({"$pattern": r"/orders/\d+"}, "/orders/7", True, True),
        ({"$pattern": r"/orders/\d+"}, "https://evil.test/orders/7", False, False),
    ],
)
def test_the_two_presets(expected, seen, default, study):
    verdicts = ["verified" if same else "failed" for same in (default, study)]
    assert [compare(expected, seen), compare(expected, seen, "study")] == verdicts


@pytest.mark.parametrize(
    ("rule", "expected", "seen", "verdict"),
    [
        ({"trailing_slash": "ignore"}, "/app", "/app/", "verified"),
        ({"query_order": "compare"}, "/?a=1&b=2", "/?b=2&a=1", "failed"),
        ({"other_params": "ignore"}, "/?a=1", "/?a=1&b=2", "verified"),
        ({"other_params": "ignore"}, "/?a=1", "/?a=2&b=2", "failed"),
        ({"ignore_params": ["ref_*"]}, "/", "/?ref_id=2", "verified"),
        ({"tracking_params": "compare"}, "/", "/?utm_source=x", "failed"),
        ({"fragment": "compare"}, "/#a", "/#b", "failed"),
    ],
)
def test_a_contract_changes_the_rule(rule, expected, seen, verdict):
    assert compare(expected, seen, rule) == verdict


def test_u3_says_that_only_the_slash_differs_and_that_the_origin_is_unchecked():
    receipt = receipt_of({"url": "/app"}, url="https://any.test/app/")
    assert receipt.findings[0].nearest.startswith("only the trailing slash differs")
    assert receipt.notes == ["the contract has no site, so the origin is unchecked"]


@pytest.mark.parametrize("value", ["*", "7?x=1", "7#x"])
def test_a_parameter_stays_in_its_segment(value):
    contract = postcond.load({"expect": [{"url": "/orders/${id}"}]}, {"id": value})
    assert verdict_of(contract, url=f"{SITE}/orders/7") == "failed"
    assert verdict_of(contract, url=f"{SITE}/orders/{quote(value, safe='')}") == "verified"


WORDS = st.text("abcé +&=/%~01", min_size=1, max_size=5)
PAIRS = st.lists(st.tuples(WORDS, WORDS), max_size=4)


def url_of(segments, pairs, encode=lambda text: quote(text, safe="")):
    query = "&".join(f"{encode(name)}={encode(value)}" for name, value in pairs)
    return f"{SITE}/{'/'.join(map(encode, segments))}?{query}"


@given(st.lists(WORDS, max_size=3), PAIRS, st.randoms())
def test_spelling_order_and_tracking_make_no_difference(segments, pairs, chance):
    shuffled = chance.sample([*pairs, ("utm_source", "x")], len(pairs) + 1)
    respelled = url_of(segments, shuffled, lambda text: "".join(f"%{byte:02x}" for byte in text.encode()))
    assert compare(url_of(segments, pairs), respelled) == "verified"


@given(st.lists(WORDS, max_size=2), PAIRS, st.lists(WORDS, max_size=2), PAIRS)
def test_any_other_difference_does(segments, pairs, other_segments, other_pairs):
    is_same = (segments, sorted(pairs)) == (other_segments, sorted(other_pairs))
    assert (compare(url_of(segments, pairs), url_of(other_segments, other_pairs)) == "verified") == is_same


def test_the_whatwg_cases():
    cases = [case for case in json.loads(shared("wpt-url/urltestdata.json").read_text("utf-8")) if "input" in case]
    cases = [case for case in cases if isinstance(case, dict)]
    compared = 0
    for case in cases:
        text = case["input"].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        parts = parse(text, case["base"])
        assert (parts and parts.href) == case.get("href"), case
        if case.get("protocol") in ("http:", "https:"):
            comparer = Comparer(case["base"] or "ftp://no-base.test/")
            assert comparer.same(text, case["href"]) == "verified", case
            assert comparer.same(text, "https://elsewhere.test/") == "failed", case
            compared += 1
    assert (len(cases), compared) == (891, 247)


def on_the_site(check, url):
    return verdict_of({"site": "https://shop.test", "expect": [check]}, url=url)


ORDER = [{"$contains": "/orders/42"}, {"$pattern": r".*/orders/\d+.*"}, {"$one_of": [{"$contains": "orders/42"}]}]


@pytest.mark.parametrize("matcher", [*ORDER, {"$one_of": [{"$contains": "/ORDERS/42"}], "$ignore_case": True}])
@pytest.mark.parametrize(
    ("url", "verdict"),
    [
        ("https://shop.test/orders/42", "verified"),
        ("https://shop.test/en/orders/42/items?from=/orders/42#top", "verified"),
        ("https://shop.test/app?lang=en#/orders/42?tab=1", "verified"),
        ("https://sso.test/login?next=/orders/42", "failed"),
        ("https://shop.test/login?next=/orders/42", "failed"),
        ("https://shop.test/login?/orders/42", "failed"),
        ("https://shop.test/login#next=/orders/42", "failed"),
        ("https://shop.test/#/login?next=/orders/42", "failed"),
        ("https://other.test/orders/42", "unresolved"),
        ("https://shop.test:8443/orders/42", "unresolved"),
    ],
)
def test_n29_a_loose_matcher_is_not_met_by_another_origin_or_by_the_page_to_return_to(matcher, url, verdict):
    assert on_the_site({"url": matcher}, url) == verdict


@pytest.mark.parametrize(
    ("matcher", "url", "verdict"),
    [
        ({"$contains": "tab=summary"}, "https://shop.test/orders?a=1&tab=summary", "verified"),
        ({"$contains": "tab=summary"}, "https://shop.test/login?next=/orders?tab=summary", "unresolved"),
        ({"$contains": "/orders?tab=summary"}, "https://shop.test/orders?tab=summary", "verified"),
        ({"$contains": "/orders?tab=summary"}, "https://shop.test/login?next=/orders?tab=summary", "unresolved"),
        ({"$contains": "#reviews"}, "https://shop.test/mug#reviews", "verified"),
        ({"$contains": "mug"}, "https://shop.test/search?q=mug", "verified"),
        ({"$contains": "success"}, "https://shop.test/login?then=success", "unresolved"),
        ({"$pattern": r".*[?&]q=mug.*"}, "https://shop.test/search?q=mug", "verified"),
        ({"$pattern": r"/login\?next=/orders/\d+"}, "https://shop.test/login?next=/orders/42", "verified"),
        ({"$pattern": r"/.*/42"}, "https://shop.test/login?next=/orders/42", "failed"),
        ({"$contains": "pay.test/done"}, "https://pay.test/done", "verified"),
        ({"$pattern": r"https://\w+\.pay\.test/.*"}, "https://eu.pay.test/done?a=1", "verified"),
        ({"$pattern": r"https://.*\.pay\.test/.*"}, "https://evil.test/a.pay.test/", "unresolved"),
        ({"$contains": "pay.test"}, "https://pay.test.evil.test/", "failed"),
        ({"$contains": "pay.test"}, "https://pay.test@evil.test/", "failed"),
    ],
)
def test_a_loose_matcher_may_name_a_parameter_or_a_host(matcher, url, verdict):
    assert on_the_site({"url": matcher}, url) == verdict


@pytest.mark.parametrize(
    "check", [{"not": {"url": {"$contains": "/login"}}}, {"url": {"$not": {"$contains": "/login"}}}]
)
def test_a_login_page_on_another_origin_does_not_pass_for_no_login_page(check):
    urls = ["https://shop.test/login", "https://sso.test/login", "https://shop.test/home"]
    assert [on_the_site(check, url) for url in urls] == ["failed", "unresolved", "verified"]


def test_a_request_is_ignored_on_any_origin_but_not_for_its_query():
    def verdict(url):
        contract = {"site": SITE, "ignore_requests": [{"$contains": "/collect"}], "expect": [{"no_other_writes": True}]}
        return verdict_of(contract, network=Network([SeenRequest("POST", url, status=200)]))

    assert verdict("https://stats.shop.test/collect") == "verified"
    assert verdict("https://shop.test/orders?from=/collect") == "failed"
