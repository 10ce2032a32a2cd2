"""What was learnt, and the nodes that add it to a model. The model's own weights never change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import onnx
from numpy.typing import NDArray

from hybrid.perception.settings import METADATA_KEY, Settings
from hybrid.training.adaptation.features import SUREST, Tap
from hybrid.training.adaptation.kernels import Kernel
from hybrid.training.onnx_graph import Graph

Array = NDArray[np.float32]

UNSEEN = -4.0  # the logit from which a new cue's map starts


@dataclass(frozen=True)
class MapCorrection:
    """A linear function of the network's inner features, added to its maps' logits.

    For the maps that the model had, it is weighed by how far the picture is of the lessons' kind.
    """

    names: Sequence[str]  # the model's maps, then any new ones
    taps: Sequence[Sequence[Tap]]  # for each resolution
    weights: Sequence[Array]  # for each resolution, (channels, maps)
    bias: Array
    kind: Array  # the logit of that weight, as a linear function of the embedding and 1
    amount: float = 1.0


@dataclass(frozen=True)
class OutputCorrection:
    """Logits to add to some of the model's outputs, or to be a new one."""

    kernel: Kernel
    weights: Mapping[str, Array]  # for each output, (centres, values)
    amount: float = 1.0
    idle: float = 0.0  # this much is taken off every rise


Correction = MapCorrection | OutputCorrection


def corrected(
    model: onnx.ModelProto, settings: Settings, corrections: Sequence[Correction]
) -> bytes:
    """The whole model file, with these corrections and settings."""
    graph = _Appending(model)
    for each in corrections:
        if isinstance(each, MapCorrection):
            _correct_maps(graph, each, len(settings.maps))
            settings = replace(settings, maps=list(each.names))
        else:
            _correct_outputs(graph, each)
    result = graph.model()
    for output in (each for each in result.graph.output if each.name in graph.changed):
        output.CopyFrom(
            onnx.helper.make_tensor_value_info(output.name, onnx.TensorProto.FLOAT, None)
        )
    metadata = {each.key: each.value for each in model.metadata_props}
    onnx.helper.set_model_props(result, metadata | {METADATA_KEY: settings.to_json()})
    return bytes(result.SerializeToString())


class _Appending(Graph):
    def __init__(self, model: onnx.ModelProto) -> None:
        super().__init__(model)
        self.changed: set[str] = set()

    def add(self, kind: str, *inputs: str | NDArray | float, **attributes: object) -> str:
        """Append a node, and give the name of its result. An input may be a constant."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self.nodes.append(node := self.node(kind, *names, **attributes))  # type: ignore[arg-type]
        return str(node.output[0])

    def taken_over(self, output: str) -> str | None:
        """Free an output's name, and give the new name of what it held, if the model had it."""
        self.changed.add(output)
        if output not in self.outputs:
            self.outputs.append(output)
            return None
        renamed = str(self.node("Identity").output[0])
        for names in (each for node in self.nodes for each in (node.input, node.output)):
            names[:] = [renamed if name == output else name for name in names]
        return renamed


def _correct_maps(graph: _Appending, learnt: MapCorrection, known: int) -> None:
    new = len(learnt.names) - known
    maps = graph.add("Transpose", graph.taken_over("maps") or "", perm=[0, 3, 1, 2])
    maps = graph.add("Clip", maps, SUREST, 1 - SUREST)
    logits = graph.add("Log", graph.add("Div", maps, graph.add("Sub", 1.0, maps)))
    if new:
        logits = graph.add("Pad", logits, graph.constant([0] * 5 + [new, 0, 0], np.int64), UNSEEN)
    size, change = graph.add("Shape", logits), graph.constant(learnt.bias[:, None, None])
    for taps, weights in zip(learnt.taps, learnt.weights, strict=True):
        parts = np.split(weights, np.cumsum([each.channels for each in taps])[:-1])
        sums = graph.add("Sum", *map(partial(_weighed, graph), taps, parts))
        change = graph.add("Add", change, graph.add("Resize", sums, "", "", size, mode="linear"))
    kind = graph.add("Gemm", "embedding", learnt.kind[:-1, None], learnt.kind[-1:])
    is_known = np.arange(len(learnt.names)) < known
    share = graph.add("Mul", graph.add("Sigmoid", kind), is_known * learnt.amount)
    share = graph.add("Add", share, 1.0 - is_known)
    change = graph.add("Mul", change, graph.add("Unsqueeze", share, graph.constant([2, 3], "q")))
    maps = graph.add("Sigmoid", graph.add("Add", logits, change))
    graph.add("Transpose", maps, perm=[0, 2, 3, 1], into="maps")


def _weighed(graph: _Appending, tap: Tap, weights: Array) -> str:
    if tap.channels_last:
        return graph.add("Transpose", graph.add("MatMul", tap.name, weights), perm=[0, 3, 1, 2])
    return graph.add("Conv", tap.name, weights.T[..., None, None])


def _correct_outputs(graph: _Appending, learnt: OutputCorrection) -> None:
    kernel = learnt.kernel
    placed = graph.add("Mul", graph.add("Sub", "embedding", kernel.mean), kernel.scale)
    nearness = graph.add("Gemm", placed, 2 * kernel.centres.T, -np.square(kernel.centres).sum(1))
    square = graph.add("MatMul", graph.add("Mul", placed, placed), np.ones((len(kernel.mean), 1)))
    likeness = graph.add("Exp", graph.add("Sub", nearness, square))
    for output, weights in learnt.weights.items():
        change = graph.add("MatMul", likeness, learnt.amount * kernel.whitening @ weights)
        change = graph.add("Sub", change, graph.add("Clip", change, 0.0, learnt.idle))
        graph.add("Sum", change, *filter(None, [graph.taken_over(output)]), into=output)
