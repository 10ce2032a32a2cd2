"""The report as its reader gets it: on paper, and with none of the analyst's paths."""

import re
import shutil
import subprocess

import pytest

from hybrid.core.errors import UsageError
from hybrid.reports.wording import minutes
from hybrid.runs import Run
from hybrid.runs.reviews import add_review
from hybrid.survey.contact_scan import refresh_survey
from hybrid.survey.outputs.report import set_report_details, short_names
from hybrid.survey.scan import scan

LONG = "a_name_with_no_spaces_" * 8
PAPER_MM = {"A4": 210, "Letter": 215.9}


@pytest.fixture(scope="module")
def survey(sonar, line, tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    (folder / f"{LONG}.xtf").write_bytes(line[0].read_bytes()[:-5000])  # which gives a warning
    (folder / "broken.xtf").write_text("not sonar")
    out = tmp_path_factory.mktemp("report")
    scan(sonar, folder, out, project="Quay <b>east</b>", client="Harbour Office")
    with Run.open(out) as run:
        ship = next(each for each in run.entries() if each.record.label == "Ship")
        add_review(run, ship.id, reviewer="Zoë", action="accept", comment=LONG)
        refresh_survey(run, sonar)
    return folder, out


def test_it_says_who_what_and_why_and_holds_no_path(survey):
    folder, out = survey
    page = (out / "contacts.html").read_text("utf-8")
    said = "Quay &lt;b&gt;east", "Harbour Office", "<dt>Analyst</dt><dd>Zoë", "Accepted by Zoë"
    assert all(each in page for each in said)
    assert "2026-05-04" in page and "Not searched. broken.xtf" in page
    assert re.search(r'<b style="width: [\d.]+%">\d+ m</b>', page)
    assert re.search(r"Gaps within the sonar's reach come to 0\.0\d ha", page)
    for name in "contacts.html", "contacts.kml", "contacts.gpx", "survey.gpkg":
        assert folder.name.encode() not in (out / name).read_bytes()


@pytest.mark.parametrize("paper", PAPER_MM)
def test_it_prints_whole(survey, browser, paper, tmp_path):
    page = browser.new_page(
        viewport={"width": round((PAPER_MM[paper] - 28) / 25.4 * 96), "height": 900}
    )
    page.emulate_media(media="print")
    page.goto((survey[1] / "contacts.html").as_uri())
    edges = "all => all.map(it => it.getBoundingClientRect().right - innerWidth)"
    assert max(page.locator("main *").evaluate_all(edges)) <= 1
    page.pdf(path=tmp_path / "report.pdf", format=paper)
    page.close()
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext, from poppler-utils")
    command = ["pdftotext", tmp_path / "report.pdf", "-"]
    first, *others = subprocess.run(command, capture_output=True, check=True).stdout.split(b"\f")
    assert b"Harbour Office" in first and b"cut off" in b" ".join(b"".join(others).split())


def test_files_of_one_name_are_told_apart_without_their_paths():
    paths = "/home/ann/day-1/a.xtf", r"D:\survey\day-2\a.xtf", "x/raw/b.xtf", "y/raw/b.xtf", "c.xtf"
    assert list(short_names(paths).values()) == [
        *("a.xtf (in day-1)", "a.xtf (in day-2)", "b.xtf (file 3)", "b.xtf (file 4)", "c.xtf")
    ]


def test_minutes_never_round_up_to_sixty():
    assert minutes(-4.9999999, "EW") == "5°00.000\u2032W"
    assert minutes(50.3002, "NS") == "50°18.012\u2032N"


def test_a_detail_has_a_limit(survey):
    with Run.open(survey[1]) as run, pytest.raises(UsageError, match="at most 200"):
        set_report_details(run, client="x" * 201)
