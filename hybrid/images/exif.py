"""When and where a photo was taken, by its own account."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Any, TypeVar

from PIL import Image
from PIL.ExifTags import GPS, IFD
from PIL.ExifTags import Base as Tag

T = TypeVar("T")
Tags = Mapping[int, Any]

FIRST_YEAR = 2005  # a clock that nobody has set starts in 1970 or 2000
QUARTER_S = 900  # every time zone is a whole number of these from UTC
FIX_AGE_S = 120  # how much older than the photo its fix may be, and still tell the zone
FURTHEST_ZONE_S = 14 * 3600
DIGITS = 7  # of a degree, which is about a centimetre


@dataclass(frozen=True)
class Capture:
    """Whatever a file does not give, or gives as nonsense, is None."""

    time: datetime | None = None  # with a zone only if the file tells it
    latitude: float | None = None
    longitude: float | None = None
    position_error_m: float | None = None

    def to_dict(self) -> dict[str, Any]:
        """The keys that a record gains."""
        told = {**vars(self), "time": self.time and self.time.isoformat()}
        return {name: value for name, value in told.items() if value is not None}


def capture_of(image: Image.Image) -> Capture:
    """Read from the header. No pixel is decoded."""
    # Asking a PNG without EXIF for it decodes the whole image.
    if (image.format == "PNG" and "exif" not in image.info) or not (exif := _soft(image.getexif)):
        return Capture()
    gps = _soft(lambda: exif.get_ifd(IFD.GPSInfo)) or {}
    time = _soft(lambda: _time({**exif, **exif.get_ifd(IFD.Exif)}, gps))
    if (position := _soft(lambda: _position(gps))) is None:
        return Capture(time)
    error = _soft(lambda: round(float(gps[GPS.GPSHPositioningError]), 1))
    return Capture(time, *position, error if error and 0 < error < math.inf else None)


def to_exif(capture: Capture) -> Image.Exif:
    """The tags that a phone would write."""
    exif = Image.Exif()
    if capture.time:
        zone = capture.time.isoformat(timespec="seconds")[19:]
        exif[IFD.Exif] = {Tag.DateTimeOriginal: f"{capture.time:%Y:%m:%d %H:%M:%S}"}
        exif[IFD.Exif] |= {Tag.OffsetTimeOriginal: zone} if zone else {}
    if capture.latitude is not None and capture.longitude is not None:
        exif[IFD.GPSInfo] = {
            GPS.GPSLatitude: _sexagesimal(capture.latitude),
            GPS.GPSLatitudeRef: "S" if capture.latitude < 0 else "N",
            GPS.GPSLongitude: _sexagesimal(capture.longitude),
            GPS.GPSLongitudeRef: "W" if capture.longitude < 0 else "E",
        }
        if capture.position_error_m:
            exif[IFD.GPSInfo] |= {GPS.GPSHPositioningError: capture.position_error_m}
    return exif


def _sexagesimal(degrees: float) -> tuple[float, float, float]:
    minutes, seconds = divmod(abs(float(degrees)) * 3600, 60)
    return *divmod(minutes, 60), round(seconds, 5)


def _soft(read: Callable[[], T]) -> T | None:
    """A tag that is absent or damaged costs no other. Pillow raises many kinds of error."""
    try:
        return read()
    except Exception:
        return None


def _time(tags: Tags, gps: Tags) -> datetime | None:
    text = (tags.get(Tag.DateTimeOriginal) or tags[Tag.DateTime]).strip(" \0")
    zone = tags.get(Tag.OffsetTimeOriginal, "").strip(" :\0")
    taken = datetime.fromisoformat(text[:10].replace(":", "-").replace("/", "-") + text[10:] + zone)
    if taken.tzinfo is None:
        taken = taken.replace(tzinfo=_soft(lambda: _zone(taken, gps)))
    return taken if taken.year >= FIRST_YEAR else None


def _zone(local: datetime, gps: Tags) -> timezone | None:
    """Many phones write no zone, but their fix has the time in UTC."""
    hours, minutes, seconds = map(float, gps[GPS.GPSTimeStamp])
    day = datetime.strptime(gps[GPS.GPSDateStamp].strip(" \0"), "%Y:%m:%d")
    ahead = (local - day - timedelta(hours=hours, minutes=minutes, seconds=seconds)).total_seconds()
    whole = round(ahead / QUARTER_S) * QUARTER_S
    fits = abs(ahead - whole) <= FIX_AGE_S and abs(whole) <= FURTHEST_ZONE_S
    return timezone(timedelta(seconds=whole)) if fits else None


def _position(gps: Tags) -> tuple[float, float] | None:
    """A phone with no fix writes zeros, or marks its last one as void."""
    latitude = _degrees(gps[GPS.GPSLatitude], gps[GPS.GPSLatitudeRef], "NS")
    longitude = _degrees(gps[GPS.GPSLongitude], gps[GPS.GPSLongitudeRef], "EW")
    real = abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude, longitude) != (0, 0)
    return (latitude, longitude) if real and gps.get(GPS.GPSStatus) != "V" else None


def _degrees(parts: Any, pole: str | bytes, poles: str) -> float:
    letter = (pole.decode() if isinstance(pole, bytes) else pole).strip(" \0").upper()[0]
    listed = parts if isinstance(parts, tuple) else (parts,)
    degrees = sum(abs(float(part)) / 60**place for place, part in enumerate(listed))
    return round(degrees, DIGITS) * (1, -1)[poles.index(letter)]
