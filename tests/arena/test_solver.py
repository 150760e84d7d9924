import pytest

from postcond.arena import agents, staging

# One task in twenty is played on every run, and the others with the long tests.
TASKS = [
    pytest.param(task, id=task.id, marks=pytest.mark.long if place % 20 else ())
    for place, task in enumerate(staging.tasks())
]


@pytest.mark.parametrize("task", TASKS)
def test_no_task_or_variant_is_unwinnable(play, task):
    play(agents.solver, task)[1].require()


@pytest.mark.long
def test_the_sites_write_at_least_19_types_of_event(play):
    for task in staging.tasks():
        # After the tests above, they have all been seen already.
        if len(play.events) < 19:
            play(agents.solver, task)
    assert len(play.events) >= 19
