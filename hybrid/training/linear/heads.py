"""Fitted heads as an ONNX graph: alone, to run on kept features, or joined to the trunk."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from hybrid.perception.detector import open_session
from hybrid.training.linear.regression import Linear
from hybrid.training.linear.trunk import CHANNELS, EMBEDDING, GRIDS, STRIDES, TRUNK, Features

SHARPNESS = 4.0  # scores are timid, as the fit is held back hard
STRICTNESS = 2.0  # how fast a map fades once its peak is below the threshold
CLEAR = 0.3  # a peak this far above the threshold leaves no doubt

_GRID = """
    projected_{stride} = MatMul(grid_{stride}, weights_{stride})
    planes_{stride} = Transpose<perm = [0, 3, 1, 2]>(projected_{stride})
    scores_{stride} = Resize<mode = "linear">(planes_{stride}, , scales_{stride})
"""
# A map is cut at the threshold while its peak is near that, and at the edge once the peak is clear.
_MAPS = """
    scores = Sum(scores_4, scores_8, scores_16, scores_32, bias)
    cells = Reshape(scores, flat)
    highest, places = TopK<axis = 2>(cells, peak_cells)
    peak = ReduceMin<axes = [2]>(highest)
    margin = Sub(peak, threshold)
    clearness = Div(margin, clear)
    clearness_within = Clip(clearness, none, all)
    towards_edge = Mul(clearness_within, to_edge)
    shortfall = Min(margin, none)
    fading = Mul(shortfall, strictness)
    level = Sum(threshold, towards_edge, fading)
    above = Sub(scores, level)
    sharpened = Mul(above, sharpness)
    chances = Sigmoid(sharpened)
    maps = Transpose<perm = [0, 2, 3, 1]>(chances)
"""
_RANGE = """
    most_{stride} = ReduceMax<axes = [1, 2], keepdims = 0>(grid_{stride})
    least_{stride} = ReduceMin<axes = [1, 2], keepdims = 0>(grid_{stride})
    range_{stride} = Sub(most_{stride}, least_{stride})
"""
_SUMMARY = "summary = Concat<axis = 1>(direction, range_8, range_16, range_32)"
_NOVELTY = """
    direction = LpNormalization(embedding)
    likeness = MatMul(direction, prototypes)
    nearest = ReduceMax<axes = [1], keepdims = 0>(likeness)
    novelty = Sub(all, nearest)
"""


@dataclass(frozen=True)
class CueHeads:
    """A cue is present if `peak_cells` of its scores reach its threshold."""

    linear: Linear
    peak_cells: int
    thresholds: NDArray[Any]
    edges: NDArray[Any]  # the score at which each cue's outline runs


@dataclass(frozen=True)
class Heads:
    prototypes: NDArray[np.float32]  # familiar pictures' embeddings, of unit length
    cues: CueHeads | None = None
    categories: Mapping[str, Linear] = field(default_factory=dict)

    def read(self, features: Features, *outputs: str) -> list[NDArray[Any]]:
        """A model's outputs for one picture, or its raw `scores`, as (cues, rows, columns)."""
        return [each[0] for each in self._session.run(outputs, features.inputs())]

    def model(self) -> onnx.ModelProto:
        """The whole detector, from pixels on."""
        trunk, heads = onnx.load(TRUNK), self._graph()
        served = [each for each in heads.output if each.name != "scores"]
        served += [each for each in trunk.graph.output if each.name == "embedding"]
        trunk.graph.node.extend(heads.node)
        trunk.graph.initializer.extend(heads.initializer)
        del trunk.graph.output[:]
        trunk.graph.output.extend(served)
        return trunk

    @cached_property
    def _session(self) -> Any:
        opsets = [onnx.helper.make_opsetid("", 17)]
        model = onnx.helper.make_model(self._graph(), opset_imports=opsets, ir_version=8)
        return open_session(model.SerializeToString(), source=Path("the fitted heads"))

    def _graph(self) -> onnx.GraphProto:
        text, outputs = _NOVELTY, ["novelty"]
        constants: dict[str, Any] = {"prototypes": self.prototypes.T, "none": 0.0, "all": 1.0}
        if self.cues:
            text += "".join(_GRID.format(stride=stride) for stride in STRIDES) + _MAPS
            constants |= _cue_constants(self.cues)
            outputs += ["scores", "maps"]
        if self.categories:
            text += "".join(_RANGE.format(stride=stride) for stride in STRIDES[1:]) + _SUMMARY
        grids = (f"float[?, ?, ?, {n}] {name}" for name, n in zip(GRIDS, CHANNELS, strict=True))
        inputs = ", ".join([*grids, f"float[?, {EMBEDDING}] embedding"])
        graph = onnx.parser.parse_graph(f"heads ({inputs}) => () {{{text}}}")
        for name, head in self.categories.items():
            constants |= {f"weights of {name}": head.weights, f"bias of {name}": head.bias}
            terms = ["summary", f"weights of {name}", f"bias of {name}"]
            graph.node.append(onnx.helper.make_node("Gemm", terms, [f"fact_{name}"]))
            outputs.append(f"fact_{name}")
        for name, values in constants.items():
            kind = np.float32 if np.asarray(values).dtype.kind == "f" else np.int64
            graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(values, kind), name))
        for name in outputs:
            graph.output.append(
                onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
            )
        return graph


def _cue_constants(cues: CueHeads) -> dict[str, Any]:
    to_edge = cues.edges - cues.thresholds
    by_cue = {
        "bias": cues.linear.bias,
        "threshold": cues.thresholds,
        "to_edge": to_edge,
        "clear": np.maximum(CLEAR, 2 * to_edge),  # so the cut never overtakes the peak
    }
    constants: dict[str, Any] = {name: each.reshape(-1, 1, 1) for name, each in by_cue.items()}
    parts = np.split(cues.linear.weights, np.cumsum(CHANNELS)[:-1])
    for stride, weights in zip(STRIDES, parts, strict=True):
        constants[f"weights_{stride}"] = weights
        constants[f"scales_{stride}"] = [1, 1, stride / STRIDES[0], stride / STRIDES[0]]
    return constants | {
        "flat": [0, 0, -1, 1],
        "peak_cells": [cues.peak_cells],
        "strictness": -STRICTNESS,
        "sharpness": SHARPNESS,
    }
