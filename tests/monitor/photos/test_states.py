import pytest
from hypothesis import given
from hypothesis import strategies as st

from hybrid.monitor.photos.states import standing
from hybrid.monitor.photos.tables import CrewPhoto
from hybrid.monitor.severity import Severity

SEVERITY = Severity(("full", "part"), ("clear",), ("hidden",))


def photos(text):
    """Such as "0 full, 60 clear?": seconds and state, with ? if uncertain and ! if reviewed."""
    listed = []
    for time, state in map(str.split, text.split(",")):
        said = state.rstrip("?!"), "uncertain" if "?" in state else "decided", "!" in state
        listed.append(
            CrewPhoto(len(listed), ["a"], int(time), True, 0, 0, 5, "G1", "name", "", *said)
        )
    return listed


@pytest.mark.parametrize(
    ("text", "state", "since", "faults"),
    [
        ("0 full, 60 clear", "clear", 60, []),
        ("0 clear, 60 part, 9000 part", "part", 60, []),
        ("0 full, 5 clear", "full", 0, []),
        ("0 full, 5 clear!", "clear", 5, []),
        ("0 full!, 60 clear", "clear", 60, []),
        ("0 clear, 5 clear?", "clear", 0, []),
        ("0 full, 60 unusable", "full", 0, ["cannot_see"]),
        ("0 full, 60 no_rule", "full", 0, ["cannot_see"]),
        ("0 clear, 60 hidden", "clear", 0, []),
        ("0 clear, 9000 hidden", "clear", 0, ["cannot_see"]),
        ("0 clear, 60 conflict!", "conflict", 60, []),
        ("0 hidden", None, None, ["cannot_see"]),
    ],
)
def test_the_latest_photo_that_shows_the_drain_sets_its_state(text, state, since, faults):
    found = standing(photos(text), SEVERITY)
    assert (found.photo and found.photo.state, found.since) == (state, since)
    assert list(found.faults) == faults


STATES = st.sampled_from(["full", "part", "clear", "hidden", "unusable", "no_rule"])


@given(st.lists(st.tuples(st.sampled_from([0, 5, 30, 4000]), STATES), min_size=1, max_size=8))
def test_a_drain_is_clear_only_by_a_photo_well_after_every_blocked_one(steps):
    times = [sum(pause for pause, _ in steps[: at + 1]) for at in range(len(steps))]
    taken = photos(",".join(f"{t} {state}" for t, (_, state) in zip(times, steps, strict=True)))
    shown = standing(taken, SEVERITY).photo
    if shown and shown.state == "clear":
        assert all(each.time < shown.time for each in taken if each.state in SEVERITY.work)
