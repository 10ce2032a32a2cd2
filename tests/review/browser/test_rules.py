"""A rule saved in the browser stays saved."""

import json

import pytest
from playwright.sync_api import expect

from hybrid.runs.reviews import reviews_of

from .actions import click, open_case, press, settle, sign
from .conftest import serving

RULES = """\
# My own rules

wreck: Image(?i) ^ shape(?i, hull) -> Ship(?i)  # It has the shape of a hull.
aircraft: Image(?i) ^ shape(?i, airframe) -> Plane(?i)
"""


def open_rule(page, name):
    press(page, "Escape", "b")
    page.get_by_role("link", name=name, exact=True).click()
    settle(page)


def preview(page, old, new):
    page.fill("#swrl", page.input_value("#swrl").replace(old, new))
    press(page, "Control+Enter")


def labels(run_hybrid, *arguments):
    records = json.loads(run_hybrid("classify", *arguments, "--format", "json").stdout)
    return [each["label"] for each in records]


def test_an_edit_is_previewed_then_obeyed_by_every_command_until_undone(page, run, ids, run_hybrid):
    sign(page, "Ann")
    open_case(page, "plane-1")
    click(page, "label:has(#fact-object-zero)")
    page.select_option("#fact-shape", "none")
    press(page, "t")
    open_case(page, "ship-1")
    press(page, "r", "4")
    open_case(page, "ship-1")
    press(page, "t")
    tested = run_hybrid("test", "--domain", "sonar", "--reasoner", "table", status=1)
    assert "sonar in run/workspace" in tested.stdout
    assert "FAILED ship-1-2" in tested.stdout

    open_rule(page, "open seabed")
    expect(page.locator("#swrl")).to_be_focused()
    preview(page, "Seafloor(", "Fish(")
    expect(page.locator("#preview")).to_contain_text("2 pictures would change")
    expect(page.locator("#preview .broken", has_text="plane-1-2")).to_contain_text("got Fish")
    expect(page.locator("#preview")).to_contain_text("Failing today, and still would: 1")
    assert run.entry(ids["seafloor-1"]).record.label == "Seafloor"
    press(page, "s")
    expect(page.locator("#edits")).to_contain_text("Ann changed the rule open_seabed")
    rerun = "pictures/seafloor-1.png", "pictures/plane-1.png", "--out", "run"
    assert labels(run_hybrid, *rerun) == ["Fish", "Fish"]

    press(page, "u")
    expect(page.locator("#edits")).to_contain_text("undone by Ann")
    assert labels(run_hybrid, *rerun) == ["Seafloor", "Seafloor"]
    press(page, "u")
    expect(page.locator("#toast")).to_contain_text("No rule edit")
    assert not any(each.undone for each in reviews_of(run, ids["ship-1"]))


def test_a_mistyped_rule_is_explained_whether_on_or_off(page, folder):
    open_rule(page, "wreck")
    preview(page, "hull", "hul")
    expect(page.locator("#preview .error")).to_contain_text('Did you mean "hull"')
    expect(page.locator("#save")).to_have_count(0)
    page.select_option("[name=state]", "off")
    press(page, "Control+Enter")
    expect(page.locator("#preview")).to_contain_text('Did you mean "hull"')
    assert not (folder / "workspace").exists()


@pytest.fixture
def text_rules(folder, run, tmp_path):
    """The run's rules are a text file of the user's."""
    (path := tmp_path / "mine.swrl").write_text(RULES)
    run.note({"rules": path})
    return path


def test_typos_made_in_the_file_are_mended_one_by_one(text_rules, folder, tabs):
    typed = RULES.replace("hull)", "hul)").replace("Plane(?i)", "Plain(?i")
    text_rules.write_text(typed)
    with serving(folder) as link:
        page = tabs(link)
        click(page, "text=Mend the rules")
        assert page.evaluate("getSelection().toString()").startswith("aircraft:")
        press(page, "Control+Enter")
        expect(page.locator("#toast.error")).to_contain_text("line 4")
        page.fill("#source", typed.replace("Plain(?i", "Plain(?i)"))
        press(page, "Control+Enter")
        expect(page.locator(".badge.error")).to_have_count(2)
        for name, old, new in ("wreck", "hul)", "hull)"), ("aircraft", "Plain", "Plane"):
            open_rule(page, name)
            preview(page, old, new)
            press(page, "s")
        assert text_rules.read_text() == RULES
        press(page, "q")
        expect(page.locator("#filter-label")).to_contain_text("Ship (2)")
    assert not (folder / "workspace").exists()


def define(page, kind, **fields):
    press(page, "Escape", "b", "v")
    click(page, f".kinds >> text={kind}")
    for name, value in fields.items():
        field = page.locator(f"#editor [name={name}]")
        is_list = field.evaluate("field => field.matches('select')")
        field.select_option(value) if is_list else field.fill(value)
    press(page, "Control+Enter")


def test_the_vocabulary_grows_and_an_unknown_class_is_offered(text_rules, page, run_hybrid):
    define(page, "Context", name="search for", values="mines, lost gear")
    press(page, "s")
    define(page, "Measurement", name="water_depth", unit="m")
    press(page, "s")
    define(page, "Cut", name="object", level="two", values="99")
    expect(page.locator("#preview .error")).to_contain_text("to keep the levels in order")

    press(page, "Escape", "n")
    page.fill("#swrl", "gear: search_for(?i, lost_gear) ^ shape(?i, hull) -> Pipeline(?i)")
    press(page, "Control+Enter")
    click(page, "text=Add it, overriding the others")
    expect(page.locator("#preview .error")).to_have_count(0)
    press(page, "s")
    expect(page.locator("#edits")).to_contain_text("with the new class Pipeline")

    open_case(page, "ship-1")
    page.select_option("#fact-search_for", "lost_gear")
    expect(page.locator("#label")).to_have_text("Pipeline")
    expect(page.locator("#unread-facts #fact-water_depth")).to_have_count(1)
    options = "--out", "run", "--rules", text_rules, "--set", "search_for=lost_gear"
    assert labels(run_hybrid, "pictures/ship-2.png", *options) == ["Pipeline"]

    press(page, "b", "u")
    assert text_rules.read_text() == RULES
    open_case(page, "ship-1")
    expect(page.locator("#label")).to_have_text("Ship")
    expect(page.locator("#relabel")).not_to_contain_text("Pipeline")
