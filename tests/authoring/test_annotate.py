import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from hybrid.annotations import load
from hybrid.annotations.shapes import draw
from hybrid.authoring.annotate import open_labelme, prepare
from hybrid.authoring.draft_folder import in_use
from hybrid.authoring.drafts import outlines
from hybrid.core.errors import HybridError


@pytest.fixture
def photos(repository, tmp_path):
    (tmp_path / "photos").mkdir()
    for name in ("ship-1", "plane-1", "mine-1"):
        shutil.copy(repository / "data" / "sonar" / f"{name}.png", tmp_path / "photos")
    return tmp_path / "photos"


def tick(file, flag):
    document = json.loads(file.read_text())
    document["flags"][flag] = True
    file.write_text(json.dumps(document))


def test_labelme_is_offered_the_domains_names(run_hybrid, photos):
    printed = run_hybrid("annotate", photos, "-d", "sonar", "--no-open", "--format", "json").stdout
    _, folder, labels, flags, label_flags, _ = json.loads(printed)["command"]
    assert folder == str(photos)
    labels, flags = (Path(each.partition("=")[2]).read_text().split() for each in (labels, flags))
    assert labels == ["highlight", "shadow", "seafloor", "object", "__ignore__"]
    assert {"Ship", "shape=hull"} < set(flags)
    assert '["sure", "moderately sure", "not sure"]' in label_flags


def test_only_drafts_that_a_person_saved_become_labels(sonar, photos):
    session = prepare(sonar, photos, prefill=3)
    ranks = [(each.record.status == "decided", each.record.probability) for each in session.drafts]
    assert ranks == sorted(ranks)
    assert not any(each.annotated for each in load(photos, sonar.vocabulary))
    first, second, _ = sorted((photos / ".drafts").glob("*.json"))
    tick(first, "checked")
    tick(second, "Ship")

    assert prepare(sonar, photos).recovered == 2  # as after a crash
    dataset = load(photos, sonar.vocabulary)
    by_image = {each.image: each for each in dataset}
    checked, edited, untouched = (by_image[each.annotation.image] for each in session.drafts)
    assert dataset.findings == () and not (photos / ".drafts").exists()
    assert checked.shapes and not checked.model_labelled
    assert edited.model_labelled and not untouched.annotated
    assert [each.annotation.image for each in prepare(sonar, photos, prefill=3).drafts] == [
        untouched.image
    ]


def test_a_draft_never_replaces_a_label_file(sonar, photos):
    (draft,) = prepare(sonar, photos, prefill=1).drafts
    (file,) = (photos / ".drafts").glob("*.json")
    tick(file, "checked")
    (own := draft.annotation.image.with_suffix(".json")).write_text('{"shapes": []}')
    with pytest.raises(HybridError, match="Move or delete the draft"):
        prepare(sonar, photos)
    assert file.exists() and own.read_text() == '{"shapes": []}'


def test_drafts_that_are_open_are_left_alone(sonar, photos):
    prepare(sonar, photos, prefill=1)
    with in_use(photos / ".drafts"), pytest.raises(HybridError, match="open in labelme"):
        prepare(sonar, photos, prefill=1)
    assert list((photos / ".drafts").glob("*.json"))


def test_a_failure_of_labelme_is_passed_on(sonar, photos):
    with pytest.raises(HybridError, match=r"(?s)status 1.*no display"):
        open_labelme([sys.executable, "-c", "exit('no display')"], prepare(sonar, photos))


def test_two_images_may_not_share_a_label_file(sonar, photos):
    shutil.copy(photos / "ship-1.png", photos / "ship-1.jpg")
    with pytest.raises(HybridError, match="would share one label file"):
        prepare(sonar, photos)


def test_an_outline_keeps_its_hole():
    distance = np.hypot(*np.mgrid[-32:32, -32:32])
    ring = ((distance > 12) & (distance < 26)).astype(np.float32)
    (shape,) = outlines("moss", ring, (640, 640))
    assert shape.model_labelled and np.abs(draw([shape], (64, 64)) - ring).mean() < 0.03
