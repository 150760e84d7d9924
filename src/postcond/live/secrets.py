"""The values of the secret fields of one step, from all its documents. They are kept only to be masked."""

from collections.abc import Sequence

from postcond.live.backends.events import BrowserEvent, SecretsTyped

MOST_REPORTS = 1_000

Field = tuple[str, str]


class SecretFields:
    """Collects `Evidence.passwords`, from what pages report and from what looks find."""

    def __init__(self) -> None:
        # Kept apart, so that a long run's hidden CSRF tokens do not push out the password that it began with.
        self._typed: dict[object, Sequence[Field]] = {}
        self._found: dict[object, Sequence[Field]] = {}

    def note(self, event: BrowserEvent) -> None:
        """A document's report replaces its earlier one, in which a password may have been only half typed."""
        if isinstance(event, SecretsTyped):
            _keep(self._typed, event.document, event.fields)

    def with_those_of_a_look(self, fields: Sequence[Field]) -> list[Field]:
        """Remember these too, and give all that are known."""
        _keep(self._found, tuple(fields), fields)
        return [field for report in (*self._typed.values(), *self._found.values()) for field in report]


def _keep(reports: dict[object, Sequence[Field]], key: object, fields: Sequence[Field]) -> None:
    reports[key] = fields
    if len(reports) > MOST_REPORTS:
        del reports[next(iter(reports))]
