"""Which parts of a line each person has had on the screen, large enough to see a small contact."""

from collections.abc import Sequence
from itertools import groupby, product

from hybrid.runs import Run
from hybrid.runs.decisions import person
from hybrid.runs.schema import OF_INPUT
from hybrid.survey.imagery.lines import Line
from hybrid.survey.reading.pieces import Box

CELL = 128  # pixels to a side. A cell counts once its middle has been in view
MAX_VIEW = 16_384  # pixels to a side of one view
FORMAT = 1
# `shape` is the line's, so that the cells of a file that has since been replaced do not count.
SCHEMA = (
    f"""CREATE TABLE looked_at (
        {OF_INPUT}, shape TEXT, person TEXT, "column" INTEGER, "row" INTEGER,
        PRIMARY KEY (source, shape, person, "column", "row")) WITHOUT ROWID""",
)


class LookedAt:
    """One person's progress along one line."""

    def __init__(self, run: Run, source: str, line: Line, reviewer: str) -> None:
        run.extend("looked_at", FORMAT, SCHEMA)
        self._run, self._size = run, line.shape[::-1]
        self._key = source, str(line.shape), person(reviewer)

    def add(self, view: Sequence[float]) -> None:
        """Note a view, given as a box in the line's pixels."""
        spans = [
            [
                index
                for index in range(max(int(low) // CELL, 0), -(-side // CELL))[: MAX_VIEW // CELL]
                if low <= (index * CELL + min((index + 1) * CELL, side)) / 2 <= high
            ]
            for low, high, side in zip(view[:2], view[2:], self._size, strict=True)
        ]
        with self._run.transaction(durable=False) as db:
            rows = [(*self._key, *cell) for cell in product(*spans)]
            db.executemany("INSERT OR IGNORE INTO looked_at VALUES (?, ?, ?, ?, ?)", rows)

    def boxes(self) -> list[Box]:
        """What has been looked at, as boxes in the line's pixels that do not overlap."""
        runs = self._run.query(
            """SELECT min("row"), max("row") + 1, "column" FROM (
                SELECT *, "row" - row_number() OVER (PARTITION BY "column" ORDER BY "row") AS run
                FROM looked_at WHERE source = ? AND shape = ? AND person = ?)
            GROUP BY "column", run ORDER BY 1, 2, 3""",
            self._key,
        )
        boxes, (width, height) = [], self._size
        for (top, bottom, _), alike in groupby(
            enumerate(runs), lambda each: (*each[1][:2], each[1][2] - each[0])
        ):
            columns = [column for _, (_, _, column) in alike]
            right, low = min((columns[-1] + 1) * CELL, width), min(bottom * CELL, height)
            boxes.append((columns[0] * CELL, top * CELL, right, low))
        return boxes

    def share(self) -> float:
        """Of the line's area, from 0 to 1."""
        area = sum((right - left) * (bottom - top) for left, top, right, bottom in self.boxes())
        return area / (self._size[0] * self._size[1])
