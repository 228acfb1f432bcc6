"""All that is known about one lesson, as plain data for `list`, `show` and the report."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from selfevod.ledger.decisions import read_lines
from selfevod.ledger.effect import interval
from selfevod.ledger.wording import summary
from selfevod.model.lesson import Lesson, State, Tally, moment_of
from selfevod.model.signal import Kind
from selfevod.recall import deliveries
from selfevod.skillgen.survey import Survey
from selfevod.text import causes

Facts = dict[str, Any]
_EVIDENCE_SHOWN = 20
_SAME_FAILURE_SECONDS = 120  # between a failure in the transcript and the hook's answer to it


class Delivery(Struct):
    time: float
    session: str
    lesson: str
    occasion: str
    withheld: bool = False


def read_deliveries(state: Path) -> dict[str, list[Delivery]]:
    by_lesson: defaultdict[str, list[Delivery]] = defaultdict(list)
    for delivery in read_lines(state / deliveries.LOG, Delivery):
        by_lesson[delivery.lesson].append(delivery)
    return by_lesson


def needs_the_owner(lesson: Lesson) -> bool:
    """A key, a login or a setting is missing, and an agent can at best work round it."""
    cause = causes.BY_NAME.get(lesson.failure.cause) if lesson.failure else None
    is_open = lesson.state not in (State.RETIRED, State.PAUSED, State.REJECTED)
    return is_open and cause is not None and cause.nature == causes.OWNER


def in_brief(lesson: Lesson, found: Survey) -> Facts:
    root = found.project.root
    skill, rule = found.skill_paths.get(lesson.id), found.rule_files.get(lesson.id)
    return {
        "id": lesson.id,
        "kind": lesson.kind.value,
        "key": lesson.key,
        "state": lesson.state.value,
        "summary": summary(lesson, found.language),
        "project": lesson.project,
        "occurrences": lesson.occurrences,
        "sessions": lesson.sessions,
        "why": lesson.why,
        "skill": str(root / skill) if skill else None,
        "rule": str(root / rule) if rule else None,
    }


def in_full(lesson: Lesson, found: Survey, delivered: list[Delivery]) -> Facts:
    entries = [p.name for p in found.written.pieces if p.sort == "entry" and lesson.id in p.lessons]
    return in_brief(lesson, found) | {
        "first_seen": moment_of(lesson.first_seen),
        "last_seen": moment_of(lesson.last_seen),
        "error": lesson.failure.error if lesson.failure else None,
        "steps": list(lesson.fix.steps) if lesson.fix else [step.call for step in lesson.steps],
        "entries": entries or ([lesson.source] if lesson.id in found.notes else []),
        "travels": lesson.travels,
        "evidence": _evidence(lesson, found),
        "effect": _effect(lesson, found, delivered),
    }


def effect_in_words(effect: Facts) -> list[str]:
    lines = []
    for side in ("before", "after") if "before" in effect else ():
        tally = effect[side]
        counts = f"{tally['avoided']} avoided, {tally['repeated']} repeated, {tally['contradicted']} contradicted"
        rate = (
            "avoided in {:.0%} to {:.0%}".format(*tally["interval"])
            if tally["interval"]
            else "too little data"
        )
        lines.append(f"{side.capitalize()} it was learned: {counts} ({rate})")
    if "said_again" in effect:
        lines.append(f"Said again since: {effect['said_again']}")
    lines.append(
        f"Delivered by the hook: {effect['deliveries']}. Its skill was opened: {effect['skill_uses']}."
    )
    for name, arm in effect.get("holdout", {}).items():
        cost = f"{arm['mean_calls']:.1f} calls to the fix" if arm["interval"] else "too little data"
        lines.append(
            f"{name.capitalize()}: fixed by the next call in {arm['fixed_at_once']} of {arm['occasions']} ({cost})"
        )
    return lines + (
        ["Before and after shows no cause. The `holdout` setting gives a true comparison."]
        if "before" in effect and "holdout" not in effect
        else []
    )


def _evidence(lesson: Lesson, found: Survey) -> list[Facts]:
    if entry := found.notes.get(lesson.id):
        return [
            {
                "source": entry.file,
                "line": entry.line,
                "date": entry.logged,
                "host": None,
                "why": "an entry",
            }
        ]
    shown = []
    for sighting in lesson.evidence[-_EVIDENCE_SHOWN:]:
        host, source = found.evidence.ledger.source_of(sighting.task)
        signal = found.evidence.signal(sighting) if sighting.row else None
        line = (
            signal.line
            if signal
            else found.evidence.ledger.query("SELECT line FROM tasks WHERE id = ?", sighting.task)[
                0
            ][0]
        )
        shown.append(
            {
                "source": source,
                "line": line,
                "session": sighting.session,
                "date": moment_of(sighting.time),
                "host": host,
                "why": signal.why if signal else "the model's verdict",
            }
        )
    return shown


def _effect(lesson: Lesson, found: Survey, delivered: list[Delivery]) -> Facts:
    facts: Facts = {"deliveries": sum(not d.withheld for d in delivered), "skill_uses": lesson.uses}
    if lesson.effect:
        facts |= {"before": _tally(lesson.effect.before), "after": _tally(lesson.effect.after)}
    if lesson.is_preference and not lesson.source:
        facts["said_again"] = sum(sighting.time > lesson.learned for sighting in lesson.evidence)
    if any(delivery.withheld for delivery in delivered):
        facts["holdout"] = {
            name: _arm(
                [d for d in delivered if d.withheld is withheld and d.occasion == "result"],
                lesson,
                found,
            )
            for name, withheld in (("delivered", False), ("withheld", True))
        }
    return facts


def _tally(tally: Tally) -> Facts:
    return msgspec.structs.asdict(tally) | {
        "interval": interval(tally.avoided, tally.avoided + tally.repeated)
    }


def _arm(delivered: list[Delivery], lesson: Lesson, found: Survey) -> Facts:
    """Both arms start from the same thing, a repeat of the failure, so they can be compared."""
    failures = found.evidence.by_kind[Kind.FAILURE].get(lesson.key, [])
    costs: list[int | None] = []
    for delivery in delivered:
        same_session = [
            s for s in failures if s.session.partition("@")[0] == delivery.session.partition("/")[0]
        ]
        near = same_session or [
            s for s in failures if abs(s.time - delivery.time) < _SAME_FAILURE_SECONDS
        ]
        if sighting := min(near, key=lambda s: abs(s.time - delivery.time), default=None):
            signal = found.evidence.signal(sighting)
            costs.append(signal.failure.cost_calls if signal.failure and signal.fix_lines else None)
    fixed = [cost for cost in costs if cost]
    at_once = sum(cost <= len(lesson.fix.steps) for cost in fixed) if lesson.fix else 0
    return {
        "occasions": len(costs),
        "fixed": len(fixed),
        "fixed_at_once": at_once,
        "interval": interval(at_once, len(costs)),
        "mean_calls": sum(fixed) / len(fixed) if fixed else 0.0,
    }
