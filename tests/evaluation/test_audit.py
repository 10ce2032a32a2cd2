import json

import numpy as np

from hybrid.evaluation import alterations
from hybrid.evaluation.reliance import forgetting, share_on
from hybrid.explanation.options import LimeOptions
from hybrid.explanation.result import ExplainedOutput, Explanation, Surrogate
from hybrid.images.picture import Picture


def test_a_model_that_reads_the_background_is_found_out(run_hybrid, baseline, survey, tmp_path):
    models = *baseline("biased", sees="ground"), *baseline("sound")
    arguments = "audit", "-d", "sonar", survey, *models, "--explained", 2
    result = json.loads(run_hybrid(*arguments, "--out", "report", "--format", "json").stdout)
    biased, sound = result["models"]
    names = "accuracy_in_place", "accuracy_moved", "target_when_removed", "target_beside"
    assert [sound[name]["value"] for name in names] == [1, 1, 0, 0]
    assert [biased[name]["value"] for name in names] == [1, 0, 1, 1]
    assert sound["lime_on_object"] > 4 * sound["object_area"]
    assert sound["label_changes"]["quarter_turns"]["value"] == 0
    assert sound["label_changes"]["palette"]["value"] == 0  # the red channel stays bright
    assert len(result["forgetting"]) == 1
    page = (tmp_path / "report" / "audit.html").read_text("utf-8")
    assert "What was forgotten" in page and page.count("<title>0.png</title>") == 2


def test_the_built_in_model_gets_its_representative_picks(run_hybrid, repository, tmp_path):
    for label in ("ship", "seafloor"):
        (tmp_path / "set" / label).mkdir(parents=True)
        image = repository / "data" / "sonar" / f"{label}-1.png"
        (tmp_path / "set" / label / image.name).write_bytes(image.read_bytes())
    result = run_hybrid("audit", "-d", "sonar", "set", "--out", "report")
    assert "Label changed by halving" in result.stdout
    assert "No object is outlined" in result.stderr
    assert "data:image" in (tmp_path / "report" / "picks-1.html").read_text("utf-8")


def test_what_is_forgotten_is_background_that_no_longer_speaks_for_the_class():
    columns = np.tile(np.arange(4).repeat(8), (32, 1))
    area = columns == 0

    def explanation(*weights):
        surrogate = Surrogate(
            ExplainedOutput("Ship", None, "log-odds", 0.01), np.array(weights), 1, 1
        )
        return Explanation(columns, {"Ship": surrogate}, {}, 64, LimeOptions())

    before, after = explanation(2, 1, 1, -4), explanation(2, 0, 1, 1)
    maps = forgetting("a.png", Picture(np.zeros((32, 32), np.uint8)), area, before, after)
    assert (maps.before, maps.after, maps.forgotten) == (2 / 3, 2 / 3, 1 / 3)
    assert share_on(area, before) == 0.5


def test_crops_beside_an_object_hold_none_of_it():
    kept = np.zeros((200, 300), bool)
    kept[10:120, 100:180] = True
    crops = list(alterations.beside(Picture(kept * np.uint8(255)), kept))
    assert len(crops) == 3 and not any(crop.pixels.any() for crop in crops)


def test_a_palette_is_told_from_true_colour():
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    amber = (noise[..., :1] * [1, 0.6, 0.1]).astype(np.uint8)
    assert alterations.is_one_hue(Picture(amber)) and not alterations.is_one_hue(Picture(noise))
