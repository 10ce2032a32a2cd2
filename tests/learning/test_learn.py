"""From reviews to a better model and back, through the commands."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import hybrid
from hybrid.annotations.labelme import empty_document
from hybrid.learning import model_history
from hybrid.learning.reviewed import reviewed_lessons
from hybrid.runs import Run
from hybrid.runs.outlines import outline_folder
from hybrid.runs.reviews import add_review, undo
from hybrid.simulation.drain import DrainSimulator
from hybrid.survey.searching.marks import mark_contact


def petals(folder, count, seed):
    """Streets that are clear or buried in pink petals, in a folder for each class."""
    rng, simulator = np.random.default_rng(seed), DrainSimulator()
    while count:
        label, kind = [("No_Blockage", "clear"), ("Fully_Blocked", "leaves")][bool(count % 3)]
        scene = simulator.draw(rng, kind=kind)
        leaves = scene.maps["leaves"][..., None]
        if kind == "clear" or np.average(leaves[..., 0], weights=scene.maps["outline"]) > 0.55:
            pink = scene.pixels.mean(axis=2, keepdims=True) * 0.6 + [150, 100, 125]
            pixels = (scene.pixels * (1 - leaves) + pink * leaves).clip(0, 255).astype(np.uint8)
            (folder / label).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(folder / label / f"{(count := count - 1)}.png")
    return folder


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return petals(tmp_path_factory.mktemp("taught"), 18, 0)


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    return petals(tmp_path_factory.mktemp("unseen"), 9, 1)


def wrong(domain, folder):
    return sum(it.label != Path(it.image).parent.name for it in domain.classify_many(folder))


def review(run, label_of):
    with Run.open(run) as opened:
        for entry in list(opened.entries()):
            add_review(opened, entry.id, reviewer="a", action="relabel", label=label_of(entry))


def learn(run_hybrid, *options):
    return json.loads(run_hybrid("learn", "run", "--format", "json", *options).stdout)


def test_classes_alone_teach_a_copy_of_a_built_in_model_which_can_be_put_back(
    run_hybrid, photos, unseen
):
    shipped = hybrid.load("drain")
    original = shipped.model.read_bytes()
    run_hybrid("classify", photos, "-d", "drain", "-o", "run")
    assert "nobody has reviewed" in run_hybrid("learn", "run", status=1).output
    assert (
        "no earlier model" in run_hybrid("learn", "run", "-d", "drain", "--undo", status=1).output
    )
    review("run", lambda entry: Path(entry.record.image).parent.name)

    learnt = learn(run_hybrid, "--workspace", "ours")
    classes = learnt["scores"][0]
    assert learnt["replaced"] and learnt["lessons"]["classes"] == classes["count"] == 18
    assert classes["after"] < classes["before"]
    ours = hybrid.load(workspace="ours")
    assert Path(learnt["model"]) == ours.model and shipped.model.read_bytes() == original
    assert wrong(ours, unseen) < wrong(shipped, unseen)
    assert len(model_history.kept_lessons(ours, [])) == 18

    again = run_hybrid("classify", photos, "-d", "drain", "-o", "run", "--format", "json")
    assert {it["provenance"]["model"] for it in json.loads(again.stdout)} == {ours.detector.sha256}
    assert "nothing new" in run_hybrid("learn", "run").stdout
    assert learn(run_hybrid, "--undo")["replaced"] and ours.model.read_bytes() == original
    assert not model_history.can_undo(hybrid.load(workspace="ours"))


def test_reviews_that_teach_nothing_general_change_no_file(run_hybrid):
    """Like pictures get unlike classes, so whatever is learnt from some is wrong on the others."""
    Path("photos").mkdir()
    clear = Image.open(hybrid.load("drain").files.data / "clear.jpg")
    for number in range(4):
        clear.crop((number, 0, *clear.size)).save(f"photos/{number}.png")
    run_hybrid("classify", "photos", "-d", "drain", "-o", "run")
    labels = hybrid.load("drain").vocabulary.classes
    review("run", lambda entry: labels[entry.id - 1])
    learnt = learn(run_hybrid)
    assert not learnt["replaced"] and "stays as it was" in learnt["message"]
    assert learnt["scores"][0]["after"] >= learnt["scores"][0]["before"]
    assert not Path("run/workspace").exists()


def test_class_folders_train_a_copy_of_a_domain_through_its_rules(run_hybrid, photos, unseen):
    run_hybrid("new", "ours", "--from", "drain", "--images", photos)
    run_hybrid("train", "--workspace", "ours")
    assert wrong(hybrid.load(workspace="ours"), unseen) < wrong(hybrid.load("drain"), unseen)
    assert "through the rules" in Path("ours/detectors/ours/card.md").read_text("utf-8")


def test_only_what_people_said_and_stand_by_is_a_lesson(run_hybrid, photos):
    drain = hybrid.load("drain")
    run_hybrid("classify", photos / "No_Blockage", "-d", "drain", "-o", "run")
    with Run.open("run") as run:
        add_review(run, 1, reviewer="a", action="reject", shown="Fully_Blocked")
        add_review(run, 2, reviewer="a", action="correct", facts={"mud": "two", "rain": "heavy"})
        undo(run, add_review(run, 3, reviewer="a", action="relabel", label="No_Blockage").id)
        add_review(run, 4, reviewer="a", action="relabel", label="No_Blockage")
        add_review(run, 4, reviewer="b", action="relabel", label="Fully_Blocked")
        add_review(run, 3, reviewer="a", action="comment", comment="Odd.")
        said = reviewed_lessons(run, drain)
        few = hybrid.learn(run)
    corrected, rejected = said.lessons.values()
    assert set(drain.vocabulary.classes) - set(rejected.classes) == {"Fully_Blocked"}
    assert (corrected.facts, corrected.classes) == ({"mud": "two"}, ())
    assert corrected.given["rain"].value == "heavy"
    assert len(said.left_out) == 1 and "disagree" in said.left_out[0]
    assert not few.replaced and "4 new reviews" in few.message


@pytest.fixture
def outlined_moss(run_hybrid):
    """A run of a model that knows only rust, with moss outlined in five of its six pictures."""
    rng = np.random.default_rng(0)

    def draw(path, colours):
        pixels, shapes = rng.normal(120, 10, (96, 96, 3)), []
        for top, (cue, colour) in zip((8, 56), colours.items(), strict=False):
            left = int(rng.integers(64))
            pixels[top : top + 30, left : left + 30] = colour + rng.normal(0, 20, (30, 30, 3))
            corners = [(left, top), (left + 30, top + 30)]
            shapes.append({"label": cue, "points": corners, "shape_type": "rectangle"})
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path)
        return json.dumps(empty_document(path.name, (96, 96), {}) | {"shapes": shapes})

    rust, both = {"rust": (170, 80, 20)}, {"rust": (170, 80, 20), "moss": (40, 150, 40)}
    for number in range(6):
        path = Path(f"old/{number}.png")
        path.with_suffix(".json").write_text(draw(path, rust if number % 2 else {}))
    roofs = hybrid.train(hybrid.new("rusty", images="old"), size=96, out="rusty/model")
    hybrid.new("roofs", cues=["rust", "moss"], classes=["Rusty", "Mossy", "Sound"])
    shutil.copy(roofs.model, "roofs/detectors/roofs")
    drawings = [draw(Path(f"new/{number}.png"), both) for number in range(6)]
    run_hybrid("classify", "new", "--workspace", "roofs", "-o", "run")
    with Run.open("run") as run:
        folder = outline_folder(run, "roofs")
        folder.mkdir(parents=True)
        for id, drawing in enumerate(drawings[:5], 1):
            shutil.copy(f"new/{id - 1}.png", folder / f"{id}.png")
            (folder / f"{id}.json").write_text(drawing.replace(f"{id - 1}.png", f"{id}.png"))


def test_outlines_teach_a_linear_model_a_cue_that_it_never_had(outlined_moss):
    learnt = hybrid.learn("run")
    assert learnt.replaced and learnt.lessons["outlines"] == 5
    facts = hybrid.load(workspace="roofs").classify("new/5.png").facts
    assert facts["moss"].coverage == pytest.approx((30 / 96) ** 2, rel=0.35)


def test_learning_that_is_stopped_leaves_the_old_model_and_can_be_run_again(
    outlined_moss, stopped_at_each_write
):
    model = hybrid.load(workspace="roofs").model
    old = model.read_bytes()
    for _ in stopped_at_each_write(lambda: hybrid.learn("run")):
        assert model.read_bytes() == old
    new = model.read_bytes()
    assert len(model_history.kept_lessons(hybrid.load(workspace="roofs"), [])) == 5
    for _ in stopped_at_each_write(lambda: hybrid.learn("run", undo=True)):
        assert model.read_bytes() == new
    assert model.read_bytes() == old != new


def test_rejected_contacts_weaken_their_like_and_a_later_run_does_not_undo_that(run_hybrid, sonar):
    rng = np.random.default_rng(0)

    def reject_all(name, *options):
        """In five pictures of one object. A sixth is left to test on."""
        bed = np.asarray(Image.open(sonar.files.data / f"{name}.png").convert("L"))
        frames = [f"{name}-{number}.png" for number in range(6)]
        for frame in frames:
            Image.fromarray(rng.normal(bed, 2).clip(0, 255).astype(np.uint8)).save(frame)
        run_hybrid("scan", *frames[:5], "-o", "run", *options)
        with Run.open("run") as run:
            for entry in list(run.entries()):
                add_review(run, entry.id, reviewer="a", action="reject")
        return frames[0], frames[5], np.array(bed.shape[::-1]) // 5

    def listed(frame):
        domain = hybrid.load("sonar", workspace="ours")
        return len(hybrid.scan(domain, frame, f"{frame}-{domain.detector.sha256}").records)

    reviewed, first, corner = reject_all("mine-1")
    with Run.open("run") as run:
        box = (*corner, *(corner + 12))
        mark_contact(run, sonar, run.inputs.source_of(Path(reviewed)), box, "a")
    learnt = learn(run_hybrid, "--workspace", "ours")
    assert learnt["replaced"] and learnt["lessons"]["contacts"] == 1
    assert not listed(first)
    notes = hybrid.load(workspace="ours").detector.settings.training
    assert hashlib.sha256(Path(reviewed).read_bytes()).hexdigest()[:16] in notes["trained_on"]

    shutil.rmtree("run")
    _, second, _ = reject_all("mine-2", "--workspace", "ours")
    assert learn(run_hybrid)["replaced"] and not listed(first) and not listed(second)
    learn(run_hybrid, "--undo")
    assert listed(second) and not listed(first)
