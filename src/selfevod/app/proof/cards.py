"""What the report says of each lesson, in the order in which the owner should meet them."""

from selfevod.app import decide, patches, review
from selfevod.app.learner import Learner
from selfevod.app.proof import facts
from selfevod.app.proof.facts import Facts
from selfevod.app.proof.holdout import Delivery
from selfevod.claims.others import Unfixed, Wish
from selfevod.ledger import decisions
from selfevod.lessons import enforcement
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.wording import told
from selfevod.model.lesson import State
from selfevod.model.signal import Kind, Scope
from selfevod.model.task import identity
from selfevod.skillgen.survey import Survey

_GROUPS = {review.Why.HELD: "approval", review.Why.LIKELY: "approval"}


def cards(
    learner: Learner, surveys: list[Survey], delivered: dict[str, list[Delivery]]
) -> list[Facts]:
    waiting = {item.lesson.id: item for item in review.queue(surveys)}
    places = {name: place for place, name in enumerate(waiting)}
    decided = {d.lesson: d.action.name.lower() for d in decisions.standing_decisions(learner.state)}
    patched = {patch.lesson.id for found in surveys for patch in patches.proposed(found)}
    pairs = [(lesson, found) for found in surveys for lesson in found.lessons]
    pairs.sort(key=lambda pair: (places.get(pair[0].id, len(places)), facts.rank(pair[0])))
    return [
        facts.in_full(lesson, found, delivered[lesson.id])
        | _standing(lesson, found, waiting.get(lesson.id), lesson.id in patched)
        | _choices(lesson, found, lesson.id in waiting)
        | {"project": found.project.title, "decided": decided.get(lesson.id)}
        for lesson, found in pairs
    ]


def version(lesson: Lesson, found: Survey) -> str:
    """Changes with whatever the owner agrees to by keeping or enforcing it."""
    return identity(f"{lesson.held}\n{told(lesson, found.language)}")


def _standing(lesson: Lesson, found: Survey, item: review.Item | None, has_patch: bool) -> Facts:
    task = "patch" if has_patch else _owners_task(lesson)
    return {
        "group": _GROUPS.get(item.why, item.why.value) if item else "other",
        "broken": item.suggestion.times_broken if item and item.suggestion else 0,
        "owners_task": task,
        "spent": _spent(lesson, found),
        "is_fix": lesson.fix is not None,
        "failed": lesson.fix.failed if lesson.fix else None,
        "worked": lesson.fix.steps if lesson.fix else (),
        "words": lesson.words if lesson.is_preference else None,
    }


def _owners_task(lesson: Lesson) -> str | None:
    if facts.needs_the_owner(lesson):
        return "setup"
    if lesson.state is State.LOGGED:
        return {Kind.FAILURE: "unfixed", Kind.FEATURE_REQUEST: "wish"}.get(lesson.kind)
    return None


def _spent(lesson: Lesson, found: Survey) -> Facts | None:
    """On its failures until each was fixed, or on working out its route."""
    if lesson.source:
        return None
    signals = [found.evidence.signal(sighting) for sighting in lesson.evidence if sighting.row]
    failures = [signal.failure for signal in signals if signal.failure]
    calls = sum(f.cost_calls for f in failures) + sum(s.run.calls for s in signals if s.run)
    return {"calls": calls, "tokens": sum(f.cost_tokens for f in failures)} if calls else None


def _choices(lesson: Lesson, found: Survey, is_waiting: bool) -> Facts:
    can_be_told = not isinstance(lesson.claim, Unfixed | Wish)
    is_open = lesson.state is not State.REJECTED
    guard = enforcement.can_be_in_force(lesson) and enforcement.possible_guard(
        lesson, found.evidence, enforcement.terms_of(lesson)
    )
    is_enforced = enforcement.guard_of(lesson, found.evidence) is not None
    offered = {
        "keep": is_waiting or (can_be_told and lesson.state is not State.LIVE),
        "drop": is_open,
        "reword": can_be_told and is_open,
        "move": can_be_told and is_open,
        "enforce": bool(guard) and not is_enforced,
        "lift": is_enforced,
    }
    return {
        "actions": offered,
        "scopes": [scope.value for scope in Scope if not (scope is Scope.HOST and lesson.source)],
        "would_deny": guard.denies if guard else None,
        "editable": decide.editable(lesson, found),
        "version": version(lesson, found),
    }
