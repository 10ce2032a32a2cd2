"""The manual's `console` and `python` blocks work.

Each page runs as one shell script, in an empty folder that holds a copy of data/. A command that
is meant to fail ends with a comment such as `# exit status 1`. The page's Python blocks then run
there as one program.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(r"^ *```console\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
PYTHON = re.compile(r"^ *```python\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(
    r"^ *\$ (.*<< ?'?(\w+)'?.*\n(?:.*\n)*?\2$|(?:.*\\\n)*.*)",  # a here-document, or joined lines
    re.MULTILINE,
)


def commands(page: Path) -> list[str]:
    text = page.read_text("utf-8")
    found = [match[1] for block in BLOCK.findall(text) for match in COMMAND.finditer(block)]
    if program := "".join(map(textwrap.dedent, PYTHON.findall(text))):
        found.append(f"cat > example.py <<'PROGRAM'\n{program}PROGRAM")
        found.append(f"{shlex.quote(sys.executable)} example.py")
    return found


def checked(command: str) -> str:
    expected = re.search(r"# exit status (\d)$", command)
    return f"{command}\n[ $? = {expected[1] if expected else 0} ] || exit 1"


@pytest.mark.skipif(not shutil.which("bash"), reason="the manual's commands are for bash")
@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_the_commands_of_a_page_run_in_order(page, tmp_path, request):
    script = "\n".join(map(checked, commands(page)))
    if "../shared/" in script:
        (tmp_path / "shared").symlink_to(request.getfixturevalue("shared_data").parent)
    shutil.copytree(ROOT / "data", tmp_path / "page" / "data")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = subprocess.run(
        ["bash", "-v", "-c", script],
        cwd=tmp_path / "page",
        env={**os.environ, "PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=300,
    )
    assert result.returncode == 0, result.stdout[-3000:]


def prose(page: Path) -> str:
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def links(page: Path) -> list[tuple[Path, str]]:
    """Each local link's file, and the heading in it."""
    found = re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose(page))
    return [((page.parent / (name or page.name)).resolve(), anchor) for name, anchor in found]


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    assert [file for file, _ in links(page) if not file.exists()] == []
    assert [(file.name, at) for file, at in links(page) if at and at not in anchors(file)] == []


def test_the_index_lists_every_page():
    listed = {file for file, _ in links(ROOT / "docs" / "index.md")}
    assert {page.name for page in ROOT.glob("docs/*.md") if page not in listed} == {"index.md"}
