"""Fixture files: cases with the facts, rules and class that an expert expects of them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, get_args

import tomlkit

from hybrid.core.cache import locked
from hybrid.core.errors import HybridError, suggest
from hybrid.core.files import write
from hybrid.core.formats import check_format
from hybrid.core.record import Record
from hybrid.core.text import read_text, read_toml
from hybrid.core.verdict import Status
from hybrid.core.workspace import DomainFiles
from hybrid.images.encode import to_png
from hybrid.images.picture import Picture

FORMAT = 1
KEYS: dict[str, tuple[type, str]] = {
    "name": (str, '"a short name"'),
    "note": (str, '"a sentence"'),
    "image": (str, '"wreck.png"'),
    "region": (str, '"x,y x,y x,y"'),
    "given": (dict, '{ shadow = "two" }'),
    "facts": (dict, '{ shadow = "one..two" }'),
    "rules": (list, '["first_rule", "second_rule"]'),
    "class": (str, '"Ship"'),
    "status": (str, '"decided"'),
}


@dataclass(frozen=True)
class Fixture:
    """An expectation that is None, or left out of `facts`, is not checked."""

    path: Path
    name: str
    image: Path | None = None
    region: str | None = None
    given: Mapping[str, str] = field(default_factory=dict)
    facts: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    rules: Sequence[str] | None = None
    label: str | None = None
    status: str | None = None


def read_fixtures(files: DomainFiles) -> list[Fixture]:
    """The cases of every file in the domain's data folder whose name ends in fixtures.toml."""
    paths = sorted(files.data.glob("*fixtures.toml"))
    return [each for path in paths if not path.name.startswith(".") for each in read_file(path)]


def read_file(path: Path) -> list[Fixture]:
    """The cases in one fixtures file."""
    document = read_toml(path)
    check_format(document.pop("format", FORMAT), FORMAT, path)
    cases = document.pop("case", [])
    if document or not isinstance(cases, list) or not all(isinstance(c, dict) for c in cases):
        raise HybridError(f"{path}: start each case with a line that says [[case]].")
    fixtures: dict[str, Fixture] = {}
    for number, case in enumerate(cases, 1):
        fixture = _fixture(path, number, case)
        if fixtures.setdefault(fixture.name, fixture) is not fixture:
            raise HybridError(f'{path}: two cases are named "{fixture.name}". Rename one.')
    return list(fixtures.values())


def change_fixtures(path: Path, changes: Mapping[str, Mapping[str, Any]]) -> None:
    """Set keys of the cases named, keeping comments and layout. A key set to None is removed."""
    with locked(path):
        names = [fixture.name for fixture in read_file(path)]
        document: Any = tomlkit.parse(read_text(path))
        for name, case in zip(names, document["case"], strict=True):
            for key, value in changes.get(name, {}).items():
                if value is None:
                    case.pop(key, None)
                elif key == "facts":
                    case[key].update(value)
                else:
                    case[key] = value
        write(path, tomlkit.dumps(document))


def add_fixture(
    files: DomainFiles,
    record: Record,
    picture: Picture | None = None,
    *,
    name: str | None = None,
    label: str | None = None,
) -> Fixture:
    """Append a case that expects `record`. Without a picture it is a case of facts alone.

    The detector's facts are expected of it again, and the user's facts are given to the case.
    What was measured on the picture is measured on it again.
    A `label` other than the record's makes a case that fails until the rules or model are mended.
    """
    path = files.data / "fixtures.toml"
    with locked(path):
        taken = {fixture.name for fixture in read_file(path)} if path.exists() else set()
        stem = re.sub(r"\W+", "-", name or Path(record.image or "case").stem).strip("-")[:60]
        names = (f"{stem or 'case'}{f'-{n}' * (n > 1)}" for n in count(1))
        name = next(n for n in names if n not in taken and not (files.data / f"{n}.png").exists())
        case: dict[str, Any] = {"name": name}
        if picture is not None:
            write(files.data / f"{name}.png", to_png(picture))
            corners = (f"{x:f},{y:f}" for x, y in record.extra.get("region", ()))
            case |= {"image": f"{name}.png", "region": " ".join(corners)}
        given, seen = tomlkit.inline_table(), tomlkit.inline_table()
        for variable, fact in record.facts.items():
            if fact.source != "default" and not (picture and fact.source == "measured"):
                table = seen if picture and fact.source == "detector" else given
                table[variable] = fact.value if fact.number is None else fact.number
        case |= {"given": given, "class": label or record.label}
        if label in (None, record.label):
            case |= {"facts": seen, "rules": [step.rule for step in record.trace]}
            case["status"] = None if record.label else record.status
        earlier = read_text(path) if path.exists() else f"format = {FORMAT}\n"
        added = tomlkit.dumps({key: value for key, value in case.items() if value})
        write(path, f"{earlier.rstrip()}\n\n[[case]]\n{added}")
        return read_file(path)[-1]


def _fixture(path: Path, number: int, case: dict[str, Any]) -> Fixture:
    name = str(case.get("name") or case.get("image") or f"case {number}")
    for key, value in case.items():
        if key not in KEYS:
            raise HybridError(f'{path}, "{name}": there is no key "{key}". {suggest(key, KEYS)}')
        kind, example = KEYS[key]
        if not isinstance(value, kind):
            raise HybridError(f'{path}, "{name}": write {key} as in {key} = {example}.')
    if case.get("status", "decided") not in (known := get_args(Status)):
        raise HybridError(f'{path}, "{name}": unknown status. {suggest(case["status"], known)}')
    return Fixture(
        path,
        name,
        image=path.parent / case["image"].replace("\\", "/") if "image" in case else None,
        region=case.get("region"),
        given={key: str(value) for key, value in case.get("given", {}).items()},
        facts={
            key: [str(each) for each in value] if isinstance(value, list) else str(value)
            for key, value in case.get("facts", {}).items()
        },
        rules=[str(rule) for rule in case["rules"]] if "rules" in case else None,
        label=case.get("class"),
        status=case.get("status"),
    )
