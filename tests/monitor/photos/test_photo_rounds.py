"""Crews' photos to a work list, through the real detector and rules, and on the days after."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import hybrid
from hybrid.core.errors import HybridError, UsageError
from hybrid.core.record import UNFAMILIAR
from hybrid.monitor import Monitor, photos, refresh_work_list
from hybrid.runs import Run

BLOCKED, CLEAR, UNSEEN = "Fully_Blocked", "No_Blockage", "not_inspected"


def test_a_folder_and_a_register_give_every_file(town, run_hybrid):
    town.take("leaves", 2)
    town.take("clear", 101, minute=30, name="after.HEIC")
    town.take("mat", 98, minute=20)
    lost = town.take("leaves")
    arguments = "monitor", town.photos, "--assets", town.assets, "--out", town.out
    done = json.loads(run_hybrid(*arguments, "--format", "json").stdout)

    listed = [(row["rank"], row["camera"], row["action"], row["state"]) for row in town.table()]
    assert listed == [
        ("1", "G1", "attend", BLOCKED),
        ("2", "G2", "none", CLEAR),
        ("3", "G3", "check", UNSEEN),
    ]
    assert [list(row) for row in done["work_list"]] == [list(row) for row in town.table()]
    assert [each["photo"] for each in done["unplaced"]] == [lost.name]
    features = json.loads((town.out / "work-list.geojson").read_text("utf-8"))["features"]
    assert features[2]["geometry"]["coordinates"] == pytest.approx(town.at(200)[::-1])
    (waypoint,) = ElementTree.parse(town.out / "work-list.gpx").getroot()
    assert (waypoint.findtext("{*}name"), float(waypoint.get("lon"))) == ("1 G1", -1.76)
    page = (town.out / "work-list.html").read_text("utf-8")
    assert "1 of 2 inspected drains to attend, and 1 more may need work" in page
    assert "<svg" in page and "History" in page and lost.name in page
    for path in town.out.glob("[wpe]*"):
        assert town.out.parent.name not in path.read_text("utf-8")
    assert "1 photo to place" in run_hybrid(*arguments).stdout


def test_a_mat_is_called_litter(town):
    town.take("mat", 0)
    assert town.shown("cause")["G1"].startswith("litter ")


def test_an_after_photo_closes_a_job_and_an_older_one_that_comes_late_changes_nothing(town):
    town.take("leaves", 0)
    town.round()
    town.take("night", 0, minute=600)
    assert town.shown("action")["G1"] == "attend"
    town.take("clear", 1, minute=1440)
    town.round()
    town.take("leaves", 0, minute=700)
    assert town.shown("action")["G1"] == "none"
    assert town.log() == [("G1", BLOCKED), ("G1", CLEAR)]


@pytest.mark.parametrize("minute", [None, 10**8], ids=["undated", "in the future"])
def test_a_photo_of_unknown_age_closes_a_job_only_with_a_persons_word(town, minute):
    town.take("leaves", 0)
    after = town.take("clear", name="G1 after.jpg", minute=minute)
    assert (town.shown("action")["G1"], town.table()[0]["faults"]) == ("check", "undated")
    town.review(after, "accept")
    assert town.shown("action")["G1"] == "none"


def test_a_decision_and_a_placing_outlive_copies_renames_an_empty_folder_and_a_new_model(
    town, tmp_path
):
    import onnx

    wrong, lost = town.take("leaves", 0), town.take("leaves")
    with town.monitor() as monitor:
        monitor.round()
        monitor.place(lost.name, "g2", reviewer="Bo")
    town.review(wrong, "relabel", label=CLEAR)
    expected = {"G1": CLEAR, "G2": BLOCKED, "G3": UNSEEN}
    assert town.shown() == expected and town.shown("reviewer")["G1"] == "Ann"
    events = town.log()

    shutil.copy(wrong, town.photos / "copy.jpg")
    lost.rename(town.photos / "G3.jpg")
    town.photos = town.photos.rename(tmp_path / "monday")
    assert town.round().pictures == 0 and town.shown() == expected
    with Run.open(town.out) as run:
        assert len(run) == 2 and all(run.original(each.id) for each in run.entries())

    model = onnx.load(town.domain.model)
    model.doc_string = "retrained"
    onnx.save(model, tmp_path / "new.onnx")
    town.domain = hybrid.load("drain", model=tmp_path / "new.onnx")
    (town.photos / "G3.jpg").unlink()
    town.photos = tmp_path / "tuesday"
    town.photos.mkdir()
    done = town.round()
    assert done.pictures == 1 and "keep what the earlier model saw in them: 1" in done.warnings[-1]
    assert town.shown() == expected and town.log() == events


def test_a_changed_register_moves_photos_and_keeps_placings(town):
    first, lost = town.take("leaves", 0).name, town.take("clear").name
    with town.monitor() as monitor:
        monitor.round()
        monitor.place(lost, "G2", reviewer="Bo")
    town.list(N1=1, G3=200)
    assert town.places() == {first: "N1", lost: ""}
    assert "Bo placed it at G2, which the register lacks" in town.round().unplaced[0]["reason"]
    town.list(N1=500, G2=100)
    assert town.places() == {first: "", lost: "G2"} == town.places(assets=None)
    assert town.log()[-2:] == [("N1", UNSEEN), ("G2", CLEAR)]


def test_with_no_register_photos_are_grouped_by_place_until_there_is_one(town):
    town.take("leaves", 0)
    town.take("leaves", 100, minute=5)
    town.take("clear", 3, minute=9)
    rough, lost = town.take("clear", 110, minute=20, error=65), town.take("mat", minute=30)
    assert town.shown(assets=None) == {"place-1": CLEAR, "place-2": BLOCKED}
    town.take("clear", 300, minute=-60)
    with town.monitor(assets=None) as monitor:
        monitor.place(lost.name, "place-1", reviewer="Bo")
        assert [each["photo"] for each in monitor.round().unplaced] == [rough.name]
    assert town.shown(assets=None) == {"place-1": BLOCKED, "place-2": BLOCKED, "place-3": CLEAR}
    places = town.places()
    assert (places[lost.name], places[rough.name]) == ("G1", "G2")
    assert town.shown() == {"G1": BLOCKED, "G2": CLEAR, "G3": UNSEEN}


def test_with_no_register_a_photo_just_out_of_reach_starts_no_second_drain(town):
    names = [town.take("night", metres, minute=metres).name for metres in (0, 9, 20)]
    assert town.places(assets=None) == dict(zip(names, ["place-1", "", "place-2"], strict=True))


def test_a_person_adds_a_drain_sets_a_photo_aside_and_takes_both_back(town, drain):
    town.take("leaves", 50)
    town.take("leaves", 52, minute=1)
    town.take("leaves", 0)
    town.round()
    with Run.open(town.out) as run:
        first, _ = photos.unplaced(run)
        (wrong,) = photos.photos_of(run, "G1")
        placings = [
            photos.place_photo(run, drain, first.record, town.at(50), reviewer="Bo"),
            photos.place_photo(run, drain, wrong.record, None, reviewer="Bo"),
        ]
        assert len(photos.photos_of(run, "place-1")) == 2 and not photos.unplaced(run)
        assert photos.work_row(run, drain, "G1")["state"] == UNSEEN
        refresh_work_list(run, drain)
        assert town.table()[0]["camera"] == "place-1"
        for placing in placings:
            photos.undo_placing(run, drain, placing)
        assert len(photos.unplaced(run)) == 2 and photos.asset(run, "place-1") is None
        assert photos.work_row(run, drain, "G1")["record"] == wrong.record
        with pytest.raises(UsageError, match='no drain "G9"'):
            photos.place_photo(run, drain, first.record, "G9", reviewer="Bo")


def test_a_doubtful_position_or_name_is_listed_with_its_reason(town):
    town.list(**{"G1": 0, "G2": 100, "G3": 106, "G1-2": 900, "4711": 1000, "7": 1100})
    cases = {
        "a.jpg": (6, 5, "G1"),
        "b.jpg": (25, 30, "G1"),
        "c.jpg": (9, None, "G1"),
        "d.jpg": (25, 5, "The nearest drain is G1, 25 m away"),
        "e.jpg": (102, 5, "It could be G2 (2 m away) or G3 (4 m away)"),
        "f.jpg": (0, 1400, "its position may be 1.4 km out"),
        "g3 before.jpg": (102, 5, "G3"),
        "G1-2.jpg": (None, 0, "G1-2"),
        "G1.jpg": (900, 5, "Its name says G1, but it was taken 900 m from there"),
        "G1 and G2.jpg": (0, 5, "several ids"),
        "4711.jpg": (None, 0, "4711"),
        "IMG_4711.jpg": (None, 0, "It has no position"),
        "7.jpg": (None, 0, "may be only a count"),
        "gully 7.jpg": (None, 0, "7"),
        "7 b.jpg": (0, 5, "Its name says 7"),
    }
    for name, (metres, error, _) in cases.items():
        town.take("night", metres, error=error, name=name)
    town.round()
    for row in town.table("photos.csv"):
        expected = cases.pop(row["photo"])[2]
        assert row["camera"] == expected or (" " in expected and expected in row["reason"]), row
    assert not cases
    (town.photos / "e.jpg").rename(town.photos / "G2.jpg")
    places = town.places(fix_error_m=3)
    assert (places["G2.jpg"], places["c.jpg"], places["a.jpg"]) == ("G2", "", "G1")


def test_a_damaged_photo_stops_no_other_and_is_read_once_it_is_whole(town, run_hybrid):
    town.take("clear", 0)
    path = town.take("leaves", 100)
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2])
    (town.photos / "raw.dng").touch()
    result = run_hybrid("monitor", town.photos, "--assets", town.assets, "-o", town.out, status=1)
    assert f"{path.name}: it is damaged" in result.stderr and "raw.dng" in result.stderr
    assert "1 photo could not be read" in (town.out / "work-list.html").read_text("utf-8")
    path.write_bytes(content)
    assert town.shown() == {"G1": CLEAR, "G2": BLOCKED, "G3": UNSEEN}


def test_a_phone_that_uses_a_name_again_gives_a_new_photo(town):
    path = town.take("leaves", 0, name="IMG_1.jpg")
    town.round()
    os.utime(town.take("clear", 100, name=path.name), (1e9, 1e9))
    assert town.shown() == {"G1": BLOCKED, "G2": CLEAR, "G3": UNSEEN}


def test_two_rounds_at_once_count_each_photo_and_event_once(town):
    for metres in 0, 100, 200:
        town.take("leaves", metres)
    town.monitor().__exit__()
    with ThreadPoolExecutor(2) as pool:
        rounds = list(pool.map(lambda _: town.round(), range(2)))
    assert sum(each.pictures for each in rounds) == len(town.log()) == 3


def test_rain_ranks_the_list(town, tmp_path):
    town.take("leaves", 0)
    town.take("leaves", 100, minute=5)
    (tmp_path / "rain.csv").write_text("id,rain\n*,light\nG2,heavy")
    assert list(town.shown(rain=tmp_path / "rain.csv"))[:2] == ["G2", "G1"]


def test_swapped_columns_are_suspected(town):
    town.take("night", 0)
    town.assets.write_text(town.assets.read_text().replace("lat,lon", "lon,lat"))
    assert "swapped" in town.round().warnings[0]


def test_a_bad_register_makes_no_run_and_one_run_holds_one_form(town, street):
    town.assets.write_text("id,street\nG1,Mill Lane")
    with pytest.raises(HybridError, match="no asset has a position"):
        town.round()
    assert not town.out.exists()
    street.round()
    with pytest.raises(HybridError, match="holds a run of cameras"):
        town.round(assets=None)
    with pytest.raises(UsageError, match="go with a folder of photos"):
        Monitor(town.domain, street.register, street.out, assets=town.assets)


def test_a_clear_verdict_in_doubt_is_to_be_checked_until_a_person_accepts_it(town):
    after = town.take("clear", 0)
    town.round()
    with Run.open(town.out) as run:
        (entry,) = run.entries()
        doubted = replace(entry.record, doubts=(UNFAMILIAR,))
        run.update(entry.id, town.domain.decide(doubted))
    assert town.shown("action")["G1"] == "check" and UNFAMILIAR.message in town.table()[0]["why"]
    town.review(after, "accept")
    assert town.shown("action")["G1"] == "none"


def test_the_rules_are_told_of_an_asset_only_while_a_register_or_a_person_vouches_for_one(town):
    def told(**options):
        town.round(**options)
        with Run.open(town.out) as run:
            (record,) = run.records()
        return record.facts["asset"].value, record.extra.get("camera")

    photo = town.take("mat", 0)
    assert told(assets=None) == ("unknown", "place-1")
    assert told() == ("present", "G1")
    town.list(G2=100)
    assert told() == ("unknown", None)
    with town.monitor() as monitor:
        monitor.place(photo.name, town.at(0), reviewer="Bo")
    assert told() == ("present", "place-2")
