"""Fuses a panel's annotations, image by image."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hybrid.annotations import IGNORE, Annotation
from hybrid.belief import UNDECIDED, Frame, Masses
from hybrid.belief.masses import Values
from hybrid.core.errors import HybridError
from hybrid.core.facts import Vocabulary
from hybrid.core.parallel import Report, ordered_map, reported
from hybrid.fusion.agreement import agreements, compare_experts
from hybrid.fusion.drawings import FusedDrawing, fuse_exclusive, fuse_overlapping
from hybrid.fusion.method import CERTAINTY, LabelSets, Method, combine_panel
from hybrid.fusion.panel import Panel, check_same_picture, read_panel
from hybrid.fusion.results import FusedFolders, FusedImage
from hybrid.fusion.storage import staged, write_image, write_summary
from hybrid.fusion.tiles import tile_grid

CLASS = "label"  # the question of an image's class, beside those of its facts


def fuse_folders(
    folders: Sequence[Path],
    method: Method,
    *,
    vocabulary: Vocabulary | None = None,
    extra: Sequence[str] = (),
    tile: int | None = None,
    out: Path | None = None,
    report: Report | None = None,
) -> FusedFolders:
    """Without a vocabulary, the labels are taken as written, and as excluding each other."""
    panel = read_panel(folders, vocabulary, extra=[*extra, *method.meanings])
    fuser = _Fuser(panel, method, vocabulary, tile)
    with staged(out) if out else nullcontext() as stage:

        def work(name: str) -> tuple[FusedImage, Values] | str:
            try:
                image, drawing, comparison = fuser.fuse(name)
                if stage:
                    write_image(stage, name, next(iter(panel.images[name].values())), drawing)
            except HybridError as error:
                return f"{name}: {error}"
            return image, comparison

        images, errors, totals = [], [*panel.errors], np.zeros((len(panel.experts), 4))
        for result in reported(ordered_map(work, panel.images), len(panel.images), report):
            if isinstance(result, str):
                errors.append(result)
            else:
                images.append(result[0])
                totals += result[1]
        if not images:
            raise HybridError(errors[-1])
        counts = [sum(name in image.experts for image in images) for name in panel.experts]
        fused = FusedFolders(
            method.rule,
            sorted(images, key=lambda image: -image.conflict),
            agreements(panel.experts, totals, counts),
            errors,
        )
        if stage:
            write_summary(stage, fused, panel)
    return fused


@dataclass
class _Fuser:
    panel: Panel
    method: Method
    vocabulary: Vocabulary | None
    tile: int | None

    def __post_init__(self) -> None:
        everyone = [each for said in self.panel.images.values() for each in said.values()]
        self.reliability = self.method.reliabilities(self.panel.experts)
        self.cues = sorted({shape.cue for each in everyone for shape in each.shapes} - {IGNORE})
        if not (self.cues or any(each.label or each.facts for each in everyone)):
            raise HybridError(
                "The experts used no cue or class of this domain, so there is nothing to fuse. "
                "Choose another --domain, or leave it out to take the labels as written."
            )
        self.label_sets = None
        if self.cues and (self.vocabulary is None or self.vocabulary.exclusive):
            known = (
                [each.name for each in self.vocabulary.of_kind("cue")] if self.vocabulary else []
            )
            label_sets = LabelSets(self.cues, self.method, known=known)
            for cue in self.cues:
                label_sets.parse(cue)
            # With a single class, the only question left is whether it is there.
            self.label_sets = label_sets if len(label_sets.frame) > 1 else None
        elif self.method.meanings or self.method.classes:
            raise HybridError(
                "--means and --classes need drawings of cues that exclude each other, as kinds of "
                "seabed do. Leave them out."
            )

    def fuse(self, name: str) -> tuple[FusedImage, FusedDrawing | None, Values]:
        """Also returns every expert's means of `compare_experts`, added over the questions."""
        said = self.panel.images[name]
        first = next(iter(said.values()))
        check_same_picture(list(said.values()))
        comparison = np.zeros((len(self.panel.experts), 4))
        drawing, conflicts, answers = None, [], {}
        if self.cues and (drew := [expert for expert, each in said.items() if each.annotated]):
            drawing = self._drawing([said[expert] for expert in drew], self.reliability[drew])
            comparison[drew] += drawing.comparison
            conflicts.append(float(drawing.conflict.mean()))
        for question, choices in _choices(said).items():
            panel = _as_panel(list(choices.values()))
            combined = combine_panel(panel, self.reliability[list(choices)], self.method)
            comparison[list(choices)] += compare_experts(panel)[:, 0]
            conflicts.append(float(combined.conflict[0]))
            if (decision := combined.decisions[0]) != UNDECIDED:
                answers[question] = panel[0].frame.classes[decision]
        label = answers.pop(CLASS, None)
        experts = [self.panel.experts[expert] for expert in said]
        image = FusedImage(
            name, str(first.image), experts, max(conflicts, default=0), label, answers
        )
        return image, drawing, comparison

    def _drawing(self, said: Sequence[Annotation], reliability: Values) -> FusedDrawing:
        grid = tile_grid(said[0].size, self.tile)
        if self.label_sets:
            return fuse_exclusive(said, reliability, grid, self.label_sets, self.method)
        return fuse_overlapping(said, reliability, grid, self.cues, self.method)


def _choices(said: Mapping[int, Annotation]) -> dict[str, dict[int, str]]:
    """For the image's class and each fact stated of it, what each expert chose."""
    choices: dict[str, dict[int, str]] = {}
    for expert, annotation in said.items():
        for question, choice in {**annotation.facts, CLASS: annotation.label}.items():
            if choice:
                choices.setdefault(question, {})[expert] = choice
    return choices


def _as_panel(choices: Sequence[str]) -> list[Masses]:
    frame, sure = Frame([*choices, "(another)"]), max(CERTAINTY.values())
    sets = ([1 << frame.classes.index(choice), frame.whole] for choice in choices)
    return [Masses.gather(frame, each, [[sure, 1 - sure]]) for each in sets]
