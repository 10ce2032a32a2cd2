"""Where LIME's evidence lies: on the object, or on its background."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.evaluation.alterations import Mask
from hybrid.explanation.result import Explanation
from hybrid.images.picture import Picture
from hybrid.reports.overlays import AGAINST, FOR, cue_layer, fitted, laid_over
from hybrid.reports.pages import data_uri

SIDE = 256


@dataclass(frozen=True)
class Forgetting:
    """One image's unlearn-to-explain maps. Shares are of its background's area."""

    image: str
    before: float
    after: float
    forgotten: float
    pictures: Sequence[str]  # the image, then those three maps


def share_on(area: Mask, explanation: Explanation) -> float | None:
    """The share of the weight for the class that lies in `area`; a region's is spread evenly."""
    regions = explanation.regions.ravel()
    inside = _resized(area, explanation.regions.shape[::-1]).ravel()
    weights = np.maximum(explanation.verdict.weights, 0)
    sizes = np.bincount(regions, minlength=len(weights))
    overlap = np.bincount(regions, inside, len(weights)) / np.maximum(sizes, 1)
    return float(weights @ overlap / weights.sum()) if weights.any() else None


def forgetting(
    image: str, picture: Picture, area: Mask, before: Explanation, after: Explanation
) -> Forgetting:
    """The background that spoke for the class before and no longer does: clip(before - after)."""
    small = fitted(picture.pixels, SIDE)
    background = ~_resized(area, small.size)
    masks = [_resized(_evidence(each), small.size) & background for each in (before, after)]
    masks.append(masks[0] & ~masks[1])
    layers = [
        laid_over(small, cue_layer(mask.astype(np.float32), colour, small.size))
        for mask, colour in zip(masks, (AGAINST, AGAINST, FOR), strict=True)
    ]
    first, second, lost = (float(mask.sum() / max(background.sum(), 1)) for mask in masks)
    pictures: list[Image.Image] = [small, *layers]
    return Forgetting(image, first, second, lost, [data_uri(each) for each in pictures])


def embed(vectors: NDArray[Any], *, seed: int) -> NDArray[np.float64]:
    """Points in the unit square, by PCA and then t-SNE."""
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    reduced = PCA(min(50, *vectors.shape), random_state=seed).fit_transform(vectors)
    perplexity = min(30, (len(vectors) - 1) / 3)
    points = TSNE(perplexity=perplexity, max_iter=500, random_state=seed).fit_transform(reduced)
    return (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)


def _evidence(explanation: Explanation) -> Mask:
    verdict = explanation.verdict
    regions = [each for each in verdict.shown(explanation.options) if verdict.weights[each] > 0]
    return np.isin(explanation.regions, regions)


def _resized(mask: Mask, size: Sequence[int]) -> Mask:
    return cv2.resize(mask.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT) > 0
