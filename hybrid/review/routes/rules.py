"""The rules, with their counts and scores on this run, their editor and their history."""

from contextlib import suppress
from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Response

from hybrid.core.errors import HybridError, UsageError
from hybrid.core.measures import MEASURES
from hybrid.core.workspace import BUILT_IN
from hybrid.ontology.source import digest
from hybrid.review import rule_editor
from hybrid.review.routes.site import MAX_TEXT, Id, Name, Signed, Site, TheSite
from hybrid.review.rule_editor import Edit
from hybrid.review.rule_history import past_edits, undo_edit
from hybrid.review.rule_preview import preview_edit, score
from hybrid.review.session import BrokenRules, rules_file
from hybrid.runs import queue

router = APIRouter(prefix="/rules")
Define = Literal["", "class", "measurement", "context", "cut", "override"]


class MendedFile(Signed):
    domain: Name
    version: Name
    text: str


@router.get("")
def show_rules(
    site: TheSite, domain: str = "", edit: str = "", new: bool = False, define: Define = ""
) -> Response:
    session = site.session
    name = domain or session.names[0]
    shared: dict[str, Any] = {"domain": name, "edits": past_edits(session.run, name)}
    try:
        opened = session.domain(name)
    except BrokenRules as error:
        opened = session.unread_domain(name)
        if broken := rule_editor.unreadable_file(opened):
            return site.page("mend.html", broken=broken, **shared)
        draft = rule_editor.open_draft(opened)
        faulty = {rule for fault in draft.faults() for rule in fault.rules}
        listed: Any = draft.rules
        shared |= {"problem": str(error), "faulty": faulty, "file_version": draft.sha256}
    else:
        listed, source = opened.rulebook.rules, opened.rulebook.source
        shared |= {
            "vocabulary": opened.vocabulary,
            "measures": MEASURES,
            "overrides": [each.when for each in opened.rulebook.theory.of_kind("override")],
            "score": score(session.run, opened),
            "file_version": digest(source.contents[source.rules]),
        }
    rules = {rule.name: rule for rule in listed}
    if edit and edit not in rules:
        raise HTTPException(404, f'There is no rule "{edit}" now.')
    return site.page(
        "rules.html",
        rules=rules.values(),
        fired=queue.counts(session.run)["rule"],
        chosen=rules.get(edit),
        new=new,
        define=define,
        file=rules_file(opened),
        built_in=rules_file(opened).parent == BUILT_IN / "rules",
        **shared,
    )


@router.post("/preview")
def preview(site: TheSite, edit: Edit) -> dict[str, Any]:
    found, problem = None, None
    try:
        found = preview_edit(site.session, _limited(edit))
    except HybridError as error:
        problem = str(error)
    return {"parts": {"preview": site.part("preview.html", preview=found, problem=problem)}}


@router.post("/save")
def save(site: TheSite, edit: Edit) -> dict[str, str]:
    path = rule_editor.save_edit(site.session, _limited(edit))
    return _done(site, edit.domain, f"Saved to {path}.")


@router.post("/mend")
def mend(site: TheSite, sent: MendedFile) -> dict[str, str]:
    path = rule_editor.mend_file(
        site.session, sent.domain, sent.text, version=sent.version, reviewer=sent.reviewer
    )
    return _done(site, sent.domain, f"Saved to {path}.")


@router.post("/edits/{id}/undo")
def undo(site: TheSite, id: Id, domain: str, signed: Signed) -> dict[str, str]:
    edit = undo_edit(site.session, domain, id, reviewer=signed.reviewer)
    return _done(site, domain, f"Undone: {edit.reviewer} {edit.summary}.")


def _done(site: Site, domain: str, message: str) -> dict[str, str]:
    with suppress(BrokenRules):  # the rules page then says what is left to mend
        site.session.domain(domain)
        message += " The run has been decided again."
    return {"go": site.url("/rules", domain=domain), "message": message}


def _limited(edit: Edit) -> Edit:
    if sum(len(str(each)) for each in vars(edit).values()) > MAX_TEXT:
        raise UsageError(f"The rule is over {MAX_TEXT:,} characters. Split it into steps.")
    return edit
