import json

import pytest
from PIL import Image

from hybrid.core.facts import LEVELS, Variable, Vocabulary


@pytest.fixture(scope="session")
def roofs():
    cues = [Variable(name, "cue", LEVELS, (0.05, 0.2, 0.5)) for name in ("moss", "loose_tile")]
    others = [
        Variable("pitch", "category", ("flat", "steep")),
        Variable("season", "context", ("wet", "dry", "unknown")),
    ]
    return Vocabulary("roofs", (*cues, *others), ("Sound", "Needs_Work"))


@pytest.fixture
def put(tmp_path):
    """Write files under `tmp_path`: None is a 200x100 image, and a dict is JSON."""

    def write(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                Image.new("RGB", (200, 100), "grey").save(path)
            elif isinstance(content, Image.Image):
                content.save(path)
            else:
                path.write_text(content if isinstance(content, str) else json.dumps(content))
        return tmp_path

    return write
