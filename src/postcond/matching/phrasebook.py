"""Finding the longest known phrase at a place in a text, with no regular expression to compile."""

from collections.abc import Container

_LONGEST_PHRASE = 32


def _is_inside_a_word(text: str, place: int) -> bool:
    # From U+2E80 on lie the scripts of China, Japan and Korea, where a word may end anywhere.
    return 0 < place < len(text) and all(char.isalpha() and char < "\u2e80" for char in text[place - 1 : place + 1])


def phrase_from(text: str, start: int, known: Container[str]) -> str:
    """The longest phrase that starts here, as the text has it. `known` is in lower case. Empty if there is none."""
    for end in range(min(len(text), start + _LONGEST_PHRASE), start, -1):
        if not _is_inside_a_word(text, end) and text[start:end].lower() in known:
            return text[start:end]
    return ""


def phrase_up_to(text: str, end: int, known: Container[str]) -> str:
    """Likewise, the longest that ends here."""
    for start in range(max(0, end - _LONGEST_PHRASE), end):
        if not _is_inside_a_word(text, start) and text[start:end].lower() in known:
            return text[start:end]
    return ""
