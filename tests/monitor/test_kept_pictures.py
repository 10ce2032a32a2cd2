"""The pictures that a camera's state rests on outlast newer ones, and their own files."""

import io
import shutil

import numpy as np
from PIL import Image

from hybrid.monitor import kept_pictures, refresh_work_list
from hybrid.monitor.journal import Journal
from hybrid.monitor.kept_pictures import KeptPictures
from hybrid.runs import Run
from hybrid.runs.reviews import add_review


def kept(street):
    with Run.open(street.out) as run:
        records = (run.entry(each.record).record for each in KeptPictures(run, "A").all())
        return [each.label or each.status for each in records]


def brightness(jpeg):
    with Image.open(io.BytesIO(jpeg)) as image:
        return np.asarray(image).mean()


def test_a_night_hides_neither_the_picture_that_sends_the_crew_nor_the_one_before(street):
    for scene in "clear", "leaves", "night":
        street.send("A", scene, 5)
        street.round()
    shutil.rmtree(street.folder / "A")
    assert street.shown("state") == ("Fully_Blocked",)
    assert kept(street) == ["No_Blockage"] * 2 + ["Fully_Blocked"] * 3 + ["unusable"]
    with Run.open(street.out) as run:
        blocked, night = run.current_entries()
        assert (blocked.record.label, night.record.status) == ("Fully_Blocked", "unusable")
        assert brightness(Journal(run).recall("A").thumbnail) > 40
        assert brightness(run.picture(blocked.id)) > 40 > brightness(run.picture(night.id))


def test_only_so_many_pictures_are_kept_and_one_that_a_reviewer_has_open(street, monkeypatch):
    monkeypatch.setattr(kept_pictures, "MILESTONES", 2)
    street.send("A", "leaves", 2)
    street.round(agree=1)
    with Run.open(street.out) as run:
        (opened,) = run.current_entries()
        KeptPictures(run, "A").hold(opened.id)
        for scene in "leaves", "clear", "silt", "clear", "clear", "clear":
            street.send("A", scene)
            street.round(agree=1)
        assert kept(street) == ["Fully_Blocked"] * 2 + ["No_Blockage"] * 2
        assert len(run.query("SELECT * FROM jobs")) == 4
        assert run.original(opened.id).name in opened.key


def test_agreeing_that_a_picture_shows_no_drain_cancels_no_job(street):
    street.send("A", "leaves", 3)
    for scene, action in ("car", "accept"), ("night", "reject"):
        street.send("A", scene)
        street.round()
        with Run.open(street.out) as run:
            add_review(run, KeptPictures(run, "A").all()[-1].record, reviewer="Ann", action=action)
            refresh_work_list(run, street.domain)
        assert street.rows()[0]["state"] == "Fully_Blocked"


def test_an_accepted_state_stays_signed_while_the_pictures_bear_it_out(street):
    street.send("A", "leaves", 3)
    street.round()
    with Run.open(street.out) as run:
        add_review(run, next(run.current_entries()).id, reviewer="Ann", action="accept")
    for scene, expected in ("leaves", ("Fully_Blocked", "Ann")), ("clear", ("No_Blockage", "")):
        street.send("A", scene, 4)
        assert street.shown("state", "reviewer") == expected
