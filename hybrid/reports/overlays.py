"""Cue maps and LIME weights as transparent layers to lay over a picture."""

from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, ImageOps

from hybrid.explanation.result import Explanation, Surrogate
from hybrid.perception.levels import covered
from hybrid.perception.view import MAX_ASPECT

Size = tuple[int, int]

FOR, AGAINST = "#2f9be8", "#f08a12"
SHADED_FROM = 0.3  # of the strongest weight; a fainter region is only outlined
# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
CUE_COLOURS = ("#f0e442", "#cc79a7", "#009e73", "#d55e00", "#56b4e9", "#e69f00", "#0072b2")


def cue_colour(index: int) -> str:
    return CUE_COLOURS[index % len(CUE_COLOURS)]


def fitted_size(pixels: NDArray[np.uint8], longest: int) -> Size:
    """The size whose longer side is this long. A thin strip is widened, as for the network."""
    shares = np.divide(pixels.shape[1::-1], max(pixels.shape[:2])).clip(1 / MAX_ASPECT)
    return round(longest * shares[0]), round(longest * shares[1])


def fitted(pixels: NDArray[np.uint8], longest: int) -> Image.Image:
    return Image.fromarray(pixels).resize(fitted_size(pixels, longest), reducing_gap=2.0)


def laid_over(picture: Image.Image, layer: Image.Image, *, grey: bool = True) -> Image.Image:
    """On a grey copy, so that the picture's own palette cannot be mistaken for the layer."""
    under = (ImageOps.grayscale(picture) if grey else picture).convert("RGB")
    under.paste(layer, mask=layer)
    return under


def cue_layer(
    cue_map: NDArray[np.float32], colour: str, size: Size, region: NDArray[np.float32] | None = None
) -> Image.Image:
    """Tinted as far as it counts towards the coverage: outside `region` it is only outlined."""
    share = _enlarged(cue_map, size)
    counts = covered(share) * (1 if region is None else _enlarged(region, size).clip(0, 1))
    alpha = (counts * 120).astype(np.uint8)
    _outline(alpha, share > 0.5)
    layer = Image.new("RGBA", size, colour)
    layer.putalpha(Image.fromarray(alpha))
    return with_region(layer, region)


def is_partial(region: NDArray[np.float32] | None) -> bool:
    """Whether coverage was measured on less than the whole picture."""
    return region is not None and bool((region < 0.5).any())


def with_region(image: Image.Image, region: NDArray[np.float32] | None) -> Image.Image:
    """With a white line round the area in which coverage was measured."""
    if region is None or not is_partial(region):
        return image
    line, marked = np.zeros(image.size[::-1], np.uint8), image.copy()
    _outline(line, _enlarged(region, image.size) > 0.5)
    marked.paste("black", mask=Image.fromarray(cv2.dilate(line, np.ones((4, 4)))))
    marked.paste("white", mask=Image.fromarray(cv2.dilate(line, np.ones((2, 2)))))
    return marked


class LimeLayers:
    """Draws an explanation's surrogates at one size."""

    def __init__(self, explanation: Explanation, size: Size) -> None:
        self.size, self.options = size, explanation.options
        enlarged = cv2.resize(
            explanation.regions.astype(np.uint16), size, interpolation=cv2.INTER_NEAREST_EXACT
        )
        self._regions = enlarged
        areas = np.bincount(explanation.regions.ravel())
        self._spread = np.maximum(areas / np.median(areas), 1)
        self._hatch = np.add.outer(np.arange(size[1]), np.arange(size[0])) % 12 < 3
        self._masks: dict[int, NDArray[np.bool_]] = {}

    def draw(self, surrogate: Surrogate, numbers: Mapping[int, int] | None = None) -> Image.Image:
        """Blue is for, and hatched orange against; the stronger, the more solid.

        A large region's weight is spread over its area, or a slight one would catch the eye most.
        In a weak explanation it is only outlined.
        """
        alphas = np.zeros((2, *self._regions.shape), np.uint8)
        shown = surrogate.shown(self.options)
        sizes = np.abs(surrogate.weights)
        for region in reversed(shown):
            weight, mask = surrogate.weights[region], self._mask(region)
            alpha = alphas[int(weight < 0)]
            density = abs(weight) / self._spread[region] / sizes.max()
            if density >= SHADED_FROM and not (surrogate.weakness and self._spread[region] > 1):
                alpha[mask] = 160 * density**1.5
                if weight < 0:
                    alpha[mask & self._hatch] = 70 + 170 * density
            _outline(alpha, mask, int(60 + 195 * abs(weight) / sizes.max()))
        layer = Image.new("RGBA", self.size, FOR)
        layer.paste(AGAINST, mask=Image.fromarray(alphas[1] > alphas[0]))
        layer.putalpha(Image.fromarray(np.maximum(*alphas)))
        pen, radius = ImageDraw.Draw(layer), max(self.size) / 42
        for region, number in (numbers or {}).items():
            if region in shown:
                depth = cv2.distanceTransform(
                    np.pad(self._mask(region), 1).view(np.uint8), cv2.DIST_L2, 3
                )
                centre = np.clip(
                    cv2.minMaxLoc(depth)[3], radius, np.subtract(self.size, radius)
                ).tolist()
                pen.circle(centre, radius, "white")
                pen.text(
                    centre, str(number), "#17202b", font(round(radius * 1.35), bold=True), "mm"
                )
        return layer

    def _mask(self, region: int) -> NDArray[np.bool_]:
        """Rounded off, since regions were cut on a coarser grid."""
        if region not in self._masks:
            reach = max(self.size) // 56 | 1
            inside = (self._regions == region) * np.uint8(255)
            self._masks[region] = cv2.blur(inside, (reach, reach)) > 127
        return self._masks[region]


@cache
def font(size: int, *, bold: bool = False) -> ImageFont.FreeTypeFont:
    """Matplotlib's DejaVu Sans, without importing it. Pillow's own font has no accents."""
    spec = find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    folder = Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf"
    return ImageFont.truetype(folder / f"DejaVuSans{'-Bold' * bold}.ttf", size)


def _enlarged(grid: NDArray[np.float32], size: Size) -> NDArray[np.float32]:
    return np.asarray(cv2.resize(grid, size, interpolation=cv2.INTER_CUBIC), np.float32)


def _outline(alpha: NDArray[np.uint8], mask: NDArray[np.bool_], opacity: int = 255) -> None:
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(
        alpha, contours, -1, [opacity], max(round(max(alpha.shape) / 400), 1), cv2.LINE_AA
    )
