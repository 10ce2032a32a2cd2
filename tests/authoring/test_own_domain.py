"""From labelme files to a verdict under an edited rule, by commands alone."""

import json

import pytest

KINDS = [("Mossy", ["moss"]), ("Rusty", ["rust"]), ("Sound", [])]


# TensorFlow and its exporter warn of their own use of NumPy and of each other.
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_a_new_domain_is_trained_edited_and_used(run_hybrid, draw_roof, tmp_path):
    pytest.importorskip("keras")
    for seed in range(42):
        label, cues = KINDS[seed % 3]
        draw_roof(tmp_path / "photos" / f"{seed}.jpg", cues, seed=seed, label=label)
    for seed, (label, cues) in enumerate(KINDS, 100):
        draw_roof(tmp_path / "new" / f"{label}.jpg", cues, seed=seed)

    def run(*arguments):
        return json.loads(run_hybrid(*arguments, "--workspace", "roofs", "--format=json").stdout)

    names = "--cues", "moss,rust", "--classes", "Mossy,Rusty,Sound", "--background", "Sound"
    run_hybrid("new", "roofs", *names, "--images", "photos")
    run("train", "--steps", 200, "--set", "size=96", "--set", "views=300")

    (scores,) = run("evaluate")["models"]
    assert scores["images"] == 6 and scores["accuracy"]["value"] >= 5 / 6
    assert run("evaluate", "photos")["models"] == [scores]
    assert [each["label"] for each in run("classify", "new")] == ["Mossy", "Rusty", "Sound"]

    thick = "some_moss: Image(?i) ^ moss_level(?i, three) -> Mossy(?i)"
    thin = "thin_moss: Image(?i) ^ moss_at_least(?i, one) ^ moss_at_most(?i, two) -> Sound(?i)"
    run("rules", "add", "--replace", thick)
    run("rules", "add", thin)
    (record,) = run("classify", "new/Mossy.jpg")
    assert (record["label"], record["trace"][-1]["rule"]) == ("Sound", "thin_moss")
