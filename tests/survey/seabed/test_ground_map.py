import json
from itertools import product

import numpy as np
import pytest
from PIL import Image

import hybrid
from hybrid.core.errors import HybridError
from hybrid.core.facts import Fact
from hybrid.core.tables import read_table
from hybrid.images.picture import Picture
from hybrid.images.read import read_image
from hybrid.survey.seabed.ground_map import map_ground
from hybrid.survey.seabed.map_files import area_totals

LEARNT = ("flat", "rock", "ripple", "shadow")
LABELS = ("Flat", "Rock", "Ripple", "Hidden_By_Shadow")


@pytest.fixture(scope="module")
def seabed():
    return hybrid.load("seabed")


@pytest.fixture(scope="module")
def strip(seabed):
    """A tile of each kind of ground, side by side, 128 pixels each."""
    return np.hstack([read_image(seabed.files.data / f"{cue}.png").pixels for cue in LEARNT])


def test_cues_that_were_not_learnt_never_block_a_verdict(seabed):
    splits = {
        tuple(
            seabed.vocabulary[cue].value_at(share / 100)
            for cue, share in zip(LEARNT, (*three, 100 - sum(three)), strict=True)
        )
        for three in product(range(0, 101, 3), repeat=3)
        if sum(three) <= 100
    }
    assert len(splits) > 100
    for levels in splits:
        facts = {cue: Fact.certain(level) for cue, level in zip(LEARNT, levels, strict=True)}
        assert seabed.rulebook.decide(facts).label in (*LABELS, "Mixed_Ground"), levels


def test_ground_that_the_detector_cannot_name_gets_no_label(seabed):
    record = seabed.reason(dict.fromkeys(LEARNT, "zero"))
    assert (record.label, record.status) == (None, "no_rule")


@pytest.mark.parametrize("upright", [False, True])
def test_a_strip_is_mapped_either_way_round(seabed, strip, upright):
    ground = map_ground(seabed, Picture(strip.T if upright else strip), source="strip")
    tiles = np.hsplit(ground.indices.T if upright else ground.indices, len(LEARNT))
    assert [ground.legend[np.bincount(tile.ravel()).argmax()] for tile in tiles] == list(LEARNT)
    assert {record.label for record in ground.records} >= set(LABELS)
    assert all(set(record.facts) == set(LEARNT) for record in ground.records)
    assert not {"cobble", "sand", "silt"} & set(ground.legend.values())


@pytest.mark.parametrize("shape", [(9, 500), (83, 97), (128, 128), (100, 13)])
def test_every_pixel_is_mapped_and_lies_in_one_tile(seabed, strip, shape):
    ground = map_ground(seabed, Picture(strip[: shape[0], : shape[1]]), source="x", pixel_m=0.5)
    times = np.zeros(shape, int)
    for left, top, right, bottom in (record.extra["box"] for record in ground.records):
        times[top:bottom, left:right] += 1
    assert (times == 1).all() and ground.indices.shape == shape
    for kind in "cue", "verdict":
        metres = sum(each.square_metres for each in area_totals([ground]) if each.kind == kind)
        assert metres == pytest.approx(times.size / 4, abs=0.5)


def test_a_gap_is_no_data_and_not_shadow(seabed, strip):
    valid = np.ones(strip.shape, bool)
    valid[:, :192] = False
    ground = map_ground(seabed, Picture(strip * valid, valid), source="x")
    assert ground.pixels["no data"] == (~valid).sum()
    assert [record.status == "unusable" for record in ground.records[:5]] == [1, 1, 1, 0, 0]


def test_a_blank_picture_is_refused(seabed):
    with pytest.raises(HybridError, match="x: The image is blank"):
        map_ground(seabed, Picture(np.zeros((83, 400), np.uint8)), source="x")


def test_scan_writes_the_map_its_legend_and_totals(run_hybrid, strip, tmp_path):
    Image.fromarray(strip).save(tmp_path / "line.png")
    result = run_hybrid("scan", "line.png", "--domain", "seabed", "-o", "out", "--format", "json")
    records = json.loads(result.stdout)
    assert len(records) == 16 and all(each["trace"] for each in records if each["label"])
    legend = json.loads((tmp_path / "out/legend.json").read_text())
    with Image.open(tmp_path / "out/line.map.png") as image:
        indices = np.asarray(image)
    assert (legend["0"], legend["1"], indices.shape) == ("flat", "rock", strip.shape)
    areas = read_table(tmp_path / "out/line.areas.csv", required=("name", "pixels"))
    assert {row["name"]: row.number("pixels") for row in areas}["rock"] == (indices == 1).sum()
    assert (tmp_path / "out/line.picture.png").is_file()


def test_a_shadow_wider_than_the_window_is_not_flat_bed(seabed):
    shade = np.repeat([90, 18, 90], 300) * np.random.default_rng(0).gamma(30, 1 / 30, (96, 900))
    ground = map_ground(seabed, Picture(shade.astype(np.uint8)), source="x")
    assert [ground.records[at].label for at in (1, 7, 12)] == ["Flat", "Hidden_By_Shadow", "Flat"]
