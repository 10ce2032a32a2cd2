"""A round over a folder of crews' photos."""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from hybrid.classification.domain import Domain
from hybrid.core.parallel import Report
from hybrid.core.text import read_bytes
from hybrid.core.version import __version__
from hybrid.monitor.list_files import uninspected_texts
from hybrid.monitor.photos import drains
from hybrid.monitor.photos.asset_file import read_assets
from hybrid.monitor.photos.intake import take_in
from hybrid.monitor.photos.listing import publish
from hybrid.monitor.register import Asset
from hybrid.monitor.results import Round
from hybrid.runs import Run

ASTRAY_M = 1000  # if no photo is this near an asset, the register's positions are suspect
TRIED = 50  # of the photos


class AssetRegister:
    """A register's file, which is parsed only if a run does not hold this version of it."""

    def __init__(self, path: Path, crs: str | None) -> None:
        self.path, self._crs = path, crs
        self.stamp = f"{hashlib.sha256(read_bytes(path)).hexdigest()} {crs} {__version__}"

    @cached_property
    def assets(self) -> list[Asset]:
        """The most urgent first, and otherwise as the file has them."""
        return sorted(read_assets(self.path, self._crs), key=lambda each: each.priority)

    def keep_in(self, run: Run) -> None:
        if run.about.get("assets") != self.stamp:
            assets = self.assets
            with run.transaction() as db:
                drains.keep_assets(run, assets)
                db.execute("DELETE FROM monitor_uninspected")
                db.executemany(
                    "INSERT INTO monitor_uninspected VALUES (?, ?)", uninspected_texts(assets)
                )
                run.note({"assets": self.stamp})
            del self.assets


def photo_round(
    run: Run,
    domain: Domain,
    folder: Path,
    rain: Mapping[str, str],
    fix_error_m: float | None,
    report: Report,
) -> Round:
    """Read the folder's new photos, and write the events and the work list."""
    done = Round()
    with run.transaction() as db:
        run.note({"rain": rain})
        if fix_error_m and fix_error_m != run.about.get("fix_error_m"):
            run.note({"fix_error_m": fix_error_m})
            db.execute("UPDATE monitor_photos SET how = NULL WHERE error_m IS NULL")
    take_in(run, domain, folder, done, report)
    publish(run, domain, done)
    if _is_astray(run, done):
        done.warnings.append(
            "No photo was taken near any asset. Check the register's columns, which may be "
            "swapped, and --crs."
        )
    return done


def _is_astray(run: Run, done: Round) -> bool:
    places = [
        (it["latitude"], it["longitude"]) for it in done.unplaced if it["latitude"] is not None
    ]
    if not (places and drains.has_register(run)):
        return False
    matched = run.query(
        "SELECT 1 FROM monitor_photos WHERE drain NOT NULL AND latitude NOT NULL LIMIT 1"
    )
    return not matched and not any(
        drains.neighbours(run, *each, ASTRAY_M) for each in places[:TRIED]
    )
