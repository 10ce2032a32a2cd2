"""What each class means for the work list. It is read from data/<domain>/monitor.toml."""

import tomllib
from dataclasses import dataclass

from hybrid.classification.domain import Domain
from hybrid.core.errors import HybridError
from hybrid.core.tables import read_text
from hybrid.core.workspace import BUILT_IN

FORMAT = 1
FILE = "monitor.toml"
UNDECIDED = ("conflict", "no_rule")
UNSEEN = ("unusable", "error")


@dataclass(frozen=True)
class Severity:
    """A state is a class or, where the rules gave none, a record's status."""

    work: tuple[str, ...]  # the most severe first
    clear: tuple[str, ...]
    hidden: tuple[str, ...] = ()  # classes which say that the thing watched is out of sight

    @classmethod
    def of(cls, domain: Domain) -> "Severity":
        """Without a file, the domain's background class is the only clear one."""
        places = domain.files.data / FILE, BUILT_IN / "data" / domain.name / FILE
        vocabulary = domain.vocabulary
        clear = tuple(filter(None, [vocabulary.background]))
        hidden: tuple[str, ...] = ()
        if path := next((each for each in places if each.is_file()), None):
            try:
                table = tomllib.loads(read_text(path))
                if table.get("format", FORMAT) != FORMAT:
                    raise HybridError(f"{path}: this release reads format {FORMAT}. Upgrade.")
                clear, hidden = (
                    tuple(map(domain.class_named, table.get(key, [])))
                    for key in ("clear", "hidden")
                )
            except (ValueError, TypeError, AttributeError) as error:
                raise HybridError(f'{path}: it needs lines such as clear = ["Class"].') from error
        work = tuple(name for name in vocabulary.classes if name not in clear + hidden)
        return cls(work, clear, hidden)

    def is_blind(self, state: str) -> bool:
        return state in self.hidden or state in UNSEEN

    def rank(self, state: str) -> int:
        """0 is the most severe. So is a class that the ontology has since lost."""
        order = (*self.work, *UNDECIDED, *self.clear)
        return order.index(state) if state in order else 0
