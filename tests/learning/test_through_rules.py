from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import hybrid
from hybrid.core.facts import LEVELS, Fact
from hybrid.images.read import read_image
from hybrid.perception.detector import MIN_REGION, Detector
from hybrid.perception.levels import level_probabilities
from hybrid.perception.rescoring import rescored
from hybrid.training.adaptation import losses
from hybrid.training.adaptation.adapter import Adapter
from hybrid.training.adaptation.correction import MapCorrection, corrected
from hybrid.training.adaptation.features import FeatureLayer, FeatureReader
from hybrid.training.adaptation.lessons import LabelledLook
from hybrid.training.adaptation.through_rules import ClassProbability
from hybrid.training.adaptation.trials import FOLDS, folds


@pytest.fixture(scope="module")
def drain():
    return hybrid.load("drain")


@pytest.fixture(scope="module")
def street(drain):
    return LabelledLook(read_image(drain.files.data / "leaves.jpg"))


@given(seed=st.integers(0, 1000), rain=st.sampled_from(["heavy", "unknown"]))
def test_a_class_has_the_probability_that_its_record_shows_and_is_linear_in_each_fact(
    drain, seed, rain
):
    rng, cues = np.random.default_rng(seed), [it.name for it in drain.vocabulary.of_kind("cue")]
    chances = dict(zip(cues, rng.dirichlet(np.ones(4), len(cues)), strict=True))
    facts = {cue: Fact("one", dict(zip(LEVELS, it, strict=True))) for cue, it in chances.items()}
    through = ClassProbability(drain.rulebook)
    question = through.question({"rain": Fact.certain(rain)}, ["Partially_Blocked"])
    chance, slopes = through(question, chances)
    shown = drain.reason(facts, rain=rain).probabilities["Partially_Blocked"]
    assert chance == pytest.approx(shown, abs=1e-5)
    assert [slopes[cue] @ chances[cue] for cue in cues] == pytest.approx([chance] * len(cues))


def test_the_slope_for_the_maps_is_that_of_the_class_through_the_rules(drain, street):
    detector, names = drain.detector, drain.detector.settings.maps
    look = FeatureReader(detector).read(replace(street, classes=("Partially_Blocked",)))
    loss, rng = losses.StatementLoss(detector, drain.rulebook, names), np.random.default_rng(0)
    logits, nudge = rng.normal(-1, 1, look.logits.shape), rng.normal(1, 1, look.logits.shape)
    nudge *= rng.normal(size=(len(names), 1))

    def surprise(logits):
        covers = dict(zip(names, expit(2 * logits), strict=True))
        area, chances = covers["outline"] + MIN_REGION / 10, {}
        for cue in drain.vocabulary.of_kind("cue"):
            share = np.average(covers[cue.name], weights=area) + losses.FAINTEST
            errors = losses.LENIENCE * np.array(detector.settings.spreads[cue.name])
            chances[cue.name] = level_probabilities(share, cue.cuts, errors)[None]
        classes = drain.rulebook.class_probabilities(chances)[0]
        return -np.log(
            classes[drain.vocabulary.classes.index("Partially_Blocked")] + losses.MISTAKEN
        )

    slope = loss.slopes(look, loss.question(look), logits, {}).maps
    measured = (surprise(logits + 1e-4 * nudge) - surprise(logits - 1e-4 * nudge)) / 2e-4
    assert (slope * nudge).sum() == pytest.approx(measured, rel=0.01)


def test_a_model_adds_to_its_maps_what_was_fitted(drain, street, tmp_path):
    wide = replace(street, picture=replace(street.picture, pixels=street.picture.pixels[:130]))
    reader, settings = FeatureReader(drain.detector), drain.detector.settings
    look, rng, count = reader.read(wide), np.random.default_rng(0), len(settings.maps)
    weights = [rng.normal(0, 0.02, (it.values.shape[2], count)).astype("f") for it in look.layers]
    always = np.append(0 * look.outputs["embedding"], 30)
    change = MapCorrection(settings.maps, reader.taps, weights, np.ones(count), always)
    (tmp_path / "model.onnx").write_bytes(corrected(reader.model, settings, [change]))
    served = FeatureReader(Detector(tmp_path / "model.onnx", drain.vocabulary)).read(wide)
    fitted = look.logits + 1 + sum(map(FeatureLayer.spread, look.layers, weights))
    assert len(weights) >= 3
    np.testing.assert_allclose(expit(served.logits), expit(fitted), atol=2e-3)


def test_a_rejected_contact_is_weakened_and_a_wreck_unlike_it_is_not(sonar, tmp_path):
    def contact(name, is_contact):
        picture = read_image(sonar.files.data / f"{name}.png")
        return LabelledLook(picture, strength=0.7, is_contact=is_contact)

    lessons = [contact("mine-1", True), contact("seafloor-1", False), contact("human-1", None)]
    adapter = Adapter(sonar.detector, sonar.rulebook, list)
    (change,) = adapter.for_contacts(lessons)
    path = tmp_path / "model.onnx"
    path.write_bytes(corrected(adapter.reader.model, sonar.detector.settings, [change]))
    learnt, seen = Detector(path, sonar.vocabulary), [*lessons, contact("ship-1", None)]
    changes = [learnt.observe(each.view(learnt)).rescoring for each in seen]
    assert changes == pytest.approx(adapter.rescoring(seen, change), abs=1e-2)
    assert changes[0] > 0.5 and changes[1] < -0.5 and abs(changes[3]) < 0.3
    assert learnt.searches


@given(st.floats(0, 1), st.floats(-8, 8))
def test_a_rescoring_can_be_taken_off_again(strength, change):
    assert rescored(rescored(strength, change), -change) == pytest.approx(strength, abs=1e-6)


@given(st.lists(st.integers(0, 6), max_size=30))
def test_no_scene_is_in_two_folds_unless_there_are_too_few(street, scenes):
    lessons = [replace(street, scene=str(it), source=str(n)) for n, it in enumerate(scenes)]
    parts = folds(lessons)
    assert sum(map(len, parts)) == (len(lessons) if len(lessons) >= FOLDS else 0) and all(parts)
    if len(set(scenes)) >= FOLDS:
        assert sum(len({each.scene for each in part}) for part in parts) == len(set(scenes))
