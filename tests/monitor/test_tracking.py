import json
from dataclasses import asdict
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hybrid.monitor.arrivals import in_order
from hybrid.monitor.folders import PictureFile
from hybrid.monitor.severity import Severity
from hybrid.monitor.tracking import Reading, Track, with_reading

SEVERITY = Severity(("F", "P"), ("c",), ("h",))


def follow(frames, agree=3):
    tracks = [Track()]
    for time, state in enumerate(frames):
        tracks.append(with_reading(tracks[-1], Reading(state, time, ""), SEVERITY, agree=agree))
    return tracks


@pytest.mark.parametrize(
    ("frames", "state", "since"),
    [
        ("cc", None, None),
        ("cFc", None, None),
        ("cccFFcFF", "c", 0),
        ("cccFFFF", "F", 3),
        ("cccFPF", "P", 3),
        ("FFFcPc", "P", 3),
        ("cccFhFhhhF", "F", 3),
        ("FFFhhhhhF", "F", 0),
    ],
)
def test_a_state_moves_as_far_as_three_frames_agree(frames, state, since):
    last = follow(frames)[-1]
    assert (last.state, last.since) == (state, since)


@given(st.text("FPch", max_size=30), st.integers(1, 4))
def test_only_clear_frames_in_a_row_ever_clear_a_drain(frames, agree):
    for count, (before, after) in enumerate(pairwise(follow(frames, agree)), 1):
        if after.state == "c" != before.state:
            assert frames[:count].replace("h", "").endswith("c" * agree)


@given(st.text("FPch", max_size=12), st.sampled_from("FPch"))
def test_a_stored_track_carries_on_as_if_it_had_never_stopped(frames, state):
    track = follow(frames)[-1]
    stored = Track.from_dict(json.loads(json.dumps(asdict(track))))
    reading = Reading(state, len(frames), "")
    assert with_reading(stored, reading, SEVERITY, agree=3) == follow(frames + state)[-1]


def test_frames_go_by_time_but_copied_ones_by_name():
    seconds = {"z.jpg": 10, "10.jpg": 50.0, "9.jpg": 50.1, "a.jpg": 90}
    frames = [PictureFile(name, name, 1, int(time * 1e9)) for name, time in seconds.items()]
    assert [each.name for each in in_order(frames)] == ["z.jpg", "9.jpg", "10.jpg", "a.jpg"]
