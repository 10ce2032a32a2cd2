"""Make model.onnx from the published weights. It needs the `train` extra.

python detectors/trunk/export.py
"""

from pathlib import Path

import keras
import numpy as np
from keras import layers, ops

from hybrid.training import export
from hybrid.training.backbones import build_trunk, load_pretrained
from hybrid.training.linear.trunk import STRIDES

BLOCKS = [
    "block2b_add",
    "block3b_add",
    "block4c_add",
    "block5c_add",
    "block6d_add",
    "top_activation",
]

trunk = build_trunk("EfficientNetB0", timm=True)
load_pretrained(trunk, "EfficientNetB0", "hub")
body = trunk.get_layer("body")
taps = [body.get_layer(name).output for name in BLOCKS]

pixels = keras.Input((None, None, 3))
tapped = keras.Model(body.get_layer("stem_conv_pad").input, taps)
*blocks, top = tapped(trunk.get_layer("standardise")(pixels))
fine, middle, coarse, coarser, deep = (layers.UnitNormalization()(each) for each in blocks)
shade = layers.Rescaling(1 / 255)(layers.AveragePooling2D(STRIDES[0])(pixels))
grids = [ops.concatenate([shade, fine], -1), middle, ops.concatenate([coarse, coarser], -1), deep]
scene = layers.GlobalAveragePooling2D()(top)
outputs = {f"grid_{stride}": grid for stride, grid in zip(STRIDES, grids, strict=True)}
whole = keras.Model(pixels, {**outputs, "scene": scene, "embedding": scene})

export.round_to_half(whole)
probe = np.random.default_rng(0).integers(0, 256, (2, 96, 128, 3), np.uint8)
model = export.to_onnx(whole, None, probe)
Path(__file__).with_name("model.onnx").write_bytes(model.SerializeToString())
