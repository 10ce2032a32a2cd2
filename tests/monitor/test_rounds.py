"""The monitor on real pictures, through the real detector and rules."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hybrid.core.errors import HybridError
from hybrid.monitor import Monitor
from hybrid.runs import Run


def test_a_blockage_makes_one_event_once_three_frames_agree(street):
    street.send("A", "clear", 3)
    street.send("A", "leaves", 2)
    assert [each["state"] for each in street.round().events] == ["No_Blockage"]
    latest = street.send("A", "leaves", 2)
    (event,) = street.round().events
    assert (event["previous"], event["state"]) == ("No_Blockage", "Fully_Blocked")
    assert event["rule"] == "leaf_dam" and event["cause"].startswith("leaves")
    again = street.round()
    assert (again.events, again.pictures, len(street.log())) == ([], 0, 2)
    (row,) = street.rows()
    assert (row["action"], row["since"], row["picture"]) == ("attend", event["since"], latest.name)
    with Run.open(street.out) as run:
        (entry,) = run.current_entries()
        assert (entry.record.extra["camera"], run.original(entry.id)) == ("A", latest.resolve())


def test_the_list_goes_by_severity_then_priority_then_rain(street, run_hybrid):
    scenes = {
        "ok": "clear",
        "part": "some-leaves",
        "low": "silt",
        "dry": "leaves",
        "wet": "leaves",
        "car": "car",
    }
    priority = {"ok": 1, "part": 1, "low": 3}
    street.list(
        "id,folder,priority,lat,lon,name",
        *(f"{id},{id},{priority.get(id, '')},53.8,-1.7,=<b>Mill Lane" for id in scenes),
    )
    (street.folder / "rain.csv").write_text("id,rain\n*,none\nwet,heavy\nlow,heavy")
    for camera, scene in scenes.items():
        street.send(camera, scene, 3)
    printed = run_hybrid(
        "monitor", "cameras.csv", "-o", "out", "--rain", "rain.csv", "--format", "json"
    )
    order = ["wet", "dry", "low", "part", "car", "ok"]
    assert [row["camera"] for row in json.loads(printed.stdout)["work_list"]] == order
    assert [row["camera"] for row in street.rows()] == order
    assert street.rows()[4]["state"] == "Drain_Not_Visible"
    assert street.rows()[0]["name"].startswith("'=")
    features = json.loads((street.out / "work-list.geojson").read_text())["features"]
    assert features[0]["geometry"]["coordinates"] == [-1.7, 53.8]
    page = (street.out / "work-list.html").read_text("utf-8")
    assert "4 of 6 to attend" in page and "&lt;b&gt;Mill Lane" in page


@pytest.mark.parametrize(("scene", "state"), [("clear", "unusable"), ("leaves", "Fully_Blocked")])
def test_night_is_never_clear_and_neither_ends_nor_renews_a_job(street, scene, state):
    street.send("A", scene, 3)
    street.send("A", "night", 3)
    (row,) = street.round().work_list
    assert (row["state"], row["faults"]) == (state, "cannot_see")
    street.send("A", scene, 3)
    assert street.round().work_list[0]["faults"] == ""
    assert len(street.log()) == 1
    assert [each["change"] for each in street.log("faults")] == ["began", "ended"]


def test_a_stale_camera_is_not_clear(street):
    street.send("A", "clear", 3)
    (row,) = street.round(stale_minutes=30).work_list
    assert (row["state"], row["action"], row["last_confirmed"]) == ("stale", "check", "No_Blockage")
    street.clock = time.time() - 10
    street.send("A", "clear")
    assert street.round(stale_minutes=30).work_list[0]["state"] == "No_Blockage"


def test_a_frozen_camera_is_found_though_its_clock_ticks(street):
    for minute in range(3):

        def stamped(pixels, minute=minute):
            return np.vstack([np.roll(pixels[:12], 9 * minute, axis=1), pixels[12:]])

        street.send("A", "clear", noise=0, change=stamped)
    assert street.round().work_list[0]["state"] == "frozen"


def test_a_moved_camera_is_reported_until_its_view_is_accepted(street, run_hybrid):
    street.send("A", "clear", 2)
    street.send(
        "A", "clear", 3, change=lambda pixels: pixels * np.linspace(0.5, 1, len(pixels))[:, None]
    )
    assert not street.round().faults
    street.send("A", "clear", 3, change=lambda pixels: np.roll(pixels, len(pixels) // 9, axis=1))
    assert street.round().work_list[0]["faults"] == "moved"
    street.send("A", "clear", 3, change=lambda pixels: np.roll(pixels, len(pixels) // 9, axis=1))
    run_hybrid("monitor", "cameras.csv", "--out", "out", "--accept-view", "a")
    assert street.rows()[0]["faults"] == ""


def test_neither_a_heap_nor_its_removal_is_a_moved_camera(street):
    street.send("A", "leaves", 3)
    street.send("A", "clear", 4)
    street.send("A", "silt", 4)
    done = street.round()
    assert (len(done.events), done.faults) == (3, [])


@pytest.mark.parametrize("padding", [b"", b"\0"])
def test_a_half_written_picture_waits(street, padding):
    path = street.send("A", "leaves", 3)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2] + padding * len(whole))
    done = street.round()
    assert (done.pictures, done.waiting, done.problems, done.events) == (2, 1, [], [])
    path.write_bytes(whole)
    assert [each["state"] for each in street.round().events] == ["Fully_Blocked"]


def test_a_damaged_picture_and_a_missing_folder_stop_no_other_camera(street, run_hybrid):
    street.list("id,folder", "A,A", "B,gone")
    path = street.send("A", "clear")
    path.write_bytes(b"not a picture")
    os.utime(path, (street.clock, street.clock))
    street.send("A", "leaves", 3)
    printed = run_hybrid("monitor", "cameras.csv", "--out", "out", status=1)
    assert path.name in printed.stderr and "Camera B" in printed.stderr
    assert [row["state"] for row in street.rows()] == ["Fully_Blocked", "stale"]


def test_a_watch_follows_one_overwritten_file_and_outlasts_a_broken_register(street):
    street.send("A", "leaves", name="2027/latest.jpg")
    with Monitor(street.domain, street.register, street.out) as monitor:
        for count, done in enumerate(monitor.watch(0.001), 1):
            if done.events or count > 3:
                break
            street.send("A", "leaves", name="2027/latest.jpg")
            street.list("half saved")
    assert count == 3


def test_a_region_decides_where_the_drain_is(street):
    street.list("id,folder,region", 'A,A,"0,0 0.1,0.1"')
    street.send("A", "clear", 3)
    assert street.round().work_list[0]["state"] == "Drain_Not_Visible"


def test_a_users_file_is_not_overwritten(street):
    street.out.mkdir()
    (street.out / "work-list.csv").write_text("mine")
    with pytest.raises(HybridError, match="would be overwritten"):
        street.round()


def test_a_torn_log_is_mended_and_a_rotated_one_repeats_nothing(street):
    street.send("A", "clear", 3)
    street.send("A", "leaves", 3)
    street.round()
    log = street.out / "events.jsonl"
    whole = log.read_bytes()
    log.write_bytes(whole[:-40])
    with Run.open(street.out) as run:
        run.note({"monitor_events_written": 0})  # as if it had died while appending
    street.round()
    assert log.read_bytes() == whole
    log.unlink()
    street.send("A", "clear", 3)
    street.round()
    assert [each["id"] for each in street.log()] == [3]


@pytest.fixture
def hundred(street):
    street.send("A", "clear")
    street.send("A", "leaves")
    street.list("id,folder", *(f"C{i},A" for i in range(100)))
    return [(f"C{i}", state) for i in range(100) for state in ("No_Blockage", "Fully_Blocked")]


def test_a_monitor_killed_mid_round_loses_and_repeats_nothing(street, hundred):
    command = [sys.executable, "-m", "hybrid", "monitor", street.register, "-o", street.out]
    log, written = street.out / "events.jsonl", 0
    for _ in range(2):
        with subprocess.Popen([*command, "--agree", "1"], stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and (not log.exists() or log.stat().st_size <= written):
                time.sleep(0.002)
            process.kill()
        written = log.stat().st_size
        assert 0 < log.read_bytes().count(b"\n") < len(hundred)
    street.round(agree=1)
    assert [(each["camera"], each["state"]) for each in street.log()] == hundred
    assert [each["id"] for each in street.log()] == list(range(1, len(hundred) + 1))


def test_two_monitors_on_one_folder_make_each_event_once(street):
    street.send("A", "leaves", 3)
    street.list("id,folder", *(f"C{i},A" for i in range(6)))
    with ThreadPoolExecutor(2) as pool:
        rounds = list(pool.map(lambda _: street.round(), range(2)))
    assert sum(len(each.events) for each in rounds) == len(street.log()) == 6


def test_a_lower_agree_settles_the_pictures_that_were_already_read(street, run_hybrid):
    street.send("A", "leaves")
    first = run_hybrid("monitor", "cameras.csv", "--out", "out")
    assert "The last picture shows Fully_Blocked" in first.stdout and "--agree" in first.stderr
    for _ in range(2):
        street.round(agree=1, rain="Heavy")
    assert [event["state"] for event in street.log()] == ["Fully_Blocked"]
    assert street.rows()[0]["rain"] == "heavy"


def test_a_workspaces_copy_is_used_and_an_unrelated_domain_is_refused(street, run_hybrid):
    street.send("A", "leaves")
    run_hybrid("new", "gullies", "--from", "drain")
    run_hybrid("monitor", "cameras.csv", "--out", "out", "--workspace", "gullies")
    refusal = run_hybrid("monitor", "cameras.csv", "--out", "out", "-d", "sonar", status=1)
    assert "--domain gullies" in refusal.stderr
    (street.folder / "gullies/data/gullies/monitor.toml").write_text('Clear = "Clean"\nhiden = []')
    refusal = run_hybrid("monitor", "cameras.csv", "-o", "out", "--workspace", "gullies", status=1)
    assert 'Did you mean "hidden"' in refusal.stderr


def test_a_first_blocked_picture_heads_the_page_which_names_no_local_path(street):
    street.list("id,folder", "A,A", "B,B")
    street.send("A", "leaves")
    damaged = street.send("B", "clear")
    damaged.write_bytes(b"not a picture")
    os.utime(damaged, (street.clock, street.clock))
    street.round()
    assert "1 drain may need work" in (street.out / "work-list.html").read_text("utf-8")
    street.round(agree=1)
    damaged = street.send("B", "clear")
    damaged.write_bytes(b"nor is this")
    os.utime(damaged, (street.clock, street.clock))
    assert "not a JPEG" in street.round(agree=1).work_list[1]["why"]
    for path in street.out.glob("work-list.*"):
        assert street.folder.name not in path.read_text("utf-8")
