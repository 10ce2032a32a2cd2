"""Users' XML. Namespace entities expand; external and explosively expanding ones do not."""

import re
from xml.etree import ElementTree
from xml.parsers import expat

MAX_DEPTH = 500
MAX_EXPANSION = 128 * 2**20  # characters that a document's entities may add
MAX_TEXT = 250_000  # characters between two tags: rdflib joins their pieces in quadratic time


def parse_xml(content: bytes) -> ElementTree.Element:
    """Raises ValueError with the cause."""
    try:
        _Gauge(content)
        return ElementTree.fromstring(content)
    except (expat.ExpatError, ElementTree.ParseError, LookupError) as error:
        raise ValueError(str(error)) from error


class _Gauge:
    """Expat's own guard lets a file grow a hundredfold, which for a large one is gigabytes."""

    def __init__(self, content: bytes) -> None:
        self._references, self._tags = content.count(b"&"), content.count(b"<")
        self._sizes = dict.fromkeys(("amp", "lt", "gt", "quot", "apos"), 1)
        self._depth = self._text = self._defaults = 0
        parser = expat.ParserCreate()
        parser.EntityDeclHandler = self._entity
        parser.ExternalEntityRefHandler = _refuse_external
        parser.AttlistDeclHandler = self._default
        parser.StartElementHandler = lambda *_: self._descend(1)
        parser.EndElementHandler = lambda _: self._descend(-1)
        parser.CharacterDataHandler = self._characters
        parser.Parse(content, True)

    def _entity(self, name: str, _: bool, value: str | None, *__: object) -> None:
        value = value or ""
        inner = (self._sizes.get(each, MAX_EXPANSION) for each in re.findall(r"&([^#&;]+);", value))
        self._sizes[name] = max(self._sizes.get(name, 0), len(value) + sum(inner))
        if self._sizes[name] * self._references > MAX_EXPANSION or "<" in value:
            raise ValueError(f'the entity "{name}" holds markup, or expands too far')

    def _default(self, _: str, name: str, __: str, value: str | None, ___: bool) -> None:
        self._defaults += len(name + value) * self._tags if value is not None else 0
        if self._defaults > MAX_EXPANSION // 8:
            raise ValueError(f'the default of the attribute "{name}" expands too far')

    def _descend(self, step: int) -> None:
        self._depth, self._text = self._depth + step, 0
        if self._depth > MAX_DEPTH:
            raise ValueError(f"it is nested too deeply; the limit is {MAX_DEPTH} levels")

    def _characters(self, text: str) -> None:
        self._text += len(text)
        if self._text > MAX_TEXT:
            raise ValueError(f"a text in it is over the limit of {MAX_TEXT:,} characters")


def _refuse_external(*_: object) -> int:
    raise ValueError("external entities are never read")
