"""The folder that `hybrid fuse --out` writes, which `hybrid train` reads as it is."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
from PIL import Image

from hybrid.annotations import Annotation
from hybrid.annotations.documents import read_json
from hybrid.annotations.listing import LISTING
from hybrid.annotations.masks import write_maps
from hybrid.core import files
from hybrid.core.errors import HybridError
from hybrid.core.files import write
from hybrid.core.tables import write_table
from hybrid.fusion.drawings import FusedDrawing
from hybrid.fusion.items import FusedItems
from hybrid.fusion.page import conflict_picture, discussion_page
from hybrid.fusion.panel import Panel
from hybrid.fusion.results import FORMAT, FusedFolders
from hybrid.images.encode import to_png

SUMMARY = "fusion.json"
MANIFEST = ".fused"  # what was written, so that a later run replaces that and nothing else


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """Yield a scratch folder that takes the place of an earlier fusion in `out`."""
    with files.staged(out, replace=True) as stage:
        _check_replaceable(out.resolve())
        yield stage
        write(stage / MANIFEST, json.dumps(_contents(stage)))
        _check_replaceable(out.resolve())


def write_image(folder: Path, name: str, said: Annotation, drawing: FusedDrawing | None) -> None:
    for cue in drawing.maps if drawing else ():
        if not cue.strip(".") or set(cue) & set('/\\:*?"<>|'):
            raise HybridError(f'the label "{cue}" cannot name a folder. Rename it.')
    picture, copy = said.picture(), folder / _copy_of(name, said)
    write(
        copy, to_png(picture) if said.image.suffix.lower() == ".json" else said.image.read_bytes()
    )
    if drawing is None:
        return
    for cue, tiles in drawing.maps.items():
        full = Image.fromarray(tiles).resize(said.size, Image.Resampling.NEAREST)
        write_maps(folder, name, {cue: np.asarray(full)})
    (folder / "conflict").mkdir(exist_ok=True)
    conflict_picture(picture, drawing.conflict).save(
        folder / "conflict" / f"{name}.png", compress_level=1
    )


def write_summary(folder: Path, fused: FusedFolders, panel: Panel) -> None:
    rows = []
    for image in fused.images:
        said = next(iter(panel.images[image.name].values()))
        guessed = all(each.model_labelled for each in panel.images[image.name].values())
        rows.append(
            {"image": _copy_of(image.name, said), "label": image.label, **image.facts, **said.given}
            | {"group": said.group, "split": said.split, "model_labelled": guessed or None}
            | {"conflict": round(image.conflict, 4)}
        )
    columns = dict.fromkeys(name for row in rows for name, cell in row.items() if cell is not None)
    write_table(folder / LISTING, list(columns), rows)
    write(folder / SUMMARY, json.dumps(fused.to_dict(), indent=2))
    write(folder / "report.html", discussion_page(fused, panel, folder / "conflict"))


def write_items(out: Path, fused: FusedItems, *, source: Path, rule: str) -> None:
    """An item that names an image beside the opinions gets its path, so the labels can train."""
    with staged(out) as folder:
        rows = []
        for name, item in fused.items.items():
            image = source.resolve().parent / name
            path = image.as_posix() if os.path.isfile(image) else name  # noqa: PTH113 - odd names
            rows.append(
                {"image": path, "label": item.decision, "conflict": round(item.conflict, 4)}
            )
        write_table(folder / LISTING, ["image", "label", "conflict"], rows)
        experts = [asdict(each) for each in fused.experts]
        summary = {"format": FORMAT, "rule": rule, "items": fused.to_dict(), "experts": experts}
        write(folder / SUMMARY, json.dumps(summary, indent=2))


def _copy_of(name: str, said: Annotation) -> str:
    return f"images/{name}{said.image.suffix.lower().replace('.json', '.png')}"


def _contents(folder: Path) -> Mapping[str, int]:
    """Each file's size. What is hidden, such as a file manager's own files, does not count."""
    found = [file for top in folder.glob("[!.]*") for file in (top, *top.rglob("[!.]*"))]
    return {f.relative_to(folder).as_posix(): f.stat().st_size for f in found if f.is_file()}


def _check_replaceable(out: Path) -> None:
    if Path.cwd().resolve().is_relative_to(out):
        raise HybridError(f"{out} holds the current folder. Give --out a folder of its own.")
    manifest = out / MANIFEST
    if not manifest.is_file() and (found := next(out.glob("[!.]*"), None)):
        raise HybridError(f"{out} already holds {found.name}. Give --out a new or empty folder.")
    ours = read_json(manifest) if manifest.is_file() else {}
    if changed := sorted(_contents(out).items() - ours.items()):
        raise HybridError(
            f"{out / changed[0][0]} was added or changed since the last fusion, and would be "
            "lost. Move it away, or give --out another folder."
        )
