"""Crews' phone photos: which drain each shows, and what they add up to."""

from hybrid.monitor.photos.drains import asset, nearby
from hybrid.monitor.photos.listing import work_row, work_rows
from hybrid.monitor.photos.placing import place_photo, undo_placing
from hybrid.monitor.photos.states import visits
from hybrid.monitor.photos.tables import (
    FORM,
    CrewPhoto,
    Placing,
    photos_of,
    placings_of,
    set_aside,
    unplaced,
)

__all__ = [
    "FORM",
    "CrewPhoto",
    "Placing",
    "asset",
    "nearby",
    "photos_of",
    "place_photo",
    "placings_of",
    "set_aside",
    "undo_placing",
    "unplaced",
    "visits",
    "work_row",
    "work_rows",
]
