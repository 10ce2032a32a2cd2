import pytest

from hybrid.classification.status import weigh
from hybrid.core.verdict import Verdict


def weighed(label, *, unfamiliar=False, **chances):
    verdict = Verdict(label, "decided", chances[label], chances)
    return weigh(verdict, decided_from=0.8, unfamiliar=unfamiliar, background="Seafloor")


@pytest.mark.parametrize(
    ("verdict", "reason"),
    [
        (weighed("Ship", Ship=0.7, Plane=0.3), "Ship is only 70% probable; Plane is next, at 30%."),
        (weighed("Ship", Ship=0.4, Plane=0.6), "Plane is more probable (60%) than Ship (40%)."),
        (weighed("Ship", Ship=1.0, unfamiliar=True), "unlike those that the detector was trained"),
        (weighed("Seafloor", Seafloor=0.85, Human=0.08, Mine=0.07), "15% chance"),
    ],
)
def test_doubt_keeps_the_label_and_says_why(verdict, reason):
    assert verdict.status == "uncertain" and verdict.label
    assert reason in verdict.message


def test_nothing_here_needs_more_certainty_than_a_target():
    assert weighed("Ship", Ship=0.85, Seafloor=0.15).status == "decided"
    assert weighed("Seafloor", Ship=0.15, Seafloor=0.85).status == "uncertain"
    assert weighed("Seafloor", Ship=0.05, Seafloor=0.95).status == "decided"


def test_a_gap_in_the_rules_stays_a_gap():
    gap = Verdict(None, "no_rule", message="No rule fired.")
    assert weigh(gap, decided_from=0.8, unfamiliar=True, background="Seafloor") == gap
