import json
import os
import re
import shutil
import time
from html import unescape

import pytest

import hybrid
from hybrid.authoring.new import copy_of
from hybrid.review.fixture_making import make_fixture
from hybrid.review.rule_editor import RuleEdit, open_draft, save_edit
from hybrid.review.session import ReviewSession
from hybrid.runs import Run


def form(client, rule):
    page = client.get("/rules", params={"edit": rule}).text
    fields = dict(re.findall(r'<input [^>]*name="(\w+)" value="([^"]*)"', page))
    fields["swrl"] = re.search(r"autofocus>(.*?)</textarea>", page)[1]
    return {name: unescape(value) for name, value in fields.items()}


@pytest.fixture
def own_rules(folder):
    return copy_of("sonar", "sonar", folder / "workspace").files.rules


def test_saving_copies_a_built_in_domain_and_keeps_decisions(client, folder, run, ids, repository):
    built_in = (repository / "rules/sonar.owl").read_bytes()
    client.post(f"/case/{ids['seafloor-1']}/reviews", json={"action": "accept"})
    assert ">1 of 1<" in client.get("/rules").text
    edit = form(client, "open_seabed")
    edit |= {"swrl": edit["swrl"].replace("Seafloor(", "Unknown_Contact("), "comment": "<i>Hm</i>"}
    preview = client.post("/rules/preview", json=edit).json()["parts"]["preview"]
    assert "Right on 0 of 1 reviewed pictures; now it is 1" in preview
    assert run.entry(ids["seafloor-1"]).record.label == "Seafloor"

    client.post("/rules/save", json=edit).raise_for_status()
    assert (repository / "rules/sonar.owl").read_bytes() == built_in
    assert run.entry(ids["seafloor-1"]).record.label == "Unknown_Contact"
    page = client.get(f"/case/{ids['seafloor-1']}").text
    assert "Accepted as Seafloor" in page
    assert "&lt;i&gt;Hm" in page
    saved = hybrid.load("sonar", workspace=folder / "workspace")
    assert saved.classify("pictures/seafloor-1.png").label == "Unknown_Contact"


def test_a_file_changed_meanwhile_is_never_overwritten(own_rules, client):
    edit = form(client, "wreck") | {"comment": "Mine."}
    theirs = own_rules.read_bytes() + b"<!-- saved in another editor -->\n"
    own_rules.write_bytes(theirs)
    response = client.post("/rules/save", json=edit)
    assert (response.status_code, own_rules.read_bytes()) == (409, theirs)


def test_a_rule_that_cannot_run_is_not_saved(client, folder):
    edit = form(client, "wreck") | {"swrl": "Image(?i) ^ shape(?j, hull) -> Ship(?i)"}
    response = client.post("/rules/save", json=edit)
    assert response.status_code == 400
    assert "?j" in response.text
    assert not (folder / "workspace").exists()


def test_a_broken_rules_file_gets_a_page_that_names_it_until_it_is_mended(own_rules, client):
    good = own_rules.read_bytes()
    own_rules.write_bytes(good[:500])
    response = client.get("/", headers={"accept": "text/html"})
    assert response.status_code == 400
    assert "sonar.owl" in response.text
    own_rules.write_bytes(good)
    assert client.get("/").status_code == 200


def test_an_undo_never_loses_a_later_change_to_the_file(own_rules, client):
    client.post("/rules/save", json=form(client, "wreck") | {"comment": "Mine."})
    own_rules.write_bytes(theirs := own_rules.read_bytes() + b"<!-- saved in another editor -->\n")
    response = client.post("/rules/edits/1/undo?domain=sonar", json={})
    assert (response.status_code, own_rules.read_bytes()) == (409, theirs)


def test_a_run_keeps_to_the_workspace_that_its_review_changed(folder, run, tmp_path, sonar):
    mine = copy_of("sonar", "sonar", tmp_path / "mine").files
    session = ReviewSession(run, reviewer="analyst", workspace=mine.root)
    assert sonar.for_run(folder) is sonar
    make_fixture(session, next(each for each in run.entries() if each.record.label))
    assert sonar.for_run(folder).files == mine


def test_deleting_the_runs_copy_brings_back_the_built_in_domain(run, folder, run_hybrid, sonar):
    ReviewSession(run, reviewer="analyst").editable_domain("sonar")
    run_hybrid("classify", "--out", "run", status=1)  # since one of its files is no picture
    assert sonar.for_run(folder).files.root == folder / "workspace"
    copy = shutil.copytree(folder, "copy", ignore=shutil.ignore_patterns("workspace"))
    assert sonar.for_run(copy) is sonar
    assert "2 Ship" in run_hybrid("classify", "--out", copy, status=1).output


def test_monitor_obeys_a_rule_saved_in_its_run(tmp_path, repository, run_hybrid):
    def round_with(name):
        picture = shutil.copy(repository / "data/drain/clear.jpg", tmp_path / "gully" / name)
        picture.write_bytes(picture.read_bytes() + name.encode())
        os.utime(picture, (time.time() - 600 + len(name),) * 2)
        result = run_hybrid(
            *["monitor", "cameras.csv", "--out", "drains", "--agree", "1", "--format", "json"]
        )
        return json.loads(result.stdout)["work_list"][0]["state"]

    (tmp_path / "gully").mkdir()
    (tmp_path / "cameras.csv").write_text("id,folder\ngully,gully\n")
    assert round_with("first.jpg") == "No_Blockage"
    with Run.open("drains") as run:
        session = ReviewSession(run, reviewer="officer")
        (fired,) = [it for it in next(run.records()).trace if it.concludes == "No_Blockage"]
        swrl = fired.swrl.replace("No_Blockage", "Fully_Blocked")
        version = open_draft(session.domain("drain")).sha256
        save_edit(session, RuleEdit("drain", version, fired.rule, swrl, "All is blocked."))
    assert round_with("second.jpg") == "Fully_Blocked"
