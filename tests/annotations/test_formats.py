import base64
import io
import json
from itertools import groupby

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from hybrid.annotations import load
from hybrid.annotations.coco import decompress
from hybrid.annotations.masks import write_maps

# Every format below draws moss on this box of a 200x100 image.
MOSS = np.zeros((100, 200), bool)
MOSS[10:60, 20:100] = True
CORNERS = [[20, 10], [100, 10], [100, 60], [20, 60]]
RUNS = [len(list(run)) for _, run in groupby(MOSS.T.ravel())]


def encoded(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


def shape(kind="polygon", points=CORNERS, label="Moss", **more):
    return {"label": label, "points": points, "shape_type": kind, **more}


def labelme(*shapes, **more):
    return {"shapes": shapes, "imagePath": "a.jpg", "imageWidth": 200, "imageHeight": 100, **more}


def coco(name="a.jpg", **entry):
    return {
        "images": [{"id": 7, "file_name": name, "width": 200, "height": 100}],
        "categories": [{"id": 3, "name": "moss"}],
        "annotations": [{"image_id": 7, "category_id": 3, "bbox": [20, 10, 80, 50], **entry}],
    }


def voc(width=200, height=100, box=(20, 10, 100, 60)):
    tags = ("xmin", "ymin", "xmax", "ymax")
    corners = "".join(f"<{tag}> {at} </{tag}>" for tag, at in zip(tags, box, strict=True))
    return (
        f"<annotation><size><width>{width}</width><height>{height}</height></size>"
        f"<object><name>moss</name><bndbox>{corners}</bndbox></object></annotation>"
    )


def paletted():
    image = Image.fromarray(MOSS.astype(np.uint8))
    image.putpalette([0, 0, 0, 128, 0, 0])
    return image


PATCH = encoded(Image.new("L", (80, 50), 1))
SETS = {
    "labelme polygon": {"a.jpg": None, "a.json": labelme(shape())},
    "labelme before shape types": {"a.jpg": None, "a.json": {"shapes": [shape(None)]}},
    "labelme reversed box": {"a.jpg": None, "a.json": labelme(shape("rectangle", CORNERS[2::-2]))},
    "labelme overlapping shapes": {"a.jpg": None, "a.json": labelme(shape(), shape())},
    "labelme mask": {
        "a.jpg": None,
        "a.json": labelme(shape("mask", [[20, 10], [99, 59]], mask=PATCH)),
    },
    "labelme renamed": {"b.jpg": None, "b.JSON": labelme(shape())},
    "labelme from Windows": {
        "x/a.jpg": None,
        "y/b.json": labelme(shape(), imagePath=r"..\x\a.jpg"),
    },
    "labelme embedded": {"a.json": labelme(shape(), imageData=encoded(Image.new("L", (200, 100))))},
    "voc": {"a.jpg": None, "a.xml": voc()},
    "voc layout, no size": {"JPEGImages/a.jpg": None, "Annotations/a.xml": voc(0, 0)},
    "yolo box": {"a.jpg": None, "a.txt": "1 .3 .35 .4 .5\n", "classes.txt": "other\nmoss\n"},
    **{
        f"yolo {name}": {"a.jpg": None, "a.txt": line, "data.yaml": f"names: [moss]\n{more}"}
        for name, line, more in [
            ("stray space at the end", "0 .3 .35 .4 0.49999999    5", ""),
            ("stray space inside", "0 .3 0.3 500000 .4 .5", ""),
            ("track id", "0 .3 .35 .4 .5 7", ""),
            ("keypoints", "0 .3 .35 .4 .5 .2 .2 2 .4 .3 1", ""),
            ("one hidden keypoint", "0 .3 .35 .4 .5 .2 .2 1", ""),
            ("unmarked keypoints", "0 .3 .35 .4 .5 0 0 0 0 0 0", ""),
            ("keypoints without visibility", "0 .3 .35 .4 .5 .2 .2 .4 .3", "kpt_shape: [2, 2]"),
        ]
    },
    "yolo, any yaml": {
        "a.jpg": None,
        "a.txt": "0 .3 .35 .4 .5",
        "args.yaml": "epochs: 3",
        "roofs.yml": "names: [moss]",
    },
    "darknet": {"a.jpg": None, "a.txt": "0 .3 .35 .4 .5", "_darknet.labels": "moss"},
    "yolo polygon": {
        "images/train/a.jpg": None,
        "labels/train/a.txt": "0 .1 .1 .5 .1 .5 .6 .1 .6",
        "data.yaml": "names:\n  0: moss\n",
    },
    "coco box": {"a.jpg": None, "all.json": coco(segmentation=[])},
    "coco polygon": {
        "images/a.jpg": None,
        "annotations/all.json": coco(r"C:\old\a.jpg", segmentation=[np.ravel(CORNERS).tolist()]),
    },
    "coco runs": {"a.jpg": None, "c.json": coco(segmentation={"counts": RUNS, "size": [100, 200]})},
    "palette mask": {
        "images/a.jpg": None,
        "masks/a.png": paletted(),
        "class_names.txt": "_background_\nmoss",
    },
    "mask beside": {"a.jpg": None, "a_mask.png": paletted(), "legend.json": {"1": "moss"}},
    "mask of one cue": {"images/a.jpg": None, "masks/moss/a.png": Image.fromarray(MOSS)},
    "outline over box": {"a.jpg": None, "a.json": labelme(shape()), "a.xml": voc(box=(0, 0, 9, 9))},
}


@pytest.mark.parametrize("files", SETS.values(), ids=SETS)
def test_every_format_gives_the_same_map(put, roofs, files):
    dataset = load(put(files), roofs)
    (annotation,) = dataset
    assert dataset.findings == ()
    assert annotation.coverage() == {"moss": pytest.approx(0.2, abs=0.003)}
    assert np.abs(annotation.example().maps["moss"] - MOSS).mean() < 0.003


def test_a_circle_a_line_and_a_point_cover_area(put, roofs):
    drawn = {
        "circle": ([[100, 50], [100, 80]], np.pi * 30**2),
        "line": ([[10, 50], [110, 50]], 100 * 10),
        "linestrip": ([[10, 50], [60, 50], [110, 50]], 100 * 10),
        "point": ([[50, 50]], np.pi * 5**2),
    }
    for kind, (points, area) in drawn.items():
        (annotation,) = load(put({"a.jpg": None, "a.json": labelme(shape(kind, points))}), roofs)
        assert annotation.maps()["moss"].sum() == pytest.approx(area, rel=0.06)


def test_flags_give_the_class_the_facts_and_the_certainty(put, roofs):
    flags = {"needs work": True, "Sound": False, "steep": True, "loose_tile=two": True}
    flags |= {"season: wet": True, "checked": True, "Moderately_Sure": True}
    shapes = shape(), shape(flags={"not-sure": True, "sure": False, "model-labelled": True})
    dataset = load(put({"a.jpg": None, "a.json": labelme(*shapes, flags=flags)}), roofs)
    (annotation,) = dataset
    assert dataset.findings == ()
    assert annotation.label == "Needs_Work"
    assert annotation.facts == {"pitch": "steep", "loose_tile": "two"}
    assert annotation.given == {"season": "wet"}
    assert [each.certainty for each in annotation.shapes] == ["moderately sure", "not sure"]
    assert annotation.model_labelled


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_shapes_drawn_before_the_exif_turn_are_turned(put, roofs, orientation):
    folder = put({"a.xml": voc(), "masks/loose_tile/a.png": Image.fromarray(MOSS)})
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(MOSS * np.uint8(255)).save(folder / "a.jpg", exif=exif)
    with Image.open(folder / "a.jpg") as stored:
        seen = np.asarray(ImageOps.exif_transpose(stored)) > 127
    maps = load(folder, roofs)[0].example().maps
    assert np.array_equal(maps["moss"] > 0.5, seen)
    assert np.array_equal(maps["loose_tile"] > 0.5, seen)


def test_soft_maps_come_back_with_their_gaps(put, roofs):
    folder = put({"images/a.jpg": None})
    soft = np.where(MOSS, 0.4, 0).astype(np.float32)
    soft[80:] = np.nan
    write_maps(folder, "a", {"moss": soft})
    (annotation,) = load(folder, roofs)
    np.testing.assert_allclose(annotation.maps()["moss"], soft, atol=0.004)
    assert annotation.coverage() == {"moss": pytest.approx(0.4 * 0.25, abs=0.002)}


def test_compressed_run_lengths():
    # As pycocotools encodes [2010, 50, 50, 50, 10, 3000].
    assert decompress("jn1b1b10hNVl2") == [2010, 50, 50, 50, 10, 3000]


BOMB = '<!DOCTYPE a [<!ENTITY e0 "xxxxxxxxxx">{}]><annotation>&e9;</annotation>'.format(
    "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
)
HUGE = {"counts": [10**12], "size": [10**6, 10**6]}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{"shapes": [', "cannot be read as JSON"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", labelme({"label": "moss"}), "'points' is missing"),
        ("a.json", labelme(shape(points=[[float("nan"), 1]] * 3)), "not a number"),
        ("a.xml", BOMB, "expands too far"),
        ("a.xml", "<annotation>" * 1000, "nested too deeply"),
        ("a.xml", voc(100, 100), "drawn on 100x100 pixels, and a.jpg is 200x100"),
        ("a.xml", voc(box=(300, 10, 400, 60)), "lies outside"),
        ("a.txt", "0 60 35 80 50", "not pixels"),
        ("c.json", coco(segmentation={"counts": [5], "size": [100, 200]}), "do not add up"),
        ("c.json", coco(segmentation=HUGE), "too large"),
        ("c.json", coco("gone.jpg"), 'called "gone.jpg"'),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_bad_file_is_named_and_spoils_no_other(put, roofs, name, content, cause):
    dataset = load(put({"a.jpg": None, name: content, "b.jpg": None, "b.xml": voc()}), roofs)
    (finding,) = dataset.findings
    assert finding.severity == "error" and name in finding.message and cause in finding.message
    assert [each.annotated for each in dataset] == [False, True]


def test_a_broken_list_of_classes_is_named(put, roofs):
    files = {"a.jpg": None, "a.txt": "0 .3 .35 .4 .5", "data.yaml": "names:\n\t0: moss"}
    (finding,) = load(put(files), roofs).findings
    assert "data.yaml: it cannot be read as a list of class names" in finding.message


def test_a_mask_past_the_limit_on_pixels_is_not_decoded(put, roofs, monkeypatch):
    monkeypatch.setattr("hybrid.images.read.MAX_PIXELS", 10_000)
    (finding,) = load(put({"a.jpg": None, "masks/a.png": paletted()}), roofs).findings
    assert "a.png" in finding.message and "over the limit" in finding.message


def test_a_null_label_is_no_cue(put):
    (annotation,) = load(put({"a.jpg": None, "a.json": labelme(shape(label=None))}), None)
    assert annotation.cues == ()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 200), st.integers(0, 6), st.text("<>/&-.,e09 \n#", max_size=4))
def test_no_damage_to_a_voc_or_yolo_file_gets_past_as_a_crash(put, roofs, at, lost, added):
    files = {"a.xml": voc(), "b.txt": "0 .3 .35 .4 .5\n0 .1 .1 .5 .1 .5 .6"}
    for name, text in files.items():
        files[name] = text[: at % len(text)] + added + text[at % len(text) + lost :]
    for annotation in load(put({"a.jpg": None, "b.jpg": None, **files}), None):
        assert all(0 <= share <= 1 for share in annotation.coverage().values())


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=6,
)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([name for name in SETS if name.startswith(("labelme", "coco"))]), st.data())
def test_no_damage_to_a_json_file_gets_past_as_a_crash(put, roofs, name, data):
    document = json.loads(json.dumps(next(v for v in SETS[name].values() if isinstance(v, dict))))
    node = document
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and data.draw(st.booleans())):
            break
        node = node[key]
    node[key] = data.draw(JUNK)
    (annotation,) = load(put({"a.jpg": None, "a.json": document}), roofs)
    assert all(0 <= share <= 1 for share in annotation.coverage().values())


@pytest.mark.parametrize(
    ("folder", "images", "annotated"),
    [
        ("formats/labelme", 5, 5),
        ("formats/coco/rle", 1, 1),
        ("drain/litter", 18, 18),
        ("drain/potholes", 49, 49),
        ("drain/photos", 5, 0),
        ("seabed/terrain", 120, 120),
        ("sonar-effigy", 129, 129),
        ("sonar", 1662, 650),
    ],
)
def test_other_peoples_annotations_load(shared_data, folder, images, annotated):
    dataset = load(shared_data / folder, None)
    assert dataset.findings == ()
    assert (len(dataset), sum(each.annotated for each in dataset)) == (images, annotated)
