"""The Learn button, from a reviewed run to a better model and back."""

from pathlib import Path

from playwright.sync_api import expect

import hybrid
from tests.learning.conftest import brief_learning  # noqa: F401 - every test here uses it
from tests.learning.test_learn import petals, review

from .actions import click, press
from .conftest import serving


def test_one_button_learns_and_another_puts_the_last_model_back(tmp_path, tabs):
    shipped, run = hybrid.load("drain"), tmp_path / "run"
    list(shipped.classify_many(petals(tmp_path / "photos", 12, 0), out=run))
    with serving(run) as link:
        page = tabs(link)
        press(page, "i")
        click(page, "#learn")
        expect(page.locator("#job")).to_contain_text("nothing new to learn")
        assert not page.locator("#put-back").count()

        review(run, lambda entry: Path(entry.record.image).parent.name)
        click(page, "#learn")
        press(page, "q", "i")  # it goes on meanwhile
        expect(page.locator("#learnt")).to_contain_text("12 classes", timeout=600_000)
        row = page.locator("#learnt tr", has_text="Classes wrong").locator(".number")
        before, after, count = map(float, row.all_inner_texts())
        assert after < before <= count == 12
        model = run / "workspace/detectors/drain/model.onnx"
        assert model.read_bytes() != shipped.model.read_bytes()
        press(page, "q")
        click(page, "#tiles a >> nth=0")
        assert "Another model made this record" in page.inner_text("main")

        press(page, "i")
        click(page, "#put-back")
        expect(page.locator("#learnt")).to_contain_text("Put back")
        assert model.read_bytes() == shipped.model.read_bytes()
