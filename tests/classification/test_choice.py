"""Which domain a picture goes to when the user names none."""

import json

import numpy as np
import pytest
from matplotlib import colormaps
from PIL import Image

from hybrid.classification.batch import Request, classify_all
from hybrid.classification.loading import candidates
from hybrid.images.palette import photo_likeness
from hybrid.images.read import read_image
from hybrid.review.session import ReviewSession
from hybrid.runs import Run
from hybrid.runs.reviews import add_review, reviews_of


@pytest.fixture(scope="module")
def classify(isolated_cache):
    domains = candidates(None)
    return lambda *sources, **options: list(classify_all(domains, sources, Request(**options)))


@pytest.fixture(scope="module")
def street(repository):
    return repository / "data" / "drain" / "leaves.jpg"


@pytest.mark.parametrize("palette", ["gray", "copper", "afmhot", "YlOrBr", "bone", "viridis"])
def test_a_palette_is_told_from_a_photo(examples, palette, tmp_path):
    grey = np.asarray(Image.open(examples / "ship-1.png").convert("L"))
    Image.fromarray(colormaps[palette](grey, bytes=True)[..., :3]).save(tmp_path / "saved.jpg")
    assert photo_likeness(read_image(tmp_path / "saved.jpg").pixels) < 1


def test_a_wreck_in_a_photos_colours_is_never_decided(sonar, examples):
    grey = np.asarray(Image.open(examples / "ship-1.png").convert("L"))
    tints = Image.fromarray(np.random.default_rng(0).integers(0, 40, (6, 6, 3), np.uint8))
    record = sonar.classify(grey[..., None] // 5 * 4 + np.asarray(tints.resize(grey.shape[::-1])))
    assert record.status == "unusable" or "colours" in [doubt.kind for doubt in record.doubts]


def test_a_plain_wreck_with_coloured_marks_needs_no_second_model(shared_data):
    sonar, drain = candidates(None)
    marked = shared_data / "sonar/val/ship/ship-v001.jpg"
    assert 0.1 < photo_likeness(read_image(marked).pixels) < 1
    drain.model = drain.model.with_name("absent.onnx")
    (record,) = classify_all([sonar, drain], [marked], Request())
    assert (record.label, record.status) == ("Ship", "decided")


def test_a_sonar_image_that_its_gate_doubts_is_not_decided_as_a_drain(classify, shared_data):
    (record,) = classify(shared_data / "sonar/val/ship/ship-v102.jpg")
    assert record.domain == "sonar" or record.status != "decided"


def test_a_dropped_image_gets_the_verdict_that_classify_gives(
    classify, street, shared_data, tmp_path
):
    body = shared_data / "sonar/val/human/human-v001.jpg"
    assert classify(street, out=tmp_path)[0].domain == "drain"
    with Run.open(tmp_path) as run:
        dropped = run.entry(ReviewSession(run, reviewer="a").add(body.read_bytes(), "body")).record
    assert (dropped.domain, dropped.label) == ("sonar", classify(body)[0].label)


def test_real_photos_that_were_not_trained_on_are_not_decided_as_sonar(classify, shared_data):
    records = classify(*sorted((shared_data / "drain/photos").glob("*.jpg")))
    assert [record.domain for record in records] == ["drain"] * 5


def test_a_moved_picture_stays_in_its_new_domain(classify, street, tmp_path):
    classify(street, out=tmp_path)
    with Run.open(tmp_path) as run:
        add_review(run, 1, reviewer="a", action="relabel", label="Fully_Blocked")
        ReviewSession(run, reviewer="a").move(1, "sonar", "b")
        (moved,) = run.records()
        relabelled, said = reviews_of(run, 1)
    assert moved.domain == "sonar" and "shape" in moved.facts and moved.label != "Fully_Blocked"
    assert relabelled.undone and said.comment == "Moved from the drain domain to the sonar domain."
    (again,) = classify(street, out=tmp_path, region="0,0 1,1")
    assert again.domain == "sonar" and again.facts


def test_more_images_go_to_the_domain_of_their_run(run_hybrid, examples):
    run_hybrid("classify", examples / "ship-1.png", "--domain", "seabed", "--out", "run")
    result = run_hybrid("classify", examples / "plane-1.png", "--out", "run", "--format", "json")
    assert json.loads(result.stdout)[0]["domain"] == "seabed"
