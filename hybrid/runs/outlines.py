"""What reviewers drew on a run's pictures: for each domain, pictures and labelme files."""

from pathlib import Path

from hybrid.annotations import Annotation, load
from hybrid.core.facts import Vocabulary
from hybrid.images.find import OUTLINES
from hybrid.runs.run import Run


def outline_folder(run: Run, domain: str) -> Path:
    """Its pictures are named by their records' ids."""
    return run.folder / OUTLINES / domain


def outlined(run: Run, domain: str, vocabulary: Vocabulary) -> dict[int, Annotation]:
    """By the record's id. A rerun may have dropped the record, and its drawing still holds."""
    folder = outline_folder(run, domain)
    if not any(folder.glob("*.json")):
        return {}
    dataset = load(folder, vocabulary, cues=[cue.name for cue in vocabulary.of_kind("cue")])
    drawn = (each for each in dataset if each.cues and not each.model_labelled)
    return {int(each.image.stem): each for each in drawn if each.image.stem.isdecimal()}
