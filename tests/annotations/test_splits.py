from collections import Counter
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from hybrid.annotations import Annotation, load
from hybrid.annotations.scenes import find_scenes, with_scenes
from hybrid.annotations.splits import balance, folds, split


def images(scenes):
    """From the class and the number of images of each scene."""
    return [
        Annotation(Path(f"{scene}-{copy}.png"), (1, 1), label, group=str(scene))
        for scene, (label, size) in enumerate(scenes)
        for copy in range(size)
    ]


def labels(part):
    return Counter(each.label for each in part)


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(1, 12)), min_size=3, max_size=30),
    st.integers(0, 99),
)
def test_each_image_lands_in_one_part_with_its_scene(scenes, seed):
    everything = images(scenes)
    divided = split(everything, seed=seed)
    for parts in (list(vars(divided).values()), folds(everything, 3, seed=seed)):
        assert sorted(a.image for part in parts for a in part) == sorted(
            a.image for a in everything
        )
        assert sum(len({each.group for each in part}) for part in parts) == len(scenes)
    assert labels(divided.train).keys() == labels(everything).keys()


def test_a_rare_class_reaches_every_part():
    everything = images([("common", 1)] * 93 + [("rare", 1)] * 7)
    for seed in range(5):
        divided = split(everything, seed=seed)
        assert labels(divided.val) == labels(divided.test) == {"common": 14, "rare": 1}
    assert split(everything, seed=1) == split(everything, seed=1) != split(everything, seed=2)
    assert (
        len({labels(split(everything, stratify=False, seed=s).test)["rare"] for s in range(9)}) > 1
    )


def test_a_random_split_cuts_through_scenes():
    divided = split(images([("a", 20)]), by="random")
    assert [len(part) for part in vars(divided).values()] == [14, 3, 3]


def test_a_class_of_one_scene_is_trained_on_with_a_warning(caplog):
    divided = split(images([("mine", 30)] + [("ship", 1)] * 20))
    assert labels(divided.train)["mine"] == 30
    assert "No image of mine is held out" in caplog.text


def test_like_objects_on_a_bare_background_are_not_one_scene(tmp_path):
    for number in range(12):
        pixels = np.full((160, 160), 200, np.uint8)
        cv2.circle(pixels, (40 + 7 * number, 60 + 3 * number), 15 + 2 * number, 30, -1)
        Image.fromarray(pixels).save(tmp_path / f"{number}.png")
    Image.fromarray(pixels).save(tmp_path / "copy.jpg")
    assert len({each.group for each in with_scenes(list(load(tmp_path, None)))}) == 12


def test_a_marked_test_set_stands_less_what_leaks():
    marks = ["train", "test", "test", "test"] + ["train"] * 20
    everything = images([("a", 2)] * 2 + [("a", 1)] * 20)
    divided = split(replace(each, split=mark) for each, mark in zip(everything, marks, strict=True))
    assert [each.image.stem for each in divided.test] == ["1-0", "1-1"]
    assert (len(divided.train), len(divided.val)) == (18, 3)


def test_balancing_repeats_or_drops():
    everything = images([("a", 10), ("b", 4), (None, 1)])
    assert labels(balance(everything, "over")) == {"a": 10, "b": 10, None: 1}
    assert labels(balance(everything, "under")) == {"a": 4, "b": 4, None: 1}
    assert labels(balance(everything, "both", size=6)) == {"a": 6, "b": 6, None: 1}
    assert len({each.image for each in balance(everything, "over")}) == 15


def test_frames_that_share_only_a_sonars_track_are_different_scenes(shared_data):
    frames = [
        each for each in load(shared_data / "sonar-mines/val", None) if "_2010" in each.image.name
    ]
    assert len(set(find_scenes(frames))) == len(frames) > 9


def test_copies_crops_and_recolourings_are_one_scene_and_a_shared_logo_is_not(tmp_path):
    rng = np.random.default_rng(0)

    def texture(side):
        noise = cv2.GaussianBlur(rng.normal(size=(side, side)), (0, 0), 4)
        return Image.fromarray(cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U))

    logo = texture(70)
    for scene in range(6):
        image = texture(320)
        image.paste(logo, (10, 10))
        versions = [
            image,
            image.resize((150, 110)),
            image.crop((90, 60, 300, 280)),
            ImageOps.colorize(image, "black", "orange"),
            ImageOps.mirror(image.crop((40, 90, 260, 310))),
            image.rotate(90),
        ]
        for number, version in enumerate(versions):
            version.save(tmp_path / f"{scene}-{number}.jpg")
    Image.new("L", (9, 700)).save(tmp_path / "6-0.jpg")
    found = with_scenes(list(load(tmp_path, None)))
    assert len({each.group for each in found}) == 7
    assert len({(each.group, each.image.name[0]) for each in found}) == 7
