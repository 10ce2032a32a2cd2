import csv
from pathlib import Path

import numpy as np

from hybrid.annotations import load
from hybrid.simulation.drawing import draw_examples


def test_what_is_written_loads_as_what_was_drawn(run_hybrid, sonar):
    run_hybrid("simulate", "-n", 4, "--kind", "hull", "--kind", "rock", "--seed", 5, "--out", "set")
    loaded = load("set", sonar.vocabulary)
    assert not loaded.findings
    assert [each.label for each in loaded] == ["Ship", "Seafloor"] * 2
    drawn = draw_examples("sonar", count=4, kinds=["hull", "rock"], seed=5)
    for annotation, original in zip(loaded, drawn, strict=True):
        example = annotation.example()
        assert np.array_equal(example.pixels, original.pixels)
        assert example.facts["shape"] == original.facts["shape"]
        assert np.abs(example.maps["shadow"] - original.maps["shadow"]).max() < 0.01


def test_a_recording_comes_with_its_targets(run_hybrid):
    run_hybrid("simulate", "--recording", 60, "--out", "line")
    with Path("line/targets.csv").open(encoding="utf-8-sig") as file:
        assert [row["label"] for row in csv.DictReader(file)] == ["Ship"]
    assert Path("line/line.xtf").stat().st_size > 600 * 4096


def test_a_folder_in_use_is_left_alone(run_hybrid):
    Path("labels.csv").write_text("mine")
    assert "is not empty" in run_hybrid("simulate", "--out", ".", status=1).stderr
    assert Path("labels.csv").read_text() == "mine"
