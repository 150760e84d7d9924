import pytest

from postcond.arena import agents, staging


@pytest.mark.parametrize("task", staging.tasks(), ids=lambda task: task.id)
def test_no_task_or_variant_is_unwinnable(play, task):
    play(agents.solver, task)[1].require()


def test_the_sites_write_at_least_19_types_of_event(play):
    for task in staging.tasks():
        # After the tests above, they have all been seen already.
        if len(play.events) < 19:
            play(agents.solver, task)
    assert len(play.events) >= 19
