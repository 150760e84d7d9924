"""How servers say no in the body of a reply. Names are in lower case, without `_` or `-`.

A match may show that a write was refused. With none, the status stands.
"""

import re

SUCCESS_FLAGS = frozenset(
    {"success", "succeeded", "successful", "issuccess", "issuccessful", "ok", "isok", "saved", "valid", "isvalid"}
)
"""Fields that are true when all went well."""

ERROR_FIELDS = frozenset(
    {"error", "errors", "err", "usererrors", "validationerrors", "fielderrors", "formerrors", "nonfielderrors"}
    | {"errormessage", "errormessages", "errormsg", "errordescription", "exception", "fault", "iserror", "haserror"}
    | {"haserrors", "errorcode", "errcode", "errno"}
)
"""Fields that are empty, false or 0 when all went well."""

NO_ERROR = frozenset({"", "0", "false", "none", "null", "ok", "success", "noerror"})
"""What such a field may hold, as text, when there is no error."""

OUTCOME_FIELDS = frozenset({"status", "statuscode", "code", "result", "outcome", "type", "event", "stat"})
BAD_OUTCOMES = frozenset(
    {"error", "err", "fail", "failed", "failure", "ko", "nok", "rejected", "refused", "denied", "declined"}
    | {"invalid", "unauthorized", "unauthenticated", "forbidden", "exception", "nack"}
)
"""Fields that name how it went, and their values when it went badly."""

MESSAGE_FIELDS = ("message", "msg", "detail", "reason", "description")
"""Fields that explain. They are only quoted."""

ERROR_DETAILS = frozenset({"field", "fields", "path", "details"})
"""Fields that say where the error is. Beside one, an error is still no record."""

RECORD_IDS = frozenset({"id", "uuid", "pk"})
"""An object with one of these is a stored record, which may well be about an error."""

WRAPPERS = frozenset({"data", "result", "json", "d", "response", "payload"})
"""Fields in which a framework wraps the application's own reply."""

BAD_TEXT = re.compile(
    r"\A\s*(?:(?:false|fail(?:ed|ure)?|error|ko|nok|denied)\W*\Z|(?:error|err|failed)\s*[:\n])"
    r"|<(?:\w+:)?fault[\s>]|grpc-status: ?[1-9]",
    re.IGNORECASE,
)
"""A reply that is not JSON: a bare word, a line that opens with one, a SOAP fault or a gRPC status."""

ERROR_BOX = re.compile(
    r"(?:^|\s)(?!no-|has-no|ng-)(?:[\w-]*[-_])?(?:errors?|error(?:list|note|message|box)|error[-_](?:message|text|summary|explanation)"
    r"|alert-danger)(?:\s|$)",
    re.IGNORECASE,
)
INVALID_CONTROL = re.compile(r"(?:^|\s)(?!ng-)(?:[\w-]*[-_])?(?:invalid|error)(?:\s|$)", re.IGNORECASE)
SUCCESS_BOX = re.compile(r"(?:^|[\s_-])success(?:[\s_-]|$)", re.IGNORECASE)
HIDDEN_BOX = re.compile(r"(?:^|\s)(?:d-none|hidden|hide|invisible|is-hidden|sr-only)(?:\s|$)")
"""Classes in the HTML of a form that is shown again. No style sheet is at hand there, so these only suggest."""

SHOWN_BY_SCRIPT = frozenset({"hidden", "v-if", "v-show", "x-show", "ng-if", "ng-show", "data-bind", "x-cloak"})
"""Attributes of an element that is hidden until a script shows it. What is inside is not held against a write."""

RETURN_PARAMETER = re.compile(r"^(next|return\w*|redirect\w*|continue|goto|back\w*|came_from|destination)$", re.I)
"""Tells a login page where to go on to. It counts only beside another sign of a login."""

ONWARD_ADDRESS = re.compile(r"(?:[\w-]+-)?(?:location|redirect(?:[_-]?(?:ur[il]|to))?)", re.IGNORECASE)
"""A header or field that says where to go next."""

LOGGING_OUT = re.compile(r"(?:log|sign)[_-]?(?:out|off)|abmelden", re.IGNORECASE)
SIGNING_UP = re.compile(
    r"sign[_-]?up|regist(?:er|ration|rieren)|(?:\w+[_-])?password(?:[_-]\w+)?|auth(?:orize)?", re.IGNORECASE
)
"""The whole last part of the path of a write that is meant to lead to a login page."""

OPERATION_FIELDS = ("operationName", "method", "_method", "action", "op", "operation", "cmd", "command", "intent")
"""Fields of a request that say what it asks for. Two writes that differ in one are not tries at the same thing."""

NOT_SENT = re.compile(
    r"NAME_NOT_RESOLVED|NAME_RESOLUTION|CONNECTION_REFUSED|INTERNET_DISCONNECTED|ADDRESS_(?:UNREACHABLE|INVALID)"
    r"|BLOCKED_BY_(?:CLIENT|ADMINISTRATOR|CSP)|UNSAFE_PORT|ERR_CERT_|UNKNOWN_HOST|PORT_ACCESS_NOT_ALLOWED"
    r"|^(?:csp|mixed-content)$"
)
"""Browsers' errors from before a connection was made. After any other, the server may have received the request."""

BLOCKED = re.compile(r"BLOCKED_BY_(?:CLIENT|ADMINISTRATOR|CSP)|^csp$")
"""Those of them in which the browser chose not to send it."""
