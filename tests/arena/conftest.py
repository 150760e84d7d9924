from urllib.parse import urlsplit

import pytest

from postcond.arena import staging
from postcond.arena.driver import ArenaDriver
from postcond.evidence import Evidence, Signal
from postcond.live.launch import launched
from postcond.receipt import issue


@pytest.fixture(scope="module")
def play():
    """An agent on a task, graded. One browser serves all, which takes a third of the runner's time."""
    with launched("--disable-back-forward-cache") as browser:
        cdp_url = f"http://{urlsplit(browser.endpoint).netloc}"

        def play(agent, task):
            with staging.stage_of(task) as stage:
                with ArenaDriver(cdp_url) as hands:
                    hands.go(stage.url)
                said = agent({"task": task.id, "cdp_url": cdp_url, "start_url": stage.url})
                evidence = Evidence(events=stage.log(), answer=Signal(said.get("answer") or ""))
            play.events.update(event.name for event in evidence.events.whole.events)
            return said["claim"], issue(task.contract_for(), evidence)

        play.events = set()
        yield play
