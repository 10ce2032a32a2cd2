import csv
import io
import json
import os
import shutil
import sys

import pytest
import rdflib

from hybrid.core.facts import LEVELS, Variable, Vocabulary
from hybrid.ontology.writer import write_domain


@pytest.fixture
def ship(repository):
    return repository / "data" / "sonar" / "ship-1.png"


@pytest.fixture
def mixed(ship, tmp_path):
    shutil.copyfile(ship, tmp_path / "ÉPAVE 沉船.PNG")
    (tmp_path / "broken.jpg").write_bytes(b"not an image")
    return "."


def test_explain_prints_the_reasons_and_writes_a_run_with_the_report(run_hybrid, ship, tmp_path):
    text = run_hybrid("classify", ship, "--explain", "--why-not", "plane").stdout
    for part in ": Ship, ", "shape is hull → Ship", "If shape is airframe: Plane.", "Why not Plane":
        assert part in text
    written = {path.name for path in (tmp_path / "hybrid-out").iterdir()}
    assert written == {"ship-1.html", "ship-1.png", "run.sqlite"}


@pytest.mark.parametrize(
    ("name", "parse"),
    [
        ("json", json.loads),
        ("jsonl", lambda text: [json.loads(line) for line in text.splitlines()]),
        ("csv", lambda text: list(csv.DictReader(io.StringIO(text)))),
    ],
)
def test_a_broken_file_gets_a_record_and_exit_status_1(run_hybrid, mixed, name, parse):
    result = run_hybrid("classify", mixed, "--format", name, status=1)
    found = {each["image"]: each["label"] or each["status"] for each in parse(result.stdout)}
    assert found == {"broken.jpg": "error", "ÉPAVE 沉船.PNG": "Ship"}
    assert "1 of 2 images failed" in result.stderr


def test_a_batch_is_a_line_each_and_a_summary(run_hybrid, mixed):
    broken, ship, _, statuses, classes = run_hybrid("classify", mixed, status=1).stdout.splitlines()
    assert "not a JPEG" in broken and ship.startswith("Ship")
    assert (statuses, classes) == ("2 images: 1 error, 1 decided.", "Classes (sonar): 1 Ship.")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_odd_file_names_are_stored_and_cannot_steer_the_terminal(run_hybrid, ship, tmp_path):
    shutil.copyfile(ship, tmp_path / os.fsdecode(b"\xe9pave\x1b[2J.png"))
    assert run_hybrid("classify", ".", "--out", "run").stdout.startswith("\\xe9pave [2J.png: Ship")


def test_the_table_and_pellet_give_the_same_record(run_hybrid, ship):
    arguments = "classify", ship, "--set", "length=25", "--format", "json", "--reasoner"
    (kept,), (asked,) = (
        json.loads(run_hybrid(*arguments, each).stdout) for each in ("table", "pellet")
    )
    assert kept.pop("probabilities")["Ship"] == pytest.approx(
        asked.pop("probabilities")["Ship"], abs=2e-3
    )
    assert kept.pop("probability") == pytest.approx(asked.pop("probability"), abs=2e-3)
    assert kept == asked


def test_export_owl_holds_the_inferred_class(run_hybrid, ship, tmp_path):
    run_hybrid("classify", ship, "--export-owl", "facts.owl")
    graph = rdflib.Graph().parse(data=(tmp_path / "facts.owl").read_bytes(), format="xml")
    assert any(str(kind).endswith("#Ship") for kind in graph.objects(None, rdflib.RDF.type))


def test_each_image_goes_to_the_domain_that_accepts_it(run_hybrid, ship, repository):
    drains = sorted((repository / "data" / "drain").glob("*.jpg"))
    records = json.loads(run_hybrid("classify", ship, *drains, "--format", "json").stdout)
    assert records[0]["domain"] == "sonar"
    assert {each["domain"] for each in records[1:]} == {"drain"}


def test_the_facts_given_choose_the_domain(run_hybrid):
    record = json.loads(run_hybrid("reason", "mud=three", "grate=one", "--format", "json").stdout)
    assert (record["domain"], record["label"], record["image"]) == ("drain", "Fully_Blocked", None)


def test_a_workspace_with_one_domain_uses_it_and_one_with_two_asks(run_hybrid, ship, tmp_path):
    variables, classes = (Variable("rust", "cue", LEVELS),), ("Sound", "Rusty")
    write_domain(tmp_path, Vocabulary("pipes", variables, classes))
    assert "The pipes domain has no detector yet" in run_hybrid("classify", ship, status=1).stderr
    write_domain(tmp_path, Vocabulary("tanks", variables, classes))
    assert "several domains (pipes, tanks)" in run_hybrid("classify", ship, status=2).stderr
