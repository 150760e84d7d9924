"""Pages with the right verdict for each, as data, so that every live source is put through the same ones."""

from support.scenes import elements, frames, messages, sight, unread, values, words
from support.scenes.scene import Scene, play

SCENES: dict[str, Scene] = {
    name: scene
    for kind in (sight, words, values, elements, frames, unread, messages)
    for name, scene in kind.SCENES.items()
}

# A survey does not know where a phrase will be cut, which element a frame lies in, or how many nodes match a selector.
for name in (
    "covered: cut off by an ellipsis",
    "covered: half beneath a panel",
    "frame, own site: within an element around the frame",
    "frame, other site: within an element around the frame",
    "a selector in a shadow root",
):
    SCENES[name] = SCENES[name]._replace(surveyed=False)

__all__ = ["SCENES", "Scene", "play"]
