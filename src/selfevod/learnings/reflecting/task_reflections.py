"""The reflections that finished tasks give, read off the ledger's evidence."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from selfevod.calls import causes
from selfevod.claims.route import Route
from selfevod.learnings.reflecting.reflections import HISTORY, Item, Json, Reflection
from selfevod.ledger.evidence import Evidence
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.wording import summary
from selfevod.model.lesson import State, moment_of
from selfevod.model.signal import Failure, Kind
from selfevod.text.personal import impersonal
from selfevod.text.words import one_line

_ITEMS = 40  # in each section; the ledger has the rest
_TEXT_LIMIT = 200
_RETRIED_CALLS = 3  # from a failure to its fix, at which a step is a bottleneck
_UNSPOKEN = (State.HELD, State.REJECTED, State.PAUSED)


def summed(evidence: Evidence, lessons: list[Lesson], language: str) -> Reflection:
    """All of a project's tasks as one reflection. The ledger has counted each task once."""
    shown = [lesson for lesson in lessons if lesson.state not in _UNSPOKEN and not lesson.source]
    items = [item for lesson in shown for item in _items_of(lesson, evidence, language)]
    items += [
        Item("bottleneck_hotspots", step, {"frequency": n}, {"causes": ["slow"]}, f"slow.{step}")
        for step, n in evidence.slow_steps.items()
    ]
    retries: Counter[str] = Counter()
    for lesson in shown:
        if lesson.fix and lesson.fix.working:
            retries[f"changed_{lesson.fix.change}"] += lesson.occurrences
    tasks, newest = evidence.ledger.finished_tasks(evidence.project, HISTORY)
    history: list[Json] = [
        {"task_id": id_, "timestamp": moment_of(time), "outcome": outcome}
        for id_, time, outcome in reversed(newest)
    ]
    return Reflection(history, _most_frequent(items), dict(retries), tasks)


def _most_frequent(items: list[Item]) -> list[Item]:
    by_section: defaultdict[str, list[Item]] = defaultdict(list)
    for item in sorted(items, key=_rank):
        by_section[item.section].append(item)
    return [item for ranked in by_section.values() for item in ranked[:_ITEMS]]


def _rank(item: Item) -> tuple[bool, int, str]:
    return not item.extra.get("needs_the_owner"), -max(item.counts.values()), item.key


def _items_of(lesson: Lesson, evidence: Evidence, language: str) -> Iterator[Item]:
    key, times = lesson.key, lesson.occurrences
    inputs = (lesson.claim, lesson.failure, lesson.last_seen, lesson.wording, language)
    text = evidence.remember(("reflection", lesson.id), inputs, _text_of, lesson, language)
    if lesson.failure:
        yield from _failure_items(lesson, lesson.failure, evidence)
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


def _failure_items(lesson: Lesson, failure: Failure, evidence: Evidence) -> Iterator[Item]:
    sightings = evidence.by_kind[Kind.FAILURE].get(lesson.key, lesson.evidence)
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
