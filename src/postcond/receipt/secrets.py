"""Recognising secrets: by the name that they go under, by their shape, or by having been seen in a secret place."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from urllib.parse import quote_plus, unquote, unquote_plus

from postcond._util.text import MASKED
from postcond.matching.vocabulary.secrets import COLLECTION, LEADS_TO_TOKEN, SECRET_NAME

SHORTEST_SCRUBBED = 6
"""Scrubbing a shorter secret from all text would give it away: /‹masked›/login says that it was "admin"."""

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_HEX_ID = re.compile(r"[0-9a-f]{24,40}")
_JWT = re.compile(r"eyJ[\w-]{5,}\.[\w-]{5,}\.[\w-]*")
_ORIGIN = re.compile(r"\b([a-z][a-z0-9+.-]{0,20}://)([^/\s?#]*@)?([^/\s?#'\"]*)", re.IGNORECASE)
_PAIR = re.compile(r"(?<=[?&#;])([^=&#?;/\s]{1,80})=([^&#\s'\"]+)")
_PATH = re.compile(r"(?:/[^/?#\s'\";]*)+")


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    return bool(SECRET_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name).lower()))


def _looks_random(text: str, shortest: int) -> bool:
    """It has a long unbroken run of letters and digits in which the two kinds, or the two cases, keep changing."""
    runs = re.findall(rf"[A-Za-z0-9]{{{shortest},}}", text)
    if len(text) >= 2 * shortest and re.fullmatch(r"[\w+/=-]+", text) and not text.islower():
        runs.append(re.sub(r"[\W_]", "", text))
    changes = r"\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z])"
    return any(len(re.findall(changes, run)) >= max(3, len(run) // 5) for run in runs)


class Secrets:
    def __init__(self, values: Iterable[str] = (), names: Collection[str] = (), public: str = "") -> None:
        """`public` is text whose random-looking words are ids that the user wrote, not tokens."""
        self._names = names
        self._public = public
        self._known: set[str] = set()
        self._scrubber: re.Pattern[str] | None = None
        for value in values:
            self.learn(value)

    def is_name(self, name: str) -> bool:
        return name in self._names or is_secret_name(name)

    def learn(self, value: str) -> None:
        if len(value) >= SHORTEST_SCRUBBED and value not in self._known and MASKED not in value:
            self._known |= {
                value,
                quote_plus(value, errors="replace"),
                quote_plus(value, errors="replace").replace("+", "%20"),
            }
            self._scrubber = None

    def mask(self, text: str) -> str:
        """The text without the tokens of any URL in it, and without any secret that is known."""
        if "/" in text or "=" in text:
            text = _ORIGIN.sub(lambda found: found[1] + found[3], text)
            text = _PATH.sub(lambda found: self._mask_path(found[0]), _PAIR.sub(self._mask_pair, text))
        if "eyJ" in text:
            text = _JWT.sub(MASKED, text)
        if not self._known:
            return text
        if self._scrubber is None:
            known = "|".join(map(re.escape, sorted(self._known, key=len, reverse=True)))
            # An origin is matched first and kept: masking part of a host would leave no URL at all.
            self._scrubber = re.compile(rf"(\bhttps?://[^/\s?#]*)|{known}")
        return self._scrubber.sub(lambda found: found[1] or MASKED, text)

    def _mask_pair(self, found: re.Match[str]) -> str:
        name, value = unquote_plus(found[1]), unquote_plus(found[2])
        if self.is_name(name) or (_looks_random(value, 16) and "/" not in value[:9] and value not in self._public):
            if not value.isalpha() or name in self._names:
                self.learn(value)
            return f"{found[1]}={MASKED}"
        # A login page carries the page to return to, tokens and all.
        holds_url = ("/" in value or "?" in value) and self.mask(value) != value
        return f"{found[1]}={MASKED}" if holds_url else found[0]

    def _mask_path(self, path: str) -> str:
        segments = path.split("/")
        for index, segment in enumerate(segments):
            if len(segment) < 12 or (index == 2 and not segments[1]):
                continue
            text = unquote(segment)
            announced = any(LEADS_TO_TOKEN.search(earlier) for earlier in segments[max(0, index - 2) : index])
            is_id = _UUID.fullmatch(text) or (_HEX_ID.fullmatch(text) and COLLECTION.fullmatch(segments[index - 1]))
            if (announced and any(map(str.isdigit, text))) or (
                _looks_random(text, 24) and not is_id and "." not in text and text not in self._public
            ):
                self.learn(text)
                segments[index] = MASKED
        return "/".join(segments)
