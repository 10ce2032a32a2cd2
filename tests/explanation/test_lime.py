"""Through the real sonar detector and rules."""

import cv2
import numpy as np
import pytest

from hybrid import LimeOptions, UsageError
from hybrid.classification.explaining import surrogates
from hybrid.explanation.perturb import neutral_fill

QUICK = LimeOptions(regions=11, samples=48)


@pytest.fixture(scope="module")
def wreck(sonar, repository):
    return sonar.examine(repository / "data/sonar/ship-1.png")


@pytest.fixture(scope="module")
def explanation(sonar, wreck):
    return surrogates(sonar, wreck)


def covers(case, regions, cue, region):
    cue_map = cv2.resize(case.observation.maps[cue], regions.shape[::-1])
    return cue_map[regions == region].mean()


def test_one_batch_explains_three_classes_and_every_fact(explanation):
    assert next(iter(explanation.classes)) == "Ship"
    assert len(explanation.classes) == 3
    assert set(explanation.facts) == {"highlight", "shadow", "seafloor", "object", "shape"}
    assert explanation.samples <= 192


def test_the_evidence_lies_on_the_wreck_and_its_shadow(wreck, explanation):
    verdict, shadow = (
        each.weights.argmax() for each in (explanation.verdict, explanation.facts["shadow"])
    )
    assert covers(wreck, explanation.regions, "seafloor", verdict) < 0.5
    assert covers(wreck, explanation.regions, "shadow", shadow) > 0.3
    assert explanation.facts["shadow"].weakness is None


def test_the_fill_paints_neither_shadow_nor_highlight(sonar, wreck):
    coverage = sonar.detector.read(neutral_fill(wreck.view)[None]).coverage
    for cue in "shadow", "highlight", "object":
        assert coverage[cue][0] < sonar.vocabulary[cue].cuts[0]


def test_a_seed_gives_one_result_on_any_number_of_cores(sonar, wreck, monkeypatch):
    first = surrogates(sonar, wreck, QUICK).summary()
    monkeypatch.setenv("HYBRID_THREADS", "1")
    assert surrogates(sonar, wreck, QUICK).summary() == first
    other = surrogates(sonar, wreck, LimeOptions(regions=11, samples=48, seed=1)).summary()
    assert other["classes"] != first["classes"]


def test_where_given_facts_decide_no_region_is_credited(sonar, repository):
    given = {"object": "two", "shape": "airframe", "shadow": "one", "highlight": "one"}
    case = sonar.examine(repository / "data/sonar/ship-1.png", facts=given)
    plane = surrogates(sonar, case, QUICK).summary()["classes"]["Plane"]
    assert plane["evidence"] == []
    assert plane["weakness"].startswith("No one region matters")


def test_too_few_samples_are_called_weak(sonar, wreck):
    assert surrogates(sonar, wreck, LimeOptions(samples=16)).verdict.weakness.startswith("Weak")


@pytest.mark.parametrize(("evidence", "sign"), [("for", 1), ("against", -1)])
def test_evidence_can_be_limited_to_one_side(explanation, evidence, sign):
    options = LimeOptions(evidence=evidence, features=2)
    found = [each.weights[each.shown(options)] for each in explanation.classes.values()]
    assert max(map(len, found)) == 2
    assert np.all(np.sign(np.concatenate(found)) == sign)


def test_the_stock_explainer_keeps_the_published_regions_and_features(sonar, wreck):
    stock = surrogates(sonar, wreck, LimeOptions(method="stock", samples=30))
    assert stock.regions.max() > 40
    assert np.count_nonzero(stock.verdict.weights) == 10
    assert (stock.samples, stock.verdict.target.unit) == (30, "probability")


def test_a_wrong_option_names_the_choices():
    with pytest.raises(UsageError, match="slic, quickshift"):
        LimeOptions(segmenter="watershed")
