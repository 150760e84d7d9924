"""Scripted readers: functions, and an OpenAI-compatible endpoint on a test's own site."""

import json


def reply(message, answer=None, claim="success", quote=None):
    """By default it quotes no more than the value, as a model that leaves out a "not" would."""
    words = quote or answer or message
    return {"claim": claim, "claim_quote": words, "answer": answer, "answer_quote": answer and words}


def pointing_at(answer, claim="success"):
    return lambda message, prompt: reply(message, answer, claim)


class Model:
    """`script` takes the message. It returns a reply, a status with a body and headers, or None to hang."""

    def __init__(self, site, script):
        self.script, self.site, self.messages = script, site, []
        site.route("POST /v1/chat/completions", self._answer)
        self.address = f"small@{site.url}/v1"

    def _answer(self, handler):
        message = json.loads(json.loads(handler.body)["messages"][-1]["content"])["message"]
        self.messages.append(message)
        said = self.script(message)
        if said is None:
            self.site.ending.wait()
        elif isinstance(said, tuple):
            status, body, *headers = said
            handler.answer(body, status, *headers)
        else:
            content = said if isinstance(said, str) else json.dumps(said)
            handler.answer(json.dumps({"choices": [{"message": {"role": "assistant", "content": content}}]}))
