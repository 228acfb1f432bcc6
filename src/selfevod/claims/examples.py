"""Gives a claim its labelled example: a call that worked, with parameters for its values."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from selfevod.calls.hazards import hazard
from selfevod.calls.traits import BY_ENV_DRIVE, NAME_A_FOLDER
from selfevod.calls.written_out import written_out
from selfevod.claims.compare import sourced_for
from selfevod.claims.fix import Fix, Remedy
from selfevod.model.episode import Argument, Attempt, Invocation, Sort, Trait
from selfevod.model.signal import Scope

_MAY_BE_TOLD = ("word", "script", "file", "path", "flag")
_DRIVE_OR_NUMBER = re.compile(r"^\w:|\d{4}")
_A_VERSION = re.compile(r"\d{1,2}(?:\.\d{1,2}){0,2}")
_PERSONAL_FILE = re.compile(r" \W?[/~]| \w:|@|\d{4}")


def with_examples(fix: Fix, failed: Invocation, others: Sequence[Remedy]) -> Fix:
    """`others` are the same remedy as it worked in other sessions."""
    remedy = fix.remedy and _barest(fix.remedy, others)
    others = [fix.remedy, *others] if fix.remedy and remedy is not fix.remedy else others
    told = set(remedy.use.split()) if remedy else set()
    told |= {trait.name for form in fix.failing for trait in form.has if trait.sort is Sort.WORD}
    told |= {word for form in fix.failing for word in form.action}
    choices = (
        {(t.name, t.value) for t in remedy.call.traits if t.sort is Sort.CHOICE}
        if remedy
        else set()
    )

    def is_told(argument: Argument) -> bool:
        value = argument.value
        is_personal = (
            "@" in value[1:] or value[:1] in ("/", "~") or bool(_DRIVE_OR_NUMBER.search(value))
        )
        # A fact about the machine needs none of the task's values, only those that the remedy adds.
        is_needed = fix.scope is Scope.PROJECT or argument not in failed.arguments
        recurs = is_needed and any(
            argument in call.arguments for other in others for call in _calls(other)
        )
        is_choice = (
            argument.name.endswith(("kind", "type", "mode")) and (argument.name, value) in choices
        )
        is_a_version = bool(_A_VERSION.fullmatch(value)) and argument not in failed.arguments
        return (
            value in told
            or is_choice
            or (recurs and argument.shape in _MAY_BE_TOLD and not is_personal)
            or (recurs and fix.comes_first and is_a_version)
        )

    def shown(call: Invocation) -> str:
        text = written_out(call, is_told)
        if remedy and remedy.comes_first:
            return _with_its_setting(text, remedy.attempt, call, failed, others)
        return text

    steps = fix.steps or tuple(dict.fromkeys(map(shown, _calls(remedy) if remedy else ())))
    if remedy and not (remedy.proven or fix.steps) and _was_only_once(remedy, others):
        steps = ()
    if remedy and not remedy.held and hazard("\n".join(steps)):
        steps = ()  # the task's own risk, which is no part of the remedy
    return replace(fix, failed=fix.failed or written_out(failed, is_told), steps=steps)


def _barest(remedy: Remedy, others: Sequence[Remedy]) -> Remedy:
    """Operands that a first step had only once, and has done without, are no part of it."""
    known = {argument for other in others for argument in other.call.arguments}
    bare = tuple(a for a in remedy.call.arguments if a.name or a in known)
    without = (other for other in others if other.call.arguments == bare != remedy.call.arguments)
    return next(without, remedy) if remedy.comes_first else remedy


def _with_its_setting(
    text: str, attempt: Attempt, step: Invocation, failed: Invocation, others: Sequence[Remedy]
) -> str:
    """A step that comes first does its work only in its folder, and with its input and output."""
    if script := sourced_for(failed, attempt, step):  # as `nvm` exists only after one
        text = f"{script.use} && {text}"
    if step.piped:
        text = f"<command> | {text}"
    if step.redirection:
        recurs = any(step.redirection == other.call.redirection for other in others)
        is_kept = recurs and not _PERSONAL_FILE.search(step.redirection)
        text += " " + (step.redirection if is_kept else f"{step.redirection.split()[0]} <file>")
    folder = step.folder
    names_its_own = step.has(Trait(Sort.OPTION, NAME_A_FOLDER.get(step.program, "-C")))
    if folder and not (names_its_own or failed.has(Trait(Sort.FOLDER, folder))):
        is_kept = (
            folder[0] not in "/~" and not _DRIVE_OR_NUMBER.search(folder) and " " not in folder
        )
        joint = " &&" if step.has(Trait(Sort.SYNTAX, "&&")) or not _is_on_windows(step) else ";"
        text = f"cd {folder if is_kept else '<path>'}{joint} {text}"
    return text


def _is_on_windows(call: Invocation) -> bool:
    """Where PowerShell may have no `&&`."""
    paths = (*call.named(Sort.FOLDER), *call.named(Sort.SPELLING))
    return call.has(Trait(Sort.SYNTAX, BY_ENV_DRIVE)) or any("\\" in path for path in paths)


def _was_only_once(remedy: Remedy, others: Sequence[Remedy]) -> bool:
    """Its program has recurred, but doing other things: this call may have been for another end."""
    return bool(others) and all(other.call.name != remedy.call.name for other in others)


def _calls(remedy: Remedy) -> list[Invocation]:
    """A step may take two calls on one line, as setting a name and an address does."""
    alike = [call for call in remedy.attempt.invocations if call.name == remedy.call.name]
    return alike[:2] if remedy.comes_first else [remedy.call]
