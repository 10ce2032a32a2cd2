"""Reading XTF. No detector is needed: the wreck is where the picture is brightest."""

import contextlib

import numpy as np
import pytest
import pyxtf
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Transformer

from hybrid.core import geodesy
from hybrid.core.errors import HybridError
from hybrid.simulation.sonar.recording import SimulatedLine, record_line
from hybrid.survey.reading.formats import open_file
from hybrid.survey.reading.pieces import Hints, spans
from tests.survey.targets import WGS84, bright_outline, brightest, metres


@pytest.mark.parametrize("heading", [10, 130, 355])
def test_a_target_is_placed_where_it_lies(heading, tmp_path):
    path = tmp_path / "mine.xtf"
    short = SimulatedLine(40, 30, 5, heading=heading, samples=512, kinds=("compact",))
    (truth,) = record_line(np.random.default_rng(0), path, short)
    place, seen, warnings = brightest(path)
    assert metres(place, (truth.longitude, truth.latitude)) < 1
    assert seen["side"] == truth.side
    assert seen["range_m"] == pytest.approx(truth.range_m, abs=0.7)
    assert seen["ping"] == pytest.approx(truth.ping, abs=15)
    assert seen["altitude_m"] == pytest.approx(5, abs=0.8)
    assert seen["time"].startswith("2026-05-04T09:00:")
    assert seen["box"][1] < truth.ping < seen["box"][3]
    assert not warnings


def set_all(**values):
    def change(header, pings):
        for ping in pings:
            for name, value in values.items():
                setattr(ping, name, value)

    return change


def starboard_first(header, pings):
    header.ChanInfo[0].TypeOfChannel, header.ChanInfo[1].TypeOfChannel = 2, 1
    for ping in pings:
        ping.data.reverse()


def port_near_first(header, pings):
    for ping in pings:
        ping.data[0] = ping.data[0][::-1].copy()


def port_only(header, pings):
    for ping in pings:
        del ping.data[1], ping.ping_chan_headers[1]


def a_packet_a_side(header, pings):
    split = []
    for ping in pings:
        for echo, samples in zip(ping.ping_chan_headers, ping.data, strict=True):
            split.append(pyxtf.XTFPingHeader.from_buffer_copy(bytes(ping)))
            split[-1].ping_chan_headers, split[-1].data = [echo], [samples]
    return split


def unnumbered_channels(header, pings):
    for ping in pings:
        ping.ping_chan_headers[1].ChannelNumber = 0


def a_sub_bottom_channel_first(header, pings):
    header.NumberOfSonarChannels = 3
    for place in (2, 1):
        header.ChanInfo[place] = header.ChanInfo[place - 1]
    header.ChanInfo[0].TypeOfChannel = 0
    for ping in pings:
        ping.data.insert(0, np.full(50, 60000, "<u2"))
        ping.ping_chan_headers.insert(0, pyxtf.XTFPingChanHeader(NumSamples=50, SlantRange=9))
        for number, echo in enumerate(ping.ping_chan_headers):
            echo.ChannelNumber = number


def samples_as(kind, code, scale):
    def change(header, pings):
        for info in header.ChanInfo:
            info.BytesPerSample, info.SampleFormat = np.dtype(kind).itemsize, code
        for ping in pings:
            ping.data = [(each * scale).astype(kind) for each in ping.data]

    return change


def weighted_pings(header, pings):
    for ping in pings[::2]:
        ping.data = [each // 4 for each in ping.data]
        for echo in ping.ping_chan_headers:
            echo.Weight = -2


def range_halved_in_resolution_midway(header, pings):
    for ping in pings[250:]:
        ping.data = [each[::2].copy() for each in ping.data]
        for echo in ping.ping_chan_headers:
            echo.NumSamples //= 2


def ship_position_only(header, pings):
    for ping in pings:
        ping.ShipXcoordinate, ping.ShipYcoordinate = ping.SensorXcoordinate, ping.SensorYcoordinate
        ping.SensorXcoordinate = ping.SensorYcoordinate = 0


def cable_out_only(header, pings):
    for ping in pings:
        ping.ShipXcoordinate, ping.ShipYcoordinate = ping.SensorXcoordinate, ping.SensorYcoordinate
        ping.Layback, ping.CableOut, ping.SensorDepth = 0, 17, 8


def layback_already_applied(header, pings):
    for ping in pings:
        ship = ping.ShipXcoordinate, ping.ShipYcoordinate = (
            ping.SensorXcoordinate,
            ping.SensorYcoordinate,
        )
        ping.SensorXcoordinate, ping.SensorYcoordinate, _ = WGS84.fwd(
            *ship, ping.SensorHeading, -15
        )


def bad_fixes(header, pings):
    for ping in pings[:20] + pings[230:270]:
        ping.SensorXcoordinate = ping.SensorYcoordinate = 0
    for ping in pings[270:290] + pings[100:103]:
        ping.SensorYcoordinate += 0.01
    pings[300].SensorXcoordinate, pings[301].SensorYcoordinate = float("nan"), 1e300


def a_wrong_time(header, pings):
    pings[250].Hour = 3


def dead_pings(header, pings):
    for ping in pings[40:60]:
        ping.data = [np.zeros_like(each) for each in ping.data]


def delayed(skipped_m, *, range_takes_it_in=True):
    def change(header, pings):
        for ping in pings:
            cut = round(skipped_m / 32 * 512)
            ping.data = [ping.data[0][:-cut], ping.data[1][cut:]]
            for echo in ping.ping_chan_headers:
                echo.TimeDelay, echo.TimeDuration = skipped_m / 750, (32 - skipped_m) / 750
                echo.NumSamples -= cut
                echo.SlantRange -= 0 if range_takes_it_in else skipped_m

    return change


def bipolar(kind, code):
    def change(header, pings):
        rng = np.random.default_rng(0)
        samples_as(kind, code, 0.499 if np.dtype(kind).itemsize > 1 else 1 / 514)(header, pings)
        for info in header.ChanInfo:
            info.UniPolar = 0
        for ping in pings:
            ping.data = [each * rng.choice([-1, 1], len(each)).astype(kind) for each in ping.data]

    return change


def unsigned_but_not_so_declared(header, pings):
    for info in header.ChanInfo:
        info.UniPolar = 0
    for ping in pings:
        ping.data = [(each * 3.0).clip(0, 65535).astype("<u2") for each in ping.data]


def declare_high_frequency(header):
    header.NumberOfSonarChannels = 4
    for number in (2, 3):
        header.ChanInfo[number] = header.ChanInfo[number - 2]
        header.ChanInfo[number].Frequency = 1600


def frequency_switched(header, pings):
    declare_high_frequency(header)
    for ping in pings[:60]:
        ping.data = [each // 8 for each in ping.data]
        for echo in ping.ping_chan_headers:
            echo.ChannelNumber += 2


def frequency_switched_in_one_channel(header, pings):
    for ping in pings[60:]:
        ping.data = [each // 8 for each in ping.data]
        for echo in ping.ping_chan_headers:
            echo.Frequency = 400


def two_frequencies(share=1.0, silent_from=None, silence=0):
    def change(header, pings):
        declare_high_frequency(header)
        for number, ping in enumerate(pings):
            count = int(512 * share)
            high = [ping.data[0][-count:], ping.data[1][:count]]
            if silent_from is not None and number >= silent_from:
                high = [np.full_like(each, silence) for each in high]
            ping.data += high
            ping.ping_chan_headers += [
                pyxtf.XTFPingChanHeader(ChannelNumber=side, NumSamples=count, SlantRange=32 * share)
                for side in (2, 3)
            ]

    return change


def a_high_frequency_of_noise(header, pings):
    two_frequencies()(header, pings)
    rng, gain = np.random.default_rng(0), np.linspace(20, 200, 512)
    for ping in pings:
        ping.data[2:] = [rng.rayleigh(each).astype("<u2") for each in (gain[::-1], gain)]


def fixes_apart(distance):
    def change(header, pings):
        for ping in pings:
            sensor = ping.SensorXcoordinate, ping.SensorYcoordinate
            ping.ShipXcoordinate, ping.ShipYcoordinate, _ = WGS84.fwd(*sensor, 0, distance)

    return change


CHANGES = {
    "a delay": delayed(2),
    "a delay past the bed": delayed(6),
    "a delay that the range leaves out": delayed(3, range_takes_it_in=False),
    "signed": bipolar("<i2", 0),
    "signed bytes": bipolar("i1", 0),
    "signed floats": bipolar("<f4", 5),
    "a short high frequency": two_frequencies(share=0.4),
    "a silent high frequency": two_frequencies(silent_from=0),
    "a high frequency that sticks": two_frequencies(silent_from=200, silence=7),
    "fixes a centimetre apart": fixes_apart(0.01),
    "fixes a second apart": fixes_apart(1.6),
    "no altitude": set_all(SensorPrimaryAltitude=0),
    "wrong altitude": set_all(SensorPrimaryAltitude=16),
    "no heading": set_all(SensorHeading=0),
    "stuck compass": set_all(SensorHeading=200),
    "whole seconds": set_all(HSeconds=0),
    "no date": set_all(Year=0, Month=0),
    "bytes": samples_as("u1", 0, 1 / 257),
    "floats": samples_as("<f4", 5, 1e-6),
}
CHANGES |= {
    change.__name__: change
    for change in (
        *(starboard_first, port_near_first, port_only, a_packet_a_side, unnumbered_channels),
        *(a_sub_bottom_channel_first, weighted_pings, range_halved_in_resolution_midway),
        *(
            ship_position_only,
            cable_out_only,
            layback_already_applied,
            bad_fixes,
            dead_pings,
            a_wrong_time,
            unsigned_but_not_so_declared,
            frequency_switched,
            a_high_frequency_of_noise,
            frequency_switched_in_one_channel,
        ),
    )
}


@pytest.mark.parametrize("name", CHANGES)
def test_recorders_habits_do_not_move_a_target(name, line, rewritten):
    place, seen, _ = brightest(rewritten(CHANGES[name]))
    usual_place, usual, _ = brightest(line[0])
    assert metres(place, usual_place) < (2 if "head" in name or "comp" in name else 1)
    assert seen["side"] == "port"
    assert seen["span_m"] == pytest.approx(usual["span_m"], rel=0.15)


def test_the_higher_of_two_whole_frequencies_is_shown(rewritten):
    def blind_the_low_one(header, pings):
        two_frequencies()(header, pings)
        for ping in pings:
            ping.data[:2] = pings[0].data[2:]

    assert brightest(rewritten(blind_the_low_one))[1]["side"] == "port"


def test_a_box_in_the_file_is_found_again_in_the_picture(line):
    piece = open_file(line[0], Hints()).pieces[0]()
    outline = bright_outline(piece)
    box = piece.geometry.describe(outline)["box"]
    assert piece.geometry.box_of(box) == pytest.approx(outline.box, abs=6)


def test_projected_coordinates_have_degrees_only_with_their_system(line, rewritten):
    to_utm = Transformer.from_crs("EPSG:4326", "EPSG:32630", always_xy=True).transform

    def project(header, pings):
        header.NavUnits = 0
        for each in pings:
            each.SensorXcoordinate, each.SensorYcoordinate = to_utm(
                each.SensorXcoordinate, each.SensorYcoordinate
            )

    path, true = rewritten(project), brightest(line[0])[0]
    place, seen, warnings = brightest(path)
    assert np.isnan(place).all() and "--crs" in warnings
    assert (seen["easting"], seen["northing"]) == pytest.approx(to_utm(*true), abs=1)
    assert metres(brightest(path, crs="EPSG:32630")[0], true) < 0.2


def test_a_line_across_the_date_line_is_whole(line, rewritten):
    true = brightest(line[0])[0]

    def move(header, pings):
        for ping in pings:
            ping.SensorXcoordinate = geodesy.wrapped(ping.SensorXcoordinate - true[0] + 179.9997)

    place, _, warnings = brightest(rewritten(move))
    assert metres(place, (179.9997, true[1])) < 0.2 and not warnings


def test_without_navigation_nothing_is_guessed(rewritten):
    nowhere = {"SensorXcoordinate": 0, "SensorYcoordinate": 0}
    path = rewritten(set_all(**nowhere))
    place, _, warnings = brightest(path)
    assert np.isnan(place).all() and "no position" in warnings
    assert open_file(path, Hints()).track_m == pytest.approx(50, abs=1)
    source = open_file(rewritten(set_all(**nowhere, SensorSpeed=0)), Hints())
    assert source.track_m is None and source.pieces[0]().geometry.pixel_m is None


def test_a_given_layback_replaces_the_logged_one(line):
    assert metres(brightest(line[0], layback=5)[0], brightest(line[0])[0]) == pytest.approx(
        10, abs=0.5
    )


def test_the_nadir_and_lost_pings_are_not_searched(rewritten):
    piece = open_file(rewritten(dead_pings), Hints()).pieces[0]()
    assert not piece.valid[:, piece.valid.shape[1] // 2].any()
    assert not piece.valid[round(5.0 / piece.geometry.pixel_m)].any()
    assert piece.valid.mean() > 0.85


def test_gain_is_even_across_the_range(line):
    piece = open_file(line[0], Hints()).pieces[0]()
    levels = np.median(piece.pixels[:, piece.valid.all(axis=0)][:, -380:], axis=0)
    assert levels.min() > 68 and levels.max() < 92


def test_a_damaged_file_yields_what_it_has(line, tmp_path):
    content, path = bytearray(line[0].read_bytes()), tmp_path / "cut.xtf"
    content[50_000:60_000] = b"\xce\xfa\x07\x01" * 2500
    path.write_bytes(content[:-50_001])
    place, _, warnings = brightest(path)
    assert "cut off" in warnings and "damaged" in warnings
    assert metres(place, brightest(line[0])[0]) < 0.8


@pytest.mark.parametrize(
    ("length", "message"),
    [(0, "not an XTF file"), (1500, "no whole side-scan ping"), (4000, "moved only")],
)
def test_too_little_of_a_file_is_explained(length, message, line, tmp_path):
    (tmp_path / "stub.xtf").write_bytes(line[0].read_bytes()[:length])
    with pytest.raises(HybridError, match=message):
        open_file(tmp_path / "stub.xtf", Hints())


def test_a_file_with_no_side_scan_says_so(rewritten):
    def bathymetry(header, pings):
        header.NumberOfSonarChannels, header.NumberOfBathymetryChannels = 0, 1

    with pytest.raises(HybridError, match="no side-scan channel, only bathymetry"):
        open_file(rewritten(bathymetry), Hints())


HEADERS = st.integers(0, 500) | st.builds(
    lambda ping, at: 1024 + 2432 * ping + at, st.integers(0, 59), st.integers(0, 319)
)


@given(st.dictionaries(HEADERS, st.binary(min_size=1, max_size=8), max_size=30))
def test_corrupt_headers_are_read_or_refused(line, edits):
    with line[0].open("rb") as file:
        content = bytearray(file.read(1024 + 60 * 2432))
    for at, replacement in edits.items():
        content[at : at + len(replacement)] = replacement
    path = line[0].with_name("corrupt.bin.xtf")
    path.write_bytes(content)
    with contextlib.suppress(HybridError):
        source = open_file(path, Hints())
        assert source.pieces[0]().pixels.shape[1] == source.shape[1]
        assert len(source.pieces) < 5


@given(st.integers(1, 10**5), st.integers(100, 5000), st.integers(0, 2000))
def test_cores_tile_a_length(length, core, margin):
    cuts = list(spans(length, core, margin))
    assert [cut[1] for cut in cuts] == [0, *(cut[2] for cut in cuts[:-1])]
    assert cuts[-1][2:] == (length, length)


@given(st.floats(-180, 180), st.floats(-80, 80), st.floats(0, 360), st.floats(0, 300))
def test_local_offsets_agree_with_geodesics(longitude, latitude, bearing, distance):
    far = WGS84.fwd(longitude, latitude, bearing, distance)[:2]
    expected = distance * np.array([np.sin(np.radians(bearing)), np.cos(np.radians(bearing))])
    assert geodesy.offsets(np.array(far), np.array([longitude, latitude])) == pytest.approx(
        expected, abs=0.06
    )
