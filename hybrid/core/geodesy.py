"""Coordinate systems. Longitude comes before latitude, and easting before northing."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hybrid.core.errors import UsageError, require_extra

Points = NDArray[np.float64]

RADIUS_M = 6_378_137.0  # of WGS 84
SQUARED_ECCENTRICITY = 0.00669437999014


def parse_crs(text: str) -> Any:
    """A projected or geographic system, from its code or its definition."""
    require_extra("survey", "pyproj")
    from pyproj import CRS
    from pyproj.exceptions import CRSError

    try:
        crs = CRS.from_user_input(text)
    except CRSError:
        crs = None
    if crs is None or not (crs.is_projected or crs.is_geographic):
        raise UsageError(
            f'"{text}" is not a known coordinate system. Give its code, such as EPSG:32619.'
        )
    return crs


def to_degrees(crs: str) -> Callable[[Points], Points]:
    """From a coordinate system to WGS 84. A point that has no place there becomes NaN."""
    from pyproj import Transformer

    transformer = Transformer.from_crs(parse_crs(crs), "EPSG:4326", always_xy=True)

    def convert(points: Points) -> Points:
        degrees = np.column_stack(transformer.transform(*points.T.tolist()))
        return np.where(np.abs(degrees) <= (360, 90), degrees, np.nan)

    return convert


def from_degrees(crs: str) -> Callable[[Points], Points]:
    """From WGS 84 to a coordinate system. A point that has no place there becomes NaN."""
    from pyproj import Transformer

    transformer = Transformer.from_crs("EPSG:4326", crs, always_xy=True)

    def convert(degrees: Points) -> Points:
        points = np.column_stack(transformer.transform(*degrees.T.tolist()))
        return np.where(np.isfinite(points), points, np.nan)

    return convert


def metres_per_degree(latitude: Any) -> Points:
    """Eastwards and northwards."""
    angle = np.radians(latitude)
    bulge = 1 - SQUARED_ECCENTRICITY * np.sin(angle) ** 2
    east, north = np.cos(angle) / bulge**0.5, (1 - SQUARED_ECCENTRICITY) / bulge**1.5
    return np.stack([east, north], axis=-1) * np.radians(RADIUS_M)


def offsets(degrees: Points, origin: Points) -> Points:
    """Metres east and north of `origin`: true to a few centimetres within a kilometre."""
    return wrapped(degrees - origin) * metres_per_degree(origin[..., 1])


def shifted(origin: Points, metres: Points) -> Points:
    """The degrees that lie so many metres east and north of `origin`."""
    return wrapped(origin + metres / metres_per_degree(origin[..., 1]))


def wrapped(degrees: Points) -> Points:
    """From -180 to 180."""
    return (degrees + 180) % 360 - 180
