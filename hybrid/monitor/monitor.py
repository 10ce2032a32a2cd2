"""The monitor: round after round, over cameras or over crews' photos, kept in a run."""

import logging
import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Self

from hybrid.classification.domain import Domain
from hybrid.classification.loading import DomainLike, as_domain
from hybrid.core.errors import HybridError, UsageError, suggest
from hybrid.core.failures import describe
from hybrid.core.files import PathLike
from hybrid.core.parallel import Report
from hybrid.images.find import RUN_FILE
from hybrid.monitor.journal import LOGS, Journal
from hybrid.monitor.list_files import FILES
from hybrid.monitor.photos import drains, tables
from hybrid.monitor.photos.folder import AssetRegister, photo_round
from hybrid.monitor.photos.listing import PHOTOS_FILE, publish
from hybrid.monitor.photos.placing import Where, place_named
from hybrid.monitor.register import Asset, Camera, rain_at, read_rain, read_register
from hybrid.monitor.results import Round
from hybrid.monitor.rounds import make_round
from hybrid.monitor.severity import Severity
from hybrid.monitor.visit import Policy, revise, visit
from hybrid.runs import Run

log = logging.getLogger(__name__)


class Monitor:
    """Keeps its memory in `out`, so a new one carries on where the last one stopped.

    `register` is a file that lists cameras, or else a folder of crews' photos. `rain` is a file,
    or one of the fact's values for every drain. `agree` and `stale_minutes` are for cameras.
    For photos, `assets` is the register of drains, `crs` names its grid, and `fix_error_m` is
    how far out a photo's position may be if it does not say. Both `assets` and `fix_error_m`
    stay in force in later rounds that leave them out.
    """

    def __init__(
        self,
        domain: DomainLike,
        register: PathLike,
        out: PathLike,
        *,
        assets: PathLike | None = None,
        crs: str | None = None,
        fix_error_m: float | None = None,
        rain: PathLike | None = None,
        agree: int = 3,
        stale_minutes: float = 120,
    ) -> None:
        if agree < 1 or not stale_minutes > 0 or not (fix_error_m is None or fix_error_m > 0):
            raise UsageError("agree must be at least 1; stale_minutes and fix_error_m more than 0.")
        self._source, self._rain_given, folder = Path(register), rain, Path(out)
        if not self._source.exists():
            raise HybridError(f"{register}: No such file or directory. Check the path.")
        self._of_photos = self._source.is_dir()
        if not self._of_photos and (assets or crs or fix_error_m):
            raise UsageError(
                f"{register} is a file. --assets, --crs and --fix-error go with a folder of photos."
            )
        if crs and not assets:
            raise UsageError("--crs names the grid of a register. Give that with --assets.")
        self._assets, self._crs, self._fix_error_m = assets, crs, fix_error_m
        domain = as_domain(domain).for_run(out)
        self._policy = Policy(domain, Severity.of(domain), agree, 60 * stale_minutes)
        self._cameras: Sequence[Camera] = () if self._of_photos else read_register(self._source)
        listed = self._asset_register()
        if (folder / RUN_FILE).exists():
            _check_run(folder, domain, of_photos=self._of_photos)
        else:
            _check_new(folder, of_photos=self._of_photos)
            self._read_rain(listed.assets if listed else self._cameras)  # before anything is made
        about = {"kind": "monitor", **domain.origin}
        with ExitStack() as stack:
            self._run = stack.enter_context(Run.open(folder, create=True, about=about))
            self._journal = Journal(self._run)
            if self._of_photos:
                with self._run.transaction():
                    self._run.extend(tables.FORM, tables.FORMAT, tables.SCHEMA)
                    self._run.note({"form": tables.FORM})
            self._keep_inputs(listed)
            stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._run.close()

    def accept_views(self, ids: Iterable[str]) -> None:
        """Take these cameras' next pictures as their proper view, which ends a `moved` fault."""
        known = [camera.id for camera in self._cameras]
        for id in ids:
            if id.casefold() not in map(str.casefold, known):
                hint = suggest(id, known)[:200] if known else "It is a folder of photos."
                raise UsageError(f'{self._source} has no camera "{id}". {hint}')
            with self._run.transaction():
                self._journal.remember(id, replace(self._journal.recall(id), views=()))

    def place(self, photo: str, where: Where, *, reviewer: str) -> None:
        """Say where a photo of an earlier round was taken. The next round's list shows it.

        `photo` is its name, as in `Round.unplaced`. `where` is a drain's id, the latitude and
        longitude of a new drain, or None if it shows no drain.
        """
        if not self._of_photos:
            raise UsageError("A camera's pictures have their place. Only photos can be placed.")
        place_named(self._run, self._policy.domain, photo, where, reviewer=reviewer)

    def round(self, report: Report = lambda *_: None) -> Round:
        """Read the new pictures, and write the logs and the work list."""
        if self._of_photos:
            domain = self._policy.domain
            return photo_round(
                self._run, domain, self._source, self._rain, self._fix_error_m, report
            )
        cameras = [(camera, rain_at(camera, self._rain)) for camera in self._cameras]
        self._journal.keep_register(cameras, self._policy.agree)
        return make_round(self._run, cameras, self._policy, visit, report)

    def watch(self, every_s: float) -> Iterator[Round]:
        """Rounds without end. A file that is broken or locked for a while does not stop them."""
        while True:
            started = time.monotonic()
            try:
                yield self.round()
            except (HybridError, OSError) as error:
                log.warning("%s Trying again in the next round.", describe(error))
            time.sleep(max(started + every_s - time.monotonic(), 0))
            try:
                self._read_rules()
                self._cameras = () if self._of_photos else read_register(self._source)
                self._keep_inputs(self._asset_register())
            except HybridError as error:
                log.warning("%s Until then, the file's last good version is used.", error)

    def _asset_register(self) -> AssetRegister | None:
        return AssetRegister(Path(self._assets), self._crs) if self._assets else None

    def _keep_inputs(self, listed: AssetRegister | None) -> None:
        if listed:
            listed.keep_in(self._run)
        known = drains.all_assets(self._run) if self._of_photos else self._cameras
        self._rain = self._read_rain(known)

    def _read_rain(self, known: Iterable[Camera | Asset]) -> Mapping[str, str]:
        given, domain = self._rain_given, self._policy.domain
        if given is None:
            return {}
        if (variable := domain.vocabulary.playing("rain")) is None:
            raise UsageError(f"The {domain.name} domain has no fact for rain. Leave out --rain.")
        if Path(given).exists() or Path(given).suffix:
            return read_rain(Path(given), known, variable)
        if (word := str(given).casefold()) not in variable.values:
            raise UsageError(f'Rain "{given}" is no file. {suggest(word, variable.values)}')
        return {"": word}

    def _read_rules(self) -> None:
        domain = copy(self._policy.domain).for_run(self._run.folder)  # a copy reads its files anew
        if domain.rulebook.sha256 != self._policy.domain.rulebook.sha256:
            self._policy = replace(self._policy, domain=domain, severity=Severity.of(domain))


def refresh_work_list(run: Run, domain: Domain) -> None:
    """Write a monitor's work list and events again, after a review or a change of rules."""
    if run.about.get("form") == tables.FORM:
        publish(run, domain, Round())
    elif cameras := Journal(run).register():
        policy = Policy(domain, Severity.of(domain), run.about["agree"], stale_s=math.inf)
        make_round(run, cameras, policy, revise, lambda *_: None)


def _check_new(folder: Path, *, of_photos: bool) -> None:
    for name in *FILES, *(f"{log}.jsonl" for log in LOGS), *[PHOTOS_FILE] * of_photos:
        if (folder / name).exists():
            raise HybridError(f"{folder / name} would be overwritten. Choose another folder.")


def _check_run(folder: Path, domain: Domain, *, of_photos: bool) -> None:
    """The remembered states would mean nothing to a domain that has none of their classes."""
    with Run.open(folder) as run:
        labels = {label for (label,) in run.query("SELECT DISTINCT label FROM records") if label}
        about = run.about
    earlier = about.get("domain", domain.name)
    if earlier != domain.name and labels and labels.isdisjoint(domain.vocabulary.classes):
        raise HybridError(
            f"{folder} holds a run of another domain. Give --domain {earlier}, or another --out."
        )
    held_photos = about.get("form") == tables.FORM
    if held_photos != of_photos and (held_photos or labels or "agree" in about):
        held = "crews' photos" if held_photos else "cameras"
        raise HybridError(f"{folder} holds a run of {held}. Give another --out.")
