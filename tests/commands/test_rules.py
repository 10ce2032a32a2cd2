import csv
import json
import shutil
from pathlib import Path

import pytest

from hybrid.core.workspace import BUILT_IN, find_domain
from hybrid.ontology.writer import copy_domain

TURTLE = """@prefix : <https://hybrid.example/ontology#> .
"""


@pytest.fixture
def rules(run_hybrid):
    def run(*arguments, status=0):
        return json.loads(run_hybrid("rules", *arguments, "--format", "json", status=status).stdout)

    return run


def test_shown_rules_can_be_used_as_a_rules_file(run_hybrid, rules):
    Path("mine.swrl").write_text(
        run_hybrid("rules", "show", "-d", "sonar", "--format", "swrl").stdout
    )
    assert rules("show", "--rules", "mine.swrl") == rules("show", "-d", "sonar")


def test_a_missing_import_is_named_and_stops_a_check_but_not_the_listing(run_hybrid, rules):
    text = (
        find_domain("drain")
        .rules.read_text()
        .replace("hybrid.example/ontology/drain", "a.example/gone")
    )
    Path("a.owl").write_text(text)
    shown = run_hybrid("rules", "show", "--rules", "a.owl")
    assert "silted" in shown.stdout and "https://a.example/gone" in shown.stderr
    assert [each["kind"] for each in rules("check", "--rules", "a.owl", status=1)["errors"]] == [
        "missing_import"
    ]


@pytest.mark.parametrize("domain", ["sonar", "drain"])
def test_the_built_in_rules_pass(rules, domain):
    report = rules("check", "-d", domain, "--fail-on", "warning")
    assert (report["errors"], report["warnings"]) == ([], [])


def test_check_sums_up_conflicts_gaps_and_idle_rules(rules):
    Path("a.swrl").write_text("""
    silted: mud_at_least(?i, two) -> Fully_Blocked(?i)
    sealed: mud_level(?i, three) ^ water_level(?i, one) -> Fully_Blocked(?i)
    open: grate_at_least(?i, one) ^ mud_at_most(?i, two) -> No_Blockage(?i)
    both: has_coverage(?i, ?c) ^ has_object(?c, mud) ^ has_object(?c, leaves) -> No_Blockage(?i)
    """)
    report = rules("check", "--rules", "a.swrl", status=1)
    assert [each["message"] for each in report["errors"]] == [
        'rule "open" gives No_Blockage and rule "silted" gives Fully_Blocked when mud is two and '
        "grate is at least one (1,536 of 8,192 combinations)."
    ]
    gap, *unreached, never, redundant = report["warnings"]
    assert [each["kind"] for each in unreached] == ["unreached"] * 2
    assert "when mud is at most one and grate is zero (1,024 of" in gap["message"]
    assert (never["kind"], never["rules"]) == ("never_fires", ["both"])
    assert "a variable of its own" in never["message"]
    assert (redundant["kind"], redundant["rules"]) == ("redundant", ["sealed"])


def test_an_inconsistent_ontology_comes_with_pellets_justification(rules):
    Path("a.ttl").write_text(f"{TURTLE}:kerb_3 a :No_Blockage, :Fully_Blocked .")
    (error,) = rules("check", "-d", "drain", "--rules", "a.ttl", status=1)["errors"]
    assert error["kind"] == "inconsistency"
    assert "kerb_3 type No_Blockage" in error["message"] and "isjoint" in error["message"]


def test_an_edit_is_saved_with_its_effect_and_shows_in_a_diff_of_images(
    rules, run_hybrid, repository
):
    files = copy_domain(find_domain("sonar"), Path("mine"), "sonar")
    for path in (files.rules, "old.owl"):
        shutil.copy(repository / "tests/stored/sonar-0.1/rules/sonar.owl", path)
    shutil.copytree(
        BUILT_IN / "data" / "sonar",
        "images",
        ignore=lambda _, names: [n for n in names if n not in ("ship-1.png", "seafloor-1.png")],
    )
    run_hybrid("classify", "images", "-d", "sonar", "--out", "run")
    rule = "wreck: Contact(?i) ^ shape(?i, hull) ^ Vessel_Sized(?i) -> Unknown_Contact(?i)"
    effect = rules("add", rule, "--replace", "--workspace", "mine")
    (change,) = effect["diff"]["changes"]
    assert (change["old"], change["new"], effect["errors"]) == ("Ship", "Unknown_Contact", [])
    assert (
        change["condition"]
        == "object is at least one and shape is hull and length is 2 or more or unknown"
    )
    for images in ("images", "run"):
        found = rules("diff", "old.owl", files.rules, images, "-d", "sonar")
        assert (found["edited"], found["images_compared"]) == (["wreck"], 2)
        assert [(Path(each["image"]).name, each["new"]) for each in found["images"]] == [
            ("ship-1.png", "Unknown_Contact")
        ]


def test_a_diff_splits_a_measurement_at_the_thresholds_of_both_sides(rules):
    for name, test in (("old", "greaterThan(?m, 10)"), ("new", "greaterThanOrEqual(?m, 12.5)")):
        Path(f"{name}.swrl").write_text(f"long: length(?i, ?m) ^ swrlb:{test} -> Ship(?i)")
    (change,) = rules("diff", "old.swrl", "new.swrl")["changes"]
    assert (change["old"], change["new"], change["condition"]) == (
        "Ship",
        "no_rule",
        "length is over 10 to under 12.5",
    )


@pytest.mark.parametrize(
    "rule",
    [
        "Image(?i) -> Fuly_Blocked(?i)",
        "Image(?i) ^ mud_level(?j, one) -> No_Blockage(?i)",
        "Image(?i) ->",
    ],
)
def test_a_rule_that_could_not_run_is_refused_and_the_file_is_untouched(run_hybrid, rule):
    files = copy_domain(find_domain("drain"), Path("mine"), "gullies")
    before = files.rules.read_bytes()
    assert run_hybrid("rules", "add", rule, "--workspace", "mine", status=1).stderr.startswith(
        "Error:"
    )
    assert files.rules.read_bytes() == before


def test_a_built_in_domain_must_be_copied_before_it_is_edited(run_hybrid):
    refusal = run_hybrid("rules", "remove", "no such rule", "-d", "drain", status=2)
    assert "hybrid new NAME --from drain" in refusal.stderr


def test_the_table_has_each_combination_once_and_overwrites_only_a_table(run_hybrid):
    shown = run_hybrid("rules", "show", "-d", "drain", "--format", "swrl").stdout
    Path("levels.swrl").write_text(shown[: shown.index("half_hidden")])  # these read no number
    for _ in range(2):
        run_hybrid("rules", "table", "-d", "drain", "--rules", "levels.swrl", "--out", "tables")
    rows = list(csv.reader(Path("tables/drain-table.csv").read_text().splitlines()))
    assert len({tuple(row[:7]) for row in rows[1:]}) == len(rows) - 1 == 4**6 * 2
    facts = ["one", "three", "zero", "zero", "one", "unknown", "unknown"]
    assert [*facts, "Fully_Blocked", "decided", "silted"] in rows
    assert "Silt over half of the drain seals it." in Path("tables/drain-table.html").read_text(
        "utf-8"
    )
    Path("mine.csv").write_text("my own")
    run_hybrid("rules", "table", "--out", "mine.csv", status=1)


def test_score_and_suggest_read_class_folders_through_the_detector(rules):
    for folder, names in (("ship", ["ship-1", "ship-2"]), ("Plane", ["seafloor-1", "seafloor-2"])):
        Path("set", folder).mkdir(parents=True)
        for name in names:
            shutil.copy(BUILT_IN / "data" / "sonar" / f"{name}.png", Path("set", folder))
    score = rules("score", "set", "-d", "sonar")
    counts = {each["name"]: (each["fired"], each["right"]) for each in score["rules"]}
    assert (counts["wreck"], counts["open_seabed"], score["right"]) == ((2, 2), (2, 0), 2)
    suggested = rules("suggest", "set", "-d", "sonar", "--support", "2")
    assert [(each["label"], each["fixes"]) for each in suggested] == [("Plane", 2), ("Ship", 0)]


def test_a_file_of_rules_is_added_with_its_sentences(run_hybrid, tmp_path):
    run_hybrid("new", "roofs", "--cues", "moss", "--classes", "Mossy,Sound")
    rule = "Image(?i) ^ moss_level(?i, three) -> Mossy(?i)"
    (tmp_path / "ideas.swrl").write_text(f"# Thick moss.\nthick: {rule}\n# off: idle: {rule}\n")
    run_hybrid("rules", "add", "ideas.swrl", "--workspace", "roofs")
    shown = run_hybrid("rules", "show", "--workspace", "roofs").stdout
    assert "thick  Thick moss." in shown and "idle" not in shown


def test_an_expert_brings_in_a_class_that_overrides_old_ones(run_hybrid, rules):
    copy_domain(find_domain("drain"), Path("mine"), "gullies")
    mine = ("--workspace", "mine")
    rule = "roots: leaves_count(?i, ?n) ^ swrlb:greaterThan(?n, 9) -> Root_Growth(?i)"
    refusal = run_hybrid("rules", "add", rule, *mine, status=1).stderr
    assert "hybrid rules define class Root_Growth" in refusal and "Did you mean" not in refusal
    (unreached,) = rules("define", "class", "Root_Growth", *mine)["warnings"]
    assert unreached["message"] == "nothing reaches the class Root_Growth: no rule concludes it."
    others = "Fully_Blocked, Partially_Blocked, No_Blockage, Drain_Not_Visible"
    Path("more.swrl").write_text(
        f"{rule}\nsilted: mud_level(?i, three) -> Fully_Blocked(?i) ^ priority(?i, 1)\n"
        f"# overrides: Root_Growth > {others}\n"
    )
    effect = rules("add", "more.swrl", "--replace", *mine)
    assert (effect["errors"], effect["warnings"]) == ([], [])
    assert (effect["diff"]["added"], effect["diff"]["edited"]) == (["roots"], ["silted"])
    assert {each["new"] for each in effect["diff"]["changes"]} == {"Root_Growth"}
    said = run_hybrid("reason", "mud=three", "leaves_count=12", *mine).stdout
    assert said.startswith("Root_Growth") and "Root_Growth overrides Fully_Blocked" in said
    Path("a.owl").write_text(run_hybrid("rules", "show", *mine, "--format", "owl").stdout)
    shown = [run_hybrid("rules", "show", *each).stdout for each in (mine, ("--rules", "a.owl"))]
    assert shown[0] == shown[1]
