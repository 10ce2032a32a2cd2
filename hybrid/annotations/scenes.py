"""Finds the copies, crops and recolourings of one picture, which must share a side of a split.

Every image is described once. Approximate nearest-neighbour searches propose a few partners for
each, so the time grows about linearly, and each proposal is then checked on the pixels.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from hybrid.annotations.model import Annotation
from hybrid.core.errors import HybridError
from hybrid.core.parallel import ordered_map

SIDE = 224  # an image is described at about SIDE x SIDE pixels
KEYPOINTS = 200
NEIGHBOURS = 5
PARTNERS = 6  # proposals checked for each image, from each search
MIN_INLIERS = 5
MIN_OVERLAP = 0.4  # of the smaller image
MIN_CORRELATION = 0.55
MIN_UNSTRIPED = 0.3  # the correlation that must be left without straight lines
MIN_DETAIL = 0.35  # the share of pixels with texture in both
_CHECK_SIDE = 96  # fine enough to tell look-alikes apart, coarse enough to forgive resampling
_THUMBNAIL = 12

Grey = NDArray[np.uint8]


@dataclass(frozen=True)
class _Description:
    thumbnail: Grey  # as it is; `small` has its grey levels evened out
    small: Grey
    points: NDArray[np.float32]  # (n, 2), in the pixels of `small`
    descriptors: NDArray[np.uint8]  # (n, 128)


def with_scenes(annotations: Sequence[Annotation]) -> tuple[Annotation, ...]:
    """Give every image a group. If all have one already, they are taken as they are."""
    if all(each.group for each in annotations):
        return tuple(annotations)
    linked = DisjointSet(range(len(annotations)))
    firsts: dict[object, int] = {}
    for index, scene in enumerate(find_scenes(annotations)):
        for key in (scene, annotations[index].group or scene):
            linked.merge(index, firsts.setdefault(key, index))
    names = {}
    for members in linked.subsets():
        own = [group for index in members if (group := annotations[index].group)]
        first = min(members)
        names[linked[first]] = min(own, default=f"{annotations[first].image.name}#{first}")
    return tuple(replace(each, group=names[linked[i]]) for i, each in enumerate(annotations))


def find_scenes(annotations: Sequence[Annotation]) -> list[int]:
    """For each image, the index of the first image of its scene."""
    described = list(ordered_map(_describe, annotations))
    linked = DisjointSet(range(len(described)))
    for search, check in ((_by_thumbnail, _same_frame), (_by_keypoints, _overlapping)):
        for first, second in dict.fromkeys(search(described)):
            if not linked.connected(first, second) and check(described[first], described[second]):
                linked.merge(first, second)
    firsts: dict[int, int] = {}
    return [firsts.setdefault(linked[index], index) for index in range(len(described))]


def _describe(annotation: Annotation) -> _Description:
    try:
        pixels = annotation.picture(at_least=SIDE).pixels
    except HybridError:  # whoever uses the image reports it
        pixels = np.zeros((8, 8), np.uint8)
    grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    thumbnail: Any = cv2.resize(grey, (_THUMBNAIL,) * 2, interpolation=cv2.INTER_AREA)
    large = cv2.equalizeHist(_resized(grey, SIDE))  # the same for any palette or gain
    small = _resized(large, _CHECK_SIDE)
    sift = cv2.SIFT.create(KEYPOINTS, 3, 0.02, 10, 1.6, cv2.CV_8U)
    keypoints, descriptors = sift.detectAndCompute(large, None)
    if not keypoints:
        return _Description(
            thumbnail, small, np.zeros((0, 2), np.float32), np.zeros((0, 128), np.uint8)
        )
    scale = np.divide(small.shape, large.shape)[::-1]
    points = (np.array([each.pt for each in keypoints]) + 0.25) * scale - 0.5
    return _Description(
        thumbnail, small, points.astype(np.float32), np.asarray(descriptors, np.uint8)
    )


def _resized(grey: Any, side: int) -> Any:
    scale = side / np.sqrt(grey.size)
    size = [max(round(each * scale), 8) for each in grey.shape[::-1]]
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def _turns(grey: Any) -> list[Any]:
    return [np.rot90(each, turn) for each in (grey, grey[:, ::-1]) for turn in range(4)]


def _square(grey: Grey, side: int) -> Any:
    return cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32)


def _index(vectors: NDArray[np.float32]) -> Any:
    cv2.setRNGSeed(0)
    return cv2.flann.Index(vectors, {"algorithm": 1, "trees": 2})


def _by_thumbnail(described: list[_Description]) -> Iterator[tuple[int, int]]:
    if len(described) < 2:
        return
    thumbnails = np.array([each.thumbnail for each in described], np.float32)
    thumbnails -= thumbnails.mean((1, 2), keepdims=True)
    thumbnails /= thumbnails.std((1, 2), keepdims=True) + 1e-6
    vectors = thumbnails.reshape(len(described), -1)
    index = _index(vectors)
    for first, thumbnail in enumerate(thumbnails):
        queries = np.array(_turns(thumbnail)).reshape(8, -1)
        found, distances = index.knnSearch(queries, min(3, len(vectors)), params={"checks": 64})
        alike = distances < 0.6 * vectors.shape[1]  # a correlation over 0.7
        for second in found[alike][np.argsort(distances[alike])][:PARTNERS].tolist():
            yield min(first, second), max(first, second)


def _by_keypoints(described: list[_Description]) -> Iterator[tuple[int, int]]:
    owners = np.repeat(np.arange(len(described)), [len(each.points) for each in described])
    if len(owners) <= NEIGHBOURS:
        return
    sample = np.concatenate([each.descriptors for each in described[:: len(described) // 50 + 1]])
    axes = np.linalg.eigh(np.sqrt(sample.T, dtype=np.float32) @ np.sqrt(sample, dtype=np.float32))
    projection = axes.eigenvectors[:, -32:]

    def projected(descriptors: NDArray[np.uint8]) -> NDArray[np.float32]:
        return np.sqrt(descriptors, dtype=np.float32) @ projection

    vectors = np.concatenate([projected(each.descriptors) for each in described])
    index = _index(vectors)
    for first, each in enumerate(described):
        if not len(each.points):
            continue
        queries = projected(np.concatenate([each.descriptors, _mirrored(each.descriptors)]))
        found, distances = index.knnSearch(queries, NEIGHBOURS, params={"checks": 24})
        # A neighbour counts by how much closer it is than the farthest, which is taken as chance.
        weights = 1 - distances / (distances[:, -1:] + 1e-6)
        votes: Counter[int] = Counter()
        for owner, weight in zip(owners[found[weights > 0.3]], weights[weights > 0.3], strict=True):
            votes[int(owner)] += weight
        del votes[first]
        for second, weight in votes.most_common(PARTNERS):
            if weight > 0.8:
                yield min(first, second), max(first, second)


def _mirrored(descriptors: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The SIFT descriptors that the mirror image would have."""
    cells = descriptors.reshape(-1, 4, 4, 8)[:, ::-1]
    return cells[..., -np.arange(8)].reshape(-1, 128)


def _same_frame(first: _Description, second: _Description) -> bool:
    one, other = (_square(each.small, 64) for each in (first, second))
    everywhere = np.ones(one.shape, bool)
    contrast = np.ptp(first.thumbnail)
    return cv2.absdiff(first.thumbnail, second.thumbnail).max() <= contrast / 40 or any(
        _agree(one, np.ascontiguousarray(turned), everywhere, plain=0.95)
        for turned in _turns(other)
    )


def _overlapping(first: _Description, second: _Description) -> bool:
    for descriptors in (first.descriptors, _mirrored(first.descriptors)):
        one, other = (np.sqrt(each, dtype=np.float32) for each in (descriptors, second.descriptors))
        pairs = [
            (best[0].queryIdx, best[0].trainIdx)
            for best in cv2.BFMatcher().knnMatch(one, other, k=2)
            if len(best) == 2 and best[0].distance < 0.8 * best[1].distance
        ]
        if len(pairs) < MIN_INLIERS:
            continue
        here, there = np.transpose(pairs)
        matrix, inliers = cv2.estimateAffine2D(
            first.points[here], second.points[there], ransacReprojThreshold=1.5, maxIters=300
        )
        if matrix is not None and inliers.sum() >= MIN_INLIERS:
            stretch = np.linalg.svd(matrix[:, :2], compute_uv=False)
            if stretch[0] < 5 and stretch[1] > 0.2 and _aligned(first.small, second.small, matrix):
                return True
    return False


def _aligned(first: Grey, second: Grey, matrix: Any) -> bool:
    """Compare in the frame of the image that shows the shared area at the smaller scale."""
    area = abs(np.linalg.det(matrix[:, :2]))
    if area > 1:
        first, second, matrix, area = second, first, cv2.invertAffineTransform(matrix), 1 / area
    size = second.shape[::-1]
    blurred = cv2.GaussianBlur(first.astype(np.float32), (0, 0), 0.4 / np.sqrt(area))
    moved = cv2.warpAffine(blurred, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    shared = cv2.warpAffine(np.ones_like(blurred), matrix, size) > 0.99
    enough = shared.sum() >= MIN_OVERLAP * min(first.size * area, second.size)
    return bool(enough) and _agree(moved, second.astype(np.float32), shared, plain=np.inf)


def _agree(one: Any, other: Any, where: NDArray[np.bool_], *, plain: float) -> bool:
    """Whether the fine detail is the same. Shading, a frame or a logo in common is not enough.

    Two like objects on a bare background agree in what little detail there is, so such pictures
    must reach the correlation `plain`.
    """
    bands = [
        cv2.GaussianBlur(a, (0, 0), 0.7) - cv2.GaussianBlur(a, (0, 0), 2) for a in (one, other)
    ]
    first, second = (np.tanh(band / 4)[where] for band in bands)
    needed = MIN_CORRELATION if np.mean(first * second > 0.1) > MIN_DETAIL else plain
    if _correlation(first, second) <= needed:
        return False
    first, second = (np.tanh(_without_stripes(band) / 4)[where] for band in bands)
    return _correlation(first, second) > MIN_UNSTRIPED


def _correlation(first: Any, second: Any) -> float:
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) + 1e-6))


def _without_stripes(detail: Any) -> Any:
    """Every frame of a sonar's waterfall has the same lines along its track."""
    for axis in 0, 1:
        detail = detail - np.median(detail, axis=axis, keepdims=True)
    return detail
