import pytest

from hybrid.core.errors import HybridError
from hybrid.core.facts import Variable
from hybrid.monitor.register import Camera, read_rain, read_register

RAIN = Variable("rain", "context", ("none", "light", "heavy", "unknown"))


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return tmp_path / "table.csv"

    return save


@pytest.mark.parametrize(
    "text",
    [
        'id,folder,latitude,longitude,region,priority\n007,cams/a,53.795,-1.759,"0,0 9,9",1\n',
        "\ufeffGully cameras\n\nCamera ID;Picture folder;Lat;Lon;Polygon;Priority\n"
        "007;cams\\a;53,795;-1,759;0,0 9,0 9,9 0,9;High\n;;;;;\n",
        "priority\tid\tpath\tlat\tlng\troi\tnotes\n"
        "P1\t007\tcams/a/\t53.795\t\u22121.759\t0 0 9 9\tx",
    ],
)
def test_a_register_reads_the_same_however_it_was_saved(saved, tmp_path, text):
    square = ((0, 0), (9, 0), (9, 9), (0, 9))
    expected = Camera("007", tmp_path / "cams/a", "", 53.795, -1.759, square, 1)
    assert read_register(saved(text)) == [expected]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,folder\n", "lists 0 cameras"),
        ("id,place\nA,a", 'no column "folder"'),
        ("id,folder\nA,", "line 2: folder is empty"),
        ("id,folder\nA,a\na,b", 'line 3: camera "a" is also on line 2'),
        ("id,folder,lat,lon\nA,a,433100,416300", "not grid coordinates"),
        ("id,folder,lat,lon\nA,a,53.7,", "half a position"),
        ("id,folder,priority\nA,a,soon", "1 is the most urgent"),
        ("id,folder,region\nA,a,left half", "line 2: The region"),
    ],
)
def test_a_fault_is_named_with_its_line(saved, text, message):
    with pytest.raises(HybridError, match=message):
        read_register(saved(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rain\nHeavy", ["heavy", "heavy"]),
        ("id,rain\n*,light\nb,none", ["light", "none"]),
        ("camera;Rain (mm/h)\nA;0,5\nB;12", ["light", "heavy"]),
        ("id,rain\nA,0", ["none", "unknown"]),
    ],
)
def test_rain_is_a_word_or_a_rate_for_one_camera_or_all(saved, tmp_path, text, expected):
    cameras = [Camera("A", tmp_path), Camera("B", tmp_path)]
    assert list(read_rain(saved(text), cameras, RAIN).values()) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [("rain\nhevy", 'Did you mean "heavy"'), ("id,rain\nA,none\nA,heavy", "only the latest")],
)
def test_doubtful_rain_is_refused(saved, tmp_path, text, message):
    with pytest.raises(HybridError, match=message):
        read_rain(saved(text), [Camera("A", tmp_path)], RAIN)
