import pytest

import hybrid
from hybrid.classification.deciding import decide, verdict_record
from hybrid.classification.evidence import Evidence
from hybrid.core.facts import Fact
from hybrid.core.record import UNFAMILIAR, Record
from hybrid.core.verdict import Verdict

PLAIN = Evidence("a.png", "sonar", provenance={"decided_from": 0.8})
ODD = PLAIN.doubted(UNFAMILIAR.kind, UNFAMILIAR.message)


def weighed(label, evidence=PLAIN, **chances):
    verdict = Verdict(label, "decided", chances[label], chances)
    return verdict_record(evidence, verdict, background="Seafloor")


@pytest.mark.parametrize(
    ("record", "kind", "reason"),
    [
        (
            weighed("Ship", Ship=0.7, Plane=0.3),
            "improbable",
            "70% probable; Plane is next, at 30%.",
        ),
        (weighed("Ship", Ship=0.4, Plane=0.6), "likelier_class", "Plane is more probable (60%)"),
        (weighed("Ship", ODD, Ship=1.0), "unfamiliar", "unlike those that the detector was"),
        (weighed("Seafloor", Seafloor=0.85, Human=0.08, Mine=0.07), "possible_miss", "15% chance"),
    ],
)
def test_doubt_keeps_the_label_and_says_why(record, kind, reason):
    (doubt,) = record.doubts
    assert record.status == "uncertain" and record.label
    assert doubt.kind == kind and reason in doubt.message and record.message == doubt.message


def test_nothing_here_needs_more_certainty_than_a_target():
    assert weighed("Ship", Ship=0.85, Seafloor=0.15).status == "decided"
    assert weighed("Seafloor", Ship=0.15, Seafloor=0.85).status == "uncertain"
    assert weighed("Seafloor", Ship=0.05, Seafloor=0.95).status == "decided"


def test_a_gap_in_the_rules_stays_a_gap():
    gap = verdict_record(ODD, Verdict(None, "no_rule", message="No rule fired."), background=None)
    assert (gap.status, gap.message, gap.doubts) == ("no_rule", "No rule fired.", (UNFAMILIAR,))


def test_deciding_again_keeps_only_the_doubts_about_the_picture():
    drain = hybrid.load("drain")
    facts = dict.fromkeys(("leaves", "plastic_bottle", "water"), "zero") | {"grate": "one"}
    facts["mud"] = Fact("three", {"three": 0.55, "zero": 0.45})
    evidence = Evidence("a.png", "drain", provenance={"decided_from": 0.8})
    (record,) = decide(drain.rulebook, [evidence.doubted("tilted", "It is tilted.")], [facts])
    assert [doubt.kind for doubt in record.doubts] == ["improbable", "tilted"]
    corrected = drain.decide(Record.from_dict(record.to_dict()), {"mud": "three"})
    assert (corrected.status, corrected.message) == ("uncertain", "It is tilted.")
    assert not corrected.unfamiliar


@pytest.mark.parametrize(
    ("extra", "kind"), [({}, "unfamiliar"), ({"length_m": None}, "weak_contact")]
)
def test_a_record_from_before_doubts_gets_them(extra, kind):
    stored = weighed("Ship", ODD, Ship=0.7, Plane=0.3).to_dict() | extra
    del stored["doubts"]
    improbable, picture = Record.from_dict(stored).doubts
    assert improbable.message == "Ship is only 70% probable; Plane is next, at 30%."
    assert (picture.kind, picture.about) == (kind, "picture")


def test_a_picture_that_the_gate_barely_passes_is_not_decided(shared_data):
    picture = shared_data / "sonar/val/ship/ship-v109.jpg"
    assert hybrid.load("drain").classify(picture).status in ("uncertain", "unusable")
