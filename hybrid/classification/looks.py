"""One pass of the detector over a picture or a part of it, and the evidence that it gives."""

from dataclasses import replace

from hybrid.classification.evidence import Evidence
from hybrid.classification.facts import rounded
from hybrid.core.record import DIGITS
from hybrid.images.picture import Picture
from hybrid.perception.detector import Detector, Observation
from hybrid.perception.view import WHOLE, Frame, View

PERHAPS_NEGATIVE = 0.25  # from this probability, a picture is read the other way round too


def look_at(
    detector: Detector, picture: Picture, *, frame: Frame = WHOLE, view: View | None = None
) -> tuple[View, Observation]:
    """Read what is in the frame, or its negative if strong echoes are dark in it.

    `view` is the view of that frame, if it has been made.
    """
    view = view or detector.view(picture, frame=frame)
    seen = detector.observe(view)
    if seen.negative >= PERHAPS_NEGATIVE:
        inverted = detector.view(picture, frame=frame, region=view.region, inverted=True)
        if (other := detector.observe(inverted)).negative < seen.negative:
            # Whether it is this domain's kind is judged on the picture as it came.
            return inverted, replace(other, usable=seen.usable, unusable=seen.unusable)
    return view, seen


def with_look(evidence: Evidence, view: View, seen: Observation) -> Evidence:
    """The evidence with the facts of this look, and a note of where and how it was taken."""
    extra = {key: each for key, each in evidence.extra.items() if key not in ("frame", "inverted")}
    if view.frame != WHOLE:
        extra["frame"] = [round(each, DIGITS) for each in view.frame]
    if view.inverted:
        extra["inverted"] = True
    facts = {name: rounded(fact) for name, fact in seen.facts.items()}
    return replace(evidence, facts=facts, extra=extra, view=view, observation=seen)
