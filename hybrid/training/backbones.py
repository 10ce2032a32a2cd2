"""Pretrained trunks: Keras's own networks, with weights from the Hugging Face hub or a file."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers

from hybrid.core.errors import HybridError, suggest

STRIDES = (4, 8, 16, 32)

# The scale and offset that take 0..255 pixels to what a set of weights was trained on.
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
_INPUTS: dict[str, tuple[Any, Any]] = {
    "torch": (1 / (255 * _DEVIATION), -_MEAN / _DEVIATION),
    "tf": (1 / 127.5, -1.0),
    "caffe": (1.0, [-103.939, -116.779, -123.68]),
}


@dataclass(frozen=True)
class Backbone:
    inputs: str  # what the weights that Keras publishes expect
    hub: str | None = None  # weights in timm's layout, preferred where they exist
    torch_padding: bool = False  # the hub weights expect even padding and PyTorch's epsilon


BACKBONES = {
    "MobileNetV3Large": Backbone("tf", "timm/mobilenetv3_large_100.ra_in1k", torch_padding=True),
    "EfficientNetB0": Backbone("torch", "timm/tf_efficientnet_b0.ns_jft_in1k"),
    "DenseNet121": Backbone("torch", "timm/densenet121.ra_in1k"),
    "DenseNet201": Backbone("torch"),
    "VGG16": Backbone("caffe"),
    "VGG19": Backbone("caffe"),
    "ResNet50": Backbone("caffe"),
    "InceptionV3": Backbone("tf"),
    "InceptionResNetV2": Backbone("tf"),
    "MobileNetV2": Backbone("tf"),
    "Xception": Backbone("tf"),
    "NASNetLarge": Backbone("tf"),
    "NASNetMobile": Backbone("tf"),
}


def backbone_named(name: str) -> str:
    for known in BACKBONES:
        if known.casefold() == re.sub(r"[-_ ]", "", name).casefold():
            return known
    raise HybridError(f'There is no backbone "{name}". {suggest(name, BACKBONES)}')


def in_timm_layout(name: str, weights: str) -> bool:
    return weights.endswith(".safetensors") or (weights == "hub" and bool(BACKBONES[name].hub))


def build_trunk(
    name: str, *, timm: bool, size: int | None = None, shallow: bool = False
) -> keras.Model:
    """An untrained network from 0..255 RGB pixels to its features at each of STRIDES.

    Without a `size` it takes pictures of any shape. A shallow one ends at stride 16.
    """
    backbone = BACKBONES[name]
    options = {"include_preprocessing": False} if name.startswith("MobileNetV3") else {}
    body = getattr(keras.applications, name)(
        include_top=False, weights=None, input_shape=(size, size, 3), name="body", **options
    )
    inputs = "torch" if timm else backbone.inputs
    if timm and backbone.torch_padding:
        _follow_torch(body)
    pixels = keras.Input((size, size, 3))
    # As a convolution, this takes ONNX Runtime a tenth of the time of a multiply and an add.
    standardise = layers.Conv2D(3, 1, trainable=False, name="standardise")
    standardised = standardise(pixels)
    scale, offset = _INPUTS[inputs]
    mixing = np.eye(3)[:: -1 if inputs == "caffe" else 1] * scale
    standardise.set_weights([mixing[None, None], np.ones(3) * offset])
    taps = _taps(body, size or 224)
    if shallow:
        taps[-1] = layers.AveragePooling2D(2)(taps[-2])
    tapped = keras.Model(_entrance(body), taps, name="body")
    return keras.Model(pixels, tapped(standardised), name="trunk")


def load_pretrained(trunk: keras.Model, name: str, weights: str) -> None:
    """`weights` is "hub", or a file: timm's .safetensors, or Keras's .h5 without the top."""
    body = trunk.get_layer("body")
    try:
        if in_timm_layout(name, weights):
            from safetensors.numpy import load_file

            _load_timm(body, load_file(_from_hub(name) if weights == "hub" else weights))
        else:
            published = getattr(keras.applications, name)(
                include_top=False,
                weights="imagenet" if weights == "hub" else weights,
                input_shape=(224, 224, 3),
            )
            values = keras.Model(_entrance(published), published.output).get_weights()
            body.set_weights(values[: len(body.weights)])
    except Exception as error:  # Keras reports a failed download as a bare Exception
        source = "downloaded" if weights == "hub" else f"read from {weights}"
        raise HybridError(
            f"The pretrained weights of {name} could not be {source} ({error}). Give a file of "
            "them with --weights, or start from a built-in model with --start."
        ) from error


def freeze(trunk: keras.Model, *, up_to: int | None) -> None:
    """Fix every layer up to the features at that stride; 32 fixes the whole trunk.

    Two kinds of layer are always fixed. Small mixed batches only disturb batch normalisation, and
    the gradient of a strided depthwise filter takes a fifth of a step's time on a CPU.
    """
    body = trunk.get_layer("body")
    early = keras.Model(body.input, body.outputs[STRIDES.index(up_to)]).layers if up_to else []
    for layer in body.layers:
        strided = isinstance(layer, layers.DepthwiseConv2D) and layer.strides[0] > 1
        if strided or isinstance(layer, layers.BatchNormalization) or layer in early:
            layer.trainable = False


def _from_hub(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    file = (str(BACKBONES[name].hub), "model.safetensors")
    cached = try_to_load_from_cache(*file)
    return Path(cached if isinstance(cached, str) else hf_hub_download(*file))


def _entrance(body: keras.Model) -> Any:
    """Skip a network's own standardising layer, which does not survive export to ONNX."""
    own = (each.output for each in body.layers if isinstance(each, layers.Normalization))
    return next(own, body.input)


def _taps(body: keras.Model, size: int) -> list[Any]:
    """The last block's output at each stride. Blocks end where branches join, if they do."""
    joins = (layers.Add, layers.Concatenate)
    candidates = [each for each in body.layers if isinstance(each, joins)]
    candidates = [each for each in body.layers if isinstance(each, layers.Conv2D)] + candidates
    outputs = [each.output for each in candidates if each.output is not body.output]
    outputs.append(body.output)
    shapes = keras.Model(body.input, outputs).compute_output_shape((1, size, size, 3))
    found = [(output, shape[1]) for output, shape in zip(outputs, shapes, strict=True)]
    by_stride = {2 ** round(np.log2(size / side)): (output, side) for output, side in found[:-1]}
    taps = []
    for stride in STRIDES:
        output, side = found[-1] if stride == STRIDES[-1] else by_stride[stride]
        # Unpadded convolutions, as in Inception, lose a border that the maps' grid needs.
        lost = size // stride - side
        border = ((lost // 2, lost - lost // 2),) * 2
        taps.append(layers.ZeroPadding2D(border)(output) if lost else output)
    return taps


def _follow_torch(body: keras.Model) -> None:
    for layer in body.layers:
        if isinstance(layer, layers.ZeroPadding2D):
            layer.padding = ((layer.padding[0][1],) * 2,) * 2
        elif isinstance(layer, layers.BatchNormalization):
            layer.epsilon = 1e-5


def _load_timm(body: keras.Model, stored: dict[str, Any]) -> None:
    """Both libraries list layers in order of depth, so each takes the next one of its shape."""

    def depth(module: str) -> list[int]:
        module = re.sub(r"^(conv_stem|bn1)$", "-1", module)
        module = re.sub(r"transition(\d)", r"\1.999", module)
        return [int(number) for number in re.findall(r"-?\d+", module)]

    waiting = sorted((key[:-7] for key in stored if key.endswith(".weight")), key=depth)

    def take(shape: tuple[int, ...]) -> str:
        fitting = [module for module in waiting if stored[f"{module}.weight"].shape == shape]
        if not fitting:
            raise ValueError("they belong to another network")
        waiting.remove(fitting[0])
        return fitting[0]

    for layer in body.layers:
        if isinstance(layer, layers.BatchNormalization):
            module = take(tuple(layer.gamma.shape))
            parts = ("weight", "bias", "running_mean", "running_var")
            layer.set_weights([stored[f"{module}.{part}"] for part in parts])
        elif isinstance(layer, layers.Conv2D | layers.DepthwiseConv2D):
            axes = (2, 3, 1, 0) if isinstance(layer, layers.Conv2D) else (2, 3, 0, 1)
            module = take(tuple(layer.kernel.shape[axis] for axis in np.argsort(axes)))
            bias = [stored[f"{module}.bias"]] if layer.use_bias else []
            layer.set_weights([stored[f"{module}.weight"].transpose(axes), *bias])
