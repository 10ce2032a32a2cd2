"""Partly drawn labelme files, and painting on them."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from hybrid.annotations import load
from hybrid.annotations.labelme import write_document
from hybrid.annotations.loading import read_labels
from hybrid.annotations.marking import Marks, brushed, enclosed
from hybrid.annotations.report import true_facts

PARTLY = {"partly drawn": True}
NAN = np.nan


def quarters(*labels, flags=PARTLY, alone=()):
    """A box on each of the first quarters of a 200x100 image."""
    shapes = [
        {
            "label": label,
            "shape_type": "rectangle",
            "points": [[50 * i, 0], [50 * i + 50, 100]],
            "flags": {"alone": label in alone},
        }
        for i, label in enumerate(labels)
    ]
    return {"shapes": shapes, "flags": flags}


def said(annotation):
    return {cue: each[0].tolist() for cue, each in annotation.maps((4, 1)).items()}


def strip(left, right):
    return enclosed([(left, 0), (right, 0), (right, 1), (left, 1)], (200, 100))


def test_what_is_not_marked_is_unknown_and_gives_no_level(put, roofs):
    files = {"a.jpg": None, "a.json": quarters("moss", "Not moss", "loose tile", "_background_")}
    dataset = load(put(files), roofs)
    np.testing.assert_equal(
        said(dataset[0]), {"moss": [1, 0, NAN, 0], "loose_tile": [NAN, NAN, 1, 0]}
    )
    assert true_facts(dataset[0], roofs) == {} and dataset.findings == ()
    assert load(dataset[0].image.parent, None)[0].cues == ("loose tile", "moss")


def test_a_cue_that_is_alone_denies_the_others_and_a_finished_one_has_a_level(put, roofs):
    files = {
        "a.jpg": None,
        "a.json": quarters("moss", alone=["moss"], flags=PARTLY | {"all moss drawn": True}),
        "b.jpg": None,
        "b.json": quarters("loose_tile"),
    }
    first, second = load(put(files), roofs)
    np.testing.assert_equal(said(first), {"moss": [1, 0, 0, 0], "loose_tile": [0, NAN, NAN, NAN]})
    assert true_facts(first, roofs) == {"moss": "two"}
    assert first.without_strokes().cues == ("moss",) and not second.without_strokes().shapes
    assert second.cues == ("loose_tile",)


def test_a_stroke_of_a_new_cue_says_nothing_of_other_pictures_or_of_its_own_boxes(put, roofs):
    files = {
        "a.jpg": None,
        "a.json": quarters("moss", flags={}),
        "b.jpg": None,
        "b.json": quarters("not moss", "loose_tile"),
        "b.txt": "0 0.25 0.5 0.5 1",
        "classes.txt": "moss",
    }
    first, second = load(put(files), roofs)
    assert said(first) == {"moss": [1, 0, 0, 0]}
    np.testing.assert_equal(said(second), {"moss": [0, 1, 0, 0], "loose_tile": [NAN, 1, NAN, NAN]})


def test_an_ordinary_file_may_have_a_cue_whose_name_starts_with_not(put):
    (annotation,) = load(put({"a.jpg": None, "a.json": quarters("not ripe", flags={})}), None)
    assert annotation.coverage() == {"not ripe": 0.25}


@pytest.fixture
def edit(roofs):
    def edit(folder, change):
        reader = read_labels(folder, roofs)
        (image,), file = reader.images, folder / "a.json"
        marks = change(Marks.open(file, reader.annotation(image), reader.names))
        write_document(file, marks.document)
        reader.read_again(image, file)
        assert reader.dataset() == load(folder, roofs)
        return reader.annotation(image)

    return edit


def test_painting_keeps_what_labelme_wrote(put, edit):
    document = quarters("moss", "moss", flags={"Sound": True}) | {"imagePath": "a.jpg", "by": "me"}
    document["shapes"][1] |= {"description": "thick", "group_id": 7}
    folder = put({"a.jpg": None, "a.json": document})
    annotation = edit(
        folder, lambda marks: marks.painted(strip(0.375, 0.75), "loose_tile", alone=True)
    )
    stored = json.loads((folder / "a.json").read_text())
    assert stored["shapes"][0] == document["shapes"][0] and stored["by"] == "me"
    assert (stored["shapes"][1]["description"], stored["shapes"][1]["group_id"]) == ("thick", 7)
    assert annotation.label == "Sound" and annotation.partial == ("loose_tile",)
    assert annotation.coverage() == pytest.approx({"moss": 0.375}, abs=0.005)


def test_erasing_a_part_of_another_formats_shape_leaves_its_file_alone(put, edit):
    folder = put({"a.jpg": None, "a.txt": "0 0.25 0.5 0.5 1", "classes.txt": "moss"})
    for change, share in [
        (lambda marks: marks.erased(strip(0.25, 1)), 0.25),
        (lambda marks: marks.erased(strip(0.25, 1)), 0.25),
        (lambda marks: marks.painted(strip(0.4, 0.6), "moss", alone=True), 0.45),
    ]:
        assert edit(folder, change).coverage() == pytest.approx({"moss": share}, abs=0.01)
    assert (folder / "a.txt").read_text() == "0 0.25 0.5 0.5 1"


CHANGES = {
    "moss": lambda marks, area: marks.painted(area, "moss", alone=False),
    "not": lambda marks, area: marks.denied(area, "moss"),
    "none": Marks.cleared,
    "erase": Marks.erased,
}
point = st.tuples(st.floats(0, 1), st.floats(0, 1))
stroke = st.tuples(st.sampled_from(list(CHANGES)), st.lists(point, min_size=1, max_size=4))


@settings(max_examples=10)
@given(st.lists(stroke, min_size=2, max_size=4))
def test_each_place_is_what_the_last_stroke_over_it_said(tmp_path_factory, roofs, strokes):

    folder = tmp_path_factory.mktemp("strokes")
    Image.new("L", (200, 50)).save(folder / "a.png")
    reader = read_labels(folder, roofs, cues=["moss"])
    marks = Marks.open(folder / "a.json", reader.dataset()[0], reader.names)
    wanted = np.full((320, 1280), -1)
    for kind, points in strokes:
        area = brushed(points, 0.06, (200, 50))
        marks = CHANGES[kind](marks, area)
        wanted[area] = {"moss": 1, "erase": -1}.get(kind, 0)
    write_document(marks.path, marks.document)
    found = load(folder, roofs, cues=["moss"])[0].maps((1280, 320)).get("moss", wanted * NAN)
    assert (np.nan_to_num(found, nan=-1) != wanted).mean() < 0.01
