import json
import shutil

import pytest

from hybrid.annotations import load


@pytest.fixture
def evaluate(run_hybrid):
    def run(*arguments, status=0):
        result = run_hybrid("evaluate", "-d", "sonar", *arguments, "--format=json", status=status)
        return json.loads(result.stdout)

    return run


def test_the_figures_are_those_of_classify(evaluate, sonar, survey):
    (model,) = evaluate(survey, "--rename", "ship=object")["models"]
    annotations = load(survey, sonar.vocabulary)
    records = list(sonar.classify_many([each.image for each in annotations]))
    right = [r.label == a.label for r, a in zip(records, annotations, strict=True)]
    assert (model["images"], model["scenes"]) == (24, 12)
    assert model["accuracy"]["value"] == sum(right) / 24
    assert model["decided"]["value"] == sum(r.status == "decided" for r in records) / 24


def test_models_stand_side_by_side_on_one_page(run_hybrid, evaluate, baseline, survey, tmp_path):
    folder = tmp_path / "set"
    for number, name in ((0, "ship/a"), (12, "seafloor/b"), (2, "SEAFLOOR/<i>"), (14, "plane/d")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(survey / f"{number}.png", folder / f"{name}.png")
    arguments = folder, *baseline("one"), *baseline("two"), "--classes", "ship,seafloor"
    first, second = evaluate(*arguments, "--out", "report")["models"]
    assert first["confusion"]["counts"] == [[1, 0], [1, 1]]
    assert first["classes"]["Ship"]["precision"]["value"] == 0.5
    assert (second["name"], second["gain"]["value"]) == ("two", 0)
    page = (tmp_path / "report" / "evaluation.html").read_text("utf-8")
    assert "&lt;i&gt;.png" in page and page.count("data:image/jpeg") == 2
    assert "66.7%" in run_hybrid("evaluate", "-d", "sonar", *arguments).stdout


def test_what_any_model_trained_on_is_left_out_with_its_scene(evaluate, baseline, survey):
    models = *baseline("one", trained_on=[0]), *baseline("two", trained_on=[12, 13])
    result = evaluate(survey, *models)
    assert [each["images"] for each in result["models"]] == [20, 20]
    assert "Left out 4 images that were trained on" in result["notes"][0]
    result = evaluate(survey, *models, "--include-trained")
    assert result["models"][0]["images"] == 24 and "too good" in result["notes"][0]


def test_a_set_that_was_all_trained_on_is_refused(run_hybrid, baseline, survey):
    model = baseline("all", trained_on=range(24))
    result = run_hybrid("evaluate", "-d", "sonar", survey, *model, status=1)
    assert "all 24 images, or their scenes, were trained on" in result.stderr


def test_folds_are_tested_on_what_each_held_out(run_hybrid, evaluate, baseline):
    folds = *baseline("one", held_out=[0, 12]), *baseline("two", held_out=[2, 14, 16])
    assert [each["images"] for each in evaluate(*folds)["models"]] == [2, 3]
    assert [each["images"] for each in evaluate(*folds, "--pool")["models"]] == [5]
    overlapping = baseline("three", held_out=[0])
    run_hybrid("evaluate", "-d", "sonar", *folds, *overlapping, "--pool", status=2)


def test_a_damaged_image_is_reported_and_the_rest_are_scored(evaluate, baseline, survey, tmp_path):
    folder = shutil.copytree(survey, tmp_path / "set")
    (folder / "3.png").write_bytes((survey / "3.png").read_bytes()[:500])
    result = evaluate(folder, *baseline("one"), status=1)
    assert result["models"][0]["images"] == 23
    assert "3.png" in result["findings"][0]["message"]


def test_maps_are_compared_with_outlines_but_not_with_boxes(evaluate, run_hybrid, survey, tmp_path):
    run_hybrid("simulate", "--count", "4", "--kind", "hull", "--out", "scenes")
    (tmp_path / "never.swrl").write_text("Image(?i) -> Fish(?i)")
    (model,) = evaluate("scenes", "--rules", "never.swrl", "--out", "report")["models"]
    (pair,) = model["mistakes"][0]["worst_outline"].values()
    assert pair["true"] and "in blue" in (tmp_path / "report/evaluation.html").read_text("utf-8")
    assert model["iou"]["object"]["images"] == 4 and 0.5 < model["iou"]["object"]["value"] < 1
    assert not evaluate(survey, "--rename", "ship=object")["models"][0]["iou"]
