"""Humminbird, Lowrance, Garmin and EdgeTech files. Only Humminbird's has a real sample."""

import contextlib
from functools import partial

import joblib
import numpy as np
import pandas as pd
import pingverter
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hybrid.core.errors import HybridError
from hybrid.survey.reading.companions import companions, input_of
from hybrid.survey.reading.formats import open_file
from hybrid.survey.reading.pieces import Hints
from hybrid.survey.reading.sonars.humminbird import read_recording
from tests.survey.recorders import (
    WRITERS,
    shots_of,
    write_garmin,
    write_humminbird,
    write_jsf,
    write_lowrance,
)
from tests.survey.targets import brightest, metres

MAKES = [suffix for suffix in WRITERS if suffix != ".xtf"]
HABITS = {
    "analytic.jsf": partial(write_jsf, data_format=1),
    "late-window.JSF": partial(write_jsf, subsystem=21, skipped=40),
    "new-model.dat": partial(write_humminbird, extra_tags=(134, 136, 150, 90)),
    "a-frame-a-side.SL3": partial(write_lowrance, channels=(3, 0, 4)),
    "starboard-first.rsd": partial(write_garmin, beams=(3, 2)),
}


@pytest.fixture(scope="module")
def shots(line):
    return shots_of(line[0])


@pytest.fixture(scope="module")
def usual(line):
    """The target as the XTF shows it. These makes log no layback."""
    return brightest(line[0], layback=0)


def samples_file(path):
    return next(iter(companions(path)), path)


@pytest.mark.parametrize("name", [*(f"line{suffix}" for suffix in MAKES), *HABITS])
def test_each_make_shows_the_target_in_its_place_and_says_nothing(
    name, shots, usual, tmp_path, capfd
):
    path = tmp_path / name
    HABITS.get(name, WRITERS.get(path.suffix))(path, shots)
    before = sorted(tmp_path.rglob("*"))
    place, seen, warnings = brightest(path)
    assert metres(place, usual[0]) < 1
    assert seen["side"] == "port" and not warnings
    for key in ("span_m", "range_m", "altitude_m"):
        assert seen[key] == pytest.approx(usual[1][key], rel=0.1)
    assert seen["time"][:18] == usual[1]["time"][:18]
    assert capfd.readouterr() == ("", "") and sorted(tmp_path.rglob("*")) == before


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", MAKES)
def test_pingverters_own_converters_read_the_test_files_alike(suffix, shots, tmp_path):
    make = {".jsf": "jsf", ".DAT": "hum", ".RSD": "gar"}.get(suffix, "low")
    path, first = WRITERS[suffix](tmp_path / f"line{suffix}", shots[:12]), shots[0]
    convert = getattr(pingverter, f"{make}2pingmapper")
    with joblib.parallel_config("threading"):
        convert(str(path), str(tmp_path / "out"))
    (table,) = tmp_path.glob("out/meta/B003*.csv")
    pings = pd.read_csv(table)
    ping = pings.iloc[0]
    assert len(pings) == 12 and metres((ping.lon, ping.lat), (first.longitude, first.latitude)) < 1
    assert ping.ping_cnt * ping.pixM == pytest.approx(first.range_m, rel=0.01)
    assert ping.inst_dep_m == pytest.approx(first.altitude, abs=0.06)


@pytest.mark.parametrize("suffix", MAKES)
def test_a_damaged_file_yields_what_it_has(suffix, shots, usual, tmp_path):
    path = WRITERS[suffix](tmp_path / f"line{suffix}", shots)
    content = bytearray(samples_file(path).read_bytes())
    content[50_000:60_000] = bytes(7_001)
    samples_file(path).write_bytes(content[:-20_001])
    place, _, warnings = brightest(path)
    assert "cut off" in warnings and "damaged" in warnings
    assert metres(place, usual[0]) < 1


def test_padding_at_the_end_is_no_damage(shots, tmp_path):
    with write_garmin(tmp_path / "line.RSD", shots).open("ab") as file:
        file.write(bytes(10_000))
    assert not open_file(tmp_path / "line.RSD", Hints()).warnings


def test_a_log_with_no_date_has_sizes_but_no_time(shots, usual, tmp_path):
    undated = [shot._replace(time=shot.time - shots[0].time + 1) for shot in shots]
    _, seen, _ = brightest(write_lowrance(tmp_path / "line.sl2", undated))
    assert seen["time"] is None and seen["span_m"] == pytest.approx(usual[1]["span_m"], rel=0.1)


@pytest.mark.parametrize(
    ("name", "write", "way_out"),
    [
        ("a.jsf", partial(write_jsf, subsystem=0), "no side-scan ping.*Discover"),
        ("a.jsf", partial(write_jsf, data_format=256), "compressed.*XTF"),
        ("a.DAT", partial(write_humminbird, beams=(0, 1)), "B002.SON.*Side Imaging on"),
        ("a.sl2", partial(write_lowrance, channels=(0, 2)), "no side-scan channel.*SideScan"),
        ("a.RSD", partial(write_garmin, beams=(1,)), "no SideVü ping.*Record again"),
        ("a.sl3", lambda path, shots: path.write_text("notes"), "not an SL2 or SL3 log"),
        ("a.sdf", lambda path, shots: path.write_text("notes"), "Klein.*XTF"),
    ],
)
def test_what_cannot_be_scanned_names_the_way_out(name, write, way_out, shots, tmp_path):
    write(tmp_path / name, shots[:20])
    with pytest.raises(HybridError, match=way_out):
        open_file(tmp_path / name, Hints())


def test_a_humminbird_recording_is_known_by_any_of_its_files(shots, tmp_path):
    dat = write_humminbird(tmp_path / "r00001.dat", shots[:40])
    port = (tmp_path / "r00001" / "B002.SON").rename(tmp_path / "r00001" / "b002.son")
    assert input_of(port) == dat and len(companions(dat)) == 2 and port in companions(dat)
    port.write_bytes(b"")
    assert "b002.son is empty or damaged" in " ".join(open_file(dat, Hints()).warnings)
    dat.write_text("?")
    with pytest.raises(HybridError, match="damaged, or of a Humminbird model"):
        open_file(dat, Hints())
    dat.unlink()
    with pytest.raises(HybridError, match=r"r00001\.DAT: it is missing.*Copy it from the card"):
        open_file(input_of(port), Hints())


@pytest.mark.parametrize("suffix", MAKES)
@settings(max_examples=10)
@given(
    st.dictionaries(
        st.integers(0, 30_000), st.binary(min_size=1, max_size=40), min_size=5, max_size=60
    )
)
def test_corrupt_files_are_read_or_refused(suffix, shots, tmp_path_factory, edits):
    small = [shot._replace(range_m=4, samples=shot.samples[:, :64]) for shot in shots[:60]]
    path = WRITERS[suffix](tmp_path_factory.mktemp("corrupt") / f"line{suffix}", small)
    content = bytearray(samples_file(path).read_bytes())
    for at, replacement in edits.items():
        content[-at - len(replacement) - 1 : -at - 1] = replacement
    samples_file(path).write_bytes(content)
    with contextlib.suppress(HybridError):
        source = open_file(path, Hints())
        assert source.pieces[0]().pixels.shape[1] == source.shape[1]
        assert len(source.pieces) < 5


def test_the_real_humminbird_line(shared_data):
    """Over sand the echoes show the bed at the logged depth, so a sample's size is right."""
    path = shared_data / "survey" / "humminbird" / "R00001.DAT"
    source = open_file(path, Hints())
    (piece,) = (read() for read in source.pieces)
    assert source.seconds == pytest.approx(151, abs=1) and not source.warnings
    assert np.array(source.track)[[0, -1]] == pytest.approx(
        np.array([(-111.5143, 36.8788), (-111.5170, 36.8773)]), abs=1e-4
    )
    sand = piece.geometry.rows[2100:2850]
    logged = read_recording(path).pings["altitude"][sand["ping"].astype(int)]
    assert np.median(sand["port"] / logged) == pytest.approx(1, abs=0.04)
