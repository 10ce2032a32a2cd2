"""Answers on disk, found by the content of the ontology and rules and by Pellet's version."""

import gzip
import hashlib
import json
import zlib
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from hybrid.core.cache import cache_folder
from hybrid.core.errors import HybridError
from hybrid.core.files import write
from hybrid.core.workspace import BUILT_IN
from hybrid.ontology.source import OntologyFiles, digest, read_source
from hybrid.reasoning import pellet
from hybrid.reasoning.table import NOT_ASKED, Table
from hybrid.reasoning.theory import Theory

FORMAT = 1  # also raised when the same files would compile to another theory
MAX_CACHED = 200


def key_of(source: OntologyFiles) -> str:
    parts = [str(FORMAT), pellet.version(), *source.digests]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def shipped_path(root: Path, domain: str) -> Path:
    return root / "rules" / "answers" / f"{domain}.json.gz"


def cache_path(key: str) -> Path:
    return cache_folder() / "answers" / f"{key}.json.gz"


def find(source: OntologyFiles, root: Path, key: str) -> Table | None:
    """The answers that come with the domain, else those in the user's cache."""
    for folder in (root, BUILT_IN):
        if table := _read(shipped_path(folder, source.domain), source, key):
            return table
    return _read(cache_path(key), source, key)


def new_table(theory: Theory, key: str) -> Table:
    return Table(theory, lambda table: _cache(table, key))


def store(table: Table, key: str, path: Path) -> None:
    stored = {
        "format": FORMAT,
        "key": key,
        "theory": asdict(table.theory),
        "outcomes": [sorted(outcome) for outcome in table.outcomes],
        "cells": table.cells.tolist(),
    }
    write(path, gzip.compress(json.dumps(stored).encode(), compresslevel=6, mtime=0))


def _cache(table: Table, key: str) -> None:
    """A cache that cannot be written costs time, not answers."""
    path = cache_path(key)
    with suppress(OSError):
        store(table, key, path)
        by_age = sorted(path.parent.glob("[!.]*.json.gz"), key=lambda each: each.stat().st_mtime)
        for old in by_age[:-MAX_CACHED]:
            old.unlink()


def _read(path: Path, source: OntologyFiles, key: str) -> Table | None:
    """None if the file is absent, damaged or out of date: Pellet then answers afresh."""
    try:
        stored = json.loads(gzip.decompress(path.read_bytes()))
        if stored["key"] != key:
            return None
        theory = Theory.from_dict(stored["theory"])
        for name, known in theory.imports.items():
            if digest(read_source(source.rules.parent / name)) != known:
                return None
        vocabulary = replace(theory.vocabulary, domain=source.domain)
        table = new_table(replace(theory, vocabulary=vocabulary), key)
        outcomes = [frozenset(each) for each in stored["outcomes"]]
        rows = np.flatnonzero(np.array(stored["cells"]) != NOT_ASKED)
        table.enter(rows, [outcomes[n] for n in stored["cells"] if n != NOT_ASKED])
    except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, HybridError):
        return None
    return table
