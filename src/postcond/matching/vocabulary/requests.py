"""Names of the fields and parameters of requests."""

import re

CHANGES_BETWEEN_TRIES = re.compile(
    r"token\]?$|csrf|xsrf|nonce|idempot|request[_-]?id$|timestamp|^(_|t|ts|(attempts?|retry|retries)(_?count)?)$", re.I
)
"""Two requests that differ only in such fields may be tries at one write. Any other field keeps them apart."""

NAMES_A_RECORD = re.compile(r"(?:^|[._-])(?i:ids?|pk|sku|uuid)$|[a-z](?:Ids?|ID)$")
"""Two writes that differ in such a field are about different things."""

NAMES_A_VERSION = re.compile(r"\b(rev|revision|version|etag)\b", re.I)
"""Among the words of a field's name. Such a field changes with each save of the record, although it may be an id."""

GRAPHQL_FIELDS = frozenset({"query", "variables", "operationName", "extensions", "id", "documentId", "doc_id"})
"""All that a GraphQL request holds. A query beside any other field may be data that is being stored."""

PLUMBING = re.compile(r"^_|^(next|submit|query|operationName|version|etag)$|\W{2}")
"""A framework's own fields. A learned contract leaves a match out; any other field may still be noise."""

PASSING_PARAMETER = re.compile(
    r"^(_|_?t|ts|r|rand\w*|cb|cache\w*|time(stamp)?|ref|referr?er|flash|notice|msg|saved|_ga|_gid)$", re.I
)
"""Does not say which page this is. A learned contract ignores a match, and says so; any other parameter counts."""

RENEWED_FOR_A_RETRY = re.compile(r"passw|pwd|otp|^_?(version|etag|rev|revision|lock_version)$", re.I)
"""What a refusal asks to be put right while the write stays the same: a password, or the version of a record."""
