import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from hybrid.core.errors import HybridError
from hybrid.images.encode import to_png
from hybrid.images.find import find_inputs
from hybrid.images.read import read_image

GREY = np.add.outer(np.arange(48) * 2, np.arange(80) * 2).astype(np.uint8)
COLOUR = np.dstack([GREY, GREY // 2, 255 - GREY])


def close(found, expected, tolerance=1):
    return found.shape == expected.shape and np.abs(found.astype(int) - expected).max() <= tolerance


@pytest.mark.parametrize(
    "suffix", ["jpg", "PNG", "tif", "bmp", "webp", "gif", "avif", "jp2", "pgm", "tga", "pcx", "sgi"]
)
def test_every_format_gives_the_same_grey(tmp_path, suffix):
    path = tmp_path / f"épave 沉船.{suffix}"
    Image.fromarray(GREY).save(path, quality=100) if suffix != "tif" else tifffile.imwrite(
        path, GREY
    )
    pixels = np.atleast_3d(read_image(path).pixels)
    assert close(pixels[..., 0], GREY, 3)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "CMYK", "P", "YCbCr"])
def test_colour_modes_become_rgb(tmp_path, mode):
    Image.fromarray(COLOUR).convert(mode, palette=Image.Palette.ADAPTIVE).save(
        tmp_path / "a.tif", compression="tiff_lzw"
    )
    picture = read_image(tmp_path / "a.tif")
    assert close(picture.pixels, COLOUR, 3)
    assert picture.valid is None


@pytest.mark.parametrize("pixels", [GREY, COLOUR], ids=["grey", "colour"])
@pytest.mark.parametrize(
    ("dtype", "white"),
    [("u2", 65535), (">u2", 65535), ("u2", 4095), ("i4", 255), ("f4", 1), ("f4", 255), ("f8", 1)],
)
def test_any_depth_gives_the_same_picture(tmp_path, pixels, dtype, white):
    deep = (pixels * (white / 255)).astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", deep, photometric="rgb" if deep.ndim == 3 else None)
    assert close(read_image(tmp_path / "a.tif").pixels, pixels)
    assert close(read_image(deep).pixels, pixels)
    if dtype == "u2":
        cv2.imwrite(tmp_path / "a.png", np.atleast_3d(deep)[..., ::-1])
        cv2.imwrite(tmp_path / "lzw.tif", np.atleast_3d(deep)[..., ::-1])
        assert close(read_image(tmp_path / "a.png").pixels, pixels)
        assert close(read_image(tmp_path / "lzw.tif").pixels, pixels)


def test_bands_stored_one_after_another_are_put_together(tmp_path):
    bands = np.moveaxis(COLOUR.astype(np.uint16) * 257, 2, 0)
    tifffile.imwrite(tmp_path / "a.tif", bands, photometric="rgb", planarconfig="separate")
    assert close(read_image(tmp_path / "a.tif").pixels, COLOUR)


def test_a_hot_pixel_does_not_darken_a_12_bit_image():
    deep = GREY.astype(np.uint16) * 16
    deep[0, 0] = 65535
    assert close(read_image(deep).pixels[1:], GREY[1:])


def test_decibels_are_stretched_over_their_own_range():
    pixels = read_image(GREY / 4 - 80).pixels
    assert (pixels[0, 0], pixels[-1, -1]) == (0, 255)


@pytest.mark.parametrize("gap", [np.nan, -99.0, -3.4e38])
def test_marked_gaps_are_no_data(tmp_path, gap):
    samples = (GREY / 255).astype(np.float32)
    samples[:10] = gap
    tifffile.imwrite(tmp_path / "a.tif", samples, extratags=[(42113, "s", 0, str(gap))])
    picture = read_image(tmp_path / "a.tif")
    assert picture.valid[10:].all() and not picture.valid[:10].any()
    assert close(picture.pixels[10:], GREY[10:])


@pytest.mark.parametrize("mode", ["LA", "RGBA", "P"])
def test_transparency_is_no_data(tmp_path, mode):
    if mode == "P":
        Image.fromarray(GREY).convert("P").save(tmp_path / "a.png", transparency=0)
    else:
        Image.fromarray(np.dstack([GREY, (GREY > 0) * np.uint8(255)])).convert(mode).save(
            tmp_path / "a.png"
        )
    picture = read_image(tmp_path / "a.png")
    assert np.array_equal(picture.valid, GREY > 0)
    assert np.array_equal(read_image(to_png(picture)).valid, picture.valid)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_exif_rotation_is_applied(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(np.rot90(GREY)).save(path, exif=exif)
    assert close(np.atleast_3d(read_image(path).pixels)[..., 0], GREY, 12)
    assert read_image(path, at_least=20).size == (80, 48)
    with path.open("rb") as file, Image.open(file) as image:
        assert read_image(image).pixels.shape[:2] == GREY.shape


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_decoder_turns_a_picture_as_pillow_does(tmp_path, orientation):
    exif, tags = Image.Exif(), [(0x0112, "H", 1, orientation)]
    exif[0x0112] = orientation
    for name in "a.png", "a.webp":
        Image.fromarray(COLOUR).save(tmp_path / name, exif=exif, lossless=True)
    for name in "none", "zlib":
        deep = COLOUR * np.uint16(257)
        tifffile.imwrite(tmp_path / f"{name}.tif", deep, compression=name, extratags=tags)
    expected = read_image(tmp_path / "a.png").pixels
    for name in "a.webp", "none.tif", "zlib.tif":
        assert close(read_image(tmp_path / name).pixels, expected), name
        small = read_image(tmp_path / name, at_least=12)
        assert close(small.pixels, read_image(tmp_path / "a.png", at_least=12).pixels, 2), name
        assert small.size == expected.shape[1::-1]


@pytest.mark.parametrize("at_least", [None, 9])
@pytest.mark.parametrize("name", ["alpha.png", "palette.png", "alpha.webp", "float.tif"])
def test_reading_in_strips_changes_nothing(tmp_path, monkeypatch, name, at_least):
    image = Image.fromarray(np.dstack([COLOUR, (GREY > 60) * np.uint8(255)]))
    floats = Image.fromarray(np.where(GREY > 60, GREY / 255, np.nan).astype(np.float32))
    {"palette.png": image.quantize(), "float.tif": floats}.get(name, image).save(tmp_path / name)
    whole = read_image(tmp_path / name, at_least=at_least)
    monkeypatch.setattr("hybrid.images.read.STRIP_PIXELS", 500)
    parts = read_image(tmp_path / name, at_least=at_least)
    assert np.array_equal(parts.pixels, whole.pixels)
    assert np.array_equal(parts.valid, whole.valid) and not whole.valid[0, 0]


def test_the_content_decides_the_format_not_the_name(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "IMG_1.HEIC", "JPEG")
    assert read_image(tmp_path / "IMG_1.HEIC").pixels.shape == GREY.shape


def test_a_large_jpeg_is_decoded_smaller(tmp_path):
    Image.fromarray(COLOUR).resize((2400, 1600)).save(tmp_path / "a.jpg")
    picture = read_image(tmp_path / "a.jpg", at_least=400)
    assert (picture.pixels.shape, picture.size) == ((400, 600, 3), (2400, 1600))


def png_claiming(width, height):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(b"\0"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"<html>404</html>", "not a JPEG, PNG"),
        (png_claiming(100, 100), "damaged or cut off"),
        (png_claiming(60_000, 60_000), "too large"),
        (None, "No such file"),
        (b"\x7b\x01SEASCAN" * 9, "hybrid scan"),
    ],
    ids=["empty", "text", "cut off", "huge", "missing", "recording"],
)
def test_an_error_names_the_file_and_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.png").write_bytes(content)
    with pytest.raises(HybridError, match=rf"bad\.png: .*{cause}"):
        read_image(tmp_path / "bad.png")


@pytest.mark.parametrize("array", [np.zeros((3, 32, 32)), np.zeros(5), np.zeros((0, 4)), None])
def test_an_array_of_the_wrong_shape_is_refused(array):
    with pytest.raises(HybridError, match=r"\(height, width\)"):
        read_image(array)


def test_importing_the_reader_leaves_pillow_as_it_was():
    script = """
import warnings, numpy
from PIL import Image
before = Image.core.get_block_size(), list(warnings.filters)
import hybrid.images.read
assert before == (Image.core.get_block_size(), warnings.filters)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "pixels", [GREY, COLOUR * np.uint16(257), GREY / 255], ids=["8", "16", "64"]
)
def test_each_page_of_a_tiff_is_a_picture_and_an_overview_is_none(tmp_path, pixels):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(pixels, metadata=None)
        tiff.write(pixels[::2, ::2], subfiletype=1, metadata=None)
        tiff.write(pixels[:30, ::-1], metadata=None, compression="zlib")
    pages = find_inputs([tmp_path])
    assert [each.name for each in pages] == ["a.tif", "a.tif#3"]
    first, second = map(read_image, pages)
    assert close(second.pixels, first.pixels[:30, ::-1], 3) and first.sha256 != second.sha256


def test_an_animation_is_not_cut_short_in_silence(tmp_path, caplog):
    frames = [Image.fromarray(each) for each in (GREY, GREY[::-1])]
    frames[0].save(tmp_path / "a.gif", save_all=True, append_images=frames[1:])
    assert close(read_image(tmp_path / "a.gif").pixels[..., 0], GREY)
    assert "only its first frame" in caplog.text
