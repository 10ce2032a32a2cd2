from contextlib import nullcontext

import numpy as np
import pytest

pytest.importorskip("keras", reason='needs the "train" extra')

import hybrid
from hybrid.simulation import SIMULATORS
from hybrid.training import checkpoint
from hybrid.training.plan import make_plan
from hybrid.training.recipe import read_recipe
from hybrid.training.train import train

SCENES = '\n[[simulated]]\nsimulator = "sonar"\ncount = 32\n'


def plan_of(text, sonar, folder):
    (folder / "recipe.toml").write_text(text + SCENES)
    return make_plan(read_recipe(folder / "recipe.toml"), sonar.rulebook, folder)


def test_an_interrupted_run_harms_nothing_and_resumes_to_the_same_weights(
    sonar, tmp_path, monkeypatch
):
    monkeypatch.setattr(checkpoint, "EVERY_S", 0)
    plan = plan_of('architecture = "per-cue"\nsize = 32\nsteps = 8\ngrey = true', sonar, tmp_path)
    out = tmp_path / "out"
    train(plan, out)
    model, weights = (out / "model.onnx").read_bytes(), dict(np.load(out / "weights.npz"))
    (out / "card.md").write_text((out / "card.md").read_text() + "Our own words.\n")

    def interrupt(done, total):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(plan, out, progress=lambda _: nullcontext(interrupt))
    assert (out / "model.onnx").read_bytes() == model

    totals = []
    train(plan, out, progress=lambda _: nullcontext(lambda done, total: totals.append(total)))
    assert totals == [4] * 4
    for before, after in zip(weights.values(), np.load(out / "weights.npz").values(), strict=True):
        np.testing.assert_allclose(after, before, atol=1e-3)
    assert (out / "card.md").read_text().endswith("Our own words.\n")


def test_tuning_starts_where_the_built_in_model_is(sonar, tmp_path):
    built_in = read_recipe(sonar.files.recipe)
    text = f"""start = "sonar"
        backbone = "{built_in.backbone}"
        size = {built_in.size}
        grey = true
        focus = "object"
        steps = 1
        learning_rate = 1e-9"""
    trained = train(plan_of(text, sonar, tmp_path), tmp_path / "out")
    wreck = SIMULATORS["sonar"]().draw(np.random.default_rng(1), kind="hull").pixels
    before = sonar.classify(wreck).facts
    after = hybrid.load("sonar", model=trained.model).classify(wreck).facts
    assert after["shape"].value == before["shape"].value
    assert after["object"].coverage == pytest.approx(before["object"].coverage, rel=0.1)


def test_a_built_in_model_is_not_replaced_by_accident(run_hybrid):
    assert "is built in" in run_hybrid("train", status=2).stderr
