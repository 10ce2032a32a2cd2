"""The road, the kerb and what lies behind it, and things on the road that are not drains."""

import cv2
import numpy as np

from hybrid.simulation.drain.canvas import Canvas, Cue, placement, rectangle
from hybrid.simulation.drain.materials import Materials
from hybrid.simulation.drain.textures import above, noise, pick, ring, to_pixels

ROAD = ((62, 63, 66), (95, 96, 98), (125, 124, 122), (150, 148, 143), (100, 95, 84), (84, 88, 98))
STONE = ((170, 168, 162), (190, 190, 192), (140, 138, 132), (170, 160, 142), (112, 108, 100))
BLOCKS = (*STONE, (155, 108, 92), (175, 145, 130), (185, 160, 95), (105, 105, 112))
PAINT = ((230, 190, 70), (225, 165, 55), (228, 228, 222), (215, 215, 210), (175, 65, 55))
IRON = ((58, 56, 56), (85, 80, 76), (95, 66, 48), (125, 85, 60), (62, 48, 38), (120, 118, 115))
CARS = ((225, 225, 228), (150, 153, 158), (28, 29, 33), (150, 25, 30), (30, 55, 120), (70, 74, 80))


def draw_road(canvas: Canvas, materials: Materials, kerb: float) -> None:
    """The carriageway, perhaps with a gutter and painted lines. The kerb is at x = `kerb`."""
    rng = canvas.rng
    kind, palette = (("road", ROAD), ("concrete", STONE), ("pavement", BLOCKS))[
        rng.choice(3, p=[0.72, 0.14, 0.14])
    ]
    road = materials.texture(rng, kind, 1.2).coloured(pick(rng, palette), rng.uniform(0.7, 1.4))
    canvas.paint(np.full_like(canvas.cues, 255), road)
    edge = min(kerb, 0.5)
    if rng.random() < 0.5:
        edge = -edge - rng.uniform(-0.05, 0.12)
        gutter = materials.texture(rng, "concrete" if rng.random() < 0.8 else "pavement", 1.1)
        band = canvas.roughen(canvas.strip(edge, min(kerb, 0.5) + 0.1), rng.uniform(0, 0.06))
        canvas.paint(band, gutter.coloured(pick(rng, STONE), rng.uniform(0.8, 1.7)))
    colour, width = pick(rng, PAINT, vary=0.08), rng.uniform(0.06, 0.16)
    edge -= rng.uniform(0, 0.3)
    for line in range(rng.choice(3, p=[0.5, 0.33, 0.17])):
        band = canvas.strip(edge - (2 * line + 1) * width, edge - 2 * line * width)
        band &= above(noise(rng, canvas.side, 0.9), rng.uniform(10, 110))
        paint = materials.texture(rng, "concrete", 1).coloured(colour, 0.6)
        canvas.paint(canvas.roughen(band, 0.01), paint, opacity=rng.uniform(0.7, 1))
    for _ in range(rng.poisson(1.2)):
        crack = rng.normal(0, 0.6, 2) + rng.normal(rng.normal(0, 0.03, 2), 0.025, (30, 2)).cumsum(0)
        cv2.polylines(
            canvas.pixels, [canvas.project(crack)], False, (40, 38, 36), int(rng.integers(1, 3))
        )


def draw_kerb(canvas: Canvas, materials: Materials, kerb: float, *, inlet: float) -> None:
    """`inlet` is the length of an opening in the kerb's face, or 0."""
    rng = canvas.rng
    height, back = rng.uniform(0.02, 0.15), kerb + rng.uniform(0.12, 0.25)
    colour = pick(rng, PAINT if rng.random() < 0.08 else STONE, vary=0.15)
    stone = materials.texture(rng, "concrete" if rng.random() < 0.6 else "road", 0.9)
    canvas.shade(
        canvas.strip(kerb - rng.uniform(0.01, 0.1), back), rng.uniform(0.1, 0.6), soft=0.04
    )
    face = canvas.strip(kerb, kerb + 0.025, top=height)
    canvas.paint(face, stone.coloured(colour * rng.uniform(0.45, 0.95)))
    if inlet:
        mouth = rectangle(kerb, kerb + 0.02, -inlet / 2, inlet / 2)
        dark = canvas.project(mouth, np.array([0, 0.7, 0.7, 0]) * height)
        cv2.fillPoly(canvas.pixels, [dark], (12, 11, 10))
    canvas.paint(canvas.strip(kerb + 0.025, back, z=height), stone.coloured(colour), z=height)
    kind, palette = (
        ("pavement", BLOCKS),
        ("concrete", STONE),
        ("road", ROAD),
        ("grass", ((80, 110, 50), (105, 120, 65), (60, 85, 45))),
    )[rng.choice(4, p=[0.5, 0.2, 0.12, 0.18])]
    behind = materials.texture(rng, kind, 1.4).coloured(pick(rng, palette))
    canvas.paint(canvas.strip(back, 40, z=height), behind, z=height)
    canvas.shade(canvas.strip(back - 0.006, back + 0.006, z=height), rng.uniform(0.2, 0.7))
    for y in rng.uniform(0, 1) + np.arange(-1, 2) * rng.uniform(0.6, 1):
        joint = canvas.project([[kerb, y], [kerb + 0.025, y], [back, y]], [0, height, height])
        cv2.polylines(canvas.pixels, [joint], False, (colour * 0.4).tolist(), 2)


def draw_cover(canvas: Canvas, materials: Materials, at: tuple[float, float]) -> None:
    """A solid manhole lid, a valve box, a patch of newer asphalt or a pothole."""
    rng = canvas.rng
    size, side = rng.uniform(0.3, 0.75), 128
    if rng.random() < 0.3:
        patch = canvas.mask(canvas.project(rectangle(-1, 1, -1, 1) * rng.uniform(0.2, 0.6, 2) + at))
        asphalt = materials.texture(rng, "road", 1).coloured(pick(rng, ROAD) * 0.8, 1.2)
        canvas.paint(canvas.roughen(patch, 0.04), asphalt)
        return
    if rng.random() < 0.25:
        edge = ring(14) * rng.uniform(0.8, 1.1, (14, 1)) * rng.uniform(0.06, 0.25) + at
        hole = canvas.roughen(canvas.mask(canvas.project(edge)), 0.04)
        canvas.paint(hole, materials.texture(rng, "road", 2).coloured(pick(rng, ROAD) * 0.6, 2.5))
        floor = canvas.mask(canvas.project(edge, -rng.uniform(0.05, 0.4)))
        canvas.shade(hole & ~floor, rng.uniform(0.5, 0.95), soft=0.02)
        return
    y, x = np.indices((side, side), np.float32) / (side / 2) - 1
    reach = np.hypot(x, y) if rng.random() < 0.7 else np.maximum(abs(x), abs(y))
    pitch = rng.uniform(14, 34)
    studs = (
        np.sin(pitch * x) * np.sin(pitch * y),
        np.minimum(np.sin(pitch * reach), np.sin(16 * np.arctan2(y, x)) + 0.7),
        np.minimum(np.sin(pitch * (x + y) / 1.4), np.sin(pitch * (x - y) / 1.4)) + 0.5,
    )[rng.integers(3)]
    relief = np.where(reach < 0.76, studs > 0.15, abs(reach - 0.88) > 0.025).astype(np.float32)
    tone = 0.85 + 0.15 * relief + 0.2 * (relief - np.roll(relief, (1, 1), (0, 1)))
    tone *= 0.6 + noise(rng, side, 0.9) / 320
    lid = np.dstack([tone[..., None] * pick(rng, IRON) * 1.2, 255 * (reach < 0.98)])
    canvas.stamp(to_pixels(lid), placement(lid.shape, size, size, at=at), Cue.NONE)


def draw_car(canvas: Canvas, right: float, middle: float) -> None:
    """A car whose kerbside flank is at x = `right`, built up in level slices."""
    rng = canvas.rng
    paint, centre = pick(rng, CARS, vary=0.12), np.array([right - 0.88, middle])
    plan = np.sign(ring(40)) * abs(ring(40)) ** 0.35 * (0.88, 2.1)
    canvas.shade(canvas.mask(canvas.project(plan * 1.1 + centre)), 0.8, soft=0.25)
    lens = np.linalg.solve(canvas.camera[:, :3], -canvas.camera[:, 3])
    tall = min(1.45, 0.7 * lens[2])  # a slice near the lens would fill the picture
    for z in np.arange(0.2, tall, 0.05):
        cabin = max(z - 0.9, 0)
        size = (1 - 0.4 * cabin, 0.66 - 0.55 * cabin) if cabin else 1 - 0.25 * (z - 0.55) ** 2
        gloss = 0.55 + 0.5 * min(z, 0.9) + 0.1 * np.sin(11 * z)
        colour = np.array([38, 48, 56]) * (1 + 2 * cabin) if 0 < cabin < 0.47 else paint * gloss
        slice_ = canvas.project(plan * size + centre, z)
        cv2.fillPoly(canvas.pixels, [slice_], colour.tolist())
        cv2.fillPoly(canvas.cues, [slice_], Cue.NONE)
    flank = centre[0] + np.copysign(0.88, lens[0] - centre[0])
    for axle in (middle - 1.3, middle + 1.3) if abs(lens[0] - centre[0]) > 0.95 else ():
        for radius, grey in ((0.37, 10), (0.32, 32), (0.22, 150), (np.tile([0.2, 0.05], 12), 25)):
            y, z = ring(24).T * radius
            wheel = canvas.project(np.column_stack([np.full(24, flank), axle + y]), 0.32 + z)
            cv2.fillPoly(canvas.pixels, [wheel], (grey,) * 3)
            cv2.fillPoly(canvas.cues, [wheel], Cue.NONE)
