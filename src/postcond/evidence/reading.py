"""What an agent said last, and what a model read in it."""

from typing import Literal, NamedTuple

from postcond._util.data import Data


class MessageReading(Data):
    """What a reader took a final message to say. Its quotes stand in the message, and it is no verdict."""

    reader: str
    """Its source: a model with its endpoint, or a function's name."""
    claim: Literal["success", "failure", "neither"] | None = None
    claim_quote: str | None = None
    answer: str | None = None
    """The value that the message gives, in the message's own spelling."""
    answer_quote: str | None = None
    fault: str | None = None
    """Why nothing was read."""


class Said(NamedTuple):
    """An agent's answer, with what helps to understand it."""

    text: str
    prompt: str | None = None
    reading: MessageReading | None = None
