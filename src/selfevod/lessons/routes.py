"""Lessons from what went well: steps that recur, a request made again, and one clean chain."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace
from rapidfuzz.distance import LCSseq

from selfevod.calls.fingerprint import slug
from selfevod.calls.hazards import hazard
from selfevod.claims import route as claims
from selfevod.claims.route import Route, acts_of, route_of
from selfevod.config import Settings
from selfevod.ledger.evidence import Evidence, mark_of
from selfevod.lessons import history
from selfevod.lessons.lesson import Lesson, Reason, Ruling, lesson_of
from selfevod.model.lesson import Sighting, State
from selfevod.model.signal import Kind, Role, Signal, Step

# How much of each of two runs must be the same: by their steps' names, or by their very calls.
_SAME_STEPS, _SAME_CALLS = 0.5, 0.75
HABIT = "habit."  # opens the key of a route of one command
_COMPARED = 6  # the newest runs of a route, which give its steps and parameters
_NEARBY = 50  # routes with one of its steps that a new run is compared with


class _Run(NamedTuple):
    sighting: Sighting
    signal: Signal
    shape: tuple[str, ...]
    is_by_calls: bool  # it has too little of note to be known by its steps' names

    @property
    def was_asked_for(self) -> bool:
        return self.signal.kind is Kind.SKILL_REQUEST


def derive(evidence: Evidence, settings: Settings) -> list[Lesson]:
    done = history.standing(evidence, Kind.COMPLEX_TASK, Kind.REPETITION, Kind.SKILL_REQUEST)
    corrections = evidence.of(Kind.CORRECTION, Kind.KNOWLEDGE_GAP)
    inputs = mark_of(done, corrections), settings
    return evidence.remember("routes", inputs, _lessons, evidence, settings, done, corrections)


def within_limits(lessons: list[Lesson], evidence: Evidence, settings: Settings) -> list[Lesson]:
    """With the rulings that depend on the other lessons, or on the time that has passed."""
    # Told or not: a remedy that the owner has rejected must not come back as a habit.
    fixes = [lesson for lesson in lessons if lesson.fix and lesson.learned]
    places, limited = settings.skills.trial_skills, []
    for lesson in reversed(lessons):
        if lesson.key.startswith(HABIT) and any(_is_remedy(lesson, fix) for fix in fixes):
            continue
        ruling, idle = lesson.ruling, evidence.active_days_between(lesson.last_seen)
        if lesson.state is State.TRIAL:
            if lesson.uses:
                ruling = Reason.USED()
            elif idle > settings.skills.trial_days:
                ruling = Reason.TRIAL_ENDED()
            elif places <= 0:
                ruling = Reason.NO_PLACE()
            elif not lesson.held:
                places -= 1
        elif lesson.steps and lesson.state is State.LIVE and not (lesson.asked_for or lesson.uses):
            ruling = Reason.IDLE(idle) if idle >= settings.retirement.idle_days else ruling
        limited.append(lesson if ruling is lesson.ruling else lesson.ruled(ruling))
    return limited[::-1]


def _is_remedy(habit: Lesson, fixed: Lesson) -> bool:
    remedy, step = fixed.fix.remedy if fixed.fix else None, habit.steps[0]
    if remedy is None or remedy.form.program not in step.call.replace("/", " ").split():
        return False
    marks = {*remedy.form.action, *(trait.name for trait in remedy.form.has if trait.name)}
    # "Use python3" says nothing of a script that it was never the fix for.
    tasks = {sighting.task for sighting in fixed.evidence}
    is_near = bool(marks) or any(sighting.task in tasks for sighting in habit.evidence)
    return is_near and marks <= set(step.call.replace("=", " ").split())


def _with(route: Lesson, **changes: object) -> Lesson:
    return replace(route, claim=replace(route.claim, **changes))


def _lessons(
    evidence: Evidence, settings: Settings, done: list[Sighting], corrections: list[Sighting]
) -> list[Lesson]:
    def signal(sighting: Sighting) -> Signal:
        return evidence.remember(sighting.row, None, evidence.signal, sighting)

    rejected = {found.about for found in map(signal, corrections) if not found.only_withdraws}
    every = [evidence.remember(("run", s.row), None, _run_of, s, signal(s)) for s in done]
    setbacks = Counter(run.shape for run in every if run.signal.about in rejected)
    runs = _clean(every, rejected, settings.policy == "eager")
    lessons = []
    for group in _grouped(runs, evidence.remember("placed", None, list)):
        label, inputs = (
            ("route", group[0].sighting.id),
            (mark_of([r.sighting for r in group]), settings),
        )
        if lesson := evidence.remember(label, inputs, _route, evidence.project, settings, group):
            lessons.append(_with(lesson, setbacks=setbacks[group[0].shape]))
    covered = {s.name for x in lessons if x.state is State.LIVE for s in x.steps}
    for name, group in _by_main_step(runs).items():
        inputs = mark_of([run.sighting for run in group]), settings
        habit = evidence.remember(
            ("habit", name), inputs, _habit, evidence.project, settings, name, group
        )
        lessons += [habit] if habit and name not in covered else []
    return lessons


def _run_of(sighting: Sighting, signal: Signal) -> _Run:
    acts = acts_of(signal)
    is_by_calls = len(acts) < 2 or not any(step.notable for step in signal.steps)
    shape = [step.call for step in signal.steps] if is_by_calls else acts
    return _Run(sighting, signal, tuple(shape), is_by_calls)


def _clean(runs: list[_Run], rejected: set[str], is_eager: bool) -> list[_Run]:
    """Less development, flailing, another skill's steps, and what the owner rejected."""
    written: defaultdict[str, set[str]] = defaultdict(set)
    by_task: dict[str, _Run] = {}  # a request to keep a route stands for the task that took it
    for run in runs:
        signal, wrote = run.signal, written[run.sighting.session]
        wrote.update(signal.run.wrote if signal.run else ())
        is_messy = claims.is_development(signal, wrote) or claims.is_flailing(signal)
        is_fit = not (signal.skill or signal.about in rejected or (is_messy and not is_eager))
        if signal.steps and (run.was_asked_for or is_fit):
            by_task[signal.about or signal.id] = run
    return list(by_task.values())


def _grouped(runs: list[_Run], placed: list[tuple[int, int]]) -> list[list[_Run]]:
    """The runs of each route.

    `placed` keeps each run's row and group between calls. A run's group depends on the earlier
    runs alone, so only what follows a change is placed again.
    """
    groups: list[list[_Run]] = []
    by_step: defaultdict[str, list[int]] = defaultdict(list)
    for number, run in enumerate(runs):
        if number == len(placed) or placed[number][0] != run.sighting.row:
            nearby = sorted({at for name in run.shape for at in by_step[name][-_NEARBY:]})
            scores = {at: score for at in nearby if (score := _likeness(groups[at][-1], run))}
            placed[number:] = [
                (run.sighting.row, max(scores, key=scores.__getitem__, default=len(groups)))
            ]
        at = placed[number][1]
        if at == len(groups):
            groups.append([])
            for name in set(run.shape):
                by_step[name].append(at)
        groups[at].append(run)
    return groups


def _likeness(one: _Run, other: _Run) -> float:
    """The share of their steps that come in the same order, or 0 if that is too little."""
    common = LCSseq.similarity(one.shape, other.shape)
    share = common / max(len(one.shape), len(other.shape))
    is_noted = any(step.notable and step.name in other.shape for step in one.signal.steps)
    enough = share >= _SAME_CALLS if one.is_by_calls else share >= _SAME_STEPS and is_noted
    return share if common > 1 and enough and one.is_by_calls == other.is_by_calls else 0.0


def _route(project: str, settings: Settings, runs: list[_Run]) -> Lesson | None:
    triggers, recent = settings.triggers, runs[-_COMPARED:]
    sessions = len({run.sighting.session for run in runs})
    asked_for = next((run for run in reversed(runs) if run.was_asked_for), None)
    is_complex = any(run.signal.kind is Kind.COMPLEX_TASK for run in runs)
    recurs = len(runs) > 1 and sessions >= triggers.sessions
    signals = [run.signal for run in runs]
    is_asked_again = recurs and claims.share_a_request(signals, triggers.repetitions)
    if not (asked_for or is_complex or (is_asked_again if runs[0].is_by_calls else recurs)):
        return None
    model, wanted = _usual_steps([asked_for] if asked_for else recent, is_asked_again)
    others = _in_other_sessions(model, runs)
    route = route_of(model.signal, others, wanted)
    ruling: Ruling | None
    if asked_for:
        ruling = Reason.ASKED_FOR()
    elif settings.policy == "eager" and is_complex:
        ruling = Reason.EAGER()
    elif route.is_unwieldy or len(route.steps) < 2:
        ruling = Reason.UNCLEAR() if is_complex else None
    elif recurs and not model.is_by_calls and any(step.notable for step in route.steps):
        ruling = Reason.TAKEN_AGAIN(len(runs))
    elif is_asked_again and route.has_a_detail:
        ruling = Reason.ASKED_AGAIN(len(runs))
    elif is_complex and claims.is_mostly_everyday(model.signal):
        ruling = Reason.UNCLEAR()
    elif is_complex:
        is_a_chain = len(model.shape) >= triggers.route_steps and claims.is_one_chain(model.signal)
        ruling = Reason.ON_TRIAL() if is_a_chain else Reason.DRAFT()
    else:
        ruling = None
    if ruling is None or not route.steps:
        return None
    route = replace(route, is_habit=not (is_complex or asked_for))
    key = f"{runs[0].signal.key}.{runs[0].sighting.id[:4]}"
    return replace(_lesson(route, key, project, runs, ruling, model), asked_for=bool(asked_for))


def _usual_steps(runs: list[_Run], with_looks: bool) -> tuple[_Run, list[Step]]:
    """The last clean run, and those of its steps that most runs have."""

    def sign(run: _Run, step: Step) -> str:
        is_by_call = run.is_by_calls or step.role is Role.LOOK or step.name == "edit"
        return step.call if is_by_call and step.name not in run.shape else step.name

    seen = Counter(name for run in runs for name in {sign(run, s) for s in run.signal.steps})

    def usual(run: _Run) -> list[Step]:
        only_looks = all(step.role is Role.LOOK for step in run.signal.steps)
        return [
            step
            for step in run.signal.steps
            if seen[sign(run, step)] * 2 > len(runs)
            and (step.role is not Role.LOOK or with_looks or only_looks)
        ]

    def rank(run: _Run) -> tuple[int, bool]:
        return len({s.name for s in usual(run)}), not (run.signal.run and run.signal.run.failures)

    model = max(reversed(runs), key=rank)
    return model, usual(model)


def _in_other_sessions(model: _Run, runs: list[_Run]) -> list[Signal]:
    """The runs to align it with. What recurs within one session shows nothing to be constant."""
    elsewhere = [run for run in runs if run.sighting.session != model.sighting.session]
    beside = [run for run in runs[-_COMPARED:] if run is not model and run not in elsewhere]
    return [run.signal for run in (*elsewhere[-_COMPARED:], *beside)] if elsewhere else []


def _by_main_step(runs: list[_Run]) -> dict[str, list[_Run]]:
    """The runs that came down to one command of note, with at most one other step."""
    found: defaultdict[str, list[_Run]] = defaultdict(list)
    for run in runs:
        acts = [step for step in run.signal.steps if step.role is Role.ACT]
        for name in {step.name for step in acts if step.notable} if len(acts) < 3 else ():
            found[name].append(run)
    return found


def _habit(project: str, settings: Settings, name: str, runs: list[_Run]) -> Lesson | None:
    def main_step(run: _Run) -> Step:
        return next(step for step in reversed(run.signal.steps) if step.name == name)

    times = sum(main_step(run).times for run in runs)
    if times < settings.triggers.repetitions:
        return None
    route = route_of(runs[-1].signal, _in_other_sessions(runs[-1], runs), [main_step(runs[-1])])
    if route.is_unwieldy or not route.has_a_detail:
        return None
    sessions = len({run.sighting.session for run in runs})
    needed = 1 if settings.policy == "eager" else settings.triggers.sessions
    ruling = (
        Reason.HABIT(times, sessions)
        if sessions >= needed
        else Reason.TOO_FEW_SESSIONS(sessions, needed)
    )
    habit = replace(route, is_habit=True)
    lesson = _lesson(habit, HABIT + slug(name), project, runs, ruling, runs[-1])
    return replace(lesson, occurrences=times, learned=lesson.last_seen)


def _lesson(
    route: Route, key: str, project: str, runs: Sequence[_Run], ruling: Ruling, model: _Run
) -> Lesson:
    held = hazard("\n".join(step.call for step in route.steps)) or model.signal.held
    lesson = lesson_of(route, key, project, [run.sighting for run in runs], ruling)
    return replace(lesson, held=held, learned=runs[0].sighting.time)
