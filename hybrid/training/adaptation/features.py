"""What a finished network computes on the way to its answer. It is kept, so each look runs once."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
import onnx
from numpy.typing import NDArray
from scipy.special import logit

from hybrid.perception.detector import Detector
from hybrid.perception.pose import Pose, standard_pose
from hybrid.perception.sessions import open_session
from hybrid.perception.view import resize_mask
from hybrid.training.adaptation.lessons import LabelledLook
from hybrid.training.onnx_graph import Graph

Array = NDArray[np.float32]

WIDEST = 320  # channels; a wider tensor has more weights than a few lessons can set
MOST_CELLS = 1600  # of a map; of a finer one, only every n-th row and column is fitted
SUREST = 1e-5  # a map's value counts as no nearer than this to 0 or 1


@dataclass(frozen=True)
class Tap:
    """A tensor inside a network."""

    name: str
    channels: int
    channels_last: bool


@dataclass(frozen=True)
class FeatureLayer:
    """The features of one resolution, and the matrices that stretch them over the cells."""

    values: Array  # (rows, columns, channels)
    down: Array
    across: Array

    def spread(self, weights: Array) -> Array:
        """(maps, cells): what these (channels, maps) weights add to the logits."""
        sums = self.values.reshape(-1, len(weights)) @ weights
        planes = sums.T.reshape(-1, *self.values.shape[:2])
        return (self.down @ planes @ self.across.T).reshape(len(planes), -1)

    def gathered(self, slopes: Array) -> Array:
        """The gradient for the weights, from that for `spread`'s result."""
        planes = self.down.T @ slopes.reshape(-1, len(self.down), len(self.across)) @ self.across
        return (planes.reshape(len(planes), -1) @ self.values.reshape(-1, self.values.shape[2])).T


@dataclass(frozen=True)
class InnerFeatures:
    """One look, in the pose in which the network saw it."""

    lesson: LabelledLook
    outputs: Mapping[str, Array]  # all but the maps
    layers: Sequence[FeatureLayer]
    logits: Array  # (maps, cells)
    drawn: Mapping[str, Array]  # the lesson's maps, as (cells,)
    area: Array  # (cells,): each one's weight in a coverage, before any outline
    colours: Array  # (cells, 1 or 3)


class FeatureReader:
    """`taps` names the tensors from which the network draws its maps, grouped by resolution."""

    def __init__(self, detector: Detector) -> None:
        self.detector, self.model = detector, onnx.load_from_string(detector.path.read_bytes())
        graph, settings = Graph(self.model), detector.settings
        self.taps = _taps(graph, settings.size, settings.grey) if settings.maps else []
        self._names = [name for name in graph.outputs if name != "proposals"]
        exposed = graph.model([*self._names, *(tap.name for group in self.taps for tap in group)])
        self._session = open_session(exposed.SerializeToString(), source=detector.path)

    def read(self, lesson: LabelledLook) -> InnerFeatures:
        """Run the network on a lesson's picture."""
        view = lesson.view(self.detector)
        pose = standard_pose(view.pixels) if self.detector.settings.any_way_up else Pose()
        answers = self._session.run(None, {"pixels": pose.apply(view.pixels[None])})
        found = dict(zip(self._session.outputs, (each[0] for each in answers), strict=True))
        outputs = {name: found[name] for name in self._names}
        maps = outputs.pop("maps", np.zeros((1, 1, 0), np.float32))
        step = math.ceil(math.sqrt(maps[..., :1].size / MOST_CELLS)) or 1
        grid = pose.undo(maps[None]).shape[2:0:-1]

        def cells(values: Array) -> Array:
            return pose.apply(values[None, ..., None])[0, ::step, ::step].ravel()

        area = np.ones(grid[::-1], np.float32)
        for mask in (each for each in (view.valid, view.region) if each is not None):
            area *= resize_mask(mask, grid)
        colours = cv2.resize(view.pixels, grid, interpolation=cv2.INTER_AREA)
        logits = logit(maps[::step, ::step].clip(SUREST, 1 - SUREST)).transpose(2, 0, 1)
        return InnerFeatures(
            lesson,
            outputs,
            [_layer(group, found, maps.shape, step) for group in self.taps],
            logits.reshape(len(logits), len(cells(area))),
            {name: cells(on_grid(drawn, grid)) for name, drawn in lesson.maps.items()},
            cells(area) + 1e-6,
            np.column_stack([cells(each) for each in np.atleast_3d(colours).transpose(2, 0, 1)]),
        )


def on_grid(drawn: Array, grid: tuple[int, ...]) -> Array:
    """A drawn map as (columns, rows) cells. A cell is unknown only if most of it is."""
    known, marked = (
        cv2.resize(each.astype(np.float32), grid, interpolation=cv2.INTER_AREA)
        for each in (~np.isnan(drawn), np.nan_to_num(drawn))
    )
    return np.where(known > 0.25, marked / np.maximum(known, 0.25), np.nan).astype(np.float32)


def _layer(
    taps: Sequence[Tap], found: Mapping[str, Array], shape: Sequence[int], step: int
) -> FeatureLayer:
    values = np.concatenate([np.moveaxis(found[it.name], 2 * it.channels_last, 0) for it in taps])
    down, across = (_stretch(values.shape[1 + i], shape[i], step) for i in (0, 1))
    if len(down) < values.shape[1]:  # it is finer than the cells, so keep it at their size
        values = down @ values @ across.T
        down, across = (_stretch(side, side, 1) for side in values.shape[1:])
    return FeatureLayer(np.ascontiguousarray(values.transpose(1, 2, 0)), down, across)


@cache
def _stretch(length: int, cells: int, step: int) -> Array:
    """Linear interpolation as a matrix, the same as ONNX's Resize."""
    return np.ascontiguousarray(cv2.resize(np.eye(length, dtype="f"), (length, cells))[::step])


def _taps(graph: Graph, size: int, grey: bool) -> list[list[Tap]]:
    """The inputs of the pointwise and enlarging layers between the trunk's end and the maps.

    They are found by structure, since exporters name tensors as they please.
    """
    kinds = "Conv", "ConvTranspose", "MatMul"
    layers = [each for each in graph.behind(["maps"]) if each.op_type in kinds]
    names = list({name for each in layers for name in each.input[:2]} - graph.constants.keys())
    if not names:
        return []
    (found,) = graph.run(names, [np.zeros((1, size, size, 1 if grey else 3), np.uint8)])
    tensors, inputs = graph.constants | found, []
    for layer in (each for each in layers if tensors[each.input[0]].ndim == 4):
        is_last, shape = layer.op_type == "MatMul", tensors[layer.input[0]].shape
        if shape[2] > 1:
            inputs.append(
                (layer, Tap(layer.input[0], shape[3 if is_last else 1], is_last), shape[2])
            )
    deepest = max(reversed(inputs), key=lambda each: (-each[2], each[1].channels), default=None)
    trunk = {node.output[0] for node in graph.behind([deepest[1].name] if deepest else [])}
    groups: dict[int, dict[Tap, None]] = {}
    for layer, tap, side in inputs:
        blends = layer.op_type == "Conv" and tensors[layer.input[1]].shape[2:] != (1, 1)
        if tap.channels <= WIDEST and not blends and layer.output[0] not in trunk:
            groups.setdefault(side, {})[tap] = None
    return [list(groups[side]) for side in sorted(groups)]
