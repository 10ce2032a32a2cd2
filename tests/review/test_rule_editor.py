import re
from html import unescape

import pytest

import hybrid
from hybrid.authoring.new import copy_of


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
    client.post(f"/case/{ids['ship-1']}/reviews", json={"action": "accept"})
    assert ">1 of 1<" in client.get("/rules").text
    edit = form(client, "wreck")
    edit |= {"swrl": edit["swrl"].replace("Ship(", "Unknown_Contact("), "comment": "<i>Hm</i>"}
    preview = client.post("/rules/preview", json=edit).json()["parts"]["preview"]
    assert "Right on 0 of 1 reviewed pictures; now it is 1" in preview
    assert run.entry(ids["ship-1"]).record.label == "Ship"

    client.post("/rules/save", json=edit).raise_for_status()
    assert (repository / "rules/sonar.owl").read_bytes() == built_in
    assert run.entry(ids["ship-1"]).record.label == "Unknown_Contact"
    page = client.get(f"/case/{ids['ship-1']}").text
    assert "Accepted as Ship" in page
    assert "&lt;i&gt;Hm" in page
    saved = hybrid.load("sonar", workspace=folder / "workspace")
    assert saved.classify("pictures/ship-2.png").label == "Unknown_Contact"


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
