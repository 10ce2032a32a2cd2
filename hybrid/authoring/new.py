"""Make a domain: its ontology, its starter rules and its training recipe."""

import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit

from hybrid.annotations import IGNORE, load
from hybrid.annotations.names import split_name
from hybrid.authoring.routes import route
from hybrid.classification.domain import Domain
from hybrid.core.errors import HybridError, UsageError, suggest
from hybrid.core.facts import LEVELS, UNKNOWN, Variable, Vocabulary
from hybrid.core.files import PathLike, staged, write
from hybrid.core.text import read_toml
from hybrid.core.workspace import BUILT_IN, DomainFiles, domains_in, find_domain, is_workspace
from hybrid.images.find import find_images
from hybrid.ontology.writer import copy_domain, write_domain
from hybrid.training.extents import extents_of, with_fitting_cuts
from hybrid.training.recipe import FORMAT as RECIPE_FORMAT

CATEGORY = "kind"  # the image-level fact whose values are the class folders
NONE_SEEN = "None_Seen"  # where the labels give no classes, there is this, and one for each cue
MAX_CLASSES = 200
SIMULATED_COUNT, SIMULATED_SHARE = 600, 60  # in a copy's recipe: they weigh as 60 real images
_INHERITED = (
    "backbone",
    "shallow",
    "size",
    "grey",
    "any_way_up",
    "width",
    "depth",
    "focus",
    "region",
    "augment",
)


def new(
    name: PathLike,
    *,
    from_folders: PathLike | None = None,
    original: str | None = None,
    cues: Sequence[str] = (),
    classes: Sequence[str] = (),
    background: str | None = None,
    context: Mapping[str, Sequence[str]] | None = None,
    images: PathLike | None = None,
    workspace: PathLike | None = None,
) -> Domain:
    """Make the workspace `name` with a domain of that name, or put the domain in `workspace`.

    Cues and classes that are left out are read from the images' labels. `original` names a domain
    to copy instead. Nothing is overwritten.
    """
    root, name = Path(workspace or name), Path(name).name
    folder = Path(given) if (given := from_folders or images) else None
    if from_folders and images:
        raise UsageError("--from-folders names the images already. Leave out --images.")
    if original and (from_folders or cues or classes or background or context):
        raise UsageError("--from copies a domain as it is. Edit the copy's ontology afterwards.")
    if original:
        return copy_of(original, name, root, images=folder)
    with _claimed(name, root) as stage:
        cues, classes, categories = _named(list(cues), list(classes), folder, bool(from_folders))
        vocabulary = _vocabulary(name, cues, classes, categories, background, context or {})
        if cues and folder and folder.exists():
            extents = [it for each in load(folder, vocabulary) for it in extents_of(each)]
            vocabulary = with_fitting_cuts(vocabulary, extents)
        _write_recipe(write_domain(root, vocabulary, stage=stage), root, folder, {})
    return Domain(domains_in(root.resolve())[name])


def copy_of(original: str, name: str, root: Path, *, images: Path | None = None) -> Domain:
    """A domain to edit, with the original's model and fixtures, and a recipe that tunes it."""
    source = _original(original, root)
    with _claimed(name, root) as stage:
        files = copy_domain(source, root, name, stage=stage)
        for old, new in ((source.detector, files.detector), (source.data, files.data)):
            for path in old.rglob("[!.]*.*"):
                if path.is_file() and not path.relative_to(old).as_posix().startswith("."):
                    (copy := new / path.relative_to(old)).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, copy)
        settings = _inherited(read_toml(source.recipe) if source.recipe.is_file() else {})
        if source.root == BUILT_IN and (source.detector / "weights.npz").is_file():
            settings["start"] = source.name
        _write_recipe(files, root, images, settings)
    return Domain(domains_in(root.resolve())[name])


def _class_folders(folder: Path) -> list[str]:
    """The names of the folders that hold images, looking inside train, val and test."""
    ways = [image.relative_to(folder).parts[:-1] for image in find_images([folder])]
    ways = [way for way in ways if way]
    if all(len(way) > 1 and split_name(way[0]) for way in ways):
        ways = [way[1:] for way in ways]
    names = _distinct([way[0] for way in ways])
    if len(names) < 2:
        raise HybridError(
            f"{folder}: it needs a folder of images for each class, and at least two classes. "
            f"It has {names[0] if names else 'none'}."
        )
    return names


def _original(name: str, root: Path) -> DomainFiles:
    try:
        return domains_in(root).get(name) or find_domain(name)
    except UsageError:
        if Path(name).is_dir() and not is_workspace(Path(name)):
            raise UsageError(
                f"--from copies a domain. Did you mean --from-folders {name}?"
            ) from None
        raise


def _inherited(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """What of a recipe needs none of the original's images.

    A few simulated scenes keep alive what the user's images lack, such as pictures to refuse.
    """
    settings = {key: recipe[key] for key in _INHERITED if key in recipe}
    if tables := recipe.get("simulated"):
        shares = [each.get("share", 1) for each in tables]
        settings["simulated"] = [
            {key: each[key] for key in ("simulator", "unusable") if key in each}
            # Some kinds of scene cannot be drawn without the materials.
            | ({"kinds": each["kinds"]} if "kinds" in each and "materials" not in each else {})
            | {"count": SIMULATED_COUNT, "share": round(SIMULATED_SHARE * share / sum(shares), 2)}
            for each, share in zip(tables, shares, strict=True)
        ]
        from_files = {each.get("unusable") for each in recipe.get("data", [])}
        from_files -= {each.get("unusable") for each in tables}
        if recipe.get("unusable", {}).keys() - from_files:
            settings["unusable"] = recipe["unusable"]
    return settings


def _named(
    cues: list[str], classes: list[str], images: Path | None, by_folder: bool
) -> tuple[list[str], list[str], list[Variable]]:
    """The cues, classes and categories: those given, and those that the images' labels add."""
    categories = []
    if images and by_folder:
        found = _class_folders(images)
        categories = [Variable(CATEGORY, "category", tuple(found), (), "What it looks like.")]
        listed = {each.casefold() for each in found}
        classes = found + [each for each in classes if each.casefold() not in listed]
    elif images and not (cues and classes):
        labelled = load(images, None)
        cues = cues or _distinct([cue for each in labelled for cue in each.cues if cue != IGNORE])
        found = _distinct([each.label for each in labelled if each.label])
        starters = [*_distinct([cue[0].upper() + cue[1:] for cue in cues]), NONE_SEEN]
        classes = classes or (found if len(found) > 1 or not cues else starters)
    return cues, classes, categories


def _vocabulary(
    name: str,
    cues: Sequence[str],
    classes: Sequence[str],
    categories: list[Variable],
    background: str | None,
    context: Mapping[str, Sequence[str]],
) -> Vocabulary:
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise UsageError(
            f"A domain needs from 2 to {MAX_CLASSES} classes, and this has {len(classes)}. Give "
            "--cues and --classes (such as --cues rust,moss --classes Sound,Worn), or "
            "--from-folders, or --from."
        )
    if not (cues or categories):
        raise UsageError(
            "Name what the detector should see, such as --cues rust,moss. To learn the classes "
            "from a folder of images for each, use --from-folders."
        )
    variables = [Variable(cue, "cue", LEVELS) for cue in cues] + categories
    for fact, values in context.items():
        _check_names(f"values of {fact}", values)
        variables.append(Variable(fact, "context", tuple(dict.fromkeys([*values, UNKNOWN]))))
    _check_names("classes", classes)
    _check_names("facts", [each.name for each in variables])
    background = background or (NONE_SEEN if NONE_SEEN in classes else None)
    known = {each.casefold(): each for each in classes}.get((background or "").casefold())
    if background and known is None:
        raise UsageError(f'--background "{background}" is no class. {suggest(background, classes)}')
    return Vocabulary(name, tuple(variables), tuple(classes), known)


def _distinct(names: Sequence[str]) -> list[str]:
    return sorted({each.casefold(): each for each in names}.values(), key=str.casefold)


def _check_names(what: str, names: Sequence[str]) -> None:
    folded = [each.casefold() for each in names]
    for name in names:
        if folded.count(name.casefold()) > 1:
            raise UsageError(f'Two of the {what} are called "{name}". Rename one.')
        if not name.isprintable() or not re.search(r"[^\W_]", name):
            raise UsageError(f"{name!r} cannot be among the {what}. Use letters or digits.")


@contextmanager
def _claimed(name: str, root: Path) -> Iterator[Path]:
    """A folder to write the domain to. It joins the workspace whole or not at all."""
    if not re.fullmatch(r"\w[\w -]*", name) or name.endswith(" "):
        raise UsageError(f'"{name}" cannot name a domain. Use letters, digits, "-" and "_".')
    if root.is_file():
        raise HybridError(f"{root} is a file. Choose another name.")
    with staged(root) as stage:
        files = DomainFiles(name, root, root / "rules" / f"{name}.owl")
        same = [
            each.rules for each in domains_in(root).values() if each.name.lower() == name.lower()
        ]
        for path in (*same, files.ontology, files.detector, files.data):
            if path.exists():
                raise HybridError(
                    f"{path} exists already, and is left as it is. Choose another name."
                )
        yield stage


def _write_recipe(
    files: DomainFiles, root: Path, images: Path | None, settings: Mapping[str, Any]
) -> None:
    if images is None:
        place = "images" if root.name == files.name else f"images/{files.name}"
        (files.root / place).mkdir(parents=True)
    else:
        apart = images.is_absolute() and not images.resolve().is_relative_to(root.resolve())
        place = images.resolve().as_posix() if apart else route(images, root)
    recipe = {"format": RECIPE_FORMAT, **settings, "data": [{"path": place}]}
    header = "# What `hybrid train` learns from, and how. Paths start at the workspace.\n"
    write(files.recipe, header + tomlkit.dumps(recipe))
