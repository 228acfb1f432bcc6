"""What became of a fix once it was known, and when that retires it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from selfevod.calls.fingerprint import slug
from selfevod.config import Settings
from selfevod.ledger.evidence import Evidence, PastUse, mark_of
from selfevod.model.lesson import Effect, Lesson, Sighting, State, Tally
from selfevod.model.signal import Change, Fix

TOO_LITTLE = 5  # occasions; under this, no rate is given
_Z = 1.96  # a 95% interval
# A form is a program with its flags and plain words. These causes lie in neither.
_IN_THE_SYNTAX = ("separator", "quoting", "powershell-syntax", "shell-dialect", "unmatched-glob")
_IN_THE_SCRIPT = ("module-missing", "text-encoding")


class Happened(Enum):
    AVOIDED = "the working form came first"
    REPEATED = "the failure came again"
    FIX_WORKED = "the remedy worked after the failure"
    FIX_FAILED = "the remedy failed"
    OLD_WAY_WORKED = "the failing form worked without the remedy"


class Occasion(NamedTuple):
    time: float
    session: str
    what: Happened


class _Call(NamedTuple):
    """A call that the lesson applies to: the failure itself, the remedy or the old way."""

    time: float
    task: str
    is_remedy: bool = False
    failure_key: str = ""  # empty if it worked


class Score:
    """Adds up a lesson's occasions, which must come in time order."""

    def __init__(self, learned: float) -> None:
        self.effect = Effect(Tally(), Tally())
        self._learned = learned
        self._broken = self._outdated = 0  # contradictions running, of each sort

    def add(self, occasion: Occasion) -> None:
        is_later = occasion.time > self._learned
        tally = self.effect.after if is_later else self.effect.before
        tally.avoided += occasion.what is Happened.AVOIDED
        tally.repeated += occasion.what is Happened.REPEATED
        tally.contradicted += occasion.what in (Happened.FIX_FAILED, Happened.OLD_WAY_WORKED)
        if not is_later:
            return
        match occasion.what:
            case Happened.OLD_WAY_WORKED:
                self._outdated += 1
            case Happened.FIX_FAILED:
                self._broken += 1
                self.effect.remedy_failed += 1
            case Happened.REPEATED:  # the failure is back, but a broken fix stays broken
                self._outdated = 0
            case Happened.AVOIDED | Happened.FIX_WORKED:
                self._broken = self._outdated = 0
                self.effect.remedy_worked += 1
        self.effect.last_occasion = occasion.time
        self.effect.contradictions_running = self._broken + self._outdated


def assess(
    lesson: Lesson, failures: list[Sighting], evidence: Evidence, settings: Settings
) -> None:
    """Give a recovery its effect, and retire it if the effect says so."""
    fix = lesson.fix
    assert fix is not None

    def measure() -> Effect:
        score = Score(lesson.learned)
        for occasion in occasions(fix, lesson.key, failures, evidence):
            score.add(occasion)
        return score.effect

    programs = (evidence.uses_mark(fix.failing.program), evidence.uses_mark(fix.working.program))
    inputs = (mark_of(failures), programs, fix, lesson.learned)
    lesson.effect = evidence.remember(("effect", lesson.key), inputs, measure)
    retire_if_spent(lesson, evidence, settings)


def retire_if_spent(
    lesson: Lesson, evidence: Evidence, settings: Settings, now: float = math.inf
) -> None:
    effect, limits = lesson.effect, settings.retirement
    assert effect is not None
    tried = effect.remedy_worked + effect.remedy_failed
    latest = max(effect.last_occasion, lesson.last_seen, lesson.learned)
    idle = evidence.active_days_between(latest, now)
    if effect.contradictions_running >= limits.contradictions:
        lesson.set(State.RETIRED, f"contradicted {effect.contradictions_running} times running")
    elif tried >= limits.min_uses and effect.remedy_worked < limits.min_success * tried:
        lesson.set(State.RETIRED, f"its remedy worked in {effect.remedy_worked} of {tried} uses")
    elif idle >= limits.idle_days:
        lesson.set(State.RETIRED, f"no occasion in {idle} active days")


def occasions(fix: Fix, key: str, failures: list[Sighting], evidence: Evidence) -> list[Occasion]:
    """Each call that the lesson applies to, in order. No other call moves its score."""
    remedies, old_ways = _uses(fix, evidence)
    by_session: defaultdict[str, list[_Call]] = defaultdict(list)
    failed_remedies = set()
    for use in remedies:
        if not use.failure_key or _blames_the_remedy(fix, key, use.failure_key):
            by_session[use.session].append(_Call(use.time, use.task, True, use.failure_key))
            if use.failure_key == key:
                failed_remedies.add(use.time)
    for use in old_ways:
        if not use.failure_key:
            by_session[use.session].append(_Call(use.time, use.task))
    for failure in failures:
        if failure.time not in failed_remedies:
            by_session[failure.session].append(_Call(failure.time, failure.task, False, key))
    can_be_outdated = _form_shows_the_cause(fix, key)
    found = [
        Occasion(time, session, what)
        for session, calls in by_session.items()
        for time, what in _in_session(fix, calls)
        if can_be_outdated or what is not Happened.OLD_WAY_WORKED
    ]
    return sorted(found, key=lambda occasion: occasion.time)


def _uses(fix: Fix, evidence: Evidence) -> tuple[list[PastUse], list[PastUse]]:
    """The calls in the working form, and those in the failing form."""
    if fix.only_for:  # it is about one file, and no form shows which
        return [], []
    working, failing = fix.working, fix.failing
    remedies = evidence.uses(working.program, working.marks) if working.program else []
    old_ways = evidence.uses(failing.program, failing.marks) if failing.program else []
    if failing.covers(working):  # the fix only leaves something out
        left_out = _left_out(fix)
        remedies = [use for use in remedies if left_out and use.marks.isdisjoint(left_out)]
    elif failing.program == working.program:
        old_ways = [use for use in old_ways if not use.marks.issuperset(working.marks)]
    return remedies, old_ways


def _left_out(fix: Fix) -> set[str]:
    """The failing form's marks that the fix dropped. Its others belonged to that one call."""
    dropped = {word.partition("=")[0] for word in fix.dropped.split()}
    marks = set(fix.failing.marks) - set(fix.working.marks)
    return {mark for mark in marks if dropped & {mark, re.split("[=:]", mark)[0]}}


def _in_session(fix: Fix, calls: list[_Call]) -> Iterator[tuple[float, Happened]]:
    """Every repeat of the failure counts. Anything else counts once in a task."""
    is_step_before = fix.change is Change.PREREQUISITE
    prepared = failing = False
    counted: set[tuple[str, Happened]] = set()
    # Commands on one line share a time: the remedy among them comes before the old way.
    for call in sorted(calls, key=lambda c: (c.time, not c.failure_key, not c.is_remedy)):
        what = None
        if call.failure_key and call.is_remedy:
            what = Happened.FIX_FAILED
        elif call.failure_key:
            what = Happened.FIX_FAILED if prepared else Happened.REPEATED
            prepared, failing = False, True
        elif call.is_remedy and is_step_before:
            prepared = True
        elif call.is_remedy or prepared:
            if failing:
                what = Happened.FIX_WORKED
            elif not counted:
                what = Happened.AVOIDED
            failing = False
        elif not (failing and is_step_before):  # or else some other step may have prepared it
            what = Happened.OLD_WAY_WORKED
        if what and (what is Happened.REPEATED or (call.task, what) not in counted):
            counted.add((call.task, what))
            yield call.time, what


def _cause_in(key: str) -> str:
    return key.partition(".")[2].partition(".")[0]


def _form_shows_the_cause(fix: Fix, key: str) -> bool:
    """That another `python3 -c` works does not show that the missing module has arrived."""
    if _cause_in(key) in _IN_THE_SCRIPT:
        return any(not mark.startswith(("-", "after:")) for mark in fix.failing.marks)
    return _cause_in(key) not in _IN_THE_SYNTAX


def _blames_the_remedy(fix: Fix, key: str, failure_key: str) -> bool:
    """A script that crashes under python3 says nothing against using python3."""
    cause, subject = _cause_in(failure_key), failure_key.rpartition(".")[2]
    remedy = {slug(word) for word in (fix.working.program, *fix.working.marks)}
    is_unknown = cause == "command-not-found" or cause.startswith("unknown-")
    if failure_key == key:  # a line with the remedy's program in it can still have the old syntax
        return cause not in _IN_THE_SYNTAX
    return is_unknown and subject in remedy


def interval(part: int, whole: int) -> tuple[float, float] | None:
    """Wilson's interval for a share, or None when there is too little data to give one."""
    if whole < TOO_LITTLE:
        return None
    share, pull = part / whole, _Z * _Z / whole
    centre = (share + pull / 2) / (1 + pull)
    spread = _Z * math.sqrt(share * (1 - share) / whole + pull / (4 * whole)) / (1 + pull)
    return max(0.0, centre - spread), min(1.0, centre + spread)
