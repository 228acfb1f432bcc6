"""Describes a recovery as a fix: what to tell, and how to know it in a later call."""

import re
from collections.abc import Sequence

from selfevod.calls import activity, causes, tools
from selfevod.calls.command import Command, base_name, unquote
from selfevod.calls.hazards import hazard
from selfevod.calls.shell import parse
from selfevod.detectors import calls
from selfevod.detectors.lasting import is_lasting, is_typo, left_out_a_parameter
from selfevod.detectors.recovery import (
    TRAILING_NOISE,
    TRIMMERS,
    Recovery,
    difference,
    parts_of,
)
from selfevod.model.signal import Change, Fix, Form
from selfevod.model.task import Call, Outcome
from selfevod.text import placeholders
from selfevod.text.redact import redact

_PACKAGES = re.compile(r" install(?: [a-z@][\w@/.=-]{1,60}){1,20}(?!\S)", re.IGNORECASE)


def describe(recovery: Recovery, task_calls: Sequence[Call]) -> tuple[Fix, bool, str]:
    """The fix, whether it is lasting, and why."""
    failed, worked, found = recovery.failed, recovery.worked.call, recovery.failed.fingerprint
    dropped, added = difference(recovery)
    typo = is_typo(dropped, added, recovery) or left_out_a_parameter(recovery)
    lasting, why = (
        is_lasting(recovery, task_calls, dropped, added)
        if not typo
        else (False, "a slip of the pen")
    )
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


def _forms(recovery: Recovery) -> tuple[Form, Form]:
    """What a later call must have in it to count as the failing way, and as the working way."""
    failed, found = recovery.failed, recovery.failed.fingerprint
    if found.cause.name == "separator":  # one fact about the shell, whatever the commands were
        return Form(""), Form("")
    before = _form_in(failed.call, failed.culprit)
    after = _form_in(recovery.worked.call, recovery.command)
    if recovery.change is Change.PREREQUISITE:
        after = _form_of_step(recovery.before[-1], found.subject)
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


def _form_of_step(step: Call, subject: str) -> Form:
    """Narrow enough that installing something else does not count as taking this step."""
    lead = max(calls.main_commands(step), key=activity.of_command, default=None)
    whole = _form_in(step, lead)
    wanted = {*lead.action.split()[1:], subject} if lead else set()
    kept = (mark for mark in whole.marks if mark in wanted or mark.startswith("action="))
    return Form(whole.program, tuple(kept))


def _form_in(call: Call, command: Command | None) -> Form:
    found = calls.forms(call)
    if command is not None:
        found = tuple(form for form in found if form.program == command.program)
    return found[0] if found else Form(redact(command.program if command else call.tool))


def _generalised(recovery: Recovery, added: list[str]) -> list[str]:
    """The failed call and the fix, with placeholders for the values that both of them have."""
    failed, worked = recovery.failed.call, recovery.worked.call
    found = recovery.failed.fingerprint
    mine, theirs = parts_of(recovery)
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
        values += [calls.shown(str(failed.args.get("query") or ""))]
    if found.cause.name in ("unreachable", "timed-out") and found.action.endswith(" install"):
        # A mirror or a proxy is needed for every package, not for this one.
        texts = [_PACKAGES.sub(" install <package>", text) for text in texts]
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
    return calls.shown(TRAILING_NOISE.sub("", text))


def _step_text(call: Call) -> str:
    every = calls.commands(call)
    kept = [at for at, c in enumerate(every) if c.program not in TRIMMERS | {"cd"}]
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
