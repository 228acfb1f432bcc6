"""Which failures are repeats, and how many each week had, laid out for the report's chart."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from selfevod.lessons.lesson import Lesson
from selfevod.model.lesson import DAY, Sighting, State, day_of
from selfevod.model.signal import Kind
from selfevod.skillgen.survey import Survey

_WEEK = 7 * DAY
_FIRST_MONDAY = 4 * DAY  # after the epoch
_FEWEST_WEEKS, _MOST_WEEKS = 4, 52
_LABELS = 5  # as many as fit under the chart on a phone


class Week(Struct):
    day: str  # its Monday
    is_labelled: bool
    failures: int = 0
    repeats: int = 0
    known: int = 0  # repeats that came after their fix had been learned


class LearningDay(Struct):
    day: str
    count: int
    position: float  # across the chart, from 0 to 1


class Chart(Struct):
    weeks: list[Week]
    learned: list[LearningDay]
    top: int  # of the scale; even, so that its middle is a whole number too
    repeats: int  # in all the history, which may be longer than the chart


def with_repeats(failures: Iterable[Sighting]) -> Iterator[tuple[Sighting, bool]]:
    """One key's failures in time order, each with whether another session had met it by then."""
    sessions: set[str] = set()
    for failure in sorted(failures, key=lambda failure: (failure.time, failure.id)):
        sessions.add(failure.session)
        yield failure, len(sessions) > 1


def chart(surveys: list[Survey]) -> Chart | None:
    by_key: defaultdict[str, list[Sighting]] = defaultdict(list)
    for found in surveys:
        for key, sightings in found.evidence.by_kind[Kind.FAILURE].items():
            by_key[key] += sightings
    failures = [pair for sightings in by_key.values() for pair in with_repeats(sightings)]
    if not failures:
        return None
    learned = [
        lesson
        for found in surveys
        for lesson in found.lessons
        if lesson.learned and not lesson.source and _was_in_force(lesson)
    ]
    fix_known: dict[str, float] = {}
    for lesson in learned:
        for key in lesson.fix.keys if lesson.fix else ():
            fix_known[key] = min(lesson.learned, fix_known.get(key, math.inf))
    learning_times = [lesson.learned for lesson in learned]
    weeks = _weeks_over([failure.time for failure, _ in failures] + learning_times)
    for failure, is_repeat in failures:
        if week := weeks.get(_week_of(failure.time)):
            week.failures += 1
            week.repeats += is_repeat
            week.known += is_repeat and failure.time > fix_known.get(failure.key, math.inf)
    highest = max(2, *(week.repeats for week in weeks.values()))
    return Chart(
        weeks=list(weeks.values()),
        learned=_learning_days(learning_times, _start_of(min(weeks)), len(weeks) * _WEEK),
        top=highest + highest % 2,
        repeats=sum(is_repeat for _, is_repeat in failures),
    )


def _was_in_force(lesson: Lesson) -> bool:
    return lesson.is_told or lesson.state in (State.KNOWN, State.RETIRED)


def _weeks_over(times: list[float]) -> dict[int, Week]:
    last = _week_of(max(times))
    count = min(max(last - _week_of(min(times)) + 1, _FEWEST_WEEKS), _MOST_WEEKS)
    stride = math.ceil(count / _LABELS)
    return {
        number: Week(
            day_of(max(0, _start_of(number))), is_labelled=position % stride == stride // 2
        )
        for position, number in enumerate(range(last - count + 1, last + 1))
    }


def _learning_days(times: list[float], start: float, span: float) -> list[LearningDay]:
    noons = Counter(time // DAY * DAY + DAY / 2 for time in times if time >= start)
    return [LearningDay(day_of(noon), noons[noon], (noon - start) / span) for noon in sorted(noons)]


def _week_of(time: float) -> int:
    return int((time - _FIRST_MONDAY) // _WEEK)


def _start_of(week: int) -> int:
    return week * _WEEK + _FIRST_MONDAY
