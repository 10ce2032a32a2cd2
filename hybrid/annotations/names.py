"""From the words in annotation files to a domain's names."""

from collections.abc import Iterable, Mapping, Sequence

from hybrid.annotations.shapes import IGNORE
from hybrid.core.facts import Variable, Vocabulary
from hybrid.core.tables import column_key

NOTHING = ""
_BACKGROUND = ("0", "background")
_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}


class Names:
    """Case, spaces and hyphens do not matter. Without a vocabulary, every name is a cue or class.

    A renaming applies where its target fits, so {"ship": "object"} leaves the class Ship alone.
    """

    def __init__(
        self, vocabulary: Vocabulary | None, rename: Mapping[str, str], extra: Iterable[str] = ()
    ) -> None:
        self.vocabulary = vocabulary
        self.variables = vocabulary.variables if vocabulary else ()
        self.extra = tuple(extra)
        self.cues = (*(each.name for each in self.variables if each.kind == "cue"), *self.extra)
        self.classes = vocabulary.classes if vocabulary else ()
        self._rename = {column_key(str(old)): new for old, new in rename.items()}

    def cue(self, label: str, *, in_mask: bool = False) -> str | None:
        """A cue, IGNORE, NOTHING for what is none of the cues, or None if it is not known."""
        if not label:
            return None
        target = self._rename.get(column_key(label), label)
        if target in (NOTHING, IGNORE):
            return target
        if found := self._match(label, self.cues):
            return found
        if column_key(target) in _BACKGROUND[0 if in_mask else 1 :]:
            return NOTHING
        return None if self.vocabulary else target

    def label(self, name: str) -> str | None:
        if self.vocabulary is None:
            return self._rename.get(column_key(name)) or name
        return self._match(name, self.classes)

    def is_class(self, folder: str) -> bool:
        """A domain may have a class called train or masks."""
        return self._match(folder, self.classes) is not None

    def value(self, variable: Variable, text: str) -> str | None:
        return self._match(text, variable.values)

    def fact(self, flag: str) -> tuple[str, str] | None:
        """The fact that a flag states: `shape=hull`, `mud: three`, or `hull` if only one has it."""
        name, _, text = flag.replace(":", "=").rpartition("=")
        found = [
            (variable.name, value)
            for variable in self.variables
            if (column_key(name) == column_key(variable.name) if name else variable.kind != "cue")
            and (value := self.value(variable, text))
        ]
        return found[0] if len(found) == 1 else None

    def _match(self, name: str, known: Sequence[str]) -> str | None:
        """Punctuation counts where it must, as between the grades A+ and A-."""
        for wanted in (self._rename.get(column_key(name), name), name):
            for spelling in (str.casefold, column_key):
                alike = [each for each in known if spelling(each) == spelling(wanted)]
                if len(alike) == 1:
                    return alike[0]
        return None


def split_name(text: str) -> str | None:
    return _SPLITS.get(column_key(text))
