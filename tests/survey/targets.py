"""Finding a simulated line's target without a detector: it is where the picture is brightest."""

import cv2
import numpy as np
from pyproj import Geod

from hybrid.survey.reading.formats import open_file
from hybrid.survey.reading.pieces import Hints, Outline

WGS84 = Geod(ellps="WGS84")


def bright_outline(piece):
    rows, columns = np.nonzero(cv2.blur(piece.pixels * piece.valid, (9, 9)) > 150)
    return Outline(np.percentile([columns, rows], [1, 99], axis=1))


def brightest(path, **hints):
    """The target's degrees, what the geometry says of it with its size, and the file's warnings."""
    source = open_file(path, Hints(**hints))
    piece = source.pieces[0]()
    outline = bright_outline(piece)
    (place,) = piece.geometry.degrees(outline.centre[None])
    span = np.linalg.norm(np.diff(piece.geometry.metres(outline.points), axis=0))
    return place, piece.geometry.describe(outline) | {"span_m": span}, " ".join(source.warnings)


def metres(one, other):
    return WGS84.inv(*one, *other)[2]
