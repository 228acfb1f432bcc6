"""Enforcing a lesson, lifting that, and finding the lessons that call for it."""

from collections.abc import Iterator

from msgspec import Struct

from selfevod.app import decide
from selfevod.app.learner import Learner, Synced
from selfevod.connect import guards, record
from selfevod.errors import UserError
from selfevod.hosts import registry
from selfevod.ledger.decisions import Action
from selfevod.lessons import enforcement
from selfevod.lessons.enforcement import Guard
from selfevod.lessons.lesson import Lesson
from selfevod.messages import msg
from selfevod.skillgen.survey import Survey


class Suggestion(Struct):
    lesson: Lesson
    survey: Survey
    guard: Guard
    times_broken: int


def enforce(learner: Learner, name: str) -> Synced:
    with learner.writing():
        lesson, found = decide.find(learner, name)
        terms = enforcement.terms_of(lesson)
        if enforcement.possible_guard(lesson, found.evidence, terms) is None:
            raise UserError(
                msg(
                    "{id} cannot be enforced: {reason}", id=lesson.id, reason=_why_unchecked(lesson)
                )
            )
        if not enforcement.can_be_in_force(lesson):
            raise UserError(
                msg(
                    "{id} is not in force ({why}). First: selfevod approve {id}",
                    id=lesson.id,
                    why=lesson.why,
                )
            )
        if lesson.enforced_as == terms:
            return learner.sync([lesson.project])
        return decide.decide(learner, lesson, Action.ENFORCE, terms)


def lift(learner: Learner, name: str) -> Synced:
    """Of a lesson that was never enforced, this only stops `review` from suggesting it."""
    with learner.writing():
        lesson, _ = decide.find(learner, name)
        if lesson.enforced_as == "":
            return learner.sync([lesson.project])
        return decide.decide(learner, lesson, Action.STOP_ENFORCING)


def _why_unchecked(lesson: Lesson) -> str:
    if lesson.steps:
        return msg("it is a route, and rules out no call.")
    if lesson.failure or lesson.fix:
        return msg("nothing in a call shows that it will meet this failure.")
    return msg(
        "it is not an outright ban of a program, subcommand, option or phrase. If it is meant as one, word it so, with no condition: selfevod edit {id} 'Never run `PROGRAM`.'",
        id=lesson.id,
    )


def suggestions(surveys: list[Survey]) -> Iterator[Suggestion]:
    for found in surveys:
        for lesson in found.lessons:
            if lesson.enforced_as is not None or not enforcement.can_be_in_force(lesson):
                continue
            terms = enforcement.terms_of(lesson)
            guard = enforcement.possible_guard(lesson, found.evidence, terms)
            if guard and (times := enforcement.times_broken(lesson, guard, found.evidence)):
                yield Suggestion(lesson, found, guard, times)


def standing_on_hosts(learner: Learner, guard: Guard) -> tuple[list[str], list[str]]:
    """The hosts that now deny its calls, and what keeps any other from doing so."""
    denying: list[str] = []
    faults: list[str] = []
    for connection in record.connected(learner.state):
        host = registry.named(connection.host)
        if host.name not in (guard.hosts or [host.name]):
            continue
        if fault := guards.fault(learner.state, connection):
            faults.append(
                msg("{host} denies nothing yet, as {fault}", host=host.title, fault=fault)
            )
        else:
            denying.append(host.title)
    if not (denying or faults):
        name = guard.hosts[0] if guard.hosts else "HOST"
        faults.append(
            msg("Nothing is denied until its host is connected: selfevod connect {name}", name=name)
        )
    return denying, faults
