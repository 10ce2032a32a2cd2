"""One picture of a case, for a slide or a paper. Drawn with Pillow, which starts in no time."""

import textwrap
from collections.abc import Mapping

from PIL import Image, ImageDraw, ImageOps

from hybrid.core.facts import Fact
from hybrid.core.record import Record
from hybrid.explanation.result import Explanation, Surrogate
from hybrid.reports.overlays import AGAINST, FOR, font
from hybrid.reports.panels import SMALL, Panels
from hybrid.reports.wording import (
    TRUST,
    concluded,
    fact_value,
    headline,
    main_facts,
    measurements,
    percent,
    words,
)

INK, MUTED, SOFT, WARN = "#17202b", "#566272", "#eef1f5", "#8a4b00"
MARGIN, GAP, CAPTION, LINE = 32, 14, 62, 32
COLUMNS = 7  # more go on a second row

Tile = tuple[Image.Image, str, str]  # with its title and a line under that


def draw_figure(record: Record, explanation: Explanation, panels: Panels) -> Image.Image:
    """A column for the verdict and one for each fact: what was seen, above what LIME found."""
    size = ImageOps.contain(panels.verdict, (SMALL, SMALL)).size
    size = max(size[0], SMALL * 3 // 4), max(size[1], SMALL // 2)
    columns = _verdict_columns(record, explanation, panels, size)
    for name, surrogate in explanation.facts.items():
        fact = record.facts[name]
        seen = panels.maps.get(name) or _bars(fact.probabilities, size)
        value = (
            "level " * (name in panels.maps)
            + fact_value(fact)
            + (", as corrected" if fact.source == "user" else "")
        )
        columns.append(
            (
                (seen, words(name), value),
                (panels.facts[name], f"LIME: {words(name)}", _trust(surrogate)),
            )
        )

    step = size[0] + GAP, size[1] + CAPTION + GAP
    across = min(len(columns), COLUMNS)
    width = max(across * step[0] - GAP, 4 * SMALL) + 2 * MARGIN
    said = record.why, record.label and record.message, concluded(record)
    sentences = [words(each) for each in said if each]
    lines = [line for each in sentences for line in textwrap.wrap(each, (width - 2 * MARGIN) // 12)]
    top = MARGIN + 62
    bottom = top + 2 * step[1] * -(-len(columns) // across) + LINE
    figure = Image.new("RGB", (width, bottom + LINE * (len(lines) + 1) + MARGIN + 8), "white")
    pen = ImageDraw.Draw(figure)
    _text(pen, (MARGIN, MARGIN), headline(record), width - 2 * MARGIN, 34, bold=True)
    for index, column in enumerate(columns):
        for row, (tile, title, detail) in enumerate(column, index // across * 2):
            x, y = MARGIN + index % across * step[0], top + row * step[1]
            figure.paste(ImageOps.pad(tile.convert("RGB"), size, color=SOFT), (x, y))
            _text(pen, (x, y + size[1] + 7), title, size[0], 21, bold=True)
            _text(
                pen,
                (x, y + size[1] + 34),
                detail,
                size[0],
                18,
                WARN if detail.startswith("weak") else MUTED,
            )
    _text(pen, (MARGIN, bottom - LINE - 6), TRUST, width - 2 * MARGIN, 18, MUTED)
    pen.line((MARGIN, bottom - 2, width - MARGIN, bottom - 2), SOFT, 2)
    _text(pen, (MARGIN, bottom + 10), "Why", width, 21, bold=True)
    for index, line in enumerate(lines, 1):
        pen.text((MARGIN, bottom + 10 + index * LINE), line, INK, font(21))
    for x, colour, text in (
        (width - MARGIN - 330, FOR, "evidence for"),
        (width - MARGIN - 150, AGAINST, "against"),
    ):
        pen.rounded_rectangle((x, bottom + 12, x + 20, bottom + 32), 4, colour)
        pen.text((x + 28, bottom + 11), text, MUTED, font(18))
    return figure


def _verdict_columns(
    record: Record, explanation: Explanation, panels: Panels, size: tuple[int, int]
) -> list[tuple[Tile, Tile]]:
    """LIME comes first, unless it is weak: then what was measured does."""
    name, verdict = next(iter(explanation.classes.items()))
    count = len(record.extra.get("contacts") or ())
    contacts = f"contact 1 of {count} decides" if count > 1 else ""
    image = panels.picture, "Image", contacts or "measured inside the line" * panels.outlined
    lime = panels.verdict, f"LIME: {words(name)}", _trust(verdict)
    if not (panels.measured or verdict.weakness):
        return [(image, lime)]
    if panels.measured:
        seen = panels.measured, "Outline", "with its axes and shadow"
        numbers = (
            _numbers(record, measurements(record), size),
            "Measured",
            "± one standard deviation",
        )
    else:
        seen = _bars(record.probabilities, size), "Classes", ""
        numbers = _numbers(record, main_facts(record), size), "Seen", ""
    return (
        [(image, numbers), (seen, lime)] if verdict.weakness else [(image, lime), (seen, numbers)]
    )


def _trust(surrogate: Surrogate) -> str:
    if surrogate.flat:
        return "no region matters"
    return (
        "weak: " * bool(surrogate.weakness)
        + f"fit {surrogate.fit:.2f}, stability {surrogate.stability:.2f}"
    )


def _bars(probabilities: Mapping[str, float], size: tuple[int, int]) -> Image.Image:
    """Stands in for the map of a fact that has none."""
    tile = Image.new("RGB", size, SOFT)
    pen, reach = ImageDraw.Draw(tile), size[0] - 28
    likeliest = sorted(probabilities.items(), key=lambda pair: -pair[1])[
        : min((size[1] - 12) // 44, 4)
    ]
    for index, (value, chance) in enumerate(likeliest):
        y = 14 + index * 44
        _text(pen, (14, y), words(value), reach - 70, 18)
        pen.text((14 + reach, y), percent(chance), MUTED, font(18), "ra")
        pen.rectangle((14, y + 25, 14 + reach, y + 31), "white")
        pen.rectangle((14, y + 25, 14 + reach * chance, y + 31), FOR)
    return tile


def _numbers(record: Record, facts: Mapping[str, Fact], size: tuple[int, int]) -> Image.Image:
    """As many facts as fit. Those that the argument used come first, in bold."""
    tile, used = Image.new("RGB", size, SOFT), main_facts(record)
    pen, ranked = (
        ImageDraw.Draw(tile),
        sorted(facts.items(), key=lambda pair: pair[0] not in used),
    )
    for index, (name, fact) in enumerate(ranked[: (size[1] - 12) // 26]):
        y, value = 10 + index * 26, fact_value(fact)
        room = size[0] - 28 - round(font(16).getlength(value))
        _text(pen, (10, y), words(name), room, 16, bold=name in used)
        pen.text((size[0] - 10, y), value, INK, font(16), "ra")
    return tile


def _text(
    pen: ImageDraw.ImageDraw,
    at: tuple[int, int],
    text: str,
    width: int,
    size: int,
    colour: str = INK,
    *,
    bold: bool = False,
) -> None:
    """One line, set smaller if it would not fit."""
    length = font(size, bold=bold).getlength(text)
    size = size if length <= width else max(int(size * width / length), 6)
    pen.text(at, text, colour, font(size, bold=bold))
