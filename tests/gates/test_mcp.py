import json
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from support.docs import example
from support.drivers import free_port
from support.shop import open_shop

from postcond.gates import RunRecord
from postcond.live.launch import launched
from postcond.live.watching import visit

pytestmark = pytest.mark.long

ANY_PAGE = {"expect": [{"selector": "h1"}]}


@asynccontextmanager
async def connected(*arguments, cwd=None):
    server = StdioServerParameters(command=sys.executable, args=["-m", "postcond", *map(str, arguments)], cwd=cwd)
    async with stdio_client(server, errlog=sys.__stderr__) as streams, ClientSession(*streams) as session:
        await session.initialize()
        yield session


@pytest.fixture(scope="module")
def chromium():
    with launched() as browser:
        yield browser.endpoint


def test_the_how_to_refuses_and_then_verifies_a_pinned_contract(loop, chromium, site, tmp_path):
    order = open_shop(site)
    (tmp_path / "order.yaml").write_text(json.dumps(order | {"expect": [*order["expect"], {"answer": "Lisbon"}]}))
    arguments = json.loads(example("docs/mcp.md", "json").code)["mcpServers"]["postcond"]["args"]
    arguments = [chromium if word.startswith("http") else word for word in arguments]
    signing_in = site.page("/go", "<form method=post action=/login></form><script>document.forms[0].submit()</script>")

    async def agent():
        async with connected(*arguments, cwd=tmp_path) as session:
            assert (await session.call_tool("watch", {"name": "order"})).structured_content["watching"]
            visit(chromium, f"{site.url}/orders/42", ANY_PAGE)
            first = await session.call_tool("check", {"answer": "Porto"})
            visit(chromium, signing_in, {"expect": [{"url": "/orders/42"}]})
            second = await session.call_tool("check", {"answer": "Lisbon"})
            own = await session.call_tool("check", {"contract": ANY_PAGE})
            return first.structured_content, second.structured_content, own, await session.call_tool("learn", {})

    first, second, own, learned = loop.run(agent)
    assert first.items() >= {"verdict": "failed", "go_on": True, "cause": "login_needed", "next_step": "log_in"}.items()
    assert ("Lisbon" in str(first), second["verdict"], second["go_on"]) == (False, "verified", False)
    assert (own.is_error, "pinned contract: 'order'" in own.content[0].text) == (True, True)
    assert "- heading: Order 42 confirmed" in learned.structured_content["contract"]
    record = RunRecord.from_line((tmp_path / "runs.jsonl").read_bytes())
    assert (record.task, record.outcome, len(record.refused_claims)) == ("order", "verified", 1)


def test_it_starts_and_lists_its_tools_with_no_browser(loop):
    async def agent():
        async with connected("mcp", "--cdp", free_port()) as session:
            tools = (await session.list_tools()).tools
            watching = await session.call_tool("watch", {"contract": ANY_PAGE})
            return tools, watching, await session.call_tool("check", {"contract": "expect: [{text: Done}]"})

    tools, watching, checked = loop.run(agent)
    assert [(tool.name, bool(tool.output_schema)) for tool in tools] == [
        ("watch", True),
        ("check", True),
        ("learn", True),
    ]
    arguments = {name for tool in tools for name in tool.input_schema["properties"]}
    assert arguments == {"contract", "name", "answer", "tab", "task", "values", "writes"}
    assert (watching.structured_content["watching"], checked.structured_content["verdict"]) == (False, "unresolved")


def test_arguments_reach_no_file_cookie_value_or_other_origin(loop, chromium, site, tmp_path):
    (tmp_path / "c.yaml").write_text("postcond: 1\nexpect: [{selector: h1}]")
    visit(chromium, site.page("/", "<h1>Shop</h1>", headers={"Set-Cookie": "sid=hush"}), ANY_PAGE)
    site.reply("/api")
    refused = [
        str(tmp_path / "c.yaml"),
        {"expect": [{"not": {"looks_like": str(tmp_path / "c.yaml")}}]},
        {"expect": [{"any": [{"cookie": {"name": "sid", "value": {"$pattern": "h.*"}}}]}]},
        {"site": site.other_url, "expect": [{"http": "/api"}]},
        {"hold": 9999, **ANY_PAGE},
    ]
    allowed = [
        {"expect": [{"http": f"{url}/api"}, {"cookie": "sid"}], "timeout": 0} for url in (site.other_url, site.url)
    ]

    async def agent():
        async with connected("mcp", "--cdp", chromium, "--allow-origin", site.url) as session:
            return [await session.call_tool("check", {"contract": one}) for one in refused + allowed]

    *errors, elsewhere, own = loop.run(agent)
    assert [result.is_error for result in errors] == [True] * len(refused)
    assert [result.structured_content["verdict"] for result in (elsewhere, own)] == ["unresolved", "verified"]
    assert {one.headers["Host"] for one in site.received} == {site.url.removeprefix("http://")}
    assert "hush" not in str(own)
