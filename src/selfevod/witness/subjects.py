"""What a model has not been asked about yet, with the newest and costliest first."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from selfevod.claims.prerequisite import Prerequisite
from selfevod.config import Settings
from selfevod.ledger import decisions
from selfevod.ledger import verdicts as stored
from selfevod.ledger.evidence import Evidence
from selfevod.ledger.store import Ledger
from selfevod.ledger.verdicts import Message
from selfevod.lessons import derive, unexplained, verdicts
from selfevod.lessons.lesson import Lesson, Reason
from selfevod.lessons.unexplained import Recurring
from selfevod.model.lesson import State
from selfevod.model.record import Exchange
from selfevod.model.task import identity
from selfevod.model.verdict import Topic, Verdict
from selfevod.witness.scenes import MESSAGE_LIMIT

# What could become a lesson comes first, then what is told, and then all other messages.
_PROMISING, _TOLD, _PLAIN = range(3)
_CLOSED = (State.HELD, State.REJECTED, State.PAUSED, State.RETIRED)


class History(Struct):
    """One project's, as it is now."""

    evidence: Evidence
    lessons: list[Lesson]  # with the ruling of their evidence alone
    withheld: set[
        str
    ]  # the keys of those that are held or retired, or that the owner has decided on
    messages: list[Message]

    @property
    def told(self) -> list[Lesson]:
        return [x for x in self.lessons if x.is_told and x.key not in self.withheld]


class Subject(Struct):
    topic: Topic
    name: str  # that its verdict is stored under
    history: History
    rank: tuple[int, int, float]
    tasks: list[str]  # that it was seen in, oldest first
    lesson: Lesson | None = None  # the rules'
    message: Message | None = None
    failures: Recurring | None = None

    @property
    def project(self) -> str:
        return self.history.evidence.project

    @property
    def id(self) -> str:
        """It stays the same from one command to the next."""
        return f"{self.topic[0].upper()}{identity(self.project, self.name)[:6]}"


def history_of(state: Path, evidence: Evidence, settings: Settings) -> History:
    with evidence.ledger.snapshot():
        evidence.refresh()
        lessons = derive.from_evidence(evidence, settings)
        gated = derive.as_decided(evidence, settings, decisions.standing_decisions(state))
        messages = stored.messages(evidence.ledger, evidence.project)
    free = {x.key for x in gated if not (x.held or x.state in _CLOSED or x.is_reviewed)}
    return History(evidence, lessons, {x.key for x in lessons} - free, messages)


def waiting_in(
    history: History, settings: Settings, witness: str, with_calls: bool
) -> list[Subject]:
    """Another model is asked again only where the first was not believed."""
    ledger = history.evidence.ledger
    given = stored.in_project(ledger, history.evidence.project)
    doubted = verdicts.distrusted(ledger)

    def is_open(subject: Subject) -> bool:
        said = given.get(subject.name)
        return said is None or (said.by != witness and (said.by in doubted or bool(said.doubt)))

    subjects = [*_messages(history), *_lessons(history, given, with_calls)]
    subjects += _failures(history, settings) if with_calls else ()
    return [s for s in subjects if is_open(s) and not is_excluded(ledger, settings, s.tasks[-1])]


def is_excluded(ledger: Ledger, settings: Settings, task: str) -> bool:
    """Its host was excluded after it had been read."""
    return ledger.source_of(task)[0] in settings.exclude


def _messages(history: History) -> Iterator[Subject]:
    by_task = {s.task: x for x in history.lessons if x.is_preference for s in x.evidence}
    for message in history.messages:
        lesson, said = by_task.get(message.task), message.exchange
        if lesson and lesson.key in history.withheld:
            continue
        if lesson or (said and not _is_a_brief(said)):
            tier = _PLAIN if not lesson else _TOLD if lesson.is_told else _PROMISING
            rank = tier, -(lesson.sessions if lesson else 1), -message.time
            yield Subject(
                Topic.MESSAGE, message.task, history, rank, [message.task], lesson, message
            )


def _is_a_brief(said: Exchange) -> bool:
    """A long message or a document that opens a session: its musts are about that one job."""
    return not said.before and (
        len(said.message) >= MESSAGE_LIMIT - 1 or said.message.startswith("#")
    )


def _lessons(history: History, given: dict[str, Verdict], with_calls: bool) -> Iterator[Subject]:
    for lesson in history.lessons:
        topic = _topic_of(lesson) if lesson.key not in history.withheld else None
        # Without its calls, a route is worth the tokens only once it has recurred.
        if topic and (with_calls or (topic is Topic.ROUTE and lesson.sessions > 1)):
            rank = (
                _PROMISING if topic is Topic.DRAFT else _TOLD,
                -lesson.sessions,
                -lesson.last_seen,
            )
            tasks = list(dict.fromkeys(sighting.task for sighting in lesson.evidence))
            yield Subject(
                topic, verdicts.subject_of(lesson, topic, given), history, rank, tasks, lesson
            )


def _topic_of(lesson: Lesson) -> Topic | None:
    if lesson.ruling.reason is Reason.DRAFT:
        return Topic.DRAFT
    if not lesson.is_told or lesson.ruling.reason is Reason.VOUCHED_FOR:
        return None
    if lesson.steps:
        return Topic.ROUTE
    # Any other fix is stated by its error, and a model could only take it away.
    is_inferred = lesson.fix and (isinstance(lesson.fix, Prerequisite) or not lesson.travels)
    return Topic.FIX if is_inferred and not lesson.worded_by else None


def _failures(history: History, settings: Settings) -> Iterator[Subject]:
    withheld = {s.id for x in history.lessons if x.key in history.withheld for s in x.evidence}
    for group in unexplained.recurring(history.lessons, history.evidence, settings):
        sightings = [found.sighting for found in group.failures]
        if withheld.isdisjoint(sighting.id for sighting in sightings):
            name, rank = (
                Topic.FAILURE.subject(group.key),
                (_PROMISING, -group.sessions, -sightings[-1].time),
            )
            yield Subject(
                Topic.FAILURE, name, history, rank, [s.task for s in sightings], failures=group
            )
