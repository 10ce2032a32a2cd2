"""Make a domain: its ontology, its starter rules and its training recipe."""

import os
import re
import secrets
import shutil
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from hybrid.annotations import IGNORE, load
from hybrid.annotations.names import split_name
from hybrid.core.errors import HybridError, UsageError, suggest
from hybrid.core.facts import LEVELS, UNKNOWN, Variable, Vocabulary
from hybrid.core.files import replacing, write
from hybrid.core.tables import read_text
from hybrid.core.workspace import BUILT_IN, DomainFiles, domains_in, find_domain
from hybrid.images.find import find_images
from hybrid.ontology.writer import copy_domain, write_domain

CATEGORY = "kind"  # the image-level fact whose values are the class folders
MAX_CLASSES = 200
SIMULATED_COUNT, SIMULATED_SHARE = 600, 60  # in a copy's recipe: they weigh as 60 real images
_INHERITED = (
    "backbone",
    "shallow",
    "size",
    "grey",
    "any_way_up",
    "width",
    "focus",
    "region",
    "augment",
)


@dataclass(frozen=True)
class Outline:
    """What the user says of a new domain. What is left out is read from the images' labels."""

    cues: Sequence[str] = ()
    classes: Sequence[str] = ()
    background: str | None = None
    context: Mapping[str, Sequence[str]] = field(default_factory=dict)
    images: Path | None = None
    by_folder: bool = False  # the images are in a folder for each class


@dataclass(frozen=True)
class Made:
    files: DomainFiles
    images: Path  # where the recipe looks for labelled images
    vocabulary: Vocabulary | None  # None for a copy


def new_domain(name: str, root: Path, outline: Outline) -> Made:
    """Write the domain `name` into the workspace `root`, which is made if need be."""
    _check_free(name, root)
    vocabulary = _vocabulary(name, outline)
    with _staged(root) as folder:
        files = write_domain(folder, vocabulary)
        images = _write_recipe(files, root, outline.images, {})
    return Made(domains_in(root)[name], images, vocabulary)


def copy_of(original: str, name: str, root: Path, *, images: Path | None = None) -> Made:
    """A domain to edit, with the original's model and fixtures, and a recipe that tunes it."""
    source = find_domain(original)
    _check_free(name, root)
    with _staged(root) as folder:
        files = DomainFiles(name, folder, source.rules)
        for old, new in ((source.detector, files.detector), (source.data, files.data)):
            for path in old.rglob("[!.]*.*"):
                if path.is_file() and path != source.recipe:
                    with replacing(new / path.relative_to(old)) as scratch:
                        shutil.copyfile(path, scratch)
        recipe = tomllib.loads(read_text(source.recipe)) if source.recipe.is_file() else {}
        settings = _inherited(recipe)
        if source.root == BUILT_IN and (source.detector / "weights.npz").is_file():
            settings["start"] = source.name
        images = _write_recipe(files, root, images, settings)
        copy_domain(source, folder, name)
    return Made(domains_in(root)[name], images, None)


def class_folders(folder: Path) -> list[str]:
    """The names of the folders that hold images, looking inside train, val and test."""
    routes = [image.relative_to(folder).parts[:-1] for image in find_images([folder])]
    routes = [route for route in routes if route]
    if all(len(route) > 1 and split_name(route[0]) for route in routes):
        routes = [route[1:] for route in routes]
    names = list({route[0].casefold(): route[0] for route in routes}.values())
    if len(names) < 2:
        raise HybridError(
            f"{folder}: it needs a folder of images for each class, and at least two classes. "
            f"It has {names[0] if names else 'none'}."
        )
    return sorted(names, key=str.casefold)


def _inherited(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """What of a recipe needs none of the original's images.

    A few simulated scenes keep alive what the user's images lack, such as pictures to refuse.
    """
    settings = {key: recipe[key] for key in _INHERITED if key in recipe}
    if tables := recipe.get("simulated"):
        shares = [each.get("share", 1) for each in tables]
        settings["simulated"] = [
            {key: each[key] for key in ("simulator", "kinds", "unusable") if key in each}
            | {"count": SIMULATED_COUNT, "share": round(SIMULATED_SHARE * share / sum(shares), 2)}
            for each, share in zip(tables, shares, strict=True)
        ]
        from_files = {each.get("unusable") for each in recipe.get("data", [])}
        from_files -= {each.get("unusable") for each in tables}
        if recipe.get("unusable", {}).keys() - from_files:
            settings["unusable"] = recipe["unusable"]
    return settings


def _vocabulary(name: str, outline: Outline) -> Vocabulary:
    cues, classes, categories = list(outline.cues), list(outline.classes), []
    if outline.images and outline.by_folder:
        found = class_folders(outline.images)
        categories = [Variable(CATEGORY, "category", tuple(found), (), "What it looks like.")]
        listed = {each.casefold() for each in found}
        classes = found + [each for each in classes if each.casefold() not in listed]
    elif outline.images and not (cues and classes):
        labelled = load(outline.images, None)
        cues = cues or _distinct([cue for each in labelled for cue in each.cues if cue != IGNORE])
        classes = classes or _distinct([each.label for each in labelled if each.label])
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise UsageError(
            f"A domain needs from 2 to {MAX_CLASSES} classes, and this has {len(classes)}. Give "
            "--cues and --classes (such as --cues rust,moss --classes Sound,Worn), or "
            "--from-folders, or --from."
        )
    if not (cues or categories):
        raise UsageError("Name what the detector should see, such as --cues rust,moss.")
    variables = [Variable(cue, "cue", LEVELS) for cue in cues] + categories
    for fact, values in outline.context.items():
        _check_names(f"values of {fact}", values)
        variables.append(Variable(fact, "context", tuple(dict.fromkeys([*values, UNKNOWN]))))
    _check_names("classes", classes)
    _check_names("facts", [each.name for each in variables])
    background = None
    if outline.background:
        background = {each.casefold(): each for each in classes}.get(outline.background.casefold())
        if background is None:
            hint = suggest(outline.background, classes)
            raise UsageError(f'--background "{outline.background}" is no class. {hint}')
    return Vocabulary(name, tuple(variables), tuple(classes), background)


def _distinct(names: Sequence[str]) -> list[str]:
    return sorted({each.casefold(): each for each in names}.values(), key=str.casefold)


def _check_names(what: str, names: Sequence[str]) -> None:
    folded = [each.casefold() for each in names]
    for name in names:
        if folded.count(name.casefold()) > 1:
            raise UsageError(f'Two of the {what} are called "{name}". Rename one.')
        if not name.isprintable() or not re.search(r"[^\W_]", name):
            raise UsageError(f"{name!r} cannot be among the {what}. Use letters or digits.")


def _check_free(name: str, root: Path) -> None:
    if not re.fullmatch(r"\w[\w -]*", name) or name.endswith(" "):
        raise UsageError(f'"{name}" cannot name a domain. Use letters, digits, "-" and "_".')
    files = DomainFiles(name, root, root / "rules" / f"{name}.owl")
    same = [
        each.rules for own, each in domains_in(root).items() if own.casefold() == name.casefold()
    ]
    for path in (*same, files.ontology, files.detector, files.data):
        if path.exists():
            raise HybridError(f"{path} exists already, and is left as it is. Choose another name.")
    if root.exists() and not root.is_dir():
        raise HybridError(f"{root} is a file. Choose another name.")


@contextmanager
def _staged(root: Path) -> Iterator[Path]:
    """A new workspace appears whole or not at all."""
    if root.exists():
        yield root
        return
    scratch = root.with_name(f".{secrets.token_hex(6)}.part")
    scratch.mkdir(parents=True)
    try:
        yield scratch
        scratch.rename(root)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _write_recipe(
    files: DomainFiles, root: Path, images: Path | None, settings: Mapping[str, Any]
) -> Path:
    if images is None:
        route = Path("images") if root.name == files.name else Path("images", files.name)
        (files.root / route).mkdir(parents=True, exist_ok=True)
    elif images.is_absolute() or images.resolve().anchor != root.resolve().anchor:
        route = images.resolve()
    else:
        route = Path(os.path.relpath(images.resolve(), root.resolve()))
    recipe = {"format": 1, **settings, "data": [{"path": route.as_posix()}]}
    header = "# What `hybrid train` learns from, and how. Paths start at the workspace.\n"
    write(files.recipe, header + tomlkit.dumps(recipe))
    return images or root / route
