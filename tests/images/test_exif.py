import io
import json
from datetime import datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import GPS, IFD
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import IFDRational

from hybrid.core.errors import HybridError
from hybrid.images.exif import Capture, to_exif
from hybrid.images.read import read_image

TAKEN = datetime(2025, 10, 20, 9, 30, 5)
SOUND = Capture(TAKEN, -33.5, 151.25, 4.7)
# The simulated data/drain/leaves.jpg, stored on its side with SOUND's tags, as a phone would.
HEIC = Path(__file__).with_name("turned.heic")


def saved(exif, kind="JPEG"):
    Image.new("RGB", (16, 8), "grey").save(file := io.BytesIO(), kind, exif=exif)
    return file.getvalue()


@given(
    latitude=st.floats(0.001, 90) | st.floats(-90, -0.001),
    longitude=st.floats(-180, 180),
    quarters=st.integers(-48, 56),
    kind=st.sampled_from(["JPEG", "PNG", "WEBP"]),
)
def test_a_place_and_a_time_come_back(latitude, longitude, quarters, kind):
    time = TAKEN.replace(tzinfo=timezone(timedelta(minutes=15 * quarters)))
    found = read_image(saved(to_exif(Capture(time, latitude, longitude)), kind)).capture
    assert found.time == time
    assert (found.latitude, found.longitude) == pytest.approx((latitude, longitude), abs=2e-7)


@pytest.mark.parametrize(
    "tags",
    [
        {GPS.GPSLatitude: (0, 0, 0), GPS.GPSLongitude: (0, 0, 0)},
        {GPS.GPSLatitude: (IFDRational(0, 0),) * 3},
        {GPS.GPSLatitude: (133, 0, 0)},
        {GPS.GPSLongitudeRef: ""},
        {GPS.GPSStatus: "V"},
    ],
)
def test_a_phone_with_no_fix_gives_no_position(tags):
    exif = to_exif(SOUND)
    exif[IFD.GPSInfo] |= tags
    assert read_image(saved(exif)).capture == Capture(TAKEN)


@pytest.mark.parametrize(("fixed", "zone"), [((8, 29, 40), 1), ((8, 22, 0), None)])
def test_a_fresh_fix_tells_the_zone(fixed, zone):
    exif = to_exif(SOUND)
    exif[IFD.GPSInfo] |= {GPS.GPSDateStamp: "2025:10:20", GPS.GPSTimeStamp: fixed}
    assert read_image(saved(exif)).capture.time.utcoffset() == (zone and timedelta(hours=zone))


@pytest.mark.parametrize("day", ["2025:10:20 ", "2025-10-20T", "2025/10/20 "])
def test_a_date_is_read_however_an_editor_spelt_it(day):
    exif = Image.Exif()
    exif[Tag.DateTime] = f"{day}09:30:05"
    assert read_image(saved(exif)).capture.time == TAKEN


def test_a_tag_of_the_wrong_type_does_not_stop_a_photo_being_turned():
    exif = to_exif(SOUND)
    exif.update({Tag.Orientation: 6, Tag.Make: "Phone"})
    make, resolution = b"\x01\x0f\x00\x02", b"\x01\x1a\x00\x02"  # each with the type "text"
    picture = read_image(saved(exif.tobytes().replace(make, resolution)))
    assert (picture.pixels.shape[:2], picture.capture) == ((16, 8), SOUND)


def test_heic_is_read_upright_with_its_place(repository):
    picture, source = read_image(HEIC), read_image(repository / "data/drain/leaves.jpg")
    assert picture.capture == SOUND
    assert np.abs(picture.pixels - source.pixels.astype(int)).mean() < 10
    with pytest.raises(HybridError, match="damaged"):
        read_image(HEIC.read_bytes()[:4000])


def test_classify_keeps_the_place_so_that_its_run_has_map_exports(run_hybrid, tmp_path):
    run_hybrid("classify", HEIC, "--region", "0,0 1,1", "--out", "run")
    run_hybrid("review", "run", "--export", "out")
    (feature,) = json.loads((tmp_path / "out/reviewed.geojson").read_text("utf-8"))["features"]
    assert feature["geometry"]["coordinates"] == [151.25, -33.5]
    assert feature["properties"]["time"] == "2025-10-20T09:30:05"
