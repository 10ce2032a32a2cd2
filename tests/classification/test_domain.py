import json
import shutil
from itertools import islice, repeat
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from PIL import Image

import hybrid
from hybrid.core.record import Record


@pytest.fixture(scope="module")
def ship(sonar, examples):
    return sonar.classify(examples / "ship-1.png")


@pytest.fixture(scope="module")
def explained(sonar, examples):
    return sonar.classify(examples / "ship-1.png", explain=True)


def test_a_path_an_image_and_an_array_agree(sonar, examples, ship):
    with Image.open(examples / "ship-1.png") as image:
        for source in image, np.asarray(image), np.asarray(image.convert("RGB")) / 255:
            record = sonar.classify(source)
            assert (record.label, record.facts) == ("Ship", ship.facts)


def test_the_label_is_what_the_rules_derive_from_the_facts_shown(sonar, ship):
    shown = {name: fact.value for name, fact in ship.facts.items()}
    assert sonar.reason(shown).label == ship.label
    numbers = {name: fact.number for name, fact in ship.facts.items() if fact.number is not None}
    again = sonar.reason(shown | numbers)
    assert (again.label, again.trace) == (ship.label, ship.trace)


def test_a_corrected_fact_decides_again(sonar, examples, ship):
    corrected = sonar.classify(examples / "ship-1.png", facts={"Shape": "Airframe"})
    assert (corrected.label, corrected.facts["shape"].source) == ("Plane", "user")
    assert sonar.decide(ship, {"shape": "airframe"}) == corrected


def test_context_is_unknown_and_a_cue_is_open_when_left_out(sonar):
    assert sonar.reason(shape="body", object="one").label == "Human"
    assert sonar.reason(shape="body", object="one", length=20).label == "Unknown_Contact"
    assert sonar.reason(shape="body").status == "no_rule"


def test_a_misspelt_fact_is_refused_before_any_image_is_read(sonar):
    with pytest.raises(hybrid.UsageError, match='Did you mean "shadow"'):
        sonar.classify_many([], facts={"shadwo": "two"})


def test_a_batch_goes_on_past_bad_images_and_keeps_its_order(sonar, examples):
    sources = [examples / "ship-1.png", "missing.png", np.zeros((64, 64)), examples / "plane-1.png"]
    first, missing, blank, last = sonar.classify_many(sources)
    assert (first.label, last.label) == ("Ship", "Plane")
    assert (missing.status, blank.status) == ("error", "unusable")
    assert missing.label is blank.label is None
    assert "missing.png: No such file" in missing.message and "blank" in blank.message


def test_a_batch_is_lazy(sonar, examples):
    records = sonar.classify_many(repeat(examples / "ship-1.png"))
    assert [record.label for record in islice(records, 2)] == ["Ship", "Ship"]


def test_coverage_is_measured_in_the_region(sonar, examples, ship):
    corner = sonar.classify(examples / "ship-1.png", region="0,0 32,32")
    assert corner.facts["object"].coverage < ship.facts["object"].coverage / 10
    assert corner.to_dict()["region"][2] == [0.1, 0.1]


def test_an_explanation_repeats_and_writes_nothing_unasked(
    sonar, examples, explained, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert sonar.classify(examples / "ship-1.png", explain=True, seed=0) == explained
    assert explained.explanation["report"] is None and not list(tmp_path.iterdir())
    changes = {each["label"]: each["changes"] for each in explained.explanation["alternatives"]}
    assert changes["Plane"] == {"shape": ["airframe"]}


def test_a_report_never_replaces_the_image_that_it_explains(sonar, photos):
    image = photos / "ship.png"
    before = image.read_bytes()
    options = {"explain": True, "lime": hybrid.LimeOptions(samples=24), "out": photos}
    first = sonar.classify(image, **options)
    assert Path(first.explanation["figure"]).name == "ship-2.png" and image.read_bytes() == before
    Path(first.explanation["report"]).unlink()
    assert sonar.classify(image, **options) == first
    assert Path(first.explanation["report"]).is_file()


def test_every_kind_of_record_fits_the_schema_and_reads_back(sonar, repository, ship, explained):
    schema = json.loads((repository / "docs" / "record.schema.json").read_bytes())
    failed = sonar.classify_many(["missing.png", np.zeros((64, 64))])
    for record in explained, sonar.why_not(ship, "plane"), sonar.reason(length=3), *failed:
        stored = json.loads(json.dumps(record.to_dict()))
        jsonschema.validate(stored, schema)
        assert Record.from_dict(stored) == record


def test_moved_cuts_give_a_stored_record_the_levels_of_a_fresh_one(
    repository, examples, ship, tmp_path
):
    for folder in "ontology", "rules", "detectors/sonar":
        shutil.copytree(repository / folder, tmp_path / folder)
    ontology = tmp_path / "ontology" / "sonar.owl"
    ontology.write_bytes(ontology.read_bytes().replace(b">0.05<", b">0.001<"))
    edited = hybrid.load("sonar", workspace=tmp_path)
    stored, fresh = edited.decide(ship), edited.classify(examples / "ship-1.png")
    assert stored.provenance["cuts"] != ship.provenance["cuts"]
    for name, fact in fresh.facts.items():
        assert stored.facts[name].value == fact.value
        assert stored.facts[name].probabilities == pytest.approx(fact.probabilities, abs=1e-3)
    assert stored.facts["object"].probabilities != ship.facts["object"].probabilities
