"""Pages with the right verdict for each, as data, so that every live source is put through the same ones."""

from support.scenes import elements, frames, sight, words
from support.scenes.scene import Scene, play

SCENES: dict[str, Scene] = {**sight.SCENES, **words.SCENES, **elements.SCENES, **frames.SCENES}

__all__ = ["SCENES", "Scene", "play"]
