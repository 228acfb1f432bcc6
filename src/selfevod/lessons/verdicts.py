"""How far a model is believed, and what its verdicts change in what the rules found."""

import copy

from msgspec.structs import replace

from selfevod.calls.hazards import hazard
from selfevod.ledger import verdicts as stored
from selfevod.ledger.evidence import Evidence
from selfevod.ledger.store import Ledger
from selfevod.lessons import history
from selfevod.lessons.lesson import Lesson, Reason
from selfevod.lessons.routes import HABIT
from selfevod.lessons.wording import summary
from selfevod.messages import as_message, msg
from selfevod.model.lesson import Sighting
from selfevod.model.signal import Kind, Signal
from selfevod.model.task import identity
from selfevod.model.verdict import Topic, Verdict
from selfevod.text.words import one_line

# No check can show that a preference was meant to last, or that a cause is the true one. So a model
# that is caught inventing in more than one claim of this many is not believed in the others.
_TOLERATED = 4


def distrusted(ledger: Ledger) -> dict[str, str]:
    """The models that are not believed, each with the reason."""
    return {
        name: msg(
            "{invented} of its {claims} claims were not in the evidence",
            invented=invented,
            claims=claims,
        )
        for name, (claims, invented) in stored.records(ledger).items()
        if invented > 1 and invented * _TOLERATED > claims  # one may be the checker's strictness
    }


def believed(evidence: Evidence) -> dict[str, Verdict]:
    """A distrusted model's preferences that passed the checks wait for the owner. The rest is void."""
    doubted = distrusted(evidence.ledger)

    def weighed(said: Verdict) -> Verdict:
        if said.by not in doubted:
            return said
        if said.doubt or not said.lasting:
            return Verdict(said.by)
        doubt = "the model that found it has often been wrong"
        return Verdict(said.by, doubt, said.kind, said.lasting, said.words, saved_in=said.saved_in)

    found = stored.in_project(evidence.ledger, evidence.project)
    return {subject: weighed(said) for subject, said in found.items()}


def author_of(verdict: Verdict) -> str:
    """Who worded it, or "" if it has no wording. The first release did not record the name."""
    return (verdict.by or "unnamed") if verdict.rule else ""


def judged_key(task: str) -> str:
    return f"judged.{task[:8]}"


def signal_from(verdict: Verdict, task: str, time: float, line: int = 0) -> Signal:
    return Signal(
        id=identity("verdict", task),
        kind=Kind(verdict.kind),
        key=judged_key(task),
        line=line,
        time=time,
        why="the model's verdict",
        lasting=verdict.lasting,
        words=verdict.words,
        held=hazard(verdict.words),
        is_likely=bool(verdict.doubt) or verdict.in_passing,
        saved_in=verdict.saved_in,
    )


def with_models_sightings(
    evidence: Evidence,
    sightings: list[Sighting],
    verdicts: dict[str, Verdict],
    kinds: tuple[Kind, ...],
) -> list[tuple[Sighting, Signal]]:
    """The model is one more witness: it adds what the rules missed, and can call a rule lasting."""
    found = {s.task: (s, evidence.remember(s.row, None, evidence.signal, s)) for s in sightings}
    judged = stored.judged_tasks(evidence.ledger, evidence.project) if verdicts else []
    for task, session, time in judged:
        verdict = verdicts[task]
        if verdict.kind not in kinds:
            continue
        if task not in found:
            new = signal_from(verdict, task, time)
            seen = Sighting(0, new.id, new.kind, new.key, time, task, session, new.lasting, 1)
            found[task] = seen, new
        elif verdict.lasting:
            found[task] = found[task][0], _made_lasting(found[task][1], verdict)
    standing = history.not_rewound(evidence, [sighting for sighting, _ in found.values()])
    place = history.in_order_said(standing)
    return sorted((found[s.task] for s in standing), key=lambda pair: place[pair[0].id])


def _made_lasting(by_rules: Signal, verdict: Verdict) -> Signal:
    signal = copy.copy(by_rules)
    if not by_rules.lasting:
        signal.words = verdict.words or signal.words
        signal.held, signal.only_withdraws = hazard(signal.words), False
    signal.lasting = True
    is_unsure = bool(verdict.doubt) or verdict.in_passing
    signal.is_likely = is_unsure and (by_rules.is_likely or not by_rules.lasting)
    return signal


def reviewed(lessons: list[Lesson], verdicts: dict[str, Verdict]) -> list[Lesson]:
    """With the routes named, the drafts that were vouched for on trial, and vetoes and merges."""
    if not verdicts:
        return lessons
    judged = [(lesson, _verdict_on(lesson, verdicts)) for lesson in lessons]
    staying = {
        lesson.key: lesson
        for lesson, said in judged
        if lesson.is_told and not (lesson.held or said.veto or said.restates)
    }
    return [_reviewed(lesson, said, staying) for lesson, said in judged]


def _verdict_on(lesson: Lesson, verdicts: dict[str, Verdict]) -> Verdict:
    if lesson.is_preference:  # only on its latest saying: the owner can always say it again
        return Verdict(veto=verdicts.get(lesson.evidence[-1].task, Verdict()).veto)
    if lesson.fix:  # a failure that goes on and on outweighs a doubt
        said = verdicts.get(subject_of(lesson, Topic.FIX, verdicts), Verdict())
        return said if lesson.sessions <= 2 * said.sessions else Verdict()
    topics = (Topic.ROUTE, Topic.DRAFT) if lesson.steps else ()
    found = (verdicts.get(subject_of(lesson, topic, verdicts)) for topic in topics)
    return next(filter(None, found), Verdict())


def subject_of(lesson: Lesson, topic: Topic, verdicts: dict[str, Verdict]) -> str:
    """A route is known by any of its tasks, as its key changes with the order of reading."""
    if lesson.fix or lesson.key.startswith(HABIT):
        return topic.subject(lesson.key)
    names = [topic.subject(sighting.task) for sighting in lesson.evidence]
    return next((name for name in names if name in verdicts), names[0])


def _reviewed(lesson: Lesson, said: Verdict, staying: dict[str, Lesson]) -> Lesson:
    if lesson.steps and (said.title or said.rule):
        route = replace(lesson.claim, title=said.title)
        lesson = replace(lesson, claim=route, wording=said.rule, worded_by=author_of(said))
    if said.keeps and lesson.ruling.reason is Reason.DRAFT:
        return lesson.ruled(Reason.VOUCHED_FOR())
    if lesson.asked_for or not lesson.is_told:
        return lesson
    if said.restates in staying:
        return lesson.ruled(Reason.MERGED(one_line(summary(staying[said.restates], "en"), 80)))
    return lesson.ruled(Reason.VETOED(as_message(said.veto))) if said.veto else lesson
