"""Move the cut at which a cue's level one starts, and leave every other byte of the file."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from hybrid.core.errors import HybridError
from hybrid.core.files import write
from hybrid.ontology.knowledge import CUTS, Knowledge
from hybrid.ontology.loader import read_document
from hybrid.ontology.source import OntologyFiles

_NUMBER = re.compile(rb"\d*\.\d+(?:[eE]-\d+)?")


def set_first_cut(path: Path, cue: str, cut: float) -> None:
    """Each number in the file that equals the old cut is tried, so any syntax will do."""
    document = read_document(path)
    knowledge = Knowledge.load(OntologyFiles(path.stem, {path: document.content}))
    _, node = knowledge.variables.get(cue, (None, None))
    old, new = (
        document.graph.value(node, CUTS[0]) if node else None,
        np.format_float_positional(cut),
    )
    for found in _NUMBER.finditer(document.content):
        if old is not None and float(found[0]) == float(str(old)):
            content = (
                document.content[: found.start()] + new.encode() + document.content[found.end() :]
            )
            with suppress(HybridError):
                if float(str(read_document(path, content).graph.value(node, CUTS[0]))) == cut:
                    return write(path, content)
    raise HybridError(f'{path}: no one_from of "{cue}" could be changed here. Set it to {new}.')
