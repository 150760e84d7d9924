"""The ways in which a run's own evidence can contradict "done", with no contract to go by.

Each needs positive evidence. Where a signal has a gap, or a page may have done something in a way that cannot be seen,
nothing is contradicted.
"""

from collections.abc import Iterator

from postcond.checks.contradictions import of_the_page, of_undoing, of_values, of_writes
from postcond.checks.contradictions.assignment import Assignment, Contradiction
from postcond.effects.timeline import Timeline
from postcond.evidence import SeenElement

__all__ = ["Assignment", "Contradiction", "contradictions"]


def contradictions(timeline: Timeline, task: Assignment, signs: list[SeenElement]) -> Iterator[Contradiction]:
    """The most telling first. `signs` are those that the page shows at the end."""
    yield from of_the_page.login_wall(timeline, task, signs)
    yield from of_writes.last_attempt_failed(timeline, task)
    yield from of_the_page.error_page(timeline)
    yield from of_the_page.refused_field(timeline, task, signs)
    yield from of_the_page.error_message(timeline, task, signs)
    yield from of_writes.wrote_although_read_only(timeline, task)
    if task.writes is False:
        return
    yield from of_values.typed_and_not_sent(timeline, task)
    yield from of_writes.nothing_accepted(timeline, task)
    yield from of_the_page.unanswered_question(timeline, task)
    yield from of_writes.unanswered(timeline)
    yield from of_undoing.by_the_page(timeline, task)
    yield from of_values.missing(timeline, task)
    yield from of_undoing.by_the_agent(timeline, task)
