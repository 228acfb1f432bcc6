"""What became of a fix once it was known, and when that retires it."""

import math
from collections import defaultdict
from enum import Enum

from selfevod.config import Settings
from selfevod.ledger.evidence import Evidence, PastUse, mark_of
from selfevod.model.lesson import Effect, Lesson, Sighting, State, Tally
from selfevod.model.signal import Change, Fix
from selfevod.text.fingerprint import slug

TOO_LITTLE = 5  # occasions; under this, no rate is given
_Z = 1.96  # a 95% interval


class Occasion(Enum):
    AVOIDED = "the working form came first"
    REPEATED = "the failure came again"
    FIX_WORKED = "the remedy worked after the failure"
    FIX_FAILED = "the remedy failed"
    OLD_WAY_WORKED = "the failing form worked without the remedy"


Occasions = list[tuple[float, str, Occasion]]  # time, session, what happened


def assess(
    lesson: Lesson, failures: list[Sighting], evidence: Evidence, settings: Settings
) -> None:
    """Give a recovery its effect, and retire it if the effect says so."""
    fix = lesson.fix
    assert fix is not None
    programs = (evidence.uses_mark(fix.failing.program), evidence.uses_mark(fix.working.program))
    lesson.effect = evidence.remember(
        ("effect", lesson.key),
        (mark_of(failures), programs, fix, lesson.learned),
        lambda: measure(occasions(fix, lesson.key, failures, evidence), lesson.learned),
    )
    retire_if_spent(lesson, evidence, settings)


def retire_if_spent(
    lesson: Lesson, evidence: Evidence, settings: Settings, now: float = math.inf
) -> None:
    effect, limits = lesson.effect, settings.retirement
    assert effect is not None
    tried = effect.remedy_worked + effect.remedy_failed
    idle = evidence.active_days_between(max(effect.last_occasion, lesson.last_seen), now)
    if effect.contradictions_running >= limits.contradictions:
        lesson.set(State.RETIRED, f"contradicted {effect.contradictions_running} times running")
    elif tried >= limits.min_uses and effect.remedy_worked < limits.min_success * tried:
        lesson.set(State.RETIRED, f"its remedy worked in {effect.remedy_worked} of {tried} uses")
    elif idle >= limits.idle_days:
        lesson.set(State.RETIRED, f"no occasion in {idle} active days")


def occasions(fix: Fix, key: str, failures: list[Sighting], evidence: Evidence) -> Occasions:
    """Each call that the lesson applies to, in order. No other call moves its score."""
    timeline: defaultdict[str, list[tuple[float, str, PastUse | None]]] = defaultdict(list)
    remedies = evidence.uses(fix.working.program, fix.working.marks) if fix.working.program else []
    old_ways = evidence.uses(fix.failing.program, fix.failing.marks) if fix.failing.program else []
    if fix.only_for:
        remedies, old_ways = [], []
    elif fix.working.program == fix.failing.program:  # a call can have both forms' marks
        if fix.failing.covers(fix.working):
            remedies = [use for use in remedies if not use.marks.issuperset(fix.failing.marks)]
        else:
            old_ways = [use for use in old_ways if not use.marks.issuperset(fix.working.marks)]
    for use in remedies:
        timeline[use.session].append((use.time, "remedy", use))
    for use in old_ways:
        timeline[use.session].append((use.time, "the old way", use))
    failed_remedies = {use.time for use in remedies if use.failure_key == key}
    for failure in failures:
        if failure.time not in failed_remedies:
            timeline[failure.session].append((failure.time, "failure", None))
    found: Occasions = []
    for session, happenings in timeline.items():
        happenings.sort(key=lambda happening: happening[:2])
        found += [(time, session, what) for time, what in _in_session(fix, key, happenings)]
    return sorted(found, key=lambda occasion: occasion[0])


def _in_session(
    fix: Fix, key: str, happenings: list[tuple[float, str, PastUse | None]]
) -> list[tuple[float, Occasion]]:
    found: list[tuple[float, Occasion]] = []
    is_step_before = fix.change is Change.PREREQUISITE
    prepared = failing = False
    counted: set[tuple[str, Occasion]] = set()
    for time, what, use in happenings:
        occasion = None
        if use is None:
            occasion = Occasion.FIX_FAILED if prepared and is_step_before else Occasion.REPEATED
            prepared, failing = False, True
        elif use.failure_key:
            if what == "remedy" and _blames_the_remedy(fix, key, use.failure_key):
                occasion = Occasion.FIX_FAILED
        elif what == "remedy" and is_step_before:
            prepared = True
        elif what == "remedy" or prepared:
            occasion = Occasion.FIX_WORKED if failing else None if found else Occasion.AVOIDED
            failing = False
        elif not failing or not is_step_before:
            occasion = Occasion.OLD_WAY_WORKED
        if occasion and (use is None or (use.task, occasion) not in counted):
            counted.add((use.task if use else "", occasion))
            found.append((time, occasion))
    return found


def _blames_the_remedy(fix: Fix, key: str, failure_key: str) -> bool:
    """A script that crashes under python3 says nothing against using python3."""
    _, _, rest = failure_key.partition(".")
    cause, subject = rest.partition(".")[0], rest.rpartition(".")[2]
    remedy = {slug(word) for word in (fix.working.program, *fix.working.marks)}
    is_unknown = cause == "command-not-found" or cause.startswith("unknown-")
    return failure_key == key or (is_unknown and subject in remedy)


def measure(found: Occasions, learned: float) -> Effect:
    effect = Effect(Tally(), Tally())
    broken = outdated = 0
    for time, _, occasion in found:
        tally = effect.after if time > learned else effect.before
        if occasion is Occasion.AVOIDED:
            tally.avoided += 1
        elif occasion is Occasion.REPEATED:
            tally.repeated += 1
        elif occasion is not Occasion.FIX_WORKED:
            tally.contradicted += 1
        if time <= learned:
            continue
        effect.last_occasion = time
        if occasion is Occasion.OLD_WAY_WORKED:
            outdated += 1
        elif occasion is Occasion.FIX_FAILED:
            broken += 1
            effect.remedy_failed += 1
        elif occasion is Occasion.REPEATED:  # the failure is back, but a broken fix stays broken
            outdated = 0
        else:
            broken = outdated = 0
            effect.remedy_worked += 1
    effect.contradictions_running = broken + outdated
    return effect


def interval(part: int, whole: int) -> tuple[float, float] | None:
    """Wilson's interval for a share, or None when there is too little data to give one."""
    if whole < TOO_LITTLE:
        return None
    share, pull = part / whole, _Z * _Z / whole
    spread = _Z * math.sqrt(share * (1 - share) / whole + pull / (4 * whole))
    low, high = ((share + pull / 2 + side * spread) / (1 + pull) for side in (-1, 1))
    return max(0.0, low), min(1.0, high)
