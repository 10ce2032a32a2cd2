"""Which drain each photo shows: by a person's word, by an id in its name, or by its position."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from hybrid.classification.classifier import Classifier
from hybrid.core.record import Record
from hybrid.monitor.photos import drains
from hybrid.monitor.photos.drains import Fix, Neighbour
from hybrid.monitor.photos.names import mentions
from hybrid.monitor.photos.tables import (
    BY_NAME,
    BY_PERSON,
    BY_POSITION,
    SET_ASIDE,
    UNPLACED,
    CrewPhoto,
    Placing,
    placings_of,
    select_photos,
)
from hybrid.monitor.register import Asset
from hybrid.runs import Run

FIX_ERROR_M = 10.0  # of a photo that states none
ROUGHEST_M = 100.0  # a fix that may be further out picks no asset
ROUGHEST_ALONE_M = 25.0  # and with no register to say where drains are, this
APART_M = 10.0  # a photo nearer than this to a place may be of it, however good its fix
STALE_FIX_M = 250.0  # a phone may still hold the fix of the last stop; further is a mistyped id
TOLD_M = 300.0  # the nearest drain is named only if it is within this
AT_ONCE = 200


class Match(NamedTuple):
    drain: str | None
    how: str
    reason: str = ""


def match_photos(run: Run, domain: Classifier) -> None:
    """Place the photos that wait for it, and bring their records into line."""
    default_m = run.about.get("fix_error_m", FIX_ERROR_M)
    waiting = select_photos(run, "how IS NULL")
    if waiting and not drains.has_register(run):
        with run.transaction(durable=False):
            for photo in waiting:
                _found_place(run, photo, _fix(photo, default_m))
    records = iter([photo.record for photo in waiting])
    while ids := ",".join(map(str, islice(records, AT_ONCE))):
        with run.transaction(durable=False) as db:
            photos = select_photos(run, f"p.record IN ({ids})")
            matches = [_match(run, photo, _fix(photo, default_m)) for photo in photos]
            _update_records(run, domain, photos, matches)
            db.executemany(
                "UPDATE monitor_photos SET drain = ?, how = ?, reason = ? WHERE record = ?",
                [(*match, photo.record) for photo, match in zip(photos, matches, strict=True)],
            )
    domain.refresh(run)


def contenders(neighbours: Sequence[Neighbour], error_m: float) -> list[Neighbour]:
    """The nearest drain, if the fix could be of it, and all that are nearly as likely.

    With the reach as two standard deviations, a drain that is left out is seven times less likely.
    """
    within = (each for each in neighbours if each.metres <= math.hypot(error_m, each.error_m))
    if (first := next(within, None)) is None:
        return []
    return [
        each
        for each in neighbours
        if each.metres <= math.hypot(first.metres, error_m, each.error_m)
    ]


def _fix(photo: CrewPhoto, default_m: float) -> Fix | None:
    if photo.latitude is None or photo.longitude is None:
        return None
    return Fix(photo.latitude, photo.longitude, photo.error_m or default_m)


def _found_place(run: Run, photo: CrewPhoto, fix: Fix | None) -> None:
    """With no register, a photo that is near no earlier one marks a new drain."""
    usable = fix and fix.error_m <= ROUGHEST_ALONE_M and not _standing_placing(run, photo)
    if fix and usable and not (_contenders(run, fix) or drains.neighbours(run, *fix[:2], APART_M)):
        drains.add_place(run, fix, by_person=False)


def _contenders(run: Run, fix: Fix) -> list[Neighbour]:
    widest = 2 * math.hypot(fix.error_m, ROUGHEST_ALONE_M)
    return contenders(drains.neighbours(run, fix.latitude, fix.longitude, widest), fix.error_m)


def _standing_placing(run: Run, photo: CrewPhoto) -> Placing | None:
    return next((it for it in reversed(placings_of(run, photo.record)) if not it.undone), None)


def _match(run: Run, photo: CrewPhoto, fix: Fix | None) -> Match:
    if placing := _standing_placing(run, photo):
        return _as_placed(run, placing)
    if named := _named(run, photo.names):
        return _by_name(run, named, fix)
    if fix is None:
        return _listed("It has no position, and no drain's id is in its name.")
    return _by_position(run, fix)


def _as_placed(run: Run, placing: Placing) -> Match:
    if placing.drain is None:
        return Match(None, SET_ASIDE, f"{placing.reviewer} set it aside.")
    if found := drains.asset(run, placing.drain):
        return Match(found.id, BY_PERSON)
    if (fix := drains.grouped_at(run, placing.drain)) and (there := _by_position(run, fix).drain):
        return Match(there, BY_PERSON)
    return _listed(f"{placing.reviewer} placed it at {placing.drain}, which the register lacks.")


def _named(run: Run, names: Sequence[str]) -> dict[Asset, bool]:
    """The drains in these file names, and whether each is surely meant. The longer id wins."""
    named: dict[Asset, bool] = {}
    for name in names:
        found = [(each, it) for each in mentions(name) for it in drains.tagged(run, each.tag)]
        for mention, asset in found:
            if not any(mention.words < other.words for other, _ in found):
                named[asset] = named.get(asset, False) or mention.sure
    return {asset: True for asset, sure in named.items() if sure} or named


def _by_name(run: Run, named: dict[Asset, bool], fix: Fix | None) -> Match:
    if len(named) > 1:
        return _listed(f"Its name has several ids: {', '.join(each.id for each in named)}.")
    ((asset, sure),) = named.items()
    if fix is None:
        if sure or len(asset.id) >= 3:
            return Match(asset.id, BY_NAME)
        return _listed(f'It has no position, and "{asset.id}" in its name may be only a count.')
    (metres,) = drains.distances([asset], fix.latitude, fix.longitude)
    if not sure and (near := _contenders(run, fix)):
        fits = any(each.asset == asset for each in near)
    else:
        fits = not metres > fix.error_m + STALE_FIX_M  # an asset with no position has no distance
    if fits:
        return Match(asset.id, BY_NAME)
    where = "at another drain" if math.isnan(metres) else f"{_length(metres)} from there"
    return _listed(f"Its name says {asset.id}, but it was taken {where}.")


def _by_position(run: Run, fix: Fix) -> Match:
    error = f"its position may be {_length(fix.error_m)} out"
    if fix.error_m > (ROUGHEST_M if drains.has_register(run) else ROUGHEST_ALONE_M):
        return _listed(f"It could be of any drain nearby: {error}.")
    near = _contenders(run, fix)
    if len(near) == 1:
        return Match(near[0].asset.id, BY_POSITION)
    if near:
        options = [f"{each.asset.id} ({_length(each.metres)} away)" for each in near[:3]]
        return _listed(
            f"It could be {' or '.join(options + ['others'] * (len(near) > 3))}: {error}."
        )
    for asset, metres, _ in drains.neighbours(run, fix.latitude, fix.longitude, TOLD_M)[:1]:
        return _listed(f"The nearest drain is {asset.id}, {_length(metres)} away, and {error}.")
    return _listed(f"No drain is within {_length(TOLD_M)}.")


def _listed(reason: str) -> Match:
    return Match(None, UNPLACED, reason)


def _length(metres: float) -> str:
    return f"{metres:.0f} m" if metres < 1000 else f"{metres / 1000:,.1f} km".replace(".0 ", " ")


def _update_records(
    run: Run, domain: Classifier, photos: Sequence[CrewPhoto], matches: Sequence[Match]
) -> None:
    """A record names its drain, and the rules are told if a drain is known to be there."""
    variable = domain.vocabulary.playing("asset")
    changed: dict[int, tuple[Record, dict[str, str]]] = {}
    for photo, match in zip(photos, matches, strict=True):
        before = run.entry(photo.record).record
        extra = {key: value for key, value in before.extra.items() if key != "camera"}
        extra |= {"camera": match.drain} if match.drain else {}
        after, given = replace(before, image=photo.name, extra=extra), {}
        told = known = False
        if variable and before.facts:
            facts = dict(before.facts)
            told = (fact := facts.pop(variable.name, None)) is not None and fact.source == "user"
            known = match.drain is not None and drains.is_known_drain(run, match.drain)
            given = {variable.name: "present"} if known else {}
        if told != known:
            changed[photo.record] = replace(after, facts=facts), given
        elif after != before:
            run.update(photo.record, after)
    pairs = list(changed.values())
    decided = domain.decide_many([it for it, _ in pairs], [it for _, it in pairs])
    for id, record in zip(changed, decided, strict=True):
        run.update(id, record)
