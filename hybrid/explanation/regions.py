"""Cut a view into a few regions whose borders follow the cues' edges."""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

SUPERPIXELS_PER_REGION = 5
COMPACTNESS = 0.25  # SLIC's: what a step of its grid counts for, where black against white is 1
MAP_WEIGHT = 0.6  # of a cue's edge, where black against white is 1
POSITION_WEIGHT = 2.0  # of the distance across the picture
PLAIN_MASS = 0.3  # what the whole picture counts for, where each cue counts for 1
SMALL_CUE = 0.02  # a cue that covers less than this counts for less


def cut_regions(
    pixels: NDArray[np.uint8],
    maps: Mapping[str, NDArray[np.float32]],
    *,
    count: int,
    segmenter: str,
) -> NDArray[np.intp]:
    """At most `count` regions: small on the cues, and large on plain background."""
    height, width = pixels.shape[:2]
    half = -(-width // 2), -(-height // 2)
    # Without the blur, superpixels would trace the speckle.
    shade = cv2.GaussianBlur(cv2.resize(pixels, half, interpolation=cv2.INTER_AREA), (0, 0), 1.0)
    cues = [cv2.resize(each, half) for each in maps.values()]
    features = np.dstack(
        [shade / np.float32(255 * pixels.shape[2] ** 0.5), *(MAP_WEIGHT * each for each in cues)]
    )
    cut = {"slic": _slic, "quickshift": _quickshift}[segmenter]
    superpixels = _renumber(cut(features, count * SUPERPIXELS_PER_REGION))
    mass = np.full(half[::-1], PLAIN_MASS)
    for each in cues:
        mass += each / max(each.mean(), SMALL_CUE)
    position = np.indices(half[::-1]).transpose(1, 2, 0) * POSITION_WEIGHT / np.sqrt(mass.size)
    merged = merge(superpixels, np.dstack([features, position]), mass, count)
    return merged.repeat(2, axis=0).repeat(2, axis=1)[:height, :width]


def merge(
    superpixels: NDArray[np.intp],
    features: NDArray[np.float64],
    mass: NDArray[np.float64],
    count: int,
) -> NDArray[np.intp]:
    """Ward's method on touching superpixels. Scikit-learn's cannot weigh its samples."""
    owners = superpixels.ravel()
    masses = np.bincount(owners, mass.ravel())
    sums = [np.bincount(owners, (each * mass).ravel()) for each in features.transpose(2, 0, 1)]
    means = np.column_stack(sums) / masses[:, None]
    edges = np.hstack(
        [np.stack([grid[:-1].ravel(), grid[1:].ravel()]) for grid in (superpixels, superpixels.T)]
    )
    edges = np.unique(edges[:, edges[0] != edges[1]].T @ [len(masses), 1])
    first, second = np.divmod(edges, len(masses))
    group = np.arange(len(masses))
    for _ in range(len(masses) - count):
        a, b = group[first], group[second]
        cost = ((means[a] - means[b]) ** 2).sum(1) / (1 / masses[a] + 1 / masses[b])
        best = np.where(a == b, np.inf, cost).argmin()
        pair = [a[best], b[best]]
        means[pair[0]] = masses[pair] @ means[pair] / masses[pair].sum()
        masses[pair[0]] = masses[pair].sum()
        group[group == pair[1]] = pair[0]
    return _renumber(group)[superpixels]


def _slic(features: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    """SLIC is k-means on colour and position, started from a grid.

    OpenCV's k-means runs it, because importing scikit-image's takes ten times as long as the cut.
    """
    height, width = features.shape[:2]
    position = np.indices((height, width)).transpose(1, 2, 0) / np.sqrt(height * width / count)
    grid = _renumber(position.astype(int) @ [width, 1]).astype(np.int32).reshape(-1, 1)
    points = np.dstack([features, COMPACTNESS * position]).astype(np.float32).reshape(grid.size, -1)
    stop = cv2.TERM_CRITERIA_MAX_ITER, 4, 0.0
    clusters = int(grid.max()) + 1
    _, labels, _ = cv2.kmeans(points, clusters, grid, stop, 1, cv2.KMEANS_USE_INITIAL_LABELS)
    return labels.reshape(height, width).astype(np.intp)


def _quickshift(features: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    from skimage.segmentation import quickshift

    reach = np.sqrt(features[..., 0].size / count) / 2
    return quickshift(features * 100, ratio=0.3, kernel_size=1, max_dist=reach, convert2lab=False)


def _renumber(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.unique(labels, return_inverse=True)[1].reshape(labels.shape)
