"""Answers on disk, found by the content of the ontology and rules and by Pellet's version."""

import gzip
import hashlib
import json
import zlib
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from hybrid.core.cache import cache_folder
from hybrid.core.errors import HybridError
from hybrid.core.files import write
from hybrid.core.workspace import BUILT_IN
from hybrid.ontology.source import CORE, OntologyFiles, digest, read_source
from hybrid.reasoning import pellet
from hybrid.reasoning.answers import Answers, KeptAnswers
from hybrid.reasoning.theory import Theory

FORMAT = 3  # also raised when the same files would compile to another theory
MAX_CACHED = 200


def shipped_path(root: Path, domain: str) -> Path:
    """Where a workspace holds a domain's answers."""
    return root / "rules" / "answers" / f"{domain}.json.gz"


def find(source: OntologyFiles, root: Path) -> Answers | None:
    """The answers that come with the domain, else those in the user's cache."""
    key = _key(source)
    shipped = (_read(shipped_path(it, source.domain), source, key) for it in (root, BUILT_IN))
    return next(filter(None, shipped), None) or _read(_cache_path(key), source, key)


def cached_answers(
    theory: Theory, source: OntologyFiles, kept: KeptAnswers | None = None
) -> Answers:
    """Answers that go to the user's cache as they are given."""
    return Answers(theory, kept, partial(_cache, source=source))


def store(answers: Answers, source: OntologyFiles, path: Path) -> None:
    """Write all that Pellet has said so far."""
    kept = answers.kept
    numbers = {each: n for n, each in enumerate(dict.fromkeys(kept.cases.values()))}
    stored = {
        "format": FORMAT,
        "key": _key(source),
        "theory": asdict(answers.theory),
        "probed": kept.probed,
        "confirmed": kept.confirmed,
        "edges": kept.edges,
        "inferred": [sorted(each) for each in numbers],
        "cases": {key: numbers[each] for key, each in kept.cases.items()},
    }
    write(path, gzip.compress(json.dumps(stored).encode(), compresslevel=6, mtime=0))


def _key(source: OntologyFiles) -> str:
    parts = [str(FORMAT), pellet.version(), digest(read_source(CORE)), *source.digests]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def _cache_path(key: str) -> Path:
    return cache_folder() / "answers" / f"{key}.json.gz"


def _cache(answers: Answers, source: OntologyFiles) -> None:
    """A cache that cannot be written costs time, not answers."""
    path = _cache_path(_key(source))
    with suppress(OSError):
        store(answers, source, path)
        by_age = sorted(path.parent.glob("[!.]*.json.gz"), key=lambda each: each.stat().st_mtime)
        for old in by_age[:-MAX_CACHED]:
            old.unlink()


def _read(path: Path, source: OntologyFiles, key: str) -> Answers | None:
    """None if the file is absent, damaged or out of date: Pellet then answers afresh."""
    try:
        stored = json.loads(gzip.decompress(path.read_bytes()))
        if stored["key"] != key:
            return None
        theory = Theory.from_dict(stored["theory"])
        for name, known in theory.imports.items():
            if digest(read_source(source.rules.parent / name)) != known:
                return None
        inferred = [frozenset(each) for each in stored["inferred"]]
        kept = KeptAnswers(
            stored["probed"],
            stored["confirmed"],
            stored["edges"] and [*map(tuple, stored["edges"])],
            {case: inferred[number] for case, number in stored["cases"].items()},
        )
    except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, HybridError):
        return None
    vocabulary = replace(theory.vocabulary, domain=source.domain)
    return cached_answers(replace(theory, vocabulary=vocabulary), source, kept)
