import json
import shutil

import openpyxl
import pytest

from hybrid.core.errors import HybridError


def lengths(sonar, photos, table):
    (photos / "context.csv").write_text(table, encoding="utf-8")
    return [record.facts["length"].number for record in sonar.classify_many(photos)]


@pytest.mark.parametrize(
    "table",
    [
        "image,length\nhuman.png,20.5\nship.png,25\nplane.png,NA\n",
        "Survey of May\n\nFile;Length;Note\nHUMAN.PNG;20,5;long\n;;\nship;25 m;\n",
        "path,length (m)\nphotos\\human.png,20.5\n./ship.png,25\nplane.png,unknown\n",
    ],
)
def test_the_table_beside_the_images_gives_each_its_context(sonar, photos, table, caplog):
    assert lengths(sonar, photos, table) == [20.5, None, 25]
    assert not caplog.text


def test_a_given_fact_wins_over_the_table_and_the_table_never_over_the_detector(sonar, photos):
    (photos / "context.csv").write_text("image,length,shape,object_coverage\nhuman.png,20,hull,0\n")
    assert sonar.classify(photos / "human.png").label == "Unknown_Contact"
    assert sonar.classify(photos / "human.png", facts={"length": 1.8}).label == "Human"


def test_a_bad_cell_fails_only_its_image(sonar, photos):
    (photos / "context.csv").write_text("image,length\nhuman.png,tall\n")
    human, plane, _ = sonar.classify_many(photos)
    assert human.status == "error" and "context.csv, line 2" in human.message
    assert plane.label == "Plane"


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        ("image,length\nshpi.png,25\n", 'no image is "shpi.png"'),
        ("image,lenght\nship.png,25\n", 'Name it "length"'),
        ("image,length (ft)\nship.png,25\n", 'Name it "length"'),
    ],
)
def test_context_that_would_be_lost_is_pointed_out(sonar, photos, table, warning, caplog):
    assert lengths(sonar, photos, table) == [None] * 3
    assert warning in caplog.text


def test_two_answers_for_one_image_are_refused(sonar, photos):
    with pytest.raises(HybridError, match="also on line 2"):
        lengths(sonar, photos, "image,length\nship.png,25\nship.png,30\n")


@pytest.fixture
def dives(examples, tmp_path):
    """Two folders, each with a 001.png."""
    for name in "dive1", "dive2":
        (tmp_path / "day" / name).mkdir(parents=True)
        shutil.copyfile(examples / "ship-1.png", tmp_path / "day" / name / "001.png")
    return tmp_path / "day"


def classified(run_hybrid, *arguments):
    records = json.loads(run_hybrid("classify", *arguments, "--format", "json").stdout)
    return [record["facts"]["length"]["number"] for record in records]


def test_each_folder_keeps_its_own_table(run_hybrid, dives):
    (dives / "dive1" / "context.csv").write_text("image,length\n001.png,10\n")
    assert classified(run_hybrid, dives / "dive1", dives / "dive2") == [10, None]
    (dives / "dive2" / "Context.CSV").write_text("image,length\n001.png,20\n")
    assert classified(run_hybrid, dives / "dive1", dives / "dive2") == [10, 20]


def test_the_nearest_table_above_an_image_wins(sonar, run_hybrid, dives):
    (dives / "context.csv").write_text("image,length\ndive1/001.png,10\ndive2/001.png,99\n")
    (dives / "dive2" / "context.csv").write_text("image,length\n001,20\n")
    (dives / "dive2" / "port").mkdir()
    (dives / "dive2" / "001.png").rename(dives / "dive2" / "port" / "001.png")
    assert classified(run_hybrid, dives) == [10, 20]
    assert [each.facts["length"].number for each in sonar.classify_many(dives)] == [10, 20]


def test_a_name_that_fits_two_images_is_never_given_to_both(run_hybrid, dives):
    (dives / "context.csv").write_text("image,length\n001.png,10\n")
    assert "Write its folder too" in run_hybrid("classify", dives, status=1).stderr
    shutil.copyfile(dives / "dive1" / "001.png", dives / "001.png")
    assert classified(run_hybrid, dives) == [10, None, None]


def test_a_workbook_is_read_as_its_csv_file_would_be(run_hybrid, dives):
    book = openpyxl.Workbook()
    for row in (
        ["May survey"],
        [],
        ["File", "Length (m)", "Note"],
        ["dive1/001.png", 12.125, "a, b"],
    ):
        book.active.append(row)
    book.active.append(["dive2/001.png", 20])
    book.save(dives / "context.xlsx")
    assert classified(run_hybrid, dives) == [12.125, 20]
    (dives / "context.csv").write_text("image,length (m)\ndive2/001.png,21\n")
    assert "also on line 2 of context.csv" in run_hybrid("classify", dives, status=1).stderr
    (dives / "context.xlsx").write_bytes(b"no workbook")
    assert "workbook cannot be read" in run_hybrid("classify", dives, status=1).stderr
