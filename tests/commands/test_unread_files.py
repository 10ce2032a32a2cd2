"""Nothing in a folder is passed over in silence."""

import json

import pytest
from PIL import Image


@pytest.fixture
def folder(tmp_path, repository):
    (folder := tmp_path / "day").mkdir()
    for name in "notes.txt", "a.xml", "other.pgw", "clip.mp4":
        (folder / name).write_text("x")
    with Image.open(repository / "data/sonar/ship-1.png") as ship:
        with Image.open(repository / "data/sonar/seafloor-1.png") as bed:
            bed.save(folder / "c.tif", save_all=True, append_images=[ship])
        ship.save(folder / "a.avif", quality=95)
        ship.save(folder / "b.jp2")
    return folder


@pytest.mark.parametrize("command", ["classify", "scan"])
def test_rare_formats_and_later_pages_are_read_and_the_rest_named(run_hybrid, folder, command):
    for _ in range(2):  # the second run resumes
        result = run_hybrid(command, "day", "-d", "sonar", "--out", "run", "--format=json")
        ships = [each["image"] for each in json.loads(result.stdout) if each["label"] == "Ship"]
        assert sorted(ships) == ["day/a.avif", "day/b.jp2", "day/c.tif#2"]
        (warning,) = (line for line in result.stderr.splitlines() if "Not searched" in line)
        assert "clip.mp4" in warning


def test_classify_names_the_recordings_that_it_leaves(run_hybrid, tmp_path):
    (tmp_path / "day").mkdir()
    for name in "line.jsf", "line.sl2":
        (tmp_path / "day" / name).write_text("x")
    warned = run_hybrid("classify", "day", status=1).stderr
    assert "line.jsf" in warned and "line.sl2" in warned
