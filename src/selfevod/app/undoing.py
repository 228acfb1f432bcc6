"""`undo`: works out what would be taken back, so that it can be said first."""

import time
from collections.abc import Iterator

from msgspec import Struct

from selfevod.app import decide
from selfevod.app.learner import Learner, Synced
from selfevod.errors import UserError
from selfevod.ledger import decisions
from selfevod.ledger.decisions import Action, Decision
from selfevod.lessons.derive import decision_on
from selfevod.lessons.lesson import Lesson
from selfevod.messages import msg
from selfevod.model.lesson import State
from selfevod.skillgen import written
from selfevod.skillgen.survey import Survey

_SAME_COMMAND_SECONDS = 60


class Undoing(Struct):
    lessons: list[tuple[Lesson, Survey]]
    decision: Decision | None = None  # with none, what was written for the lessons is taken back


def of_lesson(learner: Learner, name: str) -> Undoing:
    """Its rejection, or else all that was written for it."""
    lesson, found = decide.find(learner, name)
    rejection = next((d for d in _decisions_on(learner, lesson) if d.action is Action.REJECT), None)
    return Undoing([(lesson, found)], rejection if lesson.state is State.REJECTED else None)


def of_the_latest(learner: Learner) -> Undoing:
    """A decision or a write, whichever came last."""
    standing = decisions.standing_decisions(learner.state)
    undoable = (d for d in reversed(standing) if d.action not in (Action.WITHDRAW, Action.INIT))
    last = next(undoable, None)
    withdrawn = {d.lesson for d in standing if d.action in (Action.WITHDRAW, Action.REJECT)}
    decided = decisions.read_lines(learner.state / decisions.FILE_NAME, Decision)

    def is_learning(write: written.JournalLine) -> bool:
        """A write that a decision or an undo brought about is a part of that."""
        causes = {d.lesson for d in decided if 0 <= write.time - d.time < _SAME_COMMAND_SECONDS}
        return not withdrawn.issuperset(write.lessons) and causes.isdisjoint(write.lessons)

    write = next(filter(is_learning, reversed(written.journal(learner.state))), None)
    if last and not (write and write.time > last.time and last.lesson not in write.lessons):
        is_lost = last.action is Action.LOST
        return Undoing([] if is_lost else _named(learner, last.project, [last.lesson]), last)
    if write is None:
        raise UserError(msg("There is nothing to undo."))
    return Undoing(_named(learner, write.project, write.lessons))


def carry_out(learner: Learner, undoing: Undoing) -> Synced:
    with learner.writing():
        if undone := undoing.decision:
            decisions.record(learner.state, decisions.undoing(undone, time.time()))
            is_wide = undone.everywhere or undone.action is Action.LOST
            return learner.sync(None if is_wide else [undone.project])
        for lesson, _ in undoing.lessons:
            decisions.record(learner.state, decision_on(lesson, Action.WITHDRAW))
        return learner.sync({lesson.project for lesson, _ in undoing.lessons})


def last_decision_on(learner: Learner, name: str) -> Synced:
    """Take back the latest decision on one lesson."""
    with learner.writing():
        lesson, found = decide.find(learner, name)
        latest = next(_decisions_on(learner, lesson), None)
        if latest is None:
            raise UserError(msg("No decision on {id} is left to take back.", id=lesson.id))
        return carry_out(learner, Undoing([(lesson, found)], latest))


def _decisions_on(learner: Learner, lesson: Lesson) -> Iterator[Decision]:
    """Those that stand, the latest first."""
    standing = reversed(decisions.standing_decisions(learner.state))
    return (d for d in standing if d.lesson == lesson.id or (d.everywhere and d.key == lesson.key))


def _named(learner: Learner, project: str, ids: list[str]) -> list[tuple[Lesson, Survey]]:
    found = learner.survey(project)
    return [(lesson, found) for lesson in found.lessons if lesson.id in ids]
