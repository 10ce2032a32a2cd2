import os
import subprocess
import sys

import click
import pytest

from hybrid.commands import cli

HEAVY = {"cv2", "keras", "lime", "owlready2", "pyshacl", "rdflib", "rich", "scipy", "tensorflow"}


def every_command(group=cli, path=()):
    yield path
    for name in group.list_commands(None) if isinstance(group, click.Group) else ():
        yield from every_command(group.get_command(None, name), (*path, name))


def test_every_help_has_an_example(run_hybrid):
    helps = {path: run_hybrid(*path, "--help").stdout for path in every_command()}
    assert [path for path, text in helps.items() if "Example" not in text] == []


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], HEAVY | {"numpy"}),
        (["reason", "--domain", "drain", "mud=three"], HEAVY | {"PIL", "onnxruntime"}),
        (["classify", "data/sonar/ship-1.png"], HEAVY),
    ],
    ids=["help", "reason", "classify"],
)
def test_a_command_imports_only_what_it_needs(repository, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "cli.py", *arguments]
    result = subprocess.run(command, cwd=repository, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported and not imported & unwanted


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["classify"], "Name the images"),
        (["reason", "mudd=one"], "name it with --domain"),
        (["clasify"], 'Did you mean "classify"'),
        (["reason", "--domain", "sonr"], 'Did you mean "sonar"'),
        (["reason", "shadow"], "is not NAME=VALUE"),
        (["reason", "shadow=one", "shadow=two"], "both one and two"),
        (["reason", "shadow=lots"], "zero, one, two, three"),
        (["classify", "a.png", "--why-not", "plain"], 'Did you mean "Plane"'),
        (["classify", "a.png", "--region", "1,2"], "is not a polygon"),
    ],
)
def test_wrong_usage_exits_with_2_and_says_what_is_right(run_hybrid, arguments, message):
    result = run_hybrid(*arguments, status=2)
    assert message in result.stderr and not result.stdout


def test_a_stack_trace_shows_only_when_asked_for(run_hybrid, tmp_path):
    (tmp_path / "empty").mkdir()
    plain = run_hybrid("classify", "empty", status=1)
    assert plain.stderr.startswith("Error: empty: no images") and isinstance(
        plain.exception, SystemExit
    )
    assert "no images" in str(run_hybrid("--traceback", "classify", "empty", status=1).exception)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("hybrid cl", "classify"),
        ("hybrid reason --domain so", "sonar"),
        ("hybrid test --up", "--update"),
    ],
)
def test_the_shell_completes(typed, offered):
    asked = {
        "_HYBRID_COMPLETE": "bash_complete",
        "COMP_WORDS": typed,
        "COMP_CWORD": str(typed.count(" ")),
    }
    command = [sys.executable, "-m", "hybrid"]
    assert (
        subprocess.check_output(command, env=os.environ | asked, text=True) == f"plain,{offered}\n"
    )
