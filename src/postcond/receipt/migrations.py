"""Evidence from receipts of earlier formats, made fit for today's judge. The stored receipt is never changed."""

from msgspec.structs import replace

from postcond.evidence import Network


def with_fates(network: Network) -> Network:
    """Format 1 did not link a redirect to its next hop, and did not note a retry before masking its body.

    The next hop is taken to be the next request of the same type. A failure is taken to have been retried if a later
    request to its URL succeeded with a body that is the same as far as it was kept, which was that format's own rule.
    """
    requests = list(network.requests)
    waiting: dict[str, int] = {}
    for place, request in enumerate(requests):
        chain = waiting.pop(request.type, place)
        if chain != place or request.writes:
            requests[place] = replace(request, chain=chain)
            waiting |= {request.type: chain} if request.is_redirect else {}
    succeeded: dict[tuple[str, str], list[object]] = {}
    for place, request in reversed(list(enumerate(requests))):
        later = succeeded.setdefault((request.method, request.url), [])
        if request.has_succeeded:
            later.append(request.body)
        elif request.writes and later and (request.body in later or 400 <= (request.status or 0) < 500):
            requests[place] = replace(request, retried=True)
    return replace(network, requests=requests)
