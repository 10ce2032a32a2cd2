"""The model card. Training rewrites its own section and leaves what people wrote around it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from hybrid.training.calibration import HeldOutScore
from hybrid.training.recipe import Recipe
from hybrid.training.sources import SampleSource

START = "<!-- hybrid train rewrites from here -->"
END = "<!-- to here -->"


def model_card(
    path: Path,
    domain: str,
    recipe: Recipe,
    sources: Sequence[SampleSource],
    steps: int,
    scores: Mapping[str, HeldOutScore],
) -> str:
    total = sum(source.share for source in sources if source.train)
    lines = [
        f"{_network(recipe)} It sees about {recipe.size} x {recipe.size} pixels "
        + ("in grey" if recipe.grey else "in colour")
        + (
            f", and took {steps:,} steps of {recipe.batch} images with seed {recipe.seed}."
            if steps
            else "."
        ),
        "",
        "| Images | Kind | Trained on | Held out | Share of training |",
        "|---|---|--:|--:|--:|",
        *(
            f"| {each.name} | {each.kind} | {len(set(each.train)):,} | {len(each.held_out):,} "
            f"| {each.share / total * bool(each.train):.0%} |"
            for each in sources
        ),
        "",
    ]
    if search := recipe.search:
        lines += [f"The finder took {search.steps:,} steps of {search.batch} crops.", ""]
    if scores:
        lines += [
            f"Held-out images were chosen by {'scene' if recipe.split.by == 'scene' else 'lot'}. "
            "They also set the calibration and when to stop, so new images may score lower."
            if steps
            else "Each image below was read by heads that were fitted without its scene. These "
            "images also set the thresholds and the calibration, so new ones may score lower.",
            "",
            "| Fact | Right | Held-out images |",
            "|---|--:|--:|",
            *(
                f"| {name} | {score.right / score.images:.1%} | {score.images} |"
                for name, score in scores.items()
            ),
        ]
    else:
        lines.append("Nothing was held out, so the model is neither calibrated nor tested.")
    return with_training(path, domain, lines)


def with_training(path: Path, domain: str, lines: Sequence[str]) -> str:
    """The card at `path`, or a new one, with these lines as its section on training."""
    blank = f"# The {domain} detector\n\n{START}{END}\n"
    written = path.read_text(encoding="utf-8") if path.exists() else blank
    before, _, rest = written.partition(START)
    section = ["", "## Training", "", *lines, ""]
    return "\n".join([before + START, *section, END + (rest.partition(END)[2] or "\n")])


def _network(recipe: Recipe) -> str:
    if recipe.architecture == "linear":
        return f"Linear heads on the frozen {recipe.backbone} that ships with hybrid."
    from hybrid.training.backbones import BACKBONES, backbone_named  # it imports Keras

    if recipe.traits.untrained:
        return f"{recipe.traits.untrained}, trained from nothing."
    origin = recipe.start or Path(recipe.weights).name
    if origin == "hub":
        origin = BACKBONES[backbone_named(recipe.backbone)].hub or "Keras's ImageNet release"
    return (
        f"The `{recipe.architecture}` architecture on {recipe.backbone}, with starting weights "
        f'from `{origin}` and `tune = "{recipe.tune}"`.'
    )
