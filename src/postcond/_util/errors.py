"""The error that callers are meant to catch."""


class InputError(ValueError):
    """What the caller gave cannot be used. The message names the cause; commands exit with 2."""
