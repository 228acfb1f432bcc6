"""A failed call paired with the one that worked, and the smallest difference between them."""

import re

from selfevod.calls import activity, tools
from selfevod.calls.command import Command, names
from selfevod.detectors import calls
from selfevod.detectors.aims import Likeness
from selfevod.detectors.attempt import Attempt
from selfevod.model.signal import Change
from selfevod.model.task import Call

TRAILING_NOISE = re.compile(r" ?2>&1$")
TRIMMERS = names("head tail echo sleep")
_WHOLE_LINE = ("separator", "quoting", "powershell-syntax")


class Recovery:
    """A failure, the steps that had to come first, and the call that worked."""

    def __init__(
        self,
        failed: Attempt,
        before: list[Call],
        worked: Attempt,
        command: Command | None,
        likeness: Likeness,
    ) -> None:
        self.failed, self.before, self.worked = failed, before, worked
        self.command = command  # the one in `worked` that does the job
        self.likeness = likeness

    @property
    def change(self) -> Change:
        if any(calls.activity_of(call) == activity.EDIT for call in self.before):
            return Change.EDIT
        if self.likeness is Likeness.SAME_CALL:
            return Change.PREREQUISITE
        focus = self.failed.focus
        renamed = focus and self.command and spelling_of(focus) != spelling_of(self.command)
        other_tool = self.failed.call.tool != self.worked.call.tool
        return Change.PROGRAM if renamed or other_tool else Change.ARGUMENTS


def spelling_of(command: Command) -> str:
    return command.words[len(command.prefix)] if command.program else ""


def _relevant(call: Call, keep: Command | None, other: Call, whole: bool) -> list[Command]:
    """The call's commands from the first to the last that matter to the difference."""
    every = list(calls.commands(call))
    if whole or keep is None:
        return every
    shared = {TRAILING_NOISE.sub("", " ".join(c.words)) for c in calls.commands(other)}
    at = every.index(keep) if keep in every else 0
    matters = [
        position
        for position, command in enumerate(every)
        if position == at
        or (
            TRAILING_NOISE.sub("", " ".join(command.words)) not in shared
            and command.program not in TRIMMERS
            and (position < at or command.piped)
            and (
                command.piped
                or command.is_incidental
                or activity.of_command(command) > activity.LOOK
            )
        )
    ]
    first = matters[0]
    while first and every[first].piped:  # a filter is nothing without its input
        first -= 1
    return every[first : matters[-1] + 1]


def parts_of(recovery: Recovery) -> tuple[list[Command], list[Command]]:
    failed, worked = recovery.failed, recovery.worked.call
    whole = failed.fingerprint.cause.name in _WHOLE_LINE
    mine = _relevant(failed.call, failed.culprit, worked, whole)
    if failed.focus and failed.focus not in mine:
        mine = sorted([*mine, failed.focus], key=lambda command: command.start)
    return mine, _relevant(worked, recovery.command, failed.call, whole)


def _words(call: Call, part: list[Command]) -> list[str]:
    if call.tool == tools.SHELL:
        return [word for command in part for word in command.words if word != "2>&1"]
    if call.tool in (tools.READ, tools.EDIT):
        return [call.tool, call.path]
    return [call.tool, *(f"{path}={value!r}" for path, value in calls.leaves(call.args))]


def difference(recovery: Recovery) -> tuple[list[str], list[str]]:
    mine, theirs = parts_of(recovery)
    before, after = _words(recovery.failed.call, mine), _words(recovery.worked.call, theirs)
    return [w for w in before if w not in after], [w for w in after if w not in before]
