"""The reflections that finished tasks give, read off the ledger's evidence."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from selfevod.calls import causes
from selfevod.claims.route import Route
from selfevod.learnings.reflecting.leaders import Leaders
from selfevod.learnings.reflecting.reflections import HISTORY, Item, Json, Reflection
from selfevod.learnings.thresholds import SECTIONS
from selfevod.ledger.evidence import Evidence
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.table import Table
from selfevod.lessons.wording import summary
from selfevod.model.lesson import State, moment_of
from selfevod.model.signal import Failure, Kind
from selfevod.text.personal import impersonal
from selfevod.text.words import one_line

_ITEMS = 40  # in each section; the ledger has the rest
_TEXT_LIMIT = 200
_RETRIED_CALLS = 3  # from a failure to its fix, at which a step is a bottleneck
_UNSPOKEN = (State.HELD, State.REJECTED, State.PAUSED)


class Summing:
    """Follows a project's lessons, and keeps only which of them lead each section."""

    def __init__(self) -> None:
        self._leaders = {section: Leaders(_ITEMS) for section in SECTIONS}
        self._retries: Counter[str] = Counter()

    def summed(
        self,
        evidence: Evidence,
        lessons: Table[Lesson],
        language: str,
        may_be_shown: Callable[[Lesson], bool],
    ) -> Reflection:
        """All of a project's tasks as one reflection. The ledger has counted each task once."""

        def if_counted(x: Lesson | None) -> Lesson | None:
            return (
                x if x and x.state not in _UNSPOKEN and not x.source and may_be_shown(x) else None
            )

        for id_, old in lessons.changes(self).items():
            now = if_counted(lessons.rows.get(id_))
            self._retries.subtract(_retries_of(if_counted(old)))
            self._retries.update(_retries_of(now))
            self._place(id_, now)
        if any(leaders.has_too_few for leaders in self._leaders.values()):
            self._leaders = {section: Leaders(_ITEMS) for section in SECTIONS}
            for id_, lesson in lessons.rows.items():
                self._place(id_, if_counted(lesson))
        firsts = {id_ for leaders in self._leaders.values() for id_ in leaders.first()}
        shown = [lessons.rows[id_] for id_ in firsts]
        items = [
            item
            for lesson in sorted(shown, key=Lesson.order)
            for item in _items_of(lesson, _text_of(lesson, language))
        ]
        items += [
            Item(
                "bottleneck_hotspots", step, {"frequency": n}, {"causes": ["slow"]}, f"slow.{step}"
            )
            for step, n in evidence.slow_steps.items()
        ]
        tasks, newest = evidence.ledger.finished_tasks(evidence.project, HISTORY)
        history: list[Json] = [
            {"task_id": id_, "timestamp": moment_of(time), "outcome": outcome}
            for id_, time, outcome in reversed(newest)
        ]
        return Reflection(history, _most_frequent(items), dict(+self._retries), tasks)

    def _place(self, id_: str, lesson: Lesson | None) -> None:
        items = _items_of(lesson, "") if lesson else ()
        ranks = {item.section: (*_rank(item), id_) for item in items}
        for section, leaders in self._leaders.items():
            leaders.put(id_, ranks.get(section))


def _retries_of(lesson: Lesson | None) -> dict[str, int]:
    fix = lesson.fix if lesson else None
    return {f"changed_{fix.change}": lesson.occurrences} if lesson and fix and fix.working else {}


def _most_frequent(items: list[Item]) -> list[Item]:
    by_section: defaultdict[str, list[Item]] = defaultdict(list)
    for item in sorted(items, key=_rank):
        by_section[item.section].append(item)
    return [item for ranked in by_section.values() for item in ranked[:_ITEMS]]


def _rank(item: Item) -> tuple[bool, int, str]:
    return not item.extra.get("needs_the_owner"), -max(item.counts.values()), item.key


def _items_of(lesson: Lesson, text: str) -> Iterator[Item]:
    key, times = lesson.key, lesson.occurrences
    if lesson.failure:
        yield from _failure_items(lesson, lesson.failure)
    if isinstance(lesson.claim, Route) and not lesson.claim.is_habit:
        setbacks = lesson.claim.setbacks
        counts = {"uses": times + setbacks, "successes": times, "failures": setbacks}
        yield Item("strategy_effectiveness", text, counts, key=key)
    if lesson.steps and times > 1:
        status = "implemented" if lesson.is_told else "candidate"
        yield Item("skill_candidates", text, {"frequency": times}, {"status": status}, key)
    if lesson.lasting and lesson.state not in (State.RETIRED, State.WAITING):
        extra = {"documented": lesson.is_told or lesson.state is State.KNOWN}
        yield Item("recurring_discoveries", text, {"discovery_count": times}, extra, key)
    if lesson.kind is Kind.FEATURE_REQUEST:
        yield Item("recurring_proposals", text, {"occurrence_count": times}, key=key)


def _text_of(lesson: Lesson, language: str) -> str:
    return one_line(impersonal(summary(lesson, language)), _TEXT_LIMIT)


def _failure_items(lesson: Lesson, failure: Failure) -> Iterator[Item]:
    sightings = lesson.with_its_key or lesson.evidence
    action = failure.action or failure.tool
    is_fixed = lesson.kind is Kind.RECOVERY
    is_retired = lesson.state is State.RETIRED
    nature = causes.BY_NAME.get(failure.cause, causes.OTHER).nature
    details = {
        "severity": "medium" if is_fixed else "high",
        "status": "resolved" if is_fixed or is_retired else "active",
        "needs_the_owner": nature == causes.OWNER and not is_retired,
        "first_seen": moment_of(sightings[0].time),
        "last_seen": moment_of(sightings[-1].time),
    }
    error = ((lesson.fix and lesson.fix.error) or failure.error or failure.cause).removeprefix(
        f"{action}: "
    )
    text = one_line(f"{action}: {error}", _TEXT_LIMIT)
    yield Item("failure_patterns", text, {"occurrences": len(sightings)}, details, lesson.key)
    retried = {sighting.task for sighting in sightings if sighting.count > 1}
    if failure.cost_calls >= _RETRIED_CALLS:
        retried.add(lesson.evidence[-1].task)
    if retried:
        counts, extra = {"frequency": len(retried)}, {"causes": [f"retried: {failure.cause}"]}
        yield Item("bottleneck_hotspots", action, counts, extra, lesson.key)
