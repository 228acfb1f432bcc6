"""The end-of-session summary: what the latest sessions taught."""

import itertools
from collections.abc import Callable, Iterator

from msgspec import Struct

from selfevod.lessons.lesson import Lesson
from selfevod.lessons.table import Place, Table
from selfevod.lessons.wording import advice
from selfevod.messages import msg
from selfevod.model.lesson import Sighting, State, moment_of
from selfevod.model.signal import Kind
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


def _sessions(lessons: list[Lesson]) -> list[Session]:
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
        if _is_ready(lesson):
            session_of(lesson.evidence[-1]).ready.append(lesson)
    return sorted(found.values(), key=lambda session: -session.time)


def latest(lessons: Table[Lesson]) -> Session | None:
    """Of the sessions that taught anything."""
    return next(_newest_first(lessons, _was_taught), None)


def _newest_first(lessons: Table[Lesson], counts: Callable[[Lesson], bool]) -> Iterator[Session]:
    done: set[str] = set()
    for _, moments in itertools.groupby(lessons.places(_by_time), key=lambda at: at[0]):
        names = {name for _, name, id_ in moments if counts(lessons.rows[id_])} - done
        done |= names
        taught = {x.id: x for name in names for x in lessons.filed(_by_session, name) if counts(x)}
        # They may have been seen in other sessions too, which are not whole here.
        found = _sessions(sorted(taught.values(), key=Lesson.order))
        yield from (s for s in found if s.name in names)


def _by_time(lesson: Lesson) -> set[Place]:
    return {(-sighting.time, sighting.session) for sighting in _sightings_that_count(lesson)}


def _by_session(lesson: Lesson) -> set[Place]:
    return {(sighting.session,) for sighting in _sightings_that_count(lesson)}


def _sightings_that_count(lesson: Lesson) -> list[Sighting]:
    if not _was_taught(lesson):
        return []
    return [_deciding_sighting(lesson), *(lesson.evidence[-1:] if _is_ready(lesson) else ())]


def _is_ready(lesson: Lesson) -> bool:
    return lesson.sessions > 1 and lesson.is_told and not lesson.is_rule and not lesson.steps


def summary(lessons: Table[Lesson], language: str) -> str:
    lines = []
    told = _newest_first(lessons, lambda lesson: lesson.is_written_out)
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
