"""`classify` clears a picture only after a search at full size. The scenes are simulated."""

import json

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

import hybrid
from hybrid.perception import boxes
from hybrid.simulation.sonar.acoustics import speckle
from hybrid.simulation.sonar.targets import TARGETS, lay

SPOTS = (760, 300), (250, 700)


def waterfall(spots=(), side=1024):
    """Bare sand, with a mine of some 25 pixels at each spot."""
    rng = np.random.default_rng(0)
    grain = speckle(rng, (side, side))
    echoes = np.ones((side, side), np.float32)
    for column, row in spots:
        mine = lay(rng, TARGETS["compact"], (128, 128), centre=(64, 64), length=25, reach=4)
        dimmed = 1 - 0.9 * np.maximum(mine.shadow, mine.footprint)
        echoes[row - 64 : row + 64, column - 64 : column + 64] = dimmed + 3 * mine.echo
    return Image.fromarray((70 * echoes * grain).clip(0, 255).astype(np.uint8))


def is_cleared(record):
    return (record.label, record.status) == ("Seafloor", "decided")


def places(record):
    return sorted(boxes.centre(each["box"]) for each in record.extra["contacts"])


def test_bare_speckle_has_no_contact(sonar):
    """With no feature at all, the gate doubts that it is sonar, so it is not cleared."""
    record = sonar.classify(waterfall())
    assert record.label == "Seafloor" and "contacts" not in record.extra
    assert {doubt.kind for doubt in record.doubts} <= {"domain"}


def test_an_empty_bed_is_cleared(sonar, repository):
    assert is_cleared(sonar.classify(repository / "data/sonar/seafloor-1.png"))


@pytest.mark.parametrize("inverted", [False, True])
def test_each_small_mine_in_a_large_file_is_found_in_its_place(sonar, tmp_path, inverted):
    picture = waterfall(SPOTS)
    (ImageOps.invert(picture) if inverted else picture).save(tmp_path / "frame.png")
    record = sonar.classify(tmp_path / "frame.png")
    assert record.label == "Mine"
    np.testing.assert_allclose(places(record), sorted(SPOTS), atol=15)
    assert record.extra.get("inverted", False) == inverted


def test_classify_and_scan_find_the_same_contacts(sonar, tmp_path):
    waterfall(SPOTS).save(path := tmp_path / "frame.png")
    scanned = hybrid.scan(sonar, path, tmp_path / "run").records
    found = sorted(boxes.centre(each.extra["box"]) for each in scanned)
    np.testing.assert_allclose(found, places(sonar.classify(path)), atol=4)


def test_a_contact_that_the_rules_clear_does_not_hide_another(sonar, tmp_path):
    stored = json.loads(json.dumps(sonar.classify(waterfall(SPOTS)).to_dict()))
    first, second = stored["contacts"]
    cut = (first["strength"] + second["strength"]) / 2
    cleared, named = ("greaterThan", "lessThan")[:: 1 if first["strength"] > cut else -1]
    (tmp_path / "mine.swrl").write_text(
        f"Image(?i) ^ strength(?i, ?s) ^ swrlb:{cleared}(?s, {cut}) -> Seafloor(?i)\n"
        f"Image(?i) ^ strength(?i, ?s) ^ swrlb:{named}(?s, {cut}) -> Mine(?i)\n"
    )
    edited = hybrid.load("sonar", rules=tmp_path / "mine.swrl")
    record = edited.decide(hybrid.Record.from_dict(stored))
    assert (record.label, record.extra["box"]) == ("Mine", second["box"])
    assert [each["label"] for each in record.extra["contacts"]] == ["Mine", "Seafloor"]


def test_dismissing_one_contact_does_not_clear_the_others(sonar):
    record = sonar.classify(waterfall(SPOTS))
    corrected = sonar.decide(record, {"object": "zero", "shape": "none"})
    assert [each["label"] for each in corrected.extra["contacts"]] == ["Mine", "Seafloor"]
    assert corrected.extra["box"] == record.extra["contacts"][1]["box"]
    withheld = sonar.decide(record, {"shape": "unknown"})
    assert withheld.extra["contacts"][1]["facts"]["shape"]["value"] == "unknown"


def test_a_correction_reaches_the_contact_that_was_shown(sonar, shared_data):
    """In this real frame the strongest contact is not the most significant."""
    path = shared_data / "sonar-mines/val/images/0084_2015.jpg"
    shown = sonar.classify(path).extra["box"]
    contacts = sonar.classify(path, facts={"object": "zero", "shape": "none"}).extra["contacts"]
    assert [each["box"] for each in contacts if each["label"] == "Seafloor"] == [shown]


@pytest.mark.parametrize("shade", [20, 240])
def test_a_wreck_in_a_screenshot_is_a_wreck(sonar, repository, shade):
    screen = Image.new("L", (1400, 900), shade)
    ImageDraw.Draw(screen).text((20, 20), "Range 50 m\nGain 12 dB", fill=128, font_size=24)
    screen.paste(wreck := Image.open(repository / "data/sonar/ship-1.png"), (800, 400))
    record = sonar.classify(screen)
    assert record.label == "Ship"
    ((column, row),) = places(record)
    assert 800 < column < 800 + wreck.width and 400 < row < 400 + wreck.height


@pytest.mark.parametrize("side", [12, 24, 60])
def test_a_picture_too_small_to_show_a_target_is_not_cleared(sonar, side):
    assert not is_cleared(sonar.classify(waterfall(side=side)))


def test_a_contact_outside_the_region_does_not_count(sonar):
    record = sonar.classify(waterfall(SPOTS), region=[(0, 0), (0.5, 0), (0.5, 1), (0, 1)])
    np.testing.assert_allclose(places(record), [SPOTS[1]], atol=15)


def test_the_explanation_is_of_the_close_look_that_decided(sonar, tmp_path):
    waterfall(SPOTS[:1]).save(path := tmp_path / "frame.png")
    record = sonar.classify(path)
    explained = sonar.explain(record, out=tmp_path / "out")
    assert explained.facts == record.facts and explained.explanation["figure"]
    rows, columns = np.nonzero(sonar.examine(path).cue_maps()["object"] > 0.5)
    np.testing.assert_allclose((columns.mean(), rows.mean()), SPOTS[0], atol=15)
