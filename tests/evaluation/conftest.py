"""A small world whose right figures are known: ships are white, and lie on striped ground."""

import hashlib

import numpy as np
import pytest
from PIL import Image

from hybrid.core.tables import write_table
from hybrid.perception.settings import METADATA_KEY, Settings

BOX = "<xmin>20</xmin><ymin>60</ymin><xmax>60</xmax><ymax>100</ymax>"
VOC = f"<annotation><object><name>ship</name><bndbox>{BOX}</bndbox></object></annotation>"


@pytest.fixture(scope="session")
def survey(tmp_path_factory):
    """Six scenes of ships and six of seafloor, with two images each."""
    folder, rows = tmp_path_factory.mktemp("survey"), []
    rng = np.random.default_rng(0)
    for number in range(24):
        label = "ship" if number < 12 else "seafloor"
        pixels = rng.integers(90, 130, (160, 160), np.uint8)
        if label == "ship":
            pixels[np.r_[10:18, 34:42, 118:126, 142:150]] = 0
            pixels[60:100, 20:60] = 255
            (folder / f"{number}.xml").write_text(VOC)
        Image.fromarray(pixels).save(folder / f"{number}.png")
        rows.append({"image": f"{number}.png", "label": label, "scene": number // 2})
    write_table(folder / "labels.csv", list(rows[0]), rows)
    return folder


@pytest.fixture
def baseline(tmp_path, survey):
    """Makes a black-box model that says Ship where it finds the object, or else the stripes."""
    onnx = pytest.importorskip("onnx")

    def make(name, *, sees="object", trained_on=(), held_out=()):
        sign, least = (1, 220) if sees == "object" else (-1, -40)
        model = onnx.parser.parse_model(f"""
            <ir_version: 8, opset_import: ["": 13]>
            g (uint8[n, h, w, 3] pixels) => (float[n, 2] fact_class, float[n, 3] embedding)
            <float sign = {{{sign}}}, float least = {{{least}}}, float[1, 2] w = {{0.1, -0.1}}> {{
                real = Cast<to = 1>(pixels)
                signed = Mul(real, sign)
                embedding = ReduceMax<axes = [1, 2], keepdims = 0>(signed)
                peak = ReduceMax<axes = [1]>(embedding)
                margin = Sub(peak, least)
                fact_class = MatMul(margin, w)
            }}""")
        files = [(survey / f"{number}.png").read_bytes() for number in trained_on]
        training = {
            "trained_on": [hashlib.sha256(each).hexdigest()[:16] for each in files],
            "held_out": [{"image": str(survey / f"{n}.png"), "group": str(n)} for n in held_out],
            "sources": [{"path": str(survey), "rename": {"ship": "object"}}],
        }
        settings = Settings(96, [], {"class": ["Ship", "Seafloor"]}, training=training)
        onnx.helper.set_model_props(model, {METADATA_KEY: settings.to_json()})
        onnx.save(model, tmp_path / f"{name}.onnx")
        return "--model", tmp_path / f"{name}.onnx"

    return make
