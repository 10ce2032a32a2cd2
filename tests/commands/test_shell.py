import os
import subprocess
import sys

import pytest

from hybrid.commands.output import print_table


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["classify"], "Name the images"),
        (["reason", "mudd=one"], "name it with --domain"),
        (["clasify"], 'Did you mean "classify"'),
        (["reason", "--domain", "sonr"], 'Did you mean "sonar"'),
        (["rules", "show", "drain"], "Did you mean --domain drain?"),
        (["scan", "a.xtf", "--out", "run", "--layback", "nan"], "nan is not a number"),
        (["rules", "table", "--out", "table.xlsx"], ".csv, which spreadsheets open"),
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


def test_a_workspace_is_not_passed_over_in_silence(run_hybrid, tmp_path, monkeypatch):
    run_hybrid("new", "my roofs", "--cues", "moss", "--classes", "Mossy,Sound")
    assert "--workspace 'my roofs'?" in run_hybrid("train", "my roofs", status=2).stderr
    monkeypatch.chdir(tmp_path / "my roofs" / "images")
    assert "inside a workspace" in run_hybrid("reason", "shadow=one").stderr


def test_a_table_keeps_a_row_to_a_line_and_leaves_out_empty_columns(capsys):
    print_table(["Name", "Unused", "Why"], [["a\x1b[2J", None, "word " * 60], ["b", "", 0]])
    header, _, first, second = capsys.readouterr().out.splitlines()
    assert header.split() == ["Name", "Why"] and second.split() == ["b", "0"]
    assert first.startswith("a [2J") and first.count("word") == 60 and second.endswith("0")
