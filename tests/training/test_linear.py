"""The default training, and the heads that follow strokes. Both run the real trunk."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw
from sklearn.linear_model import LogisticRegression

import hybrid
from hybrid.annotations import Annotation, load
from hybrid.core.errors import HybridError
from hybrid.explanation.options import LimeOptions
from hybrid.training.job import plan_training
from hybrid.training.linear.regression import regress
from hybrid.training.live import LiveLearner

SIDE = 256
SMALL = {"size": 128}


def road(path, seed, radius=0, *, labelled=True, side=SIDE):
    """Saves a picture of grey stones, with a brown hole of this radius. Returns its centre."""
    rng = np.random.default_rng(seed)
    stones = Image.fromarray(rng.integers(90, 170, (24, 24), np.uint8))
    image = stones.resize((side, side), Image.Resampling.BICUBIC).convert("RGB")
    x, y = rng.uniform(0.25 * side, 0.75 * side, 2).tolist()
    shapes = []
    if radius:
        ImageDraw.Draw(image).circle((x, y), radius, fill=(90, 50, 20))
        shapes = [{"label": "hole", "shape_type": "circle", "points": [[x, y], [x + radius, y]]}]
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)
    if labelled:
        label(path, shapes)
    return x, y


def label(path, shapes, **flags):
    document = {"shapes": shapes, "flags": flags, "imagePath": path.name}
    path.with_suffix(".json").write_text(json.dumps(document))


def holes(root, count=10, radius=18):
    """A domain made before anything was drawn. A hole of radius 18 covers 1.5%."""
    domain = hybrid.new(root, cues=["hole"], classes=["Holed", "Sound"], background="Sound")
    for seed in range(count):
        road(root / "images" / f"{seed}.png", seed, radius * (seed % 2 == 0))
    return domain


def test_a_small_cue_is_found_and_is_not_level_zero(tmp_path):
    domain = holes(tmp_path / "roads")
    before = domain.files.ontology.read_text()
    (domain.files.detector / "weights.npz").write_text("of an earlier model")
    trained = hybrid.train(domain)

    assert domain.files.ontology.read_text() == before.replace(">0.05<", ">0.002<")
    assert not (domain.files.detector / "weights.npz").exists()
    assert trained.held_out["hole"].right == trained.held_out["hole"].images >= 8
    for seed, radius, wanted in [(50, 18, "Holed"), (51, 11, "Holed"), (52, 0, "Sound")]:
        road(tmp_path / "new.png", seed, radius, labelled=False)
        record = domain.classify(tmp_path / "new.png")
        assert record.label == wanted and record.probability > 0.8
        share = np.pi * radius**2 / SIDE**2
        assert record.facts["hole"].coverage == pytest.approx(share, rel=0.5, abs=1e-4)


def test_a_cut_that_a_person_set_stays(tmp_path):
    domain = holes(tmp_path / "roads", count=2)
    assert plan_training(domain, keep_cuts=True).vocabulary["hole"].cuts[0] == 0.05
    domain.files.ontology.write_text(domain.files.ontology.read_text().replace(">0.05<", ">0.03<"))
    plan = plan_training(hybrid.load(workspace=domain.files.root))
    assert plan.vocabulary["hole"].cuts[0] == 0.03
    assert "hole is drawn but level zero in 1 images" in plan.summary.findings[0].message


def test_a_drawn_cue_that_the_default_cut_hides_is_a_mistake(tmp_path):
    domain = holes(tmp_path / "roads", count=4)
    hybrid.train(domain, keep_cuts=True, settings=SMALL)
    road(tmp_path / "test" / "a.png", 70, 18)
    (scores,) = hybrid.evaluate(domain, tmp_path / "test").models
    assert [(each.truth, each.label) for each in scores.mistakes] == [("Holed", "Sound")]


@pytest.mark.parametrize(("radius", "size"), [(100, 256), (20, 384), (4, 640)])
def test_smaller_cues_are_seen_at_a_higher_resolution(tmp_path, radius, size):
    road(tmp_path / "photos" / "a.png", 0, radius, side=640)
    domain = hybrid.new(tmp_path / "roads", images=tmp_path / "photos")
    assert plan_training(domain).settings.size == size
    assert domain.vocabulary["hole"].value_at(np.pi * radius**2 / 640**2) == "one"


def test_one_picture_trains_without_keras(tmp_path):
    holes(tmp_path / "roads", count=1)
    program = "import sys, hybrid; hybrid.train(workspace='roads'); print('keras' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert done.stdout.strip() == b"False", done.stderr
    record = hybrid.load(workspace=tmp_path / "roads").classify(tmp_path / "roads/images/0.png")
    assert record.facts["hole"].value == "one"


def test_levels_alone_teach_a_map_and_class_folders_a_category(tmp_path):
    rows = ["image,hole"]
    for seed in range(12):
        name = f"{['Holed', 'Sound'][seed % 2]}/{seed}.png"
        road(tmp_path / "photos" / name, seed, 50 * (seed % 2 == 0), labelled=False)
        rows.append(f"{name},{['one', 'zero'][seed % 2]}")
    (tmp_path / "photos" / "labels.csv").write_text("\n".join(rows))
    domain = hybrid.new(tmp_path / "roads", from_folders=tmp_path / "photos", cues=["hole"])
    hybrid.train(domain, settings=SMALL)

    for radius, wanted in [(50, ("Holed", "one")), (0, ("Sound", "zero"))]:
        road(tmp_path / "new.png", 60, radius, labelled=False)
        facts = domain.classify(tmp_path / "new.png").facts
        assert (facts["kind"].value, facts["hole"].value) == wanted
    record = domain.classify(
        tmp_path / "photos/Holed/0.png", explain=True, lime=LimeOptions(samples=40)
    )
    assert record.label == "Holed" and record.explanation


def test_a_setting_for_keras_chooses_keras(tmp_path):
    domain = holes(tmp_path / "roads", count=2)
    assert plan_training(domain, seed=3).recipe.architecture == "linear"
    assert plan_training(domain, tune="late").recipe.architecture == "shared"
    with pytest.raises(HybridError, match="steps would have no effect"):
        plan_training(domain, architecture="linear", steps=10)


def test_maps_follow_strokes_and_offer_the_strangest_picture(tmp_path):
    def stroke(name, x, y, half):
        corners = [[x - half, y - half], [x + half, y + half]]
        return {"label": name, "shape_type": "rectangle", "points": corners}

    def fit(*shapes):
        label(tmp_path / "a.png", shapes, **{"partly drawn": True})
        live.fit(load(tmp_path, None).annotations, ["hole", "crack"])

    def said_at(name, x, y):
        maps = live.maps(Annotation(tmp_path / name, (SIDE, SIDE)))
        assert list(maps) == ["hole"]
        return maps["hole"][int(y) // 4, int(x) // 4]

    live, hole = LiveLearner(), road(tmp_path / "a.png", 0, 40, labelled=False)
    other = road(tmp_path / "b.png", 1, 40, labelled=False)
    assert live.maps(Annotation(tmp_path / "b.png", (SIDE, SIDE))) == {}
    fit(stroke("hole", *hole, 25))
    assert said_at("b.png", *other) > 0.5 > said_at("b.png", 12, 12)
    fit(stroke("not hole", *hole, 25), stroke("hole", 25, 25, 22))
    assert said_at("a.png", *hole) < 0.5 < said_at("a.png", 25, 25)

    fit(stroke("hole", *hole, 25), stroke("not hole", 25, 25, 22))
    Image.radial_gradient("L").save(tmp_path / "strange.png")
    seen = Annotation(tmp_path / "a.png", (SIDE, SIDE))
    gone, strange = (replace(seen, image=tmp_path / name) for name in ("gone.png", "strange.png"))
    assert live.most_useful([gone, seen, strange]) == [strange, seen, gone]


def test_the_solver_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 6))
    rows = 5 + (rows - rows.mean(axis=0)) / rows.std(axis=0)
    wanted = rows[:, :2] - rows[:, 2:4] + rng.normal(size=(300, 2)) > 0.5
    emphasis = rng.random((300, 2)) / 150
    fitted = regress(rows, wanted, emphasis, penalty=0.05)
    for at in range(2):
        theirs = LogisticRegression(C=20, tol=1e-8).fit(rows, wanted[:, at], emphasis[:, at])
        ours = rows @ fitted.weights[:, at] + fitted.bias[at]
        np.testing.assert_allclose(ours, theirs.decision_function(rows), atol=0.1)
