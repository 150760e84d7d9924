"""Whether an action may be done again. `safe` means that nothing at all could have been a write."""

from typing import Literal

from postcond.checks.base import Scope
from postcond.effects.fates import Fate
from postcond.evidence import SeenRequest


def is_safe_to_repeat(scope: Scope) -> tuple[Literal["safe", "unsafe", "unknown"], str]:
    """The answer, and the reason for it."""
    (network, gap), timing, writes = scope.evidence.all_messages.read(), scope.evidence.timing, scope.writes
    sent = {write: owner for write, owner in writes.counted.items() if write.fate is not Fate.NEVER_SENT}
    if own := [write for write, owner in sent.items() if owner != "other"]:
        return "unsafe", f"a write went out: {own[0]}"
    if network is None or (timing is not None and not timing.watched):
        return "unknown", "nobody was watching when the action ran"
    if why := gap or network.third_party_gap or network.sockets_gap:
        return "unknown", why
    if sent:
        return "unknown", f"a write went to another site: {next(iter(sent))}"
    for write, excuse in writes.excused.items():
        # These are good enough not to spoil a verdict, but a page may save by a beacon, or with its next heartbeat.
        varies = isinstance(write.sent, SeenRequest) and write.sent.varies
        if (excuse == "a beacon" or (excuse == "a heartbeat" and varies)) and write.fate is not Fate.NEVER_SENT:
            return "unknown", f"{excuse} went out, which may have been a write: {write}"
    if any(tab.new for tab in scope.evidence.tabs.so_far or ()):
        return "unknown", "a tab was opened meanwhile, which may not have been watched"
    if timing is None:
        return "unknown", "a recording may lack what a page sent as it was left, and what its workers and sockets sent"
    return "safe", "no write went out"
