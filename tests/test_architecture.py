"""How the package is put together. Its layers are held by `lint-imports`."""

import ast
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter

import grimp
import pytest

HEAVY = {"cv2", "keras", "lime", "owlready2", "pydantic", "pyshacl", "rdflib", "rich", "scipy"}
HEAVY |= {"lxml", "tensorflow"}


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], HEAVY | {"numpy"}),
        (["reason", "--domain", "drain", "mud=three"], HEAVY | {"PIL", "onnxruntime"}),
        (["classify", "data/sonar/ship-1.png"], HEAVY - {"cv2"}),
    ],
    ids=["help", "reason", "classify"],
)
def test_a_command_imports_only_what_it_needs(repository, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "cli.py", *arguments]
    result = subprocess.run(command, cwd=repository, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported and not imported & unwanted


def test_no_module_is_in_an_import_circle_even_late_or_for_type_checking():
    graph = grimp.build_graph("hybrid", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules


def test_each_public_class_name_means_one_thing(repository):
    homes = defaultdict(list)
    for path in (repository / "hybrid").rglob("*.py"):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(path.name)
    assert homes and not {name: paths for name, paths in homes.items() if len(paths) > 1}
