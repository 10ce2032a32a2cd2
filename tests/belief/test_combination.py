from pathlib import Path
from runpy import run_path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hybrid import belief
from hybrid.belief import UNDECIDED, Frame, Masses
from hybrid.core.errors import HybridError, UsageError

DEFINED = run_path(str(Path(__file__).with_name("definitions.py")))
PAPER = [Masses.of({"A": 0.6, "A|B": 0.4}), Masses.of({"A": 0.3, "B": 0.2, "A|B": 0.5})]
ABC = Frame("ABC")


@st.composite
def panels(draw):
    """A frame, and for each item each expert's opinion."""
    frame = Frame(f"c{i}" for i in range(draw(st.sampled_from([1, 2, 3, 4, 7, 12, 32]))))
    sets = st.frozensets(st.sampled_from(frame.classes), min_size=1)
    weights = st.dictionaries(
        sets | st.just(frozenset(frame.classes)), st.integers(1, 99), min_size=1, max_size=4
    )
    opinion = weights.map(lambda w: {chosen: each / sum(w.values()) for chosen, each in w.items()})
    experts = draw(st.integers(2, 5))
    item = st.lists(opinion, min_size=experts, max_size=experts)
    return frame, draw(st.lists(item, min_size=1, max_size=4))


def as_panel(frame, items):
    return [
        Masses.of({"|".join(s): [o.get(s, 0) for o in said] for s in set().union(*said)}, frame)
        for said in zip(*items, strict=True)
    ]


def as_opinion(masses, item):
    labels = [frozenset(masses.frame.label(each).split("|")) - {""} for each in masses.sets]
    return {s: mass for s, mass in zip(labels, masses.values[item], strict=True) if mass}


@pytest.mark.parametrize(
    ("rule", "row"),
    [
        ("conjunctive", [0.12, 0.60, 0.08, 0.20, 0.60, 0.80, 0.7955]),
        ("pcr6", [0, 0.69, 0.11, 0.20, 0.69, 0.89, 0.79]),
    ],
)
def test_the_published_table_is_reproduced(rule, row):
    fused = belief.combine(PAPER, rule)
    scores = [each(fused)[0, 0] for each in (belief.belief, belief.plausibility, belief.pignistic)]
    assert np.round([*fused.power_set()[0], *scores], 4).tolist() == row


@pytest.mark.parametrize("rule", ["conjunctive", "dempster", "dubois_prade", "pcr6"])
@settings(max_examples=60, derandomize=True, deadline=None)
@given(panels())
def test_each_rule_matches_its_definition(rule, drawn):
    frame, items = drawn
    fused = getattr(belief, rule)(as_panel(frame, items))
    for item, opinions in enumerate(items):
        assert as_opinion(fused, item) == pytest.approx(dict(DEFINED[rule](opinions)), abs=1e-12)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(panels())
def test_scores_match_their_definitions(drawn):
    frame, items = drawn
    fused = belief.conjunctive(as_panel(frame, items))
    opinion = DEFINED["conjunctive"](items[0])
    asked = list(items[0][0])
    sets = np.array([frame.parse("|".join(each)) for each in asked], np.uint64)
    for score in "belief", "plausibility":
        expected = [DEFINED[score](opinion, each) for each in asked]
        assert getattr(belief, score)(fused, sets)[0] == pytest.approx(expected)
    expected = [DEFINED["pignistic"](opinion, name) for name in frame.classes]
    assert belief.pignistic(fused)[0] == pytest.approx(expected)


def test_an_item_does_not_depend_on_the_items_around_it():
    frame, rng = Frame("ABCDEFG"), np.random.default_rng(0)
    sets = [*frame.singletons.tolist(), frame.whole]
    panel = [Masses.gather(frame, sets, rng.dirichlet(np.ones(8), 700)) for _ in range(3)]
    fused = belief.pcr6(panel)
    for item in 0, 300, 699:
        expected = DEFINED["pcr6"]([as_opinion(expert, item) for expert in panel])
        assert as_opinion(fused, item) == pytest.approx(dict(expected))


def test_total_conflict_has_a_defined_result():
    panel = [Masses.of({"A": 1}, ABC), Masses.of({"B": 1}, ABC)]
    assert belief.conflict(panel) == 1
    for rule in belief.conjunctive, belief.dempster:
        assert rule(panel)[""] == 1
        assert not belief.pignistic(rule(panel)).any()
        assert belief.decide(rule(panel)) == UNDECIDED
    assert belief.dubois_prade(panel)["A|B"] == 1
    assert belief.pcr6(panel)["A"] == 0.5


@pytest.mark.parametrize("masses", [(0.5, 0.4), (0.7, 0.7), (1.5, -0.5), (np.nan, 1)])
def test_masses_that_are_no_distribution_are_refused(masses):
    with pytest.raises(HybridError, match=r"Item 1 .* sum to 1"):
        Masses.of({"A": [1, masses[0]], "B": [0, masses[1]]})


def test_experts_need_one_frame():
    with pytest.raises(HybridError, match=r"1 of A; 1 of A\|B"):
        belief.pcr6([Masses.of({"A": 1}), PAPER[0]])


def test_a_vote_ignores_doubt_and_abstentions():
    doubtful, sure = Masses.of({"A": 0.1, "*": 0.9}, ABC), Masses.of({"B": 0.99, "*": 0.01}, ABC)
    silent = Masses.of({"*": 1}, ABC)
    assert belief.vote([doubtful, doubtful, sure, silent])["A"] == pytest.approx(2 / 3)
    assert belief.decide(belief.pcr6([doubtful, doubtful, sure])) == 1
    assert belief.vote([silent])["*"] == 1


def test_discounting_moves_mass_to_ignorance():
    weakened = belief.discount(Masses.of({"A": [0.6, 0.6], "A|B": 0.4}), [0.5, 0])
    assert weakened.power_set() == pytest.approx(np.array([[0, 0.3, 0, 0.7], [0, 0, 0, 1]]))
    with pytest.raises(HybridError, match="from 0 to 1"):
        belief.discount(weakened, 80)


def test_the_criteria_can_disagree():
    masses = Masses.of({"A": 0.3, "B": 0.2, "B|C": 0.25, "C|D": 0.25})
    decisions = {by: masses.frame.classes[belief.decide(masses, by)[0]] for by in belief.CRITERIA}
    assert decisions == {"belief": "A", "pignistic": "B", "plausibility": "C"}
    with pytest.raises(UsageError, match='Did you mean "belief"'):
        belief.decide(masses, "beleif")


def test_auto_conflict_is_three_copies_in_conflict():
    assert belief.auto_conflict(Masses.of({"A": 0.5, "B": 0.5})) == pytest.approx(0.75)
    assert belief.auto_conflict(PAPER[0]) == 0


def test_a_large_panel_is_refused_by_pcr6_alone():
    crowd = [Masses.of({name: 0.9, "*": 0.1}, ABC) for name in "AB" * 400 + "A"]
    with pytest.raises(HybridError, match=r"too large.*dempster"):
        belief.pcr6(crowd)
    assert belief.dempster(crowd)["A"] == pytest.approx(10 / 11)
    assert belief.dubois_prade(crowd)["*"] == pytest.approx(1)


def test_pcr6_takes_any_number_of_certain_experts():
    crowd = [Masses.of({name: 1}, ABC) for name in "AAAB" * 50]
    assert belief.pcr6(crowd)["A"] == pytest.approx(0.75)


def test_a_large_frame_is_refused():
    with pytest.raises(HybridError, match="33 classes"):
        Frame(map(str, range(33)))
