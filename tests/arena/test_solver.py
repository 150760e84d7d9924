import pytest

from postcond.arena import agents, staging


@pytest.mark.parametrize("task", staging.tasks(), ids=lambda task: task.id)
def test_no_task_or_variant_is_unwinnable(play, task):
    play(agents.solver, task)[1].require()
