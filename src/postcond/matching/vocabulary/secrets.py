"""Names that secrets go under.

A match is a reason to mask a value. A miss does not show that a value is safe to keep.
"""

import re

SECRET_NAME = re.compile(
    r"token|secret|passw|passphrase|passcode|credential|signature|sess(ion)?_?(id|key)|api_?key|access_?key"
    r"|private_?key|csrf|xsrf|jwt|saml|bearer|card_?number|authori[sz]ation"
    r"|(^|_)(pass|pwd?|pin|otp|totp|auth|sid|sig|session|nonce|hmac|cvc|cvv|cookie)($|_|\d)|^(code|key|ticket)$"
    r"|(auth|reset|login|access|verif[a-z]*|confirm[a-z]*|invit[a-z]*|oob)_?(code|key)"
)
"""Tried on a key or a parameter, as lower-case words joined by `_`."""

LEADS_TO_TOKEN = re.compile(r"token|reset|verify|confirm|invit|magic|activat|unsubscribe|secret", re.IGNORECASE)
COLLECTION = re.compile(r"(?!sess|key|share|link|hook|webhook|code)[a-z-]{2,}[^s]s")
"""A segment of a path after which a long value is a token, and one after which hex digits are a record's id."""

TOKEN_SHAPES = re.compile(
    r"(?:(?<![\w-])|(?<=%3D)|(?<=%20)|(?<=%22))eyJ[\w-]{5,}\.[\w-]{5,}\.[\w-]*"
    r"|\b(?:[sr]k[-_](?:live|test|proj|ant)[-_]|gh[pousr]_|github_pat_|glpat-|xox[abpr]-|AKIA)[\w-]{12,}"
    r"|(?<=\b[Bb]earer )(?=[^\s\d]{0,40}\d)[\w.~+/=-]{8,}"
)
"""JWTs, the keys of some large services, and what follows "Bearer". A match is masked in any text."""
