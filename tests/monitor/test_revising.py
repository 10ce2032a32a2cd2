"""The work list after a review, or a change of rain or rules, with no new picture."""

import pytest

import hybrid
from hybrid.monitor import Monitor, refresh_work_list
from hybrid.runs import Run
from hybrid.runs.reviews import add_review, undo

BLOCKED, CLEAR = ("Fully_Blocked", "attend"), ("No_Blockage", "none")
RULES = """
# Run-off.
storm: Image(?i) ^ rain(?i, heavy) -> No_Blockage(?i)
# {}
calm: Image(?i) ^ rain(?i, ?r) ^ differentFrom(?r, heavy) -> {}(?i)
"""


def review(street, action, **said):
    with Run.open(street.out) as run:
        (entry,) = run.current_entries()
        made = add_review(run, entry.id, reviewer="Ann", action=action, **said)
        refresh_work_list(run, street.domain)
    return made


def listed(street):
    return street.rows()[0]["state"], street.rows()[0]["action"]


def use_rules(street, sentence="Standing water.", label="Partially_Blocked"):
    (street.folder / "mine.swrl").write_text(RULES.format(sentence, label))
    return hybrid.load("drain", rules=street.folder / "mine.swrl")


def test_a_relabelled_drain_is_on_the_list_at_once_and_until_the_decision_is_undone(street):
    street.send("A", "clear", 3)
    street.round()
    made = review(street, "relabel", label="Fully_Blocked")
    assert listed(street) == BLOCKED and street.rows()[0]["reviewer"] == "Ann"
    assert "Relabelled by Ann" in (street.out / "work-list.html").read_text("utf-8")
    street.send("A", "clear", 4)
    assert street.shown("state", "action") == BLOCKED
    with Run.open(street.out) as run:
        undo(run, made.id)
    assert street.shown("state", "action") == CLEAR
    assert [e["state"] for e in street.log()] == ["No_Blockage", "Fully_Blocked", "No_Blockage"]


def test_a_decision_lapses_when_the_drain_changes(street):
    street.send("A", "clear", 3)
    street.round()
    review(street, "relabel", label="Partially_Blocked")
    for scene, expected in ("leaves", BLOCKED), ("clear", CLEAR):
        street.send("A", scene, 3)
        assert street.shown("state", "action") == expected


def test_a_false_alarm_stays_cleared_only_while_the_camera_sees_the_same(street):
    street.send("A", "leaves", 3, noise=1)
    street.round()
    review(street, "relabel", label="No_Blockage")
    street.send("A", "leaves", 3, noise=1)
    assert street.shown("state", "action") == CLEAR
    street.send("A", "silt", 3)
    assert street.shown("state", "action") == BLOCKED


@pytest.mark.parametrize(
    ("action", "said", "expected"),
    [("reject", {}, ("conflict", "check")), ("correct", {"facts": {"mud": "three"}}, BLOCKED)],
)
def test_a_rejection_or_a_corrected_fact_changes_the_list(street, action, said, expected):
    street.send("A", "clear", 3)
    street.round()
    review(street, action, **said)
    assert listed(street) == expected


def test_other_rain_gives_the_new_verdict_and_sentence(street):
    street.domain = use_rules(street)
    street.send("A", "clear", 3)
    assert street.shown("state", "why", rain="heavy") == ("No_Blockage", "Run-off.")
    for rain in "none", None:
        assert street.shown("state", "why", rain=rain) == ("Partially_Blocked", "Standing water.")
    with Run.open(street.out) as run:
        assert [each.label for each in run.records()] == ["Partially_Blocked"]
    assert len(street.log()) == 2


def test_a_watch_obeys_rules_that_change_under_it(street):
    street.send("A", "clear", 3)
    with Monitor(use_rules(street), street.register, street.out) as monitor:
        rounds = monitor.watch(0.001)
        assert next(rounds).work_list[0]["state"] == "Partially_Blocked"
        use_rules(street, "Sealed.", "Fully_Blocked")
        (row,) = next(rounds).work_list
        assert (row["state"], row["why"]) == ("Fully_Blocked", "Sealed.")
        use_rules(street, "Gone.", "Drain_Not_Visible")
        assert next(rounds).work_list[0]["state"] == "Drain_Not_Visible"
