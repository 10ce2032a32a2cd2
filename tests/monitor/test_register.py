import pytest
from hypothesis import given
from hypothesis import strategies as st

from hybrid.core.errors import HybridError
from hybrid.core.facts import Variable
from hybrid.monitor.register import Camera, rain_at, read_rain, read_register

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
        "Gully No.;Photo Folder;Latitude (deg);GPS long;Region;Priority\n"
        "007;cams/a;53,795° N;W 1,759;0 0 9 9;Urgent",
    ],
)
def test_a_register_reads_the_same_however_it_was_saved(saved, tmp_path, text):
    square = ((0, 0), (9, 0), (9, 9), (0, 9))
    expected = Camera("007", tmp_path / "cams/a", "", 53.795, -1.759, square, 1)
    assert read_register(saved(text)) == [expected]


def test_of_several_likely_columns_the_plainest_is_read(saved):
    text = "Gully ID,Camera ID,Folder,Address,Street name\nG1,C1,a,12 Mill Lane,Mill Lane"
    (camera,) = read_register(saved(text))
    assert (camera.id, camera.name) == ("C1", "Mill Lane")


def test_a_misspelt_column_is_pointed_out(saved, caplog):
    read_register(saved("id,folder,priorty,latitude,longitude\nA,a,1,,"))
    assert [each.args[1:] for each in caplog.records] == [("priorty", "priority")]


@given(st.integers(-90 * 3600, 90 * 3600), st.sampled_from(["{}°{}'{}\"{}", "{3} {0}° {1}' {2}\""]))
def test_degrees_minutes_and_seconds_are_read_as_a_map_shows_them(tmp_path_factory, seconds, form):
    parts = abs(seconds) // 3600, abs(seconds) // 60 % 60, abs(seconds) % 60
    cells = (form.format(*parts, poles[seconds < 0]) for poles in ("NS", "EW"))
    path = tmp_path_factory.getbasetemp() / "cameras.csv"
    path.write_text(f"id,folder,lat,lon\nA,a,{','.join(cells)}", encoding="utf-8")
    (camera,) = read_register(path)
    assert camera.latitude == camera.longitude == pytest.approx(seconds / 3600)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,folder,lat,lon\nA,a,1.7 W,53.7 N", 'latitude is "1.7 W"'),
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
        ("id,rain\nA,5 mm/h\nB,Dry", ["heavy", "none"]),
        ("id,rain\nA,N/A\nB,4", ["unknown", "heavy"]),
        ("Where,Rain\nB,heavy", ["unknown", "heavy"]),
        ("Street,Rain\nmill lane,0.5mm", ["light", "unknown"]),
        ("Date,Rain\n2027-01-02,light", ["light", "light"]),
    ],
)
def test_rain_is_a_word_or_a_rate_for_one_camera_or_all(saved, tmp_path, text, expected):
    cameras = [Camera("A", tmp_path, "Mill Lane"), Camera("B", tmp_path)]
    rains = read_rain(saved(text), cameras, RAIN)
    assert [rain_at(each, rains) for each in cameras] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [("rain\nhevy", 'Did you mean "heavy"'), ("id,rain\nA,none\nA,heavy", "only the latest")],
)
def test_doubtful_rain_is_refused(saved, tmp_path, text, message):
    with pytest.raises(HybridError, match=message):
        read_rain(saved(text), [Camera("A", tmp_path)], RAIN)
