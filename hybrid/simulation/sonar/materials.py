"""Real pictures of empty sea bed, for targets to lie on."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from hybrid.images.find import find_images
from hybrid.images.read import read_image
from hybrid.simulation.sonar.noise import Field, chance, log_uniform


class RealBeds:
    """Each file is read once, when it is first drawn."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._files = find_images(paths)
        self._read: dict[int, np.ndarray] = {}

    def crop(self, rng: Generator, size: int) -> Field:
        """A square of bed, from 0 to 1."""
        index = int(rng.integers(len(self._files)))
        if index not in self._read:
            pixels = read_image(self._files[index]).pixels
            grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels
            self._read[index] = grey
        pixels = self._read[index]
        side = max(min(*pixels.shape, int(size * log_uniform(rng, 0.7, 2))), 1)
        row, column = (rng.integers(extent - side + 1) for extent in pixels.shape)
        square = pixels[row : row + side, column : column + side]
        square = np.rot90(square.T if chance(rng, 0.5) else square, int(rng.integers(4)))
        return np.divide(cv2.resize(square, (size, size)), 255, dtype=np.float32)
