"""Styles of street that the drain detector was not trained on. Each recolours a simulated scene."""

import cv2
import numpy as np


def _grey(scene):
    return (scene.pixels @ [0.3, 0.59, 0.11])[..., None]


def _blotches(scene, rng, size):
    return cv2.GaussianBlur(rng.normal(size=scene.pixels.shape[:2]), (0, 0), size)[..., None]


def _over(scene, colour, share):
    return scene.pixels * (1 - share) + share * np.asarray(colour)


def _on(scene, cue):
    return np.nan_to_num(scene.maps[cue])[..., None]


def chalk(scene, rng):
    """Silt of white chalk."""
    return _over(scene, _grey(scene) / 2 + [125, 125, 120], _on(scene, "mud"))


def blossom(scene, rng):
    """Pink petals in place of leaves."""
    return _over(scene, _grey(scene) * [0.7, 0.6, 0.7] + [150, 100, 125], _on(scene, "leaves"))


def rust(scene, rng):
    """Grates of orange rust."""
    shade = _grey(scene) / 2 + 60 + 150 * _blotches(scene, rng, 2)
    return _over(scene, shade * [1.5, 0.85, 0.35], _on(scene, "grate"))


def haze(scene, rng):
    """A pale, flat picture."""
    return _over(scene, [190, 200, 215], 0.55)


def sodium(scene, rng):
    """Orange street lamps."""
    return _over(scene, _grey(scene), 0.75) * [1.25, 0.8, 0.25]


# Each style, and the kinds of scene that it is drawn with: None for all of them.
STYLES = {
    "chalk": (chalk, {"silt": 3, "clear": 1}),
    "blossom": (blossom, {"leaves": 3, "clear": 1}),
    "rust": (rust, None),
    "haze": (haze, None),
    "sodium": (sodium, None),
}
