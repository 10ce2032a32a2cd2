import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from hybrid.annotations import IGNORE
from hybrid.evaluation.search_scores import BoxInFrame, SearchedFrame, score_search


def frame(boxes, contacts):
    boxes = [BoxInFrame("a.png", box, label) for label, box in boxes]
    listed = [BoxInFrame("a.png", (x - 2, y - 2, x + 2, y + 2), *rest) for x, y, *rest in contacts]
    return SearchedFrame((1000, 1000), "scene", boxes, listed, listed)


@pytest.mark.parametrize(("x", "found"), [(90, 1), (89, 0), (210, 1), (211, 0)])
def test_a_centre_may_lie_one_percent_of_the_frame_outside_its_box(x, found):
    scores = score_search("a", [frame([("milco", (100, 100, 200, 200))], [(x, 150, "Mine")])])
    assert scores.classes["milco"].recall.value == found
    assert scores.false_alarms_a_frame.value == len(scores.misses) == 1 - found


def test_each_class_of_box_has_its_recall_names_and_curve():
    boxes = [("milco", (0, 0, 50, 50)), ("milco", (300, 0, 350, 50)), ("nombo", (600, 0, 650, 50))]
    contacts = [(20, 20, "Ship", 0.6), (30, 30, "Mine", 0.9), (320, 20, "Human", 0.3)]
    other = frame([(IGNORE, (0, 0, 99, 99))], [(50, 50, "Mine", 1), (500, 500, "Plane", 0.5)])
    scores = score_search("a", [frame(boxes, contacts), other])
    assert {label: each.named for label, each in scores.classes.items()} == {
        "milco": {"Mine": 1, "Human": 1},
        "nombo": {},
    }
    assert (scores.false_alarms, scores.false_alarms_a_frame.value) == ({"Plane": 1}, 0.5)
    assert [scores.recall_at("milco", rate) for rate in (0.25, 0.5)] == [0.5, 1]
    assert [each.label for each in scores.misses] == ["nombo"]


PLACE = st.integers(0, 200)


@given(
    st.lists(st.tuples(PLACE, PLACE), min_size=1, max_size=4),
    st.lists(st.tuples(PLACE, PLACE, st.just("Mine"), st.floats(0, 1)), max_size=12),
)
def test_each_point_of_the_curve_is_the_score_of_the_contacts_that_strong(corners, contacts):
    boxes = [("milco", (x, y, x + 60, y + 60)) for x, y in corners]
    for point in score_search("a", [frame(boxes, contacts)]).curve:
        kept = [each for each in contacts if each[3] >= point.strength]
        alone = score_search("a", [frame(boxes, kept)])
        assert point.recall["milco"] == pytest.approx(alone.classes["milco"].recall.value)
        assert point.false_alarms_a_frame == alone.false_alarms_a_frame.value


def test_what_scan_lists_is_scored_against_yolo_boxes(run_hybrid, repository, tmp_path):
    for folder in "images", "labels":
        (tmp_path / "set" / folder).mkdir(parents=True)
    (tmp_path / "set/data.yaml").write_text("names: [wreck, stone]")
    with Image.open(repository / "data/sonar/ship-1.png") as ship:
        ship.save(tmp_path / "set/images/boxed.png")
        Image.fromarray(np.fliplr(ship)).save(tmp_path / "set/images/unboxed.png")
    (tmp_path / "set/labels/boxed.txt").write_text("0 .5 .5 .8 .8\n1 .02 .02 .02 .02")
    listed = json.loads(run_hybrid("scan", "set/images", "-o", "run", "--format=json").stdout)
    stray = [each for each in listed if each["source"].endswith("unboxed.png")]

    result = json.loads(run_hybrid("evaluate", "set", "-o", "report", "--format=json").stdout)
    (search,) = result["searches"]
    assert (search["frames"], search["contacts"]) == (2, len(listed))
    assert search["classes"]["wreck"]["named"] == {"Ship": 1}
    assert [each["box"] for each in search["worst_false_alarms"]] == [stray[0]["box"]]
    assert [each["label"] for each in search["misses"]] == ["stone"]
    assert "count as holding no object" in result["notes"][0] and not result["findings"]
    assert (tmp_path / "report/evaluation.html").read_text().count("data:image/jpeg") == 2
    assert "0.50" in run_hybrid("evaluate", "set").stdout
    run_hybrid("evaluate", "set", "-d", "seabed", "--search", status=2)
