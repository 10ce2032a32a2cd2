"""Users' XML, held to libxml2's own limits on nesting and on what entities may add."""

from xml.etree.ElementTree import Element

from lxml import etree

MAX_TEXT = 250_000  # characters between two tags: rdflib joins their pieces in quadratic time
_CAUSES = {
    "Maximum entity": "an entity or an attribute's default expands too far",
    "Excessive depth": "it is nested too deeply; the limit is 256 levels",
    "Entity '": "an entity is not defined, and external entities are never read",
}


def parse_xml(content: bytes) -> Element:
    """The root element. Raises ValueError with the cause."""
    parser = etree.XMLParser(recover=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(content or b" ", parser)
    for error in parser.error_log.filter_from_errors():
        if error.type_name != "WAR_NS_URI":  # Protégé allows accents in a namespace
            known = (cause for start, cause in _CAUSES.items() if error.message.startswith(start))
            raise ValueError(f"{next(known, error.message)}, on line {error.line}")
    if any(len(text) > MAX_TEXT for text in root.itertext()):
        raise ValueError(f"a text in it is over the limit of {MAX_TEXT:,} characters")
    return root
