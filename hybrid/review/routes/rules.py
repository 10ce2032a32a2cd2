"""The rules, with their counts and scores on this run, and their editor."""

from typing import Any

from fastapi import APIRouter, HTTPException, Response

from hybrid.core.errors import HybridError, UsageError
from hybrid.review import rule_editor
from hybrid.review.routes.site import MAX_TEXT, TheSite
from hybrid.review.session import rules_file
from hybrid.runs import queue
from hybrid.workbench.draft import ChangedMeanwhile

router = APIRouter(prefix="/rules")


@router.get("")
def show_rules(site: TheSite, domain: str = "", edit: str = "", new: bool = False) -> Response:
    opened = site.session.domain(domain or site.session.names[0])
    rules = {rule.name: rule for rule in opened.rulebook.rules}
    if edit and edit not in rules:
        raise HTTPException(404, f'There is no rule "{edit}" now.')
    score = rule_editor.score(site.session, opened)
    return site.page(
        "rules.html",
        domain=opened.name,
        vocabulary=opened.vocabulary,
        rules=rules.values(),
        fired=queue.counts(site.session.run)["rule"],
        score=score,
        scores={each.name: each for each in score.rules},
        chosen=rules.get(edit),
        new=new,
        file=rules_file(opened),
        built_in=rule_editor.is_built_in(opened),
        file_version=rule_editor.version(opened),
    )


@router.post("/preview")
def preview(site: TheSite, edit: rule_editor.Edit) -> dict[str, Any]:
    found, problem = None, None
    try:
        found = rule_editor.preview(site.session, _limited(edit))
    except HybridError as error:
        problem = str(error)
    return {"parts": {"preview": site.part("preview.html", preview=found, problem=problem)}}


@router.post("/save")
def save(site: TheSite, edit: rule_editor.Edit) -> dict[str, str]:
    try:
        path = rule_editor.save(site.session, _limited(edit))
    except ChangedMeanwhile as error:
        raise HTTPException(409, str(error)) from error
    message = f"Saved to {path}. The run has been decided again."
    return {"go": site.url("/rules", domain=edit.domain), "message": message}


def _limited(edit: rule_editor.Edit) -> rule_editor.Edit:
    if len(edit.swrl) + len(edit.comment) > MAX_TEXT:
        raise UsageError(f"The rule is over {MAX_TEXT:,} characters. Split it into steps.")
    return edit
