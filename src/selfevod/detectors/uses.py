"""Picks what is kept of every call, so that later claims can be checked against it."""

import re
from collections.abc import Iterator

from selfevod.calls import activity, tools
from selfevod.calls.command import names
from selfevod.calls.packages import programs_in
from selfevod.calls.writes import files_written_by
from selfevod.detectors import calls
from selfevod.model.episode import Invocation, Result, Sort, Trait, renewal_of
from selfevod.model.task import Call

_INSTALL_PROGRAMS = names("apt apt-get dnf yum apk brew winget choco scoop snap pipx")
_ON_PATH = re.compile(r"(?:/usr(?:/local)?|/opt/homebrew|(?:~|\$HOME|/root|/(?:home|Users)/[^/]+)(?:/\.local)?)/bin/([\w.+-]{1,40})")  # fmt: skip


def renewals(call: Call, parts: tuple[Invocation, ...]) -> tuple[Invocation, ...]:
    """One for each program that it put on PATH."""
    installers = (p for p in parts if p.worked and _installs_for_everyone(p))
    packages = (w for part in installers for w in part.named(Sort.WORD) if w not in part.action)
    found = [program for package in packages for program in programs_in(package)]
    for command, part in zip(calls.commands(call), parts, strict=False):
        linked = map(_ON_PATH.fullmatch, files_written_by(command) if part.worked else ())
        found += [path[1] for path in linked if path]
    return tuple(Invocation(renewal_of(name), Result.WORKED) for name in found)


def _installs_for_everyone(call: Invocation) -> bool:
    is_global = call.program in _INSTALL_PROGRAMS or call.has(Trait(Sort.OPTION, "-g"))
    return is_global and not call.is_tool and activity.installs(call.action)


def as_uses(invocations: tuple[Invocation, ...]) -> Iterator[Invocation]:
    """What later claims can be checked against: no values, and one for each program that ran."""
    for call in invocations:
        if call.result is Result.UNKNOWN and _may_have_repaired(call):
            yield Invocation(call.program, call.result, call.action, call.traits)
        if call.result not in (Result.WORKED, Result.FAILED) or call.program in ("", tools.EDIT):
            continue
        if call.program not in ("cd", "echo"):
            yield Invocation(call.program, call.result, call.action, call.traits)
        yield from (Invocation(wrapper, call.result) for wrapper in call.named(Sort.WRAPPER))
        if syntax := tuple(trait for trait in call.traits if trait.sort is Sort.SYNTAX):
            yield Invocation("", call.result, (), syntax)  # the shell, which has no name


def _may_have_repaired(call: Invocation) -> bool:
    """Then what works next refutes nothing, even if nobody saw how this went."""
    sets_up = call.action == ("init",) or activity.installs(call.named(Sort.WORD))
    return sets_up and call.activity != activity.LOOK and not call.is_tool
