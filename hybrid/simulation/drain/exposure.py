"""Light on the scene, and what a camera makes of it."""

import cv2
import numpy as np
from numpy.random import Generator

from hybrid.simulation.drain.litter import INKS, WHITES, scribble
from hybrid.simulation.drain.textures import Pixels, above, noise, pick, to_pixels


def light(rng: Generator, pixels: Pixels, water: Pixels) -> Pixels:
    """Stains and damp, then perhaps the shadow of a tree, a pole or a wall. Water mirrors the
    sky, so it takes no stain and little shadow."""
    side = len(pixels)
    stains = noise(rng, side, 1.3, cut=int(rng.integers(120, 512))).astype(np.float32)
    gain = 1 + (stains - 128) * np.float32(rng.uniform(0.0005, 0.0035))
    if rng.random() < 0.15:  # wet things glint
        gain += (noise(rng, side, 0.9) > rng.uniform(190, 235)) * np.float32(rng.uniform(0.3, 1))
    gain += (1 - gain) * water
    shadow = np.zeros((side, side), np.uint8)
    match rng.choice(4, p=[0.6, 0.15, 0.15, 0.1]):
        case 1:
            shadow = above(noise(rng, side, 1.6, cut=400), rng.uniform(110, 160))
        case 2:
            cv2.fillPoly(shadow, [rng.integers(-side, 2 * side, (4, 2), np.int32)], 255)
        case 3:
            for ends in rng.integers(
                -side // 2, 3 * side // 2, (rng.integers(1, 5), 2, 2)
            ).tolist():
                cv2.line(shadow, ends[0], ends[1], 255, int(rng.integers(2, side // 8 + 3)))
    reach = int(rng.integers(2, side // 16 + 3))
    dark = cv2.blur(shadow, (reach, reach)) * np.float32(rng.uniform(0.25, 0.65) / 255)
    dark *= 1 - 0.6 * water
    gains = cv2.merge([gain * (1 - dark * share) for share in (1.05, 1, 0.9)])
    return cv2.multiply(pixels, gains, dtype=cv2.CV_8U)


def expose(rng: Generator, pixels: Pixels) -> Pixels:
    """Exposure from dusk to noon, white balance, contrast and saturation."""
    mean = sum(cv2.mean(pixels)[:3]) / 3 + 1
    gain = max(mean**0.6 * 6.4 * rng.lognormal(0, 0.27), 36) / mean
    gain = min(gain, rng.uniform(200, 250) / (np.quantile(pixels[::8, ::8], 0.93) + 1))
    saturation = 0 if rng.random() < 0.01 else rng.uniform(0.65, 1.2)
    colour = saturation * np.eye(3) + (1 - saturation) / 3
    warmth = rng.normal(0, 0.035)
    balance = np.diag([1 + warmth, rng.normal(1, 0.015), 1 - warmth]) if saturation else np.eye(3)
    contrast = rng.uniform(0.8, 1.2)
    offset = np.full(3, gain * mean * (1 - contrast))
    return cv2.transform(pixels, np.column_stack([gain * contrast * balance @ colour, offset]))


def record(rng: Generator, pixels: Pixels) -> Pixels:
    """Softness or sharpening, sensor noise, a caption or a box drawn on top, and JPEG."""
    side = len(pixels)
    soft = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.5, 1.1) * side / 224)
    if rng.random() < 0.1:  # a small picture, enlarged
        few = int(side * rng.uniform(0.35, 0.7))
        pixels = cv2.resize(
            cv2.resize(pixels, (few, few), interpolation=cv2.INTER_AREA), (side, side)
        )
    sharpen = rng.uniform(-1, 0.6)
    pixels = cv2.addWeighted(pixels, 1 + sharpen, soft, -sharpen, 0)
    grain = cv2.merge([noise(rng, side, 0) for _ in range(3)])
    strength = 0.14 * rng.random() ** 2
    pixels = cv2.addWeighted(pixels, 1, grain, strength, -128 * strength)
    if rng.random() < 0.15:
        at = rng.integers((0, 10), (side // 2, side)).tolist()
        size = rng.uniform(0.25, 0.7) * side / 224
        cv2.putText(
            pixels, scribble(rng, rng.integers(5, 18)), at, 0, size, WHITES[0], 1, cv2.LINE_AA
        )
    if rng.random() < 0.04:
        corners = rng.integers(side, size=(2, 2)).tolist()
        cv2.rectangle(pixels, corners[0], corners[1], pick(rng, INKS).tolist(), 2)
    _, jpeg = cv2.imencode(
        ".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 98))]
    )
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB))


def _glow(rng: Generator, side: int, radius: float, *, within: float) -> Pixels:
    y, x = np.indices((side, side), np.float32) / side - 0.5
    centre = rng.uniform(-within, within, 2).tolist()
    reach = np.hypot(x - centre[0], (y - centre[1]) * rng.uniform(0.7, 1.4)) / radius
    return np.exp(-(reach ** rng.choice([2, 2, 4, 12])))[..., None]


def night(rng: Generator, pixels: Pixels) -> Pixels:
    """Too dark to read, whatever a far lamp adds."""
    lamp = pick(rng, [(255, 255, 255), (255, 255, 255), (255, 170, 80), (170, 200, 255)], vary=0.03)
    dark = pixels * (rng.uniform(3, 21) / (pixels.mean() + 1)) * lamp / 255
    for _ in range(rng.choice([0, 0, 1, 2])):
        dark += _glow(rng, len(pixels), rng.uniform(0.02, 0.1), within=0.6) * lamp
    return to_pixels(dark + rng.normal(0, 6 * rng.random() ** 2, pixels.shape))


def glare(rng: Generator, pixels: Pixels) -> Pixels:
    """The sun or a headlight in the lens, or the whole frame burnt out."""
    if rng.random() < 0.4:
        lift = rng.uniform(0, 200)
        return to_pixels(pixels * ((rng.uniform(235, 380) - lift) / (np.median(pixels) + 1)) + lift)
    bloom = _glow(rng, len(pixels), rng.uniform(0.35, 0.7), within=0.16)
    sun = np.array([1, rng.uniform(0.93, 1), rng.uniform(0.8, 1)])
    return to_pixels(pixels + (bloom * rng.uniform(260, 520) + rng.uniform(0, 60)) * sun)


def wet_lens(rng: Generator, pixels: Pixels) -> Pixels:
    """A film of water or mist blurs all; drops each show the scene small and upside down."""
    side, drops = len(pixels), int(rng.integers(15, 60)) * (rng.random() < 0.67)
    blur = rng.uniform(1.2, 5) if drops else rng.triangular(3, 4, 12)
    seen = cv2.GaussianBlur(pixels, (0, 0), blur * side / 224)
    for x, y, radius in (rng.uniform((0, 0, 0.03), (1, 1, 0.12), (drops, 3)) * side).astype(int):
        under = seen[y : y + 2 * radius + 2, x : x + 2 * radius + 2]
        v, u = np.indices(under.shape[:2]) / (radius + 1) - 1
        reach = np.hypot(u, v)[..., None]
        inside = cv2.resize(seen[::-4, ::-4], under.shape[1::-1]) * (
            1.15 + 0.4 * v[..., None] * reach
        )
        alpha = np.clip(5 - 5 * reach, 0, 1)
        under[:] = to_pixels(under * (1 - alpha) + inside * alpha)
    mist = max(rng.uniform(-0.3, 0.45), 0)
    return to_pixels(cv2.GaussianBlur(seen, (0, 0), side / 200) * (1 - mist) + 200 * mist)


def not_a_street(rng: Generator, side: int) -> Pixels:
    """A page, a chart, noise, a gradient or a clutter of flat things."""
    kind = rng.integers(5)
    if kind == 0:
        cells = int(rng.choice([2, 3, 8, 32, side, side]))
        cloud = rng.integers(256, size=(cells, cells, rng.choice([1, 3])), dtype=np.uint8)
        return cv2.resize(np.repeat(cloud, 3 // cloud.shape[2], axis=2), (side, side))
    if kind == 1:
        y, x = np.indices((side, side)) // rng.integers(3, side // 4 + 4)
        return rng.integers(256, size=(2, 3), dtype=np.uint8)[(x + y * rng.integers(2)) % 2]
    paper = rng.integers(256, size=3) if rng.random() < 0.4 else pick(rng, WHITES, vary=0.04)
    pixels = np.full((side, side, 3), paper, np.uint8)
    for _ in range(rng.integers(30) if kind > 2 else 0):
        colour, corners = (
            rng.integers(256, size=3).tolist(),
            rng.integers(side, size=(2, 2)).tolist(),
        )
        if rng.random() < 0.6:
            cv2.rectangle(pixels, corners[0], corners[1], colour, int(rng.choice([-1, -1, 1])))
        else:
            cv2.circle(pixels, corners[0], corners[1][0] // 4, colour, -1, cv2.LINE_AA)
    step = int(rng.integers(6, 30))
    for y in range(step, side, step) if kind < 4 else ():
        ink = (20,) * 3 if paper.mean() > 110 else (235,) * 3
        cv2.putText(
            pixels, scribble(rng, rng.integers(60)), (6, y), 0, step / 40, ink, 1, cv2.LINE_AA
        )
    return pixels
