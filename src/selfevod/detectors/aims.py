"""Finds the later call that got what a failed one was after.

This is a matter of resemblance, so it never makes a claim: it gives a failure's cost, what
`inspect` shows as its fix, and the example that the `eager` policy writes down.
"""

import re
from urllib.parse import unquote_plus

from rapidfuzz import fuzz

from selfevod.calls import activity, causes, tools
from selfevod.calls.command import Command, base_name, unquote, unversioned
from selfevod.detectors import calls
from selfevod.detectors.invocations import CHOICE_FIELD
from selfevod.model.episode import Attempt, Episode, Invocation, Result, Sort
from selfevod.model.task import Call
from selfevod.text.memo import once_for_short_texts
from selfevod.text.words import terms

_FOLDERS = re.compile(r"(?<![^\s'\"(=])(?!\w{1,9}://)[^\s'\"(=]{0,200}[/\\](?=[^\s/\\])")
_NOISE = re.compile(r"\d?>&[\d-]|[&\d]?>>? ?(?:/dev/null|\$null)|https?://(?:www\.)?")
_MOST_STEPS = 3
_OTHER_MEANS_WITHIN = 8  # calls; further off, a likeness is more often chance


def data_of(call: Call, command: Command | None) -> set[str]:
    """The words that a command or a tool's call works on, less the names of options and keys."""
    if command:
        words = [w.partition("=")[2] if w[0] == "-" else unquote(w) for w in command.args]
        script = [command.program] if "." in command.program else []
        text = " ".join([*script, *words, command.document[:2000]])
    elif call.tool in (tools.READ, tools.EDIT):
        text = call.path
    else:
        values = calls.leaves(call.args)
        text = " ".join(str(v)[:600] for key, v in values if not CHOICE_FIELD.search(key))
    return _terms_of_data(text[:3000])


@once_for_short_texts
def _terms_of_data(text: str) -> set[str]:
    # Folders are shared by unrelated files, so only the last part of a path counts.
    text = unquote_plus(text)
    if "/" in text or "\\" in text:
        text = _FOLDERS.sub(" ", text)
    return terms(_NOISE.sub(" ", text) if ">" in text or "://" in text else text)


def reached(failed: Invocation, cause: causes.Cause, following: tuple[Attempt, ...]) -> int:
    """The line of that call, or 0."""
    has_changed, stand_in = False, 0
    for number, attempt in enumerate(following):
        for call in attempt.invocations:
            if call.worked and is_unchanged(failed, call, cause):
                return attempt.line if has_changed else stand_in  # a plain retry fixed nothing
            if call.worked and _same_means(failed, call, cause):
                return stand_in or attempt.line
            if call.worked and number < _OTHER_MEANS_WITHIN and _other_means(failed, call, cause):
                stand_in = stand_in or attempt.line  # unless it is a step before the same call
            is_a_step = call.activity >= activity.EDIT and call.result is not Result.FAILED
            has_changed = has_changed or (is_a_step and cause.name not in causes.PASS_BY_THEMSELVES)
    return stand_in


def length_of_way_out(failed: Invocation, following: tuple[Attempt, ...], reached: int) -> int:
    """How many of the calls may be told as steps: those up to the last sign of a success."""
    program = unversioned(failed.program)
    last = reached
    for attempt in following:
        if any(c.worked and unversioned(c.program) == program for c in attempt.invocations):
            last = max(last, attempt.line)
    return max((at + 1 for at, attempt in enumerate(following) if attempt.line <= last), default=0)


def steps_before(episode: Episode, cause: causes.Cause) -> list[tuple[Attempt, Invocation]]:
    """What was done before the failed call worked as it was. Empty if the call itself changed."""
    done = [pair for pair in episode.working() if pair[0].line <= episode.reached]
    if not any(is_unchanged(episode.failed, call, cause) for _, call in done):
        return []
    steps = [(a, c) for a, c in done if a.line < episode.reached and c.activity >= activity.EDIT]
    return steps[-_MOST_STEPS:]


def is_unchanged(failed: Invocation, call: Invocation, cause: causes.Cause) -> bool:
    """Less the time limit, and the rest of the line where that cannot be the cause."""
    if failed.program != call.program:
        return False
    is_in_the_line = cause.name in (*causes.IN_THE_SYNTAX, "command-not-found")

    def essence(of: Invocation) -> list[object]:
        traits = (trait for trait in of.traits if is_in_the_line or trait.sort is not Sort.SYNTAX)
        parts = [part for part in of.arguments if "timeout" not in part.name.lower()]
        return [*parts, *([] if of.is_tool else traits)]

    return essence(failed) == essence(call)


def _same_means(failed: Invocation, call: Invocation, cause: causes.Cause) -> bool:
    if unversioned(failed.program) != unversioned(call.program):
        return False
    wanted, found = _targets(failed), _targets(call)
    if cause.name in ("path-missing", "page-missing"):
        is_elsewhere = failed.action == call.action and not wanted.isdisjoint(found)
        if is_elsewhere or _is_respelled(wanted, found):
            return True
    if failed.action != call.action:
        may_be_renamed = cause.name.startswith("unknown-") or cause.name == "bad-arguments"
        only_looks = call.activity <= activity.LOOK < failed.activity
        return may_be_renamed and call.shares >= 50 and not only_looks
    if cause.name == "stale-reference":
        return failed.named(Sort.CHOICE) == call.named(Sort.CHOICE)
    if cause.name == "unknown-option" and len(call.arguments) <= len(failed.arguments) <= 4:
        return True  # another spelling of an option often takes another spelling of its value
    if wanted and found and wanted.isdisjoint(found):
        return False
    return call.shares >= (30 if cause.nature == causes.LASTING else 60)


def _targets(call: Invocation) -> set[str]:
    named = (a for a in call.arguments if a.shape in ("path", "file", "url") and a.value)
    return {base_name(argument.value).lower() for argument in named}


def _is_respelled(wanted: set[str], found: set[str]) -> bool:
    """A name has been corrected. Another date is not that."""
    return any(
        re.sub(r"\d", "", one) != re.sub(r"\d", "", other) and fuzz.ratio(one, other) >= 70
        for one in wanted
        for other in found
    )


def _other_means(failed: Invocation, call: Invocation, cause: causes.Cause) -> bool:
    if unversioned(failed.program) == unversioned(call.program) or call.activity == activity.WAIT:
        return False
    is_missing = cause.name in ("command-not-found", "powershell-syntax")
    if is_missing and failed.arguments and failed.arguments == call.arguments:
        return call.program not in ("ls", "cat", "file", "stat")
    if failed.program == tools.READ and cause.name == "read-range":
        return call.activity == activity.LOOK and call.shares == 100
    if failed.is_tool and "search" in failed.program and call.program in activity.SEARCHERS:
        return call.shares >= 50
    if activity.do_the_same_job(failed.program, call.program):
        return cause.nature != causes.SLIP and call.shares >= 40
    if tools.EDIT in (failed.program, call.program):
        return failed.activity == call.activity and call.shares == 100
    is_a_chore = (
        activity.installs(call.action) != activity.installs(failed.action)
        or call.program in activity.HOUSEKEEPING
    )
    only_looks = call.activity == activity.LOOK and not (
        call.is_tool and call.program != tools.READ
    )
    if is_a_chore or only_looks:
        return False
    if failed.program in (base_name(argument.value).lower() for argument in call.arguments):
        return call.shares >= 60  # through a runner
    if (
        cause.nature == causes.SLIP
        or not failed.arguments
        or call.activity == activity.TEST != failed.activity
    ):
        return False
    return call.shares >= (50 if is_missing or cause.nature == causes.OWNER else 75)
