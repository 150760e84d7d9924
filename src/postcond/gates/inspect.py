"""A scorer for Inspect. An unresolved sample is left unscored, which Inspect keeps apart from incorrect."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from inspect_ai.scorer import CORRECT, INCORRECT, Score, accuracy, scorer, stderr

from postcond._util.errors import InputError
from postcond.contract import load
from postcond.contract.no_contract import stand_in
from postcond.evidence.verdict import UNRESOLVED
from postcond.gates.reason import reason_for
from postcond.live import watching
from postcond.live.options import Options
from postcond.offline.checking import check_recording
from postcond.reader.asking import ReaderLike, as_reader
from postcond.receipt import Receipt

__all__ = ["contract_scorer"]

_FILES = ("har", "trace", "events", "receipt", "run")


@scorer(metrics=[accuracy(), stderr()], name="postcond")  # type: ignore[untyped-decorator]
def contract_scorer(
    contract: Any = None, cdp: str | None = None, timeout: float | None = None, reader: ReaderLike | None = None
) -> Callable[..., Any]:
    """Score each sample by a contract, on a browser or on recordings. The output is the answer.

    A sample's metadata or store may give `contract`, `params`, and either `cdp` and `tab`, or any of `har`, `trace`,
    `events` and `receipt`. With no contract it may give `writes` and `values`: a sample whose run contradicts "done" is
    then incorrect, and any other is unscored. `reader` is a model for answers in prose: see `postcond.Reader`.
    """
    if isinstance(reader, str) and re.search(r"://.*[@?]", reader):
        raise InputError("Inspect logs a scorer's arguments, and this URL may hold a key; give a postcond.Reader")
    reader = as_reader(reader)

    async def judged(state: Any) -> Receipt:
        given = {"contract": contract, "cdp": cdp, **state.metadata, **dict(state.store.items())}
        if given["contract"] is None:
            loaded = stand_in(state.input_text, given.get("writes"), given.get("values"))
        else:
            loaded = load(given["contract"], given.get("params"))
        answer, prompt = state.output.completion or None, None
        with suppress(ValueError):  # a sample need not have a user's message
            prompt = state.input_text
        if given["cdp"] is None:
            files = {name: given[name] for name in _FILES if name in given}
            return await asyncio.to_thread(
                check_recording, loaded, answer=answer, prompt=prompt, reader=reader, **files
            )
        options = Options(tab=given.get("tab"), events=given.get("events"), timeout=timeout, answer=answer)
        return await watching.check_async(given["cdp"], loaded, **options | Options(prompt=prompt, reader=reader))

    async def score(state: Any, target: Any) -> Any:
        try:
            receipt = await judged(state)
        except Exception as error:  # noqa: BLE001 - a grader's crash is not the agent's failure
            return Score.unscored(explanation=f"Not checked: {error}", metadata={"verdict": UNRESOLVED.value})
        # The explanation may go back to the model, so it is the gate's, which gives no answer away.
        metadata = {"verdict": receipt.verdict.value, "receipt": str(receipt)}
        details = {"answer": state.output.completion, "explanation": reason_for(receipt), "metadata": metadata}
        if receipt.verdict is UNRESOLVED:
            return Score.unscored(**details)
        return Score(value=CORRECT if receipt else INCORRECT, **details)

    return score
