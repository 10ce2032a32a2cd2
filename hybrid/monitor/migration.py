"""From a monitor of format 1, which kept no register and no list of its pictures."""

import json
import sqlite3
from typing import Any

from hybrid.core.facts import UNKNOWN
from hybrid.runs.migration import folder_of

USUAL_AGREE = 3
_COLUMNS = "name", "latitude", "longitude", "priority"


def recover_cameras(db: sqlite3.Connection) -> None:
    """Enough to review the folder before its next round, which reads the register again."""
    known = {id: {"camera": id} for (id,) in db.execute("SELECT id FROM monitor_cameras")}
    for id, text in db.execute("SELECT id, record FROM records").fetchall():
        if camera := (record := json.loads(text)).get("camera"):
            row = id, camera.casefold(), f"{record['time']} {record['image']}"
            db.execute("INSERT INTO monitor_pictures (id, camera, name) VALUES (?, ?, ?)", row)
    for (line,) in db.execute(
        "SELECT line FROM monitor_faults UNION SELECT line FROM monitor_events"
    ):
        event = json.loads(line)
        known[event["camera"].casefold()] = event
    for each in _last_work_list(db) or known.values():
        camera = {"id": each["camera"], "folder": ""}
        camera |= {name: each[name] for name in _COLUMNS if name in each}
        register = json.dumps(camera), each.get("rain", UNKNOWN)
        db.execute("INSERT INTO monitor_register VALUES (?, ?)", register)
    # A camera remembered as many readings as had to agree. Asking for more changes no state.
    sql = "SELECT max(json_array_length(about, '$.track.recent')) FROM monitor_cameras"
    agree = max(db.execute(sql).fetchone()[0] or 0, USUAL_AGREE)
    db.execute("INSERT OR REPLACE INTO about VALUES ('agree', ?)", [json.dumps(agree)])


def _last_work_list(db: sqlite3.Connection) -> list[dict[str, Any]]:
    """Only it has the cameras' priorities and rain. A user may have moved it or saved over it."""
    try:
        layer = json.loads((folder_of(db) / "work-list.geojson").read_bytes())
        return [each["properties"] for each in layer["features"] if each["properties"]["camera"]]
    except (OSError, ValueError, KeyError, TypeError):
        return []
