"""What people decide of contacts reaches every output, and outlasts every kind of rescan."""

import csv
import errno
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyogrio
import pytest
from PIL import Image
from pyproj import Geod

from hybrid.core.errors import UsageError
from hybrid.runs import Run
from hybrid.runs.reviews import add_review, reviews_of, undo
from hybrid.survey import contact_scan
from hybrid.survey.contact_scan import refresh_survey
from hybrid.survey.imagery.store import line_of
from hybrid.survey.scan import scan
from hybrid.survey.searching.contacts import current_contacts, set_threshold
from hybrid.survey.searching.marks import mark_contact
from hybrid.survey.searching.sightings import search_file

pytestmark = pytest.mark.usefixtures("wreck")
SOURCE = "../usb/wreck.tif"
BARE_BED = 30, 20, 50, 40


def place(name, easting=400_000):
    Path(name).with_suffix(".tfw").write_text(f"0.07\n0\n0\n-0.07\n{easting}\n5570000\n")


@pytest.fixture
def wreck(strip, tmp_path, monkeypatch):
    """A small mosaic with a world file, in the current folder."""
    monkeypatch.chdir(tmp_path)
    Path("usb").mkdir()
    Image.fromarray(strip[40:480]).save("usb/wreck.tif")
    place("usb/wreck.tif")


@pytest.fixture
def rescan(sonar):
    return lambda *paths, **options: scan(sonar, paths or "usb", "run", crs="EPSG:32630", **options)


@pytest.fixture
def run(rescan):
    """A scan whose first contact, record 1, is the wreck."""
    assert rescan().records[0].label == "Ship"
    with Run.open("run") as opened:
        yield opened


@pytest.fixture
def another_model(monkeypatch, sonar):
    """Search again, and pass the real search's sightings through `change`."""

    def use(change):
        def search(*arguments):
            findings = search_file(*arguments)
            return replace(findings, sightings=change(findings.sightings))

        monkeypatch.setattr(contact_scan, "search_file", search)
        monkeypatch.setattr(type(sonar), "fingerprint", repr(change))

    return use


def with_extra(sighting, **extra):
    return replace(sighting, record=replace(sighting.record, extra=sighting.record.extra | extra))


def say(run, action, id=1, **more):
    return add_review(run, id, reviewer="Zoë", action=action, **more)


def table(name):
    with Path("run", name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def names_in_outputs():
    """The names of the contacts, which must be the same in each file. GDAL reads the maps."""
    names = [row["name"] for row in table("contacts.csv")]
    for file in "contacts.gpx", "contacts.kml", "contacts.geojson", "survey.gpkg":
        found = []
        if len(pyogrio.list_layers(f"run/{file}")):
            about, _, _, columns = pyogrio.raw.read(f"run/{file}", layer=0)
            found = dict(zip(map(str.lower, about["fields"]), columns, strict=True)).get("name", [])
        assert list(found) == names, file
    page = Path("run/contacts.html").read_text("utf-8")
    assert page.count('class="card contact"') == len(names)
    assert all(f"<h3>{name.replace('_', ' ')}</h3>" in page for name in names)
    return names


def test_a_relabel_reaches_every_output_and_a_rejection_only_the_history(run, sonar, rescan):
    say(run, "relabel", label="Plane", comment="twin tail")
    refresh_survey(run, sonar)
    assert names_in_outputs()[0] == "1 Plane"
    assert "Relabelled by Zoë" in Path("run/contacts.gpx").read_text("utf-8")
    assert rescan().records[0].label == "Plane"

    rejection = say(run, "reject")
    survey = rescan()
    assert survey.dismissed == 1 and 1 not in [each.extra["rank"] for each in survey.records]
    assert len(names_in_outputs()) == len(survey.records)
    (row,) = table("history.csv")
    assert (row["left_out_as"], row["rank"], row["reviewer"]) == ("rejected", "1", "Zoë")

    undo(run, rejection.id)
    refresh_survey(run, sonar)
    assert names_in_outputs()[0] == "1 Plane" and not table("history.csv")


def test_a_table_that_cannot_be_replaced_stops_no_other_file(run, sonar):
    Path("run/contacts.csv").unlink()
    Path("run/contacts.csv").mkdir()
    say(run, "relabel", label="Plane")
    with pytest.raises(OSError, match=r"contacts\.csv"):
        refresh_survey(run, sonar)
    assert "1 Plane" in Path("run/contacts.html").read_text("utf-8")


def test_a_contact_that_a_person_calls_the_bed_leaves_the_list(run, rescan):
    say(run, "relabel", label="Seafloor")
    assert "Seafloor" not in [each.label for each in rescan().records]
    assert table("history.csv")[0]["left_out_as"] == "relabelled as Seafloor"


def test_a_measured_length_is_the_length_in_every_list(run, rescan):
    say(run, "correct", facts={"length": "23.5"})
    assert rescan().records[0].extra["length_m"] == 23.5
    assert table("contacts.csv")[0]["length_m"] == "23.5"


def test_a_rejection_carries_over_to_another_models_box(run, rescan, another_model):
    def shifted(sightings):
        return [
            with_extra(it, box=np.add(it.record.extra["box"], [-6, 9, 8, 30]).tolist())
            for it in sightings
        ]

    count, before = len(run), run.entry(1).record.extra["box"]
    say(run, "reject")
    another_model(shifted)
    assert len(rescan().records) == count - 1
    assert run.entry(1).record.extra["box"] != before and len(run) == count


def test_an_accepted_contact_stays_when_another_model_misses_it(run, rescan, another_model):
    say(run, "accept")
    another_model(lambda sightings: [])
    assert [each.label for each in rescan().records] == ["Ship"]
    another_model(lambda sightings: sightings)
    assert [each.label for each in rescan().records].count("Ship") == 1
    assert run.entry(1).outcome == "accepted" and not run.entry(1).superseded


def test_an_unplugged_file_keeps_its_contacts(run, run_hybrid):
    say(run, "accept")
    names = names_in_outputs()
    Path("usb").rename("away")
    result = run_hybrid("scan", "usb/wreck.tif", "--out", "run", "--format", "json", status=1)
    *contacts, failure = json.loads(result.stdout)
    assert len(contacts) == len(names) and contacts[0]["decision"]["outcome"] == "accepted"
    assert "earlier search are kept" in failure["message"]
    assert names_in_outputs() == names


def test_a_mistyped_name_does_not_stay_in_the_run(run, rescan):
    assert rescan("usb/wrek.tif").records[-1].status == "error"
    assert "error" not in [each.status for each in rescan().records]


@pytest.mark.parametrize("change", [shutil.move, shutil.copytree])
def test_a_renamed_or_copied_file_is_no_second_sighting(run, rescan, change, monkeypatch):
    say(run, "accept")
    count = len(run)
    change("usb", "disk")
    monkeypatch.setattr(contact_scan, "search_file", None)
    for paths in ["disk"], [each for each in ("disk", "usb") if Path(each).exists()]:
        survey = rescan(*paths)
        ship = survey.records[0].extra
        assert (ship["source"], ship["sightings"]) == (str(Path("disk/wreck.tif")), 1)
        assert (len(survey.records), len(survey.summaries)) == (count, 1) and ship["decision"]


def test_a_corrected_world_file_moves_contacts_with_their_decisions(run, sonar, rescan):
    say(run, "accept")
    marked = mark_contact(run, sonar, SOURCE, BARE_BED, "Zoë")
    before, count = [run.entry(id).record.extra for id in (1, marked)], len(run)
    place("usb/wreck.tif", 410_000)
    assert len(rescan().records) == count
    for id, old in zip((1, marked), before, strict=True):
        new = run.entry(id).record.extra
        ends = old["longitude"], old["latitude"], new["longitude"], new["latitude"]
        assert Geod(ellps="WGS84").inv(*ends)[2] == pytest.approx(10_000, rel=0.01)
    assert run.entry(1).outcome == "accepted"


def test_two_decided_contacts_that_prove_to_be_one_share_their_reviews(rescan, strip):
    Image.fromarray(strip[40:479]).save("usb/second.tif")
    place("usb/second.tif", 410_000)
    rescan()
    with Run.open("run") as run:
        for ship in (each for each in current_contacts(run) if each.record.label == "Ship"):
            say(run, "accept", ship.entry.id, comment=ship.source)
    place("usb/second.tif")
    (ship,) = (each for each in rescan().records if each.label == "Ship")
    assert ship.extra["sightings"] == len(ship.extra["comments"]) == 2


def test_a_missed_wreck_is_marked_measured_and_kept(run, sonar, rescan, another_model):
    found = run.entry(1).record.extra
    box = line_of(run, SOURCE).box_of(found["box"])
    assert mark_contact(run, sonar, SOURCE, box, "Zoë") == 1 and not reviews_of(run, 1)
    another_model(lambda sightings: [])
    assert not rescan().records

    id = mark_contact(run, sonar, SOURCE, box, "Zoë")
    marked = run.entry(id).current
    assert (marked.label, marked.extra["rank"], marked.extra["marked_by"]) == ("Ship", 1, "Zoë")
    assert marked.extra["length_m"] == pytest.approx(found["length_m"], rel=0.2)
    for model in (lambda sightings: []), (lambda sightings: sightings):
        another_model(model)
        (ship,) = (each for each in rescan().records if each.label == "Ship")
        assert ship.extra["marked_by"] == "Zoë"


def test_a_mark_on_the_bare_bed_is_listed_until_it_is_undone(run, sonar):
    count = len(run)
    id = mark_contact(run, sonar, SOURCE, BARE_BED, "Zoë")
    refresh_survey(run, sonar)
    assert len(names_in_outputs()) == run.entry(id).record.extra["rank"] == count + 1
    undo(run, reviews_of(run, id)[0].id)
    refresh_survey(run, sonar)
    assert len(names_in_outputs()) == count
    with pytest.raises(UsageError, match="Nothing was recorded there"):
        mark_contact(run, sonar, SOURCE, (5000, 5000, 5010, 5010), "Zoë")


def test_a_mark_that_a_full_disk_cuts_short_is_listed_afterwards(run, sonar, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    count = len(run)
    monkeypatch.setattr("hybrid.survey.searching.marks.update_contacts", full)
    with pytest.raises(OSError, match="No space"):
        mark_contact(run, sonar, SOURCE, BARE_BED, "Zoë")
    refresh_survey(run, sonar)
    assert len(names_in_outputs()) == count + 1


def test_the_threshold_changes_the_list_without_a_search(sonar, rescan, another_model, monkeypatch):
    another_model(lambda sightings: [with_extra(each, strength=0.1) for each in sightings])
    assert not rescan().records
    monkeypatch.setattr(contact_scan, "search_file", None)
    assert rescan(threshold=0.05).records[0].label == rescan().records[0].label == "Ship"
    with Run.open("run") as run:
        say(run, "accept", current_contacts(run)[0].entry.id)
        set_threshold(run, sonar, None)
        assert [each.record.label for each in current_contacts(run)] == ["Ship"]


def test_no_page_stays_with_an_old_rank_or_an_overruled_verdict(run, sonar, run_hybrid, strip):
    def pages():
        return sorted(path.name for path in Path("run").glob("contact-*.html"))

    options = "--out", "run", "--crs", "EPSG:32630"
    run_hybrid("scan", "usb", *options, "--explain", "--samples", 32)
    assert pages() == sorted(f"contact-{rank + 1}.html" for rank in range(len(run)))
    Image.fromarray(strip[40:479]).save("second.tif")
    place("second.tif", 410_000)
    run_hybrid("scan", "second.tif", *options)
    first, second = [each.entry.id for each in current_contacts(run)][:2]
    say(run, "accept", second if first == 1 else 1)
    say(run, "relabel", first, label="Plane")
    refresh_survey(run, sonar)
    for contact in current_contacts(run):
        page = f"contact-{contact.record.extra['rank']}.html"
        assert (page in pages()) == bool(contact.record.explanation)
    assert "contact-1.html" not in pages()
