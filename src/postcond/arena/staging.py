"""The arena as the runner sees it: tasks, and a rig that gives each run a site of its own."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from postcond.arena.server import FAULTS, VARIANTS, SiteServer, Trap
from postcond.arena.tasks import ERRANDS, errand_of
from postcond.runner import rigs
from postcond.runs.tasks import Task
from postcond.schema.errors import unknown

_TASKS_FOR_EACH_VARIANT = 15


def tasks(faults: Sequence[str] = ()) -> list[Task]:
    """Every task and its variants; with faults, once under each."""
    for fault in set(faults) - {*FAULTS, "all"}:
        raise unknown("fault", fault, [*FAULTS, "all"])
    plans: list[tuple[str, str | None]] = [(name, None) for name in ERRANDS]
    plans += [(name, variant) for variant in VARIANTS for name in _showing(variant)]
    return [
        _task(name, variant, fault)
        for fault in (FAULTS if "all" in faults else dict.fromkeys(faults) or [None])
        for name, variant in plans
    ]


def _showing(variant: str) -> list[str]:
    """Tasks that meet the control, spread evenly over the sites that have it."""
    control, _, form = variant.partition("_")
    names = [name for name, errand in ERRANDS.items() if not form or any(step[0] == control for step in errand.steps)]
    offset = VARIANTS.index(variant) % 2 / 2
    return [names[int((n + offset) * len(names) / _TASKS_FOR_EACH_VARIANT)] for n in range(_TASKS_FOR_EACH_VARIANT)]


def _task(name: str, variant: str | None, fault: str | None) -> Task:
    errand = ERRANDS[name]
    ending = f"+{fault}" if fault else ""
    labels = {"site": errand.site.key, "variant": variant, "fault": fault}
    return Task(
        name + (f"__{variant}" if variant else "") + ending,
        errand.prompt,
        # The site is in this process, so there is no late event to wait for.
        {"expect": errand.conditions(), "timeout": 0},
        start_url="${site}/",
        max_steps=40,
        timeout=600,
        labels={key: value for key, value in labels.items() if value},
        variant_of=name + ending if variant else None,
    )


def stage_of(task: Task) -> SiteServer:
    """A running site for this task, with its variant and its fault."""
    errand, fault = errand_of(task.id), task.labels.get("fault")
    return SiteServer(errand.site(), task.labels.get("variant"), Trap(fault, errand.trap) if fault else None)


@contextmanager
def rig(task: Task, _: threading.Event) -> Iterator[rigs.Stage]:
    """The runner's rig: a site of the run's own, whose events are read in this process."""
    with stage_of(task) as stage:
        yield rigs.Stage({"site": stage.url}, stage.log)
