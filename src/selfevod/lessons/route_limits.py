"""The rulings on routes that depend on the other lessons, or on the time that has passed."""

from collections.abc import Iterator

from selfevod.config import Settings
from selfevod.ledger.evidence import Evidence
from selfevod.lessons.lesson import Lesson, Reason
from selfevod.lessons.routes import HABIT
from selfevod.lessons.table import Place, Table
from selfevod.model.lesson import State


class Trials:
    """The newest routes have the places on trial. One that is held takes none."""

    def __init__(self, evidence: Evidence, settings: Settings) -> None:
        self._age, self._settings = evidence.active_days_between, settings
        self._contenders: dict[str, tuple[Place, str, bool]] = {}
        self._placed: set[str] = set()

    def update(self, changed: dict[str, Lesson | None]) -> set[str]:
        """Gives the keys of those that have won or lost a place."""
        limits, is_open = self._settings.skills, False
        for key, lesson in changed.items():
            is_open |= self._contenders.pop(key, None) is not None
            is_on_trial = lesson and lesson.state is State.TRIAL and not lesson.uses
            if lesson and is_on_trial and self._age(lesson.last_seen) <= limits.trial_days:
                self._contenders[key], is_open = (lesson.order(), key, bool(lesson.held)), True
        if not is_open:
            return set()
        before, self._placed, places = self._placed, set(), limits.trial_skills
        for _, key, is_held in sorted(self._contenders.values(), reverse=True):
            if places <= 0:
                break
            self._placed.add(key)
            places -= not is_held
        return before ^ self._placed

    def within_limits(self, key: str, lesson: Lesson) -> Lesson:
        if lesson.state is State.TRIAL:
            if lesson.uses:
                return lesson.ruled(Reason.USED())
            if key not in self._contenders:
                return lesson.ruled(Reason.TRIAL_ENDED())
            return lesson if key in self._placed else lesson.ruled(Reason.NO_PLACE())
        if lesson.steps and lesson.state is State.LIVE and not (lesson.asked_for or lesson.uses):
            idle = self._age(lesson.last_seen)
            if idle >= self._settings.retirement.idle_days:
                return lesson.ruled(Reason.IDLE(idle))
        return lesson


def is_a_remedy(habit: Lesson, lessons: Table[Lesson]) -> bool:
    """Told or not: a remedy that the owner has rejected must not come back as a habit."""
    fixes = (x for (word,) in _by_word_of_habit(habit) for x in lessons.filed(_by_remedy, word))
    return any(_is_remedy(habit, fixed) for fixed in fixes)


def habits_near(fixed: Lesson, lessons: Table[Lesson]) -> Iterator[Lesson]:
    """Those that run the program of its remedy."""
    return (x for (name,) in _by_remedy(fixed) for x in lessons.filed(_by_word_of_habit, name))


def _by_remedy(lesson: Lesson) -> list[Place]:
    remedy = lesson.fix.remedy if lesson.fix and lesson.learned else None
    return [(remedy.form.program,)] if remedy else []


def _by_word_of_habit(lesson: Lesson) -> set[Place]:
    steps = lesson.steps[:1] if lesson.key.startswith(HABIT) else ()
    return {(word,) for step in steps for word in step.call.replace("/", " ").split()}


def _is_remedy(habit: Lesson, fixed: Lesson) -> bool:
    assert fixed.fix is not None
    assert fixed.fix.remedy is not None
    form = fixed.fix.remedy.form
    marks = {*form.action, *(trait.name for trait in form.has if trait.name)}
    # "Use python3" says nothing of a script that it was never the fix for.
    tasks = {sighting.task for sighting in fixed.evidence}
    is_near = bool(marks) or any(sighting.task in tasks for sighting in habit.evidence)
    return is_near and marks <= set(habit.steps[0].call.replace("=", " ").split())
