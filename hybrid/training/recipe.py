"""A recipe: the TOML file that says what a detector learns from, and how."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from hybrid.core.errors import HybridError, suggest
from hybrid.core.text import read_toml

FORMAT = 1
T = TypeVar("T")


@dataclass(frozen=True)
class Data:
    """A folder or file of labelled images."""

    path: str
    share: float | None = None
    classes: list[str] = field(default_factory=list)
    label: str | None = None
    rename: dict[str, str] = field(default_factory=dict)
    facts: dict[str, str] = field(default_factory=dict)
    absent: list[str] = field(default_factory=list)
    unusable: str | None = None
    boxes: Literal["fill", "bound"] = "fill"
    tile: list[int] = field(default_factory=list)
    every: int = 1
    skip: list[str] = field(default_factory=list)
    group: str | None = None
    hold_out: bool = True


@dataclass(frozen=True)
class Simulated:
    simulator: str
    share: float | None = None
    count: int = 3000
    kinds: dict[str, float] = field(default_factory=dict)
    materials: str | None = None
    on_background: bool = False
    options: dict[str, Any] = field(default_factory=dict)
    held_out_options: dict[str, Any] = field(default_factory=dict)
    unusable: str | None = None


@dataclass(frozen=True)
class Augment:
    enabled: bool = True
    rotation: float = 15.0
    turns: bool = False
    zoom: float = 0.2
    light: float = 0.5
    blur: float = 0.5


@dataclass(frozen=True)
class Background:
    """Ways to stop a detector from reading the class off what surrounds the object."""

    swap: float = 0.0
    remove: float = 0.0
    beside: float = 0.0
    distant: float = 0.0
    unlearning: list[float] = field(default_factory=list)

    @property
    def moves(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("swap", "remove", "beside", "distant")}


@dataclass(frozen=True)
class Brightness:
    """Cues to model-label by brightness, around the boxes of the recipe's `focus`."""

    dark: str
    bright: str
    ground: str


@dataclass(frozen=True)
class Split:
    by: Literal["scene", "random"] = "scene"
    stratify: bool = True
    val: float = 0.15
    test: float = 0.15
    folds: int | None = None
    fold: int = 0
    balance: Literal["none", "over", "under", "both"] = "none"
    seed: int = 0


@dataclass(frozen=True)
class Recipe:
    """Every field is described in docs/training.md."""

    format: int = FORMAT
    architecture: Literal["shared", "per-cue", "black-box", "published", "cooccurrence"] = "shared"
    outputs: Literal["singletons", "power-set", "hard"] = "singletons"
    backbone: str = "MobileNetV3Large"
    weights: str = "hub"
    start: str | None = None
    tune: Literal["frozen", "late", "most", "full"] = "frozen"
    shallow: bool = False
    size: int = 224
    stretch: bool = False
    any_way_up: bool = False
    grey: bool = False
    width: int = 64
    focus: str | None = None
    veto: dict[str, str] = field(default_factory=dict)
    region: str | None = None
    steps: int = 1500
    views: int = 2400
    batch: int = 16
    learning_rate: float | None = None
    patience: int = 5
    seed: int = 0
    decided_from: float = 0.8
    temperatures: dict[str, float] = field(default_factory=dict)
    spreads: dict[str, list[float]] = field(default_factory=dict)
    odds: dict[str, dict[str, float]] = field(default_factory=dict)
    unusable: dict[str, str] = field(default_factory=dict)
    split: Split = Split()
    augment: Augment = Augment()
    background: Background = Background()
    brightness: Brightness | None = None
    data: list[Data] = field(default_factory=list)
    simulated: list[Simulated] = field(default_factory=list)


def read_recipe(path: Path, changes: Mapping[str, Any] | None = None) -> Recipe:
    """`changes` replace the file's settings; a dotted name reaches into a table."""
    if not path.exists():
        raise HybridError(
            f"{path}: there is no recipe. Write one that names your labelled images:\n"
            '[[data]]\npath = "photos"'
        )
    table = read_toml(path)
    for dotted, value in (changes or {}).items():
        *parents, name = dotted.split(".")
        within = table
        for parent in parents:
            within = within.setdefault(parent, {})
            if not isinstance(within, dict):
                raise HybridError(f"{path}: {parent} is not a table, so {dotted} cannot be set.")
        within[name] = value
    recipe = _build(Recipe, table, f"{path}: ")
    _check(recipe, path)
    return recipe


def located(recipe: Recipe, root: Path) -> Recipe:
    """The same recipe with its paths, which are relative to the workspace, made absolute."""

    def locate(path: str) -> str:
        return str((root / Path(path).expanduser()).resolve())

    return replace(
        recipe,
        weights=recipe.weights if recipe.weights in ("hub", "random") else locate(recipe.weights),
        start=locate(recipe.start) if recipe.start and ".npz" in recipe.start else recipe.start,
        data=[replace(each, path=locate(each.path)) for each in recipe.data],
        simulated=[
            replace(each, materials=each.materials and locate(each.materials))
            for each in recipe.simulated
        ],
    )


def _check(recipe: Recipe, path: Path) -> None:
    sources: list[Data | Simulated] = [*recipe.data, *recipe.simulated]
    split, moves = recipe.split, sum(recipe.background.moves.values())
    demands = {
        f"this release reads format {FORMAT}. Upgrade hybrid": recipe.format == FORMAT,
        "it names no images. Add a [[data]] table with a path": bool(sources),
        "size must be a multiple of 32, up to 1024": recipe.size in range(32, 1025, 32),
        "steps, views and batch must be at least 1": min(recipe.steps, recipe.views, recipe.batch)
        > 0,
        "count must be at least 1": all(each.count for each in recipe.simulated),
        "a temperature must be more than 0": all(recipe.temperatures.values()),
        "spreads takes three numbers above 0 for a cue": all(
            len(each) == 3 and all(each) for each in recipe.spreads.values()
        ),
        "width must be at least 8": recipe.width >= 8,
        "split.val and split.test are shares, and must sum to under 1": split.val + split.test < 1,
        "split.fold counts from 0 and must be less than split.folds": (
            split.folds is None or (split.folds >= 2 and split.fold < split.folds)
        ),
        "a share must be more than 0": all(each.share != 0 for each in sources),
        "every must be at least 1": all(each.every >= 1 for each in recipe.data),
        "tile takes the least and the greatest side, such as [128, 256]": all(
            not each.tile or (len(each.tile) == 2 and 0 < each.tile[0] <= each.tile[1])
            for each in recipe.data
        ),
        "veto, [background] and [brightness] need `focus`, the cue that outlines the object": (
            recipe.focus is not None or not (moves or recipe.brightness or recipe.veto)
        ),
        "swap, remove, beside and distant must add up to at most 1": moves <= 1,
    }
    for demand, met in demands.items():
        if not met:
            raise HybridError(f"{path}: {demand}.")


def _build(kind: type[T], table: Mapping[str, Any], where: str) -> T:
    hints = get_type_hints(kind)
    values = {}
    for written, value in table.items():
        name = written.casefold().replace("-", "_")
        if name not in hints:
            raise HybridError(f'{where}there is no setting "{written}". {suggest(name, hints)}')
        values[name] = _convert(hints[name], value, f"{where}{name}")
    try:
        return kind(**values)
    except TypeError:
        lacking = next(each.name for each in fields(kind) if each.name not in values)  # type: ignore[arg-type]
        raise HybridError(f'{where}"{lacking}" is missing. Add it.') from None


def _convert(hint: Any, value: Any, where: str) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Any:
        return value
    if origin in (Union, UnionType):
        return _convert(arguments[0], value, where)
    if origin is Literal:
        if str(value).casefold() not in arguments:
            raise HybridError(f'{where} cannot be "{value}". {suggest(str(value), arguments)}')
        return value.casefold()
    if origin is list:
        values = value if isinstance(value, list) else [value]
        return [_convert(arguments[0], each, where) for each in values]
    if isinstance(value, dict) and origin is dict:
        return {key: _convert(arguments[1], each, f"{where}.{key}") for key, each in value.items()}
    if isinstance(value, dict) and hasattr(hint, "__dataclass_fields__"):
        return _build(hint, value, f"{where}: ")
    if hint in (int, float) and type(value) in (int, hint) and 0 <= value < float("inf"):
        return hint(value)
    if hint in (str, bool) and type(value) is hint:
        return value
    wanted = {
        int: "a whole number, 0 or more",
        float: "a number, 0 or more",
        str: "text in quotes",
        bool: "true or false",
    }
    raise HybridError(f"{where} is {value!r}, but must be {wanted.get(hint, 'a table')}.")
