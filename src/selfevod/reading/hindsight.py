"""Finds a failure behind `2>&1 | tail` that opens in no known way, by what the agent did next.

A complaint alone may be a warning or a test's name. It was a failure if the agent then changed
something, ran the same thing again, and that went well.
"""

from collections.abc import Iterator, Sequence

from selfevod.calls import activity, tools
from selfevod.calls.errors import is_boilerplate
from selfevod.calls.output import output_lines
from selfevod.calls.shell import parse
from selfevod.model.task import Call, Outcome
from selfevod.text.lazy import Pattern

_WITHIN = 6  # calls
_TRIMMERS = ("tail", "head")
_ENDS_WELL = Pattern(
    r"\b(?:pass(?:ed|ing)?|succe\w{2,9}|done|ok|built|compiled|complete[d.!]|finished|saved|wrote)\b|成功|完成|[✓✔✅]"
)
# As words of their own, and not in `errors.ts`, `thiserror` or "error: 0".
_A_FAULT = Pattern(
    r"(?:^|[\s:\[])(?:error|fatal|failed|exception|cannot|can't|could not|unable to|not (?:found|supported))"
    r"(?![^\s:\]!,]|: ?0\b)|(?:失败|错误)(?![：: ]{0,2}0)|无法"
)
_CLOSING_LINES = 3


def failed_before(retry: Call, earlier: Sequence[Call]) -> Iterator[Call]:
    """The calls that were taken to have worked, and that `retry` shows to have failed."""
    if retry.tool != tools.SHELL or retry.outcome is not Outcome.OK:
        return
    for back, call in enumerate(reversed(earlier[-_WITHIN:])):
        action = call.outcome is Outcome.OK and _with_its_exit_code_lost(call.command)
        is_changed = back > 0 or call.command != retry.command
        is_retried = action and is_changed and any(c.action == action for c in parse(retry.command))
        if is_retried and _complains(call.output) and not _ends_well(call.output):
            is_in_sight = not _with_its_exit_code_lost(retry.command) or _ends_well(retry.output)
            if is_in_sight and not _complains(retry.output):
                yield call


def _with_its_exit_code_lost(line: str) -> str:
    """What it ran, if the line ends by showing a part of that one's errors."""
    commands = parse(line) if "2>&1" in line and "|" in line else ()
    if len(commands) < 2 or not commands[-1].piped or commands[-1].program not in _TRIMMERS:
        return ""
    source = commands[-2]
    does_a_job = not source.piped and activity.of_command(source) > activity.LOOK
    return source.action if does_a_job and "2>&1" in source.args else ""


def _ends_well(output: str) -> bool:
    return any(map(_ENDS_WELL.search, output_lines(output)[-_CLOSING_LINES:]))


def _complains(output: str) -> bool:
    lines = (line for line in output_lines(output) if "warn" not in line.lower())
    return any(
        _A_FAULT.search(line) and " | " not in line and not is_boilerplate(line) for line in lines
    )
