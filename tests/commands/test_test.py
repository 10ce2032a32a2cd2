import json
import shutil

import pytest

QUICK = "--domain", "drain", "--reasoner", "table"


@pytest.fixture
def fixtures(repository, tmp_path):
    """A workspace whose one case expects the wrong class."""
    for folder in "ontology", "rules":
        shutil.copytree(repository / folder, tmp_path / folder)
    path = tmp_path / "data" / "drain" / "fixtures.toml"
    path.parent.mkdir(parents=True)
    path.write_text('[[case]]\ngiven = { mud = "three" }\nclass = "No_Blockage"\n')
    return path


def test_a_failure_is_shown_and_gives_exit_status_1(run_hybrid, fixtures):
    assert "expected No_Blockage, got Fully_Blocked" in run_hybrid("test", *QUICK, status=1).stdout
    report = json.loads(run_hybrid("test", *QUICK, "--format", "json", status=1).stdout)
    assert (report["passed"], report["failed"]) == (0, 1)


def test_update_shows_the_change_and_makes_it_only_with_consent(run_hybrid, fixtures):
    before = fixtures.read_text()
    assert "got Fully_Blocked" in run_hybrid("test", *QUICK, "--update", status=1).stdout
    assert fixtures.read_text() == before
    assert "got Fully_Blocked" in run_hybrid("test", *QUICK, "--update", "--yes").stdout
    assert "1 of 1 cases pass" in run_hybrid("test", *QUICK).stdout
    assert list(fixtures.parent.iterdir()) == [fixtures]


def test_having_no_fixtures_is_not_a_pass(run_hybrid, fixtures):
    fixtures.unlink()
    assert "There are no fixtures" in run_hybrid("test", *QUICK, status=1).stderr
