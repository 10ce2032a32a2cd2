"""survey.gpkg: the contacts, the track and what was searched, as layers for a GIS."""

from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

import shapely

from hybrid.survey.outputs.geopackage import GisLayer, write_geopackage
from hybrid.survey.outputs.shapes import track_line
from hybrid.survey.searching.ledger import Ledger

TRACK_COLUMNS, SEARCHED_COLUMNS = ("file", "track_m", "seconds"), ("file", "searched_m2", "pixel_m")


def write_layers(
    path: Path,
    ledger: Ledger,
    searched: Mapping[str, Any],
    rows: Sequence[Mapping[str, Any]],
    columns: Sequence[str],
) -> None:
    """`searched` is each source's area. A row with no position is kept, without a point."""
    contacts = [(_point(row), row) for row in rows if row["box"]]
    tracks, areas = [], []
    for source, summary in ledger.summaries().items():
        about = vars(summary) | {"file": PurePath(summary.name).name}
        if track := track_line(summary.track):
            tracks.append((track, {key: about[key] for key in TRACK_COLUMNS}))
        if area := searched.get(source):
            areas.append((area, {key: about[key] for key in SEARCHED_COLUMNS}))
    layers = {
        "contacts": GisLayer("POINT", columns, contacts),
        "track": GisLayer("MULTILINESTRING", TRACK_COLUMNS, tracks),
        "searched": GisLayer("MULTIPOLYGON", SEARCHED_COLUMNS, areas),
    }
    write_geopackage(path, layers)


def _point(row: Mapping[str, Any]) -> Any:
    return None if row["latitude"] is None else shapely.Point(row["longitude"], row["latitude"])
