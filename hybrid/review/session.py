"""A run under review, with the domains that made it."""

import json
import logging
import threading
from functools import lru_cache
from pathlib import Path

from hybrid.authoring.run_workspace import editable_run_domain, run_domain, workspace_of
from hybrid.classification.choice import choose_domain
from hybrid.classification.deciding import decide
from hybrid.classification.domain import Domain
from hybrid.classification.evidence import Case, Evidence
from hybrid.classification.loading import listed_with, load
from hybrid.classification.moves import move_picture, preference_of
from hybrid.classification.observing import observe_again, prepare
from hybrid.core.errors import HybridError, UsageError, suggest
from hybrid.images.encode import to_png
from hybrid.images.picture import Picture
from hybrid.images.read import read_image
from hybrid.review.drains.cameras import CameraDrains
from hybrid.review.drains.photos import PhotoDrains
from hybrid.review.drains.work_list import RankedDrains
from hybrid.review.outputs import OutputWriter, write_run_files
from hybrid.runs import Item, Job, Run

DISPLAY_SIDE = 1200  # a larger image is shown reduced, to no less than this

log = logging.getLogger(__name__)


class BrokenRules(HybridError):
    """A domain's files cannot be used until someone mends them."""

    def __init__(self, domain: str, cause: HybridError) -> None:
        super().__init__(str(cause))
        self.domain = domain


class ReviewSession:
    """Threads may share it. It follows the rules files, so an edit in Protégé shows at once."""

    is_workspace = False  # the app was opened on a workspace, and the run is only for trying it

    def __init__(self, run: Run, *, reviewer: str, workspace: Path | None = None) -> None:
        self.run, self.reviewer, self.about = run, reviewer, run.about
        self.workspace = workspace_of(run, workspace)
        self.names = sorted(run.domains()) or [self.about.get("domain") or load().name]
        self.is_survey = "scan_format" in self.about  # a search for contacts, not a seabed map
        self.has_photos = self.about.get("form") == "photos"  # a monitor of crews' photos
        self.editing = threading.RLock()
        self.runnable: object = None  # the last edit that a preview showed Pellet able to run
        self._domains: dict[str, tuple[list[int], Domain]] = {}
        self._seen = lru_cache(8)(self._observe)
        self._drawing = threading.Lock()
        self.outputs = OutputWriter(lambda: write_run_files(run, self.domain(self.names[0])))
        self.work_list: RankedDrains | None = None
        if self.about.get("kind") == "monitor":
            source = PhotoDrains(run) if self.has_photos else CameraDrains(run)
            self.work_list = RankedDrains(run, source, lambda: self.domain(self.names[0]))

    @property
    def has_domain(self) -> bool:
        """A run always has."""
        return True

    def domain(self, name: str) -> Domain:
        """The domain as its files are now. If they changed, the run is first decided again."""
        stamp, domain = self._domains.get(name, ([], None))
        if domain is not None and stamp == self._stamp(domain):
            return domain
        with self.editing:
            domain = self.unread_domain(name)
            stamp = self._stamp(domain)
            try:
                _ = domain.rulebook
            except HybridError as error:
                raise BrokenRules(name, error) from error
            if count := domain.refresh(self.run):
                log.info("The %s rules have changed. Decided again: %s.", name, f"{count:,}")
                self.changed(domain)
            self._domains[name] = stamp, domain
            return domain

    def unread_domain(self, name: str) -> Domain:
        """The domain before any of its files is read, so its rules need not work."""
        self.names = sorted({*self.names, *self.run.domains()})  # a rerun may have added one
        if name not in self.choices():
            raise UsageError(f'This run has no domain "{name}". {suggest(name, self.names)}')
        return run_domain(self.run, name, self.workspace)

    def choices(self) -> list[str]:
        """The domains that a picture of this run could belong to."""
        return listed_with(self.names, self.workspace)

    def changed(self, domain: Domain, *drains: str | None) -> None:
        """Bring the run up to date after a decision, an undo, an upload or a change of rules.

        `drains` are the ids of those on a monitor's list that the change is about.
        """
        self.names = sorted({*self.names, domain.name})
        domain.refresh(self.run)
        if self.work_list and drains:
            self.work_list.revise(*drains)
        self.outputs.request()

    def signature(self, name: str) -> str:
        """The name that a request gave, else the default one."""
        return " ".join(name.split()) or self.reviewer

    def follow_rules(self) -> None:
        """Decide the run again if any of its domains' files has changed."""
        for name in self.names:
            self.domain(name)

    def editable_domain(self, name: str, *, rules_only: bool = False) -> Domain:
        """The domain in a workspace, to which a built-in one is copied first.

        Later commands on this run use it from there. With `rules_only`, a rules file that the
        user named in place of the domain's needs no copy.
        """
        with self.editing:
            copy = not (self.unread_domain(name).origin["rules"] and rules_only)
            domain = editable_run_domain(self.run, name, self.workspace, copy=copy)
            self._domains.pop(name, None)
            return domain

    def source(self, id: int) -> Path | bytes:
        """The user's file if it is unchanged, else the copy in the run."""
        if source := self.run.original(id) or self.run.picture(id):
            return source
        raise HybridError("The run holds no picture of this record.")

    def picture(self, id: int) -> Picture:
        """A record's picture, at a size for the screen."""
        return read_image(self.source(id), at_least=DISPLAY_SIDE)

    def case(self, id: int) -> Case:
        """The stored record, with maps that the detector draws again: a run does not keep them."""
        record = self.run.entry(id).record
        look = json.dumps([record.extra.get(key) for key in ("region", "frame", "inverted")])
        with self._drawing:  # a page asks for every map at once, and one pass serves them all
            digest = record.provenance.get("image_sha256")
            seen = self._seen(id, self.domain(record.domain), digest, look)
        if seen.observation is None and seen.failure:
            raise HybridError(seen.failure.message)
        return seen.case(record)

    def add(self, image: bytes, name: str) -> int:
        """Classify an uploaded image, keep it in the run, and return its id."""
        if self.is_survey:
            raise UsageError(
                f"{name} would be in this survey's report. Search it with `hybrid scan`, or "
                "classify it alone with `hybrid classify`."
            )
        if self.has_photos:
            raise UsageError(f"Copy {name} into the crews' folder, and run `hybrid monitor` again.")
        domains = [self.domain(each) for each in self.choices()]
        prepared = prepare(domains[0].detector, image, name=name, region=None)
        seen = choose_domain(domains, prepared, run=preference_of(self.run))
        if seen.domain not in self.names and self.about.get("kind") != "classify":
            raise UsageError(f"{name} is not a picture of the {self.names[0]} domain.")
        case = seen.case(decide(self.domain(seen.domain).rulebook, [seen])[0])
        if case.picture is None:
            raise HybridError(str(case.record.message).replace("The image", name, 1))
        key = f"upload:{case.picture.sha256}"
        with self.run.transaction():
            (id,) = self.run.store(Job(key, ""), [Item(key, case.record, to_png(case.picture))])
        self.changed(self.domain(seen.domain))
        return id

    def move(self, id: int, name: str, reviewer: str) -> None:
        """Classify a record's picture in another of the `choices`, now and at every rerun."""
        move_picture(self.run, id, self.domain(name), reviewer=reviewer)
        self.changed(self.domain(name))

    def _stamp(self, domain: Domain) -> list[int]:
        """It also changes when the model does, or when `hybrid learn` makes the domain's copy."""
        copy = self.workspace / "rules" / domain.files.rules.name
        paths = (*domain_files(domain).values(), domain.model, copy)
        found = [path.stat() for path in paths if path.exists()]
        return [number for each in found for number in (each.st_mtime_ns, each.st_size)]

    def _observe(self, id: int, domain: Domain, sha256: str | None, look: str) -> Evidence:
        """The last two arguments only tell the cache when the picture or the look has changed."""
        return observe_again(domain.detector, self.source(id), self.run.entry(id).record)


def rules_file(domain: Domain) -> Path:
    """The file that the domain's rules are read from."""
    return _path(domain.origin["rules"]) or domain.files.rules


def domain_files(domain: Domain) -> dict[str, Path]:
    """The domain's `rules` file and, if it has one, its `ontology`."""
    paths = {"rules": rules_file(domain), "ontology": domain.files.ontology}
    return {role: path for role, path in paths.items() if path.exists()}


def _path(text: str | None) -> Path | None:
    return Path(text) if text else None
