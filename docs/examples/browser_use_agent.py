"""A browser-use agent for `postcond run`. It needs OPENAI_API_KEY, and a model's name in MODEL.

postcond run arena --agent docs/examples/browser_use_agent.py:run --model "$MODEL" --framework browser-use -o runs.jsonl
"""

import os

for switch in ("ANONYMIZED_TELEMETRY", "BROWSER_USE_CLOUD_SYNC", "BROWSER_USE_VERSION_CHECK"):
    os.environ.setdefault(switch, "false")

from browser_use import Agent, Browser, ChatOpenAI  # noqa: E402 - it reads those switches on import


async def run(job):
    # The runner still has to look at the browser once the agent is done.
    browser = Browser(cdp_url=job["cdp_url"], keep_alive=True)
    model = ChatOpenAI(model=os.environ["MODEL"])
    agent = Agent(job["prompt"], model, browser=browser, use_judge=False, directly_open_url=False)
    history = await agent.run(max_steps=job["max_steps"])
    await browser.stop()

    steps = min(history.number_of_steps(), job["max_steps"])
    stop = "step_cap" if steps == job["max_steps"] else "finished" if history.is_done() else "error"
    if not history.is_done():
        return {"claim": "none", "claim_source": "none", "stop": stop, "steps": steps}
    return {
        "claim": "success" if history.is_successful() else "failure",
        # On its last step, browser-use leaves the model no action but `done`.
        "claim_source": "forced" if stop == "step_cap" else "finish_tool",
        "stop": stop,
        "answer": history.final_result(),
        "steps": steps,
    }
