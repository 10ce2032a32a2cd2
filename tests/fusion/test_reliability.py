import csv

import numpy as np
import pytest

import hybrid
from hybrid.core.tables import write_table

CLASSES = ["rock", "sand", "silt"]


def accuracy(fused, truths):
    return np.mean([fused.items[item].decision == label for item, label in truths.items()])


@pytest.fixture
def truths(tmp_path):
    """Ann and Al are careful, three people guess, and Sam calls all silt sand."""
    rng, rows = np.random.default_rng(0), []
    truths = {f"tile-{number}": CLASSES[number % 3] for number in range(300)}
    for item, true in truths.items():
        said = {name: true if rng.random() < 0.9 else rng.choice(CLASSES) for name in ("ann", "al")}
        said |= {name: rng.choice(CLASSES) for name in ("x", "y", "z")}
        said["sam"] = true.replace("silt", "sand")
        rows += [{"item": item, "annotator": name, "label": label} for name, label in said.items()]
    write_table(tmp_path / "labels.csv", list(rows[0]), rows)
    return truths


def test_reliability_is_learnt_by_class_and_beats_equal_trust(tmp_path, truths, run_hybrid):
    learnt = hybrid.fuse(tmp_path / "labels.csv", reliability="learn")
    assert accuracy(learnt, truths) > 0.95 > 0.85 > accuracy(hybrid.fuse("labels.csv"), truths)
    trust = {each.expert: each.reliability for each in learnt.experts}
    assert min(trust["ann"].values()) > 0.8 and max(trust["x"].values()) < 0.2
    assert trust["sam"]["rock"] > 0.9 and trust["sam"]["sand"] < 0.4
    assert "On rock" in run_hybrid("fuse", "labels.csv", "--reliability", "learn").stdout


def test_a_misspelt_mass_column_is_not_passed_over(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("item,annotator,label,mas\nt,ann,rock,0.2\nt,bob,sand,0.9")
    assert hybrid.fuse(tmp_path / "a.csv").items["t"].decision is None
    assert "Not read: mas." in caplog.text


def test_a_real_crowd(shared_data):
    with (shared_data / "crowd/truth.csv").open() as file:
        truths = {row["item"]: row["label"] for row in csv.DictReader(file)}
    fused = hybrid.fuse(shared_data / "crowd/opinions.csv", reliability="learn")
    assert accuracy(fused, truths) >= 0.79
