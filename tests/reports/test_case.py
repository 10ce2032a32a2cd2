import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from hybrid import LimeOptions
from hybrid.classification.explaining import surrogates
from hybrid.images.picture import Picture
from hybrid.reports.case import write_case
from hybrid.reports.overlays import LimeLayers
from hybrid.reports.picks import candidate, write_picks
from hybrid.reports.wording import percent


@pytest.fixture(scope="module")
def explained(sonar, repository):
    cases = [sonar.examine(repository / f"data/sonar/{name}-1.png") for name in ("ship", "plane")]
    return [(case, surrogates(sonar, case, LimeOptions(regions=11, samples=48))) for case in cases]


@pytest.fixture
def report(sonar, explained, tmp_path):
    case, explanation = explained[0]

    def write(picture=case.picture, fit=0.9, **changes):
        verdict = replace(explanation.verdict, fit=fit, stability=0.9)
        record = replace(case.record, **changes)
        paths = write_case(
            record,
            picture,
            case.observation,
            replace(explanation, classes={**explanation.classes, "Ship": verdict}),
            tmp_path,
            rulebook=sonar.rulebook,
            name="case",
        )
        with Image.open(paths["figure"]) as figure:
            return Path(paths["report"]).read_text("utf-8"), figure.size

    return write


def test_the_page_stands_alone_and_tells_the_whole_chain(report, explained):
    page, _ = report()
    assert "The rules say Ship" in page
    assert "if shape is airframe" in page
    for step in explained[0][0].record.trace:
        assert step.rule.replace("_", " ") in page
    sources = re.findall(r'(?:src|href)="(.{5})', page)
    assert set(sources) == {"data:"}
    assert len(sources) >= 2 + 4 + 5 + 3  # the image and its verdict, maps, facts, classes


@pytest.mark.parametrize("fit", [0.2, 0.9])
def test_a_weak_explanation_comes_after_the_measurements(report, fit):
    page, _ = report(fit=fit)
    assert (page.index("What was measured") < page.index("that speak for and against")) == (
        fit < 0.5
    )
    assert f"account for {fit:.0%} of how the answer changes" in page


def test_a_large_region_of_slight_weight_is_outlined_and_not_shaded(explained):
    explanation = explained[0][1]
    regions = np.zeros((90, 90), int)
    regions[:30] = np.arange(90) // 30 + 1
    surrogate = replace(explanation.verdict, weights=np.array([0.8, 1, 0.8, 0]))
    layer = LimeLayers(replace(explanation, regions=regions), (90, 90)).draw(surrogate)
    alpha = np.asarray(layer)[..., 3]
    assert alpha[60, 45] == 0 < alpha[15, 45] and alpha[31:, 0].any()


def test_a_file_name_stays_text(report):
    page, _ = report(image="<script>épave\udcff.png")
    assert "&lt;script&gt;épave?" in page
    assert "<script" not in page


def test_no_rule_is_never_worded_as_a_verdict(report):
    page, _ = report(label=None, status="no_rule", probability=None, trace=(), message="A gap.")
    assert "a person must decide" in page
    assert "The rules say" not in page


@pytest.mark.parametrize("shape", [(9, 4000), (4000, 9, 3), (8, 8)])
def test_any_proportions_give_a_figure_of_ordinary_size(report, shape):
    _, size = report(Picture(np.zeros(shape, np.uint8)))
    assert 500 < min(size) <= max(size) < 2200


def test_the_pick_page_shows_each_kind_once(explained, tmp_path):
    ship, plane = (candidate(case.record, case.picture, each) for case, each in explained)
    picks = write_picks([ship, ship, ship, plane], tmp_path / "picks.html")
    assert [pick["label"] for pick in picks] == ["Ship", "Plane"]
    assert "rule wreck" in picks[0]["adds"]
    assert "The 2 of 4 explanations" in (tmp_path / "picks.html").read_text("utf-8")


def test_a_share_never_rounds_to_all_or_nothing():
    shares = 0, 0.0004, 0.031, 0.31, 0.9996, 1
    assert list(map(percent, shares)) == ["0%", "<0.1%", "3.1%", "31%", ">99%", "100%"]
