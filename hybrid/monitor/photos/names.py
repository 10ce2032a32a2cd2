"""The ids that a person may have typed into a photo's file name."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple
from unicodedata import normalize

LONGEST = 8  # words in an id
_WORD = re.compile(r"[^\W_]+")
# What phones, cameras and file managers put in a name by themselves.
_MACHINE_MADE = re.compile(
    r"(?<![^\W_])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(?:(?:mv)?img|dsc[nf]?|dji|pxl|gopr|wa|image|photo|picture|pic)[-_ ]?e?"
    r"(?:DATE|\d+)|DATE)(?![^\W_])|\(\d+\)".replace(
        "DATE",
        r"(?:20\d\d[-_.]?[01]\d[-_.]?[0-3]\d|\d\d?[-_.]\d\d?[-_.]20\d\d)"
        r"(?:[-_ t]+(?:at )?\d\d[-_.]?\d\d[-_.]?\d\d+)?",
    )
)
_LABELS = {"asset", "drain", "gully", "gulley", "id", "no", "ref", "before", "after"}


class Mention(NamedTuple):
    """Some words in a row, which may be an id."""

    tag: str
    words: frozenset[int]  # their places in the name
    sure: bool  # False for a bare number or letter, which may well be a counter


def tag_of(id: str) -> str:
    """`G-101`, `g 101` and `G101` are one tag, but `G10-1` is another."""
    return _joined(_WORD.findall(_folded(id)))


def mentions(name: str) -> Iterator[Mention]:
    """The runs of whole words in a file's name, less its suffix and a phone's own numbering.

    A bare number or letter counts only at the start, or after a word such as "gully".
    """
    words = _WORD.findall(_MACHINE_MADE.sub(" ", _folded(PurePosixPath(name).stem)))
    for start in range(len(words)):
        labelled = start > 0 and words[start - 1] in _LABELS
        for end in range(start + 1, min(start + LONGEST, len(words)) + 1):
            tag = _joined(words[start:end])
            bare = not any(map(str.isalpha, tag)) or (tag.isalpha() and len(tag) < 3)
            if not bare or labelled or start == 0:
                sure = not bare or (labelled and words[start - 1] not in ("before", "after"))
                yield Mention(tag, frozenset(range(start, end)), sure)


def _folded(text: str) -> str:
    return normalize("NFKC", text).casefold()


def _joined(words: Sequence[str]) -> str:
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words))
