"""Measurements as facts, from the ontology's annotations to each output."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import hybrid
from hybrid.core.facts import Variable, Vocabulary
from hybrid.core.measures import unsupplied
from hybrid.reports.wording import fact_value
from hybrid.runs.export import record_row

RULES = """
slim: Image(?i) ^ elongation(?i, ?e) ^ swrlb:greaterThan(?e, 1.5) -> Contact(?i)  # It is slim.
hull: Contact(?i) ^ object_count(?i, ?n) ^ swrlb:greaterThan(?n, 0) -> Ship(?i)  # So it is a hull.
lit: Image(?i) ^ highlight_coverage(?i, ?c) ^ swrlb:greaterThan(?c, 0) -> Raised(?i)  # It shines.
urgent: Ship(?i) -> priority(?i, 1) ^ note(?i, "Tell the harbour")
"""


@pytest.fixture(scope="module")
def by_outline(tmp_path_factory, isolated_cache):
    rules = tmp_path_factory.mktemp("rules") / "outline.swrl"
    rules.write_text(RULES, encoding="utf-8")
    return hybrid.load("sonar", rules=rules)


def test_an_outline_is_measured_and_drawn(sonar, examples):
    ship, plane = (sonar.classify(examples / f"{name}-1.png") for name in ("ship", "plane"))
    assert ship.facts["elongation"].number > plane.facts["elongation"].number
    assert ship.facts["solidity"].number > plane.facts["solidity"].number
    assert 0 < ship.facts["pixels"].uncertainty < ship.facts["pixels"].number < 460
    assert ship.facts["length"].value == "unknown"
    assert {"outline", "length", "width"} <= ship.extra["outline"].keys()
    assert sonar.decide(hybrid.Record.from_dict(json.loads(json.dumps(ship.to_dict())))) == ship


def test_every_output_gives_the_argument_and_folds_the_rest(
    by_outline, examples, tmp_path, run_hybrid
):
    options = {
        "facts": {"shape": "unknown"},
        "lime": hybrid.LimeOptions(samples=24),
        "out": tmp_path / "run",
    }
    record = by_outline.classify(examples / "ship-1.png", explain=True, **options)
    assert (record.label, record.why) == ("Ship", "It is slim. So it is a hull.")
    assert record.values == {"priority": 1, "note": "Tell the harbour"}
    row = record_row(record)
    assert (row["why"], row["priority"], row["rules"][:9]) == (record.why, 1, "slim hull")
    shown, folded = Path(record.explanation["report"]).read_text("utf-8").split('class="asides"')
    assert record.why in shown and "It shines." not in shown and "It shines." in folded
    assert "What was measured" in shown + folded and "Tell the harbour" in shown
    text = run_hybrid(
        "classify", examples / "ship-1.png", "--rules", by_outline.origin["rules"]
    ).stdout
    assert (
        "It is slim." in text and "It shines." not in text and "no part in the verdict: lit" in text
    )


def test_a_domain_gets_a_measurement_by_declaring_it(repository, tmp_path, caplog):
    for folder in "ontology", "rules", "detectors/drain":
        shutil.copytree(repository / folder, tmp_path / folder)
    declared = "".join(
        f"""<owl:DatatypeProperty rdf:about="https://hybrid.example/ontology#{name}">
        <rdfs:subPropertyOf rdf:resource="https://hybrid.example/ontology#has_measurement"/>{notes}
        </owl:DatatypeProperty>"""
        for name, notes in {
            "drift": '<measured_by>pixels</measured_by><measured_on rdf:resource="https://hybrid.example/ontology#leaves"/>',
            "depth": "",
        }.items()
    )
    ontology = tmp_path / "ontology" / "drain.owl"
    ontology.write_text(
        ontology.read_text("utf-8").replace("</rdf:RDF>", f"{declared}</rdf:RDF>"), "utf-8"
    )
    record = hybrid.load("drain", workspace=tmp_path).classify(repository / "data/drain/leaves.jpg")
    assert record.facts["drift"].number > 20 and record.facts["leaves_count"].number >= 1
    assert record.extra["outline"]["outline"]
    assert 'Nothing supplies the measurement "depth"' in caplog.text and "drift" not in caplog.text


@pytest.mark.parametrize(
    ("measure", "advice"), [("elongaton", 'Did you mean "elongation"'), ("pixels", "measured_on")]
)
def test_a_measure_that_cannot_be_taken_says_why(measure, advice):
    vocabulary = Vocabulary("roofs", (Variable("size", "measurement", (), measure=measure),), ())
    assert advice in dict(unsupplied(vocabulary))["size"]


def test_a_number_shows_no_more_digits_than_its_error_allows():
    height = Variable("height", "measurement", ("any", "unknown"), unit="m").measured(1.837, 0.41)
    assert fact_value(height) == "1.8 ± 0.4 m"
    assert fact_value(replace(height, at_least=True)) == "at least 1.8 m"
    assert fact_value(replace(height, uncertainty=0)) == "1.837 m"


def test_the_region_is_measured_as_found_or_as_given(repository):
    drain, picture = hybrid.load("drain"), repository / "data/drain/clear.jpg"
    found = drain.classify(picture).facts
    assert 0.02 < found["found_region"].number < 0.6 and found["unexplained"].number < 0.2
    assert found["given_region"].number is None
    corner = np.asarray(Image.open(picture))
    rows, columns = np.nonzero(drain.examine(picture).cue_maps()["outline"] > 0.5)
    corner = corner[int(rows.mean()) :, int(columns.mean()) :]
    assert found["cut_off"].number < 0.1 < 0.25 < drain.classify(corner).facts["cut_off"].number
    given = drain.classify(picture, region="0,0 0.5,0.1").facts
    assert given["given_region"].number == pytest.approx(0.05, abs=0.01)
    assert given["found_region"].number is None and given["unexplained"].number > 0.8
    assert drain.classify(repository / "data/drain/car.jpg").facts["found_region"].number == 0
