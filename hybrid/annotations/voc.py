"""Pascal VOC boxes, as labelImg, CVAT and Roboflow write them."""

from pathlib import Path
from xml.etree import ElementTree

from hybrid.annotations.documents import reading
from hybrid.annotations.shapes import Drawing, Shape, Size, shares
from hybrid.core.markup import parse_xml
from hybrid.core.text import read_bytes

MAX_BYTES = 16 * 2**20


def read_voc(path: Path, image_size: Size) -> Drawing | None:
    """None if the file is some other kind of XML."""
    with reading(path, "a Pascal VOC file"):
        root = parse_xml(read_bytes(path, limit=MAX_BYTES).lstrip())
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2].lower()
        if root.tag != "annotation":
            return None
        width, height = (root.findtext(f"size/{side}", "").strip() for side in ("width", "height"))
        size = round(_number(width or "0")), round(_number(height or "0"))
        size = size if all(size) else image_size  # labelImg writes 0 for what it cannot measure
        return Drawing(tuple(_shape(each, size) for each in root.findall("object")), size)


def _shape(element: ElementTree.Element, size: Size) -> Shape:
    label = _text(element, "name")
    if (polygon := element.find("polygon")) is not None and polygon.find("x1") is not None:
        numbers = range(1, len(polygon) // 2 + 1)
        points = [[_number(_text(polygon, f"{axis}{n}")) for axis in "xy"] for n in numbers]
        return Shape(label, "polygon", shares(points, size))
    corners = [
        [_number(_text(element, f"bndbox/{axis}{end}")) for axis in "xy"] for end in ("min", "max")
    ]
    return Shape(label, "box", shares(corners, size))


def _text(element: ElementTree.Element, path: str) -> str:
    if not (text := element.findtext(path, "").strip()):
        raise KeyError(path)
    return text


def _number(text: str) -> float:
    return float(text.replace(",", "."))
