"""Reduces a failed call and the one that worked to their smallest difference: the lesson."""

import re
from collections.abc import Sequence

from rapidfuzz.distance import OSA

from selfevod.detectors import calls
from selfevod.detectors.aims import Attempt, Likeness
from selfevod.model.signal import Change, Fix, Form
from selfevod.model.task import Call, Outcome
from selfevod.text import activity, causes, placeholders, tools
from selfevod.text.command import Command, base_name, names, unquote, unversioned
from selfevod.text.hazards import hazard
from selfevod.text.redact import redact
from selfevod.text.shell import parse

_TRAILING_NOISE = re.compile(r" ?2>&1$")
_TOO_COMMON_TO_MISS = names("git ls cd cat grep npm node python python3 docker curl echo make")
_TRIMMERS = names("head tail echo sleep")
_WHOLE_LINE = ("separator", "quoting", "powershell-syntax")
_NEVER_LASTING = ("path-missing", "page-missing", "repository-state", "rate-limited", "server-error")  # fmt: skip
_DIFFERENCE_LIMIT = 80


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
        renamed = focus and self.command and _spelling(focus) != _spelling(self.command)
        other_tool = self.failed.call.tool != self.worked.call.tool
        return Change.PROGRAM if renamed or other_tool else Change.ARGUMENTS


def describe(recovery: Recovery, task_calls: Sequence[Call]) -> tuple[Fix, bool, str]:
    """The fix, whether it is lasting, and why."""
    failed, worked, found = recovery.failed, recovery.worked.call, recovery.failed.fingerprint
    dropped, added = _difference(recovery)
    typo = _is_typo(dropped, added, recovery) or _left_out_a_parameter(recovery)
    lasting, why = _is_lasting(recovery, task_calls) if not typo else (False, "a slip of the pen")
    failing, working = _forms(recovery)
    shown_failed, *steps = _generalised(recovery, added)
    missing = ""
    if found.cause.name in ("path-missing", "page-missing"):
        named = [target for target in sorted(failed.targets) if target in found.error]
        missing = (named or sorted(failed.targets) or ["?"])[-1]
    if (not lasting and recovery.change is Change.ARGUMENTS) or missing:
        # Only these very values make it the same fix when it works in another session.
        values = calls.shown(" ".join([missing, *added]))[:200]
        working = Form(working.program, (*working.marks, values))
    fix = Fix(
        change=recovery.change,
        failed=shown_failed,
        steps=tuple(steps),
        failing=failing,
        working=working,
        dropped=calls.shown(" ".join(dropped)),
        added=calls.shown(" ".join(added)),
        slip=not lasting
        and (typo or found.cause.nature == causes.SLIP or recovery.change is Change.EDIT),
        held=_held(recovery, steps, task_calls),
        only_for=redact(missing),
        time=worked.time,
    )  # fmt: skip
    return fix, lasting, why


def _spelling(command: Command) -> str:
    return command.words[len(command.prefix)] if command.program else ""


def _relevant(call: Call, keep: Command | None, other: Call, whole: bool) -> list[Command]:
    """The call's commands from the first to the last that matter to the difference."""
    every = list(calls.commands(call))
    if whole or keep is None:
        return every
    shared = {_TRAILING_NOISE.sub("", " ".join(c.words)) for c in calls.commands(other)}
    at = every.index(keep) if keep in every else 0
    matters = [
        position
        for position, command in enumerate(every)
        if position == at
        or (
            _TRAILING_NOISE.sub("", " ".join(command.words)) not in shared
            and command.program not in _TRIMMERS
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


def _parts(recovery: Recovery) -> tuple[list[Command], list[Command]]:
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


def _difference(recovery: Recovery) -> tuple[list[str], list[str]]:
    mine, theirs = _parts(recovery)
    before, after = _words(recovery.failed.call, mine), _words(recovery.worked.call, theirs)
    return [w for w in before if w not in after], [w for w in after if w not in before]


def _is_typo(dropped: list[str], added: list[str], recovery: Recovery) -> bool:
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


def _left_out_a_parameter(recovery: Recovery) -> bool:
    """One that the tool's own schema lists, so a note would tell the agent nothing new."""
    failed, worked, found = recovery.failed.call, recovery.worked.call, recovery.failed.fingerprint
    if failed.tool in (tools.READ, tools.EDIT):
        return found.cause.name in ("bad-arguments", "parameter-missing")
    only_added = failed.tool == worked.tool and failed.args.keys() < worked.args.keys()
    return only_added and "required p" in found.error.lower()


def _is_lasting(recovery: Recovery, task_calls: Sequence[Call]) -> tuple[bool, str]:
    failed, change = recovery.failed, recovery.change
    dropped, added = _difference(recovery)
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
    if command is None or focus is None or command.args[:1] != focus.args[:1]:
        return False
    return any(
        word in added for word in (*command.prefix, "source", ".", "export", _spelling(command))
    )


def _forms(recovery: Recovery) -> tuple[Form, Form]:
    """What a later call must have in it to count as the failing way, and as the working way."""
    failed, found = recovery.failed, recovery.failed.fingerprint
    before = _form_in(failed.call, failed.culprit)
    after = _form_in(recovery.worked.call, recovery.command)
    if recovery.change is Change.PREREQUISITE:
        step = recovery.before[-1]
        lead = max(calls.main_commands(step), key=activity.of_command, default=None)
        after = Form(lead.program, tuple(lead.action.split()[1:])) if lead else Form(step.tool)
    action = set(found.action.split()[1:])
    new = [
        mark
        for position, mark in enumerate(after.marks)
        if (mark in action and after.program == before.program)
        or (mark not in before.marks and (position < 2 or not mark.isalnum()))
    ]
    if found.cause.name == "command-not-found":
        kept = [m for m in new if m not in action and not m.startswith("-") and "." not in m[1:]]
        through = [found.subject] if found.subject in after.marks else []
        return Form(found.subject), Form(after.program, tuple(dict.fromkeys(kept + through)))
    blamed = [
        m for m in before.marks if found.subject and m.lstrip("-") == found.subject.lstrip("-")
    ]
    if blamed and found.cause.name.startswith("unknown-"):
        before = Form(before.program, (*(m for m in before.marks if m in action), *blamed))
    elif failed.call.tool == tools.SHELL and found.cause.name == "bsd-syntax":
        before = Form(before.program, tuple(m for m in before.marks if m[0] == "-"))
    if recovery.change is Change.PREREQUISITE:
        return before, after
    working = Form(after.program, tuple(m for m in new if not placeholders.kind_of(m)))
    if after.covers(before) and before.covers(working):  # quoting, say: no form shows it
        return Form(""), Form("", (before.program,))
    return before, working


def _form_in(call: Call, command: Command | None) -> Form:
    found = calls.forms(call)
    if command is not None:
        found = tuple(form for form in found if form.program == command.program)
    return found[0] if found else Form(redact(command.program if command else call.tool))


def _generalised(recovery: Recovery, added: list[str]) -> list[str]:
    """The failed call and the fix, with placeholders for the values that both of them have."""
    failed, worked = recovery.failed.call, recovery.worked.call
    found = recovery.failed.fingerprint
    mine, theirs = _parts(recovery)
    texts = [_text(failed, mine), *map(_step_text, recovery.before), _text(worked, theirs)]
    if found.cause.name == "path-missing":
        return texts
    values = [v for v in _values(failed, mine) if v in texts[-1] and v not in added]
    if found.cause.keyed_by != causes.SUBJECT:  # the lesson is about this script, or this site
        values = [v for v in values if base_name(v) not in found.action.split()]
        values = [v for v in values if found.cause.keyed_by != causes.SITE or "://" not in v]
    if worked.tool != tools.SHELL:
        values += [v for v in _values(worked, []) if placeholders.kind_of(v) in ("id", "date")]
        values += [str(v) for k, v in calls.leaves(worked.args) if re.search(r"(?:Id|_id|ref)$", k)]
    if found.cause.name == "key-missing":  # what stood in for a search was after this query only
        addresses = re.findall(r"https?://[^\s'\"]+", texts[-1])
        values += [url.rpartition("=")[2] for url in addresses]
    values += placeholders.one_off_values(" ".join(texts))
    return placeholders.fill(texts, (value for value in values if value != found.subject))


def _text(call: Call, part: list[Command]) -> str:
    if call.tool != tools.SHELL or not part:
        return calls.text_of(call)
    line = call.command
    in_a_loop = re.search(
        r"\b(?:for|while|if) .{1,400}?\b(?:do|then)\b", line[: part[0].start], re.S
    )
    text = line if in_a_loop or "<<" in line else line[part[0].start : part[-1].end]
    if text.count("(") != text.count(")") or (line.rstrip().endswith("&") and text != line):
        text = line
    return calls.shown(_TRAILING_NOISE.sub("", text))


def _step_text(call: Call) -> str:
    every = calls.commands(call)
    kept = [at for at, c in enumerate(every) if c.program not in _TRIMMERS | {"cd"}]
    return _text(call, list(every[kept[0] : kept[-1] + 1]) if kept else [])


def _values(call: Call, part: list[Command]) -> list[str]:
    """The call's operands that belong to this task: files, addresses, numbers, texts."""
    if call.tool != tools.SHELL:
        found = calls.leaves(call.args) if call.tool != tools.EDIT else [("path", call.path)]
        named = (v for key, v in found if isinstance(v, str) and not calls.CHOICE_FIELD.search(key))
        return [calls.shown(value) for value in named if len(value) > 1]
    values = []
    for command in (c for whole in part for c in parse(calls.shown(" ".join(whole.words)))):
        for word in command.args:
            value = unquote(word.partition("=")[2] if word[0] == "-" else word)
            if word.startswith("<<") or "<" in value or "$" in value or ">" in value:
                continue
            kind = placeholders.kind_of(value)
            if (kind and (kind != "number" or len(value) > 2)) or not value.isascii():
                values.append(value)
    return values


def _held(recovery: Recovery, steps: list[str], task_calls: Sequence[Call]) -> str:
    edits = [str(c.args.get("text")) + c.path for c in recovery.before if c.tool == tools.EDIT]
    extras = str(recovery.worked.call.args.get("elevated") and '"elevated": true')
    if reason := hazard("\n".join([*steps, *edits, extras])):
        return reason
    first, last = recovery.failed.call.line, recovery.worked.call.line
    if any(c.outcome is Outcome.REFUSED and first < c.line < last for c in task_calls):
        return "goes round a refusal"
    return "goes round a guard" if recovery.failed.fingerprint.cause.name == "blocked" else ""
