"""Approve, reject, reword, move, promote and undo."""

import time

from selfevod.app.learner import Learner, Synced
from selfevod.calls.hazards import adds_something
from selfevod.claims.others import Unfixed, Wish
from selfevod.errors import UserError
from selfevod.ledger import decisions
from selfevod.ledger.decisions import Action, Decision
from selfevod.lessons.derive import decision_on
from selfevod.lessons.gate import REVIVES
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.wording import advice
from selfevod.model.lesson import State
from selfevod.model.signal import Scope
from selfevod.skillgen import leftovers, written
from selfevod.skillgen.survey import Survey
from selfevod.skillgen.written import Presence
from selfevod.text.redact import redact_message
from selfevod.text.words import one_line


def find(learner: Learner, name: str) -> tuple[Lesson, Survey]:
    """By its own id, or by the id of any of its entries."""
    wanted = name.strip("[] ").upper()
    stem = wanted.partition("-")[2]
    known = [known for known in learner.ledger.names() if known.id == f"LSN-{stem}"]
    surveys = [learner.survey(path) for path in [k.project for k in known] or learner.projects()]
    found = [(x, s) for s in surveys for x in s.lessons if x.source.upper() == wanted]
    found = found or [(x, s) for s in surveys for x in s.lessons if x.stem == stem]
    if not found and known:  # it has been merged into another
        pairs = ((x, s) for s in surveys for x in s.lessons)
        found = [(x, s) for x, s in pairs if any(e.id == known[0].anchor for e in x.evidence)][:1]
    if not found:
        raise UserError(f"There is no lesson {name}. See `selfevod list --all`.")
    if len(found) > 1:
        listed = ", ".join(f"{x.id} ({s.project.title}, {s.notes[x.id].where})" for x, s in found)
        raise UserError(f"{name} names more than one lesson: {listed}.")
    return found[0]


def approve(learner: Learner, name: str) -> Synced:
    with learner.writing():
        lesson, found = find(learner, name)
        own = found.written  # what the user had removed may be written again now
        own.pieces = [
            p
            for p in own.pieces
            if not (lesson.id in p.lessons and found.presence(p) is Presence.REMOVED)
        ]
        for piece in own.pieces:
            if lesson.id in piece.lessons and (entry := found.seen.entries.get(piece.name)):
                piece.status = entry.status or ""
        written.save(learner.state, own)
        released = lesson.held or (REVIVES if lesson.state is State.RETIRED else "")
        return decide(learner, lesson, Action.APPROVE, released)


def reject(learner: Learner, name: str) -> Synced:
    lesson, _ = find(learner, name)
    synced = decide(learner, lesson, Action.REJECT)
    synced.left = leftovers.of_lesson(lesson, learner.survey(lesson.project))
    return synced


def promote(learner: Learner, name: str) -> Synced:
    lesson, _ = find(learner, name)
    require_tellable(lesson)
    return decide(learner, lesson, Action.PROMOTE)


def move(learner: Learner, name: str, scope: Scope) -> Synced:
    lesson, _ = find(learner, name)
    if isinstance(lesson.claim, Unfixed | Wish):
        raise UserError(f"{lesson.id} has nothing to tell, so it has no scope.")
    if scope is Scope.HOST and lesson.source:
        raise UserError(f"{lesson.id} was seen in no host. Choose machine, owner or project.")
    return decide(learner, lesson, Action.MOVE, scope)


def reword(learner: Learner, name: str, text: str, by_owner: bool = True) -> Synced:
    lesson, _ = find(learner, name)
    wording = one_line(redact_message(text))
    if not wording:
        raise UserError("The new wording is empty, so nothing was changed.")
    if lesson.enforced_as and not by_owner:
        raise UserError(f"{lesson.id} is enforced, so only the owner can reword it.")
    calls = [*(lesson.fix.steps if lesson.fix else ()), *(step.call for step in lesson.steps)]
    evidence = " ".join(
        [lesson.words, f"{lesson.fix.failed} {advice(lesson, 'en')}" if lesson.fix else "", *calls]
    )
    if not by_owner and (added := adds_something(wording, evidence)):
        raise UserError(f"The wording adds something that the evidence lacks ({added}).")
    return decide(learner, lesson, Action.REWORD, wording)


def require_tellable(lesson: Lesson) -> None:
    if lesson.state in (State.HELD, State.PAUSED, State.RETIRED):
        raise UserError(
            f"{lesson.id} is not told ({lesson.why}). First: selfevod approve {lesson.id}"
        )
    if isinstance(lesson.claim, Unfixed | Wish):
        raise UserError(
            f"{lesson.id} has no remedy to tell: it is a {lesson.kind.replace('_', ' ')}."
        )


def decide(learner: Learner, lesson: Lesson, action: Action, text: str = "") -> Synced:
    with learner.writing():
        decisions.record(learner.state, decision_on(lesson, action, text))
        return learner.sync([lesson.project])


def undo(learner: Learner, name: str | None) -> tuple[str, Synced]:
    """Take back a lesson's writes, or else the latest thing: a decision, or a write."""
    with learner.writing():
        if name:
            lesson, _ = find(learner, name)
            return f"Took back what was written for {lesson.id}.", decide(
                learner, lesson, Action.WITHDRAW
            )
        standing = decisions.standing_decisions(learner.state)
        last = (
            standing[-1]
            if standing and standing[-1].action not in (Action.WITHDRAW, Action.INIT)
            else None
        )
        withdrawn = {d.lesson for d in standing if d.action in (Action.WITHDRAW, Action.REJECT)}
        writes = [
            w
            for w in written.journal(learner.state)
            if w.lessons and not withdrawn.issuperset(w.lessons)
        ]
        if last and not (
            writes and writes[-1].time > last.time and last.lesson not in writes[-1].lessons
        ):
            decisions.record(learner.state, Decision(Action.UNDO, time.time()))
            projects = None if last.action is Action.LOST else [last.project]
            return f"Undid “{last.action} {last.lesson}”.", learner.sync(projects)
        if not writes:
            raise UserError("There is nothing to undo.")
        lessons = [
            x for x in learner.survey(writes[-1].project).lessons if x.id in writes[-1].lessons
        ]
        for lesson in lessons:
            decisions.record(learner.state, decision_on(lesson, Action.WITHDRAW))
        ids = ", ".join(lesson.id for lesson in lessons)
        return f"Took back the last write, to {writes[-1].path} ({ids}).", learner.sync(
            [writes[-1].project]
        )
