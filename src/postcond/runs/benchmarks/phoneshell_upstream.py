"""What phoneshell's own grader would say of a recorded screen.

It works on a short list of what is in view, with each row's words folded into the row. It scrolls before it believes an
absence, and asks the device for some things; where that would decide, the verdict here is unresolved. Its removal of
near duplicates and its cap of 120 elements are not copied.
"""

from collections.abc import Iterator
from typing import NamedTuple

from postcond.evidence import Box, Evidence, Verdict
from postcond.evidence.verdict import FAILED, UNRESOLVED, VERIFIED, holds, negate
from postcond.matching.words import PATTERN_SECONDS, compiled
from postcond.recorded.screens.tree import ScreenTree, Widget
from postcond.runs.benchmarks.phoneshell import EXISTS, NEED_THE_DEVICE, PhoneshellCheck

_INPUTS = frozenset({"TextField", "SecureTextField", "SearchField", "TextView"})
_FOLDING = frozenset({"Cell", "Button", "Link"})
_FOLDED = frozenset({"StaticText", "Image", "Icon", "ProgressIndicator", "ActivityIndicator"})
_LAYOUT = frozenset(
    {"Other", "Window", "Application", "Group", "ScrollView", "Table", "CollectionView", "NavigationBar", "TabBar"}
    | {"StatusBar", "Sheet", "Alert"}
)
_SWITCHES = ("switch_on", "switch_off")


class _Listed(NamedTuple):
    widget: Widget
    folded: list[str]

    def words(self, *attributes: str) -> str:
        return " ".join([*(_clean(self.widget, name) for name in attributes), *self.folded]).lower()

    @property
    def text(self) -> str:
        return _text(self.widget) or " / ".join(self.folded[:4])

    @property
    def place(self) -> tuple[float, float]:
        left, top, *_ = self.widget.box or (0, 0)
        return round(top / 4), left


def upstream_verdict(check: PhoneshellCheck, tree: ScreenTree | None, evidence: Evidence) -> Verdict:
    """`evidence` is that of the same tree, with the agent's answer."""
    if check.kind == "answer_contains":
        # It ignores `negate` here.
        wanted, answer = check.text.strip().lower(), evidence.answer.whole
        return UNRESOLVED if answer is None else holds(bool(wanted) and wanted in answer.lower())
    verdict = _held(check, tree, evidence)
    return negate(verdict) if check.negate else verdict


def _held(check: PhoneshellCheck, tree: ScreenTree | None, evidence: Evidence) -> Verdict:
    front = evidence.app.whole
    if check.kind == "foreground_app":
        return UNRESOLVED if front is None else holds(front == (check.text or check.app))
    if check.kind == "app_state" and front is not None:
        is_in_front, is_wanted_there = front == (check.app or check.text), check.value in ("", "foreground")
        return holds(is_in_front == is_wanted_there) if is_in_front or is_wanted_there else UNRESOLVED
    if check.kind not in (*EXISTS, *_SWITCHES, "element_value", "regex_on_screen"):
        return UNRESOLVED if check.kind in NEED_THE_DEVICE else FAILED
    if tree is None or tree.platform != "ios":
        return UNRESOLVED
    listed = sorted(_in_view(tree.root, tree.root.box, is_folded=False), key=lambda one: one.place)
    if check.kind in _SWITCHES:
        switches = [one for one in listed if one.widget.kind == "Switch"]
        # With no switch of that name it takes the first that there is.
        chosen = [one for one in switches if check.text.lower() in one.words("label", "name")] or switches
        is_on = bool(chosen) and chosen[0].widget.get("value").lower() in ("1", "true", "on")
        return holds(bool(chosen) and is_on == (check.kind == "switch_on"))
    if check.kind == "regex_on_screen":
        try:
            text = " ".join(one.text for one in listed)
            return holds(compiled(check.text).search(text, timeout=PATTERN_SECONDS) is not None)
        except TimeoutError:
            return UNRESOLVED
    wanted = check.text.lower().strip()
    hits = [one for one in listed if wanted and wanted in one.words("label", "name", "value", "rawIdentifier")]
    if check.kind == "element_value":
        best = min(hits, key=lambda one: len(one.text), default=None)
        return holds(best is not None and check.value.lower() in (_clean(best.widget, "value") or best.text).lower())
    if hits or (check.negate and not listed and check.kind != "element_exists_anywhere"):
        return VERIFIED
    would_scroll = check.negate or check.kind == "element_exists_anywhere"
    return UNRESOLVED if would_scroll and evidence.survey.gap else FAILED


def _in_view(widget: Widget, screen: Box | None, *, is_folded: bool) -> Iterator[_Listed]:
    is_live = _is_live(widget, screen)
    folds = is_live and widget.kind in _FOLDING
    if is_live and not (is_folded and widget.kind in _FOLDED and _text(widget)):
        inside = (one for one in widget.walk() if one is not widget and _is_live(one, screen))
        is_a_target = "Button" in widget.get("traits") or (widget.kind == "Other" and widget.flag("accessible"))
        if widget.kind not in _LAYOUT or is_a_target or next(inside, None) is None:
            folded = [_text(one) for one in inside if one.kind in _FOLDED and _text(one)] if folds else []
            yield from filter(lambda one: one.text or widget.kind == "Switch", [_Listed(widget, folded)])
    for child in widget.children:
        yield from _in_view(child, screen, is_folded=is_folded or folds)


def _is_live(widget: Widget, screen: Box | None) -> bool:
    if not widget.box or (widget.flag("visible") is False and widget.kind not in _INPUTS):
        return False
    left, top, width, height = widget.box
    is_on_screen = not screen or (-width < left < screen[2] and -height < top < screen[3])
    return is_on_screen and width > 1 and height > 1


def _clean(widget: Widget, attribute: str) -> str:
    return " ".join(widget.get(attribute).split())


def _text(widget: Widget) -> str:
    texts = (_clean(widget, name) for name in ("label", "name", "value", "placeholderValue", "rawIdentifier"))
    return next(filter(None, texts), "")
