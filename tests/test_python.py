"""The public calls, as a notebook or a script uses them."""

import multiprocessing
import pickle
import shutil
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from PIL import Image

import hybrid

PNG = b"\x89PNG"
QUICK = hybrid.LimeOptions(samples=24)


@pytest.fixture(scope="module")
def ship(repository):
    return str(repository / "data" / "sonar" / "ship-1.png")


def test_every_public_name_opens_and_is_documented(repository):
    manual = (repository / "docs" / "python.md").read_text("utf-8")
    for name in hybrid.__all__:
        assert getattr(hybrid, name).__doc__ and name in manual, name


def test_a_record_has_a_short_repr_and_shows_its_figure(sonar, ship):
    record = sonar.classify(ship)
    assert repr(record).startswith(f"<Record {ship}: Ship ") and len(repr(record)) < len(ship) + 40
    assert record._repr_png_().startswith(PNG)
    pixels = np.asarray(Image.open(ship))
    assert sonar.classify(pixels, explain=True, lime=QUICK)._repr_png_().startswith(PNG)
    assert sonar.classify("missing.png")._repr_png_() is None


def test_a_record_is_explained_from_its_file_unless_that_has_changed(sonar, ship, tmp_path):
    copy = shutil.copyfile(ship, tmp_path / "ship.png")
    record = sonar.classify(copy)
    assert sonar.explain(record, lime=QUICK) == sonar.classify(copy, explain=True, lime=QUICK)
    Image.open(ship).rotate(90).save(copy)
    with pytest.raises(hybrid.HybridError, match="Classify it with explain=True"):
        sonar.explain(record)


def test_a_mistyped_option_gets_a_suggestion(sonar, ship):
    with pytest.raises(hybrid.UsageError, match=r'no option "explian"\. Did you mean "explain"'):
        sonar.classify(ship, explian=True)


def test_a_run_opens_by_text_and_goes_into_a_dataframe(sonar, ship, tmp_path):
    pytest.importorskip("pandas")
    list(sonar.classify_many([ship, np.zeros((64, 64))], out=str(tmp_path)))
    with hybrid.Run.open(str(tmp_path)) as run:
        table = hybrid.to_dataframe(run.records())
    assert list(table["status"]) == ["decided", "unusable"] and table["object_coverage"][0] > 0


def test_cue_maps_have_the_size_of_the_image(sonar, ship):
    large = Image.open(ship).resize((1500, 1200))
    case = sonar.examine(large)
    assert case.picture.pixels.shape[:2] != (1200, 1500)
    assert {each.shape for each in case.cue_maps().values()} == {(1200, 1500)}


def test_a_domain_and_its_records_cross_processes(sonar, ship):
    record = sonar.classify(ship, explain=True, lime=QUICK)
    assert pickle.loads(pickle.dumps(record)) == record
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert list(pool.map(sonar.classify, [ship])) == [sonar.classify(ship)]


def test_a_new_domain_is_named_by_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    roofs = hybrid.new("roofs", cues=["moss"], classes=["Mossy", "Sound"])
    assert roofs.vocabulary.classes == ("Mossy", "Sound")
    with pytest.raises(hybrid.HybridError, match="images"):
        hybrid.train("roofs", steps=1)
    with pytest.raises(hybrid.UsageError, match="sonar is built in"):
        hybrid.train("sonar")


def test_opinions_are_fused(tmp_path):
    (tmp_path / "said.csv").write_text(
        "item,annotator,label,mass\n1,a,rock,1\n1,b,rock,1\n1,c,sand,1\n"
    )
    assert hybrid.fuse(str(tmp_path / "said.csv"), rule="vote").items["1"].decision == "rock"
