"""A trained network as an ONNX file, and as weights that can be tuned further."""

import base64
import logging
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnx
from keras import layers, ops
from numpy.typing import NDArray

from hybrid.core.errors import HybridError
from hybrid.core.formats import check_format
from hybrid.perception.detector import open_session
from hybrid.perception.settings import FINDER_KEY, METADATA_KEY, Settings

WEIGHTS_FORMAT = 1
SMALL = 1024  # tensors with fewer values keep full precision
TOLERANCE = 0.02


def round_to_half(model: keras.Model) -> None:
    """Lose now what storing at half precision would, so both stored forms give the same answers."""
    for variable in model.weights:
        variable.assign(_stored(np.asarray(variable)).astype(variable.dtype))


def to_onnx(
    whole: keras.Model, prototypes: NDArray[np.float32] | None, probe: NDArray[np.uint8]
) -> onnx.ModelProto:
    """Export, and check on the `probe` batch that ONNX Runtime gives Keras's answers."""
    pixels = keras.Input(whole.input.shape[1:], dtype="uint8", name="pixels")
    outputs = dict(whole(ops.cast(pixels, "float32"), training=False))
    scene = outputs.pop("scene")
    if "maps" in outputs:
        outputs["maps"] = ops.sigmoid(outputs["maps"])
    if prototypes is not None:
        compare = layers.Dense(len(prototypes), use_bias=False)
        outputs["novelty"] = 1 - ops.max(compare(layers.UnitNormalization()(scene)), axis=-1)
        compare.set_weights([prototypes.T])
    return _exported(keras.Model(pixels, outputs), probe)


def finder_to_onnx(finder: keras.Model, probe: NDArray[np.uint8]) -> onnx.ModelProto:
    """As `to_onnx`, for the finder."""
    planes = keras.Input(finder.input.shape[1:], dtype="uint8", name="pixels")
    answer = finder(ops.cast(planes, "float32"), training=False)
    return _exported(keras.Model(planes, {"answer": answer}), probe)


def _exported(served: keras.Model, probe: NDArray[np.uint8]) -> onnx.ModelProto:
    expected = served.predict_on_batch(probe)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the converter trips over its own deprecations
        logging.getLogger("tf2onnx").setLevel(logging.ERROR)  # and reports optimisations it skips
        path = str(Path(folder) / "model.onnx")
        served.export(path, format="onnx", verbose=False, opset_version=17)
        model = onnx.load(path)
    _fuse_hard_swish(model.graph)
    _halve(model.graph)

    session = open_session(model.SerializeToString(), source=Path("the exported model"))
    for name, got in zip(expected, session.run(list(expected), {"pixels": probe}), strict=True):
        error = np.abs(got - expected[name]).mean() / max(np.abs(expected[name]).mean(), 1)
        if not error <= TOLERANCE:
            raise HybridError(
                f'The exported model differs from the trained one by {error:.0%} in "{name}", so '
                "it was not saved. Train again with a lower learning_rate."
            )
    return model


def with_settings(
    model: onnx.ModelProto, settings: Settings, finder: onnx.ModelProto | None = None
) -> bytes:
    """The whole model file."""
    metadata = {METADATA_KEY: settings.to_json()}
    if finder is not None:
        metadata[FINDER_KEY] = base64.b64encode(finder.SerializeToString()).decode()
    onnx.helper.set_model_props(model, metadata)
    return bytes(model.SerializeToString())


def save_weights(
    path: Path, whole: keras.Model, settings: Settings, finder: keras.Model | None = None
) -> None:
    """Write the weights in the form that training can start from."""
    stored: Any = {key: _stored(view) for _, _, key, view in _named(whole, settings)}
    for number, values in enumerate(finder.get_weights() if finder else ()):
        stored[f"{FINDER_KEY}/{number}"] = _stored(values)
    np.savez_compressed(path, format=WEIGHTS_FORMAT, **stored)


def finder_weights(path: Path) -> list[NDArray[Any]]:
    """The finder's weights in a file, of which there may be none."""
    with np.load(path, allow_pickle=False) as stored:
        return [stored[key] for key in stored if key.startswith(f"{FINDER_KEY}/")]


def stored_depth(path: Path) -> int:
    """The recipe's `depth` with which the weights in a file were trained."""
    with np.load(path, allow_pickle=False) as stored:
        return sum(key.startswith("refine_4_") and key.endswith("/kernel") for key in stored)


def load_weights(path: Path, whole: keras.Model, settings: Settings) -> None:
    """Take every weight that fits. Heads for cues and values that are new stay untrained."""
    with np.load(path, allow_pickle=False) as stored:
        check_format(stored["format"], WEIGHTS_FORMAT, path)
        for variable, values, key, view in _named(whole, settings):
            if key in stored and stored[key].shape == view.shape:
                view[...] = stored[key]
                variable.assign(values)
            elif key.startswith("body/"):
                raise HybridError(
                    f"{path}: these weights belong to another backbone. Give the recipe the "
                    "backbone and depth of the model that it starts from."
                )


def _named(whole: keras.Model, settings: Settings) -> Iterator[tuple[Any, Any, str, Any]]:
    """Each variable, its values, and a name and view for each part. Heads part by cue or value."""
    heads = {
        f"{kind}_{name}": values
        for name, values in settings.categories.items()
        for kind in ("fact", "sign")
    }
    heads |= {"maps": settings.maps, "gate": ["usable", *settings.unusable]}

    def walk(model: keras.Model) -> Iterator[tuple[str, Any]]:
        for layer in model.layers:
            if layer.name == "body":  # some backbones number their layers anew at each build
                yield from ((f"body/{i}", each) for i, each in enumerate(_in_order(layer)))
            elif isinstance(layer, keras.Model):
                yield from walk(layer)
            else:
                yield from ((layer.name, each) for each in layer.weights)

    for owner, variable in walk(whole):
        values = np.asarray(variable).copy()
        if owner not in heads:
            yield variable, values, f"{owner}/{variable.name}", values
        for i, value in enumerate(heads.get(owner, ())):
            yield variable, values, f"{owner}/{variable.name}/{value}", values[..., i : i + 1]


def _in_order(body: keras.Model) -> list[Any]:
    return [variable for layer in body.layers for variable in layer.weights]


def _stored(values: NDArray[Any]) -> NDArray[Any]:
    fits = values.dtype == np.float32 and values.size >= SMALL and np.abs(values).max() < 6e4
    return values.astype(np.float16) if fits and values.ndim > 1 else values


def _halve(graph: onnx.GraphProto) -> None:
    """Store large tensors at half precision. ONNX Runtime widens them once, as it loads."""
    casts: list[onnx.NodeProto] = []
    for tensor in graph.initializer:
        values = onnx.numpy_helper.to_array(tensor)
        if (half := _stored(values)) is not values:
            name, short = tensor.name, f"half_{len(casts)}"
            tensor.CopyFrom(onnx.numpy_helper.from_array(half, short))
            casts.append(onnx.helper.make_node("Cast", [short], [name], to=onnx.TensorProto.FLOAT))
    nodes = [*casts, *graph.node]
    del graph.node[:]
    graph.node.extend(nodes)


def _fuse_hard_swish(graph: onnx.GraphProto) -> None:
    """Turn clip(x + 3, 0, 6) / 6, three passes over memory, into the one HardSigmoid operator."""
    constants = {each.name: each for each in graph.initializer}
    maker = {output: node for node in graph.node for output in node.output}

    def is_step(node: Any, kind: str, *numbers: float) -> bool:
        if node is None or node.op_type != kind or not set(node.input[1:]) <= set(constants):
            return False
        given = [onnx.numpy_helper.to_array(constants[name]).ravel() for name in node.input[1:]]
        return len(given) == len(numbers) and all(map(np.allclose, given, numbers))

    for node in list(graph.node):
        clip = maker.get(node.input[0]) if is_step(node, "Mul", 1 / 6) else None
        add = maker.get(clip.input[0]) if clip and is_step(clip, "Clip", 0, 6) else None
        if add and clip and is_step(add, "Add", 3):
            fused = onnx.helper.make_node("HardSigmoid", add.input[:1], node.output, alpha=1 / 6)
            node.CopyFrom(fused)
            graph.node.remove(add)
            graph.node.remove(clip)
