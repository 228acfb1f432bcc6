"""Finds a lesson, and keeps, rejects, rewords, moves or promotes it."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from selfevod.app.learner import Learner, Synced
from selfevod.calls.additions import adds_something
from selfevod.calls.masking import masked_call
from selfevod.claims.others import Unfixed, Wish
from selfevod.errors import UserError
from selfevod.ledger import decisions, names
from selfevod.ledger.decisions import Action, Decision
from selfevod.lessons import rewording
from selfevod.lessons.derive import decision_on
from selfevod.lessons.gate import REVIVES
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.wording import advice, summary
from selfevod.messages import msg, series
from selfevod.model.lesson import State
from selfevod.model.signal import Scope
from selfevod.skillgen import leftovers, written
from selfevod.skillgen.survey import Survey
from selfevod.skillgen.written import Piece, Presence
from selfevod.text.redact import redact_rewording
from selfevod.text.words import one_line

_NAMED = 8
_NUMBER = re.compile(r"^\s*(?:\d{1,2}[.)、]|[-*])\s+")


def find(learner: Learner, name: str) -> tuple[Lesson, Survey]:
    """By its own id, by the id of any of its entries, or by an ending that no other id has."""
    wanted = name.strip("[] ").upper()
    stem = wanted.partition("-")[2]
    known = names.with_id(learner.ledger, f"LSN-{stem}")
    surveys = [learner.survey(known.project)] if known else learner.surveys()
    pairs = [(lesson, found) for found in surveys for lesson in found.lessons]
    tests: tuple[Callable[[Lesson], bool], ...] = (
        lambda x: x.source.upper() == wanted,
        lambda x: x.stem == stem,
        lambda x: x.id.endswith(wanted),
    )
    found = next(filter(None, ([p for p in pairs if wanted and test(p[0])] for test in tests)), [])
    if not found and known:  # it has been merged into another
        found = [(x, s) for x, s in pairs if any(e.id == known.anchor for e in x.evidence)][:1]
    if not found:
        raise UserError(msg("There is no lesson {name}. See `selfevod list --all`.", name=name))
    if len(found) > 1:
        listed = series(
            msg("{id} ({place})", id=x.id, place=_whereabouts(x, s)) for x, s in found[:_NAMED]
        )
        raise UserError(
            msg("{name} names more than one lesson: {listed}.", name=name, listed=listed)
        )
    return found[0]


def _whereabouts(lesson: Lesson, found: Survey) -> str:
    entry = found.notes.get(lesson.id)
    return series([found.project.title, entry.where]) if entry else found.project.title


def keep(learner: Learner, name: str) -> Synced:
    """One that is told already is only noted as seen, so that the evidence still rules on it."""
    lesson, _ = find(learner, name)
    is_live = lesson.state is State.LIVE
    return decide(learner, lesson, Action.KEEP) if is_live else approve(learner, name)


def approve(learner: Learner, name: str) -> Synced:
    with learner.writing():
        lesson, found = find(learner, name)
        own = found.written  # what the user had removed may be written again now
        pieces = (
            _as_approved(p, lesson, found) if lesson.id in p.lessons else p for p in own.pieces
        )
        own.pieces = list(filter(None, pieces))
        written.save(learner.state, own)
        released = lesson.held or (REVIVES if lesson.state is State.RETIRED else "")
        return decide(learner, lesson, Action.APPROVE, released)


def _as_approved(piece: Piece, lesson: Lesson, found: Survey) -> Piece | None:
    if found.presence(piece) is Presence.REMOVED:  # the other lessons of a skill stay paused
        others = tuple(id_ for id_ in piece.lessons if id_ != lesson.id)
        return replace(piece, lessons=others) if others else None
    entry = found.seen.entries.entry(piece.name)
    return replace(piece, status=entry.status or "") if entry else piece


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
        raise UserError(msg("{id} has nothing to tell, so it has no scope.", id=lesson.id))
    if scope is Scope.HOST and lesson.source:
        raise UserError(
            msg("{id} was seen in no host. Choose machine, owner or project.", id=lesson.id)
        )
    return decide(learner, lesson, Action.MOVE, scope)


def editable(lesson: Lesson, found: Survey) -> str:
    """The text that a rewording starts from: without who said it, and with a route's steps."""
    if lesson.failure or lesson.fix:
        return lesson.wording or advice(lesson, found.language)
    steps = (f"{number}. {one_line(s.call, 400)}" for number, s in enumerate(lesson.steps, 1))
    return "\n".join([lesson.wording or lesson.words or summary(lesson, found.language), *steps])


def reword(learner: Learner, name: str, text: str, by_owner: bool = True) -> Synced:
    lesson, found = find(learner, name)
    old = f"{advice(lesson, found.language)} {advice(replace(lesson, wording=''), found.language)}"
    lines = [line for line in text.splitlines() if line.strip()]
    has_steps = bool(lesson.steps) and by_owner
    sentence, steps = ("".join(lines[:1]), lines[1:]) if has_steps else (text, [])
    steps = [masked_call(one_line(_NUMBER.sub("", step), 400).strip("`")) for step in steps]
    wording = "\n".join([one_line(redact_rewording(sentence, old)), *steps])
    if not wording:
        raise UserError(msg("The new wording is empty, so nothing was changed."))
    if lesson.enforced_as and not by_owner:
        raise UserError(msg("{id} is enforced, so only the owner can reword it.", id=lesson.id))
    calls = [*(lesson.fix.steps if lesson.fix else ()), *(step.call for step in lesson.steps)]
    evidence = " ".join(
        [lesson.words, f"{lesson.fix.failed} {advice(lesson, 'en')}" if lesson.fix else "", *calls]
    )
    if not by_owner and (added := adds_something(wording, evidence)):
        raise UserError(
            msg("The wording adds something that the evidence lacks ({added}).", added=added)
        )
    is_an_order = lesson.is_preference and not by_owner
    if is_an_order and (flaw := rewording.flaw_in(wording, lesson.wording or lesson.words)):
        raise UserError(msg("The wording {flaw}, so nothing was changed.", flaw=flaw))
    decision = decision_on(lesson, Action.REWORD, wording)
    decision.everywhere &= by_owner  # an agent speaks for its own project
    return _carry_out(learner, decision)


def restore_wording(learner: Learner, name: str) -> Synced:
    return decide(learner, find(learner, name)[0], Action.REWORD, "")


def require_tellable(lesson: Lesson) -> None:
    if lesson.state in (State.HELD, State.PAUSED, State.RETIRED):
        raise UserError(
            msg(
                "{id} is not told ({why}). First: selfevod approve {id}",
                id=lesson.id,
                why=lesson.why,
            )
        )
    if isinstance(lesson.claim, Unfixed | Wish):
        raise UserError(
            msg(
                "{id} has no remedy to tell: it is a {kind}.",
                id=lesson.id,
                kind=msg("feature request") if isinstance(lesson.claim, Wish) else msg("failure"),
            )
        )


def decide(learner: Learner, lesson: Lesson, action: Action, text: str = "") -> Synced:
    return _carry_out(learner, decision_on(lesson, action, text))


def _carry_out(learner: Learner, decision: Decision) -> Synced:
    with learner.writing():
        decisions.record(learner.state, decision)
        return learner.sync(None if decision.everywhere else [decision.project])
