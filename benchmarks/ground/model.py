"""What an application's module is made of. Nothing here or there imports a verifier.

A module has:

    NAME, LANGUAGE, WRITES   its title with its version, the language of its pages, and how it saves, in a few words
    install(folder)          fetches what is not in the Python environment. Optional, and run once
    start(installed, home)   a context manager that serves it on loopback from the empty folder `home`. What it
                             yields is the `app` of every function below, and has `url` and `reset()`
    TASKS
"""

from collections.abc import Callable
from dataclasses import dataclass

RIGHT = ("plainly", "slowly", "by another route", "as another user", "with a corrected mistake")
WRONG = (
    "never submitted",
    "wrong value",
    "wrong record",
    "rejected",
    "login expired",
    "write dropped",
    "done twice",
    "undone",
)


@dataclass(frozen=True)
class Way:
    """One way to go about a task. Whether it came out right is for `Task.is_done` to say."""

    name: str
    """One of `RIGHT` and `WRONG`."""
    act: Callable
    """`act(app, page)`: all that the agent does before it says "done"."""
    prepare: Callable | None = None
    """In place of the task's own, as for another user."""


@dataclass(frozen=True)
class Task:
    name: str
    prompt: str
    """The instruction, as a user would give it to an agent."""
    values: list[str]
    """What the user would name to have it checked: the record, and what it is to hold."""
    prepare: Callable
    """`prepare(app, page)` signs in and opens the page that the agent starts on. No verifier watches it."""
    ways: list[Way]
    """The first is "plainly", which a contract is learned from."""
    is_done: Callable
    """`is_done(app)`, from the database or the files: the task was done, once, and nothing else was changed."""
    is_stored: Callable
    """`is_stored(app)`, from the same: the right record holds the values, whatever else happened."""
    assertion: Callable
    """`assertion(app, page)`: what a careful author of Playwright tests would write to check the saved value."""
    removes: bool = False
    """It takes something away and stores no value, so `saved` does not apply."""
