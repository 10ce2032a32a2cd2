"""A workspace in the review app. It may be no more than a folder of images, or an empty one."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hybrid.authoring.new import NONE_SEEN, new
from hybrid.classification.domain import Domain
from hybrid.classification.loading import load
from hybrid.core.errors import HybridError, UsageError
from hybrid.core.workspace import BUILT_IN, is_workspace
from hybrid.images.find import RUN_FILE, find_images
from hybrid.review.outputs import OutputWriter
from hybrid.review.session import ReviewSession
from hybrid.review.teaching.cues import class_for
from hybrid.runs import Run

TRIED = ".review"  # the run of the images tried in the browser; hidden, as it lies among pictures


def images_in(folder: Path) -> list[Path]:
    """Those under a folder, which need not have any or exist."""
    with suppress(HybridError):
        return find_images([folder]) if folder.is_dir() else []
    return []


def is_teachable(folder: Path) -> bool:
    """Whether a folder that is no run has a domain, images, or nothing at all."""
    if (folder / RUN_FILE).is_file() or not folder.is_dir():
        return False
    others = {each.name for each in folder.glob("[!.]*")} - {"images"}
    return not others or is_workspace(folder) or bool(images_in(folder))


def workspace_run(root: Path, domain: str | None) -> Run:
    """The workspace's own run, which is made at the first start."""
    if root.resolve() == BUILT_IN:
        raise UsageError(
            "The built-in domains are not changed in place. Copy one with `hybrid new NAME --from "
            "DOMAIN`, and open NAME."
        )
    about = load(domain, workspace=root).origin if is_workspace(root) else {}
    if about and not about["workspace"]:
        raise UsageError(f'{root} has no domain "{domain}" of its own.')
    name = domain or re.sub(r"[^\w-]+", "_", root.resolve().name).strip("_-") or "pictures"
    return Run.open(root / TRIED, create=True, about={"kind": "classify", "domain": name, **about})


class WorkspaceSession(ReviewSession):
    """Its domain does not exist until someone names the first cue."""

    is_workspace = True

    def __init__(self, run: Run, *, reviewer: str) -> None:
        super().__init__(run, reviewer=reviewer)
        self.workspace, self.names = run.folder.parent, [self.about["domain"]]
        self.outputs = OutputWriter(lambda: None)

    @property
    def has_domain(self) -> bool:
        """Whether the first cue has been named."""
        return is_workspace(self.workspace)

    @property
    def first_folder(self) -> Path:
        """Where the images are before there is a recipe to say so."""
        usual = self.workspace / "images"
        return self.workspace if images_in(self.workspace) and not images_in(usual) else usual

    def unread_domain(self, name: str) -> Domain:
        """As a run's, once there is a domain."""
        if not self.has_domain:
            raise UsageError("Name what to look for first, on the Teach page.")
        return super().unread_domain(name)

    def choices(self) -> list[str]:
        """An image that is tried here belongs to the domain that is being taught."""
        return [self.about["domain"], *(set(self.names) - {self.about["domain"]})]

    def follow_rules(self) -> None:
        """Before the first cue there are no rules to follow."""
        if self.has_domain:
            super().follow_rules()

    def start(self, name: str, cues: Sequence[str]) -> None:
        """Make the domain, with a class and a rule for each cue."""
        with self.editing:
            if self.has_domain:
                raise UsageError("This workspace has a domain by now. Load the page again.")
            (folder := self.first_folder).mkdir(exist_ok=True)
            classes = [*map(class_for, cues), NONE_SEEN]
            made = new(name, cues=cues, classes=classes, images=folder, workspace=self.workspace)
            self.run.note(made.origin)
            self.about, self.names = self.run.about, [made.name]
