"""Takes each lesson through the gate, and again whenever anything that bears on it has changed."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from selfevod.calls.hazards import hazard
from selfevod.calls.safety_checks import GUARD, IN_THE_WAY
from selfevod.config import Settings
from selfevod.ledger.decisions import Action, Decision
from selfevod.ledger.evidence import Evidence
from selfevod.ledger.v1_words import WORDINGS, with_kept_wordings
from selfevod.lessons import route_limits, scope
from selfevod.lessons.gate import Circumstances, Surroundings, days_it_holds, gated
from selfevod.lessons.lesson import IMPORT, Lesson
from selfevod.lessons.table import Place, Table, differing
from selfevod.model.signal import Scope

EVIDENCE_KEPT = 50
_SIGHTINGS_CHECKED = 6


class Gatekeeper:
    def __init__(self, evidence: Evidence, settings: Settings, waiting: Table[Lesson]) -> None:
        self.lessons: Table[Lesson] = Table()  # under the same keys
        self._evidence, self._settings, self._waiting = evidence, settings, waiting
        self._trials = route_limits.Trials(evidence, settings)
        self._decided = _Decided([], evidence)
        self._around, self._elsewhere = Surroundings(), scope.Orders()
        self._uses: dict[str, int] = {}
        self._days: list[int] = []
        self._due_on: defaultdict[int, set[str]] = defaultdict(set)  # by the count of active days

    def update(
        self, decisions: list[Decision], around: Surroundings, elsewhere: scope.Orders
    ) -> None:
        rows, changed = self._waiting.rows, self._waiting.changes(self)
        due = {*changed, *self._aged(), *self._under(decisions), *self._in(around)}
        due.update(self._in_view_of(elsewhere))
        if len(due) < len(rows):
            versions = (x for key, old in changed.items() for x in (old, rows.get(key)) if x)
            due.update(
                x.id for fix in versions for x in route_limits.habits_near(fix, self._waiting)
            )
        ready = {key: self._prepared(rows[key]) for key in due if key in rows}
        for key in self._trials.update({key: ready.get(key) for key in due}) - due:
            ready[key] = self._prepared(rows[key])
        # Routes come first, as a fix may be told inside one.
        tasks: set[str] = set()
        for key in (due - ready.keys()).union(key for key, x in ready.items() if not x.fix):
            before = _places_of_route(self.lessons.rows.get(key))
            self.lessons.put(key, self._ruled(key, ready.pop(key)) if key in ready else None)
            tasks.update(task for task, _ in before ^ _places_of_route(self.lessons.rows.get(key)))
        for task in tasks:
            for lesson in list(self.lessons.filed(_by_task_of_fix, task)):
                self.lessons.put(lesson.id, self._folded(lesson))
        while ready:
            key, lesson = ready.popitem()
            ruled = self._ruled(key, lesson)
            self.lessons.put(key, ruled and self._folded(ruled))

    def _aged(self) -> Iterator[str]:
        before, self._days = self._days, self._evidence.active_days
        if self._days[: len(before)] != before:
            self._due_on.clear()
            yield from self._waiting.rows
        for count in range(len(before) + 1, len(self._days) + 1):
            yield from self._due_on.pop(count, ())

    def _under(self, decisions: list[Decision]) -> list[str]:
        own = _holding_in(self._evidence.project, decisions)
        if self._settings.policy != "review":
            own = with_kept_wordings(self._evidence.ledger.note(WORDINGS), own)
        if own == self._decided.decisions:
            return []
        before, self._decided = self._decided, _Decided(own, self._evidence)
        rows = self._waiting.rows.items()
        return [key for key, x in rows if before.about(x) != self._decided.about(x)]

    def _in(self, around: Surroundings) -> set[str]:
        before, self._around = self._around, around
        counts = self._evidence.skill_uses
        uses, self._uses = (
            self._uses,
            {id_: counts[n] for id_, n in around.skill_names.items() if counts[n]},
        )
        if around.documents != before.documents:
            return set(self._waiting.rows)
        return (
            differing(before.set_by_hand, around.set_by_hand)
            | differing(uses, self._uses)
            | (before.promoted_by_hand ^ around.promoted_by_hand)
        )

    def _in_view_of(self, elsewhere: scope.Orders) -> list[str]:
        before, self._elsewhere, project = self._elsewhere, elsewhere, self._evidence.project
        if before.beyond(project) == elsewhere.beyond(project):
            return []
        return [key for key, lesson in self._waiting.rows.items() if lesson.is_preference]

    def _prepared(self, lesson: Lesson) -> Lesson:
        lesson = _held_for_its_steps(lesson, self._evidence)
        return replace(lesson, uses=self._uses[lesson.id]) if lesson.id in self._uses else lesson

    def _ruled(self, key: str, lesson: Lesson) -> Lesson | None:
        evidence, decisions = self._evidence, self._decided.about(lesson)
        given = Circumstances(self._settings, evidence.active_days_between, decisions, self._around)
        if not given.approval and route_limits.is_a_remedy(lesson, self._waiting):
            return None
        limited = self._trials.within_limits(key, lesson)
        if given.latest(Action.MOVE) is None:
            limited = scope.in_view_of(self._elsewhere, limited)
        ruled = _with_its_hosts(gated(limited, given), evidence)
        if days := days_it_holds(lesson, ruled, given):
            self._due_on[len(self._days) + days].add(key)
        return lesson if ruled == lesson else ruled  # most are as they were, and need no copy

    def _folded(self, lesson: Lesson) -> Lesson:
        """A step that had to come first, and only ever on a route, is told in that route's skill."""
        found = set()
        for (task,) in _by_task_of_fix(lesson):
            routes = list(self.lessons.filed(_by_task_of_route, task))
            found.add(routes[-1].id if routes else "")
        inside = found.pop() if len(found) == 1 else ""
        return lesson if inside == lesson.inside else replace(lesson, inside=inside)


class _Decided:
    def __init__(self, decisions: list[Decision], evidence: Evidence) -> None:
        self.decisions = decisions
        aliases = evidence.ledger.aliases([id_ for d in decisions for id_ in d.evidence])
        self._naming: defaultdict[str, set[int]] = defaultdict(set)
        self._by_key: defaultdict[str, set[int]] = defaultdict(set)
        self._by_evidence: defaultdict[str, set[int]] = defaultdict(set)
        for at, decision in enumerate(decisions):
            self._naming[decision.lesson].add(at)
            self._by_key[decision.key].add(at)
            for id_ in decision.evidence:
                self._by_evidence[id_].add(at)
                self._by_evidence[aliases.get(id_, id_)].add(at)

    def about(self, lesson: Lesson) -> list[Decision]:
        """Oldest first."""
        if not self.decisions:
            return []
        found = set(self._naming.get(lesson.id, ()))
        # An import's id is made from its advice, and its key is not its own. A cut line may have no key.
        if lesson.source != IMPORT:
            found = {
                at for at in found if not (self.decisions[at].key or self.decisions[at].evidence)
            }
            found.update(self._by_key.get(lesson.key, ()))
            found.update(at for id_ in ids_of(lesson) for at in self._by_evidence.get(id_, ()))
        return [self.decisions[at] for at in sorted(found)]


def _holding_in(project: str, decisions: list[Decision]) -> list[Decision]:
    """Its own, and those for every copy of a lesson, unless its copy has been set apart."""
    apart: set[str] = set()
    for decision in (d for d in decisions if d.project == project and not d.everywhere):
        if decision.action in (Action.ENFORCE, Action.MOVE):
            apart.add(decision.key)
        elif decision.action is Action.STOP_ENFORCING:
            apart.discard(decision.key)
    return [d for d in decisions if d.project == project or (d.everywhere and d.key not in apart)]


def ids_of(lesson: Lesson) -> list[str]:
    """A route is known by its tasks too, as version 1 made its signals' ids from its steps' names."""
    is_route = bool(lesson.steps)
    return [id_ for s in lesson.evidence for id_ in ((s.id, s.task) if is_route else (s.id,))]


def _by_task_of_route(lesson: Lesson) -> set[Place]:
    if not (len(lesson.steps) > 1 and lesson.is_told):
        return set()
    order = lesson.order()
    return {(sighting.task, order) for sighting in lesson.evidence}


def _places_of_route(lesson: Lesson | None) -> set[Place]:
    return _by_task_of_route(lesson) if lesson else set()


def _by_task_of_fix(lesson: Lesson) -> set[Place]:
    may_fold = lesson.fix and lesson.is_told and (lesson.fix.comes_first or not lesson.travels)
    return {(sighting.task,) for sighting in lesson.evidence} if may_fold else set()


def _with_its_hosts(lesson: Lesson, evidence: Evidence) -> Lesson:
    if lesson.scope is not Scope.HOST:
        return lesson
    tasks = [sighting.task for sighting in lesson.evidence[-EVIDENCE_KEPT:]]
    return replace(lesson, hosts=evidence.ledger.hosts_of_tasks(tasks))


def _held_for_its_steps(lesson: Lesson, evidence: Evidence) -> Lesson:
    """Whatever made the route: by what its steps do, and by the errors that they got past."""
    if lesson.held or not lesson.steps:
        return lesson
    signals = (evidence.signal(s) for s in lesson.evidence[-_SIGHTINGS_CHECKED:] if s.row)
    past_a_check = (signal.held for signal in signals if signal.held in (GUARD, IN_THE_WAY))
    held = hazard("\n".join(step.call for step in lesson.steps)) or next(past_a_check, "")
    return replace(lesson, held=held) if held else lesson
