"""Scenes whose maps are known, in the colours of lessons whose maps are not."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.images.picture import Picture
from hybrid.perception.view import filled
from hybrid.training.adaptation.features import InnerFeatures
from hybrid.training.adaptation.lessons import LabelledLook

REPAINTED = 0.5  # the chance that a cue takes the colour of something in a lesson


def restyled(
    scenes: Sequence[LabelledLook], like: Sequence[InnerFeatures], cues: Sequence[str]
) -> Iterator[LabelledLook]:
    """The scenes in the lessons' light, with some cues repainted.

    A cue may take any colour that the detector took for a cue, so colour alone tells none apart.
    """
    change, rng = _light(scenes, [each.lesson for each in like]), np.random.default_rng(0)
    for scene in scenes:
        pixels = cv2.transform(filled(scene.picture, grey=False), change).astype(np.float32)
        for cue in (each for each in cues if each in scene.maps and rng.random() < REPAINTED):
            if (share := np.nan_to_num(scene.maps[cue])).any():
                shade = pixels.mean(axis=2)
                shade -= np.average(shade, weights=share)
                paint = _colour_of_a_cue(like[int(rng.integers(len(like)))], rng)
                paint = paint + rng.uniform(0.5, 1) * shade[..., None]
                pixels += share[..., None] * (paint - pixels)
        yield replace(scene, picture=Picture(pixels.clip(0, 255).astype(np.uint8)))


def _colour_of_a_cue(look: InnerFeatures, rng: np.random.Generator) -> NDArray[np.float32]:
    odds = np.exp(look.logits.max(axis=0).clip(max=0), dtype=float)
    return look.colours[rng.choice(len(odds), p=odds / odds.sum())]


def _light(scenes: Sequence[LabelledLook], like: Sequence[LabelledLook]) -> NDArray[np.float64]:
    """The least change of colours that gives them the other pictures' mean and scatter."""
    (mean, scatter), (wanted_mean, wanted_scatter) = _colours(scenes), _colours(like)
    root, inverse = _power(scatter, 0.5), _power(scatter, -0.5)
    matrix = inverse @ _power(root @ wanted_scatter @ root, 0.5) @ inverse
    return np.column_stack([matrix, wanted_mean - matrix @ mean])


def _colours(lessons: Sequence[LabelledLook]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    each = (filled(it.picture, grey=False)[::8, ::8].reshape(-1, 3) for it in lessons)
    colours = np.concatenate([*each])
    return colours.mean(axis=0), np.cov(colours.T, bias=True) + np.eye(3)


def _power(matrix: NDArray[np.float64], power: float) -> NDArray[np.float64]:
    sizes, axes = np.linalg.eigh(matrix)
    return axes * sizes**power @ axes.T
