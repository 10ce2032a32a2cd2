"""The architectures. Each has a fixed part, whose features can be kept, and a part that learns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import keras
from keras import layers, ops

from hybrid.perception.settings import Settings
from hybrid.training.backbones import (
    backbone_named,
    build_trunk,
    freeze,
    in_timm_layout,
    load_pretrained,
)
from hybrid.training.cooccurrence import perceptron, texture_features
from hybrid.training.recipe import Recipe
from hybrid.training.targets import MAP_STRIDE

_FIXED_UP_TO = {"frozen": 32, "late": 16, "most": 8}


@dataclass(frozen=True)
class Network:
    """`whole` takes 0..255 pixels to a dict of logits and the `embedding`.

    It is `head` applied to the list of features from `trunk`, which is None without a backbone.
    """

    whole: keras.Model
    trunk: keras.Model | None
    head: keras.Model


def build_network(recipe: Recipe, settings: Settings, *, pretrained: bool) -> Network:
    side = settings.size if settings.square else None
    pixels = keras.Input((side, side, 1 if settings.grey else 3), name="pixels")
    if recipe.architecture == "per-cue":
        whole = keras.Model(pixels, _small_networks(pixels, settings))
        return Network(whole, None, whole)
    if recipe.architecture == "cooccurrence":
        trunk = keras.Model(pixels, [texture_features(pixels)], name="features")
        texture, kind = keras.Input(trunk.outputs[0].shape[1:]), recipe.outputs.replace("-", "_")
        judged = perceptron(texture, settings, width=recipe.width, kind=kind)
        head = keras.Model([texture], judged, name="head")
        return Network(keras.Model(pixels, head(trunk.outputs)), trunk, head)

    name = backbone_named(recipe.backbone)
    timm = in_timm_layout(name, recipe.weights)
    backbone = build_trunk(name, timm=timm, size=side, shallow=recipe.shallow)
    if pretrained:
        load_pretrained(backbone, name, recipe.weights)
    if recipe.tune != "full" or recipe.weights != "random":
        freeze(backbone, up_to=_FIXED_UP_TO.get(recipe.tune))
    colour = ops.concatenate([pixels] * 3, axis=-1) if settings.grey else pixels
    *fine, deep = backbone(colour)
    features = [deep]
    if settings.maps:
        shade = layers.Rescaling(1 / 32, -3)(layers.AveragePooling2D(MAP_STRIDE)(pixels))
        features = [shade, *fine, deep]
    trunk = keras.Model(pixels, features, name="features")

    inputs = [keras.Input(each.shape[1:]) for each in features]
    heads = _published_head if recipe.architecture == "published" else _cue_heads
    head = keras.Model(inputs, heads(inputs, recipe, settings), name="head")
    return Network(keras.Model(pixels, head(features)), trunk, head)


def soften_maps(network: Network, maps: list[str], temperatures: Mapping[str, float]) -> None:
    """Divide the logits of each map that has a temperature by it."""
    if temperatures.keys() & maps:
        heads = network.head.get_layer("maps")
        divisors = [temperatures.get(name, 1) for name in maps]
        heads.set_weights([each / divisors for each in heads.get_weights()])


def _cue_heads(features: list[Any], recipe: Recipe, settings: Settings) -> dict[str, Any]:
    deep = features[-1]
    outputs = {"scene": layers.GlobalAveragePooling2D()(deep)}
    outputs["embedding"] = outputs["scene"]
    if settings.maps:
        outputs["maps"] = _draw_maps(features, outputs["scene"], recipe, len(settings.maps))
    if recipe.focus in settings.maps:
        index = settings.maps.index(recipe.focus)
        focus = ops.stop_gradient(ops.sigmoid(outputs["maps"][..., index : index + 1]))
        pooled = [_pool_over(features[-2], focus, 16), _pool_over(deep, focus, 32)]
        outputs["embedding"] = ops.concatenate([pooled[0] / 8, pooled[1]], axis=-1)
        # A second look at all that was outlined can withdraw it, as when it is only relief.
        confirm = layers.Dense(
            1, kernel_initializer="zeros", bias_initializer="ones", name="confirm"
        )(outputs["embedding"])
        doubt = layers.Reshape((1, 1, 1))(ops.softplus(-2 * confirm))
        only_focus = layers.Rescaling([float(name == recipe.focus) for name in settings.maps])
        outputs["maps"] -= only_focus(ops.concatenate([doubt] * len(settings.maps), axis=-1))
    described = layers.Dropout(0.2)(outputs["embedding"])
    for name, values in settings.categories.items():
        outputs[f"fact_{name}"] = _logits(f"fact_{name}", len(values))(described)
        if recipe.focus in settings.maps:
            outputs[f"fact_{name}"] += _strongest_sign(deep, f"sign_{name}", len(values))
    if settings.unusable:
        outputs["gate"] = _logits("gate", 1 + len(settings.unusable))(outputs["scene"])
    if settings.reads_inverted:
        outputs["polarity"] = _logits("polarity", 2)(outputs["scene"])
    return outputs


def _logits(name: str, count: int) -> layers.Dense:
    return layers.Dense(count, kernel_initializer="zeros", name=name)


def _strongest_sign(features: Any, name: str, count: int) -> Any:
    """Each value's best evidence anywhere: one wing, or a boat too small for the object's map."""
    cells = layers.Reshape((-1, features.shape[-1]))(layers.Dropout(0.1)(features))
    return ops.logsumexp(2 * _logits(name, count)(cells), axis=1)


def _draw_maps(features: list[Any], scene: Any, recipe: Recipe, count: int) -> Any:
    """A small feature pyramid. Its last layer holds one filter, the cue's head, for each map."""
    (shade, *fine, deep), width = features, recipe.width

    def project(tensor: Any, channels: int, name: str) -> Any:
        start = keras.initializers.VarianceScaling(0.05)  # backbones' features are not unit size
        return layers.Conv2D(channels, 1, kernel_initializer=start, name=name)(tensor)

    def refined(tensor: Any, stride: int) -> Any:
        for layer in range(recipe.depth):
            name = f"refine_{stride}_{layer}"
            more = layers.Conv2D(
                tensor.shape[-1], 3, padding="same", kernel_initializer="zeros", name=name
            )
            tensor = layers.ReLU()(tensor + more(tensor))
        return tensor

    context = layers.Dense(width, kernel_initializer="zeros", name="context")(scene)
    drawn = layers.ReLU()(project(deep, width, "deep") + layers.Reshape((1, 1, width))(context))
    drawn = refined(drawn, 32)
    fine[0] = ops.concatenate([fine[0] / 4, shade], axis=-1)
    widths = (width, width // 2, max(width // 4, 8))
    for stride, skip, channels in zip((16, 8, 4), reversed(fine), widths, strict=True):
        coarse = layers.Conv2DTranspose(channels, 2, strides=2, name=f"coarse_{stride}")(drawn)
        joined = coarse + project(skip, channels, f"skip_{stride}")
        blend = layers.Conv2D(channels, 3, padding="same", activation="relu", name=f"mix_{stride}")
        drawn = refined(blend(layers.ReLU()(joined)), stride)
    rare = keras.initializers.Constant(-2.0)
    return layers.Conv2D(count, 1, bias_initializer=rare, name="maps")(drawn)


def _pool_over(features: Any, focus: Any, stride: int) -> Any:
    """The mean of the features under the object, or of all of them where there is none."""
    weights = layers.AveragePooling2D(stride // MAP_STRIDE)(focus) + 1e-4
    mean = layers.GlobalAveragePooling2D()
    return mean(features * weights) / mean(weights)


def _published_head(features: list[Any], recipe: Recipe, settings: Settings) -> dict[str, Any]:
    """Natarajan and Nambiar's classifier."""
    hidden = layers.Dense(1024, "relu", name="wide")(layers.Flatten()(features[-1]))
    hidden = layers.Dense(512, "relu", name="narrow")(layers.Dropout(0.25)(hidden))
    hidden = layers.BatchNormalization(momentum=0.9, name="steady")(hidden)
    ((name, values),) = settings.categories.items()
    logits = layers.Dense(len(values), name=f"fact_{name}")(layers.Dropout(0.25)(hidden))
    return {"embedding": hidden, "scene": hidden, f"fact_{name}": logits}


def _small_networks(pixels: Any, settings: Settings) -> dict[str, Any]:
    """Thakker et al.'s detectors: a separate small CNN gives each cue's level."""
    outputs, hidden = {}, []
    decay = keras.regularizers.L2(0.001)
    for name, values in settings.categories.items():
        seen = layers.Rescaling(1 / 255)(pixels)
        for channels in (16, 32, 64):
            seen = layers.Conv2D(channels, 3, padding="same", activation="relu")(seen)
            seen = layers.MaxPooling2D()(seen)
        hidden.append(layers.Dense(64, "relu", kernel_regularizer=decay)(layers.Flatten()(seen)))
        dropped = layers.Dropout(0.4)(hidden[-1])
        outputs[f"fact_{name}"] = layers.Dense(len(values), name=f"fact_{name}")(dropped)
    embedding = ops.concatenate(hidden, axis=-1)
    return {**outputs, "embedding": embedding, "scene": embedding}
