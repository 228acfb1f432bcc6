"""What became of a claim: each later call that its `check` finds relevant, and their sum."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from itertools import takewhile
from typing import NamedTuple

from msgspec import Struct

from selfevod.claims.fix import Finding, Fix
from selfevod.ledger.evidence import Evidence
from selfevod.model.episode import Invocation, Use
from selfevod.model.lesson import Effect, Sighting, Tally

TOO_LITTLE = 5  # occasions; under this, no rate is given
_Z = 1.96  # a 95% interval
_FEW_USES = 200  # of a program, which take less to check again than to keep track of
# Commands on one line share a time: the remedy among them comes before the old way.
_ORDER = [
    Finding.REMEDY_FAILED,
    None,
    Finding.REPAIRED,
    Finding.REMEDY_WORKED,
    Finding.OLD_WAY_WORKED,
]


class Happened(Enum):
    AVOIDED = "the working form came first"
    REPEATED = "the failure came again"
    FIX_WORKED = "the remedy worked after the failure"
    FIX_FAILED = "the remedy failed"
    OLD_WAY_WORKED = "the failing form worked without the remedy"


class Occasion(NamedTuple):
    time: float
    what: Happened


class _Call(NamedTuple):
    time: float
    task: str
    finding: Finding | None  # None: the failure itself


class _Checked(Struct):
    """How far one program's calls have been checked against one claim, and which were relevant."""

    last_row: int = 0
    findings: dict[int, Finding] = {}


def programs_of(fix: Fix) -> list[str]:
    forms = (*fix.failing, *fix.working, *fix.repairs)
    return sorted({*(form.program for form in forms), *fix.renewals})


def relevant_uses(fix: Fix, evidence: Evidence) -> Iterator[tuple[Use, Finding]]:
    """Each program's, oldest first. A new call of `git` must not have all others checked again."""

    @functools.cache  # most calls have the form of an earlier one
    def check(call: Invocation, failure_key: str, subject: str) -> Finding:
        return fix.check(Use(0.0, call, failure_key, subject))

    for program in programs_of(fix):
        uses = evidence.uses(program)
        is_much_used = len(uses) > _FEW_USES
        checked = (
            evidence.remember((fix.key, program), fix, _Checked) if is_much_used else _Checked()
        )
        for row in list(takewhile(checked.last_row.__lt__, reversed(uses)))[::-1]:
            use = uses[row]
            if (finding := check(use.call, use.failure_key, use.subject)) is not Finding.IRRELEVANT:
                checked.findings[row] = finding
            checked.last_row = row
        checked.findings = {row: found for row, found in checked.findings.items() if row in uses}
        pairs = ((uses[row], finding) for row, finding in checked.findings.items())
        yield from sorted(pairs, key=lambda pair: pair[0].time)


def occasions(fix: Fix, failures: Sequence[Sighting], evidence: Evidence) -> list[Occasion]:
    """Each call that the claim applies to, in order. No other call moves its score."""
    by_session: defaultdict[str, list[_Call]] = defaultdict(list)
    failed_remedies = set()
    for use, finding in relevant_uses(fix, evidence):
        if finding is not Finding.RENEWED:
            by_session[use.session].append(_Call(use.time, use.task, finding))
        if finding is Finding.REMEDY_FAILED:
            failed_remedies.add(use.time)
    for failure in failures:
        if failure.time not in failed_remedies:
            by_session[failure.session].append(_Call(failure.time, failure.task, None))
    found = (occasion for calls in by_session.values() for occasion in _in_session(fix, calls))
    return sorted(found, key=lambda occasion: occasion.time)


def _in_session(fix: Fix, calls: list[_Call]) -> Iterator[Occasion]:
    """Every repeat of the failure counts. Anything else counts once in a task, between repeats."""
    prepared = failing = False
    counted: set[tuple[str, Happened]] = set()
    for time, task, finding in sorted(calls, key=lambda c: (c.time, _ORDER.index(c.finding))):
        what = None
        if finding is Finding.REMEDY_FAILED:
            what = Happened.FIX_FAILED
        elif finding is None:
            what = Happened.FIX_FAILED if prepared and fix.comes_first else Happened.REPEATED
            prepared, failing = False, True
            counted.discard((task, Happened.OLD_WAY_WORKED))
        elif finding is Finding.REPAIRED or (finding is Finding.REMEDY_WORKED and fix.comes_first):
            prepared = True
        elif finding is Finding.REMEDY_WORKED or (prepared and fix.comes_first):
            what = Happened.FIX_WORKED if failing else None if counted else Happened.AVOIDED
            failing = False
        elif fix.stands and not (prepared or (failing and fix.repairs)):
            what = Happened.OLD_WAY_WORKED
        if what and (what is Happened.REPEATED or (task, what) not in counted):
            counted.add((task, what))
            yield Occasion(time, what)


def summed(found: Iterable[Occasion], learned: float, now: float = math.inf) -> Effect:
    effect = Effect(Tally(), Tally())
    for time, what in found:
        if time >= now:
            break
        tally = effect.after if time > learned else effect.before
        tally.avoided += what is Happened.AVOIDED
        tally.repeated += what is Happened.REPEATED
        tally.contradicted += what in (Happened.FIX_FAILED, Happened.OLD_WAY_WORKED)
        if what is Happened.OLD_WAY_WORKED:
            effect.outdated += 1
            effect.old_way_worked += 1
        elif what is Happened.REPEATED:  # the failure is back, but a broken remedy stays broken
            effect.outdated = 0
        elif time > learned:
            has_failed = what is Happened.FIX_FAILED
            effect.broken = effect.broken + 1 if has_failed else 0
            effect.remedy_failed += has_failed
            effect.remedy_worked += not has_failed
        if time > learned:
            effect.last_occasion = time
    return effect


def interval(part: int, whole: int) -> tuple[float, float] | None:
    """Wilson's interval for a share, or None when there is too little data to give one."""
    if whole < TOO_LITTLE:
        return None
    share, pull = part / whole, _Z * _Z / whole
    centre = (share + pull / 2) / (1 + pull)
    spread = _Z * math.sqrt(share * (1 - share) / whole + pull / (4 * whole)) / (1 + pull)
    return max(0.0, centre - spread), min(1.0, centre + spread)
