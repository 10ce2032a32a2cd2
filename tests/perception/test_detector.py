from dataclasses import replace

import numpy as np
import pytest

from hybrid.core.errors import HybridError
from hybrid.images.picture import Picture
from hybrid.perception.detector import Detector
from hybrid.perception.settings import Settings
from hybrid.simulation import SIMULATORS


@pytest.fixture(scope="module")
def wrecks():
    simulator = SIMULATORS["sonar"]()
    return [simulator.draw(np.random.default_rng(seed), kind="hull") for seed in range(12)]


@pytest.mark.parametrize("cue", ["shadow", "object", "seafloor"])
def test_maps_lie_on_their_cues(sonar, wrecks, cue):
    both = either = 0
    for wreck in wrecks:
        seen = sonar.detector.observe(sonar.detector.view(Picture(wreck.pixels)))
        drawn = seen.maps[cue] > 0.5
        centres = ((np.arange(len(drawn)) + 0.5) * len(wreck.pixels) / len(drawn)).astype(int)
        true = wreck.maps[cue][np.ix_(centres, centres)] > 0.5
        both, either = both + (drawn & true).sum(), either + (drawn | true).sum()
    assert both / either > 0.55


def test_coverage_is_taken_in_the_region(sonar, wrecks):
    wreck, detector = wrecks[0], sonar.detector
    on_wreck = wreck.maps["object"] > 0.5
    inside, outside = (
        detector.observe(detector.view(Picture(wreck.pixels), region=region)).facts["object"]
        for region in (on_wreck, ~on_wreck)
    )
    assert inside.coverage > 0.5 > 0.1 > outside.coverage


def test_reordering_the_ontology_values_changes_no_fact(sonar, wrecks):
    variables = tuple(
        replace(each, values=each.values[::-1]) if each.kind == "category" else each
        for each in sonar.vocabulary.variables
    )
    other = Detector(sonar.files.model, replace(sonar.vocabulary, variables=variables))
    view = other.view(Picture(wrecks[0].pixels))
    got, wanted = (each.observe(view).facts["shape"] for each in (other, sonar.detector))
    assert (got.value, got.probabilities) == (wanted.value, pytest.approx(wanted.probabilities))


def test_a_damaged_model_is_named(sonar, tmp_path):
    path = tmp_path / "model.onnx"
    path.write_bytes(sonar.files.model.read_bytes()[:5000])
    with pytest.raises(HybridError, match=r"model\.onnx: the model is damaged"):
        Detector(path, sonar.vocabulary)


def test_a_newer_format_is_refused():
    with pytest.raises(HybridError, match=r"model.onnx: .*format 99.*Upgrade"):
        Settings.from_json('{"format": 99}', source="model.onnx")


def test_odds_multiply_the_chance_of_a_value(sonar, wrecks, tmp_path):
    onnx = pytest.importorskip("onnx", reason='needs the "train" extra')
    ratios = []
    for factor in (1, 3):
        model = onnx.load(sonar.files.model)
        settings = replace(sonar.detector.settings, odds={"shape": {"body": factor}})
        onnx.helper.set_model_props(model, {"hybrid": settings.to_json()})
        onnx.save(model, tmp_path / "model.onnx")
        detector = Detector(tmp_path / "model.onnx", sonar.vocabulary)
        seen = detector.observe(detector.view(Picture(wrecks[0].pixels)))
        chances = seen.facts["shape"].probabilities
        assert sum(chances.values()) == pytest.approx(1)
        ratios.append(chances["body"] / chances["hull"])
    assert ratios[1] == pytest.approx(3 * ratios[0])


def test_debris_is_seldom_cleared_as_seafloor(sonar):
    simulator = SIMULATORS["sonar"]()
    scenes = (simulator.draw(np.random.default_rng(seed), kind="irregular") for seed in range(30))
    records = [sonar.classify(scene.pixels) for scene in scenes]
    assert sum(each.label == "Unknown_Contact" for each in records) >= 20
    assert sum((each.label, each.status) == ("Seafloor", "decided") for each in records) <= 3
