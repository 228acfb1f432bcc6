"""Lessons from what went well: steps that recur, a request made again, and one clean chain."""

import functools
import sys
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace
from rapidfuzz.distance import LCSseq

from selfevod.calls.hazards import hazard
from selfevod.calls.keys import slug
from selfevod.claims import route as claims
from selfevod.claims.route import Route, acts_of, route_of
from selfevod.config import Settings
from selfevod.ledger.evidence import Evidence
from selfevod.lessons import history
from selfevod.lessons.fold import Fold, first
from selfevod.lessons.lesson import Lesson, Reason, Ruling, lesson_of
from selfevod.lessons.table import Table
from selfevod.model.lesson import Sighting, State
from selfevod.model.signal import Kind, Role, Signal, Step

Value = TypeVar("Value")
# How much of each of two runs must be the same: by their steps' names, or by their very calls.
_SAME_STEPS, _SAME_CALLS = 0.5, 0.75
HABIT = "habit."  # opens the key of a route of one command
_COMPARED = 6  # the newest runs of a route, which give its steps and parameters
_NEARBY = 50  # routes with one of its steps that a new run is compared with
_FEW = 4  # runs of one route, which take less to read again than to keep


class _Trace(Struct, frozen=True, gc=False):
    """As much of a run as it takes to place it. Most runs never come to more."""

    sighting: Sighting
    shape: tuple[str, ...]
    is_by_calls: bool  # it has too little of note to be known by its steps' names
    noted: tuple[str, ...]  # the names of its steps of note
    main_steps: tuple[str, ...]
    times: tuple[int, ...]  # that each of those was run


class _Run(NamedTuple):
    sighting: Sighting
    signal: Signal
    shape: tuple[str, ...]
    is_by_calls: bool

    @property
    def was_asked_for(self) -> bool:
        return self.signal.kind is Kind.SKILL_REQUEST


class Routes:
    def __init__(self, evidence: Evidence, settings: Settings, lessons: Table[Lesson]) -> None:
        self._evidence, self._settings, self._lessons = evidence, settings, lessons
        self._clean = _CleanRuns(evidence, settings.policy == "eager")
        self._groups: list[list[_Trace]] = []  # the runs of each route
        self._by_step: dict[str, list[int]] = {}
        self._by_main_step: dict[str, list[_Trace]] = {}
        self._fold: Fold[_Trace] = Fold(self._groups, self._by_step, self._by_main_step)
        self._setbacks: Counter[tuple[str, ...]] = Counter()
        self._covered: Counter[str] = Counter()  # the steps of live routes, which are no habits

    def update(self) -> None:
        if not self._clean.update():
            return
        touched = self._fold.follow(list(self._clean.by_task.values()), self._place)
        before, self._setbacks = self._setbacks, Counter(self._clean.rejected_shapes)
        if shapes := (before - self._setbacks) | (self._setbacks - before):
            touched |= {at for at, runs in enumerate(self._groups) if runs[0].shape in shapes}
        names = {name for name in touched if isinstance(name, str)}
        for at in touched - names:
            names |= self._put_route(at)
        for name in names:
            self._lessons.put(f"habit {name}", None if self._covered[name] else self._habit(name))

    def _habit(self, name: str) -> Lesson | None:
        traces = self._by_main_step.get(name, [])
        times = sum(trace.times[trace.main_steps.index(name)] for trace in traces)
        if times < self._settings.triggers.repetitions:
            return None
        return _habit(self._evidence.project, self._settings, name, self._in_full(traces), times)

    def _in_full(self, traces: list[_Trace]) -> list[_Run]:
        evidence = self._evidence

        def signal(sighting: Sighting) -> Signal:
            if len(traces) <= _FEW:
                return evidence.signal(sighting)
            return evidence.remember(sighting.row, None, evidence.signal, sighting)

        return [_Run(t.sighting, signal(t.sighting), t.shape, t.is_by_calls) for t in traces]

    def _place(self, run: _Trace) -> None:
        """A run's route depends on the earlier runs alone."""
        fold, groups = self._fold, self._groups
        nearby = sorted({at for name in run.shape for at in self._by_step.get(name, ())[-_NEARBY:]})
        scores = {at: score for at in nearby if (score := _likeness(groups[at][-1], run))}
        at = max(scores, key=scores.__getitem__, default=len(groups))
        if at == len(groups):
            fold.push(groups, [run])
            for name in set(run.shape):
                fold.push_under(self._by_step, name, at)
        else:
            fold.push(groups[at], run)
        fold.touch(at)
        for name in run.main_steps:
            fold.push_under(self._by_main_step, name, run)
            fold.touch(name)

    def _put_route(self, at: int) -> set[str]:
        """Gives the names of the steps that it has come to cover, or covers no more."""
        runs, lesson = self._groups[at] if at < len(self._groups) else [], None
        if len(runs) > 1 or (runs and runs[0].sighting.kind != Kind.REPETITION):
            lesson = _route(self._evidence.project, self._settings, self._in_full(runs))
        if lesson:
            route = replace(lesson.claim, setbacks=self._setbacks[runs[0].shape])
            lesson = replace(lesson, claim=route)
        before, now = (
            {step.name for step in x.steps} if x and x.state is State.LIVE else set()
            for x in (self._lessons.rows.get(f"route {at}"), lesson)
        )
        self._covered.update(now - before)
        self._covered.subtract(before - now)
        self._lessons.put(f"route {at}", lesson)
        return before ^ now


class _CleanRuns:
    """The runs, less development, flailing, another skill's steps, and what the owner rejected."""

    def __init__(self, evidence: Evidence, is_eager: bool) -> None:
        # A request to keep a route stands for the task that took it.
        self.by_task: dict[str, _Trace] = {}
        self.rejected_shapes: list[tuple[str, ...]] = []
        self._evidence, self._is_eager = evidence, is_eager
        self._seen: list[list[Sighting]] = [[], [], []]
        self._rejected: set[str] = set()
        self._tasks: list[str] = []  # that each run is about
        self._written: dict[str, frozenset[str]] = {}  # by session
        self._fold: Fold[Sighting] = Fold(
            self.by_task, self.rejected_shapes, self._tasks, self._written
        )

    def update(self) -> bool:
        """Gives whether there was any news."""
        evidence = self._evidence
        done = evidence.of(Kind.COMPLEX_TASK, Kind.REPETITION, Kind.SKILL_REQUEST)
        corrections = evidence.of(Kind.CORRECTION, Kind.KNOWLEDGE_GAP)
        before, self._seen = self._seen, [done, corrections, evidence.of(Kind.REWIND)]
        if self._seen == before:
            return False
        stale = None
        if corrections is not before[1]:
            signals = (evidence.remember(s.row, None, evidence.signal, s) for s in corrections)
            rejected = {signal.about for signal in signals if not signal.only_withdraws}
            changed, self._rejected = rejected ^ self._rejected, rejected
            stale = first(map(changed.__contains__, self._tasks), len(done)) if changed else None
        self._fold.follow(history.not_rewound(evidence, done), self._weigh, stale)
        return True

    def _weigh(self, sighting: Sighting) -> None:
        fold, signal = self._fold, self._evidence.signal(sighting)
        run, wrote = _trace_of(sighting, signal), self._written.get(sighting.session, frozenset())
        if signal.run and not wrote.issuperset(signal.run.wrote):
            fold.put(self._written, sighting.session, wrote := wrote.union(signal.run.wrote))
        fold.push(self._tasks, about := sys.intern(signal.about))
        if is_rejected := signal.about in self._rejected:
            fold.push(self.rejected_shapes, run.shape)
        is_messy = claims.is_development(signal, wrote) or claims.is_flailing(signal)
        is_fit = not (signal.skill or is_rejected or (is_messy and not self._is_eager))
        before = self.by_task.get(about)
        is_fit = is_fit and not (before and before.sighting.kind == Kind.SKILL_REQUEST)
        if signal.steps and (signal.kind is Kind.SKILL_REQUEST or is_fit):
            fold.put(self.by_task, about or signal.id, run)


def _trace_of(sighting: Sighting, signal: Signal) -> _Trace:
    acts = acts_of(signal)
    is_by_calls = len(acts) < 2 or not any(step.notable for step in signal.steps)
    shape = [step.call for step in signal.steps] if is_by_calls else acts
    noted = [step.name for step in signal.steps if step.notable]
    main_steps, times = _main_steps(signal), {step.name: step.times for step in signal.steps}
    return _Trace(
        sighting, _shared(tuple(shape)), is_by_calls, _shared(tuple(noted)),
        _shared(tuple(main_steps)), _shared(tuple(times[name] for name in main_steps)),
    )  # fmt: skip


@functools.lru_cache(maxsize=256)
def _shared(values: tuple[Value, ...]) -> tuple[Value, ...]:
    """One tuple for equal ones, as a trace is kept of every task."""
    return values


def _likeness(one: _Trace, other: _Trace) -> float:
    """The share of their steps that come in the same order, or 0 if that is too little."""
    if one.is_by_calls != other.is_by_calls:
        return 0.0
    common = LCSseq.similarity(one.shape, other.shape)
    if common < 2:
        return 0.0
    share = common / max(len(one.shape), len(other.shape))
    if one.is_by_calls:
        return share if share >= _SAME_CALLS else 0.0
    return share if share >= _SAME_STEPS and any(n in other.shape for n in one.noted) else 0.0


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
    is_unfit = route.is_unwieldy or _is_a_repair(route, runs)
    ruling: Ruling | None
    if asked_for:
        ruling = Reason.ASKED_FOR()
    elif settings.policy == "eager" and is_complex:
        ruling = Reason.EAGER()
    elif is_unfit or len(route.steps) < 2 or (recurs and _says_nothing(route, runs)):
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


def _is_a_repair(route: Route, runs: list[_Run]) -> bool:
    """No run has gone through without one of its steps mending a failure. That is for a fix."""
    names = {step.name for step in route.steps}
    return all(run.signal.run and names.intersection(run.signal.run.repairs) for run in runs)


def _says_nothing(route: Route, runs: list[_Run]) -> bool:
    """Any agent knows it, or it is two chores that have twice come together among others."""
    is_chance = len(runs) == 2 and len(runs[0].shape) != len(runs[1].shape)
    return route.is_common_knowledge or (
        is_chance and len(route.steps) == 2 and not route.hangs_together
    )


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


def _main_steps(signal: Signal) -> list[str]:
    """Of a run that came down to one command of note, with at most one other step."""
    acts = [step for step in signal.steps if step.role is Role.ACT]
    return sorted({step.name for step in acts if step.notable} if len(acts) < 3 else ())


def _habit(
    project: str, settings: Settings, name: str, runs: list[_Run], times: int
) -> Lesson | None:
    main_step = next(step for step in reversed(runs[-1].signal.steps) if step.name == name)
    route = route_of(runs[-1].signal, _in_other_sessions(runs[-1], runs), [main_step])
    is_unfit = route.is_unwieldy or _is_a_repair(route, runs)
    if is_unfit or route.is_common_knowledge or not route.has_a_detail:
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
