"""A recipe: the TOML file that says what a detector learns from, and how."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from hybrid.core.errors import HybridError
from hybrid.core.formats import check_format
from hybrid.core.text import read_toml
from hybrid.core.validation import Count, Number, Positive, TomlTable, Whole, validated

FORMAT = 1


@dataclass(frozen=True)
class Data(TomlTable):
    """A folder or file of labelled images."""

    path: str
    share: Positive | None = None
    classes: list[str] = field(default_factory=list)
    label: str | None = None
    rename: dict[str, str] = field(default_factory=dict)
    facts: dict[str, str] = field(default_factory=dict)
    absent: list[str] = field(default_factory=list)
    unusable: str | None = None
    boxes: Literal["fill", "bound"] = "fill"
    tile: list[Count] = field(default_factory=list)
    every: Count = 1
    skip: list[str] = field(default_factory=list)
    group: str | None = None
    hold_out: bool = True

    def demands(self) -> dict[str, bool]:
        sides = len(self.tile) in (0, 2) and self.tile == sorted(self.tile)
        return {"tile takes the least and the greatest side, such as [128, 256]": sides}


@dataclass(frozen=True)
class Simulated(TomlTable):
    simulator: str
    share: Positive | None = None
    count: Count = 3000
    kinds: dict[str, Number] = field(default_factory=dict)
    materials: str | None = None
    on_background: bool = False
    options: dict[str, Any] = field(default_factory=dict)
    held_out_options: dict[str, Any] = field(default_factory=dict)
    unusable: str | None = None


@dataclass(frozen=True)
class Augment(TomlTable):
    enabled: bool = True
    rotation: Number = 15.0
    turns: bool = False
    zoom: Number = 0.2
    light: Number = 0.5
    blur: Number = 0.5


@dataclass(frozen=True)
class Background(TomlTable):
    """Ways to stop a detector from reading the class off what surrounds the object."""

    swap: Number = 0.0
    remove: Number = 0.0
    beside: Number = 0.0
    distant: Number = 0.0
    unlearning: list[Number] = field(default_factory=list)

    @property
    def moves(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("swap", "remove", "beside", "distant")}

    def demands(self) -> dict[str, bool]:
        total = sum(self.moves.values())
        return {"swap, remove, beside and distant must add up to at most 1": total <= 1}


@dataclass(frozen=True)
class Brightness(TomlTable):
    """Cues to model-label by brightness, around the boxes of the recipe's `focus`."""

    dark: str
    bright: str
    ground: str


@dataclass(frozen=True)
class Split(TomlTable):
    by: Literal["scene", "random"] = "scene"
    stratify: bool = True
    val: Number = 0.15
    test: Number = 0.15
    folds: Annotated[Whole, Field(ge=2)] | None = None
    fold: Whole = 0
    balance: Literal["none", "over", "under", "both"] = "none"
    seed: Whole = 0

    def demands(self) -> dict[str, bool]:
        return {
            "val and test are shares, and must sum to under 1": self.val + self.test < 1,
            "fold counts from 0 and must be less than folds": (
                self.folds is None or self.fold < self.folds
            ),
        }


@dataclass(frozen=True)
class Recipe(TomlTable):
    """Every field is described in docs/training.md."""

    format: Whole = FORMAT
    architecture: Literal["shared", "per-cue", "black-box", "published", "cooccurrence"] = "shared"
    outputs: Literal["singletons", "power-set", "hard"] = "singletons"
    backbone: str = "MobileNetV3Large"
    weights: str = "hub"
    start: str | None = None
    tune: Literal["frozen", "late", "most", "full"] = "frozen"
    shallow: bool = False
    size: Whole = 224
    stretch: bool = False
    any_way_up: bool = False
    grey: bool = False
    width: Annotated[Whole, Field(ge=8)] = 64
    focus: str | None = None
    veto: dict[str, str] = field(default_factory=dict)
    region: str | None = None
    steps: Count = 1500
    views: Count = 2400
    batch: Count = 16
    learning_rate: Number | None = None
    patience: Whole = 5
    seed: Whole = 0
    decided_from: Number = 0.8
    temperatures: dict[str, Positive] = field(default_factory=dict)
    spreads: dict[str, list[Positive]] = field(default_factory=dict)
    odds: dict[str, dict[str, Number]] = field(default_factory=dict)
    unusable: dict[str, str] = field(default_factory=dict)
    split: Split = Split()
    augment: Augment = Augment()
    background: Background = Background()
    brightness: Brightness | None = None
    data: list[Data] = field(default_factory=list)
    simulated: list[Simulated] = field(default_factory=list)

    def demands(self) -> dict[str, bool]:
        sources = [*self.data, *self.simulated]
        focused = self.veto or self.brightness or any(self.background.moves.values())
        return {
            "it names no images. Add a [[data]] table with a path": bool(sources),
            "size must be a multiple of 32, up to 1024": self.size in range(32, 1025, 32),
            "spreads takes three numbers for a cue": {*map(len, self.spreads.values())} <= {3},
            "veto, [background] and [brightness] need `focus`, the cue that outlines the object": (
                self.focus is not None or not focused
            ),
        }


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
    check_format(table.get("format", FORMAT), FORMAT, path)
    return validated(Recipe, table, path)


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
