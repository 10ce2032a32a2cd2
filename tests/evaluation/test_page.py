from dataclasses import replace

import pytest

from hybrid.evaluation.evaluate import evaluate, write_page
from hybrid.evaluation.metrics import Confusion

CUT_OFF = """cells => cells.filter(cell =>
    cell.getBoundingClientRect().right > cell.closest('.card').getBoundingClientRect().right
).length"""


@pytest.fixture(scope="module")
def evaluation(sonar, survey):
    return evaluate(sonar, str(survey), rename={"ship": "object"})


@pytest.mark.parametrize(("media", "width"), [("screen", 1280), ("screen", 800), ("print", 688)])
@pytest.mark.parametrize("classes", [5, 30])
def test_no_column_of_a_table_is_cut_off(browser, evaluation, tmp_path, classes, media, width):
    names = [f"Partially_Blocked_{number}" for number in range(classes)]
    wide = replace(
        evaluation.models[0], confusion=Confusion(names, names, [[1234] * classes] * classes)
    )
    with browser.new_page(viewport={"width": width, "height": 800}) as page:
        page.emulate_media(media=media)
        page.goto(write_page(replace(evaluation, models=[wide]), tmp_path).as_uri())
        assert page.locator(".matrix td", has_text="1234").count() == classes**2
        assert page.eval_on_selector_all("td, th", CUT_OFF) == 0
