"""The work list as a page, a table, a map layer and waypoints for the crew."""

import base64
import io
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from hybrid.core.files import replacing, write
from hybrid.core.tables import UTF8_MARK, write_rows
from hybrid.monitor.journal import timestamp
from hybrid.monitor.register import Asset
from hybrid.monitor.severity import Severity
from hybrid.monitor.worklist import COLUMNS, CameraStatus, uninspected_row, without_paths
from hybrid.reports.pages import render
from hybrid.reports.plot import Plot, plot
from hybrid.reports.wording import words
from hybrid.runs.export import export, feature_collection, feature_text

FILES = ("work-list.html", "work-list.gpx", "work-list.geojson", "work-list.csv")
PICTURED = 1000  # thumbnails on the page
NAMED = 200  # of the drains that are not inspected
MAP_SIZE = 1080, 420

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Uninspected:
    """The assets that have no photo. There may be very many, so their text is made only once."""

    assets: Sequence[Sequence[Any]] = ()  # each with the fields of an `Asset`
    lines: Iterable[str] = ()  # of the table, each without its rank
    features: Iterable[str] = ()


@dataclass(frozen=True)
class WorkList:
    rows: Sequence[Row]  # ranked, for the drains that have a camera or a photo
    statuses: Sequence[CameraStatus]
    severity: Severity
    uninspected: Uninspected = field(default_factory=Uninspected)
    unplaced: Sequence[Row] = ()  # photos, each with its `thumbnail`
    unread: Sequence[str] = ()  # why each of some photos could not be read


def uninspected_texts(assets: Sequence[Asset]) -> Iterator[tuple[str, str]]:
    """The line and the feature that each asset has for as long as it has no photo."""
    write_rows(table := io.StringIO(), COLUMNS, map(uninspected_row, assets))
    for asset, line in zip(assets, table.getvalue().split("\n")[1:], strict=False):
        row = uninspected_row(asset)
        told = ("camera", "name", "action", "state", "priority", "latitude", "longitude")
        yield line, feature_text({key: row[key] for key in told}, "camera")


def write_work_list(folder: Path, listed: WorkList) -> None:
    """The table comes last, because a spreadsheet that has it open can block it."""
    page, waypoints, layer, table = (folder / name for name in FILES)
    rows, rest = listed.rows, listed.uninspected
    write(page, _page(listed))
    export(waypoints, (_waypoint(row) for row in rows if row["action"] != "none"), name="title")
    with replacing(layer) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        features = (feature_text(row, "camera") for row in rows)
        stream.writelines(feature_collection(chain(features, rest.features)))
    with replacing(table) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        stream.write(UTF8_MARK)
        write_rows(stream, COLUMNS, rows)
        stream.writelines(f"{rank}{line}\n" for rank, line in enumerate(rest.lines, len(rows) + 1))


def _waypoint(row: Row) -> Row:
    """A satnav shows a name and a line or two."""
    title = f"{row['rank']} {row['camera']}{'?' * (row['action'] == 'check')}"
    said = {row["action"]: words(row["state"]), "at": row["name"], "cause": words(row["cause"])}
    return {"title": title, **said, "latitude": row["latitude"], "longitude": row["longitude"]}


def _page(listed: WorkList) -> str:
    by_id, work = {each.camera.id: each for each in listed.statuses}, listed.severity.work
    entries = [_entry(row, by_id[row["camera"]]) for row in listed.rows]
    unplaced = [dict(each) for each in listed.unplaced]
    urgent = [each for each in entries if each["action"] != "none"]
    history = (past for each in entries for past in each["history"])
    for at, each in enumerate(chain(urgent, unplaced, entries[len(urgent) :], history)):
        each["thumbnail"] = base64.b64encode(each["thumbnail"]).decode() if at < PICTURED else ""
    feared = [each["latest"] for each in urgent if each["action"] == "check"]
    feared += [each["state"] for each in unplaced]
    return render(
        "work_list.html",
        rows=entries,
        work=Counter(row["state"] for row in entries if row["action"] == "attend"),
        feared=sum(state in work for state in feared),
        unplaced=unplaced,
        unread=listed.unread,
        uninspected=len(listed.uninspected.assets),
        named=[Asset(*each) for each in listed.uninspected.assets[:NAMED]],
        map=(drawn := _map(listed)),
        dots="".join(f"M{x} {y}h0" for x, y in drawn.backdrop) if drawn else "",
        time=timestamp(time.time()),
    )


def _entry(row: Row, status: CameraStatus) -> dict[str, Any]:
    faults = {name: without_paths(it.message, status) for name, it in status.track.faults.items()}
    history = [dict(vars(past)) for past in status.history]
    return {**row, "faults": faults, "history": history, "thumbnail": status.thumbnail}


def _map(listed: WorkList) -> Plot | None:
    """The assets that are not inspected trace the streets behind those that are."""
    placed = [SimpleNamespace(**row) for row in listed.rows if row["latitude"] is not None]
    assets = listed.uninspected.assets
    others = np.array([[each[3] for each in assets], [each[2] for each in assets]], float).T
    return plot(placed, size=MAP_SIZE, backdrop=others)
