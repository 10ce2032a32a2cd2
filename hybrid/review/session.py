"""A run under review, with the domains that made it."""

import logging
import threading
from functools import lru_cache
from pathlib import Path

from hybrid.authoring.new import copy_of
from hybrid.classification.choice import choose_domain
from hybrid.classification.deciding import decide
from hybrid.classification.domain import Domain
from hybrid.classification.evidence import Case, Evidence
from hybrid.classification.loading import load
from hybrid.classification.observing import observe, prepare
from hybrid.core.errors import HybridError, UsageError, suggest
from hybrid.core.workspace import BUILT_IN, domains_in, own_domains
from hybrid.images.encode import to_png
from hybrid.images.picture import Picture
from hybrid.images.read import read_image
from hybrid.runs import Item, Job, Run

DISPLAY_SIDE = 1200  # a larger image is shown reduced, to no less than this

log = logging.getLogger(__name__)


class ReviewSession:
    """Threads may share it. It follows the rules files, so an edit in Protégé shows at once."""

    def __init__(self, run: Run, *, reviewer: str, workspace: Path | None = None) -> None:
        self.run, self.reviewer, self.about = run, reviewer, run.about
        own = own_domains(workspace or _path(self.about.get("workspace")))
        # Where a built-in domain is copied to before it is changed.
        self.workspace = next((files.root for files in own.values()), run.folder / "workspace")
        self.names = sorted(run.domains()) or [self.about.get("domain") or load().name]
        self.editing = threading.RLock()
        self._domains: dict[str, tuple[list[int], Domain]] = {}
        self._seen = lru_cache(8)(self._observe)
        self._drawing = threading.Lock()

    def domain(self, name: str) -> Domain:
        """The domain as its files are now. If they changed, the run is first decided again."""
        stamp, domain = self._domains.get(name, ([], None))
        if domain is not None and stamp == _stamp(domain):
            return domain
        with self.editing:
            self.names = sorted({*self.names, *self.run.domains()})  # a rerun may have added one
            if name not in self.names:
                raise UsageError(f'This run has no domain "{name}". {suggest(name, self.names)}')
            return self.reload(name)

    def follow_rules(self) -> None:
        for name in self.names:
            self.domain(name)

    def editable_domain(self, name: str) -> Domain:
        """The domain in a workspace, to which a built-in one is copied first."""
        with self.editing:
            if self.domain(name).files.root == BUILT_IN:
                copy_of(name, name, self.workspace)
            return self.reload(name)

    def source(self, id: int) -> Path | bytes:
        """The user's file if it is unchanged, else the copy in the run."""
        if source := self.run.original(id) or self.run.picture(id):
            return source
        raise HybridError("The run holds no picture of this record.")

    def picture(self, id: int) -> Picture:
        return read_image(self.source(id), at_least=DISPLAY_SIDE)

    def case(self, id: int) -> Case:
        """The stored record, with maps that the detector draws again: a run does not keep them."""
        record = self.run.entry(id).record
        corners = tuple(map(tuple, record.extra.get("region") or ()))
        with self._drawing:  # a page asks for every map at once, and one pass serves them all
            seen = self._seen(
                id, self.domain(record.domain), record.provenance.get("image_sha256"), corners
            )
        if seen.observation is None and seen.failure:
            raise HybridError(seen.failure.message)
        return seen.case(record)

    def add(self, image: bytes, name: str) -> int:
        """Classify an uploaded image, keep it in the run, and return its id."""
        domains = [self.domain(each) for each in self.names]
        seen = choose_domain(domains, prepare(domains[0].detector, image, name=name, region=None))
        case = seen.case(decide(self.domain(seen.domain).rulebook, [seen])[0])
        if case.picture is None:
            raise HybridError(str(case.record.message).replace("The image", name, 1))
        key = f"upload:{case.picture.sha256}"
        with self.run.transaction():
            return self.run.store(Job(key, ""), [Item(key, case.record, to_png(case.picture))])[0]

    def reload(self, name: str) -> Domain:
        """Call it with `editing` held."""
        replaced = self.about if name == self.about.get("domain") else {}
        workspace = self.workspace if domains_in(self.workspace) else None
        domain = load(
            name, workspace=workspace, rules=replaced.get("rules"), model=replaced.get("model")
        )
        stamp = _stamp(domain)
        if count := domain.refresh(self.run):
            log.info(
                "The %s rules have changed: %s records were decided again.", name, f"{count:,}"
            )
        self._domains[name] = stamp, domain
        return domain

    def _observe(self, id: int, domain: Domain, sha256: str | None, region: tuple) -> Evidence:
        return observe(domain.detector, self.source(id), region=region or None)


def rules_file(domain: Domain) -> Path:
    return _path(domain.origin["rules"]) or domain.files.rules


def _stamp(domain: Domain) -> list[int]:
    found = [path.stat() for path in (rules_file(domain), domain.files.ontology) if path.exists()]
    return [number for each in found for number in (each.st_mtime_ns, each.st_size)]


def _path(text: str | None) -> Path | None:
    return Path(text) if text else None
