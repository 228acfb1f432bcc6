"""Decides which lessons are told: the evidence's verdict, then the files', then the owner's."""

from collections.abc import Callable

from msgspec import Struct

from selfevod.config import Rules, Settings
from selfevod.ledger.decisions import Action, Decision
from selfevod.ledger.evidence import Evidence
from selfevod.lessons import preferences, recoveries, routes
from selfevod.model.lesson import DAY, Lesson, State
from selfevod.model.signal import Kind

_NEVER_TOLD = (Kind.FAILURE, Kind.FEATURE_REQUEST)
UNDONE = "undone; `approve` brings it back"


class Surroundings(Struct):
    """What the project's files say about its lessons."""

    said_already: Callable[[Lesson], str] = lambda lesson: ""  # where, if anywhere
    set_by_hand: dict[str, tuple[State, str]] = {}  # by lesson id: a removal, or a new status
    promoted_by_hand: set[str] = set()
    skill_names: dict[str, str] = {}


def from_evidence(evidence: Evidence, settings: Settings) -> list[Lesson]:
    verdicts = evidence.verdicts()
    lessons = [
        *recoveries.derive(evidence, settings),
        *preferences.derive(evidence, settings, verdicts),
        *routes.derive(evidence, settings, verdicts),
    ]
    return sorted(lessons, key=lambda lesson: (lesson.first_seen, lesson.key))


def apply(
    lessons: list[Lesson],
    evidence: Evidence,
    settings: Settings,
    decisions: list[Decision],
    around: Surroundings,
) -> None:
    for lesson in lessons:
        lesson.uses = evidence.skill_uses[around.skill_names.get(lesson.id, "")]
    _limit_trials(lessons, evidence, settings)
    _drop_idle_routes_and_told_habits(lessons, evidence, settings)
    own = [decision for decision in decisions if decision.project == evidence.project]
    for lesson in lessons:
        decide(lesson, settings, [d for d in own if d.is_about(lesson)], around)
    _fold_into_routes(lessons)


def decide(
    lesson: Lesson, settings: Settings, decisions: list[Decision], around: Surroundings
) -> None:
    last = {decision.action: decision for decision in decisions}
    verdicts = [d for d in decisions if d.action is not Action.REWORD]
    verdict = verdicts[-1] if verdicts else None
    approved = verdict is not None and verdict.action not in (Action.REJECT, Action.WITHDRAW)
    if reworded := last.get(Action.REWORD):
        lesson.wording = reworded.text
    if approved and lesson.kind not in _NEVER_TOLD:
        assert verdict is not None
        # An approval does not outlast later evidence against the lesson.
        latest = max(lesson.last_seen, lesson.effect.last_occasion if lesson.effect else 0)
        if lesson.state is not State.RETIRED or (
            verdict.time > latest and verdict.text == "retired"
        ):
            lesson.set(State.LIVE, "the owner approved it")
            lesson.asked_for = True
    if extracted := last.get(Action.EXTRACT):
        lesson.extracted_as = extracted.text
    released = any(d.action is Action.APPROVE and d.text == lesson.held for d in decisions)
    if verdict and verdict.action is Action.REJECT:
        lesson.set(State.REJECTED, "the owner rejected it")
    elif verdict and verdict.action is Action.WITHDRAW:
        lesson.set(State.PAUSED, UNDONE)
    elif lesson.held and not released and lesson.state is not State.RETIRED:
        lesson.set(State.HELD, f"held: {lesson.held}")
    elif lesson.id in around.set_by_hand:
        lesson.set(*around.set_by_hand[lesson.id])
    elif lesson.is_told and not approved:
        if where := around.said_already(lesson):
            lesson.set(State.KNOWN, f"{where} says it already")
        elif settings.policy == "review":
            lesson.set(State.REVIEW, "the policy is review: it waits for approval")
    promoted = Action.PROMOTE in last or lesson.id in around.promoted_by_hand
    lesson.is_rule = lesson.is_told and (promoted or _earns_a_rule(lesson, settings.rules))


def _earns_a_rule(lesson: Lesson, rules: Rules) -> bool:
    if not rules.enabled or lesson.kind in (Kind.COMPLEX_TASK, Kind.REPETITION):
        return False
    if lesson.is_preference and not lesson.lasting:
        return False
    if lesson.standing:
        return True
    # Any window in the history will do: a rule stays when its window has passed.
    seen, start = lesson.evidence, 0
    for end, sighting in enumerate(seen):
        while sighting.time - seen[start].time > rules.window_days * DAY:
            start += 1
        window = seen[start : end + 1]
        if len(window) >= rules.occurrences and len({s.task for s in window}) >= rules.tasks:
            return True
    return False


def _limit_trials(lessons: list[Lesson], evidence: Evidence, settings: Settings) -> None:
    places = settings.skills.trial_skills
    for lesson in reversed(lessons):
        if lesson.state is not State.TRIAL:
            continue
        if lesson.uses:
            lesson.set(State.LIVE, "its skill was used")
        elif evidence.active_days_between(lesson.last_seen) > settings.skills.trial_days:
            lesson.set(State.RETIRED, "its trial ended with no use; it returns if the route recurs")
        elif places <= 0:
            lesson.set(State.WAITING, "taken once; newer routes have the places on trial")
        elif not lesson.held:
            places -= 1


def _drop_idle_routes_and_told_habits(
    lessons: list[Lesson], evidence: Evidence, settings: Settings
) -> None:
    recovered = [lesson for lesson in lessons if lesson.fix and lesson.is_told]
    for lesson in lessons:
        if not lesson.steps or lesson.state is not State.LIVE or lesson.asked_for:
            continue
        idle = evidence.active_days_between(lesson.last_seen)
        if idle >= settings.retirement.idle_days and not lesson.uses:
            lesson.set(State.RETIRED, f"no occasion in {idle} active days")
        elif lesson.kind is Kind.REPETITION and any(_is_remedy(lesson, r) for r in recovered):
            lesson.set(State.WAITING, "it is the remedy of a recovery, and told as that")


def _is_remedy(habit: Lesson, recovery: Lesson) -> bool:
    assert recovery.fix is not None
    working, step = recovery.fix.working, habit.steps[0]
    words = set(step.call.replace("=", " ").split())
    if working.program != step.name.split()[0] or not words >= set(working.marks):
        return False
    # "Use python3" says nothing of a script that it was never the fix for.
    tasks = {sighting.task for sighting in recovery.evidence}
    return bool(working.marks) or any(sighting.task in tasks for sighting in habit.evidence)


def _fold_into_routes(lessons: list[Lesson]) -> None:
    """A recovery that only ever happened on a route is told in that route's skill."""
    route_of = {
        sighting.task: lesson.id
        for lesson in lessons
        if lesson.kind is Kind.COMPLEX_TASK and lesson.is_told
        for sighting in lesson.evidence
    }
    for lesson in lessons:
        if lesson.fix and lesson.is_told and lesson.evidence:
            found = {route_of.get(sighting.task, "") for sighting in lesson.evidence}
            lesson.inside = found.pop() if len(found) == 1 else ""
