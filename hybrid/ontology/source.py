"""The files that a domain's knowledge is read from. This module imports nothing heavy."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from hybrid.core.text import read_bytes
from hybrid.core.workspace import BUILT_IN, DomainFiles

CATALOG = "catalog-v001.xml"
CORE = BUILT_IN / "ontology" / "core.owl"
MAX_BYTES = 32 * 2**20


def read_source(path: Path) -> bytes:
    """An ontology file's bytes, within the size limit."""
    return read_bytes(path, limit=MAX_BYTES)


def digest(content: bytes) -> str:
    """The same for a checkout with Windows line ends."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


@dataclass(frozen=True)
class OntologyFiles:
    """The rules file, then the vocabulary and the core, each read once."""

    domain: str
    contents: dict[Path, bytes]

    @classmethod
    def read(
        cls,
        files: DomainFiles,
        rules: Path | None = None,
        content: bytes | None = None,
        ontology: bytes | None = None,
    ) -> "OntologyFiles":
        """`content` stands in for the rules file, and `ontology` for the vocabulary's."""
        path = rules or files.rules
        contents = {path: read_source(path) if content is None else content}
        if ontology is not None:
            contents[files.ontology] = ontology
        core = files.root / "ontology" / "core.owl"
        for each in (files.ontology, core if core.is_file() else CORE):
            if each.is_file() and each not in contents:
                contents[each] = read_source(each)
        return cls(files.name, contents)

    @property
    def digests(self) -> list[str]:
        return [digest(content) for content in self.contents.values()]

    @property
    def rules(self) -> Path:
        return next(iter(self.contents))
