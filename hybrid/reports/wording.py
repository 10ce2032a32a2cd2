"""A record in plain words."""

import math
from pathlib import PureWindowsPath

from hybrid.core.facts import COUNT, COVERAGE, Fact
from hybrid.core.record import Record

NO_LABEL = {
    "no_rule": "No rule covers this picture, so a person must decide.",
    "conflict": "The rules contradict each other, so a person must decide.",
    "unusable": "This picture cannot be judged.",
    "error": "This picture could not be read.",
}
TRUST = (
    "Fit is how much of the answer's changes the regions account for. Stability is how alike a "
    "second try would be. Both run from 0 to 1."
)


def words(name: str | None) -> str:
    """An ontology's name as people write it: Fully_Blocked is "Fully Blocked"."""
    return (name or "").replace("_", " ")


def percent(share: float | None) -> str:
    """A share that never rounds to all or nothing unless it is."""
    if share is None:
        return ""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.995 <= share < 1:
        return ">99%"
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


def headline(record: Record) -> str:
    """The verdict in a sentence."""
    if record.label is None:
        return NO_LABEL[record.status]
    doubt = ", but a person should look" if record.status == "uncertain" else ""
    return f"The rules say {words(record.label)} ({percent(record.probability)} probable){doubt}."


def who_decided(record: Record) -> str:
    """What a person made of the verdict, in a sentence, or nothing if nobody has decided."""
    if not (decision := record.extra.get("decision")):
        return ""
    said = words(decision["machine_label"] or decision["machine_status"])
    differs = "" if decision["machine_label"] == record.label else f" The machine said {said}."
    dispute = " Another reviewer disagrees." if decision["disputed"] else ""
    signed = f"by {decision['reviewer']} on {decision['time'][:10]}"
    return f"{decision['outcome'].capitalize()} {signed}.{differs}{dispute}"


def standing(record: Record) -> str:
    """What a person decided, such as `accepted`, or else the machine's status."""
    return (record.extra.get("decision") or {}).get("outcome") or record.status


def chance_shown(record: Record) -> str:
    """The label's probability. A class that a person gave has none."""
    return "" if standing(record) in ("accepted", "relabelled") else percent(record.probability)


def concluded(record: Record) -> str:
    """The values that rules gave, such as "priority 1; note: call the harbour master"."""
    return "; ".join(
        f"{words(name)}: {value}" if isinstance(value, str) else f"{words(name)} {value:g}"
        for name, value in record.values.items()
    )


def main_facts(record: Record) -> dict[str, Fact]:
    """What the detector or the user said, and whatever else the argument used."""
    used = {name for step in record.argument for name in step.bindings}
    facts = record.facts.items()
    return {name: it for name, it in facts if name in used or it.source in ("detector", "user")}


def measurements(record: Record) -> dict[str, Fact]:
    """What was measured on the outline and its shadow: all but the cues' coverage and count."""
    of_cues = {f"{name}_{measure}" for name in record.facts for measure in (COVERAGE, COUNT)}
    facts = record.facts.items()
    return {name: it for name, it in facts if it.number is not None and name not in of_cues}


def fact_value(fact: Fact) -> str:
    """Such as "two (31%)", "4.2 ± 0.6" or "at least 1.8 m"."""
    if fact.number is None:
        return words(fact.value) + ("" if fact.coverage is None else f" ({percent(fact.coverage)})")
    number, error = f"{fact.number:g}", ""
    if fact.uncertainty:  # no more digits than the error allows
        digits = max(-math.floor(math.log10(fact.uncertainty / 3)), 0)
        number, error = f"{fact.number:.{digits}f}", f" ± {fact.uncertainty:.{digits}f}"
    return f"{f'at least {number}' if fact.at_least else number + error} {fact.unit}".rstrip()


def fit_and_stability(fit: float, stability: float) -> str:
    """How far an explanation can be trusted, with what each number means."""
    return (
        f"Fit {fit:.2f}: the regions account for {percent(fit)} of how the answer changes as parts "
        f"are hidden. Stability {stability:.2f}: a second try would pick about "
        f"{round(10 * stability / (1 + stability))} of the same five strongest regions."
    )


def contact_name(record: Record) -> str:
    """A contact's rank and class. On a chart plotter it is all that shows, so it has the doubt."""
    if not record.extra["box"]:
        return "not searched"
    label = record.label or record.status
    return f"{record.extra['rank']} {label}{'?' * (record.status == 'uncertain')}"


def minutes(degrees: float, poles: str) -> str:
    """A latitude (`poles` is "NS") or a longitude ("EW") as a chart plotter shows it."""
    whole, thousandths = divmod(round(abs(degrees) * 60_000), 60_000)
    return f"{whole}°{thousandths / 1000:06.3f}\u2032{poles[degrees < 0]}"


def title_of(record: Record) -> str:
    """The image's file name, after its camera or its rank where many records share a name."""
    name, extra = PureWindowsPath(record.image or "image").name, record.extra
    if place := extra.get("camera") or (extra.get("rank") and f"#{extra['rank']}"):
        return f"{place} · {name}"
    return name
