"""Pictures that come late, twice, or from a wrong clock."""

import shutil
import time

import pytest

DAY = 86_400
BLOCKED, CLEAR = ("Fully_Blocked", "attend"), ("No_Blockage", "none")


def states(street):
    return [each["state"] for each in street.log()]


@pytest.mark.parametrize("dated_by", ["file", "exif"])
def test_older_clear_pictures_that_upload_late_close_no_blockage(street, run_hybrid, dated_by):
    street.send("A", "leaves", 3)
    street.round()
    if dated_by == "file":
        street.clock -= 600
    street.send("A", "clear", 3, taken=street.clock - 600 if dated_by == "exif" else None)
    assert "not counted: 3" in run_hybrid("monitor", "cameras.csv", "-o", "out").stderr
    assert street.shown("state", "action") == BLOCKED and states(street) == ["Fully_Blocked"]


@pytest.mark.parametrize("how", [shutil.move, shutil.copy], ids=["moved", "copied"])
def test_pictures_put_in_a_subfolder_are_not_new(street, how):
    street.send("A", "clear", 3)
    old = list((street.folder / "A").iterdir())
    street.send("A", "leaves", 3)
    street.round()
    (street.folder / "A/old").mkdir()
    for path in old:
        how(path, street.folder / "A/old")
    done = street.round()
    assert (done.pictures, done.warnings, done.faults) == (0, [], [])
    assert street.shown("state", "action") == BLOCKED


def test_a_copy_of_the_whole_project_replays_no_history(street):
    for scene in "leaves", "clear", "leaves":
        street.send("A", scene, 3)
    street.round()
    shutil.copytree(street.folder / "A", street.folder / "copy", copy_function=shutil.copy)
    street.list("id,folder", "A,copy")
    assert street.round().pictures == 0 and len(street.log()) == 3


def test_a_camera_that_writes_one_picture_over_itself_is_frozen(street):
    for _ in range(3):
        street.send("A", "clear", name="latest.jpg", noise=0)
        street.round()
    assert street.shown("state") == ("frozen",)


@pytest.mark.parametrize("dated_by", ["file", "exif"])
@pytest.mark.parametrize("order", ["first", "together", "last"])
def test_future_dates_do_not_override_the_present(street, dated_by, order):
    def ahead():
        street.clock += DAY * (dated_by == "file")
        street.send("A", "clear", 3, taken=time.time() + DAY if dated_by == "exif" else None)
        street.clock -= DAY * (dated_by == "file")

    def present():
        street.send("A", "leaves", 3)

    steps = {"first": [ahead, street.round, present], "last": [present, street.round, ahead]}
    for step in steps.get(order, [present, ahead]):
        step()
    assert street.shown("state", "action") == BLOCKED


def test_a_camera_whose_clock_is_always_ahead_still_reports_a_blockage(street):
    street.clock += DAY
    street.send("A", "leaves", 3)
    assert street.shown("state", "faults") == ("Fully_Blocked", "clock")


def test_exif_time_orders_pictures_and_dates_the_state(street):
    taken = int(street.clock) - 600
    street.send("A", "leaves", 3, taken=taken)
    street.send("A", "clear", 3, taken=taken - 600)
    since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(taken + 2))
    assert street.shown("state", "since") == ("Fully_Blocked", since)


def test_clear_pictures_taken_days_ago_are_stale_however_new_their_files(street):
    street.send("A", "clear", 3, taken=street.clock - 3 * DAY)
    assert street.shown("state", "action") == ("stale", "check")


@pytest.mark.parametrize("taken", [lambda now: now + 5 * 3600, lambda now: 946_800_000])
def test_exif_of_another_zone_or_an_unset_clock_is_no_fault(street, taken):
    street.send("A", "clear", 3, taken=taken(street.clock))
    assert street.shown("state", "action") == CLEAR


def test_a_clock_set_back_is_a_fault_until_it_is_put_right(street):
    street.send("A", "clear", 3)
    street.round()
    street.clock -= DAY
    street.send("A", "leaves", 3)
    state, action, why = street.shown("state", "action", "why")
    assert (state, action) == ("clock", "check") and "It shows Fully_Blocked" in why
    street.clock += DAY
    street.send("A", "clear")
    assert street.shown("state", "action") == CLEAR
    assert [each["change"] for each in street.log("faults")] == ["began", "ended"]
