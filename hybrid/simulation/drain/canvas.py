"""A camera above the ground, and the picture that it sees."""

import math
from enum import IntEnum
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from hybrid.simulation.drain.textures import Pixels, Texture, above, noise

NEAREST = 0.05  # metres; points behind the camera are drawn as if this far in front


Spot = tuple[float, float]
ON_GRATE = (0.0, 0.0)


class Cue(IntEnum):
    """What lies on top at a pixel. The names, in lower case, are those of the maps."""

    NONE = 0
    GRATE = 1
    LEAVES = 2
    MUD = 3
    PLASTIC_BOTTLE = 4
    WATER = 5


def aim(rng: Generator, *, span: float, slack: float, side: int) -> NDArray[np.float64]:
    """A 3 x 4 camera that sees `span` metres across, centred within `slack` of the origin."""
    half_view = math.radians(rng.uniform(17, 32))
    pitch = rng.triangular(half_view + 0.12, 1.1, math.pi / 2)  # the horizon stays out of sight
    # People stand square to the kerb more often than not.
    yaw = rng.integers(4) * math.pi / 2 + rng.normal(0, 0.08 if rng.random() < 0.5 else 0.7)
    ahead = np.array([math.sin(yaw), math.cos(yaw), 0]) * math.cos(pitch)
    ahead[2] = -math.sin(pitch)
    right = np.array([math.cos(yaw), -math.sin(yaw), 0])
    turn = np.stack([right, np.cross(ahead, right), ahead])
    focal = side / 2 / math.tan(half_view)
    position = np.append(rng.uniform(-slack, slack, 2), 0) - ahead * span * focal / side
    lens = np.array([[focal, 0, side / 2], [0, focal, side / 2], [0, 0, 1]])
    return lens @ np.column_stack([turn, -turn @ position])


def rectangle(left: float, right: float, near: float, far: float) -> NDArray[np.float64]:
    return np.array([[left, near], [right, near], [right, far], [left, far]])


def placement(
    shape: tuple[int, ...], width: float, length: float, *, at: ArrayLike = (0, 0), angle: float = 0
) -> NDArray[np.float64]:
    """The 3 x 3 matrix that lays an image of this shape on the ground."""
    cos, sin = math.cos(angle), math.sin(angle)
    x, y = np.asarray(at)
    centred = [[width / shape[1], 0, -width / 2], [0, length / shape[0], -length / 2], [0, 0, 1]]
    return np.array([[cos, -sin, x], [sin, cos, y], [0, 0, 1]]) @ centred


class Canvas:
    """Things are painted from the bottom up, so `cues` always says what is visible."""

    def __init__(self, rng: Generator, camera: NDArray[np.float64], side: int) -> None:
        self.rng = rng
        self.camera = camera
        self.side = side
        self.pixels: Pixels = np.zeros((side, side, 3), np.uint8)
        self.cues = np.zeros((side, side), np.uint8)
        self.outline = np.zeros((side, side), np.uint8)
        step = self.project(np.eye(3, 2, -1) / 5)
        self.per_metre = 5 * float(np.linalg.norm(step[1:] - step[0], axis=1).max())

    def project(self, points: ArrayLike, z: ArrayLike = 0.0) -> NDArray[np.int32]:
        """Pixel positions of ground points (..., 2) at height `z`."""
        seen = np.asarray(points) @ self.camera[:, :2].T + self.camera[:, 3]
        seen += np.asarray(z)[..., None] * self.camera[:, 2]
        return (seen[..., :2] / np.maximum(seen[..., 2:], NEAREST)).astype(np.int32)

    def plane(self, z: float = 0.0) -> NDArray[np.float64]:
        """The homography from the level plane at height `z` to pixels."""
        return np.column_stack([self.camera[:, :2], self.camera[:, 3] + z * self.camera[:, 2]])

    def mask(self, *outlines: NDArray[np.int32]) -> Pixels:
        mask = np.zeros_like(self.cues)
        cv2.fillPoly(mask, outlines, 255)
        return mask

    def strip(self, left: float, right: float, *, z: float = 0, top: float | None = None) -> Pixels:
        """An endless band along the kerb, whose right edge may be at another height."""
        corners = np.column_stack([rectangle(left, right, -40, 40), np.zeros(4), np.ones(4)])
        corners[:, 2] = z if top is None else (z, top, top, z)
        seen = corners @ self.camera.T
        kept = []
        for start, end in zip(seen, np.roll(seen, -1, axis=0), strict=True):
            if start[2] > NEAREST:
                kept.append(start)
            if (start[2] > NEAREST) != (end[2] > NEAREST):
                kept.append(start + (end - start) * (NEAREST - start[2]) / (end[2] - start[2]))
        if not kept:
            return self.mask()
        seen = np.array(kept)
        return self.mask((seen[:, :2] / seen[:, 2:]).astype(np.int32))

    def lay(self, mask: Pixels, matrix: NDArray[np.float64], *, z: float = 0) -> Pixels:
        """A one-channel image, placed on the ground by `matrix`, as the camera sees it."""
        laid = np.zeros_like(self.cues)
        if box := self._bounds(mask, matrix, z):
            laid[box] = self._warp(mask, self.plane(z) @ matrix, box, cv2.BORDER_CONSTANT)
        return laid

    def stamp(self, sprite: Pixels, matrix: NDArray[np.float64], cue: Cue, *, z: float = 0) -> None:
        """Paint an RGBA image. It counts as the cue wherever it is more than faintly there."""
        if box := self._bounds(sprite, matrix, z):
            seen = self._warp(sprite, self.plane(z) @ matrix, box, cv2.BORDER_CONSTANT)
            self.pixels[box] = mix(self.pixels[box], seen[..., :3], seen[..., 3])
            self.cues[box][seen[..., 3] > 70] = cue

    def paint(
        self,
        mask: Pixels,
        texture: Texture,
        cue: Cue = Cue.NONE,
        *,
        z: float = 0,
        opacity: float = 1,
    ) -> None:
        """Tile a texture on the ground inside the mask."""
        if not (box := self._box(*cv2.boundingRect(mask))):
            return
        tile = texture.tile(self.per_metre)
        metres = texture.metres
        at = self.rng.uniform(-0.3, 0.3, 2) * metres
        angle = self.rng.integers(4) * math.pi / 2 if texture.square else self.rng.uniform(0, 7)
        matrix = placement(tile.shape, metres, metres, at=at, angle=angle)
        seen = self._warp(tile, self.plane(z) @ matrix, box, cv2.BORDER_WRAP)
        seen = cv2.transform(seen, texture.tint)
        if opacity < 1:
            seen = cv2.addWeighted(seen, opacity, self.pixels[box], 1 - opacity, 0)
        cv2.copyTo(seen, mask[box], self.pixels[box])
        cv2.copyTo(np.full(seen.shape[:2], cue, np.uint8), mask[box], self.cues[box])

    def shade(self, mask: Pixels, strength: float, *, soft: float = 0) -> None:
        """Darken under the mask, whose edge is spread over `soft` metres."""
        if (reach := min(int(soft * self.per_metre), 60)) > 1:
            mask = cv2.blur(mask, (reach, reach))
        if box := self._box(*cv2.boundingRect(mask)):
            light = cv2.cvtColor(
                cv2.convertScaleAbs(mask[box], None, -strength, 255), cv2.COLOR_GRAY2RGB
            )
            self.pixels[box] = cv2.multiply(self.pixels[box], light, scale=1 / 255)

    def roughen(self, mask: Pixels, metres: float) -> Pixels:
        """The mask with a crumbling edge, about `metres` wide."""
        reach = int(np.clip(metres * self.per_metre, 2, 60))
        soft = cv2.blur(mask, (reach, reach))
        return above(soft, noise(self.rng, self.side, 0.9))

    def _bounds(self, image: Pixels, matrix: NDArray[np.float64], z: float) -> Any:
        corners = rectangle(0, image.shape[1], 0, image.shape[0]) @ matrix[:2, :2].T + matrix[:2, 2]
        return self._box(*cv2.boundingRect(self.project(corners, z)))

    def _box(self, x: int, y: int, width: int, height: int) -> Any:
        left, right = max(x, 0), min(x + width, self.side)
        top, bottom = max(y, 0), min(y + height, self.side)
        return np.s_[top:bottom, left:right] if left < right and top < bottom else None

    @staticmethod
    def _warp(image: Pixels, matrix: NDArray[np.float64], box: Any, border: int) -> Pixels:
        rows, columns = box
        shift = np.array([[1, 0, -columns.start], [0, 1, -rows.start], [0, 0, 1]])
        size = columns.stop - columns.start, rows.stop - rows.start
        return cv2.warpPerspective(image, shift @ matrix, size, borderMode=border)


def mix(under: Pixels, over: Pixels, alpha: Pixels) -> Pixels:
    weight = alpha.astype(np.float32) / 255
    return cv2.blendLinear(over, under, weight, 1 - weight)
