"""Lessons from failed calls: those that were fixed, and those that nobody could fix."""

import copy
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from selfevod.calls import causes
from selfevod.config import Settings
from selfevod.ledger.evidence import Evidence, mark_of
from selfevod.lessons import effect
from selfevod.model.lesson import Lesson, Sighting, State, lesson_of
from selfevod.model.signal import Change, Failure, Fix, Kind, Signal
from selfevod.text import placeholders

_FIXES_COMPARED = 60  # the newest; older ones say little about what works today
_LINES_TELLABLE = 12
_SHELL_PREFIX = re.compile(r"^[\w/]{0,20}sh: ?(?:(?:line |行 )?\d{1,6}: )?")
_PROJECT_VALUES = ("./", ".\\", "venv", "cd ", "node_modules", "source ", "nvm use", "docker exec")


def derive(evidence: Evidence, settings: Settings) -> Iterator[Lesson]:
    enough = min(settings.triggers.sessions, settings.triggers.failure_loop)
    fixed = evidence.by_kind[Kind.RECOVERY]
    for key, failures in evidence.by_kind[Kind.FAILURE].items():
        recoveries = fixed.get(key, [])
        if not recoveries and len(failures) < enough:
            continue
        known = evidence.remember(
            key,
            (mark_of(failures, recoveries), settings),
            lesson_for,
            evidence,
            settings,
            failures,
            recoveries,
        )
        if known:
            lesson = copy.copy(known)
            if lesson.fix and lesson.is_told:
                effect.assess(lesson, failures, evidence, settings)
            yield lesson


def lesson_for(
    evidence: Evidence, settings: Settings, failures: list[Sighting], recoveries: list[Sighting]
) -> Lesson | None:
    """What these sightings of one pattern key teach, if anything."""
    signals = {s.id: evidence.signal(s) for s in recoveries[-_FIXES_COMPARED:]}
    groups: defaultdict[object, list[Sighting]] = defaultdict(list)
    for sighting in recoveries[-_FIXES_COMPARED:]:
        fix = signals[sighting.id].fix
        if fix and (not fix.slip or settings.policy == "eager"):
            groups[fix.identity].append(sighting)
    error = _unfixed(evidence, settings, failures, {s.time for s in recoveries})
    if not groups:
        return error
    candidates = [_with_fix(evidence, settings, recoveries, g, signals) for g in groups.values()]
    # A fix that can be told beats one that cannot; after that, the latest few sessions decide.
    recent = {sighting.session for sighting in recoveries[-5:]}
    lesson, _ = max(
        zip(candidates, groups.values(), strict=True),
        key=lambda pair: (
            pair[0].is_told and not pair[0].held,
            len({sighting.session for sighting in pair[1]} & recent),
            pair[1][-1].time,
        ),
    )
    if error and not lesson.is_told:
        return error
    lesson.was_unfixed = error is not None and error.learned < lesson.learned
    return lesson


def _with_fix(
    evidence: Evidence,
    settings: Settings,
    recoveries: list[Sighting],
    same_fix: list[Sighting],
    signals: dict[str, Signal],
) -> Lesson:
    found = [signals[sighting.id] for sighting in same_fix]
    fixes = [signal.fix for signal in found if signal.fix]
    lesson = lesson_of(Kind.RECOVERY, same_fix[0].key, evidence.project, recoveries)
    lesson.failure, lesson.fix = found[-1].failure, _common(fixes)
    lesson.error = _general_error([signal.failure for signal in found if signal.failure])
    lesson.held, lesson.during_skill = lesson.fix.held, found[-1].skill
    lesson.lasting = any(signal.lasting for signal in found)
    needed = 1 if lesson.lasting or settings.policy == "eager" else settings.triggers.sessions
    sessions: dict[str, float] = {}
    for sighting, fix in zip(same_fix, fixes, strict=True):
        sessions.setdefault(sighting.session, fix.time)
    if any(step.endswith(" …") or step.count("\n") > _LINES_TELLABLE for step in lesson.fix.steps):
        lesson.set(State.WAITING, "the fix is too long to tell whole")
    elif len(sessions) < needed:
        lesson.set(
            State.WAITING, f"the same fix has worked in {len(sessions)} of {needed} sessions"
        )
    else:
        lesson.learned = sorted(sessions.values())[needed - 1]
        if len(recoveries) > _FIXES_COMPARED and recoveries[-_FIXES_COMPARED] is same_fix[0]:
            # It was the fix as far back as is compared, so it is taken to be the first one too.
            lesson.learned = recoveries[0].time
        lasting = "a lasting fact about this machine, tool or service"
        lesson.set(
            State.LIVE, lasting if lesson.lasting else f"it worked in {len(sessions)} sessions"
        )
    lesson.travels = _travels(lesson)
    return lesson


def _common(fixes: list[Fix]) -> Fix:
    """The newest fix, with placeholders for what differs in the others."""
    newest, others = fixes[-1], fixes[-6:-1]
    values = placeholders.varying_values(newest.steps[-1], (fix.steps[-1] for fix in others))
    values += placeholders.varying_values(newest.failed, (fix.failed for fix in others))
    alike = [fix for fix in others if len(fix.steps) == len(newest.steps)]
    for at, step in enumerate(newest.steps[:-1]):
        values += placeholders.varying_values(step, (fix.steps[at] for fix in alike))
    # The first words say what is run. A placeholder there would hide the lesson.
    leading = {word for text in (newest.failed, *newest.steps) for word in text.split()[:2]}
    values = [v for v in values if v not in leading or placeholders.kind_of(v) not in ("", "path")]
    values = [v for v in values if "://" not in v or v in newest.failed]  # the site is the lesson
    failed, *steps = placeholders.fill([newest.failed, *newest.steps], values)
    return replace(newest, failed=failed, steps=tuple(steps))


def _general_error(failures: list[Failure]) -> str:
    """The newest error line, less the shell's prefix and what belonged to that one call."""
    newest, *others = (_SHELL_PREFIX.sub("", failure.error) for failure in reversed(failures[-6:]))
    operands = (word.strip("'\"").rpartition("=")[2] for word in failures[-1].call.split()[1:])
    values = [
        word for word in operands if placeholders.kind_of(word) in ("path", "file", "url", "id")
    ]
    values += placeholders.varying_values(newest, others) + placeholders.one_off_values(newest)
    kept = failures[-1].subject
    return placeholders.fill(
        [newest], (v for v in values if v != kept and "(code " + v not in newest)
    )[0]


def _travels(lesson: Lesson) -> bool:
    fix, failure = lesson.fix, lesson.failure
    if not fix or not failure or fix.change is Change.EDIT:
        return False
    cause = causes.BY_NAME.get(failure.cause, causes.OTHER)
    text = "\n".join(fix.steps)
    if (
        cause.nature != causes.LASTING
        or cause.keyed_by == causes.SITE
        or (
            "." in failure.action[1:-1]
            and failure.tool == "shell"
            and cause.keyed_by != causes.SUBJECT
        )
    ):
        return False
    own_values = any(marker in text for marker in _PROJECT_VALUES) or any(
        placeholders.kind_of(word) == "url"
        or (
            placeholders.kind_of(word) == "path"
            and word[0].isalnum()
            and word[1:2] != ":"
            and "=" not in word
        )
        for word in text.split()
    )
    return not own_values


def _unfixed(
    evidence: Evidence, settings: Settings, failures: list[Sighting], fixed_times: set[float]
) -> Lesson | None:
    unfixed = [sighting for sighting in failures if sighting.time not in fixed_times]
    looped = next((s for s in unfixed if s.count >= settings.triggers.failure_loop), None)
    needed = settings.triggers.sessions
    if not looped and len({sighting.session for sighting in unfixed}) < needed:
        return None
    latest = evidence.signal(unfixed[-1])
    cause = causes.BY_NAME.get(latest.failure.cause if latest.failure else "", causes.OTHER)
    if not looped and (
        cause.nature == causes.SLIP or not (latest.failure and latest.failure.error)
    ):
        return None
    if not looped and cause.nature == causes.PASSING:  # one key covers many files and pages
        errors = [(s, evidence.signal(s).failure) for s in unfixed[-_FIXES_COMPARED:]]
        seen = Counter(error for _, error in {(s.session, f.error) for s, f in errors if f})
        error, sessions = max(seen.items(), key=lambda item: (item[1], item[0]))
        if sessions < needed:
            return None
        unfixed = [s for s, failure in errors if failure and failure.error == error]
        latest = evidence.signal(unfixed[-1])
    lesson = lesson_of(Kind.FAILURE, failures[0].key, evidence.project, unfixed)
    lesson.failure = latest.failure
    first_in_session = sorted({s.session: s.time for s in reversed(unfixed)}.values())
    lesson.learned = min(first_in_session[needed - 1 : needed] + ([looped.time] if looped else []))
    why = (
        f"failed in {lesson.sessions} sessions" if lesson.sessions >= needed else "failed in a loop"
    )
    lesson.set(State.LOGGED, f"{why}, and no fix is known")
    return lesson
