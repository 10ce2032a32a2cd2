"""What each class means for the work list. It is read from data/<domain>/monitor.toml."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hybrid.classification.domain import Domain
from hybrid.core.errors import HybridError, suggest
from hybrid.core.formats import check_format
from hybrid.core.text import read_toml
from hybrid.core.workspace import BUILT_IN

FORMAT = 1
FILE = "monitor.toml"
CLASSES = ("clear", "hidden")
KEYS = (*CLASSES, "names")
UNDECIDED = ("conflict", "no_rule")
UNSEEN = ("unusable", "error")


@dataclass(frozen=True)
class Severity:
    """A state is a class or, where the rules gave none, a record's status."""

    work: tuple[str, ...]  # the most severe first
    clear: tuple[str, ...]
    hidden: tuple[str, ...] = ()  # classes which say that the thing watched is out of sight
    names: Mapping[str, str] = field(default_factory=dict)  # what the work list calls some cues

    @classmethod
    def of(cls, domain: Domain) -> "Severity":
        """Unless the file says otherwise, the background class is the only clear one."""
        places = domain.files.data / FILE, BUILT_IN / "data" / domain.name / FILE
        vocabulary, path = domain.vocabulary, next(filter(Path.is_file, places), None)
        table = {key.casefold(): value for key, value in (read_toml(path) if path else {}).items()}
        check_format(table.pop("format", FORMAT), FORMAT, path)
        for key in table.keys() - KEYS:
            raise HybridError(f'{path}: there is no setting "{key}". {suggest(key, KEYS)}')
        table.setdefault("clear", vocabulary.background or [])
        try:
            clear, hidden = (_classes(domain, table.get(key, [])) for key in CLASSES)
        except HybridError as error:
            raise HybridError(f"{path}: {error}") from error
        work = tuple(name for name in vocabulary.classes if name not in clear + hidden)
        if not isinstance(names := table.get("names", {}), dict):
            raise HybridError(f'{path}: names is a table, such as {{ mud = "silt" }}.')
        return cls(work, clear, hidden, {cue.casefold(): str(name) for cue, name in names.items()})

    def worded(self, cause: str) -> str:
        """With the cues under the names that crews know."""
        return re.sub(r"\w+", lambda word: self.names.get(word[0].casefold(), word[0]), cause)

    def is_blind(self, state: str) -> bool:
        return state in self.hidden or state in UNSEEN

    def rank(self, state: str) -> int:
        """0 is the most severe. So is a class that the ontology has since lost."""
        order = (*self.work, *UNDECIDED, *self.clear)
        return order.index(state) if state in order else 0


def _classes(domain: Domain, named: object) -> tuple[str, ...]:
    names = named if isinstance(named, list) else [named]
    return tuple(domain.class_named(str(name)) for name in names)
