import json
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import hybrid
from hybrid.core.workspace import domains_in
from hybrid.simulation import SIMULATORS
from hybrid.training.recipe import read_recipe


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_class_folders_make_a_domain_that_is_ready_to_train(run_hybrid, draw_roof, tmp_path):
    classes = ["2nd grade", "Needs work", "test", "é"]
    for seed in range(12):
        draw_roof(tmp_path / "photos" / classes[seed % 4] / f"{seed}.jpg", [], seed=seed)
    run_hybrid("new", "roofs", "--from-folders", "photos")
    domain = hybrid.load(workspace="roofs")
    assert [domain.reason(kind=name).label for name in classes] == classes
    checked = run_hybrid("train", "--workspace", "roofs", "--check", "--format", "json")
    summary = json.loads(checked.stdout)
    assert summary["classes"] == summary["facts"]["kind"] == dict.fromkeys(classes, 3)


def test_names_are_read_from_the_labels_and_a_workspace_takes_more(run_hybrid, draw_roof, tmp_path):
    draw_roof(tmp_path / "photos" / "a.jpg", ["moss", "rust"], seed=0, label="Worn")
    draw_roof(tmp_path / "photos" / "b.jpg", [], seed=1, label="Sound")
    made = run_hybrid("new", "roofs", "--images", "photos", "--background=sound", "--format=json")
    made = json.loads(made.stdout)
    assert [each["name"] for each in made["variables"]] == ["moss", "rust"]
    assert (made["classes"], made["background"]) == (["Sound", "Worn"], "Sound")
    names = "--cues=crack", "--classes=Bad,Good", "--context=season=wet,dry"
    run_hybrid("new", "walls", "--workspace", "roofs", *names)
    assert "wet" in hybrid.load("walls", workspace="roofs").vocabulary["season"].values


def test_a_copy_decides_as_its_original_does(run_hybrid, sonar, repository):
    run_hybrid("new", "harbour", "--from", "sonar")
    image = repository / "data" / "sonar" / "ship-1.png"
    copied, original = hybrid.load(workspace="harbour").classify(image), sonar.classify(image)
    assert (copied.domain, copied.label, copied.facts) == (
        "harbour",
        original.label,
        original.facts,
    )


def test_a_copy_can_be_tuned_without_the_originals_images(run_hybrid, draw_roof, tmp_path):
    run_hybrid("new", "gullies", "--from", "drain")
    files = hybrid.load(workspace="gullies").files
    recipe = read_recipe(files.recipe)
    assert "night" in recipe.unusable and recipe.simulated[0].materials is None
    assert recipe.simulated[0].kinds.keys() <= set(SIMULATORS["drain"]().kinds)
    draw_roof(files.root / "images" / "no blockage" / "a.jpg", [], seed=0)
    assert "No_Blockage 1" in run_hybrid("train", "--workspace", "gullies", "--check").stdout


def test_nothing_is_overwritten(run_hybrid):
    run_hybrid("new", "roofs", "--cues", "moss", "--classes", "Mossy,Sound")
    before = contents("roofs")
    for arguments in (["--cues", "rust", "--classes", "A,B"], ["--from", "drain"]):
        assert "exists already" in run_hybrid("new", "roofs", *arguments, status=1).stderr
    assert contents("roofs") == before


DIES_AT_A_MOVE = """
import os, sys
from hybrid.commands import main
left = [int(sys.argv.pop(1))]
def count(event, arguments):
    if event == "os.rename" and ".part" not in str(arguments[1]):
        left[0] -= 1
        if left[0] < 0:
            os._exit(9)
sys.addaudithook(count)
main()
"""


@pytest.mark.parametrize("moves", [0, 2, 4])
def test_a_killed_addition_harms_no_domain_and_the_rerun_ends_it(run_hybrid, tmp_path, moves):
    run_hybrid("new", "roofs", "--cues", "moss", "--classes", "Mossy,Sound")
    adding = ["new", "walls", "--workspace", "roofs", "--cues", "crack", "--classes", "Bad,Good"]
    killed = subprocess.run([sys.executable, "-c", DIES_AT_A_MOVE, str(moves), *adding])
    assert killed.returncode == 9 and list(domains_in(tmp_path / "roofs")) == ["roofs"]
    run_hybrid(*adding, status=1 if moves else 0)  # once begun, the moves are finished first
    assert "crack" in run_hybrid("rules", "show", "--workspace", "roofs", "-d", "walls").stdout
    assert hybrid.load("walls", workspace="roofs").files.recipe.is_file()
    assert "walls" in (tmp_path / "roofs/rules/catalog-v001.xml").read_text()
    assert not list((tmp_path / "roofs").glob(".*"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["roofs"], "Give --cues and --classes"),
        (["roofs", "--classes", "A,B"], "what the detector should see"),
        (["roofs", "--cues", "moss,Moss", "--classes", "A,B"], "Two of the facts"),
        (["roofs", "--cues", "moss", "--classes", "Bad,Good", "--background", "God"], '"Good"?'),
        (["roofs", "--from", "sonr"], '"sonar"?'),
        (["roofs", "--from", "."], "--from-folders"),
        (["a.b", "--from", "sonar"], "cannot name a domain"),
    ],
)
def test_wrong_usage_leaves_nothing_behind(run_hybrid, tmp_path, arguments, cause):
    assert cause in run_hybrid("new", *arguments, status=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_an_export_of_boxes_alone_gets_a_class_and_a_rule_for_each_cue(run_hybrid, tmp_path):
    for folder in "images", "labels":
        (tmp_path / "export/train" / folder).mkdir(parents=True)
    Image.new("L", (64, 64)).save(tmp_path / "export/train/images/a.png")
    (tmp_path / "export/train/labels/a.txt").write_text("0 .2 .2 .3 .3\n1 .7 .7 .3 .3")
    (tmp_path / "export/roads.yaml").write_text("names: [pothole, long crack]")
    run_hybrid("new", "roads", "--images", "export")
    roads = hybrid.load(workspace="roads")
    assert roads.vocabulary.background == "None_Seen"
    assert roads.reason({"pothole": "two", "long crack": "zero"}).label == "Pothole"
