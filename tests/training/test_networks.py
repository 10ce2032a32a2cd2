from itertools import product

import numpy as np
import pytest

keras = pytest.importorskip("keras", reason='needs the "train" extra')

from hybrid.core.errors import HybridError  # noqa: E402
from hybrid.training.backbones import BACKBONES, build_trunk, load_pretrained  # noqa: E402
from hybrid.training.losses import choice_loss, map_loss, region_loss, triplet_loss  # noqa: E402
from hybrid.training.muon import Muon  # noqa: E402
from hybrid.training.networks import Network, soften_maps  # noqa: E402


@pytest.mark.parametrize("name", BACKBONES)
def test_every_backbone_gives_features_at_four_strides(name):
    trunk = build_trunk(name, timm=False, size=128)
    assert [each.shape[1] for each in trunk.outputs] == [32, 16, 8, 4]


@pytest.mark.filterwarnings("ignore:__array__ implementation")  # raised inside Keras's own saving
def test_weights_load_from_a_keras_file(tmp_path):
    published = keras.applications.MobileNetV2(
        include_top=False, weights=None, input_shape=(96, 96, 3)
    )
    published.save_weights(tmp_path / "mobile.weights.h5")
    trunk = build_trunk("MobileNetV2", timm=False)
    load_pretrained(trunk, "MobileNetV2", str(tmp_path / "mobile.weights.h5"))
    assert all(map(np.array_equal, trunk.get_layer("body").get_weights(), published.get_weights()))


def test_weights_that_cannot_be_read_stop_training(tmp_path):
    trunk = build_trunk("MobileNetV3Large", timm=True, shallow=True)
    with pytest.raises(HybridError, match=r"could not be read from .*--weights"):
        load_pretrained(trunk, "MobileNetV3Large", str(tmp_path / "absent.safetensors"))


def test_the_triplet_loss_is_its_definition():
    classes = np.array([0, 0, 1, 1, 1, 2, 2, -1, -1])
    embedding = np.random.default_rng(0).normal(size=(9, 5)).astype("float32")
    unit = embedding / np.linalg.norm(embedding, axis=1, keepdims=True)
    terms = [
        max(np.linalg.norm(unit[a] - unit[p]) - np.linalg.norm(unit[a] - unit[n]) + 1, 0)
        for a, p, n in product(range(9), repeat=3)
        if a != p and classes[a] == classes[p] > 0 and classes[n] == 0
    ]
    assert float(triplet_loss(classes, embedding)) == pytest.approx(np.mean(terms), rel=1e-4)


def test_what_is_unlabelled_costs_nothing():
    logits = np.random.default_rng(0).normal(size=(2, 4, 4, 1)).astype("float32")
    nothing, ones = np.zeros_like(logits), np.ones((2, 1), "float32")
    targets = {"maps": nothing, "known": nothing, "low": 0 * ones, "high": ones, "emphasis": ones}
    assert float(map_loss(targets, logits)) == 0
    assert float(choice_loss(np.zeros((2, 4), "float32"), logits[:, 0, :, 0])) == 0


def test_a_mistake_costs_more_inside_the_region():
    wanted = np.zeros((1, 8, 8, 2), "float32")
    wanted[:, :4, :4, 1] = 1
    targets = {"maps": wanted, "known": 1 + 0 * wanted, "region": np.array([[0, 1]], "float32")}
    right = 20 * wanted - 10
    inside, outside = right.copy(), right.copy()
    inside[:, :2, :2, 0] = outside[:, 6:, 6:, 0] = 10
    assert float(region_loss(targets, outside)) == pytest.approx(0, abs=1e-3)
    assert float(region_loss(targets, inside)) > 1
    assert float(region_loss(targets | {"known": 0 * wanted}, inside)) == 0


def test_muon_moves_a_convolution_as_far_in_weak_directions_as_in_strong():
    rng = np.random.default_rng(0)
    gradient = (rng.normal(size=(3, 3, 8, 16)) * np.geomspace(1, 30, 16)).astype("float32")
    kernel = keras.Variable(np.zeros_like(gradient))
    Muon(0.1).apply([keras.ops.convert_to_tensor(gradient)], [kernel])
    step = kernel.numpy().reshape(-1, 16)
    assert np.linalg.cond(step) < 2
    assert (step * gradient.reshape(-1, 16)).sum() < 0


def test_a_temperature_softens_only_its_own_map():
    heads = keras.layers.Conv2D(2, 1, bias_initializer="ones", name="maps")
    model = keras.Sequential([keras.Input((2, 2, 3)), heads])
    features = np.random.default_rng(0).normal(size=(1, 2, 2, 3)).astype("float32")
    before = np.asarray(model(features))
    soften_maps(Network(model, None, model), ["mud", "grate"], {"mud": 2, "shape": 5})
    assert np.allclose(model(features), before / [2, 1], atol=1e-6)
