import json

import numpy as np
import pytest
from PIL import Image

from hybrid import annotations
from hybrid.annotations import Shape
from hybrid.annotations.labelme import write_labelme
from hybrid.belief import Frame
from hybrid.core.facts import LEVELS, Variable, Vocabulary
from hybrid.fusion.folders import fuse_folders
from hybrid.fusion.method import Method
from hybrid.fusion.tiles import tile_masses, tile_shares

SIZE = (128, 64)
CUES = tuple(Variable(name, "cue", LEVELS, (0.05, 0.2, 0.5)) for name in ("leaves", "grate"))
OVERLAPPING = Vocabulary("gully", CUES, ("Blocked", "Clear"))


def band(label, left, right, certainty="sure"):
    return Shape(label, "box", ((left, 0), (right, 1)), label, frozenset([certainty]))


@pytest.fixture
def annotate(tmp_path):
    """Each expert keeps labelme files in a folder of their own, on images that all share."""

    def save(expert, name, *shapes, flags=None):
        image = tmp_path / "panel/images" / f"{name}.png"
        image.parent.mkdir(parents=True, exist_ok=True)
        Image.linear_gradient("L").resize(SIZE).save(image)
        path = tmp_path / "panel" / expert / f"{name}.json"
        write_labelme(path, shapes, image=f"../images/{name}.png", size=SIZE, flags=flags)

    return save


@pytest.fixture
def panel(annotate):
    for expert in "abc":
        annotate(expert, "agreed", band("rock", 0, 0.5))
    for expert in "ab":
        annotate(expert, "disputed", band("rock", 0, 0.5), band("sand", 0.5, 1))
    annotate("c", "disputed", band("sand", 0, 1, "not sure"))


def maps_of(folder, vocabulary=None):
    return {
        each.image.stem: each.example().maps
        for each in annotations.load(folder, vocabulary)
        if each.annotated
    }


def test_a_mass_is_share_times_certainty():
    frame = Frame(["rock", "sand"])
    shapes = [
        band("rock", 0, 0.25),
        band("rock", 0.25, 0.5, "not sure"),
        band("sand", 0.5, 0.75, "moderately sure"),
    ]
    masses = tile_masses(tile_shares(shapes, (1, 1)), 1, frame, frame.parse)
    assert masses.power_set()[0] == pytest.approx([0, 1 / 4, 1 / 8, 5 / 8])


@pytest.mark.parametrize("order", [1, -1])
def test_the_smaller_shape_lies_on_top(order):
    shares = tile_shares([band("sand", 0, 1), band("rock", 0, 0.25)][::order], (1, 1))
    assert {label: share[0] for (label, _), share in shares.items()} == {"rock": 0.25, "sand": 0.75}


def test_fused_folders_become_soft_labels(panel, run_hybrid, tmp_path):
    fused = json.loads(run_hybrid("fuse", "panel", "--out", "fused", "--format", "json").stdout)
    assert [each["name"] for each in fused["images"]] == ["disputed", "agreed"]
    assert fused["images"][0]["conflict"] == pytest.approx(8 / 9 * 1 / 3 / 2)
    agreement = {each["expert"]: each["agreement"] for each in fused["experts"]}
    assert agreement == pytest.approx({"a": 1, "b": 1, "c": 2 / 3})
    maps = maps_of(tmp_path / "fused")
    assert maps["agreed"]["rock"][9, 9] == pytest.approx(26 / 27 + 1 / 54, abs=0.003)
    assert np.isnan(maps["agreed"]["rock"][:, 64:]).all()
    assert 0.5 < maps["disputed"]["rock"][9, 9] < maps["disputed"]["sand"][9, 99] < 1
    with Image.open(tmp_path / "fused/conflict/disputed.png") as conflict:
        red, green, _ = np.moveaxis(np.asarray(conflict), -1, 0)
    assert (red > green)[:, :64].all() and (red == green)[:, 64:].all()
    assert "disputed" in (tmp_path / "fused/report.html").read_text(encoding="utf-8")


def test_a_drawn_class_can_stand_for_a_union(annotate, run_hybrid, tmp_path):
    annotate("a", "x", band("cobble", 0, 0.5), band("silt", 0.5, 1))
    annotate("b", "x", band("rock", 0, 0.5), band("shadow", 0.5, 1))
    means = ["--means", "cobble=rock|sand", "--means", "shadow=*"]
    result = run_hybrid(
        "fuse", "panel/a", "panel/b", *means, "--tile", "64", "-o", "fused", "--format", "json"
    )
    assert json.loads(result.stdout)["images"][0]["conflict"] == 0
    assert set(maps_of(tmp_path / "fused")["x"]) == {"rock", "sand", "silt"}


def test_cues_that_overlap_are_fused_apart_and_classes_too(annotate, tmp_path):
    for expert, label in zip("abc", ["Blocked", "Clear", "Blocked"], strict=True):
        annotate(expert, "x", band("grate", 0, 0.75), band("leaves", 0, 0.5), flags={label: True})
    fuse_folders([tmp_path / "panel"], Method(), vocabulary=OVERLAPPING, out=tmp_path / "fused")
    maps = maps_of(tmp_path / "fused", OVERLAPPING)["x"]
    assert [maps[cue][9, x].round(1) for cue in ("grate", "leaves") for x in (9, 80, 120)] == [
        1,
        1,
        0,
        1,
        0,
        0,
    ]
    assert [
        each.label for each in annotations.load(tmp_path / "fused", OVERLAPPING) if each.annotated
    ] == ["Blocked"]


def test_an_expert_who_made_only_strokes_denies_nothing_elsewhere(annotate, tmp_path):
    annotate("a", "x", band("leaves", 0, 1), band("grate", 0, 1))
    strokes = band("leaves", 0, 0.25), band("not leaves", 0.75, 1)
    annotate("b", "x", *strokes, flags={"partly drawn": True})
    fuse_folders([tmp_path / "panel"], Method(), vocabulary=OVERLAPPING, out=tmp_path / "fused")
    maps = maps_of(tmp_path / "fused", OVERLAPPING)["x"]
    assert maps["leaves"][9, 64] == maps["grate"][9, 120] > 0.8
    assert maps["leaves"][9, 120] == pytest.approx(0.5, abs=0.01)


def test_a_second_run_replaces_its_own_files_and_no_others(panel, run_hybrid, tmp_path):
    run_hybrid("fuse", "panel", "--out", "fused")
    run_hybrid("fuse", "panel", "--out", "fused", "--means", "sand=rock|silt")
    assert sorted(each.name for each in (tmp_path / "fused/masks").iterdir()) == ["rock", "silt"]
    (tmp_path / "fused/minutes.txt").write_text("Agreed to look again.")
    assert "minutes.txt" in run_hybrid("fuse", "panel", "--out", "fused", status=1).stderr
    assert "already holds" in run_hybrid("fuse", "panel", "--out", "panel/a", status=1).stderr
    assert sorted(each.name for each in tmp_path.iterdir()) == ["fused", "panel"]


def test_bad_files_are_named_and_the_rest_is_fused(panel, run_hybrid, tmp_path):
    (tmp_path / "panel/b/disputed.json").write_text("{")
    Image.new("L", SIZE, 250).save(tmp_path / "panel/c/agreed.png")
    result = run_hybrid("fuse", "panel", "--format", "json", status=1)
    assert [each["experts"] for each in json.loads(result.stdout)["images"]] == [["a", "c"]]
    assert "disputed.json" in result.stderr and "different pictures" in result.stderr


def test_experts_with_no_image_in_common_are_refused(annotate, run_hybrid):
    annotate("a", "x", band("rock", 0, 1))
    annotate("b", "y", band("rock", 0, 1))
    assert "no image in common" in run_hybrid("fuse", "panel", status=1).stderr
    assert "two or more experts" in run_hybrid("fuse", "panel/a", status=2).stderr


def test_a_word_from_outside_the_domain_needs_a_meaning(annotate, run_hybrid, tmp_path):
    for expert in "ab":
        annotate(expert, "x", band("gravel", 0, 1))
    assert "nothing to fuse" in run_hybrid("fuse", "panel", "-d", "seabed", status=1).stderr
    run_hybrid("fuse", "panel", "-d", "seabed", "--means", "gravel=cobble|sand", "-o", "fused")
    assert set(maps_of(tmp_path / "fused")["x"]) == {"cobble", "sand"}


def test_a_label_cannot_lead_out_of_the_folder(annotate, run_hybrid, tmp_path):
    for expert in "ab":
        annotate(expert, "x", band("../../elsewhere", 0, 1))
    assert "cannot name a folder" in run_hybrid("fuse", "panel", "-o", "fused", status=1).stderr
    assert [each.name for each in tmp_path.iterdir()] == ["panel"]
