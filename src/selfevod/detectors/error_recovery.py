"""Finds failed calls, and for each the later call that reached the same aim."""

from collections import Counter
from collections.abc import Iterator

from selfevod.calls import activity, causes, tools
from selfevod.calls.command import base_name
from selfevod.detectors import calls
from selfevod.detectors.aims import Likeness, compare
from selfevod.detectors.attempt import Attempt, targets_in
from selfevod.detectors.context import Context
from selfevod.detectors.fixes import describe
from selfevod.detectors.recovery import Recovery
from selfevod.model.signal import Failure, Kind, Signal
from selfevod.model.task import Call, Outcome, Task, identity
from selfevod.text.redact import redact
from selfevod.text.words import terms

_WINDOW = 20  # calls; 92 in 100 real fixes come within 10
_WINDOW_FOR_OTHER_MEANS = 8  # further off, a likeness is more often chance
_PASSES_BY_ITSELF = ("unreachable", "server-error", "timed-out", "rate-limited", "busy")
_MAX_STEPS_BEFORE = 3


def detect(task: Task, context: Context) -> Iterator[Signal]:
    if not any(call.outcome is Outcome.FAILED for call in task.calls):
        return
    attempts = _attempts(task.calls)
    failures = [at for at, a in enumerate(attempts) if a.call.outcome is Outcome.FAILED]
    recoveries: dict[int, Recovery] = {}
    for at in reversed(failures):  # last first: a failed second try passes its fix back
        if recovery := _find_fix(attempts, at, recoveries):
            recoveries[at] = recovery
    in_a_row: Counter[tuple[str, tuple[str, ...]]] = Counter()
    for at, attempt in enumerate(attempts):
        if attempt.call.outcome is Outcome.FAILED:
            tried = attempt.fingerprint.key, attempt.essence
            in_a_row[tried] += 1
            yield from _signals(task, attempt, recoveries.get(at), in_a_row[tried])
        elif attempt.call.tool == tools.EDIT:  # trying again after an edit is no loop
            in_a_row.clear()


def _attempts(task_calls: list[Call]) -> list[Attempt]:
    written: dict[str, str] = {}
    attempts = []
    for call in task_calls:
        if call.tool == tools.EDIT:
            written[base_name(call.path)] = str(call.args.get("text"))
        if call.tool != tools.KILL and (call.tool != tools.POLL or call.outcome is Outcome.FAILED):
            recent = list(written.items())[-3:] if call.tool == tools.SHELL else []
            scripts = " ".join(text for name, text in recent if name and name in call.command)
            attempts.append(Attempt(call, scripts))
    return attempts


def _find_fix(attempts: list[Attempt], at: int, known: dict[int, Recovery]) -> Recovery | None:
    failed = attempts[at]
    stand_in: Recovery | None = None
    for later_at in range(at + 1, min(len(attempts), at + 1 + _WINDOW)):
        later = attempts[later_at]
        if later.call.outcome not in (Outcome.OK, Outcome.RUNNING, Outcome.FAILED):
            continue
        likeness, command = compare(failed, later)
        far = later_at - at > _WINDOW_FOR_OTHER_MEANS
        if not likeness or (likeness is Likeness.OTHER_MEANS and (far or stand_in)):
            continue
        if later.call.outcome is Outcome.FAILED:
            if stand_in is None and (theirs := known.get(later_at)):
                return _adopt(failed, theirs, attempts, at)
            if likeness is Likeness.SAME_CALL:  # it has looked further ahead, and found nothing
                break
            continue
        if _gave_up_the_field(
            failed, later, attempts[later_at + 1 : later_at + _WINDOW_FOR_OTHER_MEANS]
        ):
            continue
        before = _steps_before(failed, later, attempts[at + 1 : later_at], likeness)
        if likeness is Likeness.SAME_CALL and not before:
            return stand_in  # a plain retry fixed nothing
        if stand_in and not (likeness is Likeness.SAME_CALL and stand_in.worked.call in before):
            return stand_in
        recovery = Recovery(failed, before, later, command, likeness)
        if likeness is not Likeness.OTHER_MEANS:
            return recovery
        stand_in = recovery  # unless it turns out to be a step before the same call
    return stand_in


def _gave_up_the_field(failed: Attempt, later: Attempt, following: list[Attempt]) -> bool:
    """Asking without the unknown field fixes nothing, if the agent goes on to get that field."""
    found = failed.fingerprint
    if found.cause.name != "unknown-field" or found.subject in _whole(later.call):
        return False
    return any(
        a.call.outcome is Outcome.OK and found.subject in a.call.command and compare(failed, a)[0]
        for a in following
    )


def _adopt(failed: Attempt, theirs: Recovery, attempts: list[Attempt], at: int) -> Recovery | None:
    likeness = compare(failed, theirs.worked)[0] or Likeness.OTHER_MEANS
    between = attempts[at + 1 : attempts.index(theirs.worked)]
    before = _steps_before(failed, theirs.worked, between, likeness)
    before = sorted({c.id: c for c in (*before, *theirs.before)}.values(), key=lambda c: c.line)
    if likeness is Likeness.SAME_CALL and not before:
        return None
    return Recovery(failed, before, theirs.worked, theirs.command, likeness)


def _steps_before(
    failed: Attempt, worked: Attempt, between: list[Attempt], likeness: Likeness
) -> list[Call]:
    """The calls in between that the working one depended on."""
    done = [
        attempt.call
        for attempt in between
        if attempt.call.outcome in (Outcome.OK, Outcome.RUNNING)
        and calls.activity_of(attempt.call) >= activity.EDIT
        and "memory/" not in attempt.call.path
    ]
    if not done:
        return []
    found = failed.fingerprint
    if likeness is not Likeness.SAME_CALL:
        new = targets_in(_whole(worked.call)) - targets_in(_whole(failed.call))
        if worked.call.tool != tools.SHELL:  # a file that was copied keeps its name
            new = worked.targets if found.cause.name == "blocked" else new
        needed = [
            call for call in done
            if new & targets_in(_whole(call))
            or (found.subject and "install" in call.command and found.subject in call.command)
            or ("venv" in call.command and "venv" in worked.call.command)
            or (call.tool == tools.EDIT and found.cause.nature != causes.LASTING and worked.call.tool == tools.SHELL)
        ]  # fmt: skip
        return needed[-_MAX_STEPS_BEFORE:] if worked.call.tool != tools.EDIT else []
    clues = terms(f"{found.error} {found.action} {failed.text}")
    related = [call for call in done if clues & terms(_whole(call)[:400])]
    if found.cause.name in _PASSES_BY_ITSELF:
        related = [call for call in done if "start" in _whole(call) or " up" in call.command]
        return related[-1:]
    distinct = {calls.text_of(call).partition(" {")[0]: call for call in related or done[-1:]}
    return list(distinct.values())[-_MAX_STEPS_BEFORE:]


def _whole(call: Call) -> str:
    values = (str(value) for _, value in calls.leaves(call.args))
    return call.command or call.path or " ".join([call.tool, *values])


def _signals(
    task: Task, attempt: Attempt, recovery: Recovery | None, count: int
) -> Iterator[Signal]:
    call, found = attempt.call, attempt.fingerprint
    end = recovery.worked.call.line if recovery else call.line + 1
    spent = [c for c in task.calls if call.line <= c.line < end] if recovery else [call]
    failure = Failure(
        tool=redact(call.tool)[:80],
        call=calls.text_of(call),
        error=calls.shown(found.error),
        cause=found.cause.name,
        action=found.action,
        subject=found.subject,
        cost_calls=len(spent),
        cost_tokens=sum(spent_call.tokens for spent_call in spent),
    )
    said = f": {failure.error}" if failure.error else ", with no message"
    yield Signal(
        id=identity("failure", call.id),
        kind=Kind.FAILURE,
        key=found.key,
        line=call.line,
        time=call.time,
        why=f"{found.action or failure.tool} failed ({found.cause.name}){said}",
        failure=failure,
        count=count,
        fix_lines=(recovery.worked.call.line,) if recovery else (),
    )
    if recovery:
        fix, lasting, reason = describe(recovery, task.calls)
        yield Signal(
            id=identity("recovery", call.id),
            kind=Kind.RECOVERY,
            key=found.key,
            line=call.line,
            time=call.time,
            why=f"fixed by `{fix.steps[-1][:120]}`; {'lasting' if lasting else 'not lasting'}: {reason}",
            lasting=lasting,
            fix_lines=(*(step.line for step in recovery.before), recovery.worked.call.line),
            failure=failure,
            fix=fix,
            skill=redact(task.skills[-1]) if task.skills else "",
        )
