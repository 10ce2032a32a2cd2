"""What a reviewer does with a case."""

from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import Field

from hybrid.reports.wording import title_of, words
from hybrid.review.decisions import store_review, take_back
from hybrid.review.fixture_making import make_fixture
from hybrid.review.routes.case import panel, story
from hybrid.review.routes.site import MAX_TEXT, Id, Name, Signed, TheEntry, TheSite
from hybrid.runs.decisions import OUTCOMES, Action
from hybrid.survey.searching.contacts import sightings_of

router = APIRouter()


class SentReview(Signed):
    action: Action
    label: Name | None = None
    shown: Name | None = None
    facts: dict[Name, Name] = Field(default_factory=dict, max_length=100)
    comment: Annotated[str, Field(max_length=MAX_TEXT)] = ""


class Move(Signed):
    domain: Name


@router.post("/case/{id}/reviews")
def add(site: TheSite, entry: TheEntry, sent: SentReview) -> dict[str, Any]:
    review = store_review(site.session, entry, **dict(sent))
    answer = {"review": review.id, "undo": f"/reviews/{review.id}/undo"}
    if review.action in ("correct", "comment"):
        shown = panel(site, site.session.run.entry(entry.id))
        parts = ["panel", *["standing", "filmstrip"] * bool(shown["story"])]
        return answer | {"parts": {name: site.part(f"{name}.html", **shown) for name in parts}}
    done = OUTCOMES[review.action].capitalize() + f" as {words(review.label)}" * bool(review.label)
    subject = title_of(entry.record)
    if told := story(site, entry):
        drain = told.drain
        state = "" if drain.state == review.label else f"{words(drain.state).lower()}, "
        subject = f"{drain.id} is {state}number {told.rank:,} on the list"
    return answer | {"message": f"{done}: {subject}. Press U to undo."}


@router.post("/case/{id}/domain")
def move(site: TheSite, entry: TheEntry, sent: Move) -> dict[str, str]:
    site.session.move(entry.id, sent.domain, site.session.signature(sent.reviewer))
    return {"go": site.url(f"/case/{entry.id}"), "message": f"Moved to the {sent.domain} domain."}


@router.post("/reviews/{id}/undo")
def undo(site: TheSite, id: Id, signed: Signed | None = None) -> dict[str, str]:
    review = take_back(site.session, id, reviewer=signed.reviewer if signed else "")
    page = site.url(f"/case/{review.record}")
    if review.action == "mark":  # its contact has gone with it
        page = site.url("/survey", line=sightings_of(site.session.run, review.record)[0][0])
    return {"go": page, "message": f"Undone: {review.action}."}


@router.post("/case/{id}/fixture")
def fixture(site: TheSite, entry: TheEntry) -> dict[str, str]:
    return {"message": make_fixture(site.session, entry)}
