"""What people said in a run, as lessons. A verdict that nobody judged is never one."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from hybrid.annotations import Annotation
from hybrid.annotations.scenes import find_scenes
from hybrid.classification.domain import Domain
from hybrid.classification.facts import still_known
from hybrid.classification.observing import observe_again
from hybrid.classification.searching import CROP_SIDE
from hybrid.core.errors import HybridError
from hybrid.core.parallel import Report, ordered_map, reported
from hybrid.core.record import Record
from hybrid.images.read import read_image
from hybrid.perception.boxes import overlap
from hybrid.perception.rescoring import rescored
from hybrid.perception.view import WHOLE, Frame
from hybrid.runs import Entry, Run
from hybrid.runs.decisions import Review, corrections, decision, given_label
from hybrid.runs.outlines import outlined
from hybrid.runs.reviews import all_reviews
from hybrid.survey.reading.pieces import TILE
from hybrid.survey.searching.ledger import Ledger
from hybrid.training.adaptation.lessons import (
    LabelledLook,
    besides_the_detector,
    lesson_in,
    lesson_of,
)
from hybrid.training.adaptation.trials import MOST_LESSONS

MOST_UNREVIEWED = 200  # of the weak sightings in reviewed files
SAME_PLACE = 0.1  # the overlap from which a weak sighting is what a person marked


class Unteachable(HybridError):
    """Why a review gives no lesson."""


@dataclass
class Reviewed:
    """Each lesson is under a key that changes only with what was said."""

    lessons: dict[str, LabelledLook] = field(default_factory=dict)
    sources: set[str] = field(default_factory=set)  # also those whose reviews were taken back
    pictures: set[str] = field(default_factory=set)  # by digest, so that no test counts them
    left_out: list[str] = field(default_factory=list)  # a sentence for each

    def add(self, lessons: Sequence[LabelledLook], *, source: str, scene: str) -> None:
        """Add all the lessons of one record."""
        for number, each in enumerate(lessons):
            said = source, number, sorted(each.facts.items()), each.classes, each.is_contact
            drawn = b"".join(each.maps[name].tobytes() for name in sorted(each.maps))
            key = hashlib.sha256(repr(said).encode() + drawn).hexdigest()[:16]
            self.lessons[key] = replace(each, source=source, scene=scene)


def reviewed_lessons(run: Run, domain: Domain, report: Report | None = None) -> Reviewed:
    """From the reviews and outlines of the domain's records, the latest first."""
    reviews, found = all_reviews(run), Reviewed()
    found.sources = {_source(each) for each in reviews.values()}
    entries = [it for it in map(run.entry, reviews) if it.record.domain == domain.name]
    entries = [each for each in entries if each.reviewed or "marked_by" in each.said]
    entries.sort(key=lambda each: -reviews[each.id][-1].id)
    if len(entries) > MOST_LESSONS:
        found.left_out.append(f"Only the {MOST_LESSONS} latest reviews are learnt from.")
    entries, drawings = entries[:MOST_LESSONS], outlined(run, domain.name, domain.vocabulary)
    weak = _weak_sightings(run, entries)
    scenes = _scenes(run, [*(each.id for each in entries), *drawings])

    def read(entry: Entry) -> list[LabelledLook] | str:
        try:
            return list(_lessons(run, domain, entry, reviews[entry.id], weak))
        except HybridError as error:
            return f"{entry.record.image}, record {entry.id}: {error}"

    results = reported(ordered_map(read, entries), len(entries), report)
    for entry, lessons in zip(entries, results, strict=True):
        if isinstance(lessons, str):
            found.left_out.append(lessons)
        else:
            found.add(lessons, source=_source(reviews[entry.id]), scene=scenes[entry.id])
            sql = "SELECT jobs.digest FROM jobs JOIN records USING (source) WHERE id = ?"
            ((file,),) = run.query(sql, (entry.id,))
            found.pictures |= {
                it[:16] for it in (file, entry.record.provenance.get("image_sha256")) if it
            }
    for id, drawing in drawings.items():
        source = hashlib.sha256(drawing.image.read_bytes()).hexdigest()
        found.sources.add(source)
        found.add(_outlines(run, domain, id, drawing), source=source, scene=scenes[id])
    marks = [each.record for each in entries if "marked_by" in each.said]
    for id, record in weak.items():
        picture = Ledger(run).picture(id)
        if picture and not any(_same_place(record, each) for each in marks):
            source, scene = record.provenance["image_sha256"], record.extra["source"]
            with suppress(Unteachable):
                found.add([_look(domain, picture, record)], source=source, scene=scene)
    if domain.vocabulary.exclusive and run.about.get("kind") == "scan":
        # A map is read in windows of several tiles, so a tile is learnt at that scale too.
        times = domain.detector.settings.size / TILE
        found.lessons = {key: each.repeated(times) for key, each in found.lessons.items()}
    return found


def _source(reviews: Sequence[Review]) -> str:
    first = reviews[0]
    return hashlib.sha256(repr((first.id, first.time, first.reviewer)).encode()).hexdigest()


def _lessons(
    run: Run, domain: Domain, entry: Entry, reviews: Sequence[Review], weak: Mapping[int, Record]
) -> Iterator[LabelledLook]:
    record, vocabulary, background = entry.record, domain.vocabulary, domain.vocabulary.background
    if entry.decision and entry.decision["disputed"]:
        raise Unteachable("its reviewers disagree.")
    original, contacts = run.original(entry.id), record.extra.get("contacts", ())
    if not (source := original or run.picture(entry.id)):
        raise Unteachable("the run holds no picture of it.")
    is_large = max(record.extra.get("size") or [0]) > CROP_SIDE
    if contacts and is_large and not original:
        raise Unteachable("its file has moved or changed, and the run's copy is too small.")
    lesson = _look(domain, source, record)

    corrected = still_known(domain.rulebook, corrections(reviews))
    facts = {name: fact.value for name, fact in corrected.items()}
    given = besides_the_detector({**record.facts, **corrected}, vocabulary)
    label, last = given_label(reviews, entry.corrected.label), decision(reviews)
    classes: tuple[str, ...] = (label,) if label else ()
    if last and last.action == "reject" and last.shown and not entry.is_contact:
        classes = tuple(each for each in vocabulary.classes if each != last.shown)

    is_contact = None
    if entry.is_contact:
        is_contact = (
            not entry.is_dismissed(background) if last or "marked_by" in entry.said else None
        )
        classes = classes if is_contact else ()
        if record.extra.get("strength") is None:
            near = (it.extra["strength"] for it in weak.values() if _same_place(it, record))
            lesson = replace(lesson, strength=max(near, default=0.0))
    elif contacts and label:
        is_contact = label != background
    elif domain.detector.searches and label not in (None, background) and _is_frame(source):
        raise Unteachable(f"nothing says where the {label} is. Scan it, and mark the place.")
    lesson = replace(lesson, facts=facts, classes=classes, given=given, is_contact=is_contact)
    yield lesson.within(vocabulary)
    for other in contacts[1:] if is_contact is False else ():
        place = {key: other.get(key) for key in ("frame", "inverted", "strength")}
        yield replace(_look(domain, source, replace(record, extra=place)), is_contact=False)


def _is_frame(source: Path | bytes) -> bool:
    """Whether it is so large that an object in it is lost in one look at the whole."""
    picture = read_image(source, at_least=CROP_SIDE)
    return max(picture.size or picture.pixels.shape) > CROP_SIDE


def _look(domain: Domain, source: Path | bytes, record: Record) -> LabelledLook:
    detector = domain.detector
    evidence = observe_again(detector, source, record)
    lesson = lesson_in(evidence, detector.settings.size)
    if not (lesson and evidence.observation):
        raise Unteachable(evidence.failure.message if evidence.failure else "it is blank.")
    strength = record.extra.get("strength")
    if strength is not None and record.provenance.get("model") == detector.sha256:
        strength = rescored(strength, -evidence.observation.rescoring)
    return replace(lesson, strength=strength)


def _outlines(run: Run, domain: Domain, id: int, drawing: Annotation) -> list[LabelledLook]:
    """The whole picture, and the close look that its facts came from."""
    example, size = replace(drawing.example(), label=None), domain.detector.settings.size
    extra = record.extra if (record := _record(run, id)) else {}
    close: Frame = tuple(extra.get("frame") or WHOLE)  # type: ignore[assignment]
    frames = dict.fromkeys([WHOLE, close])
    lessons = (lesson_of(example, size, frame) for frame in frames)
    return [replace(each, inverted=extra.get("inverted", False)) for each in lessons]


def _record(run: Run, id: int) -> Record | None:
    """A rerun may have dropped a record whose drawing stays."""
    return run.entry(id).record if run.query("SELECT 1 FROM records WHERE id = ?", (id,)) else None


def _weak_sightings(run: Run, entries: Sequence[Entry]) -> dict[int, Record]:
    """The strongest of what was not listed, in the files whose contacts people judged."""
    if not (ids := [str(each.id) for each in entries if each.is_contact]):
        return {}
    ledger = Ledger(run)
    rows = run.query(
        "SELECT id FROM scan_sightings WHERE NOT lost AND same_as IS NULL"
        " AND id NOT IN (SELECT key + 0 FROM records)"
        f" AND source IN (SELECT source FROM records WHERE id IN ({','.join(ids)}))"
        " ORDER BY json_extract(record, '$.strength') DESC LIMIT ?",
        (MOST_UNREVIEWED,),
    )
    found = ledger.sightings([id for (id,) in rows])
    return {id: each.sighting.record for id, each in found.items()}


def _same_place(one: Record, other: Record) -> bool:
    same_file = one.extra["source"] == other.extra["source"]
    return same_file and overlap(one.extra["box"], other.extra["box"]) >= SAME_PLACE


def _scenes(run: Run, ids: Sequence[int]) -> dict[int, str]:
    """A camera, a drain or a survey's file is one scene, and so are the copies of a picture."""
    records = {id: _record(run, id) for id in ids}
    named = {
        id: record and (record.extra.get("camera") or record.extra.get("source"))
        for id, record in records.items()
    }
    files = {id: path for id in named if not named[id] and (path := run.original(id))}
    firsts = find_scenes([Annotation(path, (0, 0)) for path in files.values()]) if files else []
    copies = {id: f"#{[*files][first]}" for id, first in zip(files, firsts, strict=True)}
    return {id: str(named[id] or copies.get(id) or f"#{id}") for id in named}


def tally(lessons: Collection[LabelledLook]) -> dict[str, int]:
    """How many things of each kind people said."""
    counts = Counter[str]()
    for each in lessons:
        counts.update(classes=bool(each.classes), facts=len(each.facts))
        counts.update(contacts=each.is_contact is True, false_alarms=each.is_contact is False)
    counts["outlines"] = len({each.source for each in lessons if each.maps})
    kinds = "classes", "facts", "outlines", "contacts", "false_alarms"
    return {kind: int(counts[kind]) for kind in kinds}
