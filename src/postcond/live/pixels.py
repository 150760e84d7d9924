"""Measuring a screenshot.

The whole viewport is captured and cropped here. A clipped capture makes the browser emulate another screen for a
moment, which a page can notice.
"""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from postcond._util.files import write_atomically
from postcond._util.text import quote
from postcond.checks.base.needs import Picture
from postcond.evidence import Box, Evidence, Passage, Pixels, Signal, absent

if TYPE_CHECKING:
    from PIL.Image import Image

CHANNEL_TOLERANCE = 24
"""A smaller difference in a channel is anti-aliasing, not change."""

_INK_SHARE = 0.01

Colour = Sequence[float]
Area = tuple[int, int, int, int]


def measure(picture: Picture, evidence: Evidence, png: bytes, width: float, folder: Path, save: bool) -> Signal[Pixels]:
    try:
        from PIL import Image
    except ImportError:
        return absent("pixel checks need Pillow: install postcond[pixels]")
    screen = Image.open(io.BytesIO(png)).convert("RGB")
    scale = screen.width / width
    subject = picture.subject
    area, colour = (0, 0, screen.width, screen.height), None
    if subject is not None:
        shown = [(one, _scaled(one.box, scale)) for one in subject(evidence) if one.box]
        in_view = [
            (one, box)
            for one, box in shown
            if min(box[:2]) >= -1 and box[2] <= screen.width + 1 and box[3] <= screen.height + 1
        ]
        if not in_view:
            return absent("it is not wholly in the viewport, and a check never scrolls")
        match, area = in_view[0]
        area = (max(area[0], 0), max(area[1], 0), min(area[2], screen.width), min(area[3], screen.height))
        colour = match.colour if isinstance(match, Passage) else None
    if picture.baseline is None:
        return _legibility(screen.crop(area), colour)
    masks = [_scaled(one.box, scale) for mask in picture.masks for one in mask(evidence) if one.box]
    moved = [(a - area[0], b - area[1], c - area[0], d - area[1]) for a, b, c, d in masks]
    return _likeness(screen.crop(area), folder / picture.baseline, moved, save)


def _scaled(box: Box, scale: float) -> Area:
    left, top, width, height = box
    return round(left * scale), round(top * scale), round((left + width) * scale), round((top + height) * scale)


def _legibility(picture: "Image", css_colour: str | None) -> Signal[Pixels]:
    pixels = picture.width * picture.height
    colours: list[tuple[int, Colour]] = picture.getcolors(pixels) or []  # type: ignore[assignment]
    paper = max(colours)[1]
    note = None
    # Over a picture there is contrast wherever one looks, so only pixels of the text's own colour count.
    if found := re.fullmatch(r"rgb\((\d+), (\d+), (\d+)\)", css_colour or ""):
        ink = [int(channel) for channel in found.groups()]
        colours = [(count, colour) for count, colour in colours if _is_blend(colour, paper, ink)]
        note = f"the text's colour is {css_colour}, on rgb{paper}"
    # A large element may hold little ink, so a line of text's worth is enough.
    needed = min(_INK_SHARE * pixels, 20)
    for contrast, count in sorted(((_contrast(colour, paper), count) for count, colour in colours), reverse=True):
        needed -= count
        if needed <= 0:
            return Signal(Pixels(contrast=round(contrast, 2), note=note))
    return Signal(Pixels(contrast=1.0, note=note))


def _is_blend(colour: Colour, paper: Colour, ink: Colour) -> bool:
    # Channel by channel: subpixel anti-aliasing blends each by a different amount.
    return all(
        min(one, other) - CHANNEL_TOLERANCE <= value <= max(one, other) + CHANNEL_TOLERANCE
        for value, one, other in zip(colour, paper, ink, strict=True)
    )


def _contrast(one: Colour, other: Colour) -> float:
    darker, lighter = sorted(map(_luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: Colour) -> float:
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in (value / 255 for value in colour)]
    return float(0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2])


def _likeness(picture: "Image", path: Path, masks: Sequence[Area], save: bool) -> Signal[Pixels]:
    from PIL import Image, ImageChops

    try:
        if save:
            content = io.BytesIO()
            picture.save(content, "PNG")
            write_atomically(path, content.getvalue())
            return absent(f"the baseline {quote(path.name)} was saved from this very page; review it, then check")
        with Image.open(path) as file:
            baseline = file.convert("RGB")
    except FileNotFoundError:
        return absent(f"there is no baseline {quote(str(path))}; --save-baselines writes one")
    except (OSError, Image.DecompressionBombError) as error:
        return absent(f"the baseline {quote(str(path))} cannot be used: {error}")
    if baseline.size != picture.size:
        sizes = ["{}×{}".format(*image.size) for image in (picture, baseline)]
        return Signal(Pixels(differing=1.0, note=f"it is {sizes[0]} pixels, and the baseline is {sizes[1]}"))
    red, green, blue = ImageChops.difference(picture, baseline).split()
    changed = ImageChops.lighter(ImageChops.lighter(red, green), blue).point(lambda value: value > CHANNEL_TOLERANCE)
    for mask in masks:
        changed.paste(2, mask)
    same, different = changed.histogram()[:2]
    if not same + different:
        return absent("the masks leave nothing to compare")
    return Signal(Pixels(differing=different / (same + different)))
