"""Take out of an exported graph the steps that conversion adds and the answers do not need."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray

from hybrid.perception.sessions import open_session
from hybrid.training.onnx_graph import EXPORTED, Graph, Node, attributes


def tidied(model: onnx.ModelProto, probe: NDArray[np.uint8]) -> onnx.ModelProto:
    """The same network in fewer steps. `probe` is a batch of pixels that it takes."""
    graph = Graph(_folded(model))
    _fuse_hard_sigmoids(graph)
    _skip_idle_reshapes(graph, probe)
    _skip_idle_crops(graph)
    _fold_standardising(graph, probe)
    return _folded(graph.model())


def _folded(model: onnx.ModelProto) -> onnx.ModelProto:
    """ONNX Runtime folds constants, padding and batch normalisation into the convolutions."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "folded.onnx"
        open_session(model.SerializeToString(), source=EXPORTED, folded_to=path)
        return Graph(onnx.load(path)).model()


def _fuse_hard_sigmoids(graph: Graph) -> None:
    """Turn clip(x + 3, 0, 6) / 6, three passes over memory, into one operator."""

    def source(name: str, kind: str, *numbers: float) -> str:
        node = graph.maker(name, kind)
        given = [graph.constants.get(each, np.nan) for each in node.input[1:]] if node else []
        is_step = node and len(given) == len(numbers) and all(map(np.allclose, given, numbers))
        return node.input[0] if node and is_step else ""

    for node in [each for each in graph.nodes if each.op_type == "Mul"]:
        if x := source(source(source(node.output[0], "Mul", 1 / 6), "Clip", 0, 6), "Add", 3):
            graph.replace(node, graph.node("HardSigmoid", x, into=node.output[0], alpha=1 / 6))


def _skip_idle_reshapes(graph: Graph, probe: NDArray[np.uint8]) -> None:
    """Each pooled tensor is reshaped to the shape that it has, which costs it its fast layout."""
    nodes = [it for it in graph.nodes if it.op_type == "Reshape" and it.input[1] in graph.constants]
    names = sorted({name for node in nodes for name in (node.input[0], *node.output)})
    for seen in graph.run(names, [probe]) if names else ():
        for node in nodes:
            before, after = seen[node.input[0]].shape, seen[node.output[0]].shape
            if before == after and after[2:] == (1, 1):
                _bypass(graph, node, node.input[0])


def _skip_idle_crops(graph: Graph) -> None:
    """Forty nodes crop and pad each transposed convolution, by nothing if its steps are whole."""
    for pad in [each for each in graph.nodes if each.op_type == "Pad"]:
        crop = graph.maker(pad.input[0], "Slice")
        if crop and (grower := graph.maker(crop.input[0], "ConvTranspose")):
            how = attributes(grower)
            if how["kernel_shape"] == how["strides"]:
                _bypass(graph, pad, crop.input[0])


def _bypass(graph: Graph, node: Node, source: str) -> None:
    graph.replace(node, graph.node("Identity", source, into=node.output[0]))


def _fold_standardising(graph: Graph, probe: NDArray[np.uint8]) -> None:
    """Let the first filter read the pixels, not three scaled copies of them at full size.

    What comes before it is measured on plain colours. The offset gets a plane of ones, so that
    the filter's padding stays what it was.
    """
    first = next((it for it in graph.nodes if it.op_type == "Conv" and _is_wide(it)), None)
    if first is None or attributes(first).get("group", 1) > 1:
        return
    channels, name = probe.shape[3], first.input[0]
    colours = np.vstack([np.zeros(channels), 255 * np.eye(channels)]).astype(np.uint8)
    plain = np.broadcast_to(colours[:, None, None], (len(colours), *probe.shape[1:])).copy()
    measured, probed = (seen[name] for seen in graph.run([name], [plain, probe]))
    offset = measured[0, :, 0, 0]
    mixing = (measured[1:, :, 0, 0] - offset) / 255
    expected = (probe @ mixing + offset).transpose(0, 3, 1, 2)
    if probed.shape != expected.shape or not np.allclose(probed, expected, atol=1e-3):
        return
    filters, bias = graph.filters_and_bias(first)
    filters = np.einsum("oiyx,ci->ocyx", filters, np.vstack([mixing, offset]))
    turned = graph.node("Transpose", "pixels", perm=[0, 3, 1, 2])
    widened = graph.node("Cast", *turned.output, to=onnx.TensorProto.FLOAT)
    one_more = graph.constant([0, 0, 0, 0, 0, 1, 0, 0], np.int64)
    planes = graph.node("Pad", *widened.output, one_more, graph.constant(1))
    weights = graph.constant(filters), graph.constant(bias)
    direct = graph.node("Conv", *planes.output, *weights, into=first.output[0], **attributes(first))
    graph.replace(first, turned, widened, planes, direct)


def _is_wide(convolution: Node) -> bool:
    return max(attributes(convolution)["kernel_shape"]) > 1
