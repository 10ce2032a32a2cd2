"""A recipe: the TOML file that says what a detector learns from, and how."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from hybrid.core.errors import HybridError
from hybrid.core.formats import migrate
from hybrid.core.text import read_toml
from hybrid.core.validation import Count, Number, Positive, TomlTable, Whole, validated

FORMAT = 2


@dataclass(frozen=True)
class Architecture:
    """What a kind of network gives and needs."""

    draws_maps: bool = False
    names_class: bool = False  # a baseline, which goes round the rules
    has_gate: bool = False
    square: bool = False  # it ends in a dense layer, so it takes one size only
    untrained: str | None = None  # its description, if it has no pretrained trunk


# What the linear architecture reads. A recipe that changes any other setting is one for Keras.
LINEAR_SETTINGS = {
    *("format", "architecture", "size", "stretch", "region", "seed", "keep_cuts", "split", "data"),
    *("decided_from", "temperatures", "spreads", "odds"),
    *("path", "share", "classes", "rename", "every", "skip", "label", "facts", "absent", "group"),
    "hold_out",
}
LINEAR_BACKBONE = "EfficientNetB0"
FROM_LABELS = 0  # as a size

ARCHITECTURES = {
    "linear": Architecture(draws_maps=True),
    "shared": Architecture(draws_maps=True, has_gate=True),
    "per-cue": Architecture(square=True, untrained="One small network for each cue"),
    "black-box": Architecture(names_class=True, has_gate=True),
    "published": Architecture(names_class=True, square=True),
    "cooccurrence": Architecture(
        draws_maps=True, square=True, untrained="A perceptron on 24 co-occurrence features"
    ),
}


@dataclass(frozen=True)
class Images(TomlTable):
    """A folder or file of labelled images, and which of them to use."""

    path: str
    share: Positive | None = None
    classes: list[str] = field(default_factory=list)
    rename: dict[str, str] = field(default_factory=dict)
    every: Count = 1
    skip: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Data(Images):
    """Images for the detector, and what they teach it."""

    label: str | None = None
    facts: dict[str, str] = field(default_factory=dict)
    absent: list[str] = field(default_factory=list)
    unusable: str | None = None
    boxes: Literal["fill", "bound"] = "fill"
    outlines: str | None = None
    tile: list[Count] = field(default_factory=list)
    clutter: bool = False
    close_up: list[str] = field(default_factory=list)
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
class SearchData(Images):
    """Images for the finder. `share` is of its crops, and `paste` of the objects set in them."""

    paste: Number = 0.0
    span: list[Count] = field(default_factory=list)
    weights: dict[str, Number] = field(default_factory=dict)

    def demands(self) -> dict[str, bool]:
        spans = len(self.span) in (0, 2) and self.span == sorted(self.span)
        return {"span takes the least and the greatest length, such as [16, 96]": spans}


@dataclass(frozen=True)
class SearchSimulated(TomlTable):
    """Simulated objects to paste into the finder's crops."""

    simulator: str
    kind: str
    paste: Positive
    span: tuple[Count, Count] = (16, 96)
    count: Count = 500


@dataclass(frozen=True)
class SearchSketched(TomlTable):
    """Mines to paste into the finder's crops, drawn at the size at which a survey shows them."""

    paste: Positive
    count: Count = 4000
    span: ClassVar[Sequence[int]] = ()


@dataclass(frozen=True)
class Search(TomlTable):
    """The finder, which searches a picture at full size for the `focus`."""

    data: list[SearchData]
    simulated: list[SearchSimulated] = field(default_factory=list)
    sketched: SearchSketched | None = None
    steps: Count = 4000
    batch: Count = 32
    learning_rate: Positive = 0.004
    interest: dict[str, dict[str, Number]] = field(default_factory=dict)
    listed_from: Annotated[Number, Field(le=1)] = 0.5


@dataclass(frozen=True)
class Augment(TomlTable):
    enabled: bool = True
    rotation: Number = 15.0
    turns: bool = False
    zoom: Number = 0.2
    light: Number = 0.5
    blur: Number = 0.5
    invert: Number = 0.0
    screenshot: Number = 0.0
    close: Number = 0.3
    hide: Number = 0.0


@dataclass(frozen=True)
class Background(TomlTable):
    """Ways to stop a detector from reading the class off what surrounds the object."""

    swap: Number = 0.0
    remove: Number = 0.0
    beside: Number = 0.0
    distant: Number = 0.0
    coarse: Number = 0.0
    unlearning: list[Number] = field(default_factory=list)

    @property
    def moves(self) -> dict[str, float]:
        return {name: each for name, each in vars(self).items() if name != "unlearning"}

    def demands(self) -> dict[str, bool]:
        total = sum(self.moves.values())
        return {"swap, remove, beside, distant and coarse must add up to at most 1": total <= 1}


@dataclass(frozen=True)
class Brightness(TomlTable):
    """Cues to model-label by brightness, around the boxes of the recipe's `focus`."""

    dark: str
    bright: str
    ground: str


@dataclass(frozen=True)
class SplitSettings(TomlTable):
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
    architecture: Literal[
        "linear", "shared", "per-cue", "black-box", "published", "cooccurrence"
    ] = "shared"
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
    depth: Annotated[Whole, Field(le=4)] = 0
    focus: str | None = None
    region: str | None = None
    steps: Count = 1500
    views: Count = 2400
    batch: Count = 16
    learning_rate: Number | None = None
    optimizer: Literal["adam", "muon"] = "adam"
    patience: Whole = 5
    seed: Whole = 0
    keep_cuts: bool = False
    decided_from: Number = 0.8
    temperatures: dict[str, Positive] = field(default_factory=dict)
    spreads: dict[str, list[Positive]] = field(default_factory=dict)
    odds: dict[str, dict[str, Number]] = field(default_factory=dict)
    unusable: dict[str, str] = field(default_factory=dict)
    foreign: str = "other"
    split: SplitSettings = SplitSettings()
    augment: Augment = Augment()
    background: Background = Background()
    brightness: Brightness | None = None
    search: Search | None = None
    data: list[Data] = field(default_factory=list)
    simulated: list[Simulated] = field(default_factory=list)

    @property
    def traits(self) -> Architecture:
        return ARCHITECTURES[self.architecture]

    @property
    def fits_cuts(self) -> bool:
        """Levels that come with a model or a simulator mean something already, and stay."""
        return not (self.keep_cuts or self.start or self.simulated)

    @property
    def for_keras(self) -> list[str]:
        """The settings that it changes, and that the linear architecture has no use for."""
        tables = [(self, Recipe()), *((each, Data(each.path)) for each in self.data)]
        return [
            name
            for table, plain in tables
            for name, value in vars(table).items()
            if name not in LINEAR_SETTINGS and value != getattr(plain, name)
        ]

    def demands(self) -> dict[str, bool]:
        unread = self.for_keras if self.architecture == "linear" else []
        sources = [*self.data, *self.simulated]
        focused = self.search or self.brightness or any(self.background.moves.values())
        focused = focused or any(each.outlines or each.close_up for each in self.data)
        return {
            "it names no images. Add a [[data]] table with a path": bool(sources),
            "size must be a multiple of 32, up to 1024": self.size in range(0, 1025, 32),
            f'{", ".join(unread)} would have no effect. Set architecture = "shared"': not unread,
            "spreads takes three numbers for a cue": {*map(len, self.spreads.values())} <= {3},
            "[search], [background], [brightness], outlines and close_up need `focus`, the cue "
            "that outlines the object": self.focus is not None or not focused,
        }


def read_recipe(path: Path, changes: Mapping[str, Any] | None = None) -> Recipe:
    """`changes` replace the file's settings; a dotted name reaches into a table."""
    if not path.exists():
        raise HybridError(
            f"{path}: there is no recipe. Write one that names your labelled images:\n"
            '[[data]]\npath = "photos"'
        )
    table = read_toml(path)
    table = migrate(table, table.get("format", 1), [_without_veto], path) | {"format": FORMAT}
    for dotted, value in (changes or {}).items():
        *parents, name = dotted.split(".")
        within = table
        for parent in parents:
            within = within.setdefault(parent, {})
            if not isinstance(within, dict):
                raise HybridError(f"{path}: {parent} is not a table, so {dotted} cannot be set.")
        within[name] = value
    recipe, named = validated(Recipe, table, path), {name.casefold() for name in table}
    if "architecture" not in named and not recipe.for_keras:
        recipe = replace(recipe, architecture="linear")
    if recipe.architecture == "linear":
        size = recipe.size if "size" in named else FROM_LABELS
        return replace(recipe, size=size, backbone=LINEAR_BACKBONE)
    return recipe


def _without_veto(table: dict[str, Any]) -> dict[str, Any]:
    """Format 1 let a category withdraw the object's map. That is now for the rules to judge."""
    return {name: value for name, value in table.items() if name.casefold() != "veto"}


def located(recipe: Recipe, root: Path) -> Recipe:
    """The same recipe with its paths, which are relative to the workspace, made absolute."""

    def locate(path: str) -> str:
        return str((root / Path(path).expanduser()).resolve())

    search = recipe.search
    return replace(
        recipe,
        weights=recipe.weights if recipe.weights in ("hub", "random") else locate(recipe.weights),
        start=locate(recipe.start) if recipe.start and ".npz" in recipe.start else recipe.start,
        data=[
            replace(each, path=locate(each.path), outlines=each.outlines and locate(each.outlines))
            for each in recipe.data
        ],
        search=search
        and replace(search, data=[replace(each, path=locate(each.path)) for each in search.data]),
        simulated=[
            replace(each, materials=each.materials and locate(each.materials))
            for each in recipe.simulated
        ],
    )
