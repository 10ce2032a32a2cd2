from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from hybrid.annotations import load
from hybrid.annotations.report import summarise
from hybrid.core.errors import HybridError


def boxes(*labels):
    """Side by side, each a quarter of the image."""
    shapes = [
        {"label": label, "shape_type": "rectangle", "points": [[50 * i, 0], [50 * i + 50, 100]]}
        for i, label in enumerate(labels)
    ]
    return {"shapes": shapes}


def test_only_what_was_drawn_somewhere_is_taken_as_absent(put, roofs):
    files = {
        "a.jpg": None,
        "a.json": boxes("moss"),
        "b.jpg": None,
        "b.json": boxes(),
        "c.jpg": None,
    }
    drawn, empty, untouched = load(put(files), roofs)
    assert drawn.coverage() == {"moss": 0.25}
    assert empty.annotated and empty.coverage() == {"moss": 0}
    assert not untouched.annotated and untouched.coverage() == {}


def test_a_shape_without_a_label_is_not_dropped_in_silence(put, roofs):
    (finding,) = load(put({"a.jpg": None, "a.json": boxes("")}), roofs).findings
    assert 'unknown label ""' in finding.message


def test_a_folder_name_matches_however_its_accents_are_stored(put, roofs):
    (annotation,) = load(put({"use\u0301/a.jpg": None}), replace(roofs, classes=("Us\u00e9",)))
    assert annotation.label == "Us\u00e9"


def test_a_spreadsheets_totals_and_decimal_points_change_nothing(put, roofs):
    table = "image,moss,scene\na.jpg,3,1\nb.jpg,2.0,1.0\nTotal,5,\n"
    dataset = load(put({"a.jpg": None, "b.jpg": None, "labels.csv": table}), roofs)
    assert [(each.facts["moss"], each.group) for each in dataset] == [("three", "1"), ("two", "1")]


def test_a_misspelt_label_is_reported_and_teaches_nothing(put, roofs):
    dataset = load(put({"a.jpg": None, "a.json": boxes("moss", "mos")}), roofs)
    (finding,) = dataset.findings
    assert 'unknown label "mos"' in finding.message and 'Did you mean "moss"?' in finding.message
    np.testing.assert_equal(dataset[0].maps()["moss"][50, [25, 75, 150]], [1, np.nan, 0])


def test_renaming_gives_cues_and_leaves_classes_alone(put, roofs):
    files = {"sound/a.jpg": None, "sound/a.json": boxes("sound", "lichen", "chimney")}
    dataset = load(put(files), roofs, rename={"sound": "moss", "Lichen": "moss", "chimney": ""})
    assert (dataset[0].label, dataset[0].coverage(), dataset.findings) == (
        "Sound",
        {"moss": 0.5},
        (),
    )


def test_mask_values_and_colours_are_named_by_renaming(put, roofs):
    pixels = np.zeros((100, 200, 3), np.uint8)
    pixels[:, :50] = 255, 0, 0
    folder = put({"images/a.jpg": None, "masks/a.png": Image.fromarray(pixels)})
    (annotation,) = load(folder / "images", roofs, rename={"#ff0000": "moss", "0": "loose_tile"})
    assert annotation.coverage() == {"moss": 0.25, "loose_tile": 0.75}


def test_folders_give_classes_and_splits(put, roofs):
    names = ["train/needs work/a.jpg", "valid/SOUND/2024/b.jpg", "train/Sond/c.jpg"]
    dataset = load(put(dict.fromkeys(names)), roofs)
    assert {each.image.stem: (each.label, each.split) for each in dataset} == {
        "a": ("Needs_Work", "train"),
        "b": ("Sound", "val"),
        "c": (None, "train"),
    }
    assert 'Did you mean "Sound"?' in dataset.findings[0].message


def test_a_class_may_be_called_what_a_folder_usually_means(put, roofs):
    classes = ("A+", "A-", "images", "masks", "test")
    dataset = load(
        put({f"{name}/a.png": None for name in classes}), replace(roofs, classes=classes)
    )
    assert [(each.label, each.split) for each in dataset] == [(name, None) for name in classes]


def test_a_csv_gives_levels_classes_groups_and_context(put, roofs):
    table = (
        "Roof survey\n\nFile Name;Class;Moss level;Loose tile;Season;Camera\n"
        "a.jpg;needs work;Two;1;wet;North\nimages\\b.jpg;;12,5 %;0;;north\n"
    )
    folder = put({"images/a.jpg": None, "images/b.jpg": None, "images/c.jpg": None, "x.csv": table})
    dataset = load(folder / "x.csv", roofs, group="camera")
    assert dataset.findings == ()
    assert [(each.label, each.facts, each.given, each.group) for each in dataset] == [
        ("Needs_Work", {"moss": "two", "loose_tile": "one"}, {"season": "wet"}, "north"),
        (None, {"moss": "one", "loose_tile": "zero"}, {}, "north"),
    ]


def test_a_folder_takes_its_rows_from_the_listing_above_it(put, roofs):
    table = "image,label,scene\ntrain/a.jpg,Sound,s1\nval/b.jpg,Sound,s2\n"
    folder = put({"train/a.jpg": None, "val/b.jpg": None, "labels.csv": table})
    assert [(each.label, each.group) for each in load(folder / "val", roofs)] == [("Sound", "s2")]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a.jpg,Sound,1\nb.jpg,Sound,35", 'line 2: moss is "1"'),
        ("a.jpg,Sound,\na.jpg,Needs_Work,", "line 3: a.jpg has other labels"),
        ("gone.jpg,Sound,", "line 2: there is no image"),
    ],
)
def test_a_doubtful_row_labels_nothing(put, roofs, rows, cause):
    folder = put({"a.jpg": None, "b.jpg": None, "labels.csv": f"image,label,moss\n{rows}"})
    dataset = load(folder, roofs)
    assert cause in dataset.findings[0].message
    assert not any(each.label or each.facts for each in dataset)


def test_a_missing_folder_is_an_error(tmp_path, roofs):
    with pytest.raises(HybridError, match="no such file or folder"):
        load(tmp_path / "photos", roofs)


def test_the_report_counts_classes_and_levels_and_names_faults(put, roofs):
    files = {"Sound/a.jpg": None, "Sound/a.json": boxes(), "b.jpg": None, "c.jpg": "no image"}
    files |= {"d.jpg": None, "d.json": boxes("moss") | {"imageWidth": 400, "imageHeight": 200}}
    summary = summarise(load(put(files), roofs), roofs)
    assert (summary.images, summary.unlabelled) == (3, 1)
    assert summary.classes == {"Sound": 1, "Needs_Work": 0}
    assert summary.facts["moss"] == {"zero": 1, "one": 1, "two": 0, "three": 0}
    text = "\n".join(summary.lines())
    assert "loose_tile: not labelled" in text and "scaled to fit" in text and "c.jpg" in text


def test_a_name_matches_its_image_as_on_windows_and_macos(put, roofs):
    coco = {
        "images": [{"id": 1, "file_name": "Caf\xe9.JPG"}],
        "categories": [{"id": 1, "name": "moss"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9]}],
    }
    folder = put({"cafe\u0301.jpg": None, "coco.json": coco})
    (folder / "labels.csv").write_text("image,label\nCaf\xe9.JPG,Sound\n", "utf-8")
    dataset = load(folder, roofs)
    assert dataset.findings == ()
    assert [(each.label, each.cues) for each in dataset] == [("Sound", ("moss",))]
