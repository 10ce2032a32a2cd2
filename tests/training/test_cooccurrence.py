from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from skimage.feature import graycomatrix, graycoprops

pytest.importorskip("keras", reason="needs the train extra")

import hybrid
from hybrid import belief
from hybrid.annotations import Shape
from hybrid.annotations.labelme import write_labelme
from hybrid.core.errors import HybridError
from hybrid.fusion.folders import fuse_folders
from hybrid.fusion.method import Method
from hybrid.training.cooccurrence import least_committed, perceptron_loss, texture_features
from hybrid.training.plan import make_plan
from hybrid.training.recipe import Augment, Data, Recipe, Simulated, SplitSettings
from hybrid.training.sample import UNLABELLED
from hybrid.training.train import train

RECIPE = Recipe(
    architecture="cooccurrence",
    size=32,
    grey=True,
    steps=150,
    views=160,
    learning_rate=0.05,
    patience=0,
)


def test_the_features_match_scikit_image():
    noise = np.random.default_rng(0).integers(0, 128, (33, 33))
    pixels = noise[1:, 1:] + noise[:-1, :-1]
    pixels[2:, 2:] = (pixels[2:, 2:] + pixels[:-2, :-2]) // 2
    ours = np.asarray(texture_features(np.float32(pixels)[None, ..., None])).reshape(4, 6)
    for features, degrees in zip(ours, (0, 45, 90, 135), strict=True):
        distance = 2 * 2**0.5 if degrees % 90 else 2  # its rows count downwards, so its angles do
        joint = graycomatrix(
            np.uint8(pixels // 16), [distance], [-np.radians(degrees)], 16, True, True
        )
        named = (
            graycoprops(joint, each).item()
            for each in ("ASM", "contrast", "entropy", "correlation")
        )
        diagonal = np.diagonal(joint[..., 0, 0])
        expected = np.divide([*named, diagonal.sum(), (diagonal**2).sum()], [1, 15, 1, 1, 1, 1])
        assert features == pytest.approx(expected, abs=1e-3)


def test_the_masses_of_agreeing_experts_are_recovered_from_their_labels():
    masses = belief.Masses.of({"A": 0.3, "A|B": 0.5, "A|B|C": 0.2})
    recovered = least_committed(np.float32(belief.pignistic(masses)))
    assert np.asarray(recovered) == pytest.approx(masses.power_set()[:, 1:], abs=1e-6)


@pytest.mark.parametrize(
    ("kind", "aim"), [("hard", [1, 0]), ("singletons", [1, 1 / 3]), ("power_set", [0.5, 0, 0.5])]
)
def test_each_kind_of_output_has_its_own_target(kind, aim):
    targets = {"maps": np.float32([[[[0.75, 0.25]]]]), "known": np.ones((1, 1, 1, 2), np.float32)}
    assert float(perceptron_loss(targets, {kind: np.float32([aim])})) == pytest.approx(0, abs=1e-6)
    assert float(perceptron_loss(targets, {kind: np.float32([aim]) + 1})) == pytest.approx(
        len(aim), abs=1e-3
    )


def test_it_needs_cues_that_exclude_each_other(tmp_path):
    recipe = replace(RECIPE, simulated=[Simulated("sonar", count=4)])
    with pytest.raises(HybridError, match="exclude each other"):
        make_plan(recipe, hybrid.load("sonar").rulebook, tmp_path)


def test_ground_of_one_kind_is_a_counterexample_for_the_others(tmp_path):
    Image.linear_gradient("L").save(tmp_path / "x.png")
    shape = Shape("sand", "box", ((0, 0), (0.5, 1)))
    write_labelme(tmp_path / "x.json", [shape], image="x.png", size=(256, 256))
    recipe = replace(
        RECIPE, data=[Data(".", hold_out=False)], simulated=[Simulated("seabed", count=4)]
    )
    plan = make_plan(recipe, hybrid.load("seabed").rulebook, tmp_path)
    flat = plan.sources[0].load(0).maps[plan.names.index("flat")]
    assert (flat[0, 0], flat[0, -1]) == (0, UNLABELLED)


def test_a_panel_teaches_the_seabed_domain_sand_and_cobble(tmp_path):
    rng = np.random.default_rng(0)

    def ground(cue):
        grain = 1 if cue == "sand" else 4
        pixels = rng.integers(40, 160, (32 // grain,) * 2, np.uint8)
        return Image.fromarray(pixels).resize((32, 32), Image.Resampling.BICUBIC)

    (tmp_path / "images").mkdir()
    for number, cue in enumerate(["sand", "cobble"] * 6):
        ground(cue).save(tmp_path / f"images/{number}.png")
        mistaken = "sand" if number % 4 == 1 else cue
        for expert, label, flag in ("a", cue, "sure"), ("b", mistaken, "not sure"):
            shape = Shape(label, "box", ((0, 0), (1, 1)), flags=frozenset([flag]))
            write_labelme(
                tmp_path / expert / f"{number}.json",
                [shape],
                image=f"../images/{number}.png",
                size=(32, 32),
            )
    seabed = hybrid.load("seabed")
    fuse_folders([tmp_path], Method(), vocabulary=seabed.vocabulary, out=tmp_path / "fused")

    data = [Data("fused", absent=["flat", "rock", "ripple", "shadow", "silt"])]
    recipe = replace(
        RECIPE,
        outputs="power-set",
        data=data,
        split=SplitSettings("random", val=0, test=0),
        augment=Augment(enabled=False),
    )
    trained = train(make_plan(recipe, seabed.rulebook, tmp_path), tmp_path / "out")
    taught = hybrid.load("seabed", model=trained.model)
    assert [taught.classify(ground(cue)).label for cue in ("sand", "cobble")] == ["Sand", "Cobble"]
