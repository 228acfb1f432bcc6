"""From a project's evidence and the owner's decisions to its lessons."""

import time

from msgspec.structs import replace

from selfevod.calls.guards import GUARD, IN_THE_WAY
from selfevod.calls.hazards import hazard
from selfevod.config import Settings
from selfevod.ledger.decisions import Action, Decision
from selfevod.ledger.evidence import Evidence
from selfevod.lessons import fixes, preferences, routes, scope, unexplained, verdicts
from selfevod.lessons.gate import Circumstances, Surroundings, gated
from selfevod.lessons.lesson import IMPORT, Lesson
from selfevod.model.signal import Scope

_EVIDENCE_KEPT = 50
_SIGHTINGS_CHECKED = 6


def from_evidence(evidence: Evidence, settings: Settings) -> list[Lesson]:
    """Each with the ruling of its evidence alone."""
    said = verdicts.believed(evidence)
    lessons = [
        *unexplained.with_models_claims(
            list(fixes.derive(evidence, settings)), evidence, settings, said
        ),
        *preferences.derive(evidence, settings, said),
        *routes.derive(evidence, settings),
    ]
    lessons = verdicts.reviewed(lessons, said)
    return sorted(lessons, key=lambda lesson: (lesson.first_seen, lesson.key))


def through_the_gate(
    lessons: list[Lesson],
    evidence: Evidence,
    settings: Settings,
    decisions: list[Decision],
    around: Surroundings,
    elsewhere: scope.Orders,
) -> list[Lesson]:
    aliases = evidence.ledger.aliases([id_ for d in decisions for id_ in d.evidence])
    own = [
        (decision, {*decision.evidence, *(aliases.get(id_) for id_ in decision.evidence)})
        for decision in decisions
        if decision.project == evidence.project
    ]
    lessons = [_held_for_its_steps(lesson, evidence) for lesson in lessons]
    for at, lesson in enumerate(lessons):
        if uses := evidence.skill_uses[around.skill_names.get(lesson.id, "")]:
            lessons[at] = replace(lesson, uses=uses)

    def gate(lesson: Lesson) -> Lesson:
        about = [decision for decision, ids in own if _is_about(decision, ids, lesson)]
        given = Circumstances(settings, evidence.active_days_between, about, around)
        if given.latest(Action.MOVE) is None:
            lesson = scope.in_view_of(elsewhere, lesson)
        return _with_its_hosts(gated(lesson, given), evidence)

    lessons = routes.within_limits(lessons, evidence, settings)
    return _folded_into_routes([gate(lesson) for lesson in lessons])


def _with_its_hosts(lesson: Lesson, evidence: Evidence) -> Lesson:
    if lesson.scope is not Scope.HOST:
        return lesson
    tasks = [sighting.task for sighting in lesson.evidence[-_EVIDENCE_KEPT:]]
    hosts = evidence.remember(("hosts", lesson.key), tasks, evidence.ledger.hosts_of_tasks, tasks)
    return replace(lesson, hosts=hosts)


def _held_for_its_steps(lesson: Lesson, evidence: Evidence) -> Lesson:
    """Whatever made the route: by what its steps do, and by the errors that they got past."""
    if lesson.held or not lesson.steps:
        return lesson
    stored = (s for s in lesson.evidence[-_SIGHTINGS_CHECKED:] if s.row)
    signals = (evidence.remember(s.row, None, evidence.signal, s) for s in stored)
    past_a_check = (signal.held for signal in signals if signal.held in (GUARD, IN_THE_WAY))
    held = hazard("\n".join(step.call for step in lesson.steps)) or next(past_a_check, "")
    return replace(lesson, held=held) if held else lesson


def decision_on(lesson: Lesson, action: Action, text: str = "") -> Decision:
    evidence = list(_ids_of(lesson))[:_EVIDENCE_KEPT]
    key = "" if lesson.source == IMPORT else lesson.key
    return Decision(action, time.time(), lesson.project, lesson.id, key, evidence, text)


def _ids_of(lesson: Lesson) -> list[str]:
    """A route is known by its tasks too, as version 1 made its signals' ids from its steps' names."""
    is_route = bool(lesson.steps)
    return [id_ for s in lesson.evidence for id_ in ((s.id, s.task) if is_route else (s.id,))]


def _is_about(decision: Decision, ids: set[str | None], lesson: Lesson) -> bool:
    # An import's id is made from its advice, and its key is not its own. A cut line may have no key.
    if lesson.source == IMPORT or not (decision.key or decision.evidence):
        return decision.lesson == lesson.id
    return decision.key == lesson.key or not ids.isdisjoint(_ids_of(lesson))


def _folded_into_routes(lessons: list[Lesson]) -> list[Lesson]:
    """A step that had to come first, and only ever on a route, is told in that route's skill."""
    route_of = {
        sighting.task: lesson.id
        for lesson in lessons
        if len(lesson.steps) > 1 and lesson.is_told
        for sighting in lesson.evidence
    }
    for at, lesson in enumerate(lessons):
        if lesson.fix and lesson.is_told and (lesson.fix.comes_first or not lesson.travels):
            found = {route_of.get(sighting.task, "") for sighting in lesson.evidence}
            lessons[at] = replace(lesson, inside=found.pop() if len(found) == 1 else "")
    return lessons
