import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from hybrid.core.errors import HybridError
from hybrid.training import optimising
from hybrid.training.onnx_graph import Graph
from hybrid.training.optimising import optimised

BATCHES = list(np.random.default_rng(0).integers(0, 256, (8, 2, 12, 20, 1), np.uint8))


@pytest.fixture
def model():
    """Grey is repeated and standardised, as a backbone has it, and then filtered three times."""
    rng, node = np.random.default_rng(1), helper.make_node
    constants = {
        "scale": np.reshape([0.017, 0.018, 0.016], (3, 1, 1)),
        "offset": np.reshape([-2.1, -2.0, -1.8], (3, 1, 1)),
        "first": rng.normal(0, 0.3, (16, 3, 3, 3)),
        "second": rng.normal(0, 0.1, (16, 16, 3, 3)),
        "last": rng.normal(0, 0.2, (2, 16, 1, 1)),
    }
    wide = {"kernel_shape": [3, 3], "pads": [1] * 4}
    nodes = [
        node("Cast", ["pixels"], ["grey"], to=TensorProto.FLOAT),
        node("Concat", ["grey"] * 3, ["colour"], axis=3),
        node("Transpose", ["colour"], ["planes"], perm=[0, 3, 1, 2]),
        node("Mul", ["planes", "scale"], ["scaled"]),
        node("Add", ["scaled", "offset"], ["standard"]),
        node("Conv", ["standard", "first"], ["a"], "1", **wide),
        node("Relu", ["a"], ["b"]),
        node("Conv", ["b", "second"], ["c"], "2", **wide),
        node("Relu", ["c"], ["d"]),
        node("Conv", ["d", "last"], ["answer"], "3", kernel_shape=[1, 1]),
    ]
    graph = helper.make_graph(
        nodes,
        "small",
        [helper.make_tensor_value_info("pixels", TensorProto.UINT8, ["n", "y", "x", 1])],
        [helper.make_tensor_value_info("answer", TensorProto.FLOAT, ["n", 2, "y", "x"])],
        [numpy_helper.from_array(np.float32(each), name) for name, each in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def answers(model, batch=BATCHES[0]):
    return next(Graph(model).run(["answer"], [batch]))


def kinds(model):
    return {node.op_type for node in model.graph.node}


def test_standardising_is_folded_away_and_even_the_borders_keep_their_answers(model):
    stored = optimised(model, BATCHES[0], answers(model))
    assert not kinds(stored) & {"Concat", "Mul", "Add", "QuantizeLinear"}
    other = BATCHES[1][:1, :7, :9]
    assert answers(stored, other)["answer"] == pytest.approx(
        answers(model, other)["answer"], abs=3e-3
    )


def test_integer_weights_cannot_overflow_a_16_bit_sum_of_two_products(model):
    stored = optimised(model, BATCHES[0], answers(model), typical=BATCHES)
    whole = [each for each in Graph(stored).constants.values() if each.dtype == np.int8]
    assert 2**14 < 2 * 255 * max(np.abs(each.astype(int)).max() for each in whole) < 2**15
    assert np.abs(answers(stored)["answer"] - answers(model)["answer"]).mean() < 0.03


def test_integers_that_change_the_answers_are_not_kept(model, monkeypatch):
    monkeypatch.setattr(optimising, "INTEGER_TOLERANCE", 1e-4)
    assert "QuantizeLinear" not in kinds(
        optimised(model, BATCHES[0], answers(model), typical=BATCHES)
    )


def test_a_model_that_differs_from_the_trained_one_is_refused(model):
    with pytest.raises(HybridError, match=r'differs from the trained one by .* in "answer"'):
        optimised(model, BATCHES[0], answers(model, BATCHES[1]))
