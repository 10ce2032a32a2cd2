"""Partly drawn labelme files, in which an area that nobody marked is unknown."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from hybrid.annotations.names import NOTHING, Names
from hybrid.annotations.shapes import Drawing, Shape, flag_key

PARTIAL = "partly drawn"  # an image's flag
ALONE = "alone"  # a shape's flag: no other cue is there
BACKGROUND = "_background_"  # labelme's label for none of the cues


def denial(cue: str) -> str:
    """The label of an area where the cue is not."""
    return f"not {cue}"


def finished_flag(cue: str) -> str:
    """The flag with which a partly drawn image says that every patch of this cue is marked."""
    return f"all {cue} drawn"


def denied_cue(label: str, names: Names) -> str | None:
    """The cue that a label such as `not moss` denies."""
    word, _, rest = label.partition(" ")
    return (names.cue(rest) or None) if word.casefold() == "not" else None


def finished_cue(flag: str, names: Names) -> str | None:
    """The cue of a flag such as `all moss drawn`."""
    words = flag.split()
    is_one = len(words) > 2 and (words[0].casefold(), words[-1].casefold()) == ("all", "drawn")
    return (names.cue(" ".join(words[1:-1])) or "") if is_one else None


@dataclass(frozen=True)
class Strokes:
    """What only a partly drawn file can say."""

    absent: tuple[Shape, ...]  # each with the cue that is not there, or NOTHING for all of them
    finished: frozenset[str]


def split_strokes(drawing: Drawing, names: Names) -> tuple[Drawing, Strokes | None]:
    """The drawing with only its cues' shapes and its other flags, and the rest if it is partial."""
    ticked = [flag for flag, on in drawing.flags.items() if on]
    if PARTIAL not in map(flag_key, ticked):
        return drawing, None
    shapes, absent = [], []
    for shape in drawing.shapes:
        cue = denied_cue(shape.label, names)
        if cue or names.cue(shape.label) == NOTHING:
            absent.append(replace(shape, cue=cue or NOTHING))
        else:
            shapes.append(shape)
    finished = {flag: finished_cue(flag, names) for flag in ticked}
    others = [flag for flag in ticked if finished[flag] is None and flag_key(flag) != PARTIAL]
    rest = replace(drawing, shapes=tuple(shapes), flags=dict.fromkeys(others, True))
    return rest, Strokes(tuple(absent), frozenset(filter(None, finished.values())))


def exclusive(shapes: Iterable[Shape]) -> list[Shape]:
    """The shapes that say that no cue but their own is there."""
    return [shape for shape in shapes if ALONE in shape.flags or shape.cue == NOTHING]
