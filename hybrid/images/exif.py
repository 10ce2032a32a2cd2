"""When a photo was taken, by its own account."""

from datetime import datetime
from pathlib import Path

from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from hybrid.images.read import open_image

FIRST_YEAR = 2005  # a clock that nobody has set starts in 1970 or 2000


def time_taken(path: Path) -> datetime | None:
    """The EXIF time, with a zone only if the file gives one. None if it gives no time."""
    try:
        with open_image(path) as image:
            # Asking a PNG without EXIF for it decodes the whole image.
            if image.format == "PNG" and "exif" not in image.info:
                return None
            tags = {**image.getexif(), **image.getexif().get_ifd(IFD.Exif)}
        text = tags.get(Tag.DateTimeOriginal) or tags[Tag.DateTime]
        zone = tags.get(Tag.OffsetTimeOriginal, "").strip(" :\0")
        taken = datetime.fromisoformat(text.strip(" \0").replace(":", "-", 2) + zone)
    except Exception:  # no time, or a damaged file, for which Pillow's decoders raise many kinds
        return None
    return taken if taken.year >= FIRST_YEAR else None
