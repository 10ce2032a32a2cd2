import json

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

SIDE = 128
COLOURS = {"moss": (60, 150, 50), "rust": (190, 80, 20)}


@pytest.fixture(scope="session")
def draw_roof():
    """Saves a grey roof with a patch of each cue, and if asked its labelme file."""

    def draw(path, cues, *, seed, label=None):
        rng = np.random.default_rng(seed)
        slates = Image.fromarray(rng.integers(70, 170, (16, 16), np.uint8))
        image = slates.resize((SIDE, SIDE), Image.Resampling.NEAREST).convert("RGB")
        shapes = []
        for cue in cues:
            angles = np.linspace(0, 2 * np.pi, 7, endpoint=False)
            ring = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(24, 34, (7, 1))
            points = (ring + rng.uniform(34, SIDE - 34, 2)).tolist()
            ImageDraw.Draw(image).polygon(points, fill=COLOURS[cue])
            shapes.append({"label": cue, "points": points, "shape_type": "polygon", "flags": {}})
        path.parent.mkdir(parents=True, exist_ok=True)
        image.filter(ImageFilter.SMOOTH).save(path)
        if label:
            document = {"version": "5.5.0", "flags": {label: True}, "shapes": shapes}
            path.with_suffix(".json").write_text(json.dumps(document | {"imagePath": path.name}))

    return draw
