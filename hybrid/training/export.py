"""A trained network as an ONNX file, and as weights that can be tuned further."""

import base64
import logging
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnx
from keras import layers, ops
from numpy.typing import NDArray

from hybrid.core.errors import HybridError
from hybrid.core.formats import check_format
from hybrid.perception.settings import FINDER_KEY, METADATA_KEY, Settings
from hybrid.training.optimising import at_half_precision, optimised
from hybrid.training.recipe import Recipe

WEIGHTS_FORMAT = 1


def round_to_half(model: keras.Model) -> None:
    """Lose now what storing at half precision would, so both stored forms give the same answers."""
    for variable in model.weights:
        variable.assign(at_half_precision(np.asarray(variable)).astype(variable.dtype))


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


def finder_to_onnx(finder: keras.Model, typical: Sequence[NDArray[np.uint8]]) -> onnx.ModelProto:
    """As `to_onnx`, for the finder, which is put into integers for batches like the `typical`."""
    planes = keras.Input(finder.input.shape[1:], dtype="uint8", name="pixels")
    answer = finder(ops.cast(planes, "float32"), training=False)
    return _exported(keras.Model(planes, {"answer": answer}), typical[0], typical)


def _exported(
    served: keras.Model, probe: NDArray[np.uint8], typical: Sequence[NDArray[np.uint8]] = ()
) -> onnx.ModelProto:
    expected = served.predict_on_batch(probe)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the converter trips over its own deprecations
        logging.getLogger("tf2onnx").setLevel(logging.ERROR)  # and reports optimisations it skips
        path = str(Path(folder) / "model.onnx")
        served.export(path, format="onnx", verbose=False, opset_version=17)
        model = onnx.load(path)
    return optimised(model, probe, expected, typical=typical)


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
    stored: Any = {key: at_half_precision(view) for _, _, key, view in _named(whole, settings)}
    for number, values in enumerate(finder.get_weights() if finder else ()):
        stored[f"{FINDER_KEY}/{number}"] = at_half_precision(values)
    np.savez_compressed(path, format=WEIGHTS_FORMAT, **stored)


def finder_weights(path: Path) -> list[NDArray[Any]]:
    """The finder's weights in a file, of which there may be none."""
    with np.load(path, allow_pickle=False) as stored:
        return [stored[key] for key in stored if key.startswith(f"{FINDER_KEY}/")]


def fitting_stored(recipe: Recipe, path: Path) -> Recipe:
    """The recipe with a width and depth at which all the weights in a file are of use."""
    with np.load(path, allow_pickle=False) as stored:
        depth = sum(key.startswith("refine_4_") and key.endswith("/kernel") for key in stored)
        width = len(stored["deep/bias"]) if "deep/bias" in stored else recipe.width
    return replace(recipe, width=width, depth=max(recipe.depth, depth))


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
