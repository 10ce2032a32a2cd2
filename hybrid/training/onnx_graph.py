"""An ONNX model in a form that is easy to rewrite."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper

from hybrid.perception.sessions import open_session

Node = onnx.NodeProto
EXPORTED = Path("the exported model")


class Graph:
    """The nodes in order, and the constants by name. A tensor is known by its name."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self._source = model
        self.nodes: list[Node] = []
        for node in model.graph.node:
            self.nodes.append(Node())
            self.nodes[-1].CopyFrom(node)
        self.constants = {it.name: numpy_helper.to_array(it) for it in model.graph.initializer}
        self.outputs = [each.name for each in model.graph.output]
        taken = {*self.constants, *(name for it in self.nodes for name in (it.name, *it.output))}
        self._free_names = (f"t{number}" for number in count() if f"t{number}" not in taken)

    def maker(self, name: str, *kinds: str) -> Node | None:
        """The node that makes a tensor, if it is of one of these kinds."""
        return next((it for it in self.nodes if name in it.output and it.op_type in kinds), None)

    def behind(self, names: Iterable[str]) -> list[Node]:
        """The nodes that these tensors are computed by, in order."""
        needed, nodes = set(names), []
        for node in reversed(self.nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
                nodes.append(node)
        return nodes[::-1]

    def filters_and_bias(self, convolution: Node) -> tuple[NDArray[Any], NDArray[Any]]:
        """A convolution's weights. One without a bias has zeros."""
        filters, *bias = (self.constants[name] for name in convolution.input[1:])
        return filters, bias[0] if bias else np.zeros(len(filters))

    def constant(self, values: ArrayLike, dtype: Any = np.float32) -> str:
        """Add a constant, and give its name."""
        name = next(self._free_names)
        self.constants[name] = np.asarray(values, dtype)
        return name

    def node(self, kind: str, *inputs: str, into: str | None = None, **attributes: Any) -> Node:
        """A node with one output, which is not yet in the graph."""
        name = next(self._free_names)
        return helper.make_node(kind, inputs, [into or name], name, **attributes)

    def replace(self, old: Node, *new: Node) -> None:
        """Put nodes in the place of one. What nothing reads any more is dropped in the end."""
        at = next(at for at, node in enumerate(self.nodes) if node is old)
        self.nodes[at : at + 1] = new

    def model(self, outputs: Sequence[str] | None = None) -> onnx.ModelProto:
        """The model, with only what its outputs need. Any tensors can be the `outputs`."""
        outputs, source = outputs or self.outputs, self._source
        nodes, known = self.behind(outputs), {each.name: each for each in source.graph.output}
        needed = {name for node in nodes for name in node.input}
        graph = helper.make_graph(
            nodes,
            source.graph.name,
            source.graph.input,
            [known.get(it) or helper.make_empty_tensor_value_info(it) for it in outputs],
            [
                numpy_helper.from_array(it, key)
                for key, it in self.constants.items()
                if key in needed
            ],
        )
        opsets = [each for each in source.opset_import if not each.domain]
        return helper.make_model(graph, opset_imports=opsets, ir_version=source.ir_version)

    def run(
        self, names: Sequence[str], batches: Iterable[NDArray[np.uint8]]
    ) -> Iterator[dict[str, NDArray[Any]]]:
        """Those tensors, for each batch of pixels."""
        session = open_session(self.model(names).SerializeToString(), source=EXPORTED)
        for batch in batches:
            yield dict(zip(names, session.run(names, {"pixels": batch}), strict=True))


def attributes(node: Node) -> dict[str, Any]:
    """A node's attributes as Python values."""
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}
