"""An exported network made small and fast, for as long as its answers stay the same."""

import logging
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from hybrid.core.errors import HybridError
from hybrid.training.onnx_graph import Graph
from hybrid.training.tidying import tidied

log = logging.getLogger(__name__)

SMALL = 1024  # tensors with fewer values keep full precision
TOLERANCE = 0.02  # of an output's usual size
INTEGER_TOLERANCE = 0.05
CHECKED_EVERY = 4  # one batch in so many tests the integers, and the others set their ranges

Outputs = Mapping[str, NDArray[Any]]


def optimised(
    model: onnx.ModelProto,
    probe: NDArray[np.uint8],
    expected: Outputs,
    *,
    typical: Sequence[NDArray[np.uint8]] = (),
) -> onnx.ModelProto:
    """The model as it is stored. It must give what is `expected` on the `probe` batch.

    With `typical` batches of its input it runs in 8-bit integers, unless that changes its answers.
    """
    tidy = tidied(model, probe)
    floats = _halved(tidy)
    name, error = _worst([expected], floats, [probe])
    if not error <= TOLERANCE:
        raise HybridError(
            f'The exported model differs from the trained one by {error:.0%} in "{name}", so '
            "it was not saved. Train again with a lower learning_rate."
        )
    if len(typical) < CHECKED_EVERY:
        return floats
    checked = typical[::CHECKED_EVERY]
    integers = _halved(
        _quantised(tidy, (it for at, it in enumerate(typical) if at % CHECKED_EVERY))
    )
    _, error = _worst(list(Graph(tidy).run(list(expected), checked)), integers, checked)
    if error <= INTEGER_TOLERANCE:
        return integers
    log.info(
        "Integers would change a network's answers by %.0f%%, so it keeps floats.", 100 * error
    )
    return floats


def at_half_precision(values: NDArray[Any]) -> NDArray[Any]:
    """A tensor as it is stored: a large one in half the space, and any other unchanged."""
    fits = values.dtype == np.float32 and values.size >= SMALL and np.abs(values).max() < 6e4
    return values.astype(np.float16) if fits and values.ndim > 1 else values


def _quantised(model: onnx.ModelProto, batches: Iterable[NDArray[np.uint8]]) -> onnx.ModelProto:
    """The first convolution is faster in floats, and the last would round the answer."""
    from onnxruntime.quantization import QuantType, quant_pre_process, quantize_static

    inputs = ({"pixels": batch} for batch in batches)
    first, *_, last = (node.name for node in model.graph.node if node.op_type == "Conv")
    with tempfile.TemporaryDirectory() as folder:
        shaped, coded = Path(folder) / "shaped.onnx", Path(folder) / "coded.onnx"
        quant_pre_process(model, shaped, skip_optimization=True, skip_symbolic_shape=True)
        quantize_static(
            shaped,
            coded,
            SimpleNamespace(get_next=lambda: next(inputs, None)),
            op_types_to_quantize=["Conv", "Relu", "Add"],
            nodes_to_exclude=[first, last],
            activation_type=QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # x86 without VNNI adds two products in 16 bits
        )
        return onnx.load(coded)


def _halved(model: onnx.ModelProto) -> onnx.ModelProto:
    """ONNX Runtime widens the tensors again once, as it loads."""
    graph = Graph(model)
    for name, values in list(graph.constants.items()):
        if (half := at_half_precision(values)) is not values:
            del graph.constants[name]
            short = graph.constant(half, np.float16)
            graph.nodes.insert(0, graph.node("Cast", short, into=name, to=onnx.TensorProto.FLOAT))
    return graph.model()


def _worst(
    expected: Sequence[Outputs], model: onnx.ModelProto, batches: Sequence[NDArray[np.uint8]]
) -> tuple[str, float]:
    """The output that is furthest from what is expected, and by what share of its size."""
    graph, errors = Graph(model), {}
    answers = list(graph.run(graph.outputs, batches))
    for name in graph.outputs:
        wanted, got = (np.concatenate([it[name] for it in each]) for each in (expected, answers))
        error = np.abs(got - wanted).mean() / max(np.abs(wanted).mean(), 1)
        errors[name] = float(np.nan_to_num(error, nan=np.inf))
    return max(errors.items(), key=lambda pair: pair[1])
