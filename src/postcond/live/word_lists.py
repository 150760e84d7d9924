"""The word lists that the probe is given when it is put into a page. It has none of its own."""

from postcond.matching.roles import ROLES
from postcond.matching.vocabulary import markup, messages, scripts, secret_fields


def word_lists() -> dict[str, tuple[str, ...]]:
    """Each list under the name that it has in Python, which is how the probe's code refers to it."""
    modules = (markup, messages, secret_fields)
    lists = {name: value for module in modules for name, value in vars(module).items() if name.isupper()}
    return {**lists, "ROLES": ROLES, "LOOKALIKES": scripts.LOOKALIKES}
