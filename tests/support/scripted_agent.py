"""A real browser-use agent with a scripted model."""

from browser_use import Agent, Browser
from browser_use.llm.views import ChatInvokeCompletion

DONE = {"done": {"text": "The order is shown.", "success": True}}
CLICK = {"evaluate": {"code": "document.querySelector('button').click()"}}
THOUGHTS = dict.fromkeys(("evaluation_previous_goal", "memory", "next_goal"), "-")


def go(url, new_tab=False):
    return {"navigate": {"url": url, "new_tab": new_tab}}


class Script:
    """Plays its actions in turn, and then the last again and again. A function is called for its action."""

    model = model_name = name = provider = "script"

    def __init__(self, *actions):
        self.actions, self.prompts = list(actions), []

    async def ainvoke(self, messages, output_format=None, **_):
        self.prompts.append("\n".join(message.text for message in messages))
        action = self.actions.pop(0) if self.actions[1:] else self.actions[0]
        output = output_format.model_validate({**THOUGHTS, "action": [action() if callable(action) else action]})
        return ChatInvokeCompletion(completion=output, usage=None)


def agent_of(endpoint, script, **options):
    browser = Browser(cdp_url=endpoint)
    return Agent("Show my order.", script, browser=browser, use_vision=False, use_judge=False, **options)
