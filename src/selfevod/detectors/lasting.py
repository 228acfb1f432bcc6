"""Judges whether a recovery teaches something that will still be true in another task."""

from collections.abc import Sequence

from rapidfuzz.distance import OSA

from selfevod.calls import activity, causes, tools
from selfevod.calls.command import Command, names, unversioned
from selfevod.detectors import calls
from selfevod.detectors.recovery import (
    Recovery,
    spelling_of,
)
from selfevod.model.signal import Change
from selfevod.model.task import Call

_TOO_COMMON_TO_MISS = names("git ls cd cat grep npm node python python3 docker curl echo make")
_NEVER_LASTING = ("path-missing", "page-missing", "repository-state", "rate-limited", "server-error", "busy")  # fmt: skip


def is_typo(dropped: list[str], added: list[str], recovery: Recovery) -> bool:
    if len(dropped) != 1 or len(added) != 1 or OSA.distance(dropped[0], added[0]) != 1:
        return False
    wrong, right = dropped[0], added[0]
    if recovery.failed.fingerprint.cause.name == "command-not-found":
        # Swapped letters and a near miss of git are typos. 7zz and gtimeout are other programs.
        in_the_middle = len(wrong) > 4 and wrong[0] == right[0] and wrong[-1] == right[-1]
        other_version = unversioned(wrong) == unversioned(right)
        swapped = sorted(wrong) == sorted(right)
        return not other_version and (swapped or in_the_middle or right in _TOO_COMMON_TO_MISS)
    is_word = len(wrong.lstrip("-")) >= 3 and wrong.lstrip("-") != right.lstrip("-")
    return is_word and "=" not in wrong and recovery.change is not Change.PROGRAM


def left_out_a_parameter(recovery: Recovery) -> bool:
    """One that the tool's own schema lists, so a note would tell the agent nothing new."""
    failed, worked, found = recovery.failed.call, recovery.worked.call, recovery.failed.fingerprint
    if failed.tool in (tools.READ, tools.EDIT):
        return found.cause.name in ("bad-arguments", "parameter-missing")
    only_added = failed.tool == worked.tool and failed.args.keys() < worked.args.keys()
    return only_added and "required p" in found.error.lower()


def is_lasting(
    recovery: Recovery, task_calls: Sequence[Call], dropped: list[str], added: list[str]
) -> tuple[bool, str]:
    failed, change = recovery.failed, recovery.change
    cause = failed.fingerprint.cause
    if change is Change.EDIT:
        return False, "it was mended by editing a file"
    if cause.nature in (causes.LASTING, causes.GUARD, causes.OWNER):
        return True, f"the cause ({cause.name}) will be there tomorrow too"
    if cause.name in _NEVER_LASTING or failed.call.tool in (tools.READ, tools.EDIT):
        return False, f"the cause ({cause.name}) went with this task"
    if change is Change.PREREQUISITE:
        own_doing = any(c.tool == tools.EDIT and c.line < failed.call.line for c in task_calls)
        notable = any(calls.activity_of(call) == activity.NOTABLE for call in recovery.before)
        if cause.nature == causes.UNKNOWN and notable and not own_doing:
            return True, "another step has to come first"
        return False, "a state was repaired once"
    if failed.call.tool != tools.SHELL:
        reshaped = _shape(failed.call) != _shape(recovery.worked.call)
        if cause.nature != causes.SLIP and (change is Change.PROGRAM or reshaped):
            return True, "the tool has to be called another way"
        return False, "only this task's values changed"
    environment = _sets_environment(recovery, added)
    if cause.nature == causes.SLIP and not (environment and cause.name == "code-error"):
        return False, "a mistake in this call or in the code being written"
    only_adds_flags = not dropped and any(word[0] == "-" for word in added)
    is_test = calls.activity_of(failed.call) == activity.TEST  # flags there pick which tests run
    if environment or change is Change.PROGRAM or (only_adds_flags and not is_test):
        return True, "it needs another program, flag or environment"
    return False, "only this task's values changed"


def _shape(call: Call) -> set[str]:
    return {
        mark for form in calls.forms(call) for mark in form.marks if "timeout" not in mark.lower()
    }


def _sets_environment(recovery: Recovery, added: list[str]) -> bool:
    command, focus = recovery.command, recovery.failed.focus
    if command is None or focus is None or not _same_subcommand(command, focus):
        return False
    return any(
        word in added for word in (*command.prefix, "source", ".", "export", spelling_of(command))
    )


def _same_subcommand(one: Command, other: Command) -> bool:
    return one.args[:1] == other.args[:1] or one.action == other.action != one.program
