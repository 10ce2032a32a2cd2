"""Where a run's workspace, rules and model are, after the project has been copied or moved."""

import os
from collections.abc import Mapping
from pathlib import Path

from hybrid.core.workspace import domains_in
from hybrid.runs.jobs import relative_path

# The entries of `about` that are paths. `edited_rules` shows where review last saved.
PLACES = ("workspace", "rules", "model", "edited_rules")
RUN_WORKSPACE = "workspace"  # in a run: review copies a built-in domain there, to change it


def stored_place(path: str | os.PathLike[str], folder: Path) -> dict[str, str]:
    """A path in the two forms that a run in `folder` keeps."""
    return {"relative": relative_path(path, folder), "absolute": os.path.realpath(path)}


def found_place(
    name: str, stored: Mapping[str, str], folder: Path, domain: str | None
) -> str | None:
    """What moved with the run comes first, so a copy of a project never uses the original's."""
    near = (folder / stored["relative"]).resolve()
    if _is_there(name, near, domain):
        return str(near)
    # Deleting the run's own copy of a domain brings back the built-in one.
    return None if near.is_relative_to(folder / RUN_WORKSPACE) else stored["absolute"]


def nearest_place(name: str, absolute: str, folder: Path, domain: str | None) -> Path:
    """Of a path that was kept only whole, the like of it that lies nearest to the run."""
    parts = Path(absolute).parts[1:]
    for above in (folder, *folder.parents):
        for start in range(len(parts) + 1):
            if _is_there(name, near := above.joinpath(*parts[start:]), domain):
                return near
    return Path(absolute)


def _is_there(name: str, path: Path, domain: str | None) -> bool:
    try:
        if name == "workspace":
            return (path / "ontology").is_dir() and domain in domains_in(path)
        return path.is_file()
    except OSError:  # such as a folder of another user's
        return False
