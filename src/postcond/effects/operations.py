"""What a request's body says about the request."""

import re

from msgspec.structs import replace

from postcond.evidence import Body, SeenRequest
from postcond.evidence.bodies import graphql_operation
from postcond.matching.vocabulary.replies import OPERATION_FIELDS
from postcond.matching.vocabulary.requests import GRAPHQL_FIELDS

_FIRST_FIELD = re.compile(r"mutation\b[^{]{0,1000}\{\s*(?:\w+\s*:\s*)?(\w+)")
_A_NAME = re.compile(r"[A-Za-z][\w./:-]{0,60}")


def with_body(request: SeenRequest, body: Body | None) -> SeenRequest:
    """The request with its body, and with what follows from that: whether it only reads, and what it asks for."""
    kind = graphql_operation(body)
    value = body.value if body else None
    calls = [call for call in (value if isinstance(value, list) else [value]) if isinstance(call, dict)]
    if kind == "mutation":
        names = ["mutation", *(name for call in calls for name in _FIRST_FIELD.findall(call["query"]))]
    else:
        named = (call.get(field) for call in calls for field in OPERATION_FIELDS)
        names = [name for name in named if isinstance(name, str) and _A_NAME.fullmatch(name)]
    only_reads = kind == "query" and all(call.keys() <= GRAPHQL_FIELDS for call in calls)
    return replace(request, body=body, only_reads=only_reads, operation=" ".join(dict.fromkeys(names)) or None)


def is_mutation(request: SeenRequest) -> bool:
    """Whether it is a GraphQL mutation. Its operation tells that even once its body is masked."""
    return (request.operation or "").partition(" ")[0] == "mutation"
