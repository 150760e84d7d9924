"""The error that callers are meant to catch, and the one that their agents may raise."""

NO_CAUSE = "no cause was given"


class InputError(ValueError):
    """What the caller gave cannot be used. The message names the cause; commands exit with 2."""


class ModelFaultError(Exception):
    """An agent raises this when its model's service fails. The run is then unresolved, and resuming runs it again."""


def model_fault_in(error: BaseException | None) -> str | None:
    """What a `ModelFaultError` says, also from within the group that a task group wraps it in. None for any other."""
    if isinstance(error, BaseExceptionGroup):
        return next(filter(None, map(model_fault_in, error.exceptions)), None)
    if not isinstance(error, ModelFaultError):
        return None
    return str(error) or (repr(error.__cause__) if error.__cause__ else NO_CAUSE)
