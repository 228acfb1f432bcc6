"""The end-of-session summary: what the latest sessions taught."""

import heapq
import itertools
from collections.abc import Callable, Iterator

from msgspec import Struct

from selfevod.lessons.lesson import Lesson
from selfevod.lessons.table import Place
from selfevod.lessons.wording import advice
from selfevod.messages import msg
from selfevod.model.lesson import Sighting, State, moment_of
from selfevod.model.signal import Kind
from selfevod.skillgen.survey import Survey
from selfevod.text.phrases import say
from selfevod.text.translation import translate

PATH = "memory/selfevod.md"
_SESSIONS, _LINES = 5, 5


class Session(Struct):
    name: str
    time: float = 0.0
    new: list[Lesson] = []
    closed: list[Lesson] = []  # logged errors that it fixed
    ready: list[Lesson] = []  # told, seen again, and not yet a rule

    @property
    def in_words(self) -> str:
        counts = {"new": len(self.new), "closed": len(self.closed), "ready": len(self.ready)}
        return msg("{new} new, {closed} closed, {ready} ready to promote", **counts)

    def counts(self, language: str = "en") -> str:
        return translate(self.in_words, language)


def _sessions(lessons: list[Lesson], rules: set[str]) -> list[Session]:
    """Those that taught anything, newest first."""
    found: dict[str, Session] = {}

    def session_of(sighting: Sighting) -> Session:
        session = found.setdefault(sighting.session, Session(sighting.session))
        session.time = max(session.time, sighting.time)
        return session

    for lesson in filter(_was_taught, lessons):
        taught_in = session_of(_deciding_sighting(lesson))
        taught_in.new.append(lesson)
        if lesson.was_unfixed:
            taught_in.closed.append(lesson)
        if _has_recurred(lesson) and lesson.id not in rules:
            session_of(lesson.evidence[-1]).ready.append(lesson)
    return sorted(found.values(), key=lambda session: -session.time)


def latest(found: Survey) -> Session | None:
    """Of the sessions that taught anything."""
    return next(_newest_first(found, _was_taught), None)


def _newest_first(found: Survey, counts: Callable[[Lesson], bool]) -> Iterator[Session]:
    ranked, done = found.table.ranked, set[str]()
    taught = (_deciding_sighting(x) for x in ranked(_by_time_taught) if counts(x))
    ready = (x.evidence[-1] for x in ranked(_by_time_seen) if counts(x) and x.id not in found.rules)
    sightings = heapq.merge(taught, ready, key=lambda sighting: -sighting.time)
    for _, at_one_time in itertools.groupby(sightings, key=lambda sighting: sighting.time):
        names = {sighting.session for sighting in at_one_time} - done
        done |= names
        orders = (_by_session_taught, _by_session_seen)
        own = {x.id: x for name in names for by in orders for x in ranked(by, name) if counts(x)}
        # They may have been seen in other sessions too, which are not whole here.
        sessions = _sessions(sorted(own.values(), key=Lesson.order), found.rules)
        yield from (s for s in sessions if s.name in names)


def _by_time_taught(x: Lesson) -> Place | None:
    return (-_deciding_sighting(x).time, x.id) if _was_taught(x) else None


def _by_session_taught(x: Lesson) -> Place | None:
    return (_deciding_sighting(x).session, x.id) if _was_taught(x) else None


def _by_time_seen(x: Lesson) -> Place | None:
    return (-x.evidence[-1].time, x.id) if _has_recurred(x) and _was_taught(x) else None


def _by_session_seen(x: Lesson) -> Place | None:
    return (x.evidence[-1].session, x.id) if _has_recurred(x) and _was_taught(x) else None


def _has_recurred(lesson: Lesson) -> bool:
    return lesson.sessions > 1 and lesson.is_told and not lesson.steps


def summary(found: Survey) -> str:
    lines, language = [], found.language
    told = _newest_first(found, lambda lesson: lesson.is_written_out)
    for session in itertools.islice((session for session in told if session.new), _SESSIONS):
        minute = moment_of(session.time)[:16].replace("T", " ")
        lines += ["", f"## {minute} UTC: {session.counts(language)}"]
        lines += [f"- {advice(lesson, language)}" for lesson in session.new[:_LINES]]
    return "\n".join([say(language, "recent.title"), *lines, ""]) if lines else ""


def _was_taught(lesson: Lesson) -> bool:
    is_kept = lesson.is_told or lesson.state is State.LOGGED
    return is_kept and lesson.kind is not Kind.NOTE and bool(lesson.evidence)


def _deciding_sighting(lesson: Lesson) -> Sighting:
    """The one with which the evidence sufficed, as an error is only logged in its second session."""
    earlier = (s for s in reversed(lesson.evidence) if s.time <= lesson.learned)
    return next(earlier, lesson.evidence[0])
