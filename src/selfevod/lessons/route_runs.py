"""The tasks that count as runs of a route, each reduced to what it takes to place it."""

import functools
import sys
from typing import NamedTuple, TypeVar

from msgspec import Struct

from selfevod.claims import route as claims
from selfevod.claims.route import acts_of
from selfevod.ledger.evidence import Evidence
from selfevod.lessons import history
from selfevod.lessons.fold import Fold, first
from selfevod.model.lesson import Sighting
from selfevod.model.signal import Kind, Role, Signal

Value = TypeVar("Value")


class Trace(Struct, frozen=True, gc=False):
    """As much of a run as it takes to place it. Most runs never come to more."""

    sighting: Sighting
    shape: tuple[str, ...]
    is_by_calls: bool  # it has too little of note to be known by its steps' names
    noted: tuple[str, ...]  # the names of its steps of note
    main_steps: tuple[str, ...]
    times: tuple[int, ...]  # that each of those was run
    request: str


class Taken(NamedTuple):
    sighting: Sighting
    signal: Signal
    shape: tuple[str, ...]
    is_by_calls: bool

    @property
    def was_asked_for(self) -> bool:
        return self.signal.kind is Kind.SKILL_REQUEST


class CleanRuns:
    """The runs, less development, flailing, another skill's steps, and what the owner rejected."""

    def __init__(self, evidence: Evidence, is_eager: bool) -> None:
        # A request to keep a route stands for the task that took it.
        self.by_task: dict[str, Trace] = {}
        self.rejected: dict[tuple[str, ...], list[float]] = {}  # the times, by shape
        self._evidence, self._is_eager = evidence, is_eager
        self._seen: list[list[Sighting]] = [[], [], []]
        self._corrected: set[str] = set()
        self._tasks: list[str] = []  # that each run is about
        self._written: dict[str, frozenset[str]] = {}  # by session
        self._fold: Fold[Sighting] = Fold(self.by_task, self.rejected, self._tasks, self._written)

    def update(self) -> set[tuple[str, ...]] | None:
        """Gives the shapes whose rejections have changed, or None if there was no news at all."""
        evidence = self._evidence
        done = evidence.of(Kind.COMPLEX_TASK, Kind.REPETITION, Kind.SKILL_REQUEST)
        corrections = evidence.of(Kind.CORRECTION, Kind.KNOWLEDGE_GAP)
        before, self._seen = self._seen, [done, corrections, evidence.of(Kind.REWIND)]
        if self._seen == before:
            return None
        stale = None
        if corrections is not before[1]:
            signals = (evidence.remember(s.row, None, evidence.signal, s) for s in corrections)
            rejected = {signal.about for signal in signals if not signal.only_withdraws}
            changed, self._corrected = rejected ^ self._corrected, rejected
            stale = first(map(changed.__contains__, self._tasks), len(done)) if changed else None
        return self._fold.follow(history.not_rewound(evidence, done), self._weigh, stale)

    def _weigh(self, sighting: Sighting) -> None:
        fold, signal = self._fold, self._evidence.signal(sighting)
        run, wrote = _trace_of(sighting, signal), self._written.get(sighting.session, frozenset())
        if signal.run and not wrote.issuperset(signal.run.wrote):
            fold.put(self._written, sighting.session, wrote := wrote.union(signal.run.wrote))
        fold.push(self._tasks, about := sys.intern(signal.about))
        if is_rejected := signal.about in self._corrected:
            fold.push_under(self.rejected, run.shape, sighting.time)
            fold.touch(run.shape)
        is_messy = claims.is_development(signal, wrote) or claims.is_flailing(signal)
        is_fit = not (signal.skill or is_rejected or (is_messy and not self._is_eager))
        before = self.by_task.get(about)
        is_fit = is_fit and not (before and before.sighting.kind == Kind.SKILL_REQUEST)
        if signal.steps and (signal.kind is Kind.SKILL_REQUEST or is_fit):
            fold.put(self.by_task, about or signal.id, run)


def _trace_of(sighting: Sighting, signal: Signal) -> Trace:
    acts = acts_of(signal)
    is_by_calls = len(acts) < 2 or not any(step.notable for step in signal.steps)
    shape = [step.call for step in signal.steps] if is_by_calls else acts
    noted = [step.name for step in signal.steps if step.notable]
    main_steps, times = _main_steps(signal), {step.name: step.times for step in signal.steps}
    return Trace(
        sighting, _shared(tuple(shape)), is_by_calls, _shared(tuple(noted)),
        _shared(tuple(main_steps)), _shared(tuple(times[name] for name in main_steps)),
        sys.intern(claims.request_of(signal)),
    )  # fmt: skip


@functools.lru_cache(maxsize=256)
def _shared(values: tuple[Value, ...]) -> tuple[Value, ...]:
    """One tuple for equal ones, as a trace is kept of every task."""
    return values


def _main_steps(signal: Signal) -> list[str]:
    """Of a run that came down to one command of note, with at most one other step."""
    acts = [step for step in signal.steps if step.role is Role.ACT]
    return sorted({step.name for step in acts if step.notable} if len(acts) < 3 else ())
