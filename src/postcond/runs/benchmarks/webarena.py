"""A WebArena-Verified task as a contract, and a run as the evidence for it."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from postcond.contract import Contract
from postcond.contract.loading import from_document
from postcond.evidence import EventLog, Evidence, Network, SeenEvent, SeenRequest, Signal, absent
from postcond.matching.words import has_words
from postcond.runs.benchmarks.webarena_requests import Expectation, Written
from postcond.runs.benchmarks.webarena_values import Values, fold, is_pattern, without_templates
from postcond.runs.importers.documents import at, objects

_PLACEHOLDER = re.compile(r"__(?!SSH)[A-Z_]+?__")
_ORIGIN = re.compile(r"https?://[^/\s\"'?#]+")


def is_task(document: object) -> bool:
    """Whether this JSON is one WebArena-Verified task."""
    return isinstance(at(document, "eval"), list) and at(document, "task_id") is not None


class Sites:
    """The addresses behind `__GITLAB__` and the like. Where none are given, origins are not compared."""

    def __init__(self, urls: Mapping[str, Sequence[str]]) -> None:
        self._names = {url.rstrip("/"): name for name, some in urls.items() for url in some}
        known = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        self._known = re.compile(rf"(?:{known})(?![\w.:-])")

    def neutral(self, text: str) -> str:
        """The text with each site's address taken out, so that runs on different hosts compare equal."""
        if "://" not in text and "__" not in text:
            return text
        if self._names:
            return self._known.sub(lambda found: self._names[found[0]], text)
        return _ORIGIN.sub("", _PLACEHOLDER.sub("", text.replace("__SHOPPING_ADMIN__", "/admin")))


class Reading:
    """One way to judge a task: ours, or the original grader's."""

    def __init__(self, task: Written, sites: Sites, *, is_ours: bool) -> None:
        evaluators = objects(task["eval"])
        config = next(one for one in evaluators if one.get("evaluator") == "AgentResponseEvaluator")
        self._expected = expected = config["expected"]
        self._is_ours = is_ours
        self.status = str(expected["status"]).lower()
        self._type = str(expected["task_type"]).lower()
        self._data = expected.get("retrieved_data") or None
        schema = config.get("results_schema") if self._data else {"type": "array"}
        self._values = Values(
            schema, [self._data], sites.neutral, ordered=bool(config.get("ordered")), credulous=not is_ours
        )
        self.requests = [
            Expectation(
                f"request {place}", without_templates(one) if is_ours else one, sites.neutral,
                navigates=self._type == "navigate", is_ours=is_ours,
            )
            for place, one in enumerate((one for one in evaluators if one is not config), 1)
        ]  # fmt: skip
        checks = self._checks()
        self.contract: Contract | None = from_document({"postcond": 1, "expect": checks}) if checks else None
        start = [
            SeenRequest("GET", str(url), status=200, headers={"accept": "text/html"})
            for url in task.get("start_urls", ())
        ]
        self._before = (
            replace(self.evidence(Signal(Network(start)), None), answer=Signal(""))
            if is_ours and self._type == "navigate"
            else None
        )

    def _checks(self) -> list[Written]:
        checks: list[Written] = []
        if not self._is_ours:
            # That grader looks for `retrieved_data` only if the task names it, and then misses it if it does not.
            where = {"task_type": self._type, "status": self.status, "is_complete": True}
            checks.append({"event": {"name": "response", "where": where}})
        elif self.status != "success":
            checks.append({"event": {"name": "response", "where": {"status": self.status}}})
        if self._type == "retrieve":
            checks.append({"answer": {"json": self._values.matcher(self._data)}})
        endpoints = [(one.method, one.expected["url"]) for one in self.requests]
        for one, endpoint in zip(self.requests, endpoints, strict=True):
            checks += one.checks(has_rival=endpoints.count(endpoint) > 1)
        return checks

    def evidence(self, recorded: Signal[Network], response: object) -> Evidence:
        """The run as events for `contract`: one for each request that a check is about, and one for the response."""
        network, gap = recorded.read()
        events = [event for one in self.requests for event in one.events(network.requests if network else ())]
        gap = (gap if network else "the run has no network.har") if self.requests else None
        if response is None:
            gap = gap or (
                "the run has no agent_response.json" if self.status != "success" or not self._is_ours else None
            )
            return Evidence(events=Signal(EventLog(events), gap), before=getattr(self, "_before", None))
        given = response if isinstance(response, dict) else {}
        said = {
            key: str(given.get(key) or "").strip().lower() for key in ("task_type", "performed_operation", "status")
        }
        fields = {"task_type": said["task_type"] or said["performed_operation"], "status": said["status"]}
        events.append(SeenEvent("response", fields | {"is_complete": "retrieved_data" in self._expected}))
        data = given.get("retrieved_data")
        answer = Signal(json.dumps(self._values.read(data) if data or data == 0 else None))
        if (
            not isinstance(response, dict)
            and self._is_ours
            and self._data
            and _mentions(fold(str(response)), self._data)
        ):
            answer = absent("the response is prose that holds the value, and no JSON")
        return Evidence(events=Signal(EventLog(events), gap), answer=answer, before=self._before)


def _mentions(prose: str, expected: Any) -> bool:
    if isinstance(expected, dict | list):
        return all(_mentions(prose, one) for one in (expected.values() if isinstance(expected, dict) else expected))
    return expected is None or is_pattern(expected) or has_words(prose, fold(str(expected)))
