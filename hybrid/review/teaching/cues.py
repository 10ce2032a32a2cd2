"""A new cue, with a class and a rule that make use of it."""

from hybrid.core.errors import UsageError
from hybrid.ontology.terms import NewTerm, check_name
from hybrid.ontology.writer import NOTHING_SHOWS, STARTER, some_shows
from hybrid.review.rule_editor import open_draft
from hybrid.review.rule_history import recorded_edit
from hybrid.review.session import ReviewSession
from hybrid.workbench.draft import RuleDraft


def cue_name(typed: str) -> str:
    """As rules spell it: "Loose tile" is loose_tile."""
    name = "_".join(typed.replace("-", " ").lower().split())
    if name == "background":
        raise UsageError("The background has a brush of its own. Name only what to look for.")
    return check_name(name)


def class_for(cue: str) -> str:
    """The starter class of the pictures that show a cue."""
    return name if (name := cue[0].upper() + cue[1:]) != cue else f"With_{cue}"


def add_cue(session: ReviewSession, domain: str, cue: str, *, reviewer: str) -> bool:
    """Returns whether it got a class and a rule, as it does while the rules are starter ones."""

    def extended(draft: RuleDraft) -> RuleDraft:
        return _with_starter_rule(draft.define(NewTerm("cue", cue)), cue)

    before = open_draft(session.unread_domain(domain))
    has_rule = len(extended(before).rules) > len(before.rules)  # a refusal comes before any copy
    with recorded_edit(session, domain, reviewer, f"added the cue {cue}", rules_only=False) as own:
        extended(open_draft(own)).save()
    return has_rule


def _with_starter_rule(draft: RuleDraft, cue: str) -> RuleDraft:
    """The new cue takes the pictures in which nothing showed, so no other verdict changes."""
    last = next((rule for rule in draft.rules if rule.name == NOTHING_SHOWS), None)
    if last is None or not last.comment.startswith(STARTER):
        return draft
    if (label := class_for(cue)) not in draft.verdicts:
        draft = draft.define(NewTerm("class", label))
    image, (body, head) = last.head[0].arguments[0], last.swrl.split(" -> ")
    rule = f"some_{cue}: {body} ^ {cue}_at_least({image}, one) -> {label}({image})"
    draft = draft.replace(last.name, f"{body} ^ {cue}_level({image}, zero) -> {head}")
    return draft.add(rule, comment=some_shows(cue))
