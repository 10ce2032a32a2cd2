from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from hybrid.core.errors import HybridError, UsageError
from hybrid.simulation.drain import DrainSimulator
from hybrid.simulation.drain.materials import Materials

CUES = ("leaves", "mud", "plastic_bottle", "water", "grate")


@pytest.fixture(scope="module")
def simulator():
    return DrainSimulator()


def scenes(simulator, kind, count=8, size=96):
    return [simulator.draw(np.random.default_rng(i), size=size, kind=kind) for i in range(count)]


def share(example, cue):
    outline = example.maps["outline"]
    return np.average(example.maps[cue], weights=outline if outline.any() else None)


def test_a_seed_gives_one_scene_whatever_was_drawn_before(simulator):
    scenes(simulator, "mixed")
    for again, fresh in zip(scenes(simulator, None), scenes(DrainSimulator(), None), strict=True):
        assert np.array_equal(again.pixels, fresh.pixels)


@pytest.mark.parametrize("size", [32, 97, 640])
def test_every_kind_is_drawn_at_any_size(simulator, size):
    for kind in simulator.kinds:
        (example,) = scenes(simulator, kind, 1, size)
        assert example.pixels.shape == (size, size, 3)
        assert example.unusable == kind or set(example.maps) == {*CUES, "outline"}


def test_cues_never_overlap_and_the_grate_lies_within_its_outline(simulator):
    for example in scenes(simulator, "mixed", 20):
        assert sum(example.maps[cue] for cue in CUES).max() < 1.01
        assert (example.maps["grate"] <= example.maps["outline"] + 0.01).all()


@pytest.mark.parametrize(
    ("kind", "cue"),
    [
        ("clear", "grate"),
        ("leaves", "leaves"),
        ("silt", "mud"),
        ("litter", "plastic_bottle"),
        ("covered", "plastic_bottle"),
        ("flooded", "water"),
    ],
)
def test_a_kind_puts_its_cue_on_the_grate(simulator, kind, cue):
    assert np.median([share(each, cue) for each in scenes(simulator, kind)]) > 0.15


def test_a_bank_hides_part_of_the_grate(simulator):
    assert 0.1 < np.median([share(each, "grate") for each in scenes(simulator, "banked")]) < 0.7


def test_debris_drawn_on_a_real_grate_takes_its_place_in_the_maps(shared_data):
    drawn = scenes(DrainSimulator(shared_data / "drain", split="held_out"), "aerial", 12)
    shown = []
    for maps in (each.maps for each in drawn):
        middle = maps["outline"] > 0.99
        assert 0.9 < sum(maps[cue] for cue in CUES)[middle].mean() < 1.01
        shown.append(maps["grate"][middle].mean())
    assert min(shown) < 0.5 and max(shown) > 0.99


def test_a_grate_under_debris_keeps_its_outline(simulator):
    buried = [each for each in scenes(simulator, "buried") if share(each, "water") < 0.1]
    assert all(each.maps["outline"].any() for each in buried)
    assert np.median([share(each, "grate") for each in buried]) < 0.02


@pytest.mark.parametrize("kind", ["no_drain", "car"])
def test_a_drain_out_of_sight_has_no_outline(simulator, kind):
    assert np.median([each.maps["outline"].mean() for each in scenes(simulator, kind)]) == 0


def test_wrong_names_are_explained(simulator, tmp_path):
    with pytest.raises(UsageError, match='Did you mean "leaves"'):
        scenes(simulator, "leafs")
    with pytest.raises(UsageError, match='Did you mean "held_out"'):
        DrainSimulator(split="heldout")
    with pytest.raises(HybridError, match="has no materials folder"):
        DrainSimulator(tmp_path)


def test_a_councils_own_texture_is_used(tmp_path: Path):
    (tmp_path / "materials/mud").mkdir(parents=True)
    Image.new("RGB", (300, 200), (200, 40, 0)).save(tmp_path / "materials/mud/Red Clay.JPG")
    materials, rng = Materials(tmp_path, "all"), np.random.default_rng(0)
    assert any(materials.texture(rng, "mud", 1).mean[0] > 190 for _ in range(40))


def test_training_and_held_out_scenes_share_no_material(shared_data):
    def tiles(split):
        materials, rng = Materials(shared_data / "drain", split), np.random.default_rng(0)
        kinds = ["mud", "pavement", "road", "water"] * 30
        found = [materials.texture(rng, kind, 1).levels[-1] for kind in kinds]
        found += materials.litter + [each.pixels for each in materials.roads + materials.gullies]
        return {each.tobytes() for each in found}

    train, held_out = tiles("train"), tiles("held_out")
    assert len(train) > 100 and len(held_out) > 40
    assert not train & held_out
