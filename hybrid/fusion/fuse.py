"""Fusion as users call it, for a table of opinions or for folders of annotations."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from hybrid.core.errors import UsageError
from hybrid.core.files import PathLike, as_paths
from hybrid.core.parallel import Report
from hybrid.core.workspace import own_domains
from hybrid.fusion.items import FusedItems, fuse_items
from hybrid.fusion.method import Method
from hybrid.fusion.opinions import read_opinions

if TYPE_CHECKING:
    from hybrid.classification.loading import DomainLike
    from hybrid.fusion.results import FusedFolders


def fuse(
    opinions: Iterable[PathLike] | PathLike,
    *,
    rule: str = "pcr6",
    decide: str = "pignistic",
    reliability: Mapping[str, float] | Literal["learn"] | None = None,
    means: Mapping[str, str] | None = None,
    classes: Sequence[str] = (),
    tile: int | None = None,
    domain: DomainLike = None,
    workspace: PathLike | None = None,
    out: PathLike | None = None,
    progress: Report | None = None,
) -> FusedItems | FusedFolders:
    """Combine experts' opinions, from one CSV file or from a folder of annotations for each."""
    paths, folder = as_paths(opinions), None if out is None else Path(out)
    if isinstance(reliability, str) and reliability != "learn":
        raise UsageError(f'The reliability is "{reliability}". Give "learn", or shares by expert.')
    shares = {} if isinstance(reliability, str) else reliability or {}
    method = Method(rule, decide, shares, means or {}, classes, reliability == "learn")
    if len(paths) == 1 and not paths[0].is_dir():
        items = fuse_items(read_opinions(paths[0], method), method)
        if folder:
            from hybrid.fusion.storage import write_items

            write_items(folder, items, source=paths[0], rule=rule)
        return items
    if not (paths and all(path.is_dir() for path in paths)):
        raise UsageError("Give one CSV file, or only folders.")
    if method.learns_reliability:
        raise UsageError("Reliability is learnt from a CSV file. For folders, give EXPERT=SHARE.")
    from hybrid.classification.loading import as_domain
    from hybrid.fusion.folders import fuse_folders

    vocabulary, extra = None, list[str]()
    if domain or len(own_domains(Path(workspace) if workspace else None)) == 1:
        opened = as_domain(domain, workspace)
        vocabulary = opened.vocabulary
        if opened.model.is_file() and (region := opened.detector.settings.region):
            extra.append(region)
    return fuse_folders(
        paths, method, vocabulary=vocabulary, extra=extra, tile=tile, out=folder, report=progress
    )
