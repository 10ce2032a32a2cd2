"""The Learn button, from a run's corrected maps to a better model and back."""

from playwright.sync_api import expect

import hybrid
from hybrid.annotations import Shape
from hybrid.annotations.labelme import write_labelme
from tests.review.roofs import SIZE, roof

from .actions import click, paint, press, wait_for_map
from .conftest import serving


def model_of_green_moss(folder):
    for seed in range(6):
        x = 0.3 + 0.08 * seed
        path = roof(folder / "old" / f"{seed}.png", seed, moss=(x, 0.5) if seed % 2 else None)
        boxes = [Shape("moss", "box", ((x - 0.12, 0.34), (x + 0.12, 0.66)))] * (seed % 2)
        write_labelme(path.with_suffix(".json"), boxes, image=path.name, size=SIZE)
    domain = hybrid.new(folder / "roofs", images=folder / "old")
    hybrid.train(domain, size=96)
    return hybrid.load(workspace=folder / "roofs")


def test_one_button_learns_what_was_drawn_and_another_puts_the_model_back(tmp_path, tabs):
    domain, run = model_of_green_moss(tmp_path), tmp_path / "run"
    original = domain.model.read_bytes()
    places = {f"{seed}.png": (0.25 + 0.1 * seed, 0.7 - 0.08 * seed) for seed in range(6)}
    *shown, unseen = (
        roof(tmp_path / "new" / name, 10 + seed, rust=place)
        for seed, (name, place) in enumerate(places.items())
    )
    list(domain.classify_many(shown, out=run))

    def label():
        return hybrid.load(workspace=tmp_path / "roofs").classify(unseen).label

    assert label() == "None_Seen"
    with serving(run) as link:
        page = tabs(link)
        press(page, "i")
        click(page, "#learn")
        expect(page.locator("#job")).to_contain_text("nothing new to learn")
        assert not page.locator("#put-back").count()

        # The reviewer says that the orange patches are moss too.
        press(page, "q")
        click(page, "#tiles a >> nth=0")
        press(page, "d", "s")
        for _ in shown:
            paint(page, places[page.inner_text("h1")])
            press(page, "f")
            wait_for_map(page)
            press(page, "n")
        click(page, "text=Learn from the review")
        click(page, "#learn")
        press(page, "q", "i")  # it goes on meanwhile
        expect(page.locator("#learnt")).to_contain_text("5 outlined pictures", timeout=600_000)
        row = page.locator("#learnt tr", has_text="Outlines wrong").locator(".number")
        before, after, count = map(float, row.all_inner_texts())
        assert after < before <= count == 5
        assert label() == "Moss", page.inner_text("#learnt")
        press(page, "q")
        click(page, "#tiles a >> nth=0")
        assert "Another model made this record" in page.inner_text("main")

        press(page, "i")
        click(page, "#put-back")
        expect(page.locator("#learnt")).to_contain_text("Put back")
    assert domain.model.read_bytes() == original
