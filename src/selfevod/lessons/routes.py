"""Lessons from what went well: steps that recur, a request made again, and one clean chain."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace
from rapidfuzz.distance import LCSseq

from selfevod.calls.hazards import hazard
from selfevod.calls.keys import slug
from selfevod.claims import route as claims
from selfevod.claims.route import Route, route_of
from selfevod.config import Settings
from selfevod.ledger.evidence import Evidence
from selfevod.lessons import history
from selfevod.lessons.fold import Fold
from selfevod.lessons.lesson import Lesson, Reason, Ruling, lesson_of
from selfevod.lessons.route_runs import CleanRuns, Taken, Trace
from selfevod.lessons.route_setbacks import Setbacks
from selfevod.lessons.route_successors import Answer, sessions_done_otherwise
from selfevod.lessons.table import Table
from selfevod.lessons.usual_way import COMPARED, in_other_sessions, usual_call, usual_steps
from selfevod.model.lesson import Sighting, State
from selfevod.model.signal import Kind, Signal, Step

# How much of each of two runs must be the same: by their steps' names, or by their very calls.
_SAME_STEPS, _SAME_CALLS = 0.5, 0.75
HABIT = "habit."  # opens the key of a route of one command
_NEARBY = 50  # routes with one of its steps that a new run is compared with
_FEW = 4  # runs of one route, which take less to read again than to keep


class Routes:
    def __init__(self, evidence: Evidence, settings: Settings, lessons: Table[Lesson]) -> None:
        self._evidence, self._settings, self._lessons = evidence, settings, lessons
        self._clean = CleanRuns(evidence, settings.policy == "eager")
        self._groups: list[list[Trace]] = []  # the runs of each route
        self._by_step: dict[str, list[int]] = {}
        self._by_main_step: dict[str, list[Trace]] = {}
        self._by_request: dict[str, list[Answer]] = {}
        self._fold: Fold[Trace] = Fold(
            self._groups, self._by_step, self._by_main_step, self._by_request
        )
        self._setbacks = Setbacks(evidence, settings.triggers.sessions)
        self._covered: Counter[str] = Counter()  # the steps of established routes: no habits
        self._covering: dict[int, tuple[Step, ...]] = {}

    def update(self, failure_keys: Iterable[str], programs: set[str]) -> None:
        """Both are those with news."""
        words = self._evidence.of(Kind.CORRECTION, Kind.KNOWLEDGE_GAP)
        said = history.not_rewound(self._evidence, words)
        touched = self._setbacks.update(failure_keys, programs, said)
        if (shapes := self._clean.update()) is not None:
            touched |= self._fold.follow(list(self._clean.by_task.values()), self._place)
        if shapes:
            touched |= {at for at, runs in enumerate(self._groups) if runs[0].shape in shapes}
        names = {name for name in touched if isinstance(name, str)}
        for at in (at for at in touched if isinstance(at, int)):
            names |= self._put_route(at)
        for name in names:
            habit = None if self._covered[name] else self._habit(name)
            self._lessons.put(f"habit {name}", habit)

    def _habit(self, name: str) -> Lesson | None:
        traces = self._by_main_step.get(name, [])
        times = sum(trace.times[trace.main_steps.index(name)] for trace in traces)
        if times < self._settings.triggers.repetitions:
            return None
        runs = self._in_full(traces)
        habit = _habit(self._evidence.project, self._settings, name, runs, times)
        return habit and self._setbacks.ruled(name, habit, runs, [])

    def _in_full(self, traces: list[Trace]) -> list[Taken]:
        evidence = self._evidence

        def signal(sighting: Sighting) -> Signal:
            if len(traces) <= _FEW:
                return evidence.signal(sighting)
            return evidence.remember(sighting.row, None, evidence.signal, sighting)

        return [Taken(t.sighting, signal(t.sighting), t.shape, t.is_by_calls) for t in traces]

    def _place(self, run: Trace) -> None:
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
        if run.request:
            fold.push_under(self._by_request, run.request, (at, run))
            fold.touch(self._by_request[run.request][0][0])  # which it may be replacing
        for name in run.main_steps:
            fold.push_under(self._by_main_step, name, run)
            fold.touch(name)

    def _put_route(self, at: int) -> set[str]:
        """Gives the names of the steps that it has come to cover, or covers no more."""
        runs, lesson = self._groups[at] if at < len(self._groups) else [], None
        if len(runs) > 1 or (runs and runs[0].sighting.kind != Kind.REPETITION):
            taken = self._in_full(runs)
            lesson = _route(self._evidence.project, self._settings, taken)
        before, now = {step.name for step in self._covering.pop(at, ())}, set()
        if lesson:
            if lesson.state is State.LIVE:  # if it is set back, so are its steps
                self._covering[at], now = lesson.steps, {step.name for step in lesson.steps}
            rejected = self._clean.rejected.get(runs[0].shape, [])
            route = replace(lesson.claim, setbacks=len(rejected))
            lesson = self._setbacks.ruled(at, replace(lesson, claim=route), taken, rejected)
            sessions = sessions_done_otherwise(at, runs, self._by_request) if lesson.is_told else 0
            if sessions >= max(2, self._settings.triggers.sessions):
                lesson = lesson.ruled(Reason.REPLACED(sessions))
        self._covered.update(now - before)
        self._covered.subtract(before - now)
        self._lessons.put(f"route {at}", lesson)
        return before ^ now


def _likeness(one: Trace, other: Trace) -> float:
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


def _route(project: str, settings: Settings, runs: list[Taken]) -> Lesson | None:
    triggers, recent = settings.triggers, runs[-COMPARED:]
    sessions = len({run.sighting.session for run in runs})
    asked_for = next((run for run in reversed(runs) if run.was_asked_for), None)
    is_complex = any(run.signal.kind is Kind.COMPLEX_TASK for run in runs)
    recurs = len(runs) > 1 and sessions >= triggers.sessions
    signals = [run.signal for run in runs]
    is_asked_again = recurs and claims.share_a_request(signals, triggers.repetitions)
    if not (asked_for or is_complex or (is_asked_again if runs[0].is_by_calls else recurs)):
        return None
    model, wanted = usual_steps([asked_for] if asked_for else recent, is_asked_again)
    others = in_other_sessions(model, runs)
    route = route_of(model.signal, others, wanted)
    is_unfit = _is_unfit(route, runs)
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


def _is_unfit(route: Route, runs: list[Taken]) -> bool:
    """A second half lacks its first steps, and the owner's word in between."""
    halves = sum(bool(run.signal.run and run.signal.run.is_a_second_half) for run in runs)
    is_a_half = halves * 2 >= len(runs) and (halves > 1 or len(runs) == 1)
    return is_a_half or route.is_unwieldy or _is_a_repair(route, runs)


def _is_a_repair(route: Route, runs: list[Taken]) -> bool:
    """No run has gone through without one of its steps mending a failure. That is for a fix."""
    names = {step.name for step in route.steps}
    return all(run.signal.run and names.intersection(run.signal.run.repairs) for run in runs)


def _says_nothing(route: Route, runs: list[Taken]) -> bool:
    """Any agent knows it, or it is chores that have twice come together."""
    if route.is_common_knowledge or route.is_one_call_over_again:
        return True
    if len(runs) != 2 or route.hangs_together:
        return False
    if len(route.steps) == 2:
        return len(runs[0].shape) != len(runs[1].shape)  # they came among others
    # Each was about a thing of its own, and no script of the project's ties them to one job.
    is_own = any("." in step.name for step in route.steps)
    return not is_own and sum("<name" in step.call for step in route.steps) > 1


def _habit(
    project: str, settings: Settings, name: str, runs: list[Taken], times: int
) -> Lesson | None:
    model, step = usual_call(runs, name)
    route = route_of(model.signal, in_other_sessions(model, runs), [step])
    is_unfit = _is_unfit(route, runs)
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
    lesson = _lesson(habit, HABIT + slug(name), project, runs, ruling, model)
    return replace(lesson, occurrences=times, learned=lesson.last_seen)


def _lesson(
    route: Route, key: str, project: str, runs: Sequence[Taken], ruling: Ruling, model: Taken
) -> Lesson:
    held = hazard("\n".join(step.call for step in route.steps)) or model.signal.held
    lesson = lesson_of(route, key, project, [run.sighting for run in runs], ruling)
    return replace(lesson, held=held, learned=runs[0].sighting.time)
