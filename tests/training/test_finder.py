import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from hybrid.perception import boxes
from hybrid.perception.finder import candidates_in
from hybrid.simulation.sonar.sketches import sketch_mine
from hybrid.training import crops
from hybrid.training.plan import make_plan
from hybrid.training.recipe import read_recipe
from hybrid.training.search.batches import finder_target
from hybrid.training.search.material import labelled_material

RECIPE = """
format = 2
shallow = true
weights = "random"
size = 64
grey = true
focus = "object"
steps = 1
batch = 2
[split]
val = 0
test = 0
[[data]]
path = "frames"
rename = { 255 = "object" }
[search]
steps = 240
batch = 8
sketched = { paste = 0.2, count = 20 }
[[search.data]]
path = "frames"
rename = { 255 = "object" }
paste = 1
"""


def frame(seed):
    """Speckle with one echo and its shadow, and the mask of both."""
    rng = np.random.default_rng(seed)
    pixels, mask = rng.rayleigh(50, (96, 96)).clip(0, 255), np.zeros((96, 96))
    row, column = rng.integers(15, 65, 2)
    pixels[row : row + 8, column : column + 5], pixels[row : row + 8, column + 5 :][:, :12] = 250, 4
    mask[row : row + 8, column : column + 17] = 255
    return pixels.astype(np.uint8), mask.astype(np.uint8), (column, row, column + 17, row + 8)


@pytest.fixture
def recipe(tmp_path):
    for kind, name in enumerate(("images", "masks")):
        (tmp_path / "frames" / name).mkdir(parents=True)
        for seed in range(8):
            Image.fromarray(frame(seed)[kind]).save(tmp_path / "frames" / name / f"{seed}.png")
    (tmp_path / "recipe.toml").write_text(RECIPE)
    return read_recipe(tmp_path / "recipe.toml")


@given(st.integers(20, 100), st.integers(20, 100), st.integers(6, 90), st.integers(6, 60))
def test_the_answer_that_is_taught_reads_back_as_the_box(column, row, across, down):
    box = np.array([column - across / 2, row - down / 2, column + across / 2, row + down / 2])
    target = finder_target([(box, 1.0)])
    answer = np.dstack([np.log(target[..., 1] + 1e-9), target[..., 3:]])
    (found,) = candidates_in(answer, 0.01)
    assert np.abs(found.box - box).max() <= 1


@given(st.integers(0, 10**6))
def test_a_tile_of_bare_ground_misses_the_object(seed):
    mine, rng = (500, 500, 550, 520), np.random.default_rng(seed)
    spots = np.array([(525, 510), (100, 900), (800, 80)])
    left, top, across, down = crops.tile((1024, 1024), [56, 900], rng, spots=spots, avoid=[mine])
    assert not boxes.overlap((left, top, left + across, top + down), mine)


@given(st.integers(0, 10**6))
def test_a_sketched_mine_fills_its_box_and_has_its_shadow_behind_it(seed):
    sketch = sketch_mine(np.random.default_rng(seed))
    drawn = sketch.contrast * sketch.opacity
    rows, columns = np.nonzero(sketch.opacity > 0.3)
    extent = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    assert np.abs(np.subtract(extent, sketch.box)).max() <= 4
    bright, dark = (each.clip(0).sum(axis=0) for each in (drawn, -drawn))
    across = np.arange(len(dark))
    assert np.average(across, weights=bright) < np.average(across, weights=dark)


def test_a_box_of_plain_speckle_counts_for_less_and_is_not_pasted(recipe, sonar, tmp_path):
    speckle = np.random.default_rng(0).rayleigh(50, (96, 96)).clip(0, 255).astype(np.uint8)
    Image.fromarray(np.kron(speckle[:48, :48], np.ones((2, 2), np.uint8))).save(
        tmp_path / "frames" / "images" / "0.png"
    )
    (images,) = make_plan(recipe, sonar.rulebook, tmp_path).searched
    material = labelled_material(recipe.search.data[0], images, "object")
    weights = sorted(weight for ground in material.grounds for _, weight in ground.objects)
    assert weights[0] < 0.5 and weights[1:] == [1] * 7
    assert len(material.cutouts) == 7


def test_a_training_with_masks_finds_its_checkpoint_again(recipe, sonar, tmp_path):
    one, other = (make_plan(recipe, sonar.rulebook, tmp_path) for _ in range(2))
    assert one.stamp == other.stamp


def test_a_trained_finder_finds_an_object_that_it_never_saw(recipe, sonar, tmp_path):
    pytest.importorskip("keras", reason='needs the "train" extra')
    from hybrid.perception.candidates import small_candidates
    from hybrid.perception.detector import Detector
    from hybrid.training.train import train

    trained = train(make_plan(recipe, sonar.rulebook, tmp_path), tmp_path / "out")
    pixels, _, box = frame(99)
    best, *_ = small_candidates(Detector(trained.model, sonar.vocabulary), pixels, (0, 0, 96, 96))
    assert boxes.overlap(best.box, box) > 0.25
