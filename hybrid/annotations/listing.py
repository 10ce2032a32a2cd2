"""A CSV file with a row for each image: its class, levels, group and split."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from hybrid.annotations.model import LabelProblem
from hybrid.annotations.names import Names, split_name
from hybrid.core.errors import HybridError, suggest
from hybrid.core.facts import LEVELS, Variable
from hybrid.core.tables import CsvTable, Row, column_key, read_table

LISTING = "labels.csv"
_ALIASES = {
    **dict.fromkeys(("file", "filename", "file_name", "path", "image_path", "photo"), "image"),
    **dict.fromkeys(("class", "verdict"), "label"),
}
_OWN_COLUMNS = ("image", "label", "group", "scene", "split", "model_labelled")


@dataclass(frozen=True)
class ListedImage:
    where: str  # the file and line, for messages
    label: str = ""  # as written
    facts: dict[str, str] = field(default_factory=dict)
    given: dict[str, str] = field(default_factory=dict)
    group: str | None = None
    split: str | None = None
    model_labelled: bool = False


def read_listing(
    path: Path, names: Names, findings: list[LabelProblem], *, group: str | None = None
) -> dict[Path, ListedImage]:
    """Entries by image. Paths are from the file's folder; a bad row becomes a finding."""
    aliases = _ALIASES | {
        f"{column_key(cue)}_{ending}": column_key(cue)
        for cue in names.cues
        for ending in ("level", "coverage")
    }
    known = [column_key(variable.name) for variable in names.variables]
    aliases = {alias: name for alias, name in aliases.items() if alias not in known}
    table = read_table(path, required=("image", *filter(None, [group])), aliases=aliases)
    for column in table.columns:
        hint = suggest(column, [*known, *_OWN_COLUMNS])
        if column not in (*known, *_OWN_COLUMNS, group) and hint.startswith("Did"):
            message = f'{path}: the column "{column}" was not read. {hint}'
            findings.append(LabelProblem("warning", "unknown_column", message))
    group = group or ("group" if "group" in table.columns else "scene")
    by_number = {cue for cue in names.cues if _numbered_levels(table, cue)}
    entries: dict[Path, ListedImage] = {}
    disputed = []
    for row in table:
        try:
            if not row["image"]:
                raise row.error("it names no image.")
            image, entry = _image(row), _entry(row, names, group, by_number)
            first = entries.setdefault(image, entry)
            if (column_key(first.label), first.facts) != (column_key(entry.label), entry.facts):
                disputed.append(image)
                raise row.error(f"{image.name} has other labels at {first.where}. Keep one row.")
        except HybridError as error:
            findings.append(LabelProblem("error", "bad_row", str(error)))
    return entries | {image: ListedImage(entries[image].where) for image in disputed}


def _image(row: Row) -> Path:
    written = row["image"].replace("\\", "/")
    path = os.path.normpath(row.path.parent / written)
    inside = os.path.normpath(row.path.parent / "images" / written)
    return Path(next(filter(os.path.isfile, (path, inside)), path))


def _entry(row: Row, names: Names, group: str, by_number: set[str]) -> ListedImage:
    facts, given = {}, {}
    for variable in names.variables:
        if not (text := row[variable.name]):
            continue
        if variable.kind in ("cue", "category"):
            facts[variable.name] = _value(row, variable, names, variable.name in by_number)
        else:
            number = row.number(variable.name) if variable.cuts and text[-1].isdigit() else None
            given[variable.name] = text if number is None else str(number)
    if row["split"] and not split_name(row["split"]):
        raise row.error(f'split is "{row["split"]}". Write train, val or test.')
    return ListedImage(
        f"{row.path}, line {row.line}",
        row["label"],
        facts,
        given,
        re.sub(r"^(\d+)[.,]0$", r"\1", row[group].casefold()) or None,
        split_name(row["split"]),
        row["model_labelled"].casefold() in ("true", "yes", "1"),
    )


def _value(row: Row, variable: Variable, names: Names, by_number: bool) -> str:
    text = row[variable.name]
    if value := names.value(variable, text):
        return value
    if variable.kind == "category":
        raise row.error(f'{variable.name} is "{text}". {suggest(text, variable.values)}')
    if text.endswith("%") and 0 <= (share := row.number(variable.name) or 0) <= 1:
        return variable.value_at(share)
    if by_number and (level := _level_number(text)) is not None:
        return LEVELS[level]
    raise row.error(
        f'{variable.name} is "{text}". Write a level ({", ".join(LEVELS)}) or a coverage such as '
        "12%. The numbers 0 to 3 are levels only in a column with no other number."
    )


def _level_number(text: str) -> int | None:
    return (
        int(text[0]) if text[0] in "0123" and text[1:] in ("", ".0", ",0", ".00", ",00") else None
    )


def _numbered_levels(table: CsvTable, cue: str) -> bool:
    """Beside a 35 or a 0.4, a 1 is a coverage in some unit, not level one. Totals are no image."""
    numbers = [row[cue] for row in table if row[cue][-1:].isdigit() and "." in row["image"]]
    return all(_level_number(text) is not None for text in numbers)
