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
    (photos / "context.csv").write_text("image,length,shape\nhuman.png,20,hull\n")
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
