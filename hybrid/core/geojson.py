"""A GeoJSON file's features. What their geometries mean is for the caller to say."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hybrid.core.errors import HybridError
from hybrid.core.tables import column_key
from hybrid.core.text import read_text

SUFFIXES = (".geojson", ".json")
_MALFORMED: tuple[type[Exception], ...]
_MALFORMED = ValueError, LookupError, TypeError, AttributeError, RecursionError


@dataclass(frozen=True)
class Feature:
    id: Any
    properties: Mapping[str, Any]  # those that are filled in, as `column_key` spells them
    geometry: Mapping[str, Any] | None


def read_geojson(path: Path) -> tuple[list[Feature], str | None]:
    """The features, and their coordinate system if the file names one, as a GIS may."""
    with reading_geojson(path):
        document = json.loads(read_text(path))
        listed = document["features"] if document["type"] == "FeatureCollection" else [document]
        crs = (document.get("crs") or {}).get("properties", {}).get("name")
        return list(map(_feature, listed)), crs


@contextmanager
def reading_geojson(path: Path, *others: type[Exception]) -> Iterator[None]:
    """Name the file in the errors that a part of the wrong shape causes."""
    malformed = _MALFORMED + others
    try:
        yield
    except malformed as error:
        raise HybridError(f"{path}: it is not valid GeoJSON: {error}. Export it again.") from error


def _feature(feature: Mapping[str, Any]) -> Feature:
    given = (feature.get("properties") or {}).items()
    filled = {column_key(key): value for key, value in given if value not in (None, "")}
    return Feature(feature.get("id"), filled, feature.get("geometry", feature))
