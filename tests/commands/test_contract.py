"""What every command has in common."""

import json
import re
import shlex
import shutil

import click
import pytest

from hybrid.commands import cli
from hybrid.runs import Run
from hybrid.runs.reviews import add_review

RULE = "sunk: Image(?i) ^ moss_level(?i, three) -> Mossy(?i)"
# A quick job for each command, in a folder that the fixture `desk` fills.
JOBS = {
    "classify": "wrecks",
    "reason": "shadow=one",
    "scan": "wrecks --out survey",
    "monitor": "cameras.csv --out drains",
    "review": "run --export reviewed",
    "learn": "run",
    "rules show": "",
    "rules check": "--workspace roofs",
    "rules add": f"'{RULE}' --workspace roofs",
    "rules remove": "some_moss --workspace roofs",
    "rules disable": "some_moss --workspace roofs",
    "rules enable": "some_moss --workspace roofs",
    "rules override": "Mossy Sound --workspace roofs",
    "rules define": "class Rusty --workspace roofs",
    "rules diff": "roofs roofs/rules/roofs.owl",
    "rules table": "--domain seabed",
    "rules score": "wrecks",
    "rules suggest": "wrecks --support 1",
    "test": "--domain seabed --reasoner table",
    "new": "walls --cues crack --classes Bad,Good",
    "annotate": "wrecks --no-open",
    "simulate": "--count 1 --size 64 --out scenes",
    "fuse": "opinions.csv",
    "train": "--workspace roofs --check --data roofs.csv",
    "evaluate": "wrecks",
    "audit": "wrecks --only stability",
}
# A key of its JSON document, or of the document's first item, that the job must fill.
SHOWS = {
    **dict.fromkeys(["classify", "reason"], "facts"),
    **dict.fromkeys(["rules add", "rules remove", "rules disable", "rules enable"], "file"),
    **dict.fromkeys(["rules override", "rules define"], "file"),
    **dict.fromkeys(["rules show", "rules suggest"], "swrl"),
    **dict.fromkeys(["rules check", "rules diff"], "combinations"),
    **dict.fromkeys(["rules score", "simulate", "train"], "images"),
    **dict.fromkeys(["evaluate", "audit"], "models"),
    "scan": "box",
    "monitor": "work_list",
    "review": "files",
    "learn": "lessons",
    "rules table": "status",
    "test": "passed",
    "new": "classes",
    "annotate": "command",
    "fuse": "tile-1",
}


def _commands(group=cli, path=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from _commands(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


COMMANDS = dict(_commands())
every_command = pytest.mark.parametrize("name", COMMANDS)


def flags(name):
    return {flag: param for param in COMMANDS[name].params for flag in param.opts}


@pytest.fixture
def desk(run_hybrid, tmp_path, repository, name):
    (tmp_path / "wrecks/Ship").mkdir(parents=True)
    shutil.copy(repository / "data/sonar/ship-1.png", tmp_path / "wrecks/Ship")
    if name == "rules suggest":  # which needs two classes to tell apart
        (tmp_path / "wrecks/Seafloor").mkdir()
        shutil.copy(repository / "data/sonar/seafloor-1.png", tmp_path / "wrecks/Seafloor")
    shutil.copy(repository / "data/seabed/opinions.csv", tmp_path)
    (tmp_path / "cameras.csv").write_text("id,folder\nA,wrecks")
    (tmp_path / "roofs.csv").write_text("image,moss\nwrecks/Ship/ship-1.png,two")
    job = JOBS[name]
    if "roofs" in job:
        run_hybrid("new", "roofs", "--cues", "moss", "--classes", "Mossy,Sound")
    if job.split()[:1] == ["run"]:
        run_hybrid("classify", "wrecks", "--out", "run")
    if name == "learn":
        with Run.open(tmp_path / "run") as run:
            add_review(run, 1, reviewer="analyst", action="accept")
    return shlex.split(job)


@every_command
def test_json_is_one_document_and_all_that_is_printed(run_hybrid, desk, name):
    document = json.loads(run_hybrid(*name.split(), *desk, "--format=json").stdout)
    first = document[0] if isinstance(document, list) else document
    assert first[SHOWS[name]]


@every_command
def test_help_says_what_each_option_does_and_has_examples_that_parse(run_hybrid, name):
    text = run_hybrid(*name.split(), "--help").stdout
    examples = re.findall(rf"^    hybrid {name} ?(.*)", text.partition("Example")[2], re.MULTILINE)
    assert examples and max(map(len, text.splitlines())) <= 100
    for example in examples:
        assert {word for word in shlex.split(example) if word[:2] == "--"} <= flags(name).keys()
    for option in flags(name).values():
        assert isinstance(option, click.Argument) or option.help.endswith((".", "?"))


@every_command
def test_shared_options_are_spelt_alike(name):
    own = flags(name)
    assert own["--format"].type.choices[:2] == ("text", "json")
    assert (own.get("--domain"), own.get("--out")) == (own.get("-d"), own.get("-o"))
    assert "--workspace" in own or name == "simulate"  # whose domains are its simulators


@every_command
def test_wrong_usage_exits_with_2_and_a_missing_input_with_1(run_hybrid, desk, name):
    wrong = {("--colour",): 2, ("--format", "xml"): 2}
    if "--domain" in flags(name) and name not in ("fuse", "rules diff"):  # their jobs need none
        wrong["--domain", "nowhere"] = 2
    wrong |= {(flag, "gone.x"): 1 for flag in ("--rules", "--model") if flag in flags(name)}
    for arguments, status in wrong.items():
        result = run_hybrid(*name.split(), *desk, *arguments, status=status)
        last = result.stderr.splitlines()[-1]
        assert last.startswith("Error: ") and arguments[-1] in last and not result.stdout


@pytest.mark.parametrize("name", ["classify", "scan", "monitor", "review", "fuse", "evaluate"])
def test_a_missing_main_input_is_named_and_exits_with_1(run_hybrid, name):
    result = run_hybrid(name, "gone.csv", *JOBS[name].split()[1:], status=1)
    assert "gone.csv: No such file" in result.output
