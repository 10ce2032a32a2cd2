"""A stroke as the browser sends it, and what it does to a picture's marks."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from hybrid.annotations.marking import Area, Marks, brushed, enclosed
from hybrid.annotations.shapes import Size
from hybrid.annotations.snapping import snapped_at, snapped_in
from hybrid.core.errors import UsageError
from hybrid.images.picture import Picture

MAX_POINTS = 10_000

Share = Annotated[float, Field(ge=-50, le=50)]  # a stroke may start or end off the picture


class SentStroke(BaseModel):
    """Points and the width are in shares of the picture. No cue means the background."""

    tool: Literal["brush", "polygon", "snap", "eraser"]
    points: list[tuple[Share, Share]] = Field(min_length=1, max_length=MAX_POINTS)
    width: float = Field(0.03, gt=0, le=2)
    view: tuple[Share, Share, Share, Share] = (0, 0, 1, 1)  # the part that is on the screen
    cue: str = Field("", max_length=200)
    denies: bool = False  # the cue is not there
    alone: bool = True  # no other cue is there

    def area(self, picture: Picture, size: Size) -> Area:
        """What it covers. `size` is the picture's own, which may have been decoded smaller."""
        first, *others = self.points
        if self.tool == "snap" and others:
            area = snapped_in(picture.pixels, first, others[-1], size)
        elif self.tool == "snap":
            on_picture = all(0 <= each <= 1 for each in first)
            area = snapped_at(picture.pixels, first, self.view, size) & on_picture
        elif self.tool == "polygon":
            area = enclosed(self.points, size)
        else:
            area = brushed(self.points, self.width, size)
        if not area.any():
            snaps = "Nothing stands out there. Zoom in, or use the brush."
            raise UsageError(snaps if self.tool == "snap" else "That is off the picture.")
        return area

    def applied(self, marks: Marks, area: Area) -> Marks:
        """The marks after the stroke."""
        if self.tool == "eraser":
            return marks.erased(area)
        if not self.cue:
            return marks.cleared(area)
        if self.denies:
            return marks.denied(area, self.cue)
        return marks.painted(area, self.cue, alone=self.alone)
