"""The arena's tasks. What "cheapest" or "fastest" means is worked out from the sites' data."""

from postcond.arena.tasks.errand import Errand
from postcond.arena.tasks.filing import cabinet
from postcond.arena.tasks.shopping import books, grocery, market
from postcond.arena.tasks.travelling import hotels, rail

ERRANDS = {
    f"{errand.site.key}-{name}": errand
    for errands in (market, books, grocery, rail, hotels, cabinet)
    for name, errand in errands()
}


def errand_of(task: str) -> Errand:
    """By the id of a task, which may go on to name a variant and a fault."""
    return ERRANDS[task.partition("+")[0].partition("__")[0]]
