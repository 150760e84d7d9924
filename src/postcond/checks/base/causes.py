"""The cause that a status or the fate of a write suggests."""

from postcond.effects.fates import Fate, Write
from postcond.evidence.finding import Cause


def cause_of_status(status: int | None) -> Cause | None:
    """What an HTTP status suggests, if it is an error."""
    if status is None or status < 400:
        return None
    named = {401: Cause.LOGIN_NEEDED, 403: Cause.DENIED, 404: Cause.NOT_FOUND, 410: Cause.NOT_FOUND}
    named |= dict.fromkeys((400, 409, 422), Cause.VALIDATION_ERROR) | {429: Cause.SERVER_ERROR}
    return named.get(status, Cause.SERVER_ERROR if status >= 500 else Cause.OTHER)


def cause_of_write(write: Write) -> Cause | None:
    """What the end of a write suggests, if it went wrong."""
    if not write.ending.is_alarming:
        return None
    objections = [hop.objection.kind for hop in write.hops if hop.objection]
    if write.ending.login_page or "login" in objections:
        return Cause.LOGIN_NEEDED
    return cause_of_status(write.status) or (
        Cause.VALIDATION_ERROR if write.fate is Fate.REFUSED else Cause.SERVER_ERROR
    )
