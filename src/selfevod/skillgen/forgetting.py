"""Keeps a project's evidence from growing without end, and checks that no lesson suffers for it."""

from collections.abc import Iterable
from typing import NamedTuple

from selfevod.claims.others import Wish
from selfevod.config import Settings
from selfevod.ledger import database, pruning
from selfevod.ledger.decisions import Decision
from selfevod.ledger.evidence import Evidence
from selfevod.ledger.store import Ledger
from selfevod.lessons import derive, effect
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.wording import told
from selfevod.model.lesson import State
from selfevod.model.signal import Kind
from selfevod.model.task import identity
from selfevod.skillgen.survey import Survey
from selfevod.skillgen.written import Presence

# All is kept of a project's latest days with a task, or of its latest tasks if those come sooner.
# A year of heavy use is 30,000 tasks, and a task takes 3 KB.
DAYS, TASKS = 730, 50_000
SLACK_TASKS = 500  # it looks again after this many more, or a tenth more if that is later
# Of a lesson that stays. Its first sightings give its id, and its claim is made from the latest 60.
_FIRST, _LATEST = 5, 60
_ATTEMPTS = 3
_SPENT = (State.RETIRED, State.WAITING, State.LOGGED)


class _Outcome(NamedTuple):
    state: State
    earns_a_rule: bool
    is_reviewed: bool
    told: str


class _ChangesALessonError(Exception):
    """Rolls a pruning back."""


def prune(found: Survey, settings: Settings, decisions: list[Decision]) -> None:
    """In one transaction, so that a kill leaves all of the evidence or what was meant to stay."""
    ledger, project = found.evidence.ledger, found.project.path
    with database.transaction(ledger.connection):
        if horizon := pruning.horizon(ledger, project, DAYS, TASKS):
            _Pruning(found, settings, decisions, horizon).carry_out()
        ledger.set_note(_note("tasks", found), str(pruning.task_count(ledger, project)))
    if horizon:
        pruning.give_space_back(ledger)


def is_due(found: Survey) -> bool:
    ledger = found.evidence.ledger
    last = int(ledger.note(_note("tasks", found)) or 0)
    return abs(pruning.task_count(ledger, found.project.path) - last) >= max(
        SLACK_TASKS, last // 10
    )


def forgotten(found: Survey) -> set[str]:
    """The ids of the lessons that went, until their entries have left the archive too."""
    return set(found.evidence.ledger.note(_note("forgotten", found)).split())


def set_forgotten(found: Survey, ids: set[str]) -> None:
    found.evidence.ledger.set_note(_note("forgotten", found), " ".join(sorted(ids)))


def _note(name: str, found: Survey) -> str:
    return f"{name}:{identity(found.project.path)}"  # a purge is to leave no project's path


class _Pruning:
    def __init__(
        self, found: Survey, settings: Settings, decisions: list[Decision], horizon: float
    ) -> None:
        self._found, self._settings, self._decisions = found, settings, decisions
        self._ledger, self._project, self._horizon = (
            found.evidence.ledger,
            found.project.path,
            horizon,
        )
        evidence = _read(self._ledger, self._project)
        self._before = self._lessons(evidence)
        by_hand = _changed_by_hand(found)
        self._needed = self._before.keys() & {
            lesson.key
            for lesson in (*found.lessons, *self._before.values())
            if _is_needed(lesson) or lesson.id in by_hand
        }
        self._occasions = {
            key: _tasks_that_bear_on(lesson, evidence) for key, lesson in self._before.items()
        }
        ingested = set(found.written.ingested)
        self._spared = pruning.Spared(
            max(DAYS, settings.retirement.idle_days) + 1,
            {note.row for note in evidence.of(Kind.NOTE) if note.id not in ingested},
        )

    def carry_out(self) -> None:
        """The lessons are derived from what is left. One that has changed gets all of its evidence."""
        for key, lesson in self._before.items():
            if key in self._needed or lesson.last_seen >= self._horizon:
                self._spare(lesson, whole=lesson.is_preference and lesson.lasting)
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                with database.savepoint(self._ledger.connection):
                    self._attempt(is_last=not attempts_left)
            except _ChangesALessonError:
                continue
            return

    def _attempt(self, is_last: bool) -> None:
        pruning.drop_before(self._ledger, self._project, self._horizon, self._spared)
        before, after = self._before, self._lessons(_read(self._ledger, self._project))
        changed = {k for k in self._needed if k not in after or _outcome(after[k]) != _outcome(before[k])}  # fmt: skip
        risen = {key for key, lesson in after.items() if _is_needed(lesson)} - self._needed
        rows = {
            sighting.row
            for key in changed | risen
            for lesson in filter(None, (before.get(key), after.get(key)))
            for sighting in lesson.evidence
        }
        # What the latest tasks show by themselves may be told, if no old lesson stood in its way.
        sharing = [x for x in before.values() if any(s.row in rows for s in x.evidence)]
        has_spared_more = self._spare_whole(sharing)
        if changed or (has_spared_more and not is_last):
            raise _ChangesALessonError
        self._drop_names(after)

    def _lessons(self, evidence: Evidence) -> dict[str, Lesson]:
        gated = derive.as_decided(evidence, self._settings, self._decisions)
        return {lesson.key: lesson for lesson in gated}

    def _spare(self, lesson: Lesson, whole: bool) -> None:
        sightings, tasks = list(lesson.evidence), self._occasions[lesson.key]
        if not whole:
            sightings, tasks = sightings[:_FIRST] + sightings[-_LATEST:], tasks[-_LATEST:]
        self._spared.signals.update(sighting.row for sighting in sightings)
        self._spared.tasks.update(tasks, (sighting.task for sighting in sightings))

    def _spare_whole(self, lessons: Iterable[Lesson]) -> bool:
        """Gives whether that is more than was spared already."""
        size = len(self._spared.signals) + len(self._spared.tasks)
        for lesson in lessons:
            self._spare(lesson, whole=True)
        return len(self._spared.signals) + len(self._spared.tasks) > size

    def _drop_names(self, after: dict[str, Lesson]) -> None:
        gone = {
            lesson.id
            for lesson in self._found.lessons
            if lesson.key in self._before
            and lesson.key not in after
            and lesson.last_seen < self._horizon
        }
        pruning.drop_names(self._ledger, gone)
        set_forgotten(self._found, forgotten(self._found) | gone)


def _read(ledger: Ledger, project: str) -> Evidence:
    """Afresh, as the survey's own must never see rows go that a rollback brings back."""
    evidence = Evidence(ledger, project)
    evidence.refresh()
    return evidence


def _is_needed(lesson: Lesson) -> bool:
    is_the_owners = isinstance(lesson.claim, Wish) or (lesson.is_preference and lesson.lasting)
    return is_the_owners or lesson.is_reviewed or lesson.state not in _SPENT


def _changed_by_hand(found: Survey) -> set[str]:
    return {
        id_
        for piece in found.written.pieces
        if found.presence(piece) in (Presence.EDITED, Presence.REMOVED)
        for id_ in piece.lessons
    }


def _tasks_that_bear_on(lesson: Lesson, evidence: Evidence) -> list[str]:
    """Those with a call that keeps a fix alive or counts against it, oldest first."""
    if (fix := lesson.fix) is None:
        return []
    relevant = sorted((use.time, use.task) for use, _ in effect.relevant_uses(fix, evidence))
    return list(dict.fromkeys(task for _, task in relevant))


def _outcome(lesson: Lesson) -> _Outcome:
    text = told(lesson, "en") if lesson.is_told else ""
    return _Outcome(lesson.state, lesson.earns_a_rule, lesson.is_reviewed, text)
