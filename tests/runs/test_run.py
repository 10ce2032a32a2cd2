import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from hybrid.core.errors import HybridError
from hybrid.core.files import replacing
from hybrid.runs import Item, Job, Run
from hybrid.runs.decisions import corrections
from hybrid.runs.reviews import add_review, reviews_of, undo


def test_a_stored_job_comes_back_whole(run, make_record):
    records = [make_record("b", box=[1, 2, 3, 4]), make_record("a")]
    ids = run.store(Job("line", "1"), [Item(each.image, each, b"jpeg") for each in records])
    assert [each.record for each in run.finished(Job("line", "1"))] == records
    assert run.finished(Job("line", "2")) is None
    assert run.picture(ids[0]) == b"jpeg"


def test_a_job_that_found_nothing_is_finished_and_one_that_failed_is_not(run, make_record):
    run.store(Job("empty", "1"), [])
    run.store(Job("bad", "1"), [Item("bad", make_record("bad", None, "error"))])
    assert run.finished(Job("empty", "1")) == []
    assert run.finished(Job("bad", "1")) is None


def test_a_changed_file_is_another_job(run, tmp_path, make_record):
    path = tmp_path / "a.png"
    path.write_text("one")
    (id,) = run.store(run.job(path, "model"), [Item("a", make_record("a"), original=path)])
    assert run.finished(run.job(path, "model")) and run.original(id) == path
    assert not run.finished(run.job(path, "other model"))
    path.write_text("three")
    assert not run.finished(run.job(path, "model")) and run.original(id) is None


def test_a_rerun_replaces_records_and_keeps_those_with_reviews(run, make_record):
    first = run.store(Job("line", "1"), [Item(key, make_record(key)) for key in "abc"])
    add_review(run, first[0], reviewer="first", action="relabel", label="Plane")
    add_review(run, first[1], reviewer="first", action="reject")
    assert run.store(Job("line", "2"), [Item("a", make_record("a", "Mine"))]) == first[:1]
    assert [(each.key, each.reviewed, each.superseded) for each in run.entries()] == [
        ("a", True, False),
        ("b", True, True),
    ]
    assert [record.label for record in run.records()] == ["Plane"]
    assert run.entry(first[0]).record.label == "Mine"
    review = reviews_of(run, first[0])[-1]
    assert (review.label, review.machine_label) == ("Plane", "Ship")


def test_undo_restores_the_earlier_decision_and_keeps_the_history(run, add):
    id = add("a")
    accepted = add_review(run, id, reviewer="first", action="accept")
    corrected = add_review(run, id, reviewer="second", action="correct", facts={"shadow": "one"})
    assert corrections(reviews_of(run, id)) == {"shadow": "one"}
    undo(run, corrected.id)
    assert [each for each in reviews_of(run, id) if not each.undone] == [accepted]
    assert accepted.label == "Ship"
    assert corrections(reviews_of(run, id)) == {}
    undo(run, accepted.id)
    assert len(reviews_of(run, id)) == 2 and not run.entry(id).reviewed


def test_two_writers_that_start_together_lose_and_double_nothing(tmp_path, make_record):
    def write(names):
        with Run.open(tmp_path / "both", create=True, about={"kind": "classify"}) as run:
            for name in map(str, names):
                (id,) = run.store(Job(name, "1"), [Item(name, make_record(name))])
                add_review(run, id, reviewer="either", action="comment", comment="seen")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, [range(20), range(10, 30)]))
    with Run.open(tmp_path / "both") as run:
        assert sorted(int(record.image) for record in run.records()) == list(range(30))
        assert len(run) == 30 and run.query("SELECT count(*) FROM reviews") == [(40,)]


def test_a_full_disk_stores_none_of_the_job_and_says_what_to_do(run, add, make_record):
    add("a")
    ((pages,),) = run.query("PRAGMA page_count")
    run.query(f"PRAGMA max_page_count = {pages + 4}")
    items = [Item(key, make_record(key), bytes(size)) for key, size in [("b", 1), ("c", 10**6)]]
    with pytest.raises(HybridError, match=r"disk is full.*Free some space"):
        run.store(Job("line", "1"), items)
    assert [record.image for record in run.records()] == ["a"] and len(run) == 1
    run.query("PRAGMA max_page_count = 100000")
    run.store(Job("line", "1"), items)
    assert len(run) == 3


def test_a_name_never_takes_the_place_of_a_users_file(run):
    (run.folder / "wreck.png").touch()
    assert run.claim("day1/wreck", "wreck", [".html", ".png"]) == "wreck-2"
    assert run.claim("day2/wreck", "wreck", [".html", ".png"]) == "wreck-3"
    assert run.claim("day1/wreck", "wreck", [".html", ".png"]) == "wreck-2"


def test_a_commands_own_tables_are_made_once_and_have_a_version(run):
    for _ in range(2):
        run.extend("scan", 1, ["CREATE TABLE scan_notes (text)"])
    run.extend("scan", 2, [], [lambda db: db.execute("ALTER TABLE scan_notes ADD COLUMN page")])
    assert run.query("SELECT text, page FROM scan_notes") == []
    with pytest.raises(HybridError, match="scan tables: it has format 2"):
        run.extend("scan", 1, [])


def test_a_job_clears_away_only_what_a_killed_write_left(run):
    for name in ".0123456789ab.part.png", ".notes.part":
        (run.folder / name).touch()
        os.utime(run.folder / name, (0, 0))
    with replacing(run.folder / "live.png") as live:
        live.touch()
        Run.open(run.folder, about={"kind": "classify"}).close()
    assert [path.name for path in run.folder.glob(".*")] == [".notes.part"]


def test_one_folder_holds_one_kind_of_run(run):
    with pytest.raises(HybridError, match="holds a run of `hybrid classify`"):
        Run.open(run.folder, create=True, about={"kind": "scan"})


@pytest.mark.parametrize(
    ("sql", "message"),
    [("PRAGMA user_version = 99", "format 99"), ("CREATE TABLE mine (a)", "another program's")],
)
def test_other_databases_are_refused(tmp_path, sql, message):
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as db:
        db.execute(sql)
    with pytest.raises(HybridError, match=message):
        Run.open(tmp_path, create=True)


def test_a_folder_or_file_that_is_no_run_is_named(tmp_path):
    with pytest.raises(HybridError, match="is not a run"):
        Run.open(tmp_path)
    (tmp_path / "run.sqlite").write_text("notes " * 100)
    with pytest.raises(HybridError, match="not a database"):
        Run.open(tmp_path)
