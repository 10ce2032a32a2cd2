"""Pictures to teach from: grey ground, with a green disc of moss or an orange square of rust."""

import numpy as np
from PIL import Image, ImageDraw

SIZE = 240, 180


def roof(path, seed, *, moss=None, rust=None):
    """A patch's place is its centre, in shares of the picture. It is a third of the height wide."""
    rng = np.random.default_rng(seed)
    image = Image.new("RGB", SIZE, (int(rng.integers(110, 150)),) * 3)
    pen = ImageDraw.Draw(image)
    if moss:
        pen.circle(tuple(np.multiply(moss, SIZE)), 34, fill=(60, 130, 40))
    if rust:
        pen.regular_polygon((*np.multiply(rust, SIZE), 44), 4, fill=(190, 90, 30))
    pixels = np.asarray(image) + rng.normal(0, 8, (*SIZE[::-1], 1))
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path)
    return path
