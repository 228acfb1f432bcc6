"""Lessons from what went well: routes of several steps, and single calls that keep recurring."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from selfevod.calls.hazards import hazard
from selfevod.claims.others import Route
from selfevod.config import Settings
from selfevod.ledger.evidence import Evidence, Verdict, mark_of
from selfevod.lessons.lesson import Lesson, Reason, Ruling, lesson_of
from selfevod.model.lesson import Sighting, State
from selfevod.model.signal import Kind, Signal, Step
from selfevod.text import placeholders
from selfevod.text.words import overlap

_SAME_ROUTE = 0.6  # share of notable steps in common
_COMPARED = 6  # the newest runs of a route, which give its steps and placeholders
_MAX_STEPS = 12  # more is a day's work, not a route
_MAX_STEP_LENGTH = 400
_REQUEST_VALUE = re.compile(r"[\w~/.-]{0,80}[\d/.][\w/.-]{0,80}[a-zA-Z\d]", re.ASCII)

Run = tuple[Sighting, Signal]


def derive(
    evidence: Evidence, settings: Settings, verdicts: dict[str, Verdict]
) -> Iterator[Lesson]:
    done = evidence.of(Kind.COMPLEX_TASK, Kind.SKILL_REQUEST)
    corrections = evidence.of(Kind.CORRECTION, Kind.KNOWLEDGE_GAP)
    routes = evidence.remember(
        "routes",
        (mark_of(done, corrections), settings),
        lambda: _routes(evidence, settings, done, corrections),
    )
    for route in routes:
        verdict = verdicts.get(route.key)
        yield replace(_with(route, title=verdict.title), wording=verdict.rule) if verdict else route
    covered = {
        step.name
        for route in routes
        if route.sessions > 1 or route.asked_for
        for step in route.steps
    }
    for key, sightings in evidence.by_kind[Kind.REPETITION].items():
        if len(sightings) > 1 or sightings[0].count >= settings.triggers.repetitions:
            habit = evidence.remember(
                key,
                (mark_of(sightings), settings),
                _habit,
                evidence,
                settings,
                sightings,
            )
            if habit and habit.steps[0].name not in covered:
                yield habit


def within_limits(
    lessons: list[Lesson], told_fixes: list[Lesson], evidence: Evidence, settings: Settings
) -> list[Lesson]:
    """With the rulings that depend on the other lessons, or on the time that has passed."""
    places, limited = settings.skills.trial_skills, []
    for lesson in reversed(lessons):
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
        elif lesson.steps and lesson.state is State.LIVE and not lesson.asked_for:
            if idle >= settings.retirement.idle_days and not lesson.uses:
                ruling = Reason.IDLE(idle)
            elif lesson.kind is Kind.REPETITION and any(_is_remedy(lesson, x) for x in told_fixes):
                ruling = Reason.IS_A_REMEDY()
        limited.append(lesson if ruling is lesson.ruling else lesson.ruled(ruling))
    return limited[::-1]


def _is_remedy(habit: Lesson, fixed: Lesson) -> bool:
    remedy, step = fixed.fix.remedy if fixed.fix else None, habit.steps[0]
    if remedy is None or remedy.form.program != step.name.split()[0]:
        return False
    marks = {*remedy.form.action, *(trait.name for trait in remedy.form.has if trait.name)}
    # "Use python3" says nothing of a script that it was never the fix for.
    tasks = {sighting.task for sighting in fixed.evidence}
    is_near = bool(marks) or any(sighting.task in tasks for sighting in habit.evidence)
    return is_near and marks <= set(step.call.replace("=", " ").split())


def _with(route: Lesson, **changes: object) -> Lesson:
    return replace(route, claim=replace(route.claim, **changes))


def _routes(
    evidence: Evidence, settings: Settings, done: list[Sighting], corrections: list[Sighting]
) -> list[Lesson]:
    def signal(sighting: Sighting) -> Signal:
        return evidence.remember(sighting.row, None, lambda: evidence.signal(sighting))

    rejected = {signal(sighting).about for sighting in corrections}
    runs: dict[str, Run] = {}  # by the task that took the route; a request to keep it wins
    setbacks = Counter(frozenset(_shape(s.steps)) for s in map(signal, done) if s.about in rejected)
    for sighting in done:
        found = signal(sighting)
        asked = found.kind is Kind.SKILL_REQUEST
        if found.steps and (asked or not (found.skill or found.about in rejected)):
            runs[found.about] = sighting, found
    groups, shapes = _grouped(runs.values(), evidence.remember("placed", None, list))
    lessons = [
        evidence.remember(
            ("route", group[0][0].id),
            (mark_of([s for s, _ in group]), settings),
            _route,
            evidence.project,
            settings,
            group,
        )
        for group in groups
    ]
    return [
        _with(x, setbacks=setbacks[frozenset(shape)])
        for x, shape in zip(lessons, shapes, strict=True)
    ]


def _grouped(
    runs: Iterable[Run], placed: list[tuple[int, int]]
) -> tuple[list[list[Run]], list[set[str]]]:
    """The runs of each route, and its shape.

    `placed` keeps each run's row and group between calls. A run's group depends on the earlier
    runs alone, so only what follows a change is placed again.
    """
    groups: list[list[Run]] = []
    shapes: list[set[str]] = []
    by_step: defaultdict[str, list[int]] = defaultdict(list)
    for number, run in enumerate(runs):
        shape = _shape(run[1].steps)
        if number == len(placed) or placed[number][0] != run[0].row:
            nearby = sorted({at for name in shape for at in by_step[name][-50:]})
            scores = {at: _likeness(shapes[at], shape, groups[at][0][1], run[1]) for at in nearby}
            alike = [at for at in nearby if scores[at] >= _SAME_ROUTE]
            placed[number:] = [
                (run[0].row, max(alike, key=scores.__getitem__, default=len(groups)))
            ]
        at = placed[number][1]
        if at == len(groups):
            groups.append([])
            shapes.append(shape)
            for name in shape:
                by_step[name].append(at)
        groups[at].append(run)
    return groups, shapes


def _shape(steps: tuple[Step, ...]) -> set[str]:
    return {step.name for step in steps if step.notable} or {step.name for step in steps}


def _likeness(shape: set[str], other: set[str], first: Signal, second: Signal) -> float:
    """With only a step or two that is notable, the everyday ones must agree as well."""
    whole = overlap({s.name for s in first.steps}, {s.name for s in second.steps})
    return overlap(shape, other) if len(shape & other) > 2 else min(overlap(shape, other), whole)


def _route(project: str, settings: Settings, runs: list[Run]) -> Lesson:
    first = runs[0][1]
    key = f"{first.key}.{runs[0][0].id[:4]}"
    signals = [signal for _, signal in runs[-_COMPARED:]]
    seen = Counter(step.name for signal in signals for step in signal.steps)
    usual = {name for name, count in seen.items() if count * 2 > len(signals)}
    model = max(reversed(signals), key=lambda s: len(usual & {step.name for step in s.steps}))
    steps = [step for step in model.steps if step.name in usual]
    route = Route(*_generalised(model.words, steps, [s for s in signals if s is not model]))
    asked_for = any(signal.kind is Kind.SKILL_REQUEST for _, signal in runs)
    refusal = model.held if model.held != hazard("\n".join(s.call for s in model.steps)) else ""
    ruling = Reason.ASKED_FOR() if asked_for and steps else _ruling(steps, len(runs), settings)
    return replace(
        lesson_of(route, key, project, [sighting for sighting, _ in runs], ruling),
        asked_for=asked_for,
        held=hazard("\n".join(step.call for step in steps)) or refusal,
        learned=runs[0][0].time,
    )


def _ruling(steps: list[Step], runs: int, settings: Settings) -> Ruling:
    notable = sum(step.notable for step in steps)
    unwieldy = len(steps) > _MAX_STEPS or any(
        len(step.call) > _MAX_STEP_LENGTH or step.call.count("\n") > 2 for step in steps
    )
    if settings.policy == "eager" and steps:
        return Reason.EAGER()
    if unwieldy or not notable or len(steps) < settings.triggers.route_steps:
        return Reason.UNCLEAR()
    if runs > 1:
        return Reason.TAKEN_AGAIN(runs)
    return Reason.ON_TRIAL() if notable >= 2 and notable * 2 >= len(steps) else Reason.EVERYDAY()


def _generalised(
    request: str, steps: list[Step], others: list[Signal]
) -> tuple[str, tuple[Step, ...]]:
    texts = [step.call for step in steps]
    values = placeholders.one_off_values("\n".join(texts))
    for step in steps:
        theirs = (s.call for signal in others for s in signal.steps if s.name == step.name)
        values += placeholders.varying_values(step.call, theirs)
    if not others:  # nothing to compare with, so what the request named is what will vary
        named = _REQUEST_VALUE.findall(request)
        values += [v for v in named if len(v) > 2 and not any(t.startswith(v) for t in texts)]
    values = [value for value in values if not any(value in step.name.split() for step in steps)]
    *calls, words = placeholders.fill([*texts, request], values)
    return words, tuple(Step(s.name, call, s.notable) for s, call in zip(steps, calls, strict=True))


def _habit(evidence: Evidence, settings: Settings, sightings: list[Sighting]) -> Lesson | None:
    times, sessions = sum(s.count for s in sightings), len({s.session for s in sightings})
    if times < settings.triggers.repetitions:
        return None
    signal = evidence.signal(sightings[-1])
    step = signal.steps[0]
    (call,) = placeholders.fill([step.call], placeholders.one_off_values(step.call))
    habit = Route(
        evidence.signal(sightings[0]).words, (Step(step.name, call, True),), is_habit=True
    )
    needed = 1 if settings.policy == "eager" else settings.triggers.sessions
    ruling = (
        Reason.HABIT(times, sessions)
        if sessions >= needed
        else Reason.TOO_FEW_SESSIONS(sessions, needed)
    )
    lesson = lesson_of(habit, sightings[0].key, evidence.project, sightings, ruling)
    return replace(lesson, occurrences=times, held=signal.held, learned=lesson.last_seen)
